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
    # Neither dictionaries nor the range of texts in no order are worth their time after zstd.
    numbers = [field.name for field in schema if is_number(field.type)]
    with pyarrow.parquet.ParquetWriter(
        path, schema, compression="zstd", use_dictionary=False, write_statistics=numbers
    ) as writer:
        for batch in rows:
            writer.write_batch(batch.cast(schema))
    return ()


def _plain(kind: pa.DataType) -> pa.DataType:
    return kind.value_type if pa.types.is_dictionary(kind) else kind
