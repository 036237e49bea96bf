"""Both files in a canonical order, so that no result depends on the order of their rows."""

from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from linkage.core.arrays import MISSING, Ints, Positions, Rows
from linkage.core.columns import Column
from linkage.core.gathering import read_only, taken
from linkage.core.hashes import ODD, hashes, scramble
from linkage.core.kernels import njit
from linkage.core.numbering import numbered
from linkage.core.sides import SIDES, BySide, Side, Sided
from linkage.core.threads import in_threads

ADDRESS = ("house_number", "street", "unit", "route", "box")
PART_MARK = "-"
"""Stands between the parts of a cluster's standard value."""
SCOPE_MARK = "\x1f"
"""Stands in a household's standard value between the places around it and its own number."""


@dataclass(frozen=True)
class FileOrder:
    """One file's order: clusters stand together, and within them households.

    rows       (records,) the input row of each record
    household  (records,) its household, counted from 0
    starts     (households + 1,) each household's first record
    keys       (households,) int64, the same for the same household in every run
    contents   (households,) uint64 hash of the members' values, for drawing samples
    absent     how many input rows are set aside, and so are not among the records
    """

    rows: Rows
    household: Ints
    starts: Positions
    keys: Ints
    contents: Ints
    absent: int = 0

    def __len__(self) -> int:
        return len(self.rows)

    def positions(self) -> Positions:
        """The position of each input row, or MISSING if it is set aside."""
        positions = np.full(len(self) + self.absent, MISSING, np.int32)
        positions[self.rows] = np.arange(len(self))
        return positions

    def only(self, kept: Positions) -> "FileOrder":
        """The records at these ascending positions. Each keeps its input row."""
        household = taken(self.household, kept)
        homes, starts = _count_anew(household)
        return FileOrder(
            rows=taken(self.rows, kept),
            household=household,
            starts=starts.copy(),
            keys=self.keys[homes],
            contents=self.contents[homes],
            absent=self.absent + len(self) - len(kept),
        )


@njit(cache=True, nogil=True)
def _count_anew(household: Ints) -> tuple[Ints, Positions]:
    """Count ascending households from 0, in place. Returns their old numbers and their starts."""
    homes, starts = np.empty(len(household), np.intp), np.empty(len(household) + 1, np.int32)
    count, last = 0, MISSING
    for record, home in enumerate(household):
        homes[count], starts[count] = home, record
        count, last = count + (home != last), home
        household[record] = count - 1
    starts[count] = len(household)
    return homes[:count], starts[: count + 1]


@dataclass(frozen=True)
class Records(Sided[FileOrder]):
    """Standardised columns in canonical order. Clusters are coded in their natural order.

    `key_codes` maps a column's values to the codes of each derived blocking key, and `age_gap`
    is how many years older people are in the survey than in the census.
    """

    columns: dict[str, Column]
    census: FileOrder
    survey: FileOrder
    key_codes: dict[str, Ints]
    age_gap: int = 0

    def against_itself(self, side: Side) -> "Records":
        """One file on both sides, for finding its duplicates."""
        columns = {name: column.against_itself(side) for name, column in self.columns.items()}
        return Records(columns, self[side], self[side], self.key_codes)

    def only(self, side: Side, kept: Positions) -> "Records":
        """The records with only those of one file that are at these ascending positions."""
        kept = np.asarray(kept, np.int32)
        changed = in_threads(
            lambda column: column.changed(side, lambda codes: taken(codes, kept)),
            self.columns.values(),
        )
        columns = dict(zip(self.columns, changed, strict=True))
        files = BySide.of(lambda each: self[each].only(kept) if each == side else self[each])
        return replace(self, columns=columns, census=files.census, survey=files.survey)

    def among(self, kept: BySide[Positions]) -> "Records":
        """As `only`, for both files."""
        return self.only("census", kept.census).only("survey", kept.survey)

    def sample(self, size: int) -> Positions:
        """About `size` survey records: whole clusters or households, chosen by content."""
        survey = self.survey
        if len(survey) <= size * 1.25:
            return np.arange(len(survey), dtype=np.int32)
        draws = np.repeat(survey.contents, np.diff(survey.starts))
        if cluster := self.columns.get("cluster"):
            small = np.append(cluster.counts("survey") <= size / 20, False)
            codes = cluster.survey.astype(np.intp)
            np.copyto(draws, hashes(cluster.values).take(codes), where=small.take(codes))
        return np.flatnonzero(draws <= np.partition(draws, size)[size]).astype(np.int32)


def arrange(columns: dict[str, Column], ids: BySide[pa.StringArray]) -> Records:
    """Group each file into households and sort it by content."""
    columns = with_clusters_in_order(columns)
    files = BySide(*in_threads(lambda side: file_order(columns, side, ids[side]), SIDES))
    columns.pop("household", None)
    ordered = {name: Arranger().in_order(column, files) for name, column in columns.items()}
    return Records(ordered, files.census, files.survey, {})


class Arranger:
    """Puts columns in order. The same codes in the same order are made once, and shared."""

    def __init__(self) -> None:
        self._made: dict[tuple[int, int], tuple[Ints, Ints]] = {}

    def in_order(self, column: Column, files: BySide[FileOrder]) -> Column:
        """A column by input row, for the records of these files in their order."""
        return column.rearranged(
            lambda ours, theirs: (self._of(ours, files.census), self._of(theirs, files.survey))
        )

    def _of(self, codes: Ints, file: FileOrder) -> Ints:
        # A store gives out many views of one array. Holding `codes` keeps its address its own.
        key = codes.ctypes.data, file.rows.ctypes.data
        if key not in self._made:
            self._made[key] = taken(codes, file.rows), codes
        return self._made[key][0]


def with_clusters_in_order(columns: dict[str, Column]) -> dict[str, Column]:
    return {name: in_natural_order(c) if name == "cluster" else c for name, c in columns.items()}


def in_natural_order(column: Column) -> Column:
    """Recode so that 9 stands beside 10: neighbouring blocks mostly have neighbouring codes."""
    parts = pc.split_pattern(column.values, PART_MARK)
    width = pc.max(pc.binary_length(parts.values)).as_py() or 0
    padded = pa.ListArray.from_arrays(parts.offsets, pc.ascii_lpad(parts.values, width))
    order = pc.sort_indices(pc.binary_join(padded, "")).to_numpy()
    rank = np.append(np.argsort(order), -1).astype(np.int32)
    return Column(column.role, column.values.take(order), rank[column.census], rank[column.survey])


def _value_hashes(name: str, values: pa.StringArray) -> Ints:
    """The hash of each value, and last 0 for a blank."""
    value_hashes = np.append(hashes(values), np.uint64(0))
    if name == "household":
        _add_scopes(value_hashes, values)
    return value_hashes


def _add_scopes(value_hashes: Ints, households: pa.StringArray) -> None:
    """Hash a household within a place as its two parts. Stored cases have these keys."""
    scoped = np.flatnonzero(pc.match_substring(households, SCOPE_MARK))
    parts = pc.split_pattern(households.take(scoped), SCOPE_MARK, max_splits=1)
    scope, own = pc.list_element(parts, 0), pc.list_element(parts, 1)
    known = pc.binary_length(scope).to_numpy() > 0
    value_hashes[scoped] = hashes(scope) * known * ODD + hashes(own)


@njit(cache=True, nogil=True)
def _digest_codes(state: Ints, value_hashes: Ints, codes: Ints) -> None:
    for row in range(len(state)):
        state[row] = state[row] * ODD + value_hashes[codes[row]]


@njit(cache=True, nogil=True)
def _line_up(homes: Ints, within: Ints, count: int) -> tuple[Rows, Ints, Positions]:
    """The rows by household and then by `within`, their households, and where each of those starts.

    A counting sort by household, and a Shell sort of each, take far less memory than one big sort.
    """
    starts = np.zeros(count + 2, np.int32)
    for home in homes:
        starts[home + 2] += 1
    for home in range(count):
        starts[home + 2] += starts[home + 1]
    rows, household = np.empty(len(homes), np.int32), np.empty(len(homes), np.int32)
    for row in range(len(homes)):
        rows[starts[homes[row] + 1]] = row
        starts[homes[row] + 1] += 1
    keys = np.empty(len(rows), np.uint64)
    for position in range(len(rows)):
        keys[position] = within[rows[position]]
    for home in range(count):
        low, high, gap = np.int64(starts[home]), np.int64(starts[home + 1]), 1
        for position in range(low, high):
            household[position] = home
        while gap < (high - low) // 9:
            gap = 3 * gap + 1
        while gap:
            for position in range(low + gap, high):
                row, key, place = rows[position], keys[position], position
                while place - gap >= low and keys[place - gap] > key:
                    rows[place], keys[place] = rows[place - gap], keys[place - gap]
                    place -= gap
                rows[place], keys[place] = row, key
            gap //= 3
    return rows, household, starts[:-1]


def file_order(columns: dict[str, Column], side: Side, ids: pa.StringArray) -> FileOrder:
    """The order of one file, from columns by input row whose clusters are in natural order."""

    def digest(names: list[str]) -> Ints:
        state = np.zeros(len(ids), np.uint64)
        for name in names:
            column = columns[name]
            _digest_codes(state, _value_hashes(name, column.values), read_only(column[side]))
        return scramble(state)

    def filled(name: str) -> np.ndarray:
        return columns[name][side] >= 0 if name in columns else np.zeros(len(ids), bool)

    own = hashes(ids)
    content = digest(sorted(columns.keys() - {"household"}, key=lambda n: (columns[n].role, n)))
    if filled("household").any():
        names, housed = ["household"], filled("household")
    else:
        names = ["cluster", "postcode", *ADDRESS]
        housed = filled("house_number") & filled("street") | filled("box")
        if "street" in columns and "house_number" not in columns:
            has_number = pc.match_substring_regex(columns["street"].values, r"^\d+ ")
            housed |= np.append(has_number, False)[columns["street"][side]]
    keys = np.where(housed, digest([name for name in names if name in columns]), own)
    household, keys = numbered(keys)

    contents = np.zeros(len(keys), np.uint64)
    np.add.at(contents, household, content)
    cluster = np.zeros(len(keys), np.int32)
    if "cluster" in columns:
        np.maximum.at(cluster, household, columns["cluster"][side])
    # Ids only order households and records whose values are all the same.
    by_content = np.argsort(contents >> np.uint64(16) << np.uint64(16) | keys >> np.uint64(48))
    order = by_content[np.argsort(cluster[by_content], kind="stable")]
    rank = np.empty(len(keys), np.int32)
    rank[order] = np.arange(len(keys), dtype=np.int32)
    within = content >> np.uint64(42) << np.uint64(42) | own >> np.uint64(22)
    rows, household, starts = _line_up(taken(rank, household), within, len(keys))
    return FileOrder(rows, household, starts, keys[order].view(np.int64), scramble(contents[order]))
