from django.urls import include, path

urlpatterns = [
    path("s/", include("evaluation.participants.urls")),
    path("", include("evaluation.workspace.urls")),
]
