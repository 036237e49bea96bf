"""Filters and tags that every template has, for showing stored text in the reader's language."""

from django import template
from django.template.defaultfilters import stringfilter
from django.template.loader import render_to_string
from django.utils.translation import gettext

from linkage.standardise.movers import Mover
from review import languages
from review.models import DecisionEvent
from review.models.decisions import Kind, Label
from review.screens import stored_words
from review.services.runs.people import Person

register = template.Library()
register.filter(stringfilter(stored_words.translated))
register.filter(stringfilter(languages.isolated))
register.filter(stringfilter(languages.local_number))


@register.filter
def decision_words(event: DecisionEvent) -> str:
    """What was decided. A note, a name code and a project's own outcome stay as they were typed."""
    if event.kind == Kind.MOVER_STATUS and event.text:
        return stored_words.translated(Mover[event.text.upper()].label)
    return event.text if event.label == Label.TEXT else stored_words.translated(str(event))


@register.filter
def message_words(message: object) -> str:
    """A message waits in the session, and so in the database, in English."""
    return gettext(str(message))


@register.simple_tag(takes_context=True)
def named(context: template.Context, person: Person | None) -> str:
    """A person in full, as HTML to put in a translated sentence."""
    values = {"person": person, "project": context["project"]}
    return render_to_string("cases/named.html", values) if person else ""
