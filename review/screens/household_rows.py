"""Laying out two households side by side: one row for each pair, or each person on their own."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, field
from enum import StrEnum

import numpy as np
from django.utils.translation import gettext, gettext_lazy
from rapidfuzz.distance import JaroWinkler
from rapidfuzz.process import cdist

from linkage.core.arrays import MISSING, Floats
from linkage.core.sides import Side
from review.screens.highlight import Cell, cells
from review.screens.labels import facet_heading
from review.services.runs.index import RunIndex
from review.services.runs.people import HOME, Facet, Person, facets_of
from review.services.storage.numbering import Nodes

ALIKE, ALIKE_IN_A_CROWD = 0.52, 0.77
"""The likeness that puts two unmatched people on one row. A crowd has more of it by chance."""
MOST_REFUSALS = 2
"""After this many a person gets no more suggestions, which in a dormitory would never end."""
MOST_ROWS = 10
"""Beyond this many, a household's rows that need no answer are left out until asked for."""
MOST_UNMATCHED = 100
"""How many unmatched people of each file one screen asks about. The rest come round again."""
WIDEST = 104
_COLUMNS = ("name", "age", "born", "sex", "relationship", "marital")


class State(StrEnum):
    QUESTION = "question"
    UNSURE = "unsure"
    LINK = "link"
    MATCH = "match"
    NONMATCH = "nonmatch"
    SUGGESTION = "suggestion"
    CANDIDATE = "candidate"
    ALONE = "alone"


_WORDING = {
    State.QUESTION: gettext_lazy("Possible"),
    State.UNSURE: gettext_lazy("Unsure"),
    State.LINK: gettext_lazy("Linked"),
    State.MATCH: gettext_lazy("Match"),
    State.NONMATCH: gettext_lazy("Non-match"),
    State.SUGGESTION: gettext_lazy("Alike"),
    State.CANDIDATE: gettext_lazy("Candidate"),
}
_DUPLICATE_WORDING = {
    State.QUESTION: gettext_lazy("Duplicate?"),
    State.MATCH: gettext_lazy("Duplicate"),
    State.NONMATCH: gettext_lazy("Two people"),
}


@dataclass
class Listing:
    """A person on one side of a row. `tags` are short facts about them, each with its tone."""

    person: Person
    cells: list[Cell]
    tags: list[tuple[str, str]] = field(default_factory=list)
    note: str = ""
    note_by: str = ""
    same_person: str = ""
    """In a project of one file, the Record ids of the person's other records."""


@dataclass
class CaseRow:
    """Two nodes, either of which may be MISSING. In a duplicate row, `right` repeats `left`.

    `flagged` is the Record id of whichever of those two the run flagged.
    """

    left: int
    right: int
    state: State
    weight: float | None = None
    by: str = ""
    ruled: bool = False
    remark: str = ""
    duplicate: bool = False
    flagged: int = 0
    in_question: bool = False
    in_sweep: bool = False
    listings: tuple[Listing | None, Listing | None] = (None, None)

    @property
    def nodes(self) -> list[int]:
        return [node for node in (self.left, self.right) if node != MISSING]

    @property
    def wording(self) -> str:
        if self.in_question and self.state == State.QUESTION and not self.duplicate:
            return self.remark or (gettext("Possible") if self.in_sweep else gettext("Rival"))
        wordings = _DUPLICATE_WORDING if self.duplicate else _WORDING
        return self.remark or str(wordings.get(self.state, ""))

    @property
    def key(self) -> str:
        """The Record ids, by which a page names the row."""
        return ",".join(str(listing.person.pk) for listing in self.listings if listing)


@dataclass
class Home:
    side: Side
    cells: list[Cell]


@dataclass
class Section:
    """The rows of one census household.

    `hidden` counts those left out of a large one, and `unchecked` those of them still to be seen.
    """

    home: int
    rows: list[CaseRow]
    hidden: int = 0
    unchecked: int = 0
    homes: tuple[Home | None, Home | None] = (None, None)


def columns(index: RunIndex) -> list[Facet]:
    """What a row shows of each person. Files that have little of it show their other fields."""
    facets = facets_of(index)
    known = [facets[key] for key in _COLUMNS if key in facets]
    if "born" in facets and "relationship" in facets:
        known = [facet for facet in known if facet.key != "marital"]
    others = [facet for key, facet in facets.items() if key.startswith("field:") and facet.shared]
    return [*known, *others[: max(0, 4 - len(known))]]


def sized_columns(index: RunIndex, people: Iterable[Person]) -> list[tuple[Facet, int | None]]:
    """The columns with their widths in pixels, the same on both sides. Names take what is left."""
    everyone = list(people)

    def width(facet: Facet) -> int:
        texts = {person.texts[facet.key] for person in everyone} if facet.key != "sex" else {""}
        widest = max(len(text) * (8.6 if text.isupper() else 7.4) for text in texts)
        return round(14 + min(max(widest, 6.4 * len(facet_heading(facet)) + 4, 24), WIDEST))

    return [(facet, None if facet.key == "name" else width(facet)) for facet in columns(index)]


def arrange(
    index: RunIndex,
    members: Nodes,
    paired: Sequence[CaseRow],
    free: Callable[[Nodes], Nodes],
    *,
    rejected: Sequence[CaseRow] = (),
    homes: Iterable[int] = (),
    everyone: bool = False,
    first: int = MISSING,
    kept: int = MISSING,
    unseen: Collection[int] = (),
) -> list[Section]:
    """Complete the rows of a survey household's `members`, grouped by census household.

    Of those left over on both sides, the `free` ones that look alike are suggested as pairs.
    A `rejected` pair has a row, but brings its census household only if neither person is in
    another. However large the household, the node `first` is at the top, and `kept` and the
    `unseen` members are in view.
    """
    rows = list(paired)
    tally = [int(index.home[row.right]) for row in rows]
    order = sorted({*tally, *homes}, key=lambda home: (-tally.count(home), home))
    placed = [node for row in rows for node in row.nodes]
    refused = {(row.left, row.right) for row in rejected}
    left = np.setdiff1d(members, placed)
    right = np.setdiff1d(np.setdiff1d(index.members(order), members), placed)
    refusals = Counter(row.left for row in rejected)
    left = np.setdiff1d(left, [node for node in refusals if refusals[node] >= MOST_REFUSALS])
    left, right = (free(nodes[~index.too_little[nodes]]) for nodes in (left, right))
    rows += _suggestions(index, left, right, refused)

    in_rows = {node for row in rows for node in row.nodes}
    for row in rejected:
        rows.append(row)
        if in_rows.isdisjoint(row.nodes):
            in_rows.update(row.nodes)
            order += [home for home in [int(index.home[row.right])] if home not in order]
    rows += [
        CaseRow(node, MISSING, State.ALONE) for node in members.tolist() if node not in in_rows
    ]
    rows.sort(key=_rank(index, members))
    in_rows.update(members.tolist())  # In one file, a household can be on both sides.
    others = [node for node in index.members(order).tolist() if node not in in_rows]
    alone = [CaseRow(MISSING, node, State.ALONE) for node in others]
    rows += sorted(alone, key=_rank(index, np.array(others, int)))

    sections = {home: Section(home, []) for home in order or [MISSING]}
    main = next(iter(sections))
    for row in rows:
        home = main if row.right == MISSING else int(index.home[row.right])
        sections.setdefault(home, Section(home, [])).rows.append(row)
    for section in sections.values():
        if len(section.rows) > MOST_ROWS + 2:
            _questions_first(section, first)
            if not everyone:
                _shorten(section, free, {first, kept}, set(unseen))
    return [section for section in sections.values() if section.rows or section.home != MISSING]


def fill_in(index: RunIndex, sections: Sequence[Section], people: dict[int, Person]) -> None:
    """Fill in the values of each row and of each section's two households."""
    shown, facets = columns(index), facets_of(index)
    about_home = [facets[key] for key in HOME if key in facets]

    def home(person: Person | None, other: Person | None) -> Home | None:
        if person is None:
            return None
        return Home(person.side, cells(about_home, person, other))

    for section in sections:
        for row in section.rows:
            left, right = people.get(row.left), people.get(row.right)
            row.listings = (
                Listing(left, cells(shown, left, right, brief=True)) if left else None,
                Listing(right, cells(shown, right, left, brief=True)) if right else None,
            )
        guest = next((people[row.right] for row in section.rows if row.right != MISSING), None)
        host = next((people[row.left] for row in section.rows if row.left != MISSING), None)
        section.homes = home(host, guest), home(guest, host)


def likeness(index: RunIndex, left: Nodes, right: Nodes) -> Floats:
    """How alike survey and census people are by name and age, from 0 to 1: shape (left, right)."""

    def names(column: str) -> Floats:
        a = index.standardised("survey", column, left).to_pylist()
        b = index.standardised("census", column, right).to_pylist()
        similarity = cdist(a, b, scorer=JaroWinkler.normalized_similarity)
        blank = np.logical_or.outer([not name for name in a], [not name for name in b])
        return np.where(blank, 0.5, (2.5 * similarity - 1.5).clip(0))

    gap = np.abs(np.subtract.outer(_ages(index, left), _ages(index, right)))
    ages = np.nan_to_num((1.1 - gap / 8).clip(0, 1), nan=0.5)
    return 0.45 * names("first_name") + 0.15 * names("last_name") + 0.45 * ages


def _suggestions(
    index: RunIndex, left: Nodes, right: Nodes, refused: set[tuple[int, int]]
) -> list[CaseRow]:
    if not len(left) or not len(right):
        return []
    alike = likeness(index, left[:500], right[:500])
    places = np.argwhere(alike >= (ALIKE if alike.size <= 25 else ALIKE_IN_A_CROWD))
    rows, taken = [], set[int]()
    for i, j in places[np.argsort(-alike[tuple(places.T)], kind="stable")].tolist():
        pair = int(left[i]), int(right[j])
        if pair not in refused and taken.isdisjoint(pair):
            rows.append(CaseRow(*pair, State.SUGGESTION))
            taken.update(pair)
    return rows


def _ages(index: RunIndex, nodes: Nodes) -> Floats:
    if not len(nodes):
        return np.empty(0)
    ages = index.standardised(index.side(nodes[0]), "age", nodes).to_pylist()
    return np.array([float(age) if age else np.nan for age in ages])


def _rank(index: RunIndex, nodes: Nodes) -> Callable[[CaseRow], tuple[float, int]]:
    """A sort key that puts the eldest first, so that rows stay in place when decided."""
    ages = dict(zip(nodes.tolist(), np.nan_to_num(_ages(index, nodes), nan=-1), strict=True))
    return lambda row: (-ages[row.nodes[0]], row.nodes[0])


def _is_urgent(row: CaseRow) -> bool:
    return row.in_question or row.state in (State.UNSURE, State.MATCH, State.NONMATCH)


def _questions_first(section: Section, first: int) -> None:
    """Sort a large household's rows. An outcome or a note does not move a row."""
    later = {State.SUGGESTION: 1, State.ALONE: 2}
    section.rows.sort(
        key=lambda row: 0 if first in row.nodes or _is_urgent(row) else later.get(row.state, 3)
    )


def _shorten(
    section: Section, free: Callable[[Nodes], Nodes], kept: set[int], unseen: set[int]
) -> None:
    """Leave out the rows of a large household that need no answer."""
    rows = section.rows
    wanted = kept.union([row.left for row in rows if row.left in unseen][:MOST_UNMATCHED])
    if unseen:
        alone = np.array([row.right for row in rows if row.left == MISSING], int)
        wanted.update(free(alone)[:MOST_UNMATCHED].tolist())
    section.rows = [
        row
        for place, row in enumerate(rows)
        if place < MOST_ROWS
        or _is_urgent(row)
        or row.state == State.SUGGESTION
        or wanted.intersection(row.nodes)
    ]
    section.hidden = len(rows) - len(section.rows)
    left_out = {row.left for row in rows} - {row.left for row in section.rows}
    section.unchecked = len(unseen & left_out)
