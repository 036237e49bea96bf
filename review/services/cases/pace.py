"""How the clerical work is going: pace, and agreement between clerks."""

from dataclasses import dataclass
from datetime import date, datetime, timedelta

from django.db.models import Count, Max, Q, QuerySet, Sum
from django.db.models.functions import TruncDate
from django.utils import timezone

from review.models import Action, Decision, Project, SecondReview
from review.models.decisions import Kind, Label

State = SecondReview.State
FEWEST_TIMED = 5
"""Cases that must be timed before a pace is worth quoting."""


@dataclass(frozen=True)
class Agreement:
    """Second reviews that are finished, and those in which the clerks came to the same end."""

    cases: int = 0
    agreed: int = 0

    @property
    def rate(self) -> float | None:
        return self.agreed / self.cases if self.cases else None

    def __add__(self, other: "Agreement") -> "Agreement":
        return Agreement(self.cases + other.cases, self.agreed + other.agreed)


@dataclass(frozen=True)
class ClerkWork:
    user: int
    name: str
    cases: int
    seconds_per_case: float | None
    last_active: datetime
    matches: int
    nonmatches: int
    unsure: int
    outcomes: int
    agreement: Agreement


def agreement(project: Project) -> Agreement:
    return sum(agreement_by_pair(project).values(), Agreement())


def agreement_by_pair(project: Project) -> dict[tuple[str, str], Agreement]:
    """Agreement for each two clerks, by their names, whichever of them went first."""
    finished = project.second_reviews.exclude(state=State.WAITING)
    counts = finished.values_list("first_clerk__username", "second_clerk__username").annotate(
        cases=Count("id"), agreed=Count("id", filter=Q(state=State.AGREED))
    )
    pairs: dict[tuple[str, str], Agreement] = {}
    for first, second, cases, agreed in counts:
        names = min(first, second), max(first, second)
        pairs[names] = pairs.get(names, Agreement()) + Agreement(cases, agreed)
    return dict(sorted(pairs.items()))


def seconds_per_case(project: Project) -> float | None:
    """The team's pace over its latest work, breaks left out."""
    latest = _work(project).order_by("-id").values_list("user", "household", "seconds")[:500]
    timed = [action for action in latest if action[2]]
    cases = len({action[:2] for action in timed})
    return sum(action[2] for action in timed) / cases if cases >= FEWEST_TIMED else None


def clerks_work(project: Project) -> list[ClerkWork]:
    actions = (
        _work(project, Action.Cause.IMPORT)
        .values("user", "user__username")
        .annotate(
            cases=Count("household", distinct=True),
            timed=Count("household", distinct=True, filter=Q(seconds__gt=0)),
            total_seconds=Sum("seconds"),
            last=Max("created"),
        )
    )
    nothing = dict.fromkeys(("matches", "nonmatches", "unsure", "outcomes"), 0)
    decisions = Decision.objects.filter(project=project).values_list("event__clerk")
    counts = {
        clerk: dict(zip(nothing, numbers, strict=True))
        for clerk, *numbers in decisions.annotate(
            matches=Count("pk", filter=Q(label=Label.MATCH)),
            nonmatches=Count("pk", filter=Q(label=Label.NONMATCH)),
            unsure=Count("pk", filter=Q(label=Label.UNSURE)),
            outcomes=Count("pk", filter=Q(kind=Kind.OUTCOME) & ~Q(label=Label.REOPENED)),
        )
    }
    pairs = agreement_by_pair(project)
    return [
        ClerkWork(
            user=row["user"],
            name=(name := row["user__username"]),
            cases=row["cases"],
            seconds_per_case=row["total_seconds"] / row["timed"] if row["timed"] else None,
            last_active=row["last"],
            agreement=sum((pairs[names] for names in pairs if name in names), Agreement()),
            **counts.get(row["user"], nothing),
        )
        for row in actions.order_by("user__username")
    ]


def cases_by_day(project: Project, days: int = 14) -> dict[date, int]:
    today = timezone.localdate()
    recent = _work(project).filter(created__gte=timezone.now() - timedelta(days))
    counts = recent.values_list(TruncDate("created")).annotate(Count("household", distinct=True))
    worked = dict(counts)
    dates = (today - timedelta(back) for back in reversed(range(days)))
    return {day: worked.get(day, 0) for day in dates}


def _work(project: Project, *also: Action.Cause) -> QuerySet[Action]:
    causes = [Action.Cause.REVIEW, Action.Cause.FINISH, *also]
    return project.actions.filter(cause__in=causes, undone=False)
