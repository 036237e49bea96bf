"""Splitting a full name into its parts, in whichever order its file writes them."""

import re
from dataclasses import dataclass
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from linkage.standardise.coded import Coded, first_filled, share, strings
from linkage.standardise.names import (
    KIN,
    PARTICLES,
    SUFFIXES,
    SYLLABLE_SURNAMES,
    TITLES,
    VIETNAMESE_SURNAMES,
    clean_name,
    without_joined_titles,
)
from linkage.standardise.nicknames import known_first_names
from linkage.standardise.text import NO_ANSWER, blank
from linkage.standardise.words import Words

NAMES_TRIED = 3000
_PARTS = {"f": "first_name", "m": "middle_name", "l": "last_name", "s": "suffix"}
_PATRONYMICS = "V[IY]CH$", "VNA$"
"""Where many names end in each, they are written as Ivanova Olga Petrovna is."""
_COMMA, _HYPHEN = "0COMMA0", "0HYPHEN0"
"""Words that carry a mark through the cleaning of punctuation."""

Parts = dict[str, Coded]


@dataclass(frozen=True)
class NameOrder:
    """How full names are written. `surnames` is `l` for one, `ll` for two, `l-` for the first.

    With `given_last`, the middle names stand between the surname and the first name.
    """

    surname_first: bool
    surnames: str
    given_last: bool = False


_ORDERS = [NameOrder(first, surnames) for surnames in ("l", "l-", "ll") for first in (False, True)]
_TOLD_BY_SURNAMES = {
    NameOrder(True, "l", given_last=True): VIETNAMESE_SURNAMES,
    NameOrder(True, "l"): SYLLABLE_SURNAMES,
}
"""The order of a file in which most names begin with one of these surnames."""


def with_full_name(own: Parts, full: Coded, other: Parts) -> Parts:
    """The parts that a full name fills in where a file's `own` are blank.

    `other` are the other file's parts, as far as they are known.
    """
    parsed = _split(full, _name_order(full, own if _named(own) else other))
    merged = {key: first_filled(own.get(key), parsed.get(key)) for key in _PARTS.values()}
    return {key: part for key, part in merged.items() if part}


def _named(parts: Parts) -> bool:
    return "first_name" in parts and "last_name" in parts


def _name_order(full: Coded, known: Parts) -> NameOrder:
    """The order that finds most of the known people, or else most well-known first names."""
    from linkage.core.hashes import hashes

    drawn = hashes(full.values) % np.uint64(len(full.values) // NAMES_TRIED + 1) == 0
    tried = Coded(full.values.filter(drawn), np.arange(drawn.sum()))
    splits = [_split(tried, order) for order in _ORDERS]
    for order, surnames in _TOLD_BY_SURNAMES.items():
        trailing, leading = (_holding(parts.get("last_name"), surnames) for parts in splits[:2])
        if max(leading, trailing) > len(tried.codes) / 2:
            # Kim and Lee are English first names too, so they must not reach the last test.
            return order if leading > trailing else _ORDERS[0]
    if trailing_names := splits[0].get("last_name"):
        endings = [pc.match_substring_regex(trailing_names.rows(), p) for p in _PATRONYMICS]
        if min(found.true_count for found in endings) > len(tried.codes) / 5:
            return NameOrder(True, "l")
    found = [_people_known(parts, known) for parts in splits]
    if max(found) < 3:
        usual, turned = (
            _holding(parts["first_name"], known_first_names()) if _named(parts) else 0
            for parts in splits[:2]
        )
        return _ORDERS[turned > 2 * usual + 2 and turned > 0.1 * len(tried.codes)]
    return next(order for order, n in zip(_ORDERS, found, strict=True) if 1.2 * n >= max(found))


def _holding(part: Coded | None, names: frozenset[str]) -> int:
    return pc.is_in(part.rows(), strings(sorted(names))).true_count if part else 0


def _people_known(parts: Parts, known: Parts) -> int:
    if not (_named(parts) and _named(known)):
        return 0
    (_, firsts), (_, lasts) = (share([parts[k], known[k]]) for k in ("first_name", "last_name"))
    kept = [firsts[0] >= 0, np.isin(firsts[1], firsts[0], kind="table") & (lasts[1] >= 0)]
    ours, theirs = (
        pa.array(first[rows].astype(np.int64) << 32 | last[rows])
        for first, last, rows in zip(firsts, lasts, kept, strict=True)
    )
    return len(pc.unique(theirs.filter(pc.is_in(theirs, ours))))


def _split(full: Coded, order: NameOrder) -> Parts:
    marked = pc.replace_substring(
        pc.replace_substring(without_joined_titles(full.values), ",", f" {_COMMA} "), "-", _HYPHEN
    )
    texts = clean_name(marked)
    parts = Words.of(texts, _kind_of_word).parts(partial(_label, order=order), _PARTS)
    for key, stand_ins in (("first_name", NO_ANSWER | KIN), ("last_name", NO_ANSWER)):
        if key in parts:
            parts[key] = parts[key].map(partial(blank, codes=stand_ins))
    return {key: full.spread(part) for key, part in parts.items()}


def _kind_of_word(word: str) -> tuple[str, str]:
    word = word.replace(_HYPHEN, " ").strip()
    if word == _COMMA or not word:
        return ("," if word else "-"), ""
    if word in SUFFIXES:
        return "s", SUFFIXES[word]
    if word in TITLES:
        return "t", word
    return ("p" if word in PARTICLES and len(word) > 1 else "w"), word


def _label(shape: str, order: NameOrder) -> str:
    """Label a full name: `t` is a title, `s` a suffix, `p` a particle and `w` any other word."""
    labels = ["s" if kind == "s" else "-" for kind in shape]
    places = [place for place, kind in enumerate(shape) if kind in "wp"]
    # A title at the very end is a surname, as in Ann Lord.
    if places and shape.endswith("t"):
        places.append(len(shape) - 1)
    kinds = "".join(shape[place] for place in places)
    before_comma = sum(place < shape.find(",") for place in places)
    if 0 < before_comma < len(places):
        surnames = _units(kinds[:before_comma])
        roles = _spelt_out(surnames, order.surnames.ljust(len(surnames), "l")) + "f"
    elif len(places) < 2:
        roles = "l" if "t" in shape else "f"
    elif order.given_last:
        roles = "l" + "f".rjust(len(kinds) - 1, "m")
    elif order.surname_first:
        roles = _spelt_out(_units(kinds[:-1]), order.surnames) + "f"
    else:
        surnames = _units(kinds[1:])[-len(order.surnames) :]
        roles = "f" + _spelt_out(surnames, order.surnames).rjust(len(kinds) - 1, "m")
    for place, label in zip(places, roles.ljust(len(places), "m"), strict=False):
        labels[place] = label
    return "".join(labels)


def _units(kinds: str) -> list[str]:
    """Each word with the particles before it: DE LA CRUZ is one surname."""
    return re.findall("p*[^p]|p+", kinds)


def _spelt_out(units: list[str], labels: str) -> str:
    return "".join(label * len(unit) for unit, label in zip(units, labels, strict=False))
