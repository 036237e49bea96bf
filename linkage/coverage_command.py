"""`hearthlink coverage`. It imports what it uses only when it runs."""

from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Iterator
from pathlib import Path

from msgspec.structs import replace

from linkage.coverage.choices import AGE_BANDS, CoverageChoices
from linkage.errors import InputError
from linkage.file_options import add_file_options, input_files, read_sides, with_choices
from linkage.spec import Role, Spec

FURTHER_TABLES = {
    "content_error": "write how far the files agree on each category",
    "household_rates": "write households' match rates",
    "coverage_sample": "write the records of the two samples",
}
NO_COLUMN = "none"
UNWEIGHTED = "No weights were used. If the survey has design weights, name them with --weight."


def add_options(command: ArgumentParser) -> None:
    add = command.add_argument
    add("--by", nargs="+", action="extend", default=[], metavar="COLUMN", help="the strata")
    add("--age-bands", nargs="+", type=int, default=AGE_BANDS, metavar="AGE", help="first ages")
    add("--procedure", choices=tuple("ABC"), type=str.upper, help="default: the best possible")
    add("--weight", metavar="COLUMN", help=f"the survey's design weights, or “{NO_COLUMN}”")
    add("--cluster-weight", default="", metavar="COLUMN", help="where households were subsampled")
    add("--design-strata", metavar="COLUMN", help="the strata within which clusters were drawn")
    add("--census-count", choices=("file", "clusters"), help="default: settled from the weights")
    add("--totals", type=Path, metavar="FILE", help="the census's own counts, by stratum")
    add("--outcomes", type=Path, metavar="FILE", help="the answers of field follow-up")
    add("--mover", action="append", default=[], metavar="CODE=STATUS", help="repeatable")
    for name, text in FURTHER_TABLES.items():
        add(f"--{name.replace('_', '-')}", type=Path, metavar="FILE", help=text)
    add_file_options(command)


def run(
    arguments: Namespace, spec: Spec, progress: Callable[[str, int, int], None]
) -> Iterator[str]:
    """Write the tables, and yield the lines to tell the user."""
    from linkage.estimating import estimate_coverage
    from linkage.prepare import with_fields_proposed
    from linkage.writing import formats

    wanted = {name: path for name in FURTHER_TABLES if (path := getattr(arguments, name))}
    wanted["coverage"] = arguments.out
    taken = [*input_files(arguments), arguments.spec, arguments.outcomes, arguments.totals]
    for path in wanted.values():
        formats.check_destination(path)
        formats.refuse_to_overwrite(path, *taken)
        taken.append(path)
    progress("Reading", 0, 1)
    census, survey = read_sides(arguments)
    spec = with_fields_proposed(with_choices(spec, arguments, census, survey), census, survey)
    unweighted = arguments.weight == NO_COLUMN and NO_COLUMN not in survey.data.column_names
    choices = CoverageChoices(
        by=tuple(arguments.by),
        age_bands=tuple(arguments.age_bands),
        procedure=arguments.procedure,
        weight="" if unweighted else arguments.weight,
        cluster_weight=arguments.cluster_weight,
        design_strata=arguments.design_strata,
        census_count=arguments.census_count,
    )
    found = estimate_coverage(
        census,
        survey,
        choices,
        outcomes=arguments.outcomes,
        totals=arguments.totals,
        spec=_with_movers_paired(spec, arguments.mover),
        progress=progress,
    )
    for name, path in wanted.items():
        yield from (f"Note: {note}" for note in formats.write_table(getattr(found, name), path))
    yield from (f"Warning: {warning}" for warning in found.treatment.warnings)
    total, treated = found.total, found.treatment
    if total["undercount"] is None:
        return
    error = total["undercount_error"]
    yield (
        f"Net undercount {total['undercount']:.2%}"
        + (f" (standard error {error:.2%})" if error is not None else "")
        + (f" by procedure {total['procedure']}" if treated.procedure else "")
        + f": a population of {total['population']:,.0f} against a census count of "
        f"{total['census']:,.0f}" + " in the sampled clusters" * (treated.basis == "sample") + "."
    )
    yield f"The survey's weights are “{treated.weight}”." if treated.weight else UNWEIGHTED
    if found.reach and (treated.unconfirmed or treated.possible or treated.unresolved):
        yield (
            f"Unlinked census records with no outcome ({treated.unconfirmed:,}) count as correct. "
            f"Review and follow-up could move the figure to between {found.reach[0]:.2%} and "
            f"{found.reach[1]:.2%}."
        )


def _with_movers_paired(spec: Spec, pairs: list[str]) -> Spec:
    from linkage.standardise.movers import mover_of

    if not pairs:
        return spec
    recode = tuple((code, status) for code, _, status in (each.rpartition("=") for each in pairs))
    if any(not code or mover_of(status) < 0 for code, status in recode):
        raise InputError(
            "--mover takes a code and non-mover, out-mover, in-mover or out-of-scope, as in "
            "--mover 1=non-mover."
        )
    if not (source := spec.source(Role.MOVER_STATUS, "survey")):
        raise InputError("Name the column of mover statuses: --survey-role mover_status=COLUMN.")
    paired = replace(source, recode=source.recode + recode)
    fields = (replace(f, survey=paired) if f.survey is source else f for f in spec.fields)
    return replace(spec, fields=tuple(fields))
