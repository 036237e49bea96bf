"""Pairing the columns that have no role of their own with their like in the other file."""

from linkage.roles import shapes
from linkage.roles.mapping import NO_EVIDENCE, Mapping
from linkage.roles.people import MOST_COLUMNS, Alike
from linkage.roles.repeats import contains, is_coding_of, is_derived, is_recoding
from linkage.roles.sample import Sampled
from linkage.spec import Role

ColumnPair = tuple[Role, Sampled, Sampled]

_NEVER_PAIRED = ("id", "household", "year", "month", "day", "number", "name", "full_name")
_OFTEN_CODED = (Role.FIRST_NAME, Role.LAST_NAME, Role.AGE, Role.BIRTH_YEAR)
_MOST_CATEGORIES = 60
MOST_PARTNERS = 20
"""A questionnaire's hundreds of answers would slow the run, and repeat each other."""
FEW_ROWS = 5  # A value that typically has fewer rows identifies a person or a household.
CATEGORY_VARIETY = 0.1  # Below this, values repeat so much that any two samples overlap well.
CATEGORY_OVERLAP, TEXT_OVERLAP = 0.6, 0.25  # The least that pairs two columns, below it and above.


def pair_spare_columns(census: Mapping, survey: Mapping, alike: Alike | None) -> list[ColumnPair]:
    """Areas, identifiers, categories and texts that both files hold, each fact once."""
    first, second = (
        [column for column in mapping.spare if _could_help(column, mapping)]
        for mapping in (census, survey)
    )
    if alike is None and len(first) * len(second) > MOST_COLUMNS**2:
        alike = {}  # among so many columns, some would overlap by chance
    scored = [(score, a, b) for a in first for b in second if (score := _likeness(a, b, alike))]
    pairs: list[ColumnPair] = []
    for _, a, b in sorted(scored, key=lambda entry: -entry[0]):
        if all(a is not pair[1] and b is not pair[2] for pair in pairs):
            pairs.append((_role(a, b), a, b))
    pairs.sort(key=lambda pair: (not pair[1].header.meaning, -pair[1].information))
    del pairs[MOST_PARTNERS:]
    pairs.sort(key=lambda pair: pair[1].place)
    for pair in sorted(pairs, key=lambda pair: (not pair[1].numbers, -pair[1].place)):
        others = [other for other in pairs if other is not pair]
        if _repeats(pair[1], census, [a for _, a, _ in others]) and _repeats(
            pair[2], survey, [b for _, _, b in others]
        ):
            pairs.remove(pair)
    return pairs


def _could_help(column: Sampled, mapping: Mapping) -> bool:
    header = column.header
    if not column.filled or header.meaning in _NEVER_PAIRED:
        return False
    if header.meaning in ("identifier", "area", "category"):
        return True
    if column.share(r"-?\d+\.\d{3,}") > 0.5:  # coordinates and weights
        return False
    if header.names_an_id and column.group_size < FEW_ROWS:
        return False
    if column.share(shapes.CODE) > shapes.NEARLY_ALL and not column.share(shapes.DATE) > 0.5:
        keyed = column.fill == 1 and mapping.groups_one_person(column)
        return not (keyed or (column.group_size < 4 and shapes.leaves_few_gaps(column, 10)))
    return True


def _likeness(a: Sampled, b: Sampled, alike: Alike | None) -> float:
    """Above 0 for two columns that seem to hold the same fact; headers outrank values."""
    first, second = a.header, b.header
    if first.key and first.key == second.key:
        return 3 + a.overlap(b)
    kind = first.meaning, first.topic, first.second
    telling = (first.topic or first.second) and first.meaning != "other"
    if telling and kind == (second.meaning, second.topic, second.second):
        return 2 + a.overlap(b)
    if alike is not None:
        return alike.get((a, b), 0)
    overlap = a.overlap(b)
    if not first.key and a.name == b.name and (overlap > 0.5 or min(a.variety, b.variety) > 0.5):
        return 1 + overlap
    # Any two columns of small numbers, or of yes and no, overlap by chance.
    distinctive = not a.numbers and a.share("Y|N|YES|NO|TRUE|FALSE") < 0.5
    distinctive |= len(a.counts) > 20 and not (first.key and second.key)
    least = CATEGORY_OVERLAP if a.variety < CATEGORY_VARIETY else TEXT_OVERLAP
    return overlap if distinctive and overlap > least else 0


def _role(a: Sampled, b: Sampled) -> Role:
    meanings = {a.header.meaning, b.header.meaning, a.header.topic, b.header.topic}
    if "identifier" in meanings:
        return Role.IDENTIFIER
    if meanings & {"area", "cluster", "address", "street", "postcode"}:
        return Role.AREA
    few = max(len(a.counts), len(b.counts)) <= min(_MOST_CATEGORIES, max(a.filled / 2, 5))
    if few and not meanings & {"last_name", "first_name"}:
        return Role.CATEGORY
    if a.share(rf"{shapes.CODE}|{shapes.DATE}|\S+@\S+") > shapes.MOST:
        return Role.IDENTIFIER if a.group_size < FEW_ROWS else Role.CATEGORY
    return Role.TEXT


def _repeats(column: Sampled, mapping: Mapping, paired: list[Sampled]) -> bool:
    own = [other for role, other in mapping.roles.items() if role not in NO_EVIDENCE]
    if column.header.meaning == "area" and not column.header.names_an_id:
        # Areas of two levels may coincide in a sample, so only those of one level can repeat.
        others = [other for other in paired if other.header.topic == column.header.topic != ""]
        return any(is_recoding(column, other) for other in others)
    if any(is_recoding(column, other) for other in own + paired):
        return True
    if any(is_coding_of(column, mapping.roles[r]) for r in _OFTEN_CODED if r in mapping.roles):
        return True
    if Role.FULL_NAME in mapping.roles and contains(mapping.roles[Role.FULL_NAME], column):
        return True
    if column.header.meaning in mapping.roles and not column.header.second:
        return column.header.meaning != "phone"
    return column.header.meaning != "other" and is_derived(column, own + paired)
