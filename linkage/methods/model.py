"""What the stages need from a linkage method, and where each method lives."""

from importlib import import_module
from typing import Protocol, Self

from linkage.core.arrays import Flags, Floats, Ints
from linkage.core.pairs import Pairs
from linkage.core.records import Records
from linkage.results import Cutoffs, Fit
from linkage.spec import MethodName, Pass, Spec

MODELS: dict[MethodName, str] = {
    "household": "linkage.methods.household.method:HouseholdModel",
    "cascade": "linkage.methods.published.cascade:CascadeModel",
}
STRATEGY = "linkage.methods.published.strategies:StrategyModel"


class Known(Protocol):
    """What is known of pairs whatever their weights: the word of the spec's rules."""

    def answers(self, pairs: Pairs) -> Ints:
        """1 for each pair that must be linked, -1 for each that cannot be, and 0 for the rest."""

    def wanted(self, pairs: Pairs) -> Flags:
        """The pairs that must be kept, however light."""


class Model(Protocol):
    """A fitted method: a frozen dataclass of plain values, Structs, dataclasses and arrays.

    It is fitted once and travels to the workers that share out the pairs.
    """

    @property
    def floor(self) -> float:
        """Pairs that weigh less are dropped, but for a leftover record's best few."""

    @classmethod
    def propose_passes(cls, records: Records, spec: Spec) -> tuple[Pass, ...]:
        """The blocking passes for a spec that names none."""

    @classmethod
    def fit(cls, records: Records, spec: Spec, labels: Pairs) -> Self:
        """Estimate the parameters. `labels` are clerks' answers, with the bool fact `match`."""

    def weigh(self, records: Records, pairs: Pairs) -> Pairs:
        """Add the fact `weight`, and any others, to a chunk of pairs, each judged by itself."""

    def settled(self, pairs: Pairs) -> Flags:
        """Which weighed pairs are so sure that the leftover passes can skip their records."""

    def resolve(self, records: Records, pairs: Pairs, known: Known) -> Pairs:
        """Judge all weighed pairs together; pairs may be added. Rivals allow for what is `known`.

        The outcome has the facts `weight`, `own_weight`, `probability`, `assigned` and
        `needs_review`, as `Result.pairs` describes them.
        """

    def cutoffs(self, pairs: Pairs, spec: Spec) -> tuple[Cutoffs, tuple[str, ...]]:
        """The cutoffs to propose for the resolved pairs, and any notes on them."""

    def explain(self, records: Records, pairs: Pairs) -> tuple[Ints, Floats]:
        """(pairs, terms) levels and parts for a chunk of resolved pairs."""

    def describe(self) -> Fit:
        """The parameters, for people to read."""


def model_class(method: MethodName) -> type[Model]:
    module, name = MODELS.get(method, STRATEGY).split(":")
    return getattr(import_module(module), name)
