"""What every request passes through: signing in, the idle time-out and the browser's limits."""

import time
from collections.abc import Callable
from typing import Any

from django.contrib.auth.middleware import LoginRequiredMiddleware
from django.http import HttpRequest, HttpResponse
from django.utils.cache import add_never_cache_headers

CONTENT_SECURITY_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; font-src 'self'; "
    "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)
Handler = Callable[[HttpRequest], HttpResponse]


def private_pages(get_response: Handler) -> Handler:
    """Pages run only our own scripts, and stay out of caches on shared computers."""

    def middleware(request: HttpRequest) -> HttpResponse:
        response = get_response(request)
        response["Content-Security-Policy"] = CONTENT_SECURITY_POLICY
        add_never_cache_headers(response)
        return response

    return middleware


class SignInRequired(LoginRequiredMiddleware):
    """Every view needs an account unless it opts out, and use keeps a session alive."""

    def process_view(
        self, request: HttpRequest, view_func: Any, view_args: Any, view_kwargs: Any
    ) -> Any:
        if request.user.is_authenticated and not getattr(view_func, "polled", False):
            # Saving the session moves its expiry on; once a minute spares the database.
            minute = int(time.time() // 60)
            if request.session.get("used") != minute:
                request.session["used"] = minute
        return super().process_view(request, view_func, view_args, view_kwargs)

    def handle_no_permission(self, request: HttpRequest, view_func: Any) -> Any:
        # A script would follow a redirect and take the sign-in page for a successful save.
        mode = request.headers.get("Sec-Fetch-Mode", "navigate")
        if (
            mode != "navigate"
            or "HX-Request" in request.headers
            or not request.accepts("text/html")
        ):
            return HttpResponse("You have been signed out.", status=401, content_type="text/plain")
        return super().handle_no_permission(request, view_func)
