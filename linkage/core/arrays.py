"""Names for the array types that the stages pass to each other.

Records are numbered in four ways: `Rows` and `Positions` here, and `RecordIds` and `Nodes` in the
application. Each takes plain integers, but mypy refuses one numbering where another is expected.
"""

from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

Ints = NDArray[np.integer[Any]]
Floats = NDArray[np.floating[Any]]
Flags = NDArray[np.bool_]
Offset = int | np.int64

if TYPE_CHECKING:

    class _Row(np.integer[Any]): ...

    class _Position(np.integer[Any]): ...

    Rows = NDArray[_Row | np.signedinteger[Any]]
    """Records by their row in the file as it was read."""
    Positions = NDArray[_Position | np.signedinteger[Any]]
    """Records by their place in the canonical order of `Records`."""
else:
    Rows = Positions = Ints

MISSING = -1
"""The code of a blank value, and the level of a comparison that involves one."""


def packed(values: pa.StringArray) -> tuple[Ints, Ints]:
    """The bytes of all values, and the (len(values) + 1,) offsets at which they start."""
    _, offsets, data = values.buffers()
    width: Any = np.int64 if pa.types.is_large_string(values.type) else np.int32
    starts: Ints = np.frombuffer(offsets, width)[values.offset : values.offset + len(values) + 1]
    chars = np.frombuffer(data or b"", np.uint8)
    starts.flags.writeable = chars.flags.writeable = False
    return chars, starts
