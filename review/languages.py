"""Which language a request is answered in, and how numbers and names are written in it.

Only pages that a clerk can open are translated. A manager's pages, the API, the workers and the
command line run in English, so nothing that they store or export depends on who asked.
"""

import unicodedata
from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar, cast

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.utils import translation
from django.utils.formats import get_format

Handler = Callable[[HttpRequest], HttpResponse]
AnyView = TypeVar("AnyView", bound=Callable[..., Any])


def readers_language(get_response: Handler) -> Handler:
    """Middleware: the language that a person chose, or else their browser's.

    Unlike Django's LocaleMiddleware it ends with the view, so a download streams in English.
    """

    def middleware(request: HttpRequest) -> HttpResponse:
        request.LANGUAGE_CODE = (
            settings.LANGUAGE_CODE
            if request.path_info.startswith("/api/")
            else translation.get_language_from_request(request)
        )
        with translation.override(request.LANGUAGE_CODE):
            return get_response(request)

    return middleware


def in_english(view: AnyView) -> AnyView:
    """Mark a view that is not translated. Its page's header still follows the reader."""

    @wraps(view)
    def english(*args: Any, **kwargs: Any) -> Any:
        with translation.override(settings.LANGUAGE_CODE):
            return view(*args, **kwargs)

    return cast(AnyView, english)


def local_number(english: str) -> str:
    """A figure such as 1,234.5, with the signs of the language in use."""
    signs = {",": get_format("THOUSAND_SEPARATOR"), ".": get_format("DECIMAL_MARK")}
    return english.translate(str.maketrans(signs))


def has_right_to_left(text: str) -> bool:
    return not text.isascii() and any(unicodedata.bidirectional(c) in ("R", "AL") for c in text)


def isolated(text: str) -> str:
    """A value that keeps its own direction, and leaves the words and numbers beside it in order."""
    if has_right_to_left(text):
        return f"\N{FIRST STRONG ISOLATE}{text}\N{POP DIRECTIONAL ISOLATE}"
    return text
