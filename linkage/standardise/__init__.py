"""Standardising: from two files as typed to columns that can be compared code by code."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from linkage.arrays import MISSING, Ints
from linkage.columns import Column
from linkage.errors import InputError
from linkage.reading import SourceTable
from linkage.spec import SIDES, Field, Role
from linkage.standardise.coded import Coded, share, strings
from linkage.standardise.reading import MappedFile, key_of
from linkage.threads import in_threads

NAME_KEYS = ("first_name", "middle_name", "last_name")


@dataclass(frozen=True)
class Standardised:
    columns: dict[str, Column]
    notes: tuple[str, ...]


def standardise(census: SourceTable, survey: SourceTable, fields: Sequence[Field]) -> Standardised:
    """Clean every mapped column, and keep those that both files can be compared on."""
    tables = census, survey
    files = [MappedFile(table, side, fields) for table, side in zip(tables, SIDES, strict=True)]
    tasks = [(place, task) for place, file in enumerate(files) for task in file.tasks()]
    cleaned: tuple[dict[str, Coded], dict[str, Coded]] = ({}, {})
    for (place, _), found in zip(tasks, in_threads(lambda task: task[1](), tasks), strict=True):
        cleaned[place].update({key: column for key, column in found.items() if column})

    roles = {key_of(field): field.role for field in fields}
    keys = list(cleaned[0] | cleaned[1])
    blanks = [Coded(strings([""]), np.zeros(len(table.data), np.int32)) for table in tables]

    def unite(group: Sequence[str]) -> dict[str, Column]:
        values, codes = share(
            [cleaned[side].get(key, blanks[side]) for key in group for side in (0, 1)]
        )
        return {
            key: Column(
                roles.get(key) or (Role.ADDRESS if key in ("route", "box") else Role(key)),
                values,
                codes[2 * place],
                codes[2 * place + 1],
            )
            for place, key in enumerate(group)
        }

    groups = [
        [key for key in NAME_KEYS if key in keys],
        *([key] for key in keys if key not in NAME_KEYS),
    ]
    columns = {key: column for found in in_threads(unite, groups) for key, column in found.items()}
    columns = {
        key: c
        for key, c in columns.items()
        if key == "household" or (_used(c.census) and _used(c.survey))
    }
    if not columns.keys() - {"household"}:
        raise InputError("The files have nothing to compare.")
    return Standardised(columns, ())


def _used(codes: Ints) -> bool:
    return bool((codes != MISSING).any())
