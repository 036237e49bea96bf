"""From two files to a census's coverage, for the library and the command line."""

import msgspec

from linkage.core.sides import BySide
from linkage.core.stage import Progress
from linkage.coverage.categories import categories_of, stratifier
from linkage.coverage.choices import CoverageChoices
from linkage.coverage.findings import Study
from linkage.coverage.measure import Coverage, measure
from linkage.coverage.totals import read_totals
from linkage.coverage.unreviewed import findings_of, read_answers
from linkage.joining import People, as_people
from linkage.pipeline import link
from linkage.prepare import ids_of, with_fields_proposed
from linkage.spec import Spec


def estimate_coverage(
    census: People,
    survey: People,
    choices: CoverageChoices | None = None,
    *,
    outcomes: "People | None" = None,
    totals: "People | None" = None,
    spec: Spec | None = None,
    progress: Progress = lambda step, done, parts: None,
) -> Coverage:
    """Link a survey to a census, and estimate the census's coverage. Bad input raises `InputError`.

    `outcomes` is a table of follow-up's answers, and `totals` one of the census's own counts.
    """
    choices = choices or CoverageChoices()
    if totals is not None:
        choices = msgspec.structs.replace(choices, totals=read_totals(as_people(totals, "totals")))
    return measure(study_of(census, survey, choices, outcomes, spec, progress), choices)


def study_of(
    census: People,
    survey: People,
    choices: CoverageChoices,
    outcomes: "People | None" = None,
    spec: Spec | None = None,
    progress: Progress = lambda step, done, parts: None,
) -> Study:
    """Link the files, having first refused strata or outcomes that do not fit them."""
    files = BySide(as_people(census, "census"), as_people(survey, "survey"))
    complete = with_fields_proposed(spec or Spec(), files.census, files.survey)
    categories, answers = categories_of(files, complete), []
    for name in choices.by:
        stratifier(categories, name)
    if outcomes is not None:
        ids = ids_of(complete, files.census, files.survey)
        answers = read_answers(as_people(outcomes, "outcomes"), ids, choices.removed)
    result = link(files.census, files.survey, complete, progress=progress)
    return Study(files, result.report.spec, categories, findings_of(result, answers))
