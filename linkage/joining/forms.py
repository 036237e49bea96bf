"""REDCap's exports, in which each repeating form and each event adds rows under a record's id."""

from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from linkage.core.arrays import Flags
from linkage.joining.choosing import facts
from linkage.joining.households import join_households
from linkage.reading import SourceTable
from linkage.standardise.coded import Coded

FORM, INSTANCE, EVENT = "redcap_repeat_instrument", "redcap_repeat_instance", "redcap_event_name"


def one_row_each(table: SourceTable) -> SourceTable:
    """The table without the rows that are further forms about a person, and not people.

    If a repeating form holds the people, the record is their household, and is joined to them.
    """
    headers = {_as_variable(name): name for name in table.data.column_names}
    marks = [headers[name] for name in (EVENT, FORM) if name in headers]
    if not marks or table.options.join:
        return table
    record = table.data.column_names[0]
    forms = Coded.of(pc.binary_join_element_wise(*(table.data[name] for name in marks), " "))
    if len(forms.values) < 2:
        return table
    repeats = np.zeros(len(table.data), bool)
    if INSTANCE in headers:
        repeats = Coded.of(table.data[headers[INSTANCE]]).filled()
    kinds = [forms.codes == code for code in range(len(forms.values))]
    chosen = max(
        kinds, key=lambda rows: (facts(_filled(_rows(table, rows))), not repeats[rows].any())
    )
    roster = bool(repeats[chosen].all())
    if roster:
        kept, used = chosen, chosen | _first_of_each(table, record, ~repeats)
    else:
        # Whoever lacks the chosen event is still a person, by the first row that they have.
        ids = table.data[record]
        lacking = ~np.asarray(pc.is_in(ids, ids.filter(chosen)))
        kept = used = chosen | _first_of_each(table, record, lacking & ~repeats)
    people = _rows(table, kept)
    if roster and (used & ~kept).any():
        homes = _filled(_rows(table, used & ~kept))
        people = join_households(_filled(people), homes, [record])
    if used.all():
        return people
    note = (
        f"{table.name}: rows that hold REDCap's repeating forms or further events, and not "
        f"people, were set aside: {np.count_nonzero(~used):,}."
    )
    return replace(people, notes=(*people.notes, note))


def _as_variable(header: str) -> str:
    """An export with labels heads redcap_repeat_instance as Repeat Instance."""
    return f"redcap_{header.lower().replace(' ', '_').removeprefix('redcap_')}"


def _first_of_each(table: SourceTable, column: str, among: Flags) -> Flags:
    rows = np.flatnonzero(among)
    firsts = np.unique(Coded.of(table.data[column]).codes[rows], return_index=True)[1]
    chosen = np.zeros(len(among), bool)
    chosen[rows[firsts]] = True
    return chosen


def _rows(table: SourceTable, kept: Flags) -> SourceTable:
    numbers = table.first_row + np.arange(len(kept)) if table.rows is None else table.rows
    return replace(table, data=table.data.filter(pa.array(kept)), rows=numbers[kept])


def _filled(table: SourceTable) -> SourceTable:
    """The table without its empty columns."""
    data = table.data
    names = [name for name in data.column_names if pc.any(pc.not_equal(data[name], "")).as_py()]
    return replace(table, data=data.select(names))
