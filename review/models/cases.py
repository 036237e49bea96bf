"""Who is working on a case, and its second review.

A case is a household, known by a key that lasts while runs group people alike. Why it is open,
and whether it still is, follow from the decisions and the cutoffs, so neither is stored.
"""

from django.conf import settings
from django.db import models

from review.models.keys import user_key


class Lease(models.Model):
    """A case on its holder's screen or, if `ahead`, only fetched to be their next."""

    archived = False

    project = models.ForeignKey("Project", on_delete=models.CASCADE, related_name="leases")
    household = models.BigIntegerField()
    holder = models.ForeignKey(settings.AUTH_USER_MODEL, on_delete=models.CASCADE, related_name="+")
    expires = models.DateTimeField()
    ahead = models.BooleanField(default=False)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "household"], name="one_lease")]

    def __str__(self) -> str:
        return f"lease on case {self.household}"


class Assignment(models.Model):
    """The areas that a member works, as a manager typed them."""

    project = models.ForeignKey("Project", on_delete=models.CASCADE, related_name="assignments")
    user = models.ForeignKey(settings.AUTH_USER_MODEL, on_delete=models.CASCADE, related_name="+")
    areas = models.JSONField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "user"], name="one_assignment")]

    def __str__(self) -> str:
        return f"areas of account {self.user_id}"


class SecondReview(models.Model):
    """A case drawn for a blind second review.

    While it waits, the case's decisions from `first_action` on are hidden: only those in
    `seen_by` know them, and none of those can be the second clerk.
    """

    class State(models.TextChoices):
        WAITING = "waiting"
        AGREED = "agreed"
        DISPUTED = "disputed"
        ADJUDICATED = "adjudicated"

    UNSETTLED = (State.WAITING, State.DISPUTED)

    project = models.ForeignKey("Project", on_delete=models.CASCADE, related_name="second_reviews")
    household = models.BigIntegerField()
    first_action = models.ForeignKey("Action", on_delete=models.CASCADE, related_name="+")
    first_clerk = user_key(null=False)
    second_clerk = user_key()
    seen_by = models.ManyToManyField(settings.AUTH_USER_MODEL, related_name="+")
    state = models.CharField(max_length=12, choices=State, default=State.WAITING)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["project", "household"],
                condition=models.Q(state__in=["waiting", "disputed"]),
                name="one_open_second_review",
            )
        ]
        indexes = [models.Index(fields=["project", "state"], name="second_review_state")]

    def __str__(self) -> str:
        return f"second review of case {self.household}"
