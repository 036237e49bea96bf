"""Formats whose columns have types: Parquet, SPSS, Stata, SAS and data frames."""

import re
from collections.abc import Mapping
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec
import pyarrow as pa
import pyarrow.compute as pc

from linkage.errors import InputError
from linkage.reading import layout, limits
from linkage.reading.cells import cell_text
from linkage.reading.table import AUTOMATIC, ReadOptions, SourceTable

if TYPE_CHECKING:
    import pandas as pd

DATE_FORMATS = {
    "dta": (r"%-?t?d.*", r"%-?t[cC](.*(DD|dd|YY|yy|JJJ).*)?"),
    "sav": (r"([AEJS]?DATE|MOYR|QYR|WKYR)\d*", r"(DATETIME|YMDHMS)[\d.]*"),
    "sas": (
        r"(DATE|DAY|(DDMMYY|MMDDYY|YYMMDD|MMYY|YYMM|YYQR?)[BCDNPS]?|(B|E|IS)8601DA|DOWNAME|JULIAN|"
        r"MON(NAME|TH|YY)|YYMON|YEAR|WEEKDAT[EX]|WORDDAT[EX]|NLDATE\w*|MINGUO|NENGO|"
        r"[A-Z]{3}DF(DD|DE|MY|WDX|WKX))[\d.]*",
        r"(DATETIME|DATEAMPM|MDYAMPM|DT(DATE|MONYY|WKDATX|YEAR)|(B|E|IS)8601D[NTXZ]|NLDATM\w*|"
        r"[A-Z]{3}DFDT)[\d.]*",
    ),
}
"""Each program's display formats for dates, and for dates with times. Only these mark a date."""
CHUNK_ROWS = 2**31 // (4 * limits.FIELD_LENGTH)
"""So many of the longest values fit in one array of Arrow's ordinary strings."""


def column_text(values: pa.Array | pa.ChunkedArray) -> pa.ChunkedArray:
    """A column as a person would type it: 41 for 41.0, dates as 1909-08-10, "" for missing."""
    chunks = values.chunks if isinstance(values, pa.ChunkedArray) else [values]
    if pa.types.is_large_string(values.type) and values.nbytes > limits.ARRAY_BYTES:
        chunks = [c[at : at + CHUNK_ROWS] for c in chunks for at in range(0, len(c), CHUNK_ROWS)]
        chunks = [pa.concat_arrays([chunk]) for chunk in chunks]  # A slice keeps its far offsets.
    return pa.chunked_array([_chunk_text(chunk) for chunk in chunks], pa.string())


def _chunk_text(values: pa.Array) -> pa.StringArray:
    kind = values.type
    if pa.types.is_dictionary(kind):
        return _chunk_text(values.dictionary).take(values.indices).fill_null("")
    if isinstance(kind, pa.BaseExtensionType) and kind.extension_name.startswith("pandas."):
        return _cells_text(values.to_pandas())  # Periods and intervals.
    if pa.types.is_decimal(kind) and kind.bit_width < 128:
        values = values.cast(pa.decimal128(kind.precision, kind.scale))
    if pa.types.is_nested(kind) or isinstance(kind, pa.BaseExtensionType) or kind == pa.float16():
        return pa.array(map(cell_text, values.to_pylist()), pa.string())
    if pa.types.is_integer(kind) or "string" in str(kind) or pa.types.is_null(kind):
        return values.cast(pa.string()).fill_null("")
    if kind == pa.float32():
        shortest = values.cast(pa.string()).cast(pa.float64())  # 1.1, not 1.100000023841858
        values = pc.if_else(pc.equal(pc.floor(values), values), values.cast(pa.float64()), shortest)
    distinct = values.dictionary_encode()
    words = pa.array(map(cell_text, distinct.dictionary.to_pylist()), pa.string())
    return words.take(distinct.indices).fill_null("")


def from_arrow(data: pa.Table, name: str, options: ReadOptions = AUTOMATIC) -> SourceTable:
    limits.check_shape(name, *data.shape)
    columns = [column_text(column) for column in data.columns]
    return _table(name, data.column_names, columns, options.used())


def from_frame(frame: "pd.DataFrame", name: str) -> SourceTable:
    limits.check_shape(name, *frame.shape)
    if any(label is not None and label not in frame.columns for label in frame.index.names):
        frame = frame.reset_index(allow_duplicates=True)
    columns = [_series_text(series) for _, series in frame.items()]
    return _table(name, [str(label) for label in frame.columns], columns, AUTOMATIC)


def _series_text(series: "pd.Series") -> pa.ChunkedArray:
    try:
        return column_text(pa.array(series, from_pandas=True))
    except (pa.ArrowException, OverflowError):  # Numbers and text in one column.
        return pa.chunked_array([_cells_text(series)])


def _cells_text(series: "pd.Series") -> pa.StringArray:
    return pa.array(map(cell_text, series.astype(object).where(series.notna(), None)), pa.string())


def _table(
    name: str, header: list[str], columns: list[pa.ChunkedArray], options: ReadOptions
) -> SourceTable:
    if not columns:
        raise InputError(f"{name} is empty.")
    data = pa.table(columns, [str(number) for number in range(len(columns))])
    return layout.tidy(SourceTable(name, data, options), header, typed_by_hand=False)


def read_parquet(path: Path, options: ReadOptions, name: str) -> SourceTable:
    import pyarrow.parquet

    try:
        if b"pandas" in (pyarrow.parquet.read_schema(path).metadata or {}):
            # Until this is imported, Arrow takes pandas's periods for plain numbers.
            import_module("pandas.core.arrays.arrow.extension_types")
        with pyarrow.parquet.ParquetFile(path) as file:
            meta = file.metadata
            limits.check_shape(name, meta.num_rows, meta.num_columns)
            unpacked = sum(meta.row_group(n).total_byte_size for n in range(meta.num_row_groups))
            # Even a constant column, which Parquet stores once, takes four bytes a row as text.
            unpacked = max(unpacked, 4 * meta.num_rows * meta.num_columns)
            limits.check_unpacked(name, path.stat().st_size, unpacked)
            data = file.read()
        unnamed_index = [label for label in data.column_names if label.startswith("__index_level_")]
        return from_arrow(data.drop_columns(unnamed_index), name, options)
    except (pa.ArrowException, OSError, OverflowError) as error:
        raise damaged(name, "Parquet") from error


def damaged(name: str, kind: str) -> InputError:
    return InputError(
        f"{name} cannot be read as {kind}: it is damaged, cut short or protected by a password. "
        "Copy or save it again."
    )


def read_statistical(path: Path, kind: str, options: ReadOptions, name: str) -> SourceTable:
    """Read an SPSS, Stata or SAS file; `kind` is its usual suffix, as pyreadstat names it.

    Codes that the file declares missing are blank.
    """
    import pyreadstat

    # A transport file does not count its rows, but it is made of 80-byte records.
    if kind == "xport" and path.stat().st_size % 80:
        raise damaged(name, "SAS")
    read = getattr(pyreadstat, f"read_{kind}")
    encoding = {"encoding": options.encoding} if options.encoding and kind != "por" else {}
    try:
        _, meta = read(str(path), metadataonly=True, output_format="dict", **encoding)
        limits.check_shape(name, meta.number_rows or 0, meta.number_columns)
        dates = _date_formats(kind, meta.original_variable_types)
        values, meta = read(str(path), output_format="dict", **encoding, **dates)
        labels = meta.variable_value_labels
        if kind == "sas7bdat" and (catalogue := _catalogue(path)):
            sets = pyreadstat.read_sas7bcat(str(catalogue), output_format="dict")[1].value_labels
            labels = {key: sets[to] for key, to in meta.variable_to_label.items() if to in sets}
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, OverflowError) as error:
        if "encoding" in str(error):
            raise InputError(f"{name} holds text in another encoding. Name it.") from error
        program = {"sav": "SPSS", "por": "SPSS", "dta": "Stata"}.get(kind, "SAS")
        raise damaged(name, program) from error
    except UnicodeError as error:
        raise InputError(f"{name} holds text in another encoding. Name it.") from error
    labelled = options.value_labels is not False
    columns = []
    for label in meta.column_names:
        typed = pa.array(values.pop(label), from_pandas=True)
        if meta.readstat_variable_types[label] == "float" and pa.types.is_floating(typed.type):
            typed = typed.cast(pa.float32())
        column = column_text(typed)
        columns.append(_labelled(column, labels[label]) if labelled and label in labels else column)
    empty = layout.empty_rows(pa.table(columns, meta.column_names))
    if len(empty) and kind in ("sav", "dta", "sas7bdat"):
        # A case that holds nothing but missing-value codes is still a case.
        codes = read(str(path), output_format="dict", user_missing=True, **encoding)[0].values()
        if any(cell_text(column[row]).strip() for column in codes for row in empty):
            options = msgspec.structs.replace(options, keep_blank_rows=True)
    used = options.used(encoding=options.encoding, value_labels=labelled if labels else None)
    return _table(name, meta.column_names, columns, used)


def _date_formats(kind: str, formats: Mapping[str, str | None]) -> dict[str, list[str]]:
    """The file's own formats for dates, as pyreadstat's options: it knows only the commonest."""
    patterns = DATE_FORMATS.get("sav" if kind == "por" else kind, DATE_FORMATS["sas"])
    return {
        option: [used for used in formats.values() if used and re.fullmatch(pattern, used)]
        for option, pattern in zip(
            ("extra_date_formats", "extra_datetime_formats"), patterns, strict=True
        )
    }


def _catalogue(path: Path) -> Path | None:
    """The SAS catalogue of value labels: the one named like the file, or the only one beside it."""
    found = list(path.parent.glob("*.sas7bcat"))
    named = (catalogue for catalogue in found if catalogue.stem == path.stem)
    return next(named, found[0] if len(found) == 1 else None)


def _labelled(codes: pa.ChunkedArray, labels: Mapping[Any, str]) -> pa.ChunkedArray:
    """Each code's label, or the code where it has none."""
    known = {cell_text(code): label for code, label in labels.items() if label and cell_text(code)}
    places = pc.index_in(codes, pa.array(known.keys(), pa.string()))
    return pc.coalesce(pa.array(known.values(), pa.string()).take(places), codes)
