"""The page for a failure that is the server's."""

import sys

from django.http import HttpRequest, HttpResponse
from django.template.loader import render_to_string

from review.services.jobs.faults import database_is_away, disk_is_full, memory_ran_out


def server_error(request: HttpRequest) -> HttpResponse:
    error, status = sys.exception(), 500
    if memory_ran_out(error):
        return HttpResponse(render_to_string("no_memory.html"), status=503)
    if disk_is_full(error):
        status = 507
    elif database_is_away(error):
        status = 503
    # Without the request, as looking up its user would need the database.
    return HttpResponse(render_to_string(f"{status}.html"), status=status)
