"""Records' values, as the database holds them."""

import zlib
from collections.abc import Iterable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from linkage.core.arrays import Ints
from linkage.reading.layout import Cells, first_records
from linkage.strings.text import side_by_side
from review.models import DataFile, Record


def records_by_pk(pks: Iterable[int], at_hand: Iterable[DataFile] = ()) -> dict[int, Record]:
    """Records ready for `values_of`. Their files take a second query, unless `at_hand`."""
    records, files = Record.objects.in_bulk([int(pk) for pk in pks]), {f.pk: f for f in at_hand}
    files |= DataFile.objects.in_bulk({each.file_id for each in records.values()} - files.keys())
    for record in records.values():
        record.file = files[record.file_id]
    return records


def values_of(record: Record) -> dict[str, str]:
    """The latest values, by column. Costs a query unless `file` came with the record."""
    return dict(zip(record.file.columns, record.packed.split(Record.SEPARATOR), strict=True))


def pack(data: pa.Table) -> pa.ChunkedArray:
    """Each row as one string, for `Record.packed`."""
    packed = side_by_side(data.columns, Record.SEPARATOR)
    expected = data.num_rows * (data.num_columns - 1)
    raw = [np.frombuffer(chunk.buffers()[2] or b"", np.uint8) for chunk in packed.chunks]
    if sum(np.count_nonzero(part <= ord(Record.SEPARATOR)) for part in raw) == expected:
        return packed
    columns = [storable(column) for column in data.columns]
    return side_by_side(columns, Record.SEPARATOR)


def storable(values: pa.ChunkedArray) -> pa.ChunkedArray:
    """Without the separator, or the zero byte that PostgreSQL refuses. Exports keep both."""
    return pc.replace_substring_regex(values, r"[\x00\x1f]", "\ufffd")


def shown(values: list[str]) -> list[str]:
    """A few values, fit to be kept in the database for a page."""
    return storable(pa.array(values, pa.string())).to_pylist()


def digests(packed: pa.ChunkedArray) -> Ints:
    rows = packed.cast(pa.large_binary()).to_numpy()
    return np.fromiter(map(zlib.crc32, rows), np.int64, len(rows))


def first_rows(data: pa.Table, count: int = 5) -> list[Cells]:
    """A file's first records, to show."""
    return first_records(pa.table(list(map(storable, data[:count].columns)), data.column_names))
