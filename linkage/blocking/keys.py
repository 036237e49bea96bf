"""Blocking keys: a column's name, alone or with a form, as in `last_name:soundex`."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from linkage.core.arrays import MISSING, Ints, Positions
from linkage.core.columns import Column
from linkage.core.gathering import taken
from linkage.core.records import Records
from linkage.core.sides import SIDES, Side
from linkage.core.threads import in_threads
from linkage.errors import InputError
from linkage.spec import Pass, Role
from linkage.strings.soundex import soundex
from linkage.strings.text import rewrite

EITHER_ORDER = "names:either_order"
"""The Soundex codes of the first and last name, whichever column each is in."""

LAST_WORD = "last_name:last_word"
AGE_BAND = 5
SEVERAL_WORDS = 0.05
"""The share of names with several words from which the last word is worth a key of its own."""
OTHERS: dict[str, Side] = {"census_other": "census", "survey_other": "survey"}
"""Forms that take one file's further column, such as a birth name, wherever it is filled."""


def _part(start: int, stop: int | None = None) -> Callable[[pa.Array], pa.Array]:
    return lambda values: pc.utf8_slice_codeunits(values, start, stop)


FORMS: dict[str, tuple[str, Callable[[pa.Array], pa.Array]]] = {
    "soundex": ("Soundex", soundex),
    "last_word": ("last word's Soundex", lambda values: soundex(rewrite(values, ("^.* ", "")))),
    "initial": ("initial", _part(0, 1)),
    "year": ("year", _part(0, 4)),
    "month_day": ("month and day", _part(4, 8)),
    "start": ("first three characters", _part(0, 3)),
    "last4": ("last four characters", _part(-4)),
}
ROLE_FORMS = {
    Role.FIRST_NAME: ("soundex", "initial"),
    Role.LAST_NAME: ("soundex", "initial"),
    Role.STREET: ("soundex",),
    Role.BIRTH_DATE: ("year", "month_day"),
    Role.POSTCODE: ("start",),
    Role.IDENTIFIER: ("last4",),
}


def with_keys(records: Records) -> Records:
    return replace(records, key_codes=derived_keys(records.columns))


def derived_keys(columns: dict[str, Column]) -> dict[str, Ints]:
    """Work out every derived key, once for each set of distinct values."""
    own = {name: column.values for name, column in columns.items()}
    # The names share their values, but a store gives each column a view of its own.
    shared = {name: next(filter(values.equals, own.values())) for name, values in own.items()}
    wanted = {
        f"{name}:{form}": (form, shared[name])
        for name, column in columns.items()
        for form in ROLE_FORMS.get(column.role, ())
    }
    if (last := columns.get("last_name")) and _often_several_words(last):
        wanted[LAST_WORD] = "last_word", shared["last_name"]
    distinct = {(form, id(values)): (form, values) for form, values in wanted.values()}
    codes = dict(zip(distinct, in_threads(_derive, distinct.values()), strict=True))
    return {key: codes[form, id(values)] for key, (form, values) in wanted.items()}


def _often_several_words(column: Column) -> bool:
    several = pc.match_substring(column.values, " ").to_numpy(zero_copy_only=False)
    shares = (np.append(several, False)[column[side]].mean() for side in SIDES)
    return bool(several.any()) and any(share > SEVERAL_WORDS for share in shares)


def _derive(job: tuple[str, pa.Array]) -> Ints:
    form, values = job
    derived = FORMS[form][1](values)
    known = pc.and_(pc.not_equal(derived, ""), pc.invert(pc.match_substring(derived, "?")))
    codes = pc.dictionary_encode(pc.if_else(known, derived, None)).indices
    return np.append(codes.fill_null(MISSING), MISSING).astype(np.int32)


def available(records: Records) -> list[str]:
    keys = [*records.columns, *records.key_codes]
    keys += [
        f"{name}:{side}_other"
        for name, column in records.columns.items()
        for side in SIDES
        if any(codes.max(initial=MISSING) >= 0 for codes in column.every(side)[1:])
    ]
    if "age" in keys:
        keys.append("age:band")
    if "first_name" in keys and "last_name" in keys:
        keys.append(EITHER_ORDER)
    return sorted(keys)


def years(records: Records) -> Ints:
    """The age in years that each code of the age column stands for, with MISSING appended."""
    return np.append(records.columns["age"].values.cast(pa.int32()), MISSING).astype(np.int32)


def key_values(
    records: Records, key: str, census: Positions | slice, survey: Positions | slice
) -> list[Ints]:
    """A key's int32 code, or MISSING, for the chosen census records and survey records."""
    plain = key in records.columns or key in records.key_codes
    if not plain and key not in available(records) and not _seldom_of_use(records, key):
        raise InputError(
            f"The blocking key “{key}” cannot be made from these files. "
            f"Choose from: {', '.join(available(records))}."
        )
    if key == EITHER_ORDER:
        first = key_values(records, "first_name:soundex", census, survey)
        last = key_values(records, "last_name:soundex", census, survey)
        return [
            np.where((a < 0) | (b < 0), MISSING, np.minimum(a, b) << 15 | np.maximum(a, b))
            for a, b in zip(first, last, strict=True)
        ]
    name = key if key in records.columns else key.rpartition(":")[0]
    column = records.columns[name]
    codes: list[Ints] = [taken(column.census, census), taken(column.survey, survey)]
    if key != name and (side := OTHERS.get(key.rpartition(":")[2])):
        place, chosen = SIDES.index(side), census if side == "census" else survey
        for other in column.every(side)[:0:-1]:
            codes[place] = np.where(other[chosen] >= 0, other[chosen], codes[place])
        return codes
    if name == "age":
        ages, width = years(records), 1 if key == name else AGE_BAND
        aged = [ages + max(records.age_gap, 0), ages + max(-records.age_gap, 0)]
        return [
            taken(np.where(ages < 0, MISSING, a // width), c)
            for a, c in zip(aged, codes, strict=True)
        ]
    if key == name:
        return codes
    derived = records.key_codes.get(key)
    derived = _derive((key.rpartition(":")[2], column.values)) if derived is None else derived
    return [taken(derived, side) for side in codes]


def _seldom_of_use(records: Records, key: str) -> bool:
    """Whether a key can be made, though these files give no reason to offer it."""
    name, _, form = key.rpartition(":")
    return name in records.columns and (form in OTHERS or key == LAST_WORD)


def label(key: str) -> str:
    """A key or a column in words."""
    if key == EITHER_ORDER:
        return "both names' Soundex, in either order"
    name, _, form = key.rpartition(":")
    if form == "band":
        return f"age in {AGE_BAND}-year bands"
    if name and form in OTHERS:
        return f"{name.replace('_', ' ')}, or the {OTHERS[form]}'s other one"
    words = f"{name} {FORMS[form][0]}" if name and form in FORMS else key
    return words.replace("_", " ")


def describe(blocking_pass: Pass) -> str:
    words = " + ".join(map(label, blocking_pass.keys))
    return f"{words} (leftover records)" if blocking_pass.leftover else words
