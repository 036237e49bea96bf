"""The one Celery task. It carries an id; the database says what to do."""

from review.server.celery import app
from review.services.jobs import steps


@app.task(name="hearthlink.run_step")
def run_step(step_id: int) -> None:
    steps.run(step_id)
