"""Write a table as an SPSS or Stata file."""

import re
import textwrap
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from anyascii import anyascii

from linkage.core.threads import streamed
from linkage.errors import InputError
from linkage.writing.columns import is_number

# SPSS and Stata headers carry a date. A fixed one lets the same table give the same bytes.
_STAMPS = {
    "sav": (rb"\d\d \w{3} \d{4}:\d\d:\d\d", b"01 Jan 0000:00:00"),
    "dta": (rb"\d\d \w{3} \d{4} \d\d:\d\d(?=</timestamp>)", b"01 Jan 2000 00:00"),
}
_STATA_VERSION = 14
"""The oldest that has Unicode. Every later Stata opens its files."""

_RESERVED = re.compile(
    r"all|and|by|eq|ge|gt|le|lt|ne|not|or|to|with|byte|double|float|if|in|int|long|str\d+|strl|using"
)


def write_statistical(
    rows: pa.RecordBatchReader, path: Path, ending: str, about: Sequence[str]
) -> tuple[str, ...]:
    """SPSS and Stata allow few characters in a name, so each header is also the label."""
    import pandas as pd
    import pyreadstat

    headers = rows.schema.names
    names = variable_names(headers, 32 if ending == "dta" else 64)
    # ReadStat must see every value to size its variables, so these formats cannot stream.
    chunks = [[_statistical(pa.array([], kind))] for kind in rows.schema.types]
    for converted in streamed(lambda batch: list(map(_statistical, batch.columns)), rows):
        for chunk, column in zip(chunks, converted, strict=True):
            chunk.append(column)
    columns = (np.concatenate(chunks.pop(0)) for _ in names)
    series = (pd.Series(column, dtype=column.dtype, copy=False) for column in columns)
    frame = pd.DataFrame(dict(zip(names, series, strict=True)), copy=False)
    labels = [header.encode()[:80].decode(errors="ignore") for header in headers]
    title = anyascii(about[0])[:64] if about else ""
    try:
        if ending == "sav":
            note = [part for line in about for part in textwrap.wrap(anyascii(line), 80)] or None
            pyreadstat.write_sav(frame, path, title, labels, row_compress=True, note=note)
        else:
            pyreadstat.write_dta(frame, path, title, labels, version=_STATA_VERSION)
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError) as error:
        raise InputError(f"Cannot write the .{ending} file: {error}.") from error
    with path.open("r+b") as file:
        header = re.sub(*_STAMPS[ending], file.read(256), count=1)
        file.seek(0)
        file.write(header)
    if names == headers:
        return ()
    return ("Some headers are not valid variable names. Each is kept as its variable's label.",)


def variable_names(headers: Sequence[str], limit: int) -> list[str]:
    """Distinct names of at most `limit` characters that both SPSS and Stata accept."""
    names: list[str] = []
    for header in headers:
        stem = re.sub(r"[^A-Za-z0-9]+", "_", anyascii(header)).strip("_")
        if not stem[:1].isalpha() or _RESERVED.fullmatch(stem.lower()):
            stem = f"v_{stem}"
        name, copy = stem[:limit].rstrip("_"), 1
        while name.lower() in map(str.lower, names):
            copy += 1
            name = f"{stem[: limit - len(str(copy)) - 1]}_{copy}"
        names.append(name)
    return names


def _statistical(column: pa.Array) -> np.ndarray:
    """Floats, or Python strings shared between equal cells, which pyreadstat reads fastest."""
    if is_number(column.type):
        return column.cast(pa.float64()).to_numpy(zero_copy_only=False)
    text = column.cast(pa.string()).fill_null("").dictionary_encode()
    if pc.match_substring(text.dictionary, "\0").true_count:
        raise InputError(
            "A value holds a zero byte, at which SPSS and Stata would cut it short. "
            "Choose another format."
        )
    return text.dictionary.to_numpy(zero_copy_only=False)[text.indices]
