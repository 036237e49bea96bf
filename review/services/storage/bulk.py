"""Writing millions of rows, which the ORM would take minutes over."""

import io
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.csv
from django.db import connection, transaction
from django.db.models import Model

BATCH = 100_000
SQLITE_VARIABLES = 999
BINARY_TYPES = {"bigint": ">i8", "double precision": ">f8", "boolean": "?"}
BINARY_HEAD, BINARY_END = b"PGCOPY\n\xff\r\n\0" + bytes(8), b"\xff\xff"


def copy_rows(model: type[Model], table: pa.Table) -> None:
    """Insert rows, all or none. Columns are named as the model's fields, `run` or `run_id`.

    Defaults are not applied, so give every column but an automatic id.
    """
    quote = connection.ops.quote_name
    named = {name: f for f in model._meta.concrete_fields for name in (f.name, f.attname)}
    fields = [named[name] for name in table.column_names]
    target = f"{quote(model._meta.db_table)} ({', '.join(quote(str(f.column)) for f in fields)})"
    with transaction.atomic(), connection.cursor() as cursor, connection.wrap_database_errors:
        for batch in table.to_batches(BATCH):
            if connection.vendor == "postgresql":
                form, rows = _for_postgresql(batch, [f.db_type(connection) for f in fields])
                cursor.copy_expert(f"COPY {target} FROM STDIN (FORMAT {form})", rows, 1 << 20)
                continue
            # Many rows to a statement take SQLite half the time of one each.
            width = batch.num_columns
            values = list(chain.from_iterable(zip(*map(_for_sqlite, batch.columns), strict=True)))
            step = SQLITE_VARIABLES // width * width
            for start in range(0, len(values), step):
                part = values[start : start + step]
                marks = ",".join([f"({','.join('?' * width)})"] * (len(part) // width))
                connection.connection.execute(f"INSERT INTO {target} VALUES {marks}", part)


def _for_postgresql(batch: pa.RecordBatch, types: list[Any]) -> tuple[str, io.BytesIO]:
    """COPY's format and input. Rows of numbers alone go in binary, which neither side parses."""
    if not BINARY_TYPES.keys() >= set(types) or any(each.null_count for each in batch.columns):
        text = io.BytesIO()
        pyarrow.csv.write_csv(batch, text, pyarrow.csv.WriteOptions(include_header=False))
        text.seek(0)
        return "csv", text
    cells = [[("bytes", ">i4"), ("value", BINARY_TYPES[kind])] for kind in types]
    names = batch.column_names
    rows = np.empty(len(batch), [("cells", ">i2"), *zip(names, cells, strict=True)])
    rows["cells"] = len(names)
    for name in names:
        rows[name]["value"] = batch[name].to_numpy(zero_copy_only=False)
        rows[name]["bytes"] = rows[name]["value"].itemsize
    return "binary", io.BytesIO(b"".join([BINARY_HEAD, rows.tobytes(), BINARY_END]))


def _for_sqlite(column: pa.Array) -> list[object]:
    if pa.types.is_timestamp(column.type):
        return list(map(connection.ops.adapt_datetimefield_value, column.to_pylist()))
    if column.null_count:
        return column.to_pylist()
    return column.to_numpy(zero_copy_only=False).tolist()


@transaction.atomic
def reserve_pks(model: type[Model], count: int) -> int:
    """Set aside a run of ids that nothing else will be given, and return the first."""
    table = model._meta.db_table
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            # Held for this statement only, since a sequence is outside transactions anyway.
            cursor.execute("SELECT pg_advisory_lock(hashtext(%s))", [table])
            cursor.execute(
                "SELECT setval(name, nextval(name) + %s - 1) "
                "FROM pg_get_serial_sequence(%s, 'id') AS name",
                [count, table],
            )
            (last,) = cursor.fetchone()
            cursor.execute("SELECT pg_advisory_unlock(hashtext(%s))", [table])
        else:
            cursor.execute("SELECT max(seq) FROM sqlite_sequence WHERE name = %s", [table])
            last = (cursor.fetchone()[0] or 0) + count
            cursor.execute("DELETE FROM sqlite_sequence WHERE name = %s", [table])
            cursor.execute("INSERT INTO sqlite_sequence VALUES (%s, %s)", [table, last])
    return last - count + 1
