"""The application's two ways to number records, beside the engine's `Rows` and `Positions`."""

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:

    class _RecordId(np.integer[Any]): ...

    class _Node(np.integer[Any]): ...

    RecordIds = NDArray[_RecordId | np.signedinteger[Any]]
    """Records by the primary key of their `Record`, which outlasts versions and runs."""
    Nodes = NDArray[_Node | np.signedinteger[Any]]
    """Records by their number in one run's index: the census rows, then the survey rows."""
else:
    RecordIds = Nodes = NDArray[np.integer[Any]]
