"""The whole engine in one process.

    read → propose roles → standardise → sort      prepare.py
    choose passes → block                          planning.py, blocking.py
    fit the method on a sample                     household/, published/
    weigh the pairs, dropping hopeless ones        search.py
    search wider for the records left over         search.py
    weigh rivals and households, assign            the method again
    apply the cutoffs                              decide.py

stages.py holds the steps; Celery workers run the very same ones.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from os import PathLike
from typing import TYPE_CHECKING, Union

import pyarrow as pa

from linkage import stages
from linkage.blocking import keys
from linkage.blocking.blocks import block, refuse_if_too_many
from linkage.core.store import MemoryStore
from linkage.core.threads import in_threads
from linkage.prepare import prepare
from linkage.reading import SourceTable, as_table
from linkage.results import Result
from linkage.spec import Pass, Spec

if TYPE_CHECKING:
    import pandas as pd

File = Union[SourceTable, "pd.DataFrame", str, PathLike[str]]
Progress = Callable[[str, int, int], None]
"""Called with a step's name, how many of its parts are done, and how many it has."""


def link(
    census: File,
    survey: File,
    spec: Spec | None = None,
    labels: pa.Table | None = None,
    details: bool = True,
    progress: Progress = lambda step, done, parts: None,
) -> Result:
    """Link a survey to a census. Bad input raises `InputError`.

    `labels` are known answers to fit with: the columns census_row, survey_row and match.
    Without `details`, weights are not explained and standardised values not returned.
    """
    store = MemoryStore()
    progress("Reading and standardising", 0, 1)
    stages.begin(store, *_tables(census, survey), spec or Spec(), labels, details)
    del census, survey
    pa.default_memory_pool().release_unused()

    def run(stage: stages.Stage, parts: int, part: int) -> None:
        progress(stage.label, part, parts)
        stage.run(store, part)

    for stage in stages.STAGES:
        parts = stage.parts(store)
        in_threads(partial(run, stage, parts), range(parts))
    return stages.result(store)


def _tables(census: File, survey: File) -> tuple[SourceTable, SourceTable]:
    return as_table(census, "census"), as_table(survey, "survey")


@dataclass(frozen=True)
class Blocking:
    """A complete spec, its passes' pairs, and the keys on offer with their labels.

    A leftover pass is counted as if every record were left over.
    """

    spec: Spec
    counts: tuple[int, ...]
    keys: dict[str, str]
    notes: tuple[str, ...]


def preview_blocking(census: File, survey: File, spec: Spec | None = None) -> Blocking:
    """Propose what the spec leaves open and count each pass's pairs, comparing none."""
    prepared = prepare(*_tables(census, survey), spec or Spec())
    records, complete = prepared.records, stages.with_passes(prepared)

    def count(blocking_pass: Pass) -> int:
        blocks = block(records, blocking_pass.keys)
        if not blocking_pass.leftover:
            refuse_if_too_many(records, blocking_pass, blocks)
        return blocks.pairs

    labels = {key: keys.label(key) for key in keys.available(records)}
    return Blocking(complete, tuple(in_threads(count, complete.passes)), labels, prepared.notes)
