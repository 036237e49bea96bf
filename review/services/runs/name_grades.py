"""A run's names as the engine read them, for grading pairs and for searching."""

from linkage.core.sides import SIDES, Side
from linkage.names.as_compared import Named
from linkage.names.texts import NAME_PARTS, NamePart
from linkage.spec import Role
from linkage.standardise.coded import Coded
from linkage.standardise.reading import NAME_ROLES
from linkage.standardise.spelling import Spelling
from linkage.strings.scripts import Script
from review.services.runs import cache, people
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


@cache.keep()
def script_crossed(index: RunIndex) -> Script | None:
    """The script whose names the run compares with Latin ones by sound, if any."""
    spec, files = index.report.spec, []
    for side in SIDES:
        columns = {role.value: spec.column(role, side) for role in NAME_ROLES}
        table = people.typed(index, side)
        files.append({key: Coded.of(table[name]) for key, name in columns.items() if name})
    return Spelling.of(files).across
