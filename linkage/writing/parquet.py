"""Write a table as Parquet."""

from collections.abc import Sequence
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet

from linkage.writing.columns import is_number


def write_parquet(rows: pa.RecordBatchReader, path: Path, about: Sequence[str]) -> tuple[str, ...]:
    schema = pa.schema(
        [(field.name, _plain(field.type)) for field in rows.schema], {"about": "\n".join(about)}
    )
    # The least and greatest text of rows in no order help no reader, and are slow to find.
    numbers = [field.name for field in schema if is_number(field.type)]
    with pyarrow.parquet.ParquetWriter(
        path, schema, compression="zstd", write_statistics=numbers
    ) as writer:
        for batch in rows:
            writer.write_batch(batch.cast(schema))
    return ()


def _plain(kind: pa.DataType) -> pa.DataType:
    return kind.value_type if pa.types.is_dictionary(kind) else kind
