"""What the match-score codes need to know of a first name: its sound, and who bears it."""

import re
import tomllib
from functools import cache, lru_cache
from importlib.resources import files

_CONSONANTS = (
    (r"PH|F", "V"),
    (r"CH(?=[RL])|CK|C(?![EIYH])|QU?", "K"),
    (r"C(?!H)|Z", "S"),
    (r"(?<=[^CS])H", ""),
    (r"(?<=.)Y", "I"),
    (r"(.)\1", r"\1"),
)
_VOWELS = (
    (r"^G(?=[EI])", "J"),
    (r"EW|OU", "U"),
    (r"AI|EI(?=.)", "A"),
    (r"(IE|EI)$", "I"),
    (r"EA|IE(?=..)", "E"),
    # The vowel of an unstressed last syllable sounds the same however it is spelt.
    (r"([AEIOU].*)[AEIOU](?=[LNRS]$)", r"\1E"),
)


_CONSONANT_RULES, _VOWEL_RULES = (
    [(re.compile(pattern), replacement) for pattern, replacement in rules]
    for rules in (_CONSONANTS, _VOWELS)
)


def _respell(name: str, rules: list[tuple[re.Pattern[str], str]]) -> str:
    for pattern, replacement in rules:
        # Few rules apply to any one name, and searching is much quicker than replacing nothing.
        if pattern.search(name):
            name = pattern.sub(replacement, name)
    return name


@lru_cache(maxsize=2**16)
def plain_consonants(name: str) -> str:
    """The name with one spelling for each consonant sound, and no silent or doubled letters."""
    return _respell(name, _CONSONANT_RULES)


@lru_cache(maxsize=2**16)
def plain_sounds(name: str) -> str:
    """As `plain_consonants`, with one spelling for each vowel sound too."""
    return _respell(plain_consonants(name), _VOWEL_RULES)


def skeleton(name: str) -> str:
    """The consonant sounds alone, which survive a dropped syllable."""
    return re.sub("[AEIOU]", "", plain_consonants(name))


@cache
def bearers() -> dict[str, str]:
    """Well-known first names, each with who bears it: `male`, `female` or `either`."""
    groups = tomllib.loads(files(__package__).joinpath("first_names.toml").read_text("ascii"))
    return {name: sex for sex, names in groups.items() for name in names.split()}
