"""Failures that are the server's, told apart so that each can say what to do."""

import sys

from django.db import InterfaceError, OperationalError
from django.http import HttpRequest, HttpResponse
from django.template.loader import render_to_string

from review.services.steps import disk_is_full


def server_error(request: HttpRequest) -> HttpResponse:
    error, status = sys.exception(), 500
    if error and disk_is_full(error):
        status = 507
    elif isinstance(error, OperationalError | InterfaceError):
        status = 503
    # Without the request, as looking up its user would need the database.
    return HttpResponse(render_to_string(f"{status}.html"), status=status)
