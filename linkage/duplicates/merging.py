"""Merging records into people, surest first, on all the evidence between two groups.

Connected components would let one wrong pair join two people. Here two groups are weighed by their
pooled values, and a merge is marked down if a third group fits one of the two but not both. Each
merge is recorded on the best pair between its groups, so the merges form a tree for each person.
"""

from dataclasses import dataclass, replace

import numpy as np

from linkage.core.arrays import Flags, Floats, Ints, Positions
from linkage.core.kernels import njit
from linkage.core.pairs import Pairs
from linkage.core.records import Records
from linkage.core.sides import SIDES
from linkage.core.threads import in_threads
from linkage.deciding.rule import Ruling
from linkage.duplicates.conflicts import held_back, held_up
from linkage.duplicates.groups import connected, heaviest
from linkage.duplicates.pools import Pools
from linkage.duplicates.weigher import SAME_HOUSEHOLD, CopyWeigher
from linkage.methods.household.weigher import EVIDENCE, KNOWN

SURE_BARS = (12.0, 8.0, 5.0)
ALL_BARS = (*SURE_BARS, 3.0, 1.5, 0.0, -1.5, -3.0)
"""All merges above one bar are made before any below it, so weak records meet whole groups."""
NEARLY_BEST = 0.7
"""Above the first bar, a group need not wait for its best partner if another has this share."""
BEST_PAIR = 0.8
"""How far a record's best pair with a group counts beside the pooled values, where it is better.
People move and change their names, so the commonest value is not the only true one."""
FAINTEST_RIVAL = -3.0
MOST_TRIES = 3
"""A merge that rivals have held back so often waits for the next bar. A group tries one merge a
round, and one with hundreds of look-alikes would try them all again after each change."""
WEIGHED_AT_ONCE = 30_000  # Few enough for threads to share a round, and to fit in their caches.


@dataclass
class Edges:
    """The pairs of groups that some pair of records joins, each with the best such pair.

    `alone` is the groups' log odds, and `weight` the same after any rival that has been found.
    """

    first: Positions
    second: Positions
    pair: Ints
    barred: Flags
    alone: Floats
    weight: Floats

    def take(self, chosen: Ints | slice) -> "Edges":
        return Edges(*(column[chosen] for column in vars(self).values()))


class Merger:
    """Merges that go on from the `assigned` ones among some supported and ruled pairs.

    It works on the households that have a pair, so its cost does not follow the size of the file.
    `kept` has their records' positions, and everything else numbers records among those.
    """

    def __init__(self, itself: Records, weigher: CopyWeigher, pairs: Pairs) -> None:
        ruled = pairs.facts["ruling"] == Ruling.LINK
        pairs = pairs.take(np.argsort(-pairs.facts["own_weight"] - 1e3 * ruled, kind="stable"))
        self.whole, self.given, household = itself, pairs, itself.census.household
        homes = _flags(len(itself.census.keys), household[pairs.census], household[pairs.survey])
        self.kept = np.flatnonzero(homes[household]).astype(np.int32)
        size, place = len(self.kept), np.zeros(len(household), np.int32)
        place[self.kept] = np.arange(size)
        pairs = replace(pairs, census=place[pairs.census], survey=place[pairs.survey])
        self.itself = itself = itself.only("census", self.kept).against_itself("census")
        self.weigher = weigher = replace(weigher, files=weigher.files[self.kept])
        needed = {name: pairs.facts[name] for name in (*EVIDENCE, "support", "ruling")}
        self.pairs = replace(pairs, facts=needed)

        self.merged, self.weight = pairs.facts["assigned"].copy(), pairs.weight.astype(np.float32)
        self.follows, done = np.arange(len(pairs)), pairs.take(self.merged)
        self.tries = np.zeros(len(pairs), np.int32)
        # A group is named by its first record. This has the name that each earlier one led to.
        self.renamed = group = connected(size, done.census, done.survey)
        self.weakest = np.full(size, np.inf, np.float32)
        np.minimum.at(self.weakest, group[done.census], done.weight)
        usual = {each.name: each.homes for each in weigher.household.comparisons.each}
        self.pools = Pools(itself, group, usual)

        ruling, own = pairs.facts["ruling"], pairs.facts["own_weight"].astype(np.float32)
        barred, unproven = ruling >= Ruling.NEVER, weigher.unproven(weigher.one_file(pairs))
        own = held_back(itself, weigher, pairs.having(weight=own), unproven)
        own = held_up(itself, weigher, pairs, own)
        own = np.select([barred, ruling == Ruling.LINK], [-KNOWN, KNOWN], own).astype(np.float32)
        edges = Edges(pairs.census, pairs.survey, self.follows, barred, own, own)
        self.edges = edges.take(np.flatnonzero(group[pairs.census] != group[pairs.survey]))
        self._regroup(self.pools.sizes.survey[group] > 1)

    def merge(self, bars: tuple[float, ...]) -> Pairs:
        """The pairs, with `assigned` on each merge and the `weight` at which each is one person.

        No merge weighs more than those that it builds on, so any cutoff cuts the trees cleanly.
        """
        for bar in bars:
            self.tries[:] = 0
            while len(above := self._still_to_try(bar)):
                self._round(above, bar)
        self.weight[self.edges.pair] = self.edges.weight
        follows = self.follows
        while (follows != (further := follows[follows])).any():
            follows = further
        lesser = np.minimum(self.weight[follows], self.given.facts["own_weight"])
        weight = np.where(follows == np.arange(len(follows)), self.weight, lesser)
        return self.given.having(weight=weight, assigned=self.merged)

    def people(self) -> tuple[Records, Positions]:
        """The file with each group's pooled values in its first record, and each record's group."""

        def pooled(own: Ints, changed: Ints) -> tuple[Ints, Ints]:
            codes = own.copy()
            codes[self.kept] = changed
            return codes, codes

        columns = {}
        for name, column in self.whole.columns.items():
            sides = column.every("survey"), self.pools.records.columns[name].every("survey")
            (codes, _), *others = map(pooled, *sides)
            columns[name] = replace(column, census=codes, survey=codes, others=tuple(others))
        ends = (self.given[side][self.merged] for side in SIDES)
        return replace(self.whole, columns=columns), connected(len(self.whole.census), *ends)

    def _still_to_try(self, bar: float) -> Ints:
        """Edges above the bar. None waits at the last, so that each ends with its true weight."""
        above = np.flatnonzero(self.edges.weight > bar)
        if bar == ALL_BARS[-1]:
            return above
        return above[self.tries[self.edges.pair[above]] < MOST_TRIES]

    def _round(self, above: Ints, bar: float) -> None:
        """Merge pairs of groups that suit each other best, unless a rival holds them back."""
        edges, size = self.edges, len(self.kept)
        order = above[np.argsort(-edges.weight[above], kind="stable")]
        chosen = order[
            _pair_off(edges.first[order], edges.second[order], edges.weight[order], size)
        ]
        first, second = edges.first[chosen], edges.second[chosen]
        self.pools.attempt(first, second)
        edges.weight[chosen] = edges.alone[chosen] - self._rivalry(chosen)

        good = edges.weight[chosen] > bar
        self.pools.settle(first, second, good)
        self.tries[edges.pair[chosen]] += 1
        if not good.any():
            return
        chosen, first, second = chosen[good], first[good], second[good]
        weakest = np.minimum(self.weakest[first], self.weakest[second])
        self.weakest[first] = np.minimum(edges.weight[chosen], weakest)
        self.weight[edges.pair[chosen]], self.merged[edges.pair[chosen]] = self.weakest[first], True
        self.renamed[second] = first
        self._regroup(_flags(size, first, second))

    def _rivalry(self, chosen: Ints) -> Floats:
        """The log odds that each merge loses by shutting out either group's next best partner."""
        edges = self.edges
        ends, others = np.append(edges.first[chosen], edges.second[chosen]), edges.alone.copy()
        others[chosen] = -np.inf
        best = heaviest(len(self.kept), edges.first, edges.second, others, FAINTEST_RIVAL)[ends]
        contested = np.flatnonzero(best >= 0)
        rivals = edges.take(best[contested])
        rivals.second += rivals.first - ends[contested]
        rivals.first = ends[contested % len(chosen)]
        loss = np.zeros(len(ends), np.float32)
        loss[contested] = np.logaddexp(0, rivals.alone) - np.logaddexp(0, self._weigh(rivals))
        ruled = self.pairs.facts["ruling"][edges.pair[chosen]] == Ruling.LINK
        return loss.reshape(2, -1).max(axis=0, initial=0) * ~ruled

    def _regroup(self, changed: Flags) -> None:
        """Keep one edge between two groups, and weigh again those of the changed ones."""
        edges = self.edges
        stale = changed.take(edges.first) | changed.take(edges.second)
        touched = np.flatnonzero(stale)
        if not len(touched):
            return
        ends = self.renamed[edges.first[touched]], self.renamed[edges.second[touched]]
        keys = np.minimum(*ends).astype(np.int64) << 32 | np.maximum(*ends)
        touched, keys = touched[ends[0] != ends[1]], keys[ends[0] != ends[1]]
        keys, best, which = np.unique(keys, return_index=True, return_inverse=True)
        best = touched[best]
        self.follows[edges.pair[touched]] = edges.pair[best][which]
        edges.first[best], edges.second[best] = keys >> 32, keys & 0xFFFFFFFF
        edges.barred[best[which[edges.barred[touched]]]] = True
        edges.alone[best] = self._weigh(edges.take(best))
        stale[best] = False
        self.edges = left = edges.take(np.flatnonzero(~stale))
        # A rival that has changed may be a rival no longer.
        near = _flags(len(changed), edges.first[best], edges.second[best])
        np.copyto(left.weight, left.alone, where=near.take(left.first) | near.take(left.second))

    def _weigh(self, edges: Edges) -> Floats:
        """The log odds of pairs of groups, of which the first may be on trial."""
        lows = range(0, len(edges.pair), WEIGHED_AT_ONCE)
        parts = (edges.take(slice(low, low + WEIGHED_AT_ONCE)) for low in lows)
        return np.concatenate([edges.alone[:0], *in_threads(self._weigh_part, parts)])

    def _weigh_part(self, edges: Edges) -> Floats:
        itself, weigher, pools = self.itself, self.weigher, self.pools
        ends, best = (edges.first, edges.second), self.pairs.take(edges.pair)
        at_home, one_file = pools.share(itself.census.household, *ends), weigher.one_file(best)
        if weigher.files[-1]:
            one_file = pools.share(weigher.files, *ends)
        level = np.where(at_home, np.int8(SAME_HOUSEHOLD), best.facts["support"])
        between = Pairs.of(*ends)
        pooled = replace(best, facts=weigher.household.weigh(pools.records, between).facts)
        weight, single = (weigher.odds(itself, each, level, one_file) for each in (pooled, best))
        sizes = pools.sizes.census[edges.first], pools.sizes.survey[edges.second]
        fewer, more = np.minimum(*sizes).astype(float), np.maximum(*sizes)
        # The more records two groups have, the likelier that some pair agrees by chance.
        weight = weight + BEST_PAIR / fewer * np.maximum(single - weight, 0)
        # A larger group is likelier to have one more record, but where two groups are both large,
        # their differences are less likely to be slips.
        weight += np.log(more / fewer**2)

        def borne_out(name: str, some: Ints) -> Flags:
            first = pools.borne_out(name, "census", edges.first[some])
            return first & pools.borne_out(name, "survey", edges.second[some])

        between = between.having(weight=weight, support=level)
        weight = held_back(pools.records, weigher, between, weigher.unproven(one_file), borne_out)
        weight = held_up(pools.records, weigher, between, weight)
        ruled = best.facts["ruling"] == Ruling.LINK
        return np.select([edges.barred, ruled], [-KNOWN, KNOWN], weight).astype(np.float32)


def _flags(size: int, *chosen: Ints) -> Flags:
    flags = np.zeros(size, bool)
    for each in chosen:
        flags[each] = True
    return flags


@njit(cache=True, nogil=True)
def _pair_off(first: Positions, second: Positions, weight: Floats, size: int) -> Flags:
    """Of edges by falling weight, those that are about the best of both ends, no end twice."""
    chosen, taken = np.zeros(len(first), np.bool_), np.zeros(size, np.bool_)
    best = np.full(size, -np.inf, np.float32)
    for edge in range(len(first)):
        a, b, own = first[edge], second[edge], weight[edge]
        best[a], best[b] = max(best[a], own), max(best[b], own)
        most = max(best[a], best[b])
        if not (taken[a] or taken[b]) and own >= min(most, max(SURE_BARS[0], NEARLY_BEST * most)):
            chosen[edge] = taken[a] = taken[b] = True
    return chosen
