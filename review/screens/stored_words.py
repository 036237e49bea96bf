"""Translating, as they are shown, the words that the engine and the database hold in English.

`tests/catalogues.py` gathers those words into the catalogues, under the context below.
"""

import re

from django.utils.text import capfirst
from django.utils.translation import pgettext

from linkage.blocking.keys import FORMS

CONTEXT = "stored"
PHRASES = (
    "%(fields)s, by another name",
    "%(fields)s, by a further column",
    "both %(value)s",
    "agrees within %(value)s",
    "age in %(value)s-year bands",
    "Home (%(fields)s)",
    "dependence among %(fields)s",
    "%(fields)s (leftover records)",
    "%(fields)s, or the census's other one",
    "%(fields)s, or the survey's other one",
    *(f"%(fields)s {form[0]}" for form in FORMS.values()),
)
"""Labels that the engine builds round a value from the files, or round a list of its own words."""


def translated(text: str) -> str:
    """The text in the language in use, or unchanged if it is not one of the catalogue's."""
    if not text or (found := pgettext(CONTEXT, text)) != text:
        return text and found
    uncapitalised = text[0].lower() + text[1:]
    found = pgettext(CONTEXT, uncapitalised)
    return text if found == uncapitalised else capfirst(found)


def translated_label(text: str) -> str:
    """The label of a term or a level of a weight, which may be one of the PHRASES."""
    if (found := translated(text)) != text:
        return found
    if " + " in text and not text.endswith(")"):
        return " + ".join(map(translated_label, text.split(" + ")))
    for phrase in PHRASES:
        before, name, after = re.split(r"%\((\w+)\)s", phrase)
        if text.startswith(before) and text.endswith(after) and len(text) > len(before + after):
            inner = text.removeprefix(before).removesuffix(after)
            if name == "fields":
                whole = " + " in inner or translated(inner) != inner
                inner = ", ".join(map(translated_label, [inner] if whole else inner.split(", ")))
            return translated(phrase) % {name: inner}
    return text
