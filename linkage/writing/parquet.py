"""Write a table as Parquet."""

from collections.abc import Sequence
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet


def write_parquet(rows: pa.RecordBatchReader, path: Path, about: Sequence[str]) -> tuple[str, ...]:
    schema = pa.schema(
        [(field.name, _plain(field.type)) for field in rows.schema], {"about": "\n".join(about)}
    )
    with pyarrow.parquet.ParquetWriter(path, schema, compression="zstd") as writer:
        for batch in rows:
            writer.write_batch(batch.cast(schema))
    return ()


def _plain(kind: pa.DataType) -> pa.DataType:
    return kind.value_type if pa.types.is_dictionary(kind) else kind
