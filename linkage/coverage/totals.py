"""A table of the census's own totals: reading it, and finding the group of each of its rows."""

import re
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from linkage.core.arrays import Ints
from linkage.coverage.categories import Category, Groups, called, group_of
from linkage.coverage.choices import Totals
from linkage.coverage.numbers import numbers_in
from linkage.errors import InputError
from linkage.reading import SourceTable
from linkage.spec import Role
from linkage.standardise.age_bands import band_of
from linkage.standardise.coded import strings
from linkage.standardise.reading import plain_code

MOST_ROWS = 20_000
COUNTS = ("count", "census", "census_count", "total", "population", "people", "persons", "n")
_MARK = r"[,.' \x{a0}\x{202f}]"
_IN_THOUSANDS = rf"^[1-9]\d{{0,2}}({_MARK}\d{{3}})+([.,]\d\d?)?$"
_A_SUM = re.compile(r"(grand |sub-?)?totals?\b.*|all( ages| persons)?|both( sexes)?|ensemble", re.I)


def read_totals(table: SourceTable) -> Totals:
    """From a column of counts, and one for each category. Rows that sum others are passed over."""
    data = table.data
    counted = [n for n in data.column_names if n.strip().lower().replace(" ", "_") in COUNTS]
    if len(counted) != 1:
        raise InputError(
            f"{table.name} needs one column headed “count”, and a column for each category that "
            "its rows count by."
        )
    if len(data) > MOST_ROWS:
        raise InputError(f"{table.name} has over {MOST_ROWS:,} rows. Give totals, not records.")
    columns = tuple(name for name in data.column_names if name not in counted)
    cells = [tuple(row[name].strip() for name in columns) for row in data.to_pylist()]
    kept = [n for n, row in enumerate(cells) if not any(map(_A_SUM.fullmatch, row))]
    kept = kept if len(cells) > 1 else [0]
    if not kept:
        raise InputError(f"Every row of {table.name} is a sum of other rows.")
    # People are counted in whole numbers, so a mark before three digits stands for thousands.
    typed = pc.utf8_trim_whitespace(data[counted[0]].take(kept))
    joined = pc.replace_substring_regex(typed, rf"{_MARK}(\d{{3}})\b", r"\1")
    typed = pc.if_else(pc.match_substring_regex(typed, _IN_THOUSANDS), joined, typed)
    counts = numbers_in(typed)
    for row in np.flatnonzero(np.isnan(counts))[:1]:
        raise InputError(
            f"Row {table.row_number(kept[row])} of {table.name} has “{typed[row]}” as its count."
        )
    return Totals(table.name, columns, tuple(cells[n] for n in kept), tuple(counts.tolist()))


def groups_in_totals(
    totals: Totals,
    categories: dict[str, Category],
    category: Category,
    groups: Groups,
    census: pa.Table,
    age_bands: Sequence[int],
) -> Ints:
    """Each row's group. A value is written as in the census file, or as in the coverage table."""
    places = [n for n, name in enumerate(totals.columns) if called(categories, name) is category]
    if not places:
        raise InputError(
            f"{totals.name} has no column for “{category.name}”, so it cannot give these strata's "
            "counts. Choose other strata, or totals that have it."
        )
    known = {name.upper(): group for group, name in enumerate(groups.names)}
    known[""] = len(groups.names) - 1
    if heading := category.headings.census:
        values = pc.unique(census[heading])
        examples = groups.census[pc.index_in(values, census[heading]).to_numpy()]
        known = dict(zip(plain_code(values).to_pylist(), examples.tolist(), strict=True)) | known

    def group(value: str) -> int:
        ages = band_of(value) if category.column.role == Role.AGE else None
        if value in known and not ages:
            return known[value]
        if category.column.role == Role.AGE and (ages or value.isdecimal()):
            bands = {group_of(str(age), Role.AGE, age_bands)[1] for age in ages or [int(value)]}
            if len(bands) > 1:
                raise InputError(
                    f"The ages “{value}” in {totals.name} lie in more than one age band. Choose "
                    "bands that begin where its own do."
                )
            return known.get(bands.pop().upper(), known[""])
        raise InputError(
            f"{totals.name} has “{value[:60]}” under “{totals.columns[places[0]]}”, which no "
            "record has. Write its values as the census file does."
        )

    typed = plain_code(strings([row[places[0]] for row in totals.rows]))
    return np.array([*map(group, typed.to_pylist())])
