"""A run's records, households and pairs as arrays, indexed for looking up neighbours.

Records of both files are numbered together as nodes: the census rows, then the survey rows.
A run of one file has each record once, in the place of the survey, and pairs join two of those.
A run never changes, so each process builds its index once.
"""

from functools import cached_property

import numpy as np
import pyarrow as pa
from numpy.typing import ArrayLike

from linkage.core.arrays import MISSING, Flags, Floats, Ints, Rows
from linkage.core.sides import SIDES, BySide, Side
from linkage.deciding.rule import decide
from linkage.results import Cutoffs, SetAside
from review.models import DataFile, Run
from review.services.runs import cache
from review.services.runs.lookup import Groups, RowsByKey
from review.services.runs.results import report_of, run_table
from review.services.storage.numbering import Nodes, RecordIds


class RunIndex:
    """`census` and `survey` are the nodes of each stored pair, and `records` each node's id."""

    def __init__(self, run: Run) -> None:
        self.run_id, self.project_id, self.report = run.pk, run.project_id, report_of(run)
        self.folder, self.created = run.folder, run.created
        # Versions of files never change. These copies lead to no project, which does.
        self.files = BySide.of(lambda side: DataFile.objects.get(pk=run.files[side].pk))
        self.tables: dict[Side, pa.Table] = {side: run_table(run, side) for side in SIDES}
        census, survey = self.tables["census"], self.tables["survey"]
        self.one_file = run.one_file
        census = census.slice(0, 0) if self.one_file else census
        self.numbered = census, survey  # The tables whose rows are the nodes, in turn.
        self.census_size = len(census)
        self.size = len(census) + len(survey)
        self.records: RecordIds = np.concatenate([census["record"], survey["record"]])

        self.pairs = pairs = run_table(run, "pairs")
        self.census: Nodes = pairs["census_row"].to_numpy()
        self.survey: Nodes = pairs["survey_row"].to_numpy() + self.census_size
        self.weight = pairs["weight"].to_numpy()
        self.own_weight = pairs["own_weight"].to_numpy()
        self.probability = pairs["probability"].to_numpy()
        self.assigned = pairs["assigned"].to_numpy()
        self.needs_review = pairs["needs_review"].to_numpy()
        self.ruling = pairs["ruling"].to_numpy()

        # Pages of zeros that are never written take no memory, so gaps between ids cost nothing.
        self._node_after = np.zeros(self.records.max() + 2, np.int32)
        self._node_after[self.records] = np.arange(1, self.size + 1)
        rows = np.arange(len(pairs), dtype=np.int32)
        ends = np.concatenate([self.census, self.survey])
        self._pairs = Groups.of(ends, np.tile(rows, 2), self.size)

    @property
    def run(self) -> Run:
        """The run as it is now, in one query: the index outlives changes of cutoff."""
        return Run.objects.select_related("census_file", "survey_file").get(pk=self.run_id)

    def nodes(self, records: ArrayLike) -> Nodes:
        """The node of each Record id, or MISSING if the run did not have that record."""
        return self._node_after.take(np.asarray(records, np.int64), mode="clip") - 1

    def node(self, record: int) -> int:
        return int(self.nodes([record])[0])

    def side(self, node: int) -> Side:
        return "census" if node < self.census_size else "survey"

    def span(self, side: Side) -> slice:
        """The nodes of one file, in its row order."""
        middle = self.census_size
        return slice(0, middle) if side == "census" and middle else slice(middle, self.size)

    def rows(self, nodes: Nodes) -> Rows:
        """Each node's row in its own file. MISSING stays MISSING."""
        return np.where(nodes < self.census_size, nodes, nodes - self.census_size)

    def pairs_of(self, nodes: ArrayLike) -> Ints:
        """Every stored pair of each node; a pair between two of them comes twice."""
        return self._pairs[nodes]

    def other_ends(self, pairs: Ints, node: int) -> Nodes:
        """The node that each of these stored pairs joins to `node`."""
        return np.where(self.census[pairs] == node, self.survey[pairs], self.census[pairs])

    def pairs_between(self, survey: ArrayLike, census: ArrayLike) -> Ints:
        """The stored pair for each survey node and census node, or MISSING."""
        survey, census = np.asarray(survey, np.intp), np.asarray(census, np.intp)
        pairs, asked = self._pairs[survey], np.arange(len(survey)).repeat(self._pairs.sizes(survey))
        found = self.census[pairs] == census[asked]
        found &= self.survey[pairs] == survey[asked]
        if self.one_file:
            found |= (self.survey[pairs] == census[asked]) & (self.census[pairs] == survey[asked])
        stored = np.full(len(survey), MISSING, np.int32)
        stored[asked[found]] = pairs[found]
        return stored

    def weights_between(self, survey: ArrayLike, census: ArrayLike) -> Floats:
        """The weight of each survey node with its census node, or NaN if the run stored none."""
        stored = self.pairs_between(survey, census)
        weights = np.full(len(stored), np.nan)
        weights[stored != MISSING] = self.weight[stored[stored != MISSING]]
        return weights

    @cached_property
    def reach(self) -> Floats:
        """The highest LOWER at which each pair has a status, or could take another's place."""
        reach = np.maximum(self.weight, self.weight if self.one_file else self.own_weight)
        reach[decide(self.pairs, Cutoffs(np.inf, np.inf)) > 0] = np.inf
        return reach

    @cached_property
    def ranked(self) -> "Ranked":
        """The pairs that a cutoff can pass: those put forward, or in one file all."""
        pairs = np.flatnonzero(self.assigned | self.needs_review | self.one_file).astype(np.int32)
        pairs = pairs[np.argsort(-self.weight[pairs], kind="stable")]
        return Ranked(pairs, -self.weight[pairs])

    @cached_property
    def _households(self) -> tuple[Ints, Ints]:
        # A census household's key is inverted, so that it is never a survey household's.
        census, survey = (table["household"].to_numpy() for table in self.numbered)
        (census_keys, census_homes), (survey_keys, survey_homes) = map(_numbered, (~census, survey))
        homes = np.concatenate([census_homes, survey_homes + len(census_keys)])
        return np.concatenate([census_keys, survey_keys]), homes

    @property
    def keys(self) -> Ints:
        """The key of each household, which names its case in every run that groups people alike."""
        return self._households[0]

    @property
    def home(self) -> Ints:
        """The household of each node, as an index into `keys`."""
        return self._households[1]

    @cached_property
    def _key_order(self) -> Ints:
        return np.argsort(self.keys, kind="stable")

    def homes(self, keys: ArrayLike) -> Ints:
        """The household with each key, or MISSING."""
        wanted = np.asarray(keys, np.int64)
        places = np.searchsorted(self.keys, wanted, sorter=self._key_order)
        found = self._key_order.take(places, mode="clip")
        return np.where(self.keys[found] == wanted, found, MISSING)

    @cached_property
    def _members(self) -> Groups:
        return Groups.of(self.home, np.arange(self.size, dtype=np.int32), len(self.keys))

    def members(self, homes: ArrayLike) -> Nodes:
        return self._members[homes]

    def household_sizes(self, homes: Ints) -> Ints:
        return self._members.sizes(homes)

    @cached_property
    def flagged(self) -> "Flagged":
        """The likely duplicates. In one file these are only the sure copies: the rest are links."""
        nodes, originals, sure = [], [], []
        for table, start in zip(self.numbered, (0, self.census_size), strict=True):
            original = table["duplicate_of"].to_numpy()
            copy = table["set_aside"].to_numpy() == SetAside.COPY.value
            rows = np.flatnonzero((original != MISSING) & (copy | (not self.one_file)))
            nodes.append(rows.astype(np.int32) + start)
            originals.append(original[rows] + start)
            sure.append(copy[rows])
        return Flagged(*map(np.concatenate, (nodes, originals, sure)))

    @property
    def duplicates(self) -> tuple[Nodes, Nodes]:
        """The nodes that the run flagged, and the node that each seems to repeat."""
        wanted = slice(0 if self.one_file else None)  # One file's duplicates are its links.
        return self.flagged.node[wanted], self.flagged.original[wanted]

    @cached_property
    def too_little(self) -> Flags:
        """Whether the run set each node aside for holding too little to identify a person."""
        reasons = np.concatenate([table["set_aside"].to_numpy() for table in self.numbered])
        return reasons == SetAside.TOO_LITTLE.value

    def standardised(self, side: Side, column: str, nodes: Nodes) -> pa.ChunkedArray:
        return self.tables[side][column].take(self.rows(nodes))


class Flagged:
    """Each flagged `node`, ascending, with its `original`, and whether it is a `sure` copy.

    `mutual` says whether the original is flagged as a copy of it in turn.
    """

    def __init__(self, node: Nodes, original: Nodes, sure: Flags) -> None:
        self.node, self.original, self.sure = node, original, sure
        self.naming = RowsByKey(node, original)
        back = node.searchsorted(original).clip(max=len(node) - 1)
        self.mutual: Flags = (node[back] == original) & (original[back] == node)


class Ranked:
    """Some stored `pairs` by falling weight."""

    def __init__(self, pairs: Ints, negated_weight: Floats) -> None:
        self.pairs, self._ascending = pairs, negated_weight

    def between(self, lowest: float, highest: float) -> Ints:
        """Those that a cutoff passes on its way from one weight to the other, both included."""
        find = self._ascending.searchsorted
        return self.pairs[find(-highest) : find(-lowest, "right") if lowest < highest else 0]


@cache.keep()
def index_of(run: Run) -> RunIndex:
    return RunIndex(run)


def _numbered(keys: Ints) -> tuple[Ints, Ints]:
    """The distinct keys, ascending, and the place of each key among them."""
    # Files mostly list a household's members together, which leaves fewer keys to sort.
    starts = np.flatnonzero(np.append(len(keys) > 0, keys[1:] != keys[:-1]))
    found, places = np.unique(keys[starts], return_inverse=True)
    return found, places.astype(np.int32).repeat(np.diff(starts, append=len(keys)))
