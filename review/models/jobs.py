"""Jobs for workers. The database holds their state; the broker only carries steps' ids."""

from django.db import models

from review.models.keys import user_key


class Job(models.Model):
    class State(models.TextChoices):
        QUEUED = "queued"
        RUNNING = "running"
        DONE = "done"
        FAILED = "failed"
        CANCELLED = "cancelled"

    ACTIVE = (State.QUEUED, State.RUNNING)
    archived = False

    project = models.ForeignKey("Project", on_delete=models.CASCADE, related_name="jobs")
    user = user_key()
    kind = models.CharField(max_length=40)
    args = models.JSONField(default=dict)
    state = models.CharField(max_length=10, choices=State, default=State.QUEUED)
    stage = models.PositiveSmallIntegerField(default=0)
    label = models.CharField(max_length=200)
    progress = models.FloatField(default=0)
    result = models.JSONField(default=dict)
    error = models.TextField(blank=True)
    created = models.DateTimeField(auto_now_add=True)
    finished = models.DateTimeField(null=True)

    def __str__(self) -> str:
        return f"{self.kind} job {self.pk}"

    @property
    def active(self) -> bool:
        return self.state in self.ACTIVE


class Step(models.Model):
    """One part of one stage of a job, and one Celery task.

    `due` is when to send the task again if nothing is heard: a running step's lease, or how
    long a queued step's message is trusted to arrive.
    """

    class State(models.TextChoices):
        QUEUED = "queued"
        RUNNING = "running"
        DONE = "done"

    archived = False

    job = models.ForeignKey(Job, on_delete=models.CASCADE, related_name="steps")
    stage = models.PositiveSmallIntegerField()
    part = models.PositiveIntegerField()
    state = models.CharField(max_length=10, choices=State, default=State.QUEUED)
    attempts = models.PositiveSmallIntegerField(default=0)
    due = models.DateTimeField()
    worker = models.CharField(max_length=200, blank=True)
    started = models.DateTimeField(null=True)
    finished = models.DateTimeField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["job", "stage", "part"], name="one_step")]

    def __str__(self) -> str:
        return f"job {self.job_id}, stage {self.stage}, part {self.part}"


class Worker(models.Model):
    """A worker's last sign of life, so that pages can say when there is none."""

    archived = False

    name = models.CharField(max_length=200, primary_key=True)
    seen = models.DateTimeField()

    def __str__(self) -> str:
        return self.name
