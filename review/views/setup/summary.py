"""The page that a new user glances at before pressing Run."""

from dataclasses import dataclass
from itertools import product

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_POST
from msgspec.structs import replace

from linkage.blocking.keys import describe
from linkage.core.role import DESIGN_ROLES, FURTHER_NAME_ROLES, KEY_ROLES
from linkage.core.sides import SIDES
from linkage.methods.published.catalogue import DESCRIPTIONS
from linkage.profile import ColumnProfile
from linkage.roles import is_guess
from linkage.spec import Field, Pass, Role
from linkage.standardise.checks import FOUND_IN_ADDRESSES, key_of
from linkage.standardise.movers import UNREADABLE
from linkage.standardise.reading import ADDRESS_ROLES, DATE_ROLES, NAME_ROLES
from review.models import Project
from review.services.workflow import setup, starting
from review.views.access import Request, manager_required
from review.views.setup.columns import DATE_ORDERS
from review.views.setup.frame import checked, field_label, show
from review.views.setup.keys import key_rows
from review.views.setup.movers import statuses
from review.views.stale import unless_stale

_STANDS_IN_FOR: dict[Role, set[str]] = {
    **{role: {*NAME_ROLES} for role in (Role.FULL_NAME, *FURTHER_NAME_ROLES)},
    **{role: {*FOUND_IN_ADDRESSES, *ADDRESS_ROLES} for role in (Role.ADDRESS, Role.OTHER_ADDRESS)},
    Role.SECOND_SURNAME: {"second_surname"},
    Role.OTHER_POSTCODE: {"postcode"},
    Role.OTHER_PHONE: {"phone"},
    **{role: {"birth_date", "age"} for role in DATE_ROLES},
}


@dataclass(frozen=True)
class FieldRow:
    field: Field
    label: str
    columns: list[ColumnProfile | None]
    used: bool
    coded_differently: bool
    guessed: bool

    @property
    def design(self) -> bool:
        return self.field.role in DESIGN_ROLES

    @property
    def mover_statuses(self) -> list[int]:
        source, column = self.field.survey, self.columns[-1]
        wanted = self.field.role == Role.MOVER_STATUS
        return statuses(source, column) if wanted and source and column else []

    @property
    def unreadable(self) -> bool:
        return UNREADABLE in self.mover_statuses


@manager_required
@checked
def summary(request: Request, project: Project, check: setup.Check) -> HttpResponse:
    profiles = {side: {c.name: c for c in check.profile[side]} for side in check.sides}
    rows, proposed = [], not setup.chosen_spec(project).fields
    for field in check.spec.fields:
        sources = {side: field[side] for side in check.sides}
        columns = [
            profiles[side].pop(source.column, None) if source else None
            for side, source in sources.items()
        ]
        keys = _STANDS_IN_FOR.get(field.role, {key_of(field)})
        used = bool(check.profile.problem or keys & set(check.profile.compared))
        differently = key_of(field) in check.profile.coded_differently
        guessed = proposed and any(is_guess(c.name, field.role) for c in columns if c)
        if field.role not in KEY_ROLES:
            rows.append(FieldRow(field, field_label(field), columns, used, differently, guessed))
    for side, role in product(check.sides, KEY_ROLES):
        for name in check.spec.key(role, side):
            profiles[side].pop(name, None)
    return show(
        request,
        "summary",
        keys=key_rows(check),
        check=check,
        rows=rows,
        unused={side: list(left) for side, left in profiles.items() if left},
        passes=_counted(check, leftover=False),
        leftover_passes=_counted(check, leftover=True),
        proposed=proposed,
        method=DESCRIPTIONS[check.spec.method],
        date_orders=DATE_ORDERS,
        running=starting.active_run(project),
    )


def _counted(check: setup.Check, leftover: bool) -> list[tuple[str, int]]:
    counted = zip(check.spec.passes, check.counts, strict=False)
    return [(describe(Pass(one.keys)), n) for one, n in counted if one.leftover == leftover]


@manager_required
@require_POST
def check_again(request: Request, project: Project) -> HttpResponse:
    if datafiles := setup.current_files(project):
        setup.checking(project, request.user, datafiles, again=True)
    return redirect("setup", project.pk)


@manager_required
@require_POST
@unless_stale(setup.state, "setup")
def answer_date_order(request: Request, project: Project) -> HttpResponse:
    side, order = request.POST.get("side"), request.POST.get("order")
    if side not in SIDES or order not in DATE_ORDERS or not setup.current_files(project):
        messages.error(request, "Choose the order of the dates.")
        return redirect("setup", project.pk)
    side = project.sides[0] if project.one_file else side
    fields = tuple(
        replace(field, **{side: replace(source, date_order=order)})
        if field.role == Role.BIRTH_DATE and (source := field[side])
        else field
        for field in setup.spec_for_run(project).fields
    )
    setup.save_fields(project, request.user, fields, f"the {side}'s date order")
    return redirect("setup", project.pk)
