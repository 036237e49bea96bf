"""Changes to what older versions stored, shared by migrations and by restoring an archive.

A migration passes its own, older models, so these use only fields that existed at the time.
"""

from django.db.models import Exists, OuterRef, Q, QuerySet

OUTCOME, UNSURE, REOPENED = 2, 3, 4


def mark_rulings(events: QuerySet, by_manager: Exists | Q) -> None:
    """Mark those of 0.1.0's decision events by which managers settled a dispute or unsure pair."""
    reviews = events.model._meta.apps.get_model("review", "SecondReview")
    disputes = reviews.objects.filter(
        project=OuterRef("project"),
        household=OuterRef("household"),
        first_action__lt=OuterRef("action"),
        state__in=["disputed", "adjudicated"],
    )
    standing = events.filter(by_manager, decision__kind__lte=OUTCOME)
    settling = standing.filter(Exists(disputes) | Q(replaces__label=UNSURE))
    settling.exclude(label__in=[UNSURE, REOPENED]).update(ruling=True)
