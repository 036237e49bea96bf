"""A manager's choices about a file's columns, which carry over to its next version."""

from collections.abc import Mapping
from typing import cast

import msgspec
import pyarrow as pa
from msgspec.structs import replace

from linkage.core.sides import Side
from linkage.spec import Rule, Source, Spec
from review.models import DataFile, Project
from review.services.files import versions
from review.services.files.equivalence import Orders, order_after


def date_orders(current: DataFile) -> Orders:
    """The orders that were given for the dates of a side's present version."""
    sources = (field[_side(current)] for field in _chosen(current).fields)
    return {source.column: source.date_order for source in sources if source and source.date_order}


def follow(project: Project, current: DataFile, data: pa.Table, shared: Mapping[str, str]) -> None:
    """Carry the choices over to a replacement. `shared` has its columns' present headings.

    Call it under the project's lock. A date order that the new dates belie is given up.
    """
    spec, old = _chosen(current), versions.source_table(current).data
    headings = {was: name for name, was in shared.items()}

    def followed(source: Source) -> Source:
        if name := headings.get(source.column):
            order = order_after(data[name], old[source.column], source.date_order)
            source = replace(source, column=name, date_order=order)
        within = source.within and tuple(headings.get(outer, outer) for outer in source.within)
        return replace(source, within=within)

    def followed_rule(rule: Rule) -> Rule:
        source = followed(Source(rule[_side(current)]))
        return replace(rule, **{current.side: source.column})

    fields = tuple(
        replace(field, **{current.side: followed(source)})
        if (source := field[_side(current)])
        else field
        for field in spec.fields
    )
    rules = tuple(map(followed_rule, spec.rules))
    if (fields, rules) != (spec.fields, spec.rules):
        project.spec = msgspec.to_builtins(replace(spec, fields=fields, rules=rules))
        project.save(update_fields=["spec"])


def _side(datafile: DataFile) -> Side:
    return cast(Side, datafile.side)


def _chosen(datafile: DataFile) -> Spec:
    """The spec as it is stored now: a job's own copy of the project may be older."""
    stored = Project.objects.values_list("spec", flat=True).get(pk=datafile.project_id)
    return msgspec.convert(stored, Spec)
