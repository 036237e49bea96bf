"""The decisions in force at one place in a project's history, as arrays.

They follow from replaying the append-only events. Each process keeps a project's latest and
reads only the events since. Those are held beside the earlier ones, which are not copied.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from django.db.models import QuerySet
from django.utils.functional import cached_property
from numpy.typing import ArrayLike, NDArray

from linkage.core.arrays import Flags, Ints
from linkage.standardise.movers import Mover
from review.models import DecisionEvent, Project
from review.models.decisions import Kind, Label
from review.services.runs import cache
from review.services.runs.lookup import RowsByKey, among, distinct
from review.services.storage.queries import rows_of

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
_EVENT = np.dtype([(name, np.int64) for name in (*COLUMNS, "mover")])
"""`mover` is the `Mover` that a corrected mover status names in its text."""
_EVENTS = """
    SELECT e.id, e.action_id, e.kind, e.record_id, e.other_id, e.label, e.clerk_id, e.household,
        e.run_id, e.replaces_id, e.ruling, e.text, a.blind, a.id || ' ' || a.token
    FROM review_decisionevent e JOIN review_action a ON a.id = e.action_id
    WHERE e.project_id = %s AND e.id BETWEEN %s AND %s ORDER BY e.id
"""
_LAST_ID = 2**63 - 1
MOST_RECENT = 1_000
"""Each save copies the recent decisions. Beyond this many they join the indexed ones."""
READINGS = 4
"""How many of its latest readings a process keeps. One may hold a transaction's own events, which
other threads cannot see yet, and which may be rolled back."""

Entries = NDArray[np.void]
HiddenCase = tuple[int, int]
"""A case's key, and the first action in it that is hidden."""


def one_of(labels: Ints, wanted: Iterable[Label]) -> Flags:
    """Whether each label is one of those wanted."""
    flags = np.zeros(max(Label) + 1, bool)
    flags[list(wanted)] = True
    return flags[labels]


def of_kind(entries: Entries, kind: Kind, labels: Iterable[Label] | None = None) -> Entries:
    entries = entries.compress(entries["kind"] == kind.value)
    return entries if labels is None else entries.compress(one_of(entries["label"], labels))


class _Indexed:
    """Many entries, by ascending id, which successive decisions in force share."""

    def __init__(self, entries: Entries) -> None:
        self.entries = entries.take(np.argsort(entries["id"], kind="stable"))
        self.ids = np.ascontiguousarray(self.entries["id"])
        self.naming = RowsByKey(self.entries["record"], self.entries["other"])
        self.made_in = RowsByKey(self.entries["household"])


@dataclass(frozen=True, eq=False)
class InForce:
    """The decisions at `place`: the `indexed` ones less the rows `gone`, and the `recent` ones.

    `action` has the id and token of that event's action, and shows if it was rolled back. Neither
    would do alone: SQLite gives the id out again, and a page sends the token again.
    """

    indexed: _Indexed
    gone: Ints = field(default_factory=lambda: np.empty(0, np.intp))
    recent: Entries = field(default_factory=lambda: np.empty(0, _EVENT))
    place: int = 0
    action: str = ""

    @cached_property
    def entries(self) -> Entries:
        return self._entries(np.arange(len(self.indexed.ids)), self.recent)

    def _entries(self, rows: Ints, recent: Entries) -> Entries:
        return _joined(self.indexed.entries.take(rows[~among(rows, self.gone)]), recent)

    def of_kind(self, kind: Kind, labels: Iterable[Label] | None = None) -> Entries:
        rows = np.flatnonzero(self.indexed.entries["kind"] == kind.value)
        return of_kind(self._entries(rows, self.recent), kind, labels)

    def about(self, records: ArrayLike) -> Entries:
        """The decisions that name any of these Record ids."""
        records, recent = np.sort(np.asarray(records, np.int64)), self.recent
        naming = among(recent["record"], records) | among(recent["other"], records)
        return self._entries(self.indexed.naming[records], recent.compress(naming))

    def made_in(self, households: ArrayLike) -> Entries:
        """The decisions that were made in the cases with these keys."""
        households = np.sort(np.asarray(households, np.int64))
        recent = self.recent.compress(among(self.recent["household"], households))
        return self._entries(self.indexed.made_in[households], recent)

    def changes_since(self, earlier: "InForce") -> tuple[Entries, Entries]:
        """The decisions that only the earlier has, and those that only this has."""
        return earlier._beyond(self), self._beyond(earlier)

    def _beyond(self, other: "InForce") -> Entries:
        if self.indexed is not other.indexed:
            return _lacking(self.entries, other.entries)
        return self._entries(other.gone, _lacking(self.recent, other.recent))

    def less(self, ids: Ints) -> "InForce":
        """These decisions, without those that have these ids."""
        ids, indexed = distinct(ids), self.indexed.ids
        gone = distinct(self.gone, indexed.searchsorted(ids[among(ids, indexed)]))
        return replace(self, gone=gone, recent=self.recent.compress(~among(self.recent["id"], ids)))

    def after(self, events: QuerySet[DecisionEvent]) -> "InForce":
        """The decisions once these events have happened too, at the same place."""
        return self._after(events.order_by("id").values_list(*COLUMNS, "text"))

    def _after(self, rows: Iterable[Sequence[Any]]) -> "InForce":
        new = np.array([_entry(*row) for row in rows], _EVENT)
        standing = new.compress(new["label"] != Label.WITHDRAWN.value)
        return replace(self, recent=_joined(self.recent, standing)).less(new["replaces"])

    def _tidied(self) -> "InForce":
        if len(self.recent) + len(self.gone) <= MOST_RECENT:
            return self
        return InForce(_Indexed(self.entries), place=self.place, action=self.action)


EMPTY = InForce(_Indexed(np.empty(0, _EVENT)))


def _entry(*row: Any) -> tuple[int, ...]:
    *numbers, text = row
    corrects = text and numbers[COLUMNS.index("kind")] == Kind.MOVER_STATUS
    return *(NONE if n is None else n for n in numbers), Mover[text.upper()] if corrects else NONE


def _joined(first: Entries, second: Entries) -> Entries:
    # Joined as bytes, since NumPy would copy records one field at a time.
    return np.concatenate([first.view(np.uint8), second.view(np.uint8)]).view(_EVENT)


def _lacking(entries: Entries, others: Entries) -> Entries:
    """The entries that are not among the others. An id may be given out again after a rollback."""
    if not len(others):
        return entries
    order = np.argsort(others["id"], kind="stable")
    namesakes = others.take(
        order.take(others["id"][order].searchsorted(entries["id"]), mode="clip")
    )
    differing = entries.view(np.int64) != namesakes.view(np.int64)
    return entries.compress(differing.reshape(-1, len(COLUMNS) + 1).any(axis=1))


@cache.keep()
def _readings(project: Project) -> list[InForce]:
    """The latest first."""
    return []


def decisions_in_force(project: Project, place: int | None = None) -> InForce:
    """The decisions now, or as they stood at an earlier place."""
    readings = _readings(project)
    usable = [known for known in readings[:] if place is None or known.place <= place]
    for known in [*usable, EMPTY]:
        if in_force := _caught_up(known, project, place):
            break
    assert in_force
    if place is None and [in_force] != usable[:1]:
        readings[:] = [in_force, *(each for each in usable if each is not in_force)][:READINGS]
    return in_force


def _caught_up(known: InForce, project: Project, place: int | None) -> InForce | None:
    """The decisions after the events since `known`, or None if its last is not in the history."""
    rows = rows_of(_EVENTS, project.pk, known.place, _LAST_ID if place is None else place)
    if known.place:
        if not rows or (rows[0][0], rows[0][-1]) != (known.place, known.action):
            return None
        del rows[0]
    if not rows:
        return known
    later = replace(known, place=rows[-1][0], action=rows[-1][-1])
    return later._after(row for *row, blind, _ in rows if not blind)._tidied()


@cache.keep(8)
def without(project: Project, in_force: InForce, hidden_cases: tuple[HiddenCase, ...]) -> InForce:
    """The decisions in force, less the hidden ones of these cases."""
    if not hidden_cases:
        return in_force
    households, first_actions = np.array(sorted(hidden_cases), np.int64).T
    entries = in_force.made_in(households)
    hidden = entries["action"] >= first_actions[households.searchsorted(entries["household"])]
    return in_force.less(entries["id"][hidden]) if hidden.any() else in_force
