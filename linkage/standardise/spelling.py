"""Spelling both files' names in Latin letters, so that like is compared with like.

Within one script, words that differ stay different. Where one file has a script and the other
Latin letters, both are cut down to what the two spellings hold.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from linkage.standardise.coded import Coded, flags, is_filled, strings
from linkage.strings import scripts
from linkage.strings.scripts import Script
from linkage.strings.text import matching_among, only_where

LEAST_CROSSING = 0.15
"""With fewer pairs across scripts, dropping every name's vowels would lose more than it gains."""
LEAST_MIXED = 0.002
"""A stray name in another script is not worth working out the sound of all the rest."""
_LONG_SURNAMES = """
    欧阳 歐陽 司马 司馬 上官 诸葛 諸葛 东方 東方 皇甫 尉迟 公孙 慕容 司徒 夏侯 令狐 宇文 长孙 端木
    남궁 황보 제갈 선우 독고 사공
"""
_HAN_OR_HANGUL = re.compile(f"[{scripts.LETTERS['han']}{scripts.LETTERS['hangul']}]")

Parts = dict[str, Coded]


@dataclass(frozen=True)
class Spelling:
    """How names are spelt for comparing.

    across    the script that is compared with Latin letters, if any
    mixed     the script that only a few pairs of records have against Latin letters, if any
    spelt     each name that has another script, as typed, with its tidied form
    words     the Latin spelling of each word of those
    surnames  the surnames that an unspaced name may begin with, besides its first character
    """

    across: Script | None
    mixed: Script | None
    spelt: dict[str, str]
    words: dict[str, str]
    surnames: frozenset[str]

    @classmethod
    def of(cls, files: Sequence[Parts]) -> "Spelling":
        by_key: defaultdict[str, set[str]] = defaultdict(set)
        for key, part in (item for file in files for item in file.items()):
            by_key[key].update(_foreign(part.values))
        spelt = {name: scripts.tidied(name) for name in set().union(*by_key.values())}
        if not spelt:
            return cls(None, None, {}, {}, frozenset())
        ours, theirs = map(_foreign_share, files)
        crossing = ours * (1 - theirs) + theirs * (1 - ours)
        counts = Counter(map(scripts.script_of, spelt))
        script = max(sorted(counts), key=counts.__getitem__)
        across = script if crossing >= LEAST_CROSSING else None
        mixed = script if LEAST_MIXED <= crossing < LEAST_CROSSING else None
        surnames = set(_LONG_SURNAMES.split())
        for key, names in by_key.items():
            for words in (spelt[name].split() for name in names):
                if key == "last_name" or (key == "full_name" and len(words) == 2):
                    surnames.update(words[:1])
        parted = (
            _surname_parted(spelt[name], surnames) if "full_name" in key else spelt[name]
            for key, names in by_key.items()
            for name in names
        )
        found = {word for name in parted for word in scripts.WORD.findall(name)}
        return cls(across, mixed, spelt, latin_words(found, apart=not across), frozenset(surnames))

    def in_latin(self, key: str, part: Coded) -> Coded:
        """A column of names, ready to be cleaned and split as Latin names are."""

        def latin(name: str) -> str:
            if name not in self.spelt:
                return scripts.tidied_latin(name, self.across) if self.across else name
            name = self.spelt[name]
            name = _surname_parted(name, self.surnames) if "full_name" in key else name
            return scripts.WORD.sub(lambda word: self.words[word[0]], name)

        if self.across or not self.spelt:
            return part.map_each(latin) if self.across else part
        return part.map(
            lambda values: only_where(
                values, is_foreign(values), lambda some: strings([*map(latin, some.to_pylist())])
            )
        )

    def compared(self, part: Coded) -> Coded:
        """A cleaned part of a name, as it is compared."""
        return part.map_each(partial(scripts.sound, script=self.across)) if self.across else part


def in_main_script(typed: Sequence[Parts], parts: Sequence[Coded], script: Script) -> list[Coded]:
    """For the few records in another script, the commonest name of the rest that sounds the same.

    `parts` holds one standard part of the names in each file. Other records are left blank.
    """
    foreign = [
        np.any([flags(is_foreign(part.values))[part.codes] for part in file.values()], axis=0)
        for file in typed
    ]
    mostly_foreign = np.concatenate(foreign).mean() > 0.5
    sounds = [
        part.map_each(lambda name: scripts.sound(_unnumbered(name), script)) for part in parts
    ]
    counts: Counter[tuple[str, str]] = Counter()
    for part, sound, rows in zip(parts, sounds, foreign, strict=True):
        held = np.bincount(part.codes[rows == mostly_foreign], minlength=len(part.values))
        for *name, count in zip(
            sound.values.to_pylist(), part.values.to_pylist(), held, strict=True
        ):
            counts[name[0], name[1]] += count
    commonest = dict(sorted(+counts, key=lambda name: (counts[name], name)))
    blank = [Coded(strings([""]), np.zeros(len(rows), np.int8)) for rows in foreign]
    return [
        sound.map_each(lambda said: commonest.get(said, "")).where(rows != mostly_foreign, none)
        for sound, rows, none in zip(sounds, foreign, blank, strict=True)
    ]


def _unnumbered(name: str) -> str:
    return re.sub(r"\d", "", name)


def latin_words(words: Iterable[str], apart: bool) -> dict[str, str]:
    """Each word in Latin letters. To keep them `apart`, 汪 is WANG and 王 WANG2: one slip."""
    seen: Counter[str] = Counter()
    spelt = {}
    for word in sorted(words):
        latin = scripts.romanised(word if apart else scripts.as_spoken(word))
        seen[latin] += 1
        spelt[word] = f"{latin}{seen[latin]}" if apart and latin and seen[latin] > 1 else latin
    return spelt


def is_foreign(values: pa.StringArray) -> pa.BooleanArray:
    return matching_among(values, pc.invert(pc.string_is_ascii(values)), scripts.FOREIGN)


def _foreign(values: pa.StringArray) -> list[str]:
    return values.filter(is_foreign(values)).to_pylist()


def _foreign_share(file: Parts) -> float:
    foreign = filled = 0
    for part in file.values():
        counts = part.counts()
        foreign += int(counts @ flags(is_foreign(part.values)))
        filled += int(counts @ is_filled(part.values))
    return foreign / max(filled, 1)


def _surname_parted(name: str, surnames: set[str] | frozenset[str]) -> str:
    """A Chinese, Japanese or Korean full name, with a comma after its surname."""
    if "," in name or not _HAN_OR_HANGUL.search(name):
        return name
    words = name.split()
    if len(words) == 2:
        return ", ".join(words)
    name = "".join(words)
    if len(name) < 2 or not scripts.WORD.fullmatch(name):
        return " ".join(words)
    length = next((n for n in (3, 2) if n < len(name) and name[:n] in surnames), 1)
    return f"{name[:length]}, {name[length:]}"
