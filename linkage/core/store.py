"""Where the stages leave their work for each other: any place that can keep Arrow tables.

A run that an upgrade interrupts starts again, so the shapes of what is kept may change freely.
"""

import fnmatch
from typing import Any, Protocol, TypeVar

import msgspec
import numpy as np
import pyarrow as pa

Kept = TypeVar("Kept")
WORTH_RETURNING = 50 * 2**20
"""Bytes. Less is left with the allocator, since the system is slow to give memory out again."""


class Store(Protocol):
    def save(self, name: str, table: pa.Table) -> None: ...

    def load(self, name: str) -> pa.Table: ...

    def release(self, pattern: str) -> None:
        """No later stage reads the tables whose names fit a pattern such as `blocks-*`."""


class MemoryStore:
    """The store of a run in one process."""

    def __init__(self) -> None:
        self.tables: dict[str, pa.Table] = {}

    def save(self, name: str, table: pa.Table) -> None:
        self.tables[name] = table

    def load(self, name: str) -> pa.Table:
        return self.tables[name]

    def release(self, pattern: str) -> None:
        freed = sum(self.tables.pop(name).nbytes for name in fnmatch.filter(self.tables, pattern))
        if freed > WORTH_RETURNING:
            give_back_memory()


def give_back_memory() -> None:
    """Return freed memory to the system. NumPy and Arrow each keep theirs otherwise."""
    pa.default_memory_pool().release_unused()
    pa.system_memory_pool().release_unused()


def keep(store: Store, name: str, value: object) -> None:
    """Save dataclasses as one row: their structure as MessagePack, and a cell for each array."""
    cells: list[pa.Array] = []
    numbers: dict[int, int] = {}

    def set_aside(array: np.ndarray | np.generic | pa.Array) -> object:
        if isinstance(array, np.generic):
            return array.item()
        if id(array) not in numbers:
            numbers[id(array)] = len(cells)
            raw = array if isinstance(array, pa.Array) else array.ravel().view(np.uint8)
            cells.append(pa.LargeListArray.from_arrays([0, len(raw)], raw))
        form = () if isinstance(array, pa.Array) else (array.dtype.str, array.shape)
        return numbers[id(array)], *form

    structure = msgspec.msgpack.encode(value, enc_hook=set_aside)
    names = [*map(str, range(len(cells))), "structure"]
    store.save(name, pa.table([*cells, pa.array([structure])], names))


def fetch(store: Store, name: str, kind: type[Kept]) -> Kept:
    """Load what `keep` saved. Its arrays are read-only views of the table."""
    table = store.load(name)

    def take_up(_: type, place: list[Any]) -> np.ndarray | pa.Array:
        values = table.column(place[0]).chunk(0).values
        return values.to_numpy().view(place[1]).reshape(place[2]) if place[1:] else values

    return msgspec.msgpack.decode(table["structure"][0].as_py(), type=kind, dec_hook=take_up)


def frozen(value: Kept, kind: type[Kept]) -> Kept:
    """`value` with read-only arrays, as `fetch` gives it, so that numba compiles kernels once."""
    store = MemoryStore()
    keep(store, "", value)
    return fetch(store, "", kind)
