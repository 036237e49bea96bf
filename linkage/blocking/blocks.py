"""Blocking: counting and listing the pairs that agree on all the keys of a pass."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from linkage.blocking.keys import EITHER_ORDER, describe, key_values
from linkage.core.arrays import Flags, Ints, Positions
from linkage.core.gathering import read_only, taken
from linkage.core.hashes import ODD
from linkage.core.kernels import njit
from linkage.core.pairs import CHUNK, Pairs
from linkage.core.records import Records
from linkage.core.sides import SIDES
from linkage.errors import InputError
from linkage.spec import Pass

OUTSIDE = np.uint64(0)
LOOK_AHEAD = 256
FEW_SOUGHT = 0.2
"""Up to this share of the other file's, a file's records are few enough to rule most others out."""
NARROWING_SAMPLE, MOST_NARROWED = 500, 0.5
"""A key narrows the census if it leaves at most this share of so many records."""
MAX_PAIRS = 20_000_000_000
MAX_PAIRS_PER_RECORD = 2_000
ALWAYS_ALLOWED = 100_000_000


@dataclass(frozen=True)
class Blocks:
    """One pass: the nth chosen survey record pairs with `census[start[n]:][:size[n]]`."""

    census: Positions
    start: Ints
    size: Ints

    @property
    def pairs(self) -> int:
        return int(self.size.sum(dtype=np.int64))

    def part(self, chosen: slice) -> "Blocks":
        return Blocks(self.census, self.start[chosen], self.size[chosen])


def block_keys(
    records: Records, keys: Sequence[str], census: Positions | slice, survey: Positions | slice
) -> list[Ints]:
    """A uint64 for each chosen record of each file: equal within a block, 0 outside any."""
    sizes = (
        len(records[side].rows[chosen] if isinstance(chosen, slice) else chosen)
        for side, chosen in zip(SIDES, (census, survey), strict=True)
    )
    states: list[Ints] = [np.ones(size, np.uint64) for size in sizes]
    for key in keys:
        for state, codes in zip(states, key_values(records, key, census, survey), strict=True):
            _absorb(state, read_only(codes))
    return states


@njit(cache=True, nogil=True)
def _absorb(state: Ints, codes: Ints) -> None:
    for record in range(len(state)):
        mixed = (state[record] + np.uint64(codes[record])) * ODD
        mixed ^= mixed >> np.uint64(32)
        state[record] = mixed if state[record] and codes[record] >= 0 else OUTSIDE


def block(
    records: Records,
    keys: Sequence[str],
    census: Positions | None = None,
    survey: Positions | None = None,
) -> Blocks:
    """The blocks of one pass, among all records or the chosen ones. No keys make one block."""
    everyone = slice(None)
    if survey is not None:
        census = _narrowed(records, keys, census, survey)
    chosen = (everyone if census is None else census, everyone if survey is None else survey)
    ours, theirs = block_keys(records, keys, *chosen)
    if len(ours) < FEW_SOUGHT * len(theirs):
        numbers = _number_blocks(theirs, ours)[::-1]
    else:
        numbers = _number_blocks(ours, theirs)
    members, start, size = _lay_out(*numbers)
    return Blocks(members if census is None else taken(census, members), start, size)


def _narrowed(
    records: Records, keys: Sequence[str], census: Positions | None, survey: Positions
) -> Positions | None:
    """The census records that share one telling key with any of a few survey records.

    If there is no such key, `census` comes back as it is.
    """
    size = len(records.census) if census is None else len(census)
    if len(survey) > FEW_SOUGHT * size:
        return census
    spread = slice(None, None, size // NARROWING_SAMPLE + 1)
    best, least = None, MOST_NARROWED
    for key in keys:
        if key != EITHER_ORDER:  # Its codes are too many to list.
            some, sought = key_values(records, key, spread, survey)
            wanted = np.zeros(sought.max(initial=0) + 2, bool)
            wanted[sought[sought >= 0]] = True
            if (share := wanted[np.minimum(some, len(wanted) - 1)].mean()) < least:
                best, least = (key, wanted), share
    if best is None:
        return census
    codes = key_values(records, best[0], slice(None) if census is None else census, survey[:0])[0]
    kept = _having(read_only(codes), best[1])
    return kept if census is None else taken(census, kept)


@njit(cache=True, nogil=True)
def _having(codes: Ints, wanted: Flags) -> Positions:
    """The places of the wanted codes. The last of `wanted` stands for blanks and higher codes."""
    places, count = np.empty(len(codes) + 1, np.int32), 0
    for place in range(len(codes)):
        places[count] = place
        count += wanted[min(codes[place], len(wanted) - 1)]
    return places[:count].copy()


@njit(cache=True, nogil=True)
def _number_blocks(sought: Ints, listed: Ints) -> tuple[Ints, Ints]:
    """Each key's block number, from 1, or 0 for none: a hash join with open addressing.

    The table holds the `listed` keys, so it is quickest if they are the fewer.
    """
    slots = 1024
    while slots < max(2 * len(listed), min(8 * len(listed), 1 << 18)):
        slots *= 2
    table, mask = np.zeros(slots, np.int32), np.uint64(slots - 1)
    known, blocks = np.zeros(len(listed) + 1, np.uint64), 0
    numbers = np.empty(len(sought), np.int32), np.empty(len(listed), np.int32)
    for adding in (True, False):
        keys, found = (listed, numbers[1]) if adding else (sought, numbers[0])
        for low in range(0, len(keys), LOOK_AHEAD):
            # With no branch between them, a batch's reads of the table wait for memory together.
            for record in range(low, min(low + LOOK_AHEAD, len(keys))):
                found[record] = table[keys[record] & mask]
            for record in range(low, min(low + LOOK_AHEAD, len(keys))):
                key, slot = keys[record], keys[record] & mask
                if known[found[record]] != key:
                    while table[slot] and known[table[slot]] != key:
                        slot = (slot + np.uint64(1)) & mask
                    if adding and key and not table[slot]:
                        blocks += 1
                        table[slot], known[blocks] = blocks, key
                    found[record] = table[slot]
    return numbers


@njit(cache=True, nogil=True)
def _lay_out(census: Ints, survey: Ints) -> tuple[Positions, Ints, Ints]:
    """The arrays of `Blocks`, by a counting sort of the census on its block numbers."""
    cursor = np.zeros(len(survey) + 2, np.int32)
    for number in census:
        cursor[number + 1] += number > 0
    for number in range(len(survey) + 1):
        cursor[number + 1] += cursor[number]
    start, size = np.empty(len(survey), np.int32), np.empty(len(survey), np.int32)
    for record, number in enumerate(survey):
        start[record], size[record] = cursor[number], cursor[number + 1] - cursor[number]
    members = np.empty(cursor[-1], np.int32)
    for record, number in enumerate(census):
        if number:
            members[cursor[number]] = record
            cursor[number] += 1
    return members, start, size


def pair_limit(records: Records) -> int:
    size = len(records.census) + len(records.survey)
    return min(MAX_PAIRS, max(ALWAYS_ALLOWED, MAX_PAIRS_PER_RECORD * size))


def bounded_block(
    records: Records,
    blocking_pass: Pass,
    census: Positions | None = None,
    survey: Positions | None = None,
) -> Blocks:
    """As `block`, for a pass whose pairs will all be compared."""
    blocks = block(records, blocking_pass.keys, census, survey)
    refuse_if_too_many(records, blocking_pass, blocks)
    return blocks


def refuse_if_too_many(records: Records, blocking_pass: Pass, blocks: Blocks) -> None:
    if blocks.pairs > pair_limit(records):
        raise InputError(
            f"The blocking pass “{describe(blocking_pass)}” gives {blocks.pairs:,} pairs; the "
            f"limit for files of this size is {pair_limit(records):,}. Its largest block "
            f"has {blocks.size.max():,} census records. Add a key to the pass, or remove it."
        )


def candidates(passes: Sequence[Blocks], survey: Positions, census_size: int) -> Iterator[Pairs]:
    """Each pair of the passes once, in at least one chunk of whole survey records.

    `survey` holds the records that the passes were made for.
    """
    totals = np.zeros(len(survey) + 1, np.int64)
    for blocks in passes:
        totals[1:] += blocks.size
    np.cumsum(totals, out=totals)
    inner = np.searchsorted(totals, np.arange(CHUNK, totals[-1], CHUNK))
    bounds = [0, *sorted(set(inner.tolist()) - {len(survey)}), len(survey)]
    seen = np.zeros(census_size, np.bool_)
    for low, high in pairwise(bounds):
        census = np.empty(totals[high] - totals[low], np.int32)
        found_by = np.empty(len(census), np.int8)
        cursor = totals[low:high] - totals[low]
        for number, blocks in enumerate(passes):
            part = blocks.part(slice(low, high))
            members, start, size = map(read_only, (part.census, part.start, part.size))
            _spread(members, start, size, number, cursor, census, found_by)
        kept, counts = _drop_repeats(census, found_by, cursor, seen)
        owners = np.repeat(survey[low:high].astype(np.int32), counts)
        yield Pairs(census[:kept], owners, found_by[:kept])


@njit(cache=True, nogil=True)
def _spread(
    members: Ints, start: Ints, size: Ints, number: int, cursor: Ints, census: Ints, found_by: Ints
) -> None:
    for record in range(len(start)):
        for member in range(size[record]):
            census[cursor[record] + member] = members[start[record] + member]
            found_by[cursor[record] + member] = number
        cursor[record] += size[record]


@njit(cache=True, nogil=True)
def _drop_repeats(census: Ints, found_by: Ints, ends: Ints, seen: Flags) -> tuple[int, Ints]:
    counts = np.empty(len(ends), np.int64)
    kept = position = 0
    for record in range(len(ends)):
        first = kept
        while position < ends[record]:
            if not seen[census[position]]:
                seen[census[position]] = True
                census[kept], found_by[kept] = census[position], found_by[position]
                kept += 1
            position += 1
        for pair in range(first, kept):
            seen[census[pair]] = False
        counts[record] = kept - first
    return kept, counts


def random_pairs(
    blocks: Blocks, survey: Positions, count: int, random: np.random.Generator
) -> Pairs:
    """`count` of a pass's pairs, or all if it has no more, each equally likely."""
    ends = np.cumsum(blocks.size, dtype=np.int64)
    count = min(count, blocks.pairs)
    # One pair from each of `count` equal stretches: no pair is drawn twice.
    edges = np.linspace(0, blocks.pairs, count + 1).round().astype(np.int64)
    drawn = random.integers(edges[:-1], edges[1:]) if count else edges[:0]
    owner = np.searchsorted(ends, drawn, side="right")
    offset = drawn - ends[owner] + blocks.size[owner]
    return Pairs.of(blocks.census[blocks.start[owner] + offset], survey[owner])
