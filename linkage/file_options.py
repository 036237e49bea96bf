"""The command line's options for reading a census and a survey, and for their ids and roles."""

from argparse import ArgumentParser, Namespace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from linkage.core.sides import SIDES, Side
from linkage.errors import InputError
from linkage.spec import Role, Spec

if TYPE_CHECKING:
    from linkage.reading import ReadOptions, SourceTable

READ_OPTIONS = {
    "encoding": (str, "such as cp1250"),
    "separator": (str, "the character between values"),
    "sheet": (str, "the sheet of a workbook"),
    "header_row": (int, "the row of the column names, from 1; 0 if there is none"),
    "member": (str, "the file within a zip"),
}
ROW_NUMBERS, IGNORE, NO_TABLE = "rows", "ignore", "none"


def add_file_options(command: ArgumentParser) -> None:
    roles = command.add_argument_group(
        "ids and roles",
        "For both files or for one. A key of several columns is written with commas, outermost "
        f"first. The roles are {', '.join(Role)} and {IGNORE}.",
    )
    for prefix in ("", *(f"{side}-" for side in SIDES)):
        roles.add_argument(
            f"--{prefix}id", metavar="COLUMNS", help=f"the id, or “{ROW_NUMBERS}” for row numbers"
        )
        roles.add_argument(
            f"--{prefix}role", action="append", default=[], metavar="ROLE=COLUMN", help="repeatable"
        )
    reading = command.add_argument_group("reading", "Needed only where a file is ambiguous.")
    for side in SIDES:
        for option, (kind, text) in READ_OPTIONS.items():
            flag = f"--{side}-{option.replace('_', '-')}"
            reading.add_argument(flag, type=kind, metavar=option.upper(), help=text)
        reading.add_argument(f"--{side}-codes", action="store_true", help="not their value labels")
        reading.add_argument(
            f"--{side}-households",
            metavar="TABLE",
            help=f"a household table to join: a file, a sheet, a file in the zip or “{NO_TABLE}”",
        )
        reading.add_argument(
            f"--{side}-join", metavar="COLUMNS", help="the people's columns that refer to it"
        )


def add_shared_file_options(command: ArgumentParser) -> None:
    """The options of a command that treats all its files alike."""
    command.add_argument(
        "--id", metavar="COLUMNS", help=f"the id, or “{ROW_NUMBERS}” for row numbers"
    )
    command.add_argument(
        "--role", action="append", default=[], metavar="ROLE=COLUMN", help="repeatable"
    )
    reading = command.add_argument_group("reading", "Needed only where a file is ambiguous.")
    for option, (kind, text) in READ_OPTIONS.items():
        flag = f"--{option.replace('_', '-')}"
        reading.add_argument(flag, type=kind, metavar=option.upper(), help=text)
    command.set_defaults(census_id=None, survey_id=None, census_role=[], survey_role=[])


def read_files(arguments: Namespace) -> "list[SourceTable]":
    from linkage.reading import ReadOptions

    options = ReadOptions(**{option: getattr(arguments, option) for option in READ_OPTIONS})
    return _read_together([(path, options) for path in arguments.files])


def _read_together(files: "list[tuple[Path, ReadOptions]]") -> "list[SourceTable]":
    """The people in each file. Plain text is read while the rest of the engine is imported.

    Ctrl-C and an error in another file must wait for a thread, so no slow file is given to one.
    """
    from concurrent.futures import ThreadPoolExecutor

    from linkage.core.threads import thread_count
    from linkage.reading.formats import is_soon_read, read_table

    pool = ThreadPoolExecutor(thread_count())
    try:
        reads = [partial(read_table, *file) for file in files]
        begun = [
            pool.submit(read).result if is_soon_read(path) else read
            for read, (path, _) in zip(reads, files, strict=True)
        ]
        from linkage.joining import people_from

        return [people_from(first, *file) for first, file in zip(begun, files, strict=True)]
    finally:
        pool.shutdown(cancel_futures=True)


def input_files(arguments: Namespace) -> list[Path]:
    """The files that are read, and so must not be written over."""
    homes = [getattr(arguments, f"{side}_households") for side in SIDES]
    return [arguments.census, arguments.survey, *(Path(name) for name in homes if name)]


def read_sides(arguments: Namespace) -> "list[SourceTable]":
    """The census and the survey, each joined to its household table if it has one."""
    files = [(getattr(arguments, side), _options(arguments, side)) for side in SIDES]
    tables = _read_together(files)
    return [_joined(arguments, side, table) for side, table in zip(SIDES, tables, strict=True)]


def _options(arguments: Namespace, side: Side) -> "ReadOptions":
    from linkage.reading import ReadOptions

    options = {option: getattr(arguments, f"{side}_{option}") for option in READ_OPTIONS}
    options["value_labels"] = not getattr(arguments, f"{side}_codes")
    if _household_file(arguments, side):
        return ReadOptions(**options, households="")
    homes = getattr(arguments, f"{side}_households")
    homes = "" if homes == NO_TABLE else homes
    return ReadOptions(**options, households=homes, join=_join(arguments, side))


def _household_file(arguments: Namespace, side: Side) -> Path | None:
    homes = getattr(arguments, f"{side}_households")
    return Path(homes) if homes and Path(homes).is_file() else None


def _join(arguments: Namespace, side: Side) -> tuple[str, ...]:
    return tuple(filter(None, (getattr(arguments, f"{side}_join") or "").split(",")))


def _joined(arguments: Namespace, side: Side, people: "SourceTable") -> "SourceTable":
    """The people with their household table, if that is a file of its own."""
    from linkage.joining import join_households
    from linkage.reading import ReadOptions, read_table

    if not (homes := _household_file(arguments, side)):
        return people
    own = _options(arguments, side)
    alike = ReadOptions(encoding=own.encoding, value_labels=own.value_labels)
    return join_households(people, read_table(homes, alike), _join(arguments, side))


def with_choices(
    spec: Spec, arguments: Namespace, census: "SourceTable", survey: "SourceTable"
) -> Spec:
    """The spec with its fields, or the proposed ones, changed as the options ask."""
    from linkage.roles import propose_fields
    from linkage.roles.choices import with_role

    fields = spec.fields
    for prefix, sides in (("", SIDES), *((f"{side}_", (side,)) for side in SIDES)):
        chosen_id = getattr(arguments, f"{prefix}id")
        ids = [] if chosen_id is None else [f"{Role.ID}={chosen_id}"]
        for choice in (*ids, *getattr(arguments, f"{prefix}role")):
            role, text = _parsed(choice)
            tables = {side: census if side == "census" else survey for side in sides}
            for side, columns in _columns(text, role, tables).items():
                fields = with_role(fields or propose_fields(census, survey), side, role, columns)
    return msgspec.structs.replace(spec, fields=fields)


def _parsed(choice: str) -> tuple[Role | None, str]:
    name, equals, text = choice.partition("=")
    name = name.strip().lower().replace("-", "_").replace(" ", "_")
    if not equals or name not in (*Role, IGNORE):
        raise InputError(
            f"“{choice}” does not give a role. Write ROLE=COLUMN, as in last_name=family. "
            f"The roles are {', '.join(Role)} and {IGNORE}."
        )
    return None if name == IGNORE else Role(name), text


def _columns(
    text: str, role: Role | None, tables: dict[Side, "SourceTable"]
) -> dict[Side, list[str]]:
    """The columns that an option names, in each of the files that has them."""
    found: dict[Side, list[str]] = {}
    for side, table in tables.items():
        headers = table.data.column_names
        if text in headers:
            found[side] = [text]
        elif not text or (role == Role.ID and text == ROW_NUMBERS):
            found[side] = []
        elif set(names := [name.strip() for name in text.split(",")]) <= set(headers):
            found[side] = names
    if not found:
        holds = (f"{t.name} has {', '.join(t.data.column_names[:20])}." for t in tables.values())
        raise InputError(f"There is no column “{text}”. {' '.join(holds)}")
    return found
