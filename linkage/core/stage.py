"""A stage of a run, and running stages in one process."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from linkage.core.store import Store
from linkage.core.threads import in_threads

UNSHARDED = 4_000  # So few records are done sooner in one piece.
SHARDS, USUAL_SHARD, LARGEST_SHARD = 8, 25_000, 250_000
"""Up to SHARDS shards are of the usual size. Then they grow, as each has a cost of its own."""

Progress = Callable[[str, int, int], None]
"""Called with a step's name, how many of its parts are done, and how many it has."""


@dataclass(frozen=True)
class Stage:
    """Work in independent parts. It is the last to read the tables that fit its `spends`."""

    name: str
    label: str
    run: Callable[[Store, int], None]
    parts: Callable[[Store], int] = lambda store: 1
    spends: tuple[str, ...] = ()


def shard_count(records: int) -> int:
    """How many shards to cut the records into: one, or an even number."""
    size = int(np.clip(records // SHARDS, USUAL_SHARD, LARGEST_SHARD))
    return 1 if records <= UNSHARDED else 2 * max(1, round(records / size / 2))


def run_stages(
    stages: Sequence[Stage], store: Store, progress: Progress = lambda step, done, parts: None
) -> None:
    """Run the stages in order, each with its parts in threads."""

    def run(stage: Stage, parts: int, part: int) -> None:
        progress(stage.label, part, parts)
        stage.run(store, part)

    for stage in stages:
        parts = stage.parts(store)
        in_threads(partial(run, stage, parts), range(parts))
        for pattern in stage.spends:
            store.release(pattern)
