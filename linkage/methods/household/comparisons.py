"""Which comparisons the files allow, what each depends on, and making them for pairs."""

from dataclasses import dataclass
from itertools import islice, product
from typing import Literal

import msgspec
import numpy as np

from linkage.blocking.keys import years
from linkage.core.arrays import MISSING, Flags, Floats, Ints, packed
from linkage.core.columns import Column
from linkage.core.gathering import taken
from linkage.core.kernels import njit
from linkage.core.pairs import CHUNK, Pairs
from linkage.core.records import ADDRESS, Records
from linkage.core.sides import SIDES
from linkage.core.threads import in_threads
from linkage.methods.household import levels as graded
from linkage.methods.household.levels import Closeness, LevelSpec
from linkage.methods.household.support import in_crowd
from linkage.spec import Role
from linkage.standardise.nicknames import nickname_pairs
from linkage.strings.outlines import outlines

Kind = Literal["words", "code", "date", "age", "category", "cluster"]
NAMES = ("first_name", "middle_name", "last_name")
PERSON_ORDER = ("birth_date", "age", "sex", *NAMES, "suffix", "relationship", "marital_status")
HOME_ORDER = ("postcode", "street", "house_number", "unit", "route", "box", "phone")
KINDS: dict[str, Kind] = {
    **dict.fromkeys(("sex", "suffix", "relationship", "marital_status", "category"), "category"),
    **dict.fromkeys(("house_number", "unit", "route", "box", "postcode", "phone"), "code"),
    **{"identifier": "code", "birth_date": "date", "age": "age", "cluster": "cluster"},
}
NAMED_CATEGORIES = 8
DEPENDENCE_SAMPLE = 10_000
LEAST_DEPENDENCE = 0.12


class Comparison(msgspec.Struct, frozen=True):
    """One column's comparison. The arrays have a cell for each value, and last one for a blank.

    homes       how many households have each value
    rarity      ln(average frequency / the value's frequency), or empty if it does not count
    table       what the kind needs: outlines, ages, digits, or a category's level of agreement
    parents     the comparisons whose closeness its m and u depend on
    generation  the comparison of age that housemates' u depends on: a son may have his
                father's name, but not his twin's
    """

    name: str
    kind: Kind
    home: bool
    specs: tuple[LevelSpec, ...] = msgspec.field(name="steps")
    homes: Ints
    rarity: Floats
    table: Ints
    parents: tuple[int, ...] = ()
    generation: int | None = None

    @property
    def states(self) -> int:
        """The number of contexts in which m and u are estimated.

        A part of the home depends on the last two parts that were not blank. A personal field
        depends on its parent and generation, and on whether the pair is from a crowd.
        """
        given = len(self.parents) + (self.generation is not None)
        return len(Closeness) ** 2 if self.home else 2 * len(Closeness) ** given

    @property
    def usual(self) -> Floats:
        return np.array([spec.usual for spec in self.specs])

    @property
    def closeness(self) -> Ints:
        return np.array([*(spec.closeness for spec in self.specs), Closeness.UNKNOWN], np.int8)


@dataclass(frozen=True)
class Comparisons:
    """All comparisons, the person's before the home's, and the nicknames of each name."""

    each: tuple[Comparison, ...]
    nickname_starts: Ints
    nicknames: Ints


@dataclass(frozen=True)
class Compared:
    """(comparisons, pairs) arrays: int8 levels and parents' states, float32 rarities."""

    levels: Ints
    states: Ints
    rarities: Floats

    def followed_by(self, others: "Compared", chosen: Ints) -> "Compared":
        both = zip(vars(self).values(), vars(others).values(), strict=True)
        return Compared(*(np.hstack([own, more.take(chosen, axis=1)]) for own, more in both))


def choose_comparisons(records: Records) -> Comparisons:
    columns = records.columns

    def by_variety(roles: set[Role]) -> list[str]:
        names = [name for name, column in columns.items() if column.role in roles]
        return sorted(names, key=lambda name: (len(np.unique(_sample(records, name))), name))

    others = by_variety({Role.IDENTIFIER, Role.CATEGORY, Role.TEXT})[::-1]
    person = [name for name in (*PERSON_ORDER, *others) if name in columns]
    home = [name for name in (*by_variety({Role.AREA}), "cluster", *HOME_ORDER) if name in columns]

    def comparison_of(name: str) -> Comparison:
        parents = _parent(records, name, person[: person.index(name)]) if name in person else ()
        return msgspec.structs.replace(_comparison(records, name, name in home), parents=parents)

    each = in_threads(comparison_of, person + home)
    if "first_name" in person and person[0] in ("birth_date", "age"):
        row = person.index("first_name")
        each[row] = msgspec.structs.replace(
            each[row], generation=person.index("age") if "age" in person else 0
        )
    names = nicknames = np.empty(0, np.int32)
    if first_name := columns.get("first_name"):
        one, other = nickname_pairs(first_name.values)
        names, nicknames = np.append(one, other), np.append(other, one).astype(np.int32)
    counts = np.bincount(names, minlength=len(first_name.values) if first_name else 0)
    return Comparisons(tuple(each), np.append(0, np.cumsum(counts)), nicknames[np.argsort(names)])


def _sample(records: Records, name: str) -> Ints:
    """A column's codes for one census record from each of some households."""
    starts = records.census.starts
    chosen = np.arange(0, len(starts) - 1, len(starts) // DEPENDENCE_SAMPLE + 1)
    return records.columns[name].census[starts[chosen] + chosen % np.diff(starts)[chosen]]


def _parent(records: Records, name: str, earlier: list[str]) -> tuple[int, ...]:
    """The earlier field whose agreement makes strangers likeliest to agree on this one too."""
    if name == "second_surname" and {"first_name", "last_name"} <= set(earlier):
        # Brothers and sisters share both surnames, but then not the first name.
        return earlier.index("last_name"), earlier.index("first_name")
    known = {"age": "birth_date", "first_name": "sex", "middle_name": "first_name"}.get(name)
    if known in earlier:
        return (earlier.index(known),)

    def agreeing(codes: Ints) -> float:
        counts = np.unique(codes, return_counts=True)[1]
        return float(counts @ (counts - 1)) / 2

    own, lifts = _sample(records, name), [LEAST_DEPENDENCE]
    for other in earlier:
        theirs = _sample(records, other)
        filled = (own >= 0) & (theirs >= 0)
        a, b = own[filled].astype(np.int64), theirs[filled]
        by_chance = agreeing(a) * agreeing(b) / max(1, agreeing(0 * a))
        # A few duplicates in a file must not pass for dependence.
        lifts.append(
            np.log((agreeing(a << 32 | b) + len(a) / 10 + 1) / (by_chance + len(a) / 10 + 1))
        )
    best = int(np.argmax(lifts))
    return (best - 1,) if best else ()


def _comparison(records: Records, name: str, home: bool) -> Comparison:
    column = records.columns[name]
    kind = KINDS.get(name if name in HOME_ORDER else column.role, "words")
    homes = np.zeros(len(column.values) + 1, np.int32)
    for side in SIDES:
        for codes in column.every(side):
            _count_homes(codes, records[side].household, homes)
    homes[MISSING] = 0
    specs, table = _levels_and_table(records, name, kind)
    # Where there are addresses, the address says how small a place is.
    if home and records.columns.keys() & set(ADDRESS) - {"street"}:
        return Comparison(name, kind, home, specs, homes, np.empty(0, np.float32), table)
    # A category's common values have levels of their own, so rarity is among the rest.
    counted = homes * (table == table[MISSING]) if kind == "category" else homes
    # A pair that agrees has two of a value's households; one of them says nothing about chance.
    others = np.maximum(homes - 1, 1)
    rarity = np.log(max(1, counted @ others.astype(float)) / max(1, counted.sum()) / others)
    return Comparison(name, kind, home, specs, homes, rarity.astype(np.float32), table)


@njit(cache=True, nogil=True)
def _count_homes(codes: Ints, household: Ints, homes: Ints) -> None:
    last = np.full(len(homes), -1, np.int32)
    for record in range(len(codes)):
        homes[codes[record]] += last[codes[record]] != household[record]
        last[codes[record]] = household[record]


def _levels_and_table(
    records: Records, name: str, kind: Kind
) -> tuple[tuple[LevelSpec, ...], Ints]:
    match kind:
        case "category":
            return _category_levels(records.columns[name])
        case "date":
            column = records.columns[name]
            digits = graded.date_digits(*packed(column.values))
            no_month = digits[:-1, 4] < 0
            bare = any(2 * column.counts(s) @ no_month > column.counts(s).sum() for s in SIDES)
            return graded.YEARS if bare else graded.DATES, digits
        case "age":
            return graded.AGES, years(records)
        case "words":
            specs = graded.FIRST_NAMES if name == "first_name" else graded.WORDS
            return specs, outlines(*packed(records.columns[name].values))
    return graded.CODES if kind == "code" else graded.CLUSTERS, np.empty(0, np.int8)


def _category_levels(column: Column) -> tuple[tuple[LevelSpec, ...], Ints]:
    """The levels of a category. Each common value has its own, since relatives share some more."""
    counts = column.counts("survey")
    shares = counts / max(1, counts.sum())
    values = {code: column.values[code].as_py() for code in np.flatnonzero(shares > 0.01).tolist()}
    named = sorted(values, key=lambda code: (-counts[code], values[code]))[:NAMED_CATEGORIES]
    specs = [
        LevelSpec(f"both {values[code]}", Closeness.AGREE, 0.93 * shares[code]) for code in named
    ]
    specs.append(
        LevelSpec("both a rare value", Closeness.AGREE, 0.93 * (1.001 - shares[named].sum()), 1)
    )
    table = np.full(len(counts) + 1, len(named), np.int8)
    table[named] = range(len(named))
    return (*specs, LevelSpec("different", Closeness.DIFFER, 0.07)), table


def compare(records: Records, comparisons: Comparisons, pairs: Pairs) -> Compared:
    shape = len(comparisons.each), len(pairs)
    levels, rarities = np.empty(shape, np.int8), np.zeros(shape, np.float32)
    names = np.full((len(NAMES), 2, len(pairs)), MISSING, np.int32)
    name_rows = {
        NAMES.index(each.name): row
        for row, each in enumerate(comparisons.each)
        if each.name in NAMES
    }

    def compare_row(row: int) -> None:
        comparison = comparisons.each[row]
        column = records.columns[comparison.name]
        first, second = taken(column.census, pairs.census), taken(column.survey, pairs.survey)
        levels[row] = _compare_codes(records, comparison, first, second)
        if column.others:
            _take_best(records, comparison, pairs, levels[row], first, second)
        if len(comparison.rarity):
            _lesser_rarity(comparison.rarity, first, second, rarities[row])
        if comparison.name in NAMES:
            names[NAMES.index(comparison.name)] = first, second

    # Fewer pairs are mostly one chunk of several, which are in threads already.
    in_threads(compare_row, range(len(comparisons.each)), len(pairs) > CHUNK)
    if 0 in name_rows:
        name_levels = np.full((len(NAMES), len(pairs)), MISSING, np.int8)
        name_levels[list(name_rows)] = levels[list(name_rows.values())]
        text = *packed(records.columns["first_name"].values), comparisons.each[name_rows[0]].table
        graded.refine_first_names(
            name_levels, names, *text, comparisons.nickname_starts, comparisons.nicknames
        )
        levels[list(name_rows.values())] = name_levels[list(name_rows)]
    return Compared(levels, _states(comparisons.each, levels, in_crowd(records, pairs)), rarities)


def _take_best(
    records: Records, comparison: Comparison, pairs: Pairs, levels: Ints, first: Ints, second: Ints
) -> None:
    """Where a field's further columns agree better, put their level and codes in its place."""
    column = records.columns[comparison.name]
    # By closeness, and then as listed. A further value that differs says nothing.
    closeness = comparison.closeness.astype(np.int32)
    rank = closeness * len(closeness) + np.arange(len(closeness))
    rank[np.isin(closeness, (Closeness.UNKNOWN, Closeness.DIFFER))] = rank.max() + 1
    census, survey = ([codes[pairs[side]] for codes in column.every(side)] for side in SIDES)
    for ours, theirs in islice(product(census, survey), 1, None):
        tried = np.flatnonzero((ours | theirs) >= 0)
        found = _compare_codes(records, comparison, ours[tried], theirs[tried])
        better = rank[found] < rank[levels[tried]]
        chosen = tried[better]
        levels[chosen], first[chosen], second[chosen] = found[better], ours[chosen], theirs[chosen]


def _compare_codes(records: Records, comparison: Comparison, first: Ints, second: Ints) -> Ints:
    text, table = packed(records.columns[comparison.name].values), comparison.table
    match comparison.kind:
        case "words":
            return graded.word_levels(*text, table, comparison.homes, first, second)
        case "code":
            return graded.code_levels(*text, first, second)
        case "date":
            return graded.date_levels(table, first, second)
        case "age":
            return graded.age_levels(table, records.age_gap, first, second)
        case "cluster":
            return graded.cluster_levels(first, second)
        case "category":
            return graded.category_levels(table, len(comparison.specs) - 1, first, second)


@njit(cache=True, nogil=True)
def _lesser_rarity(rarity: Floats, first: Ints, second: Ints, lesser: Floats) -> None:
    for pair in range(len(first)):
        lesser[pair] = min(rarity[first[pair]], rarity[second[pair]])


def _states(each: tuple[Comparison, ...], levels: Ints, crowd: Flags) -> Ints:
    states = np.empty_like(levels)
    recent = np.zeros(levels.shape[1], np.int8)
    for row, comparison in enumerate(each):
        if comparison.home:
            states[row] = recent
            _remember(comparison.closeness, levels[row], recent)
            continue
        states[row] = crowd
        generation = () if comparison.generation is None else (comparison.generation,)
        for place, parent in enumerate((*comparison.parents, *generation)):
            worth = each[parent].closeness * np.int8(2 * len(Closeness) ** place)
            add_by_level(worth, levels[parent], states[row])
    return states


@njit(cache=True, nogil=True)
def _remember(closeness: Ints, levels: Ints, recent: Ints) -> None:
    """Keep in `recent` the closeness of the last two parts of the home that were not blank."""
    for pair in range(len(levels)):
        latest = closeness[levels[pair]]
        recent[pair] = (recent[pair] & 3) << 2 | latest if latest else recent[pair]


@njit(cache=True, nogil=True)
def add_by_level(amounts: Ints, levels: Ints, totals: Ints) -> None:
    for pair in range(len(levels)):
        totals[pair] += amounts[levels[pair]]
