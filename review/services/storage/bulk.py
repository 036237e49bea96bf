"""Writing millions of rows, which the ORM would take minutes over."""

import io
from itertools import chain

import pyarrow as pa
import pyarrow.csv
from django.db import connection, transaction
from django.db.models import Model

BATCH = 100_000
SQLITE_VARIABLES = 999


def copy_rows(model: type[Model], table: pa.Table) -> None:
    """Insert rows, all or none. Columns are named as the model's fields, `run` or `run_id`.

    Defaults are not applied, so give every column but an automatic id.
    """
    quote = connection.ops.quote_name
    fields = {name: f for f in model._meta.concrete_fields for name in (f.name, f.attname)}
    columns = ", ".join(quote(str(fields[name].column)) for name in table.column_names)
    target = f"{quote(model._meta.db_table)} ({columns})"
    with transaction.atomic(), connection.cursor() as cursor, connection.wrap_database_errors:
        for batch in table.to_batches(BATCH):
            if connection.vendor == "postgresql":
                text = io.BytesIO()
                pyarrow.csv.write_csv(batch, text, pyarrow.csv.WriteOptions(include_header=False))
                text.seek(0)
                cursor.copy_expert(f"COPY {target} FROM STDIN (FORMAT csv)", text, 1 << 20)
                continue
            # Many rows to a statement take SQLite half the time of one each.
            width = batch.num_columns
            values = list(chain.from_iterable(zip(*map(_for_sqlite, batch.columns), strict=True)))
            step = SQLITE_VARIABLES // width * width
            for start in range(0, len(values), step):
                part = values[start : start + step]
                marks = ",".join([f"({','.join('?' * width)})"] * (len(part) // width))
                connection.connection.execute(f"INSERT INTO {target} VALUES {marks}", part)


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
