"""Write a table as CSV or TSV, in which a spreadsheet finds no formula to run."""

import csv
import io
import re
from collections.abc import Collection
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from linkage.core.threads import streamed

_FORMULA = r"^\s*[=+\-@]"
_BEGINS_A_FORMULA = np.array(
    [bool(re.match(_FORMULA.encode(), b"%c=" % byte)) for byte in range(256)]
)
_NOT_A_FORMULA = r"^\s*([+-]\d*[.,]?\d+([eE][+-]?\d+)?|-+|\+\d+ [\d(][\d ()-]*)\s*$"
"""Signed numbers, dashes for "none" and spaced telephone numbers: nothing to evaluate."""
_PLAIN_ID = r"^[+\-@][\w.\-]*$"
"""Generated ids often begin with a dash. They can call nothing, and programs join on them."""


def write_delimited(
    rows: pa.RecordBatchReader, path: Path, delimiter: str, keys: Collection[str]
) -> tuple[str, ...]:
    def encode(batch: pa.RecordBatch) -> tuple[pa.Buffer, int]:
        columns, marked = [], 0
        for name, column in zip(batch.schema.names, batch.columns, strict=True):
            column, count = _as_text(column, is_id=name.endswith("_id") or name in keys)
            columns.append(column)
            marked += count
        return _delimited(pa.record_batch(columns, names=batch.schema.names), delimiter), marked

    header = io.StringIO()
    csv.writer(header, delimiter=delimiter, lineterminator="\n").writerow(
        f"'{name}" if re.match(_FORMULA, name) else name for name in rows.schema.names
    )
    marked = 0
    with path.open("wb") as file:
        file.write(header.getvalue().encode())
        for text, count in streamed(encode, rows):
            file.write(text)
            marked += count
    if not marked:
        return ()
    return (
        f"Values that a spreadsheet would run as a formula ({marked:,}) have an apostrophe in "
        "front. The other formats keep them exactly as typed.",
    )


def _delimited(batch: pa.RecordBatch, delimiter: str, quoting: str = "none") -> pa.Buffer:
    """Arrow quotes every string or none, so quote only the batches that need it."""
    sink = pa.BufferOutputStream()
    options = pyarrow.csv.WriteOptions(
        include_header=False, batch_size=8192, delimiter=delimiter, quoting_style=quoting
    )
    try:
        pyarrow.csv.write_csv(batch, sink, options)
    except pa.ArrowInvalid:
        if quoting != "none":
            raise
        return _delimited(batch, delimiter, "needed")
    return sink.getvalue()


def _may_hold_formulas(column: pa.Array) -> bool:
    """Whether any value begins with a sign or a space. A glance at one byte clears most columns."""
    _, offsets, text = column.buffers()
    if not len(column) or not text:
        return False
    width = "i4" if column.type == pa.string() else "i8"
    ends = np.frombuffer(offsets, width, column.offset + len(column) + 1)[column.offset :]
    first = np.frombuffer(text, np.uint8).take(ends[:-1], mode="clip")
    return bool((_BEGINS_A_FORMULA.take(first) & (ends[1:] > ends[:-1])).any())


def _as_text(column: pa.Array, is_id: bool) -> tuple[pa.Array, int]:
    """Put an apostrophe before each value that a spreadsheet would evaluate, and count them."""
    if pa.types.is_dictionary(column.type):
        column = column.dictionary_decode()
    if column.type not in (pa.string(), pa.large_string()):
        return column, 0
    if not _may_hold_formulas(column):
        return column, 0
    formulas = pc.match_substring_regex(column, _FORMULA)
    if not formulas.true_count:
        return column, 0
    harmless = f"{_NOT_A_FORMULA}|{_PLAIN_ID}" if is_id else _NOT_A_FORMULA
    formulas = pc.and_not(formulas, pc.match_substring_regex(column, harmless))
    marked = pc.utf8_replace_slice(column, 0, 0, "'")
    return pc.if_else(formulas, marked, column), formulas.true_count
