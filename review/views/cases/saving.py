"""Saving a clerk's decisions, and undoing them. Both are safe to send twice."""

from typing import Annotated, TypeVar

import msgspec
from django.contrib.auth.models import User
from django.http import HttpResponse
from django.utils.translation import gettext
from django.views.decorators.http import require_POST

from linkage.errors import InputError
from review.models import Project
from review.models.decisions import Kind, Label
from review.screens.undone import undone_by
from review.services.cases import saving, undo
from review.services.cases.saving import ConflictError, OpenedCase, Stamp
from review.services.decisions.conflicts import Conflict
from review.services.decisions.write import Change
from review.services.runs import people
from review.services.runs.index import RunIndex
from review.views.access import Request, member_required
from review.views.cases import cases
from review.views.cases.screens import fragment, numbers, refusing

Id = Annotated[int, msgspec.Meta(ge=0, lt=2**62)]
Message = TypeVar("Message")
_KINDS = {kind.name.lower(): kind for kind in Kind}
_LABELS = {label.code: label for label in Label}


class Answer(msgspec.Struct):
    kind: str
    label: str
    record: Id
    other: Id | None = None
    text: str = ""

    def change(self) -> Change:
        if self.kind not in _KINDS or self.label not in _LABELS:
            raise InputError(gettext("That answer does not fit the question."))
        return Change(_KINDS[self.kind], self.record, self.other, _LABELS[self.label], self.text)


class Sent(msgspec.Struct):
    """`token` is the page's own name, a hyphen and a number."""

    token: Annotated[str, msgspec.Meta(pattern=r"^[0-9a-f]{16,32}-[0-9]{1,9}\Z")]


class Save(Sent):
    stamp: tuple[Id, Id, Id, bool]
    answers: list[Answer] = []
    resolve: bool = False
    finish: bool = False


def read(request: Request, shape: type[Message]) -> Message:
    try:
        return msgspec.json.decode(request.body, type=shape)
    except (msgspec.DecodeError, UnicodeDecodeError):
        raise InputError(gettext("The server could not read that. Reload the page.")) from None


@require_POST
@member_required
@refusing
def save(request: Request, project: Project, household: str) -> HttpResponse:
    """Answers with the case as it now stands, or with what conflicts."""
    sent, key = read(request, Save), numbers(household)[0]
    try:
        saving.save(
            request.member,
            key,
            [answer.change() for answer in sent.answers],
            token=sent.token,
            stamp=Stamp(*sent.stamp),
            resolve=sent.resolve,
            finish=sent.finish,
            shown=lambda case: cases.table_of(case, request.GET).nodes,
        )
    except ConflictError as error:
        conflicts = _described(OpenedCase(request.member, key).index, error.conflicts)
        return fragment(request, "conflict", {"conflicts": conflicts}, status=409)
    if sent.finish:
        return HttpResponse(status=204)
    return fragment(request, "case", cases.shown(OpenedCase(request.member, key), request.GET))


def _described(index: RunIndex, conflicts: list[Conflict]) -> list[dict[str, object]]:
    named = [pk for conflict in conflicts for pk in (conflict.record, conflict.partner) if pk]
    found = {person.pk: person for person in people.load(index, index.nodes(named)).values()}
    clerks = User.objects.in_bulk([conflict.clerk for conflict in conflicts if conflict.clerk])
    return [
        {
            "person": found[conflict.record],
            "partner": found.get(conflict.partner or 0),
            "outcome": conflict.outcome,
            "clerk": clerks.get(conflict.clerk),
        }
        for conflict in conflicts
    ]


@require_POST
@member_required
@refusing
def undo_last(request: Request, project: Project) -> HttpResponse:
    """Answers with the address of the case, and of the people in it, that the undo changed."""
    action = undo.undo(request.member, read(request, Sent).token)
    assert action.household is not None
    query = {"show": ",".join(map(str, undone_by(action).records)), "undone": str(action.pk)}
    return HttpResponse(cases.case_url(project, action.household, query), content_type="text/plain")
