"""Both files' name columns, brought to the same parts and the same spelling."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from linkage.core.columns import Column
from linkage.core.sides import SIDES, Side
from linkage.core.threads import in_threads
from linkage.standardise.alternatives import alternative_key
from linkage.standardise.coded import Coded, flags, share, strings
from linkage.standardise.full_names import with_full_name
from linkage.standardise.names import PARTICLES, SYLLABLE_SURNAMES, clean_name, standard_names
from linkage.standardise.spelling import Parts, Spelling, in_main_script
from linkage.strings.text import matching_among, rewrite

MOSTLY = 0.5
"""A custom of naming is the file's own if this share of its records follow it."""
FEWEST_RECORDS = 20
"""Fewer records show no custom."""
COMMON_PARTICLES = 0.05
"""The share of records from which particles would crowd blocks and mislead."""
_PARTICLE = f"(?:(?:{'|'.join(sorted(PARTICLES))}) )*"
_TWO_SURNAMES = f"^({_PARTICLE}[^ ]+) (?:[YIE] )?(.+)$"
_BY_SOUND = (
    "Names are in two scripts, so they are compared by sound. Two that count as the same may be "
    "written differently."
)
_OTHER_PARTS = {
    "other_first_name": "first_name",
    "birth_name": "last_name",
    "other_last_name": "last_name",
}


def both_names(typed: Sequence[Parts]) -> tuple[list[Parts], list[str]]:
    """The standard parts of each file's names, from its columns by role, and notes on them."""
    spelling = Spelling.of(typed)
    given = [{key: spelling.in_latin(key, part) for key, part in file.items()} for file in typed]
    files = in_threads(_cleaned, given)
    for own, other in (files, files[::-1]):
        if full := own.pop("full_name", None):
            own |= with_full_name(own, full, _surnames_joined(other))
    if spelling.across in ("han", "hangul") or any(map(_given_names_are_syllables, files)):
        files = [_syllables_joined(file) for file in files]
    if any("second_surname" in file or _has_two_surnames(file) for file in files):
        files = [file if "second_surname" in file else _surnames_parted(file) for file in files]
    for file, columns in zip(files, given, strict=True):
        file |= _other_names(columns, file)
    files = _without_particles(files, given)
    for key in ("first_name", "last_name"):
        if spelling.mixed and all(key in file for file in files):
            respelt = in_main_script(typed, [file[key] for file in files], spelling.mixed)
            for file, part in zip(files, respelt, strict=True):
                file[alternative_key(key, "script")] = part
    files = [
        {key: part if key == "suffix" else spelling.compared(part) for key, part in file.items()}
        for file in files
    ]
    return files, [_BY_SOUND] * bool(spelling.across)


def both_surnames(last: Column, second: Column) -> Column:
    """The two surnames as one value, by which people are listed and searched for."""

    def coded(column: Column, side: Side) -> Coded:
        return Coded(pa.concat_arrays([strings([""]), column.values]), column[side] + 1)

    values, codes = share([_joined(coded(last, side), coded(second, side), " ") for side in SIDES])
    return Column(last.role, values, codes[0], codes[1])


def _cleaned(given: Parts) -> Parts:
    parts = {key: part for key, part in standard_names(given).items() if part}
    if "second_surname" in given:
        parts["second_surname"] = given["second_surname"].map(clean_name)
    if "particle" in given and "last_name" in parts:
        particle, last = given["particle"].map(clean_name), parts["last_name"]
        parts["last_name"] = _joined(particle, last, " ").where(last.filled(), last)
    return parts


def _joined(one: Coded, other: Coded, between: str) -> Coded:
    return Coded.of(
        pc.ascii_trim_whitespace(pc.binary_join_element_wise(one.rows(), other.rows(), between))
    )


def _other_names(given: Parts, file: Parts) -> Parts:
    """Birth names and aliases, each under the key of the part that it may stand for."""
    others = {}
    for role, key in _OTHER_PARTS.items():
        if role in given and (part := standard_names({key: given[role]})[key]):
            others[alternative_key(key, role)] = part
    if "other_full_name" in given:
        for key, part in with_full_name({}, given["other_full_name"], file).items():
            if key in ("first_name", "last_name"):
                others[alternative_key(key, "other_full_name")] = part
    return others


def _without_particles(files: list[Parts], given: list[Parts]) -> list[Parts]:
    """Where particles are common, compare the surname proper, since they come and go.

    VAN DYKE keeps VANDYKE as another last name, if some record has it so.
    """
    lasts = [file["last_name"] for file in files if "last_name" in file]
    listed = [
        own["particle"].map(clean_name).values.to_pylist() for own in given if "particle" in own
    ]
    words = PARTICLES.union(*(text.split() for texts in listed for text in texts))
    leading = f"^(?:(?:{'|'.join(sorted(words))}) )+"
    begun = [_spaced_and(last.values, leading) for last in lasts]
    counts = [last.counts() @ flags(found) for last, found in zip(lasts, begun, strict=True)]
    if len(lasts) < 2 or not any(
        count > max(FEWEST_RECORDS, COMMON_PARTICLES * len(last.codes))
        for count, last in zip(counts, lasts, strict=True)
    ):
        return files
    known = pa.concat_arrays([last.values for last in lasts])
    for file, last, found in zip(files, lasts, begun, strict=True):
        joined = pc.replace_substring(last.values, " ", "")
        written = pc.and_(found, pc.is_in(joined, known))
        for key in [key for key in file if key.startswith(("last_name", "second_surname"))]:
            file[key] = file[key].map(lambda values: rewrite(values, (leading, "")))
        if written.true_count:
            other = Coded(pc.if_else(written, joined, ""), last.codes)
            file[alternative_key("last_name", "particle")] = other
    return files


def _share_of(part: Coded, chosen: np.ndarray) -> float:
    return float(part.counts() @ chosen / max(1, part.filled().sum())) if chosen.any() else 0


def _given_names_are_syllables(file: Parts) -> bool:
    if (last := file.get("last_name")) is None:
        return False
    known = pc.is_in(last.values, strings(sorted(SYLLABLE_SURNAMES)))
    return _share_of(last, flags(known)) > MOSTLY


def _syllables_joined(file: Parts) -> Parts:
    """Min-su, Min Su and Minsu are one given name, and its second syllable is no middle name."""
    if "first_name" in file:
        first, middle = file["first_name"], file.pop("middle_name", None)
        first = _joined(first, middle, "") if middle else first
        file["first_name"] = first.map(lambda names: pc.replace_substring(names, " ", ""))
    return file


def _surnames_joined(file: Parts) -> Parts:
    """The parts with both surnames as the last name, as a full name would hold them."""
    if not {"last_name", "second_surname"} <= file.keys():
        return file
    return file | {"last_name": _joined(file["last_name"], file["second_surname"], " ")}


def _double(surnames: pa.StringArray) -> pa.BooleanArray:
    single = _spaced_and(surnames, f"^{_PARTICLE}[^ ]+$")
    return pc.and_not(pc.match_substring(surnames, " "), single)


def _spaced_and(names: pa.StringArray, pattern: str) -> pa.BooleanArray:
    """Which names have several words and match a pattern. Few have, so few are searched."""
    return matching_among(names, pc.match_substring(names, " "), pattern)


def _has_two_surnames(file: Parts) -> bool:
    last = file.get("last_name")
    if last is None or len(last.codes) < FEWEST_RECORDS:
        return False
    return _share_of(last, flags(_double(last.values))) > MOSTLY


def _surnames_parted(file: Parts) -> Parts:
    """Part two surnames in one column, so that each is weighed by its own rarity."""
    if (last := file.get("last_name")) is None:
        return file
    double = _double(last.values)
    first = pc.if_else(double, rewrite(last.values, (_TWO_SURNAMES, r"\1")), last.values)
    second = pc.if_else(double, rewrite(last.values, (_TWO_SURNAMES, r"\2")), "")
    return file | {
        "last_name": Coded(first, last.codes),
        "second_surname": Coded(second, last.codes),
    }
