"""The columns by which people refer to their households."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from linkage.core.arrays import MISSING, Ints
from linkage.reading import SourceTable
from linkage.roles.headers import read_header
from linkage.standardise.coded import Coded, share
from linkage.standardise.text import unpadded, whole_numbers

Pairing = list[tuple[str, str]]
"""Each of the people's columns, with the household table's column that it must equal."""

_KEYS = ("household", "structure", "cluster", "area", "id", "number", "")
_TOOLS = {"parent_key": "key", "_parent_index": "_index", "_submission__uuid": "_uuid"}
MOSTLY_DISTINCT = 0.5  # A household table's key may repeat by mistake, but not this much.
MOSTLY_FOUND = 0.5  # If fewer people find a household, the columns hold different things.


@dataclass(frozen=True)
class Join:
    """Each row's key in both tables, as codes into one list. A blank key is MISSING."""

    pairing: Pairing
    people: Ints
    households: Ints

    @property
    def rows(self) -> Ints:
        """Each person's row in the household table, or MISSING."""
        rows = np.full(max(self.people.max(), self.households.max()) + 2, MISSING)
        rows[self.households] = np.arange(len(self.households))
        rows[MISSING] = MISSING
        return rows[self.people]

    @property
    def distinct(self) -> float:
        return np.count_nonzero(np.bincount(self.households + 1)[1:]) / len(self.households)

    @property
    def found(self) -> float:
        return float(np.mean(self.rows != MISSING))


def find_join(
    people: SourceTable, households: SourceTable, columns: Sequence[str] = ()
) -> Join | None:
    """The join that houses most people, by the given columns of theirs or by any that fit."""
    if not (len(people.data) and len(households.data)):
        return None
    joins = map(partial(_join, people, households), _pairings(people, households, columns))
    fitting = [
        j for j in joins if columns or (j.distinct > MOSTLY_DISTINCT and j.found > MOSTLY_FOUND)
    ]
    # Earlier pairings are the surer ones, so a later one must be plainly better.
    return max(fitting, key=_merit, default=None)


def _merit(join: Join) -> tuple[float, float, bool]:
    return round(join.distinct, 1), round(join.found, 1), join.distinct == 1


def _pairings(
    people: SourceTable, households: SourceTable, columns: Sequence[str]
) -> Iterator[Pairing]:
    ours = [name for name in people.data.column_names if not columns or name in columns]
    theirs = {name.lower(): name for name in households.data.column_names}
    meanings = {name: read_header(name).meaning for name in (*ours, *theirs.values())}
    for name in ours:
        if other := theirs.get(_TOOLS.get(name.lower(), "")):
            yield [(name, other)]
    alike = _same_topics(ours, list(theirs.values()))
    shared = [(name, o) for name in ours if (o := theirs.get(name.lower(), alike.get(name)))]
    if len(columns) > 1:
        yield from [shared] * (len(shared) == len(columns))
        return
    keys = [pair for pair in shared if columns or meanings[pair[0]] in _KEYS]
    homes = [name for name in ours if columns or meanings[name] in ("household", "structure")]
    # A household number that restarts needs the columns before it, even if few codes recur.
    for end in (place for place, pair in enumerate(keys) if pair[0] in homes):
        if not read_header(keys[end][0]).topic:
            yield [pair for pair in keys[: end + 1] if meanings[pair[0]] != "id"] or [keys[end]]
    yield from ([pair] for pair in keys if pair[0] in homes)
    for name in (name for name in homes if name.lower() not in theirs):
        yield from ([(name, o)] for o in theirs.values() if meanings[o] in ("household", "id"))
    if not homes or len(keys) > 1:
        yield from (keys[:end] for end in range(1, len(keys) + 1))
        yield from ([pair] for pair in keys[1:])


def _same_topics(ours: list[str], theirs: list[str]) -> dict[str, str]:
    """Keys that are headed otherwise in the two tables, as prov and Province, if nothing rivals."""

    def by_topic(names: list[str]) -> dict[tuple[str, str], str]:
        topics = [(header.meaning, header.topic) for header in map(read_header, names)]
        return {
            topic: name
            for topic, name in zip(topics, names, strict=True)
            if topic[0] in ("household", "structure", "cluster", "area")
            and topics.count(topic) == 1
        }

    others = by_topic(theirs)
    return {name: others[topic] for topic, name in by_topic(ours).items() if topic in others}


def _join(people: SourceTable, households: SourceTable, pairing: Pairing) -> Join:
    codes = np.zeros(len(people.data) + len(households.data), np.int64)
    blank = np.zeros(len(codes), bool)
    for ours, theirs in pairing:
        columns = people.data[ours], households.data[theirs]
        values, sides = share([Coded.of(column).map(_plain) for column in columns])
        part = np.concatenate(sides)
        blank |= part == MISSING
        pairs = pa.array(codes * (len(values) + 1) + part + 1)
        codes = pc.dictionary_encode(pairs).indices.to_numpy().astype(np.int64)
    codes[blank] = MISSING
    return Join(pairing, codes[: len(people.data)], codes[len(people.data) :])


def _plain(values: pa.StringArray) -> pa.StringArray:
    """A spreadsheet may have made 5 or 5.0 of 005 in one table only."""
    return unpadded(pc.utf8_trim_whitespace(whole_numbers(values)))
