"""How much older people are in the survey than in the census."""

import numpy as np

from linkage.blocking.blocks import block
from linkage.blocking.keys import years
from linkage.core.records import Records
from linkage.spec import Role

AGE_SAMPLE = 5_000
FEWEST_AGED_PAIRS = 10
TELLING_KEYS = (("first_name", "last_name"), ("birth_date",))


def age_gap(records: Records) -> int:
    """The commonest difference in age among pairs that are probably one person."""
    identifiers = [(name,) for name, c in records.columns.items() if c.role == Role.IDENTIFIER]
    usable = [keys for keys in (*TELLING_KEYS, *identifiers) if records.columns.keys() >= set(keys)]
    if "age" not in records.columns or not usable:
        return 0
    survey = records.sample(AGE_SAMPLE)
    blocks = block(records, usable[0], survey=survey)
    alone = blocks.size == 1
    ages, column = years(records), records.columns["age"]
    before = ages[column.census[blocks.census[blocks.start[alone]]]]
    after = ages[column.survey[survey[alone]]]
    gaps, counts = np.unique((after - before)[(before >= 0) & (after >= 0)], return_counts=True)
    if counts.max(initial=0) < max(FEWEST_AGED_PAIRS, 0.15 * counts.sum()):
        return 0
    return int(gaps[counts.argmax()])


def age_gap_notes(years_older: int) -> list[str]:
    if not years_older:
        return []
    gap = f"{abs(years_older)} years" if abs(years_older) > 1 else "a year"
    way = "older" if years_older > 0 else "younger"
    return [
        f"People are mostly {gap} {way} in the survey than in the "
        "census. Ages are compared allowing for that."
    ]
