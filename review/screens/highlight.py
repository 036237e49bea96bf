"""Marking where two values differ, as HTML in which the values stay text."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from html import escape
from itertools import groupby

from django.utils.safestring import SafeString
from rapidfuzz.distance import Hamming, Levenshtein, Opcodes

from linkage.core.role import FURTHER_NAME_ROLES
from linkage.names.as_compared import words_found_in
from linkage.standardise.address_words import STREET_TYPES
from review.languages import has_right_to_left
from review.services.runs.people import NAME_PARTS, Facet, Person

UNRELATED = 0.45
"""Below this similarity the letters that two words share are chance, so all of each is marked."""

_LAM, _ALEFS = "\u0644", "\u0622\u0623\u0625\u0627"
_VIRAMA = 9
"""The combining class of the sign that fuses two consonants in the scripts of South Asia."""
_EXCHANGED = {"first": "last", "last": "first"}
_OTHER_NAMES = [f"field:{role}" for role in FURTHER_NAME_ROLES]


@dataclass(frozen=True)
class Cell:
    facet: Facet
    html: SafeString
    text: str


def cells(
    facets: Iterable[Facet], person: Person, other: Person | None = None, brief: bool = False
) -> list[Cell]:
    """A person's values, marked where the other person's differ. `brief` cuts sex to a letter."""
    marked = []
    for facet in facets:
        text = person.texts[facet.key]
        html = escape(text[:1] if brief and facet.key == "sex" else text)
        if other and _differ(facet, person, other):
            against = _counterpart(facet, person, other)
            html = f"<mark>{html}</mark>" if facet.whole else mark(text, against)
        if has_right_to_left(text):
            html = f"<bdi>{html}</bdi>"
        marked.append(Cell(facet, SafeString(html), text))
    return marked


def _differ(facet: Facet, *people: Person) -> bool:
    """Whether two people's values differ, ignoring blanks and each file's style of writing."""
    mine, theirs = (_folded(facet.meaning(one.side, one.texts[facet.key])) for one in people)
    if not mine or not theirs:
        return False
    if facet.key == "sex":
        return mine[0] != theirs[0]
    if facet.key in ("born", "phone"):
        ours, others = re.findall(r"\d+", mine), re.findall(r"\d+", theirs)
        if facet.key == "phone":
            return "".join(ours) != "".join(others)
        if len(ours) == len(others) == 3 and (len(ours[0]) == 4) != (len(others[0]) == 4):
            return {part.lstrip("0") for part in ours} != {part.lstrip("0") for part in others}
    return mine != theirs


def _counterpart(facet: Facet, person: Person, other: Person) -> str:
    """The other person's value. A part of a name that they left blank is no difference."""
    text = other.texts[facet.key]
    if facet.key == "address":
        return _street_types_as_in(person.texts["address"], text)
    if facet.key not in ("name", *NAME_PARTS):
        return text
    if facet.key in _EXCHANGED and _names_exchanged(person, other):
        text = other.texts[_EXCHANGED[facet.key]]
    words = [text, *words_found_in(person.texts[facet.key], text)]
    if facet.key == "name" and other.texts.get("last"):
        words += [person.texts[key] for key in NAME_PARTS if other.texts.get(key) == ""]
    # A name that the other has as a birth name or an alias is no difference either.
    own = _folded(person.texts[facet.key]).split()
    further = " ".join(other.texts.get(key, "") for key in _OTHER_NAMES)
    return " ".join([*words, *(word for word in _folded(further).split() if word in own)])


def _names_exchanged(person: Person, other: Person) -> bool:
    """Whether each one's first name is more like the other's last name than their first."""

    def likeness(key: str, theirs: str) -> float:
        a, b = person.texts.get(key), other.texts.get(theirs)
        return Levenshtein.normalized_similarity(_folded(a), _folded(b)) if a and b else 0

    return all(
        likeness(key, crosswise) > max(UNRELATED, likeness(key, key))
        for key, crosswise in _EXCHANGED.items()
    )


def _street_types_as_in(address: str, other: str) -> str:
    """`other`, with Ln for Lane if `address` has it so, as an abbreviation is no difference."""
    words = other.split()
    for mine in address.split()[:20]:
        for place, theirs in enumerate(words):
            short, full = sorted((word.upper().rstrip(".,") for word in (mine, theirs)), key=len)
            if {short, full} <= STREET_TYPES and re.match(".*".join(short), full):
                words[place] = mine
    return " ".join(words)


def mark(text: str, against: str) -> str:
    """`text`, with the letters marked that `against` lacks, and a caret where it has more.

    Words are paired first, so a middle name on one side does not blur the rest.
    """
    words, others = text.split(" "), _folded(against).split()
    own = [_folded(word) for word in words]
    spare = list(others)
    unpaired = []
    for index, word in enumerate(own):
        if word in spare:
            spare.remove(word)
        elif word:
            unpaired.append(index)
    shown = [escape(word) for word in words]
    for index in unpaired:
        shown[index] = f"<mark>{shown[index]}</mark>"
    likeness = [
        (Levenshtein.normalized_similarity(own[index], other), index, place)
        for index in unpaired[:20]
        for place, other in enumerate(spare[:20])
    ]
    used: set[int] = set()
    for similarity, index, place in sorted(likeness, reverse=True):
        extends = own[index].startswith(spare[place]) or spare[place].startswith(own[index])
        if index in unpaired and place not in used and (similarity >= UNRELATED or extends):
            shown[index] = _letters(words[index], spare[place])
            unpaired.remove(index)
            used.add(place)
    return " ".join(shown).replace("</mark> <mark>", " ")


def _letters(word: str, other: str) -> str:
    if len(word) == 1 and other.startswith(_folded(word)):
        return escape(word)
    # In dates and numbers of one length, each digit is compared with the one in its place.
    by_place = len(word) == len(other) and word[0].isdigit()
    edits = (Hamming if by_place else Levenshtein).opcodes(_folded(word), other)
    if has_right_to_left(word) or any(map(_is_attached, word)):
        return _whole_letters(word, edits)
    pieces = []
    for same, run in groupby(edits, lambda edit: edit.tag == "equal"):
        piece = escape("".join(word[edit.src_start : edit.src_end] for edit in run))
        pieces.append(piece if same else f"<mark>{piece}</mark>")
    return "".join(pieces)


def _whole_letters(word: str, edits: Opcodes) -> str:
    """Marks that leave a word's shape alone, for scripts whose letters join or carry signs.

    A browser joins letters across the edge of a mark, but not across a caret, so the letters on
    both sides of a gap are marked instead. No edge parts a letter from its signs, or a ligature.
    """
    differing: set[int] = set()
    for edit in edits:
        if edit.tag != "equal":
            start, end = edit.src_start, edit.src_end
            differing.update(range(start, end) or (start - 1, start))
    letters: list[tuple[str, bool]] = []
    for place, character in enumerate(word):
        differs = place in differing
        if letters and _one_shape(letters[-1][0], character):
            before, marked = letters.pop()
            character, differs = before + character, marked or differs
        letters.append((character, differs))
    pieces = []
    for differs, run in groupby(letters, lambda letter: letter[1]):
        piece = escape("".join(letter for letter, _ in run))
        pieces.append(f"<mark>{piece}</mark>" if differs else piece)
    return "".join(pieces)


def _is_attached(character: str) -> bool:
    return unicodedata.category(character).startswith("M")


def _one_shape(letter: str, following: str) -> bool:
    lam_alef = letter[0] == _LAM and following in _ALEFS
    return lam_alef or _is_attached(following) or unicodedata.combining(letter[-1]) == _VIRAMA


def _folded(text: str) -> str:
    """In one case and of the same length, which `str.lower` alone does not promise."""
    return text.lower() if text.isascii() else "".join(letter.lower()[0] for letter in text)
