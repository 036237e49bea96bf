"""What screens call the facets of a person."""

from review.services.runs.people import Facet

_LABELS = {"first": "First name", "last": "Last name", "marital": "Marital status"}


def facet_label(facet: Facet) -> str:
    """Most facets go by their key, less the `field:` or `column:` that keeps keys apart."""
    return _LABELS.get(facet.key) or facet.key.split(":", 1)[-1].replace("_", " ").capitalize()


def facet_heading(facet: Facet) -> str:
    """The label, for a narrow column."""
    return facet_label(facet).removesuffix(" status")
