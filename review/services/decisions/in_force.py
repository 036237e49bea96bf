"""The decisions in force at one place in a project's history, as arrays.

They follow from replaying the append-only events. Each process keeps a project's latest and
reads only the events since. Joining those to the arrays still takes longer as decisions grow.
"""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from django.db.models import QuerySet
from django.utils.functional import cached_property
from numpy.typing import ArrayLike, NDArray

from linkage.core.arrays import Ints
from review.models import DecisionEvent, Project
from review.models.decisions import Kind, Label
from review.services.runs import cache

NONE = np.iinfo(np.int64).min
"""What an entry holds where the database has null."""
COLUMNS = (
    "id",
    "action",
    "kind",
    "record",
    "other",
    "label",
    "clerk",
    "household",
    "run",
    "replaces",
    "ruling",
)
_EVENT = np.dtype([(name, np.int64) for name in COLUMNS])

Entries = NDArray[np.void]
HiddenCase = tuple[int, int]
"""A case's key, and the first action in it that is hidden."""


@dataclass(frozen=True, eq=False)
class InForce:
    """The decisions at `place`. Its action's `token` shows if that event was rolled back."""

    entries: Entries
    place: int = 0
    token: str = ""

    def of_kind(self, kind: Kind, labels: Iterable[Label] | None = None) -> Entries:
        wanted = self.entries["kind"] == kind
        if labels is not None:
            wanted &= np.isin(self.entries["label"], list(labels))
        return self.entries.compress(wanted)

    def about(self, records: ArrayLike) -> Entries:
        """The decisions that name any of these Record ids."""
        return self.entries.compress(np.isin(self._named, records).any(axis=0))

    @cached_property
    def _named(self) -> Ints:
        return np.stack([self.entries["record"], self.entries["other"].clip(0)])

    def after(self, events: QuerySet[DecisionEvent]) -> Entries:
        """The entries once these events have happened too."""
        rows = events.order_by("id").values_list(*COLUMNS)
        new = np.array([tuple(NONE if v is None else v for v in row) for row in rows], _EVENT)
        # Joined as bytes, since NumPy would copy records one field at a time.
        entries = np.concatenate([self.entries.view(np.uint8), new.view(np.uint8)]).view(_EVENT)
        gone = np.isin(entries["id"], new["replaces"][new["replaces"] != NONE])
        return entries.compress(~gone & (entries["label"] != Label.WITHDRAWN))


EMPTY = InForce(np.empty(0, _EVENT))


@cache.keep()
def _latest(project: Project) -> list[InForce]:
    """A list of one, so that a newer reading can take its place."""
    return [EMPTY]


def decisions_in_force(project: Project, place: int | None = None) -> InForce:
    """The decisions now, or as they stood at an earlier place."""
    head, token = _head(project, place)
    known = _latest(project)[0]
    if (known.place, known.token) == (head, token):
        return known
    if place is None and known.place > head:
        # Another thread may have read a newer head in the meantime.
        head, token = _head(project)
    if known.place > head or _head(project, known.place) != (known.place, known.token):
        known = EMPTY
    events = DecisionEvent.objects.filter(
        project=project, id__gt=known.place, id__lte=head, action__blind=False
    )
    in_force = InForce(known.after(events), head, token)
    if place is None:
        _latest(project)[0] = in_force
    return in_force


@cache.keep(8)
def without(project: Project, in_force: InForce, hidden_cases: tuple[HiddenCase, ...]) -> InForce:
    """The decisions in force, less the hidden ones of these cases."""
    if not hidden_cases:
        return in_force
    households, first_actions = np.array(sorted(hidden_cases), np.int64).T
    entries = in_force.entries
    at = np.searchsorted(households, entries["household"]).clip(max=len(hidden_cases) - 1)
    hidden = (households[at] == entries["household"]) & (entries["action"] >= first_actions[at])
    return (
        InForce(entries.compress(~hidden), in_force.place, in_force.token)
        if hidden.any()
        else in_force
    )


def _head(project: Project, place: int | None = None) -> tuple[int, str]:
    events = DecisionEvent.objects.filter(project=project)
    if place is not None:
        events = events.filter(id__lte=place)
    return events.order_by("-id").values_list("id", "action__token").first() or (0, "")
