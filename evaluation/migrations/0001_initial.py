import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Event",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("at", models.DateTimeField(auto_now_add=True)),
                ("actor", models.CharField(max_length=150)),
                ("action", models.CharField(max_length=50)),
                ("subject", models.CharField(db_index=True, max_length=200)),
                ("detail", models.TextField(default="")),
            ],
        ),
        migrations.CreateModel(
            name="AccountLink",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("digest", models.CharField(max_length=64, unique=True)),
                ("expires_at", models.DateTimeField()),
                (
                    "user",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Collection",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("name", models.CharField(max_length=100)),
                ("source", models.TextField(default="")),
                ("entry", models.CharField(default="", max_length=64)),
                ("editors", models.ManyToManyField(related_name="+", to=settings.AUTH_USER_MODEL)),
                (
                    "owner",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                ("viewers", models.ManyToManyField(related_name="+", to=settings.AUTH_USER_MODEL)),
            ],
        ),
        migrations.CreateModel(
            name="Job",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("queued", "Queued"),
                            ("running", "Running"),
                            ("done", "Done"),
                            ("failed", "Failed"),
                            ("cancelled", "Cancelled"),
                        ],
                        default="queued",
                        max_length=10,
                    ),
                ),
                ("due", models.FloatField(db_index=True, default=0, null=True)),
                ("lease", models.CharField(default="", max_length=32)),
                ("attempts", models.PositiveSmallIntegerField(default=0)),
                ("error", models.TextField(default="")),
                ("generator", models.CharField(max_length=100)),
                ("settings", models.JSONField(default=dict)),
                ("columns", models.JSONField(default=dict)),
                ("follows", models.JSONField(default=list)),
                ("count", models.PositiveIntegerField()),
                ("seed", models.PositiveIntegerField()),
                ("written", models.PositiveIntegerField(default=0)),
                ("share", models.FloatField(default=0)),
                ("trace", models.JSONField(default=list)),
                (
                    "collection",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE, related_name="job", to="evaluation.collection"
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Study",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("slug", models.CharField(max_length=50, unique=True)),
                ("title", models.CharField(max_length=200)),
                (
                    "state",
                    models.CharField(
                        choices=[("draft", "Draft"), ("open", "Open"), ("paused", "Paused"), ("closed", "Closed")],
                        default="draft",
                        max_length=10,
                    ),
                ),
                ("document", models.TextField()),
                ("version", models.PositiveIntegerField(default=0)),
                ("seed", models.CharField(default="", max_length=64)),
                ("digest", models.CharField(default="", max_length=64)),
                ("launch_record", models.JSONField(default=dict)),
                ("target", models.PositiveIntegerField(null=True)),
                ("launched_at", models.DateTimeField(null=True)),
                ("closed_at", models.FloatField(null=True)),
                ("editors", models.ManyToManyField(related_name="+", to=settings.AUTH_USER_MODEL)),
                (
                    "owner",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "preview_of",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="previews",
                        to="evaluation.study",
                    ),
                ),
                ("viewers", models.ManyToManyField(related_name="+", to=settings.AUTH_USER_MODEL)),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Participant",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("key", models.CharField(max_length=40, unique=True)),
                (
                    "stage",
                    models.CharField(
                        choices=[
                            ("invited", "Invited"),
                            ("demographics", "Demographics"),
                            ("trials", "Trials"),
                            ("finished", "Finished"),
                            ("screened_out", "Screened Out"),
                            ("withdrawn", "Withdrawn"),
                        ],
                        max_length=12,
                    ),
                ),
                ("simulated", models.BooleanField(db_default=False)),
                ("place", models.PositiveIntegerField(null=True)),
                ("condition", models.CharField(db_default="", max_length=50)),
                ("surplus", models.BooleanField(db_default=False)),
                ("demographics", models.JSONField(null=True)),
                ("closing", models.JSONField(null=True)),
                ("broke_rule", models.CharField(db_default="", max_length=20)),
                ("excluded_because", models.TextField(db_default="")),
                ("recruiter_id", models.CharField(db_default="", max_length=100)),
                ("invitation", models.CharField(db_default="", max_length=200)),
                ("kiosk", models.CharField(db_default="", max_length=32)),
                ("revoked", models.BooleanField(db_default=False)),
                ("joined_at", models.FloatField(null=True)),
                ("started_at", models.FloatField(null=True)),
                ("finished_at", models.FloatField(null=True)),
                (
                    "study",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="participants", to="evaluation.study"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Item",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("block", models.CharField(max_length=50)),
                ("name", models.CharField(max_length=100)),
                (
                    "role",
                    models.CharField(
                        choices=[("scored", "Scored"), ("practice", "Practice"), ("check", "Check")],
                        default="scored",
                        max_length=10,
                    ),
                ),
                ("stratum", models.TextField(default="")),
                ("texts", models.JSONField()),
                ("context", models.JSONField(default=list)),
                ("image", models.CharField(default="", max_length=100)),
                (
                    "participant",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="live_items",
                        to="evaluation.participant",
                    ),
                ),
                (
                    "study",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="items", to="evaluation.study"
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="collection",
            name="study",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="collections",
                to="evaluation.study",
            ),
        ),
        migrations.CreateModel(
            name="CachedResult",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("key", models.CharField(max_length=200)),
                ("fingerprint", models.CharField(max_length=200)),
                ("payload", models.BinaryField()),
                (
                    "study",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="cached_results",
                        to="evaluation.study",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Text",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("number", models.PositiveIntegerField()),
                ("text", models.TextField()),
                ("origin", models.CharField(default="", max_length=10)),
                ("system", models.TextField(default="")),
                ("columns", models.JSONField(default=dict)),
                ("image", models.CharField(default="", max_length=100)),
                ("partner", models.CharField(default="", max_length=32)),
                ("provenance", models.JSONField(default=dict)),
                ("original", models.TextField(default="")),
                ("removed", models.BooleanField(default=False)),
                (
                    "collection",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="texts",
                        to="evaluation.collection",
                    ),
                ),
            ],
            options={
                "ordering": ["collection_id", "number"],
            },
        ),
        migrations.CreateModel(
            name="Trial",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("number", models.PositiveIntegerField()),
                ("arrangement", models.CharField(max_length=6)),
                ("labels", models.CharField(max_length=6)),
                ("answers", models.JSONField()),
                ("seconds", models.FloatField()),
                ("answered_at", models.FloatField()),
                (
                    "item",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="evaluation.item",
                    ),
                ),
                (
                    "participant",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="trials",
                        to="evaluation.participant",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Revision",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("answers", models.JSONField()),
                ("replaced_at", models.FloatField()),
                (
                    "trial",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="revisions", to="evaluation.trial"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Prompt",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("queued", "Queued"),
                            ("running", "Running"),
                            ("done", "Done"),
                            ("failed", "Failed"),
                            ("cancelled", "Cancelled"),
                        ],
                        default="queued",
                        max_length=10,
                    ),
                ),
                ("due", models.FloatField(db_index=True, default=0, null=True)),
                ("lease", models.CharField(default="", max_length=32)),
                ("attempts", models.PositiveSmallIntegerField(default=0)),
                ("error", models.TextField(default="")),
                ("number", models.PositiveIntegerField()),
                ("line", models.TextField()),
                ("sent_at", models.FloatField()),
                ("replied_at", models.FloatField(null=True)),
                (
                    "item",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.CASCADE, related_name="+", to="evaluation.item"
                    ),
                ),
                (
                    "participant",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="prompts", to="evaluation.participant"
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(
                        condition=models.Q(("state", "failed"), _negated=True),
                        fields=("participant", "number"),
                        name="one_line_per_trial",
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="Place",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("simulated", models.BooleanField()),
                ("number", models.PositiveIntegerField()),
                ("due", models.FloatField(null=True)),
                (
                    "holder",
                    models.OneToOneField(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="held_place",
                        to="evaluation.participant",
                    ),
                ),
                (
                    "study",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="places",
                        to="evaluation.study",
                    ),
                ),
            ],
            options={
                "indexes": [
                    models.Index(
                        condition=models.Q(("due__isnull", False)),
                        fields=["study", "simulated", "due"],
                        name="unfinished_places",
                    )
                ],
                "constraints": [
                    models.UniqueConstraint(fields=("study", "simulated", "number"), name="one_holder_per_place")
                ],
            },
        ),
        migrations.AddIndex(
            model_name="participant",
            index=models.Index(condition=models.Q(("kiosk__gt", "")), fields=["kiosk"], name="kiosk_visitors"),
        ),
        migrations.AddConstraint(
            model_name="participant",
            constraint=models.UniqueConstraint(
                condition=models.Q(("recruiter_id__gt", "")),
                fields=("study", "recruiter_id"),
                name="one_visit_per_recruiter_id",
            ),
        ),
        migrations.AddConstraint(
            model_name="collection",
            constraint=models.UniqueConstraint(
                condition=models.Q(("study", None)), fields=("name",), name="library_names_differ"
            ),
        ),
        migrations.AddConstraint(
            model_name="collection",
            constraint=models.UniqueConstraint(fields=("study", "entry"), name="one_collection_per_entry"),
        ),
        migrations.AddConstraint(
            model_name="cachedresult",
            constraint=models.UniqueConstraint(fields=("study", "key"), name="one_cached_result_per_key"),
        ),
        migrations.AddConstraint(
            model_name="text",
            constraint=models.UniqueConstraint(fields=("collection", "number"), name="a_text_is_written_once"),
        ),
        migrations.AddConstraint(
            model_name="trial",
            constraint=models.UniqueConstraint(fields=("participant", "number"), name="a_trial_is_stored_once"),
        ),
    ]
