"""Values that are web addresses, such as those of scanned forms, which a clerk can open."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from review.services.runs.people import Facet, Person

_WEB_ADDRESS = re.compile(r"https?://[^\s/\\?#]+([/?#].*)?", re.IGNORECASE | re.ASCII)
"""Only these two schemes: any other could run a script, or open a program."""


@dataclass(frozen=True)
class WebAddress:
    person: Person
    facet: Facet
    url: str


def is_web_address(text: str) -> bool:
    return bool(_WEB_ADDRESS.fullmatch(text))


def web_addresses(people: Iterable[Person], facets: Iterable[Facet]) -> list[WebAddress]:
    return [
        WebAddress(person, facet, person.texts[facet.key])
        for facet in facets
        for person in people
        if is_web_address(person.texts[facet.key])
    ]
