"""The hidden input by which a form says what it was drawn from. See `review.views.stale`."""

import hashlib
import json
from typing import Any

from django import template
from django.utils.html import format_html

register = template.Library()
FIELD = "seen"


def fingerprint(state: object) -> str:
    return hashlib.sha256(json.dumps(state, sort_keys=True).encode()).hexdigest()[:32]


@register.simple_tag(takes_context=True)
def seen(context: Any, *state: object) -> str:
    """Of the value given, or else of the state that guards the page's own view."""
    (value,) = state or (context["request"].seen,)
    # Firefox would otherwise be free to restore an earlier page's value.
    markup = '<input type="hidden" name="{}" value="{}" autocomplete="off">'
    return format_html(markup, FIELD, fingerprint(value))
