"""Codes that a column seems to use for "no answer"."""

import re
from collections import Counter

from linkage.roles.sample import BLANK_MARKS, Sampled
from linkage.spec import Role
from linkage.standardise.numbers import OLDEST
from linkage.standardise.reading import NAME_ROLES, plain_code
from linkage.standardise.text import NO_ANSWER, NULL_WORDS

_NINES = re.compile(r"-\d{1,2}|9+[789]|888+")
FEWEST_USES = 5  # A value that is used less often stands out by chance.
COMMONEST_NAME = 0.02  # No real name such as Null is this common.
CODE_SHARE, CODE_EXCESS = 0.005, 4  # A code's least share of rows, and multiple of its neighbours.


def suggest_missing(column: Sampled, role: Role, columns: list[Sampled]) -> tuple[str, ...]:
    """Suggestions for one column. `columns` are the file's, which show how it writes a blank."""
    if role == Role.ID:
        return ()
    counts = Counter(plain_code(column.typed).to_pylist())
    del counts[""]
    codes = []
    for text, count in counts.items():
        if text in NO_ANSWER or text in BLANK_MARKS:
            codes.append(text)
        elif text in NULL_WORDS:
            if _means_blank(text, count, column, role, columns):
                codes.append(text)
        elif text[0] in "-89" and _NINES.fullmatch(text) and _stands_out(text, counts, role):
            codes.append(text)
    return tuple(sorted(codes))


def _means_blank(
    text: str, count: int, column: Sampled, role: Role, columns: list[Sampled]
) -> bool:
    if role not in NAME_ROLES:
        return text != "NONE" or role not in (Role.CATEGORY, Role.RELATIONSHIP)
    # Null, Na and Nan are real names, but rare ones. A program that writes such a word for a
    # blank leaves no true blanks, and writes it in the other columns too.
    if count >= FEWEST_USES and count > COMMONEST_NAME * len(column.values):
        return True
    if "" in column.typed.to_pylist():
        return False
    return count > 1 and sum(text in plain_code(other.typed).to_pylist() for other in columns) > 2


def _stands_out(text: str, counts: Counter[str], role: Role) -> bool:
    """Whether a number such as 99 is far commoner than, or far from, the numbers below it."""
    number = int(text)
    if number < 0:
        return sum(other.startswith("-") for other in counts) <= 4 and role != Role.CATEGORY
    if role == Role.BIRTH_YEAR and number < 100:
        return False
    if role == Role.AGE and number > OLDEST:
        return True
    below = [counts[str(number - step)] for step in range(3, 9)]
    if role == Role.CATEGORY:
        return not any(below) and len(counts) < 30 and all(other.isdigit() for other in counts)
    least = max(FEWEST_USES, CODE_SHARE * counts.total(), CODE_EXCESS * max(below))
    return counts[text] >= least and role != Role.CLUSTER
