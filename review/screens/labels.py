"""What screens call the facets of a person."""

from django.utils.translation import gettext, gettext_lazy

from review.screens.stored_words import translated
from review.services.runs.people import Facet

_LABELS = {
    "name": gettext_lazy("Name"),
    "first": gettext_lazy("First name"),
    "middle": gettext_lazy("Middle"),
    "last": gettext_lazy("Last name"),
    "age": gettext_lazy("Age"),
    "born": gettext_lazy("Born"),
    "sex": gettext_lazy("Sex"),
    "relationship": gettext_lazy("Relationship"),
    "marital": gettext_lazy("Marital status"),
    "address": gettext_lazy("Address"),
    "postcode": gettext_lazy("Postcode"),
    "phone": gettext_lazy("Phone"),
    "cluster": gettext_lazy("Cluster"),
    "household": gettext_lazy("Household"),
}


def facet_label(facet: Facet) -> str:
    """Other facets go by their key, less the `field:` or `column:` that keeps keys apart."""
    if facet.key in _LABELS:
        return str(_LABELS[facet.key])
    words = facet.key.split(":", 1)[-1].replace("_", " ").capitalize()
    return words if facet.key.startswith("column:") else translated(words)


def facet_heading(facet: Facet) -> str:
    """The label, for a narrow column."""
    return (
        gettext("Marital") if facet.key == "marital" else facet_label(facet).removesuffix(" status")
    )
