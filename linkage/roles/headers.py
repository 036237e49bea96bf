"""What a header says that its column holds. The values may overrule it."""

import re
from dataclasses import dataclass
from itertools import pairwise

from anyascii import anyascii

from linkage.roles.exports import export_meaning
from linkage.roles.vocabulary import ANOTHER_PERSON, BIRTH_ROOT, FILLER, MEANINGS

_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+")
_PATTERNS = [(meaning, re.compile(pattern)) for meaning, pattern in MEANINGS]
_MEANINGLESS = re.compile(r"(v|x|c|f|q|p|var|col|column|field|unnamed)?\d+|[a-z]")
_ID_WORDS = frozenset({"id", "uid", "uuid", "guid", "key", "serial", "index", "ref"})
_TOLD_BY_TWO_WORDS = ("first_name", "middle_name", "last_name", "birth_date", "birth_year")
_SECOND = frozenset({"segundo", "second", "materno"})


@dataclass(frozen=True)
class Header:
    """A header's meaning. `key` is the same for two spellings, and empty for one such as V3.

    `topic` tells one area, identifier or category from another, or a mailing address's parts.
    """

    key: str
    meaning: str = ""
    topic: str = ""
    second: bool = False
    names_an_id: bool = False


def header_words(name: str) -> list[str]:
    # Capitals inside a word part it (FirstName), but not always (HoH, DoB).
    text = anyascii(name).replace("'", "").replace("#", " no ")
    return [word.lower() for word in _WORD.findall(text)]


def read_header(name: str) -> Header:
    words = header_words(name)
    whole = "".join(words)
    if _MEANINGLESS.fullmatch(whole) and whole not in ("x", "y"):
        return Header("")
    if known := export_meaning(name):
        meaning, _, topic = known.partition(":")
        return Header(whole, meaning, topic, names_an_id=meaning == "id")
    telling = [word for word in words if word not in FILLER] or words
    key = "".join(telling)
    names_an_id = bool(_ID_WORDS.intersection(words)) or bool(re.fullmatch(".{1,3}id", whole))
    meaning, _, topic = _meaning(telling, whole).partition(":")
    if meaning == "number" and "person" in words:
        meaning = "line"
    if telling[:1] in (["mail"], ["mailing"]):
        part = _meaning([word for word in telling[1:] if word != "address"] or ["address"], "")
        return Header(key, "other", part.partition(":")[0])
    if meaning not in ("relationship", "ignore") and ANOTHER_PERSON & {*words, whole}:
        return Header(key, "other", names_an_id=names_an_id)
    second = bool(_SECOND.intersection(words)) or words[-1:] in (["2"], ["3"])
    return Header(key, meaning, topic, second, names_an_id)


def _meaning(words: list[str], whole: str) -> str:
    letters = [word for word in words if not word.isdigit()]
    # A question's number or a file's mark often stands at one end: q3_sex, fname_c1, age_b.
    unmarked = [word for word in letters if len(word) > 1]
    readings = ["".join(letters), whole, "".join(unmarked)]
    if len(unmarked) > 1:
        readings += ["".join(unmarked[1:])] * (len(unmarked[0]) <= 3 and unmarked[-1] != "name")
        readings += ["".join(unmarked[:-1])] * (len(unmarked[-1]) <= 3 and unmarked[-1] != "id")
    for reading in dict.fromkeys(readings):
        for meaning, pattern in _PATTERNS:
            if pattern.fullmatch(reading):
                return meaning
    # Whatever else it says, inventor_name_first is a first name.
    for pair in pairwise(letters):
        for meaning, pattern in _PATTERNS:
            if meaning in _TOLD_BY_TWO_WORDS and pattern.fullmatch("".join(pair)):
                return meaning
    return "birth" if BIRTH_ROOT.search(whole) else ""
