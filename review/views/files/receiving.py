"""Taking a file from the browser: in pieces from a script, or whole from a plain form."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from uuid import uuid4

from django import forms
from django.http import HttpResponse
from django.views.decorators.http import require_POST

from linkage.errors import InputError
from review.models import Project
from review.services.files import chunks
from review.views.access import Request, manager_required

NAME_LENGTH = 200


class ArrivalForm(forms.Form):
    token = forms.UUIDField()
    size = forms.IntegerField(min_value=0)
    offset = forms.IntegerField(min_value=0, required=False)


def refusal(error: InputError) -> HttpResponse:
    return HttpResponse(str(error), status=422, content_type="text/plain; charset=utf-8")


def folder_for(project: Project) -> str:
    return f"{project.folder}/tmp/arriving"


@manager_required
@require_POST
def piece(request: Request, project: Project) -> HttpResponse:
    return take_piece(request, folder_for(project))


def take_piece(request: Request, folder: str) -> HttpResponse:
    blocks: Iterator[bytes] = iter(partial(request.read, 1 << 20), b"")
    try:
        form = _valid(ArrivalForm(request.GET))
        chunks.receive(folder, form["token"], form["size"], form["offset"] or 0, blocks)
    except InputError as error:
        return refusal(error)
    return HttpResponse(status=204)


@contextmanager
def arrived(request: Request, folder: str) -> Iterator[tuple[Path, str]]:
    """The file that a form sent or finished sending, and its name. Move it, or it is removed."""
    if file := request.FILES.get("file"):
        token, size, name = uuid4(), file.size or 0, file.name or ""
        chunks.receive(folder, token, size, 0, file.chunks())
    elif "token" in request.POST:
        form = _valid(ArrivalForm(request.POST))
        token, size, name = form["token"], form["size"], request.POST.get("name", "")
    else:
        raise InputError("Choose a file first.")
    name = "".join(filter(str.isprintable, name))[-NAME_LENGTH:].strip()
    path = chunks.whole(folder, token, size)
    try:
        yield path, name or "The file"
    finally:
        path.unlink(missing_ok=True)


def _valid(form: ArrivalForm) -> dict:
    if not form.is_valid():
        raise InputError(chunks.INTERRUPTED)
    return form.cleaned_data
