"""The whole method, run in one process. Celery workers run the same stages, from stages.py.

Fellegi and Sunter's (1969) method gives each pair of a census record and a survey record a
weight: the log of how much likelier its agreements are for one person than for two.

1. Prepare (prepare/). Propose each column's role, standardise the values, and sort both files
   by household and content, so that the order of their rows changes nothing. Find each file's
   duplicates (duplicates/), and set the sure copies aside, so that a person is linked once.
2. Plan and block (blocking/). There are too many pairs to compare, so choose a few passes, and
   take only the pairs that agree on every key of one of them.
3. Fit (methods/). Estimate by EM, on a sample, how often each field agrees among matches (m) and
   among non-matches (u). No known answers are needed, but any that are given are used.
4. Score (blocking/weighing.py). Weigh each pair by itself, and drop those far too light to matter.
5. Score the leftovers. Block and weigh again, with wider passes, the records with no sure partner.
6. Resolve (the method's `resolve`). Weigh each pair against its records' other candidates and by
   the rest of its household, assign one to one, and flag ties and duplicates for clerks.
   The spec's rules (rules/) are known to the rivals, and have the last word.
7. Report (reporting.py). Propose the UPPER and LOWER cutoffs that meet the spec's error targets,
   and explain each weight term by term.

`decisions` (deciding/rule.py) then applies the cutoffs: a pair above UPPER is a link, one below
LOWER is a non-link, and one between them is a possible link, which goes to a clerk.
"""

from dataclasses import dataclass

import msgspec
import pyarrow as pa

from linkage import stages
from linkage.blocking import keys
from linkage.blocking.blocks import block, refuse_if_too_many
from linkage.core.stage import Progress, run_stages
from linkage.core.store import MemoryStore
from linkage.core.threads import in_threads
from linkage.duplicates.files import stack
from linkage.duplicates.planning import propose_passes
from linkage.joining import People, as_people
from linkage.prepare import Prepared, prepare
from linkage.reading import SourceTable
from linkage.results import Result
from linkage.rules.conditions import count_pairs
from linkage.spec import Pass, Spec


def link(
    census: People,
    survey: People,
    spec: Spec | None = None,
    labels: pa.Table | None = None,
    details: bool = True,
    progress: Progress = lambda step, done, parts: None,
) -> Result:
    """Link a survey to a census. Bad input raises `InputError`.

    Either may be a pair: a table of people and a table of their households.
    `labels` are known answers to fit with: the columns census_row, survey_row and match.
    Without `details`, weights are not explained and standardised values not returned.
    """
    store = MemoryStore()
    progress("Reading", 0, 1)
    stages.begin(
        store,
        as_people(census, "census"),
        as_people(survey, "survey"),
        spec or Spec(),
        labels,
        details,
    )
    del census, survey
    run_stages(stages.STAGES, store, progress)
    return stages.result(store)


@dataclass(frozen=True)
class Blocking:
    """A complete spec, its passes' pairs, and the keys on offer with their labels.

    A leftover pass is counted as if every record were left over. `rule_counts` has the pairs that
    each rule fires on.
    """

    spec: Spec
    counts: tuple[int, ...]
    keys: dict[str, str]
    notes: tuple[str, ...]
    rule_counts: tuple[int, ...] = ()


def preview_blocking(census: People, survey: People, spec: Spec | None = None) -> Blocking:
    """Propose what the spec leaves open and count each pass's pairs, comparing none."""
    tables = as_people(census, "census"), as_people(survey, "survey")
    return preview_prepared(prepare(*tables, spec or Spec()))


def preview_prepared(prepared: Prepared) -> Blocking:
    """The same for files that are prepared already."""
    return _counted(prepared, stages.with_passes(prepared))


def preview_duplicates(table: SourceTable, spec: Spec) -> Blocking:
    """The same for a search for one file's duplicates."""
    prepared = stack([table], spec).prepared
    passes = prepared.spec.passes or propose_passes(prepared.records)
    ordered = tuple(sorted(passes, key=lambda each: each.leftover))
    return _counted(prepared, msgspec.structs.replace(prepared.spec, passes=ordered), alone=True)


def _counted(prepared: Prepared, complete: Spec, alone: bool = False) -> Blocking:
    records = prepared.records

    def count(blocking_pass: Pass) -> int:
        blocks = block(records, blocking_pass.keys)
        if not blocking_pass.leftover:
            refuse_if_too_many(records, blocking_pass, blocks)
        # A file against itself has each pair twice, and each record with itself.
        return (blocks.pairs - int((blocks.size > 0).sum())) // 2 if alone else blocks.pairs

    labels = {key: keys.label(key) for key in keys.available(records)}
    counts = tuple(in_threads(count, complete.passes))
    ruled = count_pairs(prepared.conditions, records, complete.passes)
    return Blocking(complete, counts, labels, prepared.notes, ruled)
