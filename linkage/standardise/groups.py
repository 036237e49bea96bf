"""One group of fields, such as the names or the address, cleaned in both files.

No group depends on another, so threads or workers can share them out.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import islice, zip_longest

import numpy as np

from linkage.core.columns import Column
from linkage.core.sides import SIDES
from linkage.core.threads import in_threads
from linkage.reading import SourceTable
from linkage.spec import Field, Role
from linkage.standardise.age_bands import Banded, in_bands_of
from linkage.standardise.alternatives import alternative_key, take_alternatives
from linkage.standardise.both_names import both_names
from linkage.standardise.checks import FOUND_IN_ADDRESSES, key_of
from linkage.standardise.coded import Coded, share, strings
from linkage.standardise.name_order import put_in_order
from linkage.standardise.reading import NAMES, MappedFile
from linkage.standardise.reconcile import local_phones, with_centuries, with_epoch

NAME_KEYS = ("first_name", "middle_name", "last_name")


@dataclass(frozen=True)
class CleanedGroup:
    """The columns by input row, with notes on both files and on each.

    If the ages are in bands, `bands` has the middle of each age's band.
    """

    columns: dict[str, Column]
    notes: list[str]
    file_notes: tuple[set[str], set[str]]
    bands: dict[str, str]


def clean_group(
    census: SourceTable, survey: SourceTable, fields: Sequence[Field], group: str
) -> CleanedGroup:
    """Clean one of `groups_of(fields)`."""
    files = MappedFile(census, "census", fields), MappedFile(survey, "survey", fields)
    cleaned, notes = _of_each(files, lambda file: file.cleaned(group)), list[str]()
    _bring_to_one_form(cleaned)
    if group == NAMES:
        names, notes = both_names(_of_each(files, MappedFile.names))
        cleaned = [own | parts for own, parts in zip(cleaned, names, strict=True)]
        del names
    bands = next((a.middles for own in cleaned if isinstance(a := own.get("age"), Banded)), {})
    columns = _united(cleaned, files, roles_by_key(fields))
    split = [side for side in SIDES if any(f.role == Role.FULL_NAME and f[side] for f in fields)]
    notes += put_in_order(columns, split)
    return CleanedGroup(columns, notes, (files[0].notes, files[1].notes), bands)


def roles_by_key(fields: Sequence[Field]) -> dict[str, Role]:
    """The role of each column that cleaning can give, in the order in which columns are kept."""
    roles = {role.value: role for role in Role} | FOUND_IN_ADDRESSES
    roles |= {key_of(field): field.role for field in fields}
    if roles["second_surname"] == Role.SECOND_SURNAME:
        roles["second_surname"] = Role.TEXT
    return roles


def is_one_file(census: SourceTable, survey: SourceTable, fields: Sequence[Field]) -> bool:
    """Whether a file is set against itself, to find its duplicates."""
    return census is survey and all(field.census == field.survey for field in fields)


def _of_each(
    files: Sequence[MappedFile], read: Callable[[MappedFile], dict[str, Coded]]
) -> list[dict[str, Coded]]:
    if is_one_file(files[0].table, files[1].table, files[0].fields):
        found = read(files[0])
        return [found, dict(found)]
    return in_threads(read, files)


def _bring_to_one_form(cleaned: list[dict[str, Coded]]) -> None:
    """Give both files' telephone numbers, ages and birth dates the same form, in place."""
    census, survey = cleaned
    if "phone" in census and "phone" in survey:
        census["phone"], survey["phone"] = local_phones(census["phone"], survey["phone"])
    for own, other in (cleaned, cleaned[::-1]):
        if phones := own.pop("other_phone", None):
            local = local_phones(phones, other["phone"])[0] if "phone" in other else phones
            own[alternative_key("phone", "other_phone")] = local
    for own, other in (cleaned, cleaned[::-1]):
        if "age" in own:
            own["age"] = in_bands_of(own["age"], other.get("age"))
        if "birth_date" in own:
            theirs = other.get("birth_date")
            own["birth_date"] = with_centuries(with_epoch(own["birth_date"], theirs), theirs)


def _united(
    cleaned: list[dict[str, Coded]], files: Sequence[MappedFile], roles: dict[str, Role]
) -> dict[str, Column]:
    """Each key's codes in both files, into one list of values. The name parts share theirs."""
    others = [take_alternatives(own) for own in cleaned]
    keys = [key for key in roles if key in cleaned[0] or key in cleaned[1]]
    blanks = [Coded(strings([""]), np.zeros(len(file.table.data), np.int8)) for file in files]

    def layers_of(key: str) -> list[tuple[Coded, Coded]]:
        """The key's own census and survey columns, and then its further ones."""
        held = ([cleaned[side].pop(key, None), *others[side].get(key, [])] for side in (0, 1))
        return [(census or blanks[0], survey or blanks[1]) for census, survey in zip_longest(*held)]

    def unite(alike: list[str]) -> dict[str, Column]:
        layers = {key: layers_of(key) for key in alike}
        values, codes = share([part for key in alike for both in layers[key] for part in both])
        pairs = zip(codes[::2], codes[1::2], strict=True)
        return {
            key: Column(
                roles[key], values, *next(pairs), tuple(islice(pairs, len(layers[key]) - 1))
            )
            for key in alike
        }

    sharing = [[key for key in NAME_KEYS if key in keys]]
    sharing += [[key] for key in keys if key not in NAME_KEYS]
    united = in_threads(unite, filter(None, sharing))
    return {key: column for found in united for key, column in found.items()}
