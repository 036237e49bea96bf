"""Survey people's mover statuses, and who needs no match because of theirs."""

from linkage.core.arrays import Flags, Ints
from linkage.standardise.movers import Mover
from review.services.decisions.status import Statuses
from review.services.storage.numbering import Nodes


def movers_of(statuses: Statuses) -> Ints:
    """Each node's `Mover`, as the file gives it or a person corrected it, or else MISSING."""
    return statuses.of_node.mover.whole


def in_movers_sought(statuses: Statuses) -> bool:
    """They are under procedure B, and where there are no out-movers to stand for them."""
    return statuses.seeks_in_movers or not statuses.tally.out_movers


def unsought(statuses: Statuses, nodes: Nodes | None = None) -> Flags:
    """Whether each node, or each of these, is someone whose match no estimate would use."""
    movers = movers_of(statuses) if nodes is None else statuses.of_node.mover[nodes]
    flags = movers == Mover.OUT_OF_SCOPE.value
    return flags if in_movers_sought(statuses) else flags | (movers == Mover.IN_MOVER.value)
