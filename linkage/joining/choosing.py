"""Which of a file's tables holds the people, and which their households."""

from collections.abc import Mapping, Sequence

from linkage.joining.join_keys import find_join
from linkage.reading import SourceTable
from linkage.roles.headers import read_header

_OF_A_PERSON = {
    *("name", "full_name", "first_name", "middle_name", "last_name", "sex", "age"),
    *("birth_date", "birth_year", "relationship", "marital_status"),
}
_OF_A_HOME = {"cluster", "area", "address", "street", "postcode", "structure", "weight"}
LARGEST_MEAN = 30  # A table with more people to each of its rows lists codes or areas.


def people_and_households(
    tables: Mapping[str, SourceTable], households: str | None, columns: Sequence[str]
) -> tuple[str, str] | None:
    """The names of the two tables, if it is plain which they are. `households` may be given."""
    people = _best({n: facts(t, _OF_A_PERSON) for n, t in tables.items() if n != households})
    if people is None and len(tables) == 2:  # The headers are in a language that is not known.
        people = _best({name: len(table.data) for name, table in tables.items()})
    if people is None:
        return None
    if households:
        return people, households
    homes = _best(
        {
            name: facts(table, _OF_A_HOME)
            for name, table in tables.items()
            if name != people and holds_households_of(tables[people], table, columns)
        }
    )
    return (people, homes) if homes else None


def holds_households_of(
    people: SourceTable, table: SourceTable, columns: Sequence[str] = ()
) -> bool:
    """Whether a table has a row for each of the people's households, and is not more people."""
    # A household table may name its head, but it says less of a person than the roster does.
    personal = facts(table, _OF_A_PERSON)
    if personal and personal >= facts(people, _OF_A_PERSON):
        return False
    if len(table.data) * LARGEST_MEAN < len(people.data):
        return False
    return find_join(people, table, columns) is not None


def facts(table: SourceTable, meanings: set[str] = _OF_A_PERSON) -> int:
    """How many of these things the table's headers name."""
    return len(meanings & {read_header(name).meaning for name in table.data.column_names})


def _best(scores: Mapping[str, int]) -> str | None:
    """The name with the highest score, unless another ties with it."""
    best = [name for name, score in scores.items() if score == max(scores.values())]
    return best[0] if len(best) == 1 else None
