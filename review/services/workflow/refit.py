"""Refitting the adopted run's model with the clerks' labels, as a candidate run."""

from dataclasses import dataclass

from django.contrib.auth.models import User

from linkage.errors import InputError
from linkage.results import Report
from review.models import Project, Run
from review.models.decisions import Label
from review.services.decisions import status_tables
from review.services.files import versions
from review.services.runs import results
from review.services.workflow import starting

NOTICEABLE = 0.05
MOST_SHIFTS = 10


@dataclass(frozen=True)
class Shift:
    term: str
    level: str
    before: float
    after: float


def label_counts(project: Project) -> tuple[int, int]:
    """The matches and non-matches that clerks have labelled."""
    labelled = project.decisions.filter
    return labelled(label=Label.MATCH).count(), labelled(label=Label.NONMATCH).count()


def start(project: Project, user: User) -> Run:
    """Start a run with the labels and the same spec, so that any change is due to them."""
    adopted = project.adopted_run
    if adopted is None or results.outdated(adopted):
        raise InputError("The files have changed since the adopted run. Link them again first.")
    labels = status_tables.labels_for_fitting(
        project, versions.record_pks(adopted.census_file), versions.record_pks(adopted.survey_file)
    )
    if not len(labels):
        raise InputError(
            "Clerks have not labelled any pair yet, so there is nothing to learn from."
        )
    return starting.start_run(project, user, results.report_of(adopted).spec, labels)


def weight_shifts(before: Report, after: Report) -> list[Shift]:
    """The levels of agreement whose weights differ most between two runs."""
    was, now = (
        {
            (term.label, level.label): level.weight
            for term in report.fit.terms
            for level in term.levels
        }
        for report in (before, after)
    )
    shifts = [Shift(*key, was[key], now[key]) for key in was if key in now]
    shifts = [shift for shift in shifts if abs(shift.after - shift.before) >= NOTICEABLE]
    return sorted(shifts, key=lambda shift: -abs(shift.after - shift.before))[:MOST_SHIFTS]
