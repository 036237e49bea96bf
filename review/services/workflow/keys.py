"""A project's keys. Cases rest on them, so once it has run only a manager changes them."""

from collections.abc import Sequence

from msgspec.structs import replace

from linkage.core.sides import SIDES, BySide, Side
from linkage.roles.choices import with_role
from linkage.roles.stated import with_households_stated
from linkage.spec import Field, Role, Source, Spec
from review.models import DataFile, Project, Run
from review.services.files import version_diff, versions
from review.services.runs import results

GROUPING_ROLES = (Role.HOUSEHOLD, Role.CLUSTER)


def with_ids(fields: Sequence[Field], datafiles: BySide[DataFile]) -> tuple[Field, ...]:
    """The fields, with the ids under which the files' records are stored."""
    fields = [Field("id", Role.ID), *(field for field in fields if field.role != Role.ID)]
    for side in SIDES:
        if datafiles[side].id_columns:
            fields = with_role(fields, side, Role.ID, datafiles[side].id_columns)
    return tuple(field for field in fields if field.census or field.survey)


def as_last_run(
    project: Project, fields: Sequence[Field], datafiles: BySide[DataFile], chosen: bool
) -> tuple[Field, ...]:
    """The fields, with the households and clusters of the project's last run.

    Of fields that a manager has `chosen`, only a household that they leave open is filled in.
    """
    run = project.runs.exclude(state=Run.State.ABANDONED).order_by("number").last()
    if run is None:
        return tuple(fields)
    used = results.report_of(run).spec if run.finished else results.spec_of(run)
    if not used.fields:
        return tuple(fields)
    tables = (versions.source_table(run.files[side]) for side in SIDES)
    used = Spec(fields=with_households_stated(used.fields, *tables))
    for side in SIDES:
        for role in GROUPING_ROLES:
            then, now = used.source(role, side), Spec(fields=tuple(fields)).source(role, side)
            if then is None:
                # A key that the run did without is taken up only if its columns are new.
                if now and not chosen and set(now.columns) <= set(run.files[side].columns):
                    fields = with_role(fields, side, role, ())
            elif then := _as_headed_now(then, run.files[side], datafiles[side]):
                if not chosen:
                    fields = with_key(fields, side, role, then)
                elif now and (role, now.column, now.within) == (Role.HOUSEHOLD, then.column, None):
                    fields = with_key(fields, side, role, replace(now, within=then.within))
    return tuple(fields)


def _as_headed_now(key: Source, earlier: DataFile, later: DataFile) -> Source | None:
    """The key under a later version's headings, unless that has lost any of its columns."""
    if set(key.columns) <= set(later.columns):
        return key
    names = {was: name for name, was in version_diff.earlier_headings(earlier, later).items()}
    if not names.keys() >= set(key.columns):
        return None
    within = key.within and tuple(names[column] for column in key.within)
    return replace(key, column=names[key.column], within=within)


def with_key(fields: Sequence[Field], side: Side, role: Role, key: Source) -> tuple[Field, ...]:
    """The fields, with one file's household or cluster exactly as it is given."""
    return tuple(
        replace(field, **{side: key}) if field.role == role else field
        for field in with_role(fields, side, role, key.columns)
    )
