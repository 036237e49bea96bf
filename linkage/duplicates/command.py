"""Deduplication in one process, for the library and the command line."""

from linkage.core.stage import Progress, run_stages
from linkage.core.store import MemoryStore
from linkage.duplicates import stages
from linkage.duplicates.people import Deduplication
from linkage.joining import People, as_people
from linkage.spec import Spec


def dedupe(
    *files: People,
    spec: Spec | None = None,
    details: bool = True,
    progress: Progress = lambda step, done, parts: None,
) -> Deduplication:
    """Find the records that are one person, in one file or several. Bad input raises `InputError`.

    Without `details`, weights are not explained and standardised values not returned.
    """
    store = MemoryStore()
    progress("Reading and standardising", 0, 1)
    tables = [as_people(file, f"file {number}") for number, file in enumerate(files, 1)]
    stages.begin(store, tables, spec or Spec(), details)
    del files, tables
    run_stages(stages.STAGES, store, progress)
    return stages.result(store)
