"""Merging records into people, surest first, on all the evidence between two groups.

Connected components would let one wrong pair join two people. Here two groups are weighed by their
pooled values, and a merge is marked down if a third group fits one of the two but not both. Each
merge is recorded on the best pair between its groups, so the merges form a tree for each person.
"""

from dataclasses import dataclass

import numpy as np

from linkage.core.arrays import Flags, Floats, Ints, Positions
from linkage.core.kernels import njit
from linkage.core.pairs import Pairs
from linkage.core.records import Records
from linkage.core.sides import SIDES
from linkage.deciding.rule import Ruling
from linkage.duplicates.conflicts import held_back, held_up
from linkage.duplicates.groups import Pools, connected, share
from linkage.duplicates.weigher import SAME_HOUSEHOLD, CopyWeigher
from linkage.methods.household.weigher import KNOWN

SURE_BARS = (12.0, 8.0, 5.0)
ALL_BARS = (*SURE_BARS, 3.0, 1.5, 0.0, -1.5, -3.0)
"""All merges above one bar are made before any below it, so weak records meet whole groups."""
NEARLY_BEST = 0.7
"""Above the first bar, a group need not wait for its best partner if another has this share."""
BEST_PAIR = 0.8
"""How far a record's best pair with a group counts beside the pooled values, where it is better.
People move and change their names, so the commonest value is not the only true one."""
FAINTEST_RIVAL = -3.0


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

    def take(self, chosen: Ints | Flags) -> "Edges":
        return Edges(*(column[chosen] for column in vars(self).values()))


class Merger:
    """Merges that go on from the `assigned` ones among some supported and ruled pairs."""

    def __init__(self, itself: Records, weigher: CopyWeigher, pairs: Pairs) -> None:
        ruled = pairs.facts["ruling"] == Ruling.LINK
        pairs = pairs.take(np.argsort(-pairs.facts["own_weight"] - 1e3 * ruled, kind="stable"))
        self.itself, self.weigher, self.pairs, size = itself, weigher, pairs, len(itself.census)
        self.merged, self.weight = pairs.facts["assigned"].copy(), pairs.weight.astype(np.float32)
        self.follows = np.arange(len(pairs))
        self.members = np.flatnonzero(np.bincount(np.append(pairs.census, pairs.survey)))
        done = pairs.take(self.merged)
        self.group = connected(size, done.census, done.survey)
        self.weakest = np.full(size, np.inf, np.float32)
        np.minimum.at(self.weakest, self.group[done.census], done.weight)
        self.pools = Pools(itself)
        self.pools.pool(self.members, self.group[self.members])
        self.pools.settle(self.members, self.members[:0])

        ruling, own = pairs.facts["ruling"], pairs.facts["own_weight"].astype(np.float32)
        barred = ruling >= Ruling.NEVER
        unproven = weigher.unproven(weigher.one_file(pairs))
        own = held_back(itself, weigher, pairs.having(weight=own), lambda _, some: unproven[some])
        own = held_up(itself, weigher, pairs, own)
        own = np.select([barred, ruling == Ruling.LINK], [-KNOWN, KNOWN], own).astype(np.float32)
        edges = Edges(pairs.census, pairs.survey, self.follows.copy(), barred, own, own.copy())
        self.edges = edges.take(self.group[pairs.census] != self.group[pairs.survey])
        self._regroup(np.bincount(self.group)[self.group] > 1)

    def merge(self, bars: tuple[float, ...]) -> Pairs:
        """The pairs, with `assigned` on each merge and the `weight` at which each is one person.

        No merge weighs more than those that it builds on, so any cutoff cuts the trees cleanly.
        """
        for bar in bars:
            while len(above := np.flatnonzero(self.edges.weight > bar)):
                self._round(above, bar)
        self.weight[self.edges.pair] = self.edges.weight
        follows = self.follows
        while (follows != follows[follows]).any():
            follows = follows[follows]
        lesser = np.minimum(self.weight[follows], self.pairs.facts["own_weight"])
        weight = np.where(follows == np.arange(len(follows)), self.weight, lesser)
        return self.pairs.having(weight=weight, assigned=self.merged)

    def people(self) -> tuple[Records, Positions]:
        """The file with each group's pooled values in its first record, and each record's group."""
        return self.pools.records, self.group

    def _round(self, above: Ints, bar: float) -> None:
        """Merge pairs of groups that suit each other best, unless a rival holds them back."""
        edges, size = self.edges, len(self.group)
        order = above[np.argsort(-edges.weight[above], kind="stable")]
        chosen = order[
            _pair_off(edges.first[order], edges.second[order], edges.weight[order], size)
        ]
        first, second = edges.first[chosen], edges.second[chosen]
        trial = self._joined(first, second)
        moving = self.members[_flags(size, first)[trial[self.members]]]
        self.pools.pool(moving, trial[moving])
        edges.weight[chosen] = edges.alone[chosen] - self._rivalry(chosen, trial)

        good = edges.weight[chosen] > bar
        self.pools.settle(first[good], first[~good])
        chosen, first, second = chosen[good], first[good], second[good]
        weakest = np.minimum(self.weakest[first], self.weakest[second])
        self.weakest[first] = np.minimum(edges.weight[chosen], weakest)
        self.weight[edges.pair[chosen]], self.merged[edges.pair[chosen]] = self.weakest[first], True
        self.group = self._joined(first, second)
        self.edges = edges.take(~_flags(len(edges.pair), chosen))
        self._regroup(_flags(size, first, second))

    def _joined(self, first: Positions, second: Positions) -> Positions:
        """Each record's group, were these groups merged."""
        renamed, group = np.arange(len(self.group), dtype=np.int32), self.group.copy()
        renamed[second] = first
        group[self.members] = renamed[group[self.members]]
        return group

    def _rivalry(self, chosen: Ints, trial: Positions) -> Floats:
        """The log odds that each merge loses by shutting out either group's next best partner."""
        edges, size = self.edges, len(self.group)
        ends = np.append(edges.first[chosen], edges.second[chosen])
        merging = _flags(size, ends)
        near = (edges.alone > FAINTEST_RIVAL) & (merging[edges.first] | merging[edges.second])
        near[chosen] = False
        others = np.flatnonzero(near)
        others = np.repeat(others[np.argsort(edges.alone[others], kind="stable")], 2)
        best = np.full(size, -1, np.int32)
        best[np.column_stack([edges.first[others[::2]], edges.second[others[::2]]]).ravel()] = (
            others
        )
        contested = np.flatnonzero(best[ends] >= 0)
        end, rivals = ends[contested], edges.take(best[ends[contested]])
        rivals.first, rivals.second = trial[end], rivals.first + rivals.second - end
        loss = np.zeros(len(ends), np.float32)
        loss[contested] = np.logaddexp(0, rivals.alone) - np.logaddexp(
            0, self._weigh(rivals, trial)
        )
        ruled = self.pairs.facts["ruling"][edges.pair[chosen]] == Ruling.LINK
        return loss.reshape(2, -1).max(axis=0, initial=0) * ~ruled

    def _regroup(self, changed: Flags) -> None:
        """Keep one edge between two groups, and weigh again those of the changed records."""
        edges = self.edges
        touched = np.flatnonzero(changed[edges.first] | changed[edges.second])
        ends = self.group[edges.first[touched]], self.group[edges.second[touched]]
        keys = np.minimum(*ends).astype(np.int64) << 32 | np.maximum(*ends)
        keys, best, which = np.unique(keys, return_index=True, return_inverse=True)
        self.follows[edges.pair[touched]] = edges.pair[touched[best]][which]
        new = edges.take(touched[best])
        new.first, new.second = (keys >> 32).astype(np.int32), keys.astype(np.int32)
        new.barred = np.bincount(which, edges.barred[touched], len(keys)) > 0
        new.alone = self._weigh(new, self.group)
        edges = edges.take(np.arange(len(edges.pair)))
        for name, column in vars(new).items():
            getattr(edges, name)[touched[best]] = column
        # A rival that has changed may be a rival no longer.
        near = _flags(len(changed), new.first, new.second)
        edges.weight = np.where(near[edges.first] | near[edges.second], edges.alone, edges.weight)
        self.edges = edges.take(self.follows[edges.pair] == edges.pair)

    def _weigh(self, edges: Edges, first_groups: Positions) -> Floats:
        """The log odds of pairs of groups. `first_groups` says who is in the first of each."""
        itself, weigher, best = self.itself, self.weigher, self.pairs.take(edges.pair)
        ends, groups = (edges.first, edges.second), (first_groups, self.group)
        wanted = _flags(len(self.group), *ends)
        members = self.members[
            wanted[first_groups[self.members]] | wanted[self.group[self.members]]
        ]
        at_home = share(itself.census.household, members, groups, ends)
        one_file = weigher.one_file(best)
        if weigher.files[-1]:
            one_file = share(weigher.files, members, groups, ends)
        level = np.where(at_home, SAME_HOUSEHOLD, best.facts["support"])
        pooled = weigher.weigh(self.pools.records, Pairs.of(*ends))
        pooled = Pairs(best.census, best.survey, best.found_by, pooled.facts)
        weight, single = (weigher.odds(itself, each, level, one_file) for each in (pooled, best))
        # The more records two groups have, the likelier that some pair agrees by chance.
        sizes = [
            np.bincount(group[members], minlength=len(group))[end]
            for group, end in zip(groups, ends, strict=True)
        ]
        weight = weight + BEST_PAIR / np.minimum(*sizes) * np.maximum(single - weight, 0)
        # A larger group is likelier to have one more record, but where two groups are both large,
        # their differences are less likely to be slips.
        weight += np.log(np.maximum(*sizes) / np.minimum(*sizes) ** 2)
        unproven, pools = weigher.unproven(one_file), self.pools

        def counts(name: str, some: Ints) -> Flags:
            """A conflict between housemates is no slip if two records bear out each side."""
            borne_out = at_home[some]
            for side, group, end in zip(SIDES, groups, ends, strict=True):
                borne_out &= pools.holders(name, side, members, group)[end[some]] > 1
            return unproven[some] | borne_out

        between = Pairs.of(*ends).having(weight=weight, support=level)
        weight = held_back(pools.records, weigher, between, counts)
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
