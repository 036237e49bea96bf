"""Reading the files that offices have into tables of text."""

from linkage.reading.formats import Readable, as_table, read_table
from linkage.reading.table import ReadOptions, SourceTable, record_ids

__all__ = ["ReadOptions", "Readable", "SourceTable", "as_table", "read_table", "record_ids"]
