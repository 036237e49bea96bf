"""Every failure as JSON, with a code for programs and a message for people."""

import logging
from collections.abc import Callable
from functools import wraps
from typing import Any

from django.core.exceptions import PermissionDenied, SuspiciousOperation
from django.http import Http404, HttpRequest, JsonResponse
from django.http.multipartparser import MultiPartParserError
from django.http.response import HttpResponseBase
from django.views.decorators.csrf import csrf_exempt
from ninja import NinjaAPI, Schema
from ninja.errors import AuthenticationError, HttpError, ValidationError

from linkage.errors import InputError
from review.services.jobs import faults

logger = logging.getLogger(__name__)
CODES = {
    400: "invalid",
    401: "unauthenticated",
    403: "forbidden",
    404: "not_found",
    405: "wrong_method",
    409: "refused",
    500: "server_fault",
    503: "unavailable",
    507: "disk_full",
}
NOT_FOUND = "There is no such thing, or it is in a project that this account is not in."


class Problem(Schema):
    code: str
    message: str


def answers(schema: Any, status: int = 200) -> dict[Any, Any]:
    """An operation's responses: its own, and the failures that any operation may have."""
    return {status: schema, frozenset(CODES): Problem}


def problem(status: int, message: str) -> JsonResponse:
    headers = {"WWW-Authenticate": "Bearer"} if status == 401 else None
    return JsonResponse({"code": CODES[status], "message": message}, status=status, headers=headers)


def explain(request: HttpRequest, error: Any) -> JsonResponse:
    if faults.disk_is_full(error):
        return problem(507, faults.DISK_FULL)
    if faults.memory_ran_out(error):
        return problem(503, faults.NO_MEMORY)
    match error:
        case InputError():
            return problem(409, str(error))
        case ValidationError():
            wrong = (f"{each['loc'][-1]}: {each['msg']}." for each in error.errors)
            return problem(400, " ".join(wrong))
        case AuthenticationError():
            return problem(401, "Send a token that has not expired or been revoked.")
        case PermissionDenied():
            return problem(403, "This account's role does not allow that.")
        case Http404():
            return problem(404, NOT_FOUND)
        case HttpError() | MultiPartParserError() | SuspiciousOperation():
            return problem(400, "The request's body cannot be read, or is too large.")
    if faults.database_is_away(error):
        return problem(503, "The database cannot be reached. Try again in a moment.")
    logger.error("Failed: an API request", exc_info=error)
    return problem(500, "Hearthlink met a fault of its own. The server's log says where.")


def handle_in(api: NinjaAPI) -> None:
    """Take the place of each of django-ninja's own handlers."""
    for kind in (Exception, Http404, HttpError, ValidationError):
        api.add_exception_handler(kind, explain)


@csrf_exempt
def no_such_address(request: HttpRequest) -> JsonResponse:
    return problem(404, "There is no such address. /api/openapi.json lists them all.")


def refusing_methods_in_json(
    view: Callable[..., HttpResponseBase],
) -> Callable[..., HttpResponseBase]:
    @wraps(view)
    def wrapped(request: HttpRequest, **kwargs: Any) -> HttpResponseBase:
        response = view(request, **kwargs)
        if response.status_code != 405:
            return response
        refusal = problem(405, f"This address takes {response['Allow']}.")
        refusal["Allow"] = response["Allow"]
        return refusal

    return wrapped
