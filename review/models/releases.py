"""Named, frozen results."""

from django.db import models
from django.urls import reverse

from review.models.accuracy import Moment


class Release(Moment):
    """Its tables are copied into `folder` at sign-off, so later versions export the same rows."""

    project = models.ForeignKey("Project", on_delete=models.CASCADE, related_name="releases")
    name = models.CharField(max_length=100)
    note = models.TextField(blank=True)
    summary = models.JSONField()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["project", "number"], name="one_release_number"),
            models.UniqueConstraint(fields=["project", "name"], name="one_release_name"),
        ]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return f"{reverse('exports', args=[self.project_id])}?release={self.number}"

    @property
    def folder(self) -> str:
        return f"projects/{self.project_id}/releases/{self.number}"
