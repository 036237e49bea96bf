"""The decisions in force at one place in a project's history, as arrays.

A ledger is the fold of the append-only events. Each process keeps a project's latest one and
reads only the events since, so a page costs the same however much has been decided.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from django.db.models import QuerySet
from django.utils.functional import cached_property
from numpy.typing import ArrayLike, NDArray

from linkage.core.arrays import Ints
from review.models import DecisionEvent, Project
from review.models.decisions import Kind, Label

NONE = np.iinfo(np.int64).min
"""What a ledger holds where the database has null."""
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
)
_EVENT = np.dtype([(name, np.int64) for name in COLUMNS])

Entries = NDArray[np.void]
Seal = tuple[int, int]
"""A case's key, and the first action in it that is hidden."""


@dataclass(frozen=True, eq=False)
class Ledger:
    """`token` is that of the action at `place`: it shows whether that event was rolled back."""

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


EMPTY = Ledger(np.empty(0, _EVENT))
_latest: dict[int, Ledger] = {}


def ledger_of(project: Project, place: int | None = None) -> Ledger:
    """The decisions now, or as they stood at an earlier place."""
    head, token = _head(project, place)
    known = _latest.get(project.pk, EMPTY)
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
    ledger = Ledger(known.after(events), head, token)
    if place is None:
        _latest[project.pk] = ledger
    return ledger


@lru_cache(maxsize=8)
def without(ledger: Ledger, seals: tuple[Seal, ...]) -> Ledger:
    """The ledger less the sealed decisions of these cases."""
    if not seals:
        return ledger
    households, first_actions = np.array(sorted(seals), np.int64).T
    entries = ledger.entries
    seal = np.searchsorted(households, entries["household"]).clip(max=len(seals) - 1)
    sealed = (households[seal] == entries["household"]) & (entries["action"] >= first_actions[seal])
    return Ledger(entries.compress(~sealed), ledger.place, ledger.token) if sealed.any() else ledger


def _head(project: Project, place: int | None = None) -> tuple[int, str]:
    events = DecisionEvent.objects.filter(project=project)
    if place is not None:
        events = events.filter(id__lte=place)
    return events.order_by("-id").values_list("id", "action__token").first() or (0, "")
