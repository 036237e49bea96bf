"""The commands that need no database. Each imports what it uses only when it runs."""

import argparse
import gc
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NoReturn, get_args

import msgspec

from linkage import coverage_command
from linkage.errors import IdError, InputError
from linkage.file_options import (
    add_file_options,
    add_shared_file_options,
    input_files,
    read_files,
    read_sides,
    with_choices,
)
from linkage.spec import MethodName, Spec

if TYPE_CHECKING:
    from linkage.reading import SourceTable

COMMANDS = {
    "link": "Link a survey file to a census file and write the decisions.",
    "dedupe": "Find the records that are one person, in one file or several.",
    "coverage": "Link a survey to a census, and estimate the census's undercount.",
    "compare": "Compare the linkage methods on files whose true links are known.",
    "distances": "Work out string distances and name grades for pairs of names.",
    "simulate": "Write invented census, survey and truth files.",
}
ID_ADVICE = " Choose with {}: a column, several, or “rows”."


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}. See “{self.prog} --help”.")


def parser() -> Parser:
    top = Parser(prog="hearthlink")
    commands = top.add_subparsers(dest="command", required=True)
    link, dedupe, coverage, compare, distances, simulate = (
        commands.add_parser(name, help=text, description=text) for name, text in COMMANDS.items()
    )
    for command in (link, coverage, compare):
        command.add_argument("census", type=Path)
        command.add_argument("survey", type=Path)
    for command in (link, dedupe, coverage, compare):
        command.add_argument("--spec", type=Path, help="a saved spec: roles, passes and targets")
    for command in (link, dedupe, coverage, distances):
        command.add_argument(
            "--out", type=Path, required=True, help="the file to write; its ending sets the format"
        )
    link.add_argument("--method", choices=get_args(MethodName), help="default: household")
    link.add_argument(
        "--all-rows", action="store_true", help="give every row of a linked person their link"
    )
    link.add_argument("--with-fields", action="store_true", help="add both files' own columns")
    link.add_argument(
        "--save-spec", type=Path, metavar="FILE", help="write the spec, even if the run is refused"
    )
    link.add_argument("--labels", type=Path, metavar="FILE", help="known answers to fit with")
    add_file_options(link)
    link.set_defaults(run=_link, id_options="--census-id or --survey-id")

    dedupe.add_argument("files", type=Path, nargs="+", metavar="file")
    dedupe.add_argument("--pairs", type=Path, metavar="FILE", help="write the doubtful pairs")
    dedupe.add_argument(
        "--save-spec", type=Path, metavar="FILE", help="write the spec that was used"
    )
    add_shared_file_options(dedupe)
    dedupe.set_defaults(run=_dedupe, id_options="--id")

    coverage_command.add_options(coverage)
    coverage.set_defaults(run=_coverage, id_options="--census-id or --survey-id")

    compare.add_argument("truth", type=Path, help="the true links: census_id, survey_id")
    compare.set_defaults(run=_compare)

    distances.add_argument("pairs", type=Path)
    distances.add_argument("--columns", nargs=2, default=("a", "b"), metavar=("A", "B"))
    distances.add_argument("--names", choices=("first", "last"), help="default: grade as both")
    distances.set_defaults(run=_distances)

    simulate.add_argument("directory", type=Path)
    simulate.add_argument("--people", type=int, default=12_000, help="survey records, about")
    simulate.add_argument("--census-people", type=int, help="census records, about")
    simulate.add_argument(
        "--country", action="store_true", help="nested codes, movers, weights and duplicates"
    )
    simulate.add_argument("--seed", type=int, default=1)
    simulate.set_defaults(run=_simulate)
    return top


def main(argv: Sequence[str]) -> int:
    # Importing numba makes many objects and no garbage: collecting costs a fifth of a small run.
    gc.disable()
    try:
        arguments = parser().parse_args(argv)
        arguments.run(arguments)
    except InputError as error:
        choosable = isinstance(error, IdError) and hasattr(arguments, "id")
        advice = ID_ADVICE.format(arguments.id_options) if choosable else ""
        _say(f"hearthlink: {error}{advice}")
        return 1
    except OSError as error:
        _say(f"hearthlink: {error.filename or 'a file'}: {error.strerror or error}.")
        return 1
    except KeyboardInterrupt:
        _say("hearthlink: stopped.")
        return 130
    finally:
        gc.freeze()
        gc.enable()
    return 0


def _say(message: str) -> None:
    print("\r\x1b[K" * sys.stderr.isatty() + message, file=sys.stderr)


def _show_progress(step: str, done: int, parts: int) -> None:
    if sys.stderr.isatty():
        share = f" {done / parts:.0%}" if parts > 1 else ""
        print(f"\r\x1b[K{step}…{share}", end="", file=sys.stderr, flush=True)


def _spec(arguments: argparse.Namespace) -> Spec:
    return Spec.from_json(arguments.spec.read_bytes()) if arguments.spec else Spec()


def _link(arguments: argparse.Namespace) -> None:
    from linkage.writing import formats

    spec, files = _spec(arguments), input_files(arguments)
    if arguments.method:
        spec = msgspec.structs.replace(spec, method=arguments.method)
    formats.check_destination(arguments.out)
    formats.refuse_to_overwrite(arguments.out, *files, arguments.labels, arguments.spec)
    if arguments.save_spec:
        formats.check_place(arguments.save_spec)
        formats.refuse_to_overwrite(arguments.save_spec, *files, arguments.labels, arguments.out)
    _show_progress("Reading", 0, 1)
    _link_tables(arguments, spec, read_sides(arguments))


def _link_tables(arguments: argparse.Namespace, spec: Spec, tables: "list[SourceTable]") -> None:
    import numpy as np

    from linkage.deciding.rule import ROW_COLUMNS, Status, decisions_table
    from linkage.pipeline import link
    from linkage.prepare import ids_of, with_fields_proposed
    from linkage.reading import read_table
    from linkage.roles import propose_fields
    from linkage.writing.formats import with_fields, write_bytes, write_table

    spec = with_choices(spec, arguments, *tables)
    if tables[0].data.equals(tables[1].data):
        _say("Warning: The census and the survey are the same file. Was one chosen twice?")
    if arguments.save_spec:
        # If the run is refused, the proposal is there to be corrected.
        proposal = msgspec.structs.replace(spec, fields=spec.fields or propose_fields(*tables))
        write_bytes(proposal.to_json(), arguments.save_spec)
    labels = None
    if arguments.labels:
        from linkage.methods.labels import read_labels

        spec = with_fields_proposed(spec, *tables)
        ids = ids_of(spec, *tables)
        labels = read_labels(read_table(arguments.labels), ids.census, ids.survey)
    originals = [table.data for table in tables] if arguments.with_fields else []
    # Handing the tables over lets the engine free them once they are standardised.
    result = link(tables.pop(0), tables.pop(), spec, labels, details=False, progress=_show_progress)
    _show_progress("Writing", 0, 1)
    report, table = result.report, decisions_table(result, all_rows=arguments.all_rows)
    if arguments.save_spec:
        write_bytes(report.spec.to_json(), arguments.save_spec)
    if arguments.with_fields:
        notes = write_table(with_fields(table, *originals), arguments.out)
    else:
        notes = write_table(table.drop_columns(ROW_COLUMNS), arguments.out)

    for note in (*report.notes, *notes):
        _say(f"Note: {note}")
    for warning in report.warnings:
        _say(f"Warning: {warning}")
    lost = "not estimated" if report.lost_to_blocking is None else f"{report.lost_to_blocking:,.0f}"
    counts = np.bincount(table["decision"].combine_chunks().indices, minlength=len(Status))
    _say(
        f"{counts[Status.LINK]:,} links and {counts[Status.POSSIBLE]:,} possible links "
        f"(UPPER {report.cutoffs.upper:.2f}, LOWER {report.cutoffs.lower:.2f}) among "
        f"{len(result.census):,} census and {len(result.survey):,} survey records. "
        f"Matches estimated to lie outside the blocking passes: {lost}."
    )


def _dedupe(arguments: argparse.Namespace) -> None:
    from linkage.writing import formats

    spec, others = _spec(arguments), [*arguments.files]
    for out in filter(None, (arguments.out, arguments.pairs)):
        formats.check_destination(out)
        formats.refuse_to_overwrite(out, *others, arguments.spec)
        others.append(out)
    if arguments.save_spec:
        formats.check_place(arguments.save_spec)
        formats.refuse_to_overwrite(arguments.save_spec, *others)
    _show_progress("Reading", 0, 1)
    _dedupe_tables(arguments, spec, read_files(arguments))


def _dedupe_tables(arguments: argparse.Namespace, spec: Spec, tables: "list[SourceTable]") -> None:
    import numpy as np

    from linkage.duplicates.command import dedupe
    from linkage.duplicates.people import doubtful_table, people, people_table
    from linkage.writing import formats

    spec = with_choices(spec, arguments, tables[0], tables[-1])
    result = dedupe(*tables, spec=spec, details=False, progress=_show_progress)
    _show_progress("Writing", 0, 1)
    report, found = result.report, people(result)
    keys = ("id", "person", "first_person", "second_person")
    notes = formats.write_table(people_table(result, found), arguments.out, keys=keys)
    if arguments.pairs:
        notes += formats.write_table(doubtful_table(result, found), arguments.pairs, keys=keys)
    if arguments.save_spec:
        formats.write_bytes(report.spec.to_json(), arguments.save_spec)

    for note in (*report.notes, *dict.fromkeys(notes)):
        _say(f"Note: {note}")
    for warning in report.warnings:
        _say(f"Warning: {warning}")
    sizes = np.bincount(found.standing)
    _say(
        f"{np.count_nonzero(sizes):,} people among {len(result.records):,} records, of whom "
        f"{np.sum(sizes > 1):,} have more than one, and {len(found.doubtful):,} doubtful pairs "
        f"(UPPER {report.cutoffs.upper:.2f}, LOWER {report.cutoffs.lower:.2f})."
    )


def _coverage(arguments: argparse.Namespace) -> None:
    for line in coverage_command.run(arguments, _spec(arguments), _show_progress):
        _say(line)


def _compare(arguments: argparse.Namespace) -> None:
    from linkage.compare import compare_methods

    files = arguments.census, arguments.survey, arguments.truth
    comparison = compare_methods(*files, _spec(arguments), progress=_show_progress)
    _say(f"Compared {len(comparison.rows)} methods.")
    print(comparison)


def _distances(arguments: argparse.Namespace) -> None:
    from linkage.names.command import write_distances

    for note in write_distances(
        arguments.pairs, arguments.out, tuple(arguments.columns), arguments.names
    ):
        _say(f"Note: {note}")


def _simulate(arguments: argparse.Namespace) -> None:
    from linkage.simulate import simulate

    names = simulate(
        arguments.directory,
        people=arguments.people,
        census_people=arguments.census_people,
        seed=arguments.seed,
        country=arguments.country,
    )
    _say(f"Wrote {', '.join(names)} in {arguments.directory}.")
