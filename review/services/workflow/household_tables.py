"""A household table that is uploaded by itself, and joined to the people already in a project."""

from dataclasses import replace

import msgspec

from linkage.joining import join_households
from linkage.joining.choosing import holds_households_of
from linkage.reading import SourceTable
from review.models import DataFile
from review.services.files import versions

AND = " + "


def joined_to(current: DataFile, upload: SourceTable, columns: tuple[str, ...]) -> SourceTable:
    """The file's people with the upload's households, in place of any that were joined before."""
    people = replace(versions.source_table(current), name=current.name.split(AND)[0], notes=())
    households = upload
    if earlier := people.options.join:
        columns = columns or earlier
        kept = {*earlier, *columns, *current.id_columns}
        stale = [n for n in upload.data.column_names if n in current.columns and n not in kept]
        people = replace(people, data=people.data.drop_columns(stale))
    elif holds_households_of(upload, people):
        people, households = households, people  # The two tables came in the other order.
    table = join_households(people, households, columns)
    options = msgspec.structs.replace(upload.options, join=table.options.join)
    name = f"{people.name[:120]}{AND}{households.name[:120]}"
    return replace(table, name=name, options=options, sheets=upload.sheets, members=upload.members)
