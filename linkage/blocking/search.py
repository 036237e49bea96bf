"""Looking for a few survey records in the whole census, with no passes and no model.

Every key is an index. A pair's rough score adds, for each fact, the log rarity of the rarest key
that it agrees on, so a match turns up whichever of its fields are wrong.
"""

from dataclasses import dataclass

import numpy as np

from linkage.blocking.blocks import block
from linkage.blocking.keys import available, key_values
from linkage.core.arrays import Floats, Ints, Positions
from linkage.core.kernels import njit
from linkage.core.pairs import Pairs
from linkage.core.records import ADDRESS, Records
from linkage.core.threads import in_threads, share_of, thread_count
from linkage.spec import Role

PLACES = {Role.CLUSTER, Role.AREA, Role.POSTCODE, Role.PHONE}
BOTH_NAMES = "names"
"""What the keys that span the name columns have in place of a column."""
FEWEST_LOOKED_AT, MOST_LOOKED_AT = 3_000, 20_000
"""Index entries read for one record, rarest keys first: a fiftieth of the census, within these."""
SHORT_LIST = 60  # These are scored on every key, the common ones too.
RARITY_SAMPLE = 2_000  # Enough census records to tell which keys are too common to index.
MOST_FACTS = 62  # The bits of an int64.


def column_of(key: str) -> str:
    return key.partition(":")[0]


def fact_of(records: Records, key: str) -> str:
    """The fact that a key is part of: all keys of the home are one, as are age and birth date."""
    name = key if key in records.columns else column_of(key)
    if name in ADDRESS or (name in records.columns and records.columns[name].role in PLACES):
        return "home"
    return {"age": "birth_date"}.get(name, name)


def agreement(records: Records, key: str, pairs: Pairs) -> np.ndarray:
    census, survey = key_values(records, key, pairs.census, pairs.survey)
    return (census == survey) & (census >= 0)


@dataclass(frozen=True)
class Likenesses:
    """Each searched record's short list, and by fact the (pairs,) log rarity of what agrees."""

    pairs: Pairs
    worth: dict[str, Floats]

    def score(self, without: str | None = None) -> Floats:
        counted = (worth for fact, worth in self.worth.items() if fact != without)
        return sum(counted, np.zeros(len(self.pairs)))

    def best(self, count: int, without: str | None = None) -> Ints:
        """The indices of each survey record's `count` best pairs, the best first."""
        order = np.lexsort((-self.score(without), self.pairs.survey))
        survey = self.pairs.survey[order]
        return order[np.arange(len(order)) - np.searchsorted(survey, survey) < count]


def search(records: Records, survey: Positions) -> Likenesses:
    """The census records most like each of `survey`. The pairs do not grow with the census."""
    size, keys = len(records.census), available(records)
    nothing = Likenesses(Pairs.of(survey[:0], survey[:0]), {})
    if not len(survey):
        return nothing
    budget = int(np.clip(size // 50, FEWEST_LOOKED_AT, MOST_LOOKED_AT))
    parts = {key: _facts_of(records, key) for key in keys}
    facts = list(dict.fromkeys(fact for key in keys for fact in parts[key]))
    sizes = np.array([_block_sizes(records, key, survey) for key in keys])
    indexed = np.flatnonzero(np.mean(sizes > budget / 2, axis=1) < 0.5)
    blocks = in_threads(lambda number: block(records, (keys[number],), survey=survey), indexed)
    if not blocks:
        return nothing
    sizes[indexed] = [each.size for each in blocks]
    offsets = np.cumsum([0, *(len(each.census) for each in blocks)])
    masks = [sum(1 << facts.index(f) % MOST_FACTS for f in parts[keys[n]]) for n in indexed]
    members = np.concatenate([each.census for each in blocks])
    starts = np.array([each.start for each in blocks]) + offsets[:-1, None]

    def short_lists(part: int) -> Positions:
        chosen = share_of(len(survey), part, thread_count())
        arrays = starts[:, chosen].copy(), sizes[indexed, chosen].copy(), np.array(masks)
        return _short_lists(members, *arrays, size, budget)

    found = np.concatenate(in_threads(short_lists, range(thread_count())))
    owner, place = np.nonzero(found >= 0)
    pairs = Pairs.of(found[owner, place], survey[owner])
    worth: dict[str, Floats] = {fact: np.zeros(len(pairs)) for fact in facts}
    for key, rarity in zip(keys, np.log(size / sizes.clip(min=1)), strict=True):
        share = agreement(records, key, pairs) * rarity[owner] / len(parts[key])
        for fact in parts[key]:
            np.maximum(worth[fact], share, out=worth[fact])
    return Likenesses(pairs, worth)


def _facts_of(records: Records, key: str) -> tuple[str, ...]:
    fact = fact_of(records, key)
    return ("first_name", "last_name") if fact == BOTH_NAMES else (fact,)


def _block_sizes(records: Records, key: str, survey: Positions) -> Ints:
    """About how many census records share each survey record's key."""
    step = len(records.census) // RARITY_SAMPLE + 1
    census, wanted = key_values(records, key, slice(None, None, step), survey)
    census = np.sort(census[census >= 0])
    return (np.searchsorted(census, wanted, "right") - np.searchsorted(census, wanted)) * step


@njit(cache=True, nogil=True)
def _short_lists(
    members: Positions, starts: Ints, sizes: Ints, masks: Ints, census_size: int, budget: int
) -> Positions:
    """(survey records, SHORT_LIST) census records, or -1. `starts` and `sizes` have a row a key."""
    found = np.full((starts.shape[1], SHORT_LIST), -1, np.int32)
    slots = np.full(census_size, -1, np.int32)
    met, scores = np.empty(budget, np.int32), np.empty(budget)
    credited = np.empty(budget, np.int64)
    for record in range(starts.shape[1]):
        count = read = 0
        for key in np.argsort(sizes[:, record], kind="mergesort"):
            start, size = starts[key, record], sizes[key, record]
            read += size
            if read > budget:
                break
            rarity = np.log(census_size / max(size, 1))
            for member in members[start : start + size]:
                if slots[member] < 0:
                    slots[member], met[count], scores[count], credited[count] = count, member, 0, 0
                    count += 1
                if not credited[slots[member]] & masks[key]:
                    credited[slots[member]] |= masks[key]
                    scores[slots[member]] += rarity
        best = np.full(SHORT_LIST, -1.0)
        for slot in range(count):
            slots[met[slot]], place = -1, SHORT_LIST - 1
            if scores[slot] > best[place]:
                while place and scores[slot] > best[place - 1]:
                    best[place], found[record, place] = best[place - 1], found[record, place - 1]
                    place -= 1
                best[place], found[record, place] = scores[slot], met[slot]
    return found
