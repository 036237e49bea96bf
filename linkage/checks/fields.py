"""Testing each field on the matches that the other fields make sure of.

A model expects matches to agree, so one field that never does would veto all the rest.
"""

from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from linkage.blocking.keys import available, key_values, label, with_keys
from linkage.blocking.search import BOTH_NAMES, Likenesses, agreement, column_of, fact_of, search
from linkage.core.pairs import Pairs
from linkage.core.records import Records
from linkage.spec import Role
from linkage.standardise.coded import Coded, share

SEARCHED = 500  # Survey records. A field that never agrees shows in far fewer.
FEWEST_SURE = 20
SURE_MARGIN = 3.0  # In log odds: a sure match's lead over chance, and over the next best record.
OWN_AGREEMENT = 2.0  # The log rarity from which a personal fact counts as agreeing.
LEAST_AGREEMENT = 0.15  # Of the pairs that chance would not make agree, a useful field makes more.
LEAST_DIFFERING = 0.3  # A field that differs less often than this vetoes nothing.
LEAST_SHIFTED = 0.4  # The share of sure matches that must show the same shift.
NAMES = ("first_name", "middle_name", "last_name")


def check_fields(records: Records) -> tuple[Records, list[str]]:
    """The records with shifted dates moved back and useless fields left out, and notes on both."""
    size = len(records.survey)
    survey = np.linspace(0, size - 1, min(size, SEARCHED)).astype(np.int32)
    alike, notes = search(records, survey), []
    if "birth_date" in records.columns and (
        moved := _with_dates_moved(records, _best_without(records, alike, "birth_date"))
    ):
        records, notes = moved[0], [moved[1]]
        alike = search(records, survey)
    while useless := _most_useless(records, alike):
        notes += [
            f"{label(name).capitalize()} is left out: among people who are plainly in both files, "
            "it agrees little more than by chance. Check that both columns hold the same fact."
            for name in useless
        ]
        columns = {name: column for name, column in records.columns.items() if name not in useless}
        key_codes = {k: c for k, c in records.key_codes.items() if column_of(k) not in useless}
        records = replace(records, columns=columns, key_codes=key_codes)
        alike = search(records, survey)
    return records, notes


def _most_useless(records: Records, alike: Likenesses) -> list[str]:
    """The columns that never agree, of the one fact without which the other facts agree best.

    A column that has slid by a row points surely to a housemate, and so makes good ones look bad.
    """
    sure = {fact: _sure_without(records, alike, fact) for fact in alike.worth}
    useless: dict[str, list[str]] = {}
    for name in records.columns:
        fact = fact_of(records, name)
        if fact in sure and _never_agrees(records, name, alike.pairs.take(sure[fact])):
            useless.setdefault(fact, []).append(name)

    def others_agreeing(fact: str) -> float:
        others = (worth for other, worth in alike.worth.items() if other != fact)
        return float(sum(np.mean(worth[sure[fact]] > 0) for worth in others))

    return useless[max(useless, key=others_agreeing)] if useless else []


def _best(records: Records, alike: Likenesses, fact: str) -> np.ndarray:
    """The indices of the pairs that stand out from chance and from their rivals without a fact."""
    score = alike.score(without=fact)
    opens = np.diff(alike.pairs.survey, prepend=-1) != 0
    starts, owner = np.flatnonzero(opens), np.cumsum(opens) - 1
    leads = score == np.maximum.reduceat(score, starts)[owner]
    alone = np.add.reduceat(leads, starts, dtype=np.int32)[owner] == 1
    rival = np.maximum.reduceat(np.where(leads, 0, score), starts)[owner]
    # In a survey larger than the census, most records have no match, and many a look-alike.
    chance = np.log(max(len(records.census), len(records.survey)))
    margin = score - np.maximum(rival, chance)
    return np.flatnonzero(leads & alone & (margin > SURE_MARGIN))


def _best_without(records: Records, alike: Likenesses, fact: str) -> Pairs:
    return alike.pairs.take(_best(records, alike, fact))


def _sure_without(records: Records, alike: Likenesses, fact: str) -> np.ndarray:
    """The indices of the best pairs without a fact, unless they may be relatives.

    Most must agree on something else that housemates do not share.
    """
    best = _best(records, alike, fact)
    numbers = [name for name, column in records.columns.items() if column.role == Role.IDENTIFIER]
    own = {"first_name", "birth_date", *numbers} & alike.worth.keys() - {fact}
    same = np.zeros(len(best), bool)
    for other in own:
        same |= alike.worth[other][best] > OWN_AGREEMENT
    return best[same] if 2 * same.sum() > len(best) else best[:0]


def _never_agrees(records: Records, name: str, sure: Pairs) -> bool:
    column = records.columns[name]
    sure = sure.take((column.census[sure.census] >= 0) & (column.survey[sure.survey] >= 0))
    if len(sure) < FEWEST_SURE or 1 - agreement(records, name, sure).mean() <= LEAST_DIFFERING:
        return False
    strangers = Pairs.of(np.roll(sure.census, len(sure) // 2), sure.survey)
    sources = (name, BOTH_NAMES) if name in NAMES else (name,)
    keys = [key for key in available(records) if key == name or column_of(key) in sources]
    both = (sure, strangers)
    shares = [[agreement(records, key, pairs).mean() for pairs in both] for key in keys]
    shares.append([_nearly_agreeing(records, name, pairs) for pairs in both])
    return all(seen - chance <= LEAST_AGREEMENT * (1 - chance) for seen, chance in shares)


def _nearly_agreeing(records: Records, name: str, pairs: Pairs) -> float:
    """The share of pairs with close ages, or with a word in common, for names in any column."""
    if name == "age":
        census, survey = key_values(records, name, pairs.census, pairs.survey)
        return float(np.mean(np.abs(census - survey) <= 2))
    columns = records.columns

    def words(name: str, codes: np.ndarray) -> list[set[str]]:
        texts = columns[name].values.take(pa.array(codes, mask=codes < 0)).to_pylist()
        return [set((text or "").split()) for text in texts]

    others = [other for other in NAMES if other in columns] if name in NAMES else [name]
    theirs = [words(other, columns[other].census[pairs.census]) for other in others]
    rows = zip(words(name, columns[name].survey[pairs.survey]), *theirs, strict=True)
    return float(np.mean([any(own & each for each in rest) for own, *rest in rows]))


def _with_dates_moved(records: Records, sure: Pairs) -> tuple[Records, str] | None:
    """The survey's birth dates moved, if most are the same number of years or days out."""
    column = records.columns["birth_date"]
    years, rest = (pc.utf8_slice_codeunits(column.values, *part) for part in ((0, 4), (4, 8)))
    known = pc.utf8_is_digit(years)
    year = pc.if_else(known, years, None).cast(pa.int32())
    day = pc.strptime(column.values, "%Y%m%d", "s", error_is_null=True).cast(pa.date32())
    day = day.cast(pa.int32())

    def usual_gap(numbers: pa.Array) -> tuple[int, float]:
        each = np.append(numbers.to_numpy(zero_copy_only=False), np.nan)
        gaps = each[column.census[sure.census]] - each[column.survey[sure.survey]]
        gaps, counts = np.unique(gaps[~np.isnan(gaps)], return_counts=True)
        if counts.max(initial=0) < FEWEST_SURE:
            return 0, 0.0
        return int(gaps[counts.argmax()]), counts.max() / counts.sum()

    (in_years, by_years), (in_days, by_days) = usual_gap(year), usual_gap(day)
    if in_years and by_years >= max(LEAST_SHIFTED, by_days):
        gap, unit = in_years, "year"
        digits = pc.utf8_lpad(pc.add(year, gap).cast(pa.string()), 4, "0")
        moved = pc.binary_join_element_wise(digits, rest, "")
    elif in_days and by_days > LEAST_SHIFTED:
        gap, unit = in_days, "day"
        moved = pc.strftime(pc.add(day, gap).cast(pa.int32()).cast(pa.date32()), "%Y%m%d")
    else:
        return None
    # A date that cannot be moved, as one with no day, becomes a blank.
    moved = pc.if_else(pc.equal(pc.binary_length(moved), 8), moved, None).fill_null("")
    texts = [pa.concat_arrays([pa.array([""]), each]) for each in (column.values, moved)]
    parts = [Coded(texts[0], column.census + 1), Coded(texts[1], column.survey + 1)]
    values, (census, survey) = share(parts)
    column = replace(column, values=values, census=census, survey=survey)
    note = (
        f"Birth dates are mostly {abs(gap):,} {unit}{'s' * (abs(gap) > 1)} "
        f"{'earlier' if gap > 0 else 'later'} in the survey than in the census, as if by another "
        "calendar. They are compared allowing for that."
    )
    return with_keys(replace(records, columns=records.columns | {"birth_date": column})), note
