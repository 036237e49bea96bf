"""The one Celery task. It carries an id; the database says what to do."""

from review.server.celery import app
from review.services.jobs import TASK, steps


@app.task(name=TASK)
def run_step(step_id: int) -> None:
    steps.run(step_id)
