from celery import shared_task

from evaluation.library import jobs


@shared_task(name="run_job")  # type: ignore[untyped-decorator]
def run_job(job_id: int) -> None:
    jobs.run_job(job_id)
