"""The names that a run's pairs are graded on, the same on the screen and in the queue."""

from linkage.core.sides import Side
from linkage.names.as_compared import Named
from linkage.names.texts import NAME_PARTS, NamePart
from linkage.spec import Role
from review.services.runs import people
from review.services.runs.index import RunIndex
from review.services.storage.numbering import Nodes

_OTHER_NAMES: dict[NamePart, tuple[Role, ...]] = {
    "first": (Role.OTHER_FIRST_NAME,),
    "last": (Role.BIRTH_NAME, Role.OTHER_LAST_NAME),
}


def named(index: RunIndex, side: Side, nodes: Nodes) -> Named:
    """Some records' names, as `grade_pairs` takes them."""
    spec, rows = index.report.spec, index.rows(nodes)
    return Named(
        typed={part: people.names(index, side, part, nodes) for part in NAME_PARTS},
        standard={part: index.standardised(side, f"{part}_name", nodes) for part in NAME_PARTS},
        others={
            part: [
                people.typed(index, side)[column].take(rows)
                for role in roles
                if (column := spec.column(role, side))
            ]
            for part, roles in _OTHER_NAMES.items()
        },
    )
