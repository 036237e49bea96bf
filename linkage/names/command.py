"""`hearthlink distances`: a table of name pairs, with their distances and grades."""

from pathlib import Path

import pyarrow as pa

from linkage.errors import InputError
from linkage.names.grades import grade_names
from linkage.names.texts import NAME_PARTS, NamePart
from linkage.reading import ReadOptions, SourceTable, read_table
from linkage.strings.distances import distances
from linkage.strings.soundex import soundex
from linkage.strings.text import Names, as_strings
from linkage.writing.formats import check_destination, refuse_to_overwrite, write_table


def compare_names(a: Names, b: Names, part: NamePart | None = None) -> pa.Table:
    """The names, their distances and Soundex codes, and their grades as one part or as both."""
    a, b = as_strings(a), as_strings(b)
    measured = distances(a, b)
    columns = {"a": a, "b": b} | dict(zip(measured.column_names, measured.columns, strict=True))
    for name, names in (("soundex_a", a), ("soundex_b", b)):
        distinct = names.dictionary_encode()
        columns[name] = soundex(distinct.dictionary).take(distinct.indices)
    for each in (part,) if part else NAME_PARTS:
        graded = grade_names(a, b, each)
        columns[f"{each}_name_grade"] = graded.labels()
        columns[f"{each}_name_measures"] = graded.measure_labels()
    return pa.table(columns)


def write_distances(
    pairs: Path, out: Path, columns: tuple[str, ...] = ("a", "b"), part: NamePart | None = None
) -> tuple[str, ...]:
    """Write `compare_names` of two columns of a file, row for row. Returns notes for the user."""
    check_destination(out)
    refuse_to_overwrite(out, pairs)
    table = read_table(pairs, ReadOptions(keep_blank_rows=True))
    a, b = (_column(table, name) for name in columns)
    return table.notes + write_table(compare_names(a, b, part), out, keys=("a", "b"))


def _column(table: SourceTable, name: str) -> pa.ChunkedArray:
    headers = table.data.column_names
    alike = [header for header in headers if header.strip().casefold() == name.casefold()]
    if name not in headers and len(alike) != 1:
        raise InputError(
            f'{table.name} has no column "{name}"; it has {", ".join(headers[:20])}. '
            "Name the two columns to compare with --columns."
        )
    return table.data[name if name in headers else alike[0]]
