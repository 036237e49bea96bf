"""Names to draw from, and the ways in which they are written down wrongly."""

import random
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

import numpy as np
import pyarrow as pa

RARE_SURNAMES = 60_000
RARE_PERCENT = 25
SLIPS = [
    *(("ie", "y"), ("y", "ie"), ("ck", "k"), ("ph", "f"), ("ll", "l"), ("nn", "n"), ("tt", "t")),
    *(("son", "sen"), ("ez", "es"), ("er", "or"), ("an", "en"), ("ei", "ie"), ("th", "t")),
    *(("m", "n"), ("rn", "m"), ("u", "v"), ("a", "o"), ("e", "a"), ("i", "e"), ("c", "k")),
]


@dataclass(frozen=True)
class NameList:
    names: pa.StringArray
    cumulative: np.ndarray

    def draw(self, rng: np.random.Generator, count: int) -> pa.StringArray:
        return self.names.take(np.searchsorted(self.cumulative, rng.random(count)))


@cache
def name_list(kind: str) -> NameList:
    """The "male", "female" or "last" names, with their frequencies."""
    percent: dict[str, float] = {}
    for line in files(__package__).joinpath("names.txt").read_text().splitlines():
        if line.startswith(kind):
            _, share, *names = line.split()
            percent |= dict.fromkeys(names, float(share))
    if kind == "last":
        # The long tail of surnames is made by joining halves of listed ones.
        halves = [name for name in percent if len(name) > 5]
        for first, second in np.random.default_rng(0).integers(0, len(halves), (RARE_SURNAMES, 2)):
            percent.setdefault(halves[first][:3] + halves[second][3:], RARE_PERCENT / RARE_SURNAMES)
    totals = np.cumsum(list(percent.values()))
    return NameList(pa.array(list(percent)), totals / totals[-1])


@cache
def _nicknames() -> dict[str, list[str]]:
    from nicknames import NickNamer

    lookup = NickNamer().nickname_lookup
    return {name.title(): sorted(map(str.title, short)) for name, short in lookup.items() if short}


def nickname(name: str, chance: random.Random) -> str:
    return chance.choice(_nicknames().get(name, [name]))


def misspelt(name: str, chance: random.Random) -> str:
    """A name as misheard, misread or mistyped."""
    if len(name) < 3:
        return name
    slips = [slip for slip in SLIPS if slip[0] in name[1:]]
    if slips and chance.random() < 0.5:
        return name[0] + name[1:].replace(*chance.choice(slips), 1)
    at = chance.randrange(1, len(name) - 1)
    this, following, other = name[at], name[at + 1], chance.choice("aeilnorst")
    middle = chance.choice([following, following + this, this * 2 + following, other + following])
    return name[:at] + middle + name[at + 2 :]


def mistyped(number: str, chance: random.Random) -> str:
    """A number with one digit wrong."""
    places = [at for at, character in enumerate(number) if character.isdigit()]
    if not places:
        return number
    at = chance.choice(places)
    return f"{number[:at]}{chance.randrange(1, 10)}{number[at + 1 :]}"
