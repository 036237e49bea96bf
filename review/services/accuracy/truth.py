"""A project's truth file, and the exact errors that it shows."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

import numpy as np
from django.contrib.auth.models import User
from django.core.files.storage import default_storage
from django.db import transaction

from linkage.accuracy.truth import Curve, Truth, pair_keys, precision_recall, read_truth
from linkage.core.arrays import MISSING, Flags, Rows
from linkage.errors import InputError
from linkage.reading import read_table
from review.models import Project, Run, TruthFile
from review.services.accuracy.cutoffs import ranking
from review.services.decisions.status import Statuses
from review.services.files import versions
from review.services.runs import cache
from review.services.runs.index import RunIndex
from review.services.storage import activity, tables


@dataclass(frozen=True)
class RowPairs:
    """Pairs, as rows of a run's two files."""

    census: Rows
    survey: Rows

    def __len__(self) -> int:
        return len(self.census)


@dataclass(frozen=True)
class Errors:
    """Errors by the truth. An unlinked match is `pending`, `rejected` or `lost` to blocking.

    A person with several records in a file is one match, listed by the pair that came closest.
    """

    links: int
    matches: int
    unknown: int
    false: RowPairs
    pending: RowPairs
    rejected: RowPairs
    lost: RowPairs

    @property
    def true_links(self) -> int:
        return self.links - len(self.false)

    @property
    def precision(self) -> float | None:
        return self.true_links / self.links if self.links else None

    @property
    def recall(self) -> float:
        return self.recall_after_review - len(self.pending) / self.matches

    @property
    def recall_after_review(self) -> float:
        return 1 - (len(self.rejected) + len(self.lost)) / self.matches


def set_truth(
    project: Project,
    user: User | None,
    path: Path,
    name: str,
    confirm: Callable[[], None] = lambda: None,
) -> Truth:
    """Keep a truth file in place of any other, if it fits the adopted run's files.

    `confirm` runs in the transaction and may stop it.
    """
    if project.adopted_run is None:
        raise InputError("Link the files first.")
    table = read_table(path, name=name).data
    run = project.adopted_run
    truth = read_truth(
        table, versions.source_ids(run.census_file), versions.source_ids(run.survey_file)
    )
    new = TruthFile(project=project, name=name, checksum=versions.checksum(path), user=user)
    tables.save_table(new.path, table.replace_schema_metadata(_numbering(run)))
    with transaction.atomic():
        _forget(project, keep=new.path)
        confirm()
        new.save()
        activity.record(project, user, "truth_file_uploaded", name=name, pairs=len(truth))
    return truth


@transaction.atomic
def remove_truth(project: Project, user: User) -> None:
    if old := _forget(project):
        activity.record(project, user, "truth_file_deleted", name=old.name)


def _forget(project: Project, keep: str = "") -> TruthFile | None:
    project.lock()
    if old := TruthFile.objects.filter(project=project).first():
        old.delete()
        if old.path != keep:
            transaction.on_commit(lambda: default_storage.delete(old.path))
    return old


def truth_for(run: Run) -> Truth | None:
    """The true pairs as rows of this run's files, if there is a truth file that names any."""
    truth_file = TruthFile.objects.filter(project=run.project_id).first()
    return _read(run, truth_file.path, truth_file.created) if truth_file else None


@cache.keep()
def _read(run: Run, path: str, uploaded: datetime) -> Truth | None:
    table = tables.load_table(path)
    if table.schema.metadata != _numbering(run):
        return None
    ids = versions.source_ids(run.census_file), versions.source_ids(run.survey_file)
    try:
        return read_truth(table, *ids)
    except InputError:
        return None


def _numbering(run: Run) -> dict[bytes, bytes]:
    """Metadata naming the files' numbering, as row numbers change with a replaced file."""
    return {b"numbering": versions.row_numbering(run).encode()}


@cache.keep(2)
def errors(statuses: Statuses, truth: Truth) -> Errors:
    index, possible = statuses.index, statuses.possible
    partner = statuses.partner[index.span("survey")]
    made = partner[truth.survey] == truth.census
    wrong = partner != MISSING
    wrong[truth.survey[made]] = False
    unlinked = ~np.isin(truth.person, truth.person[made])
    census, survey = truth.census[unlinked], truth.survey[unlinked]
    keys = pair_keys(census, survey)
    pending = np.isin(keys, pair_keys(possible.census, index.rows(possible.survey)))
    stored = index.pairs_between(survey + index.census_size, census) != MISSING

    closest = ~truth.repeats(census, survey, 2.0 * pending + stored)

    def missed(which: Flags) -> RowPairs:
        return RowPairs(census[which & closest], survey[which & closest])

    return Errors(
        links=statuses.counts.links,
        matches=truth.matches,
        unknown=truth.unknown,
        false=RowPairs(partner[wrong], np.flatnonzero(wrong)),
        pending=missed(pending),
        rejected=missed(~pending & stored),
        lost=missed(~pending & ~stored),
    )


@cache.keep(2)
def curve(index: RunIndex, truth: Truth) -> Curve:
    """What each single cutoff would give on the run's assignment, with no clerks."""
    pairs = ranking(index).pairs
    pairs = pairs[index.assigned[pairs]]
    census, survey = index.census[pairs], index.rows(index.survey[pairs])
    weight = index.weight[pairs]
    once = ~truth.repeats(census, survey, weight)
    return precision_recall(weight[once], truth.holds(census, survey)[once], truth.matches)
