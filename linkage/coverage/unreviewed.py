"""The findings of a run that no clerk has reviewed, with the answers of one table of outcomes."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from linkage.core.arrays import MISSING
from linkage.core.sides import SIDES, BySide, Side, opposite
from linkage.coverage.findings import Findings
from linkage.deciding import answers
from linkage.deciding.answers import Answer
from linkage.deciding.rule import PROBABILITY_DECIMALS, Status, decide
from linkage.errors import InputError
from linkage.reading import SourceTable
from linkage.results import Result, SetAside
from linkage.standardise.movers import mover_of

_STATUSES = {"match": Status.LINK, "unsure": Status.POSSIBLE, "nonmatch": Status.NONLINK}


def read_answers(table: SourceTable, ids: BySide[pa.Array], own: Sequence[str]) -> list[Answer]:
    """The table's answers, about input rows. `own` are further outcomes that it may use."""
    rows, cells = answers.answered_rows(table)
    named = answers.with_records(cells, lambda column, side: pc.index_in(cells[column], ids[side]))
    outcomes, found = answers.outcome_words(own), []
    first: dict[tuple, tuple[Answer, int]] = {}
    for row, values in zip(rows.tolist(), named, strict=True):
        try:
            for answer in answers.read_row(values, outcomes):
                for key in _settled_by(answer):
                    earlier, at = first.setdefault(key, (answer, row))
                    if earlier != answer:
                        raise InputError(f"it contradicts row {table.row_number(at)}.")
                found.append(answer)
        except InputError as error:
            raise InputError(f"{table.name}, row {table.row_number(row)}: {error}") from None
    return found


def _settled_by(answer: Answer) -> list[tuple]:
    """What no other answer may speak of: its own subject, and any record's link."""
    own: tuple = (answer.side, answer.record)
    if answer.subject == "pair":
        links = [own, ("census", answer.other)] if answer.word == "match" else []
        return [("pair", answer.record, answer.other), *links]
    closes = answer.subject == "outcome" and answer.word in answers.CLOSING
    return [(answer.subject.removeprefix("own_"), *own), *[own] * closes]


def findings_of(result: Result, given: Sequence[Answer] = ()) -> BySide[Findings]:
    """An answer overrules the computer, and ends its other links to the same records."""
    ends = BySide.of(lambda side: result.pairs[f"{side}_row"].to_numpy())
    settled = BySide.of(lambda side: np.zeros(len(result[side]), bool))
    for key in (key for answer in given for key in _settled_by(answer) if key[0] in SIDES):
        settled[key[0]][key[1]] = True

    labels = [answer for answer in given if answer.subject == "pair"]
    labelled = np.array([(a.other, a.record, _STATUSES[a.word]) for a in labels], np.int64)
    census, survey, answered = labelled.reshape(-1, 3).T
    keys, own_keys = ends.census.astype(np.int64) << 32 | ends.survey, census << 32 | survey
    stored = pc.index_in(pa.array(own_keys), pa.array(keys))
    statuses = decide(result.pairs, result.report.cutoffs) * ~np.isin(keys, own_keys)
    statuses = np.append(statuses, answered)
    chance = result.pairs["probability"]
    probability = np.append(chance, chance.take(stored)).round(PROBABILITY_DECIMALS)
    pairs = BySide(np.append(ends.census, census), np.append(ends.survey, survey))
    matches = np.append(np.zeros(len(keys), bool), answered == Status.LINK)
    statuses[(settled.census[pairs.census] | settled.survey[pairs.survey]) & ~matches] = 0
    links, standing = statuses == Status.LINK, statuses != Status.NONLINK

    def findings(side: Side) -> Findings:
        records, size = result[side], len(result[side])
        outcome, mover = np.full(size, "", object), np.full(size, MISSING, np.int8)
        copy_of = records["duplicate_of"].to_numpy().copy()
        for answer in (answer for answer in given if answer.side == side):
            if answer.subject == "mover_status":
                mover[answer.record] = mover_of(answer.word)
            elif answer.subject in ("outcome", "own_outcome"):
                outcome[answer.record], copy_of[answer.record] = answer.word, MISSING
        partner = np.full(size, MISSING)
        partner[pairs[side][links]] = pairs[opposite(side)][links]
        matched = np.bincount(pairs[side][standing], probability[standing], size).astype(float)
        codes = pa.chunked_array([pa.array(outcome, pa.string())])
        matched[~np.asarray(pc.is_in(codes, pa.array(["", *answers.CLOSING])))] = np.nan
        matched[partner != MISSING] = 1
        return Findings(
            ids=records["id"],
            household=np.unique(records["household"], return_inverse=True)[1] + 1,
            partner=partner,
            matched=matched.clip(max=1).round(PROBABILITY_DECIMALS),
            outcome=codes,
            copy_of=copy_of,
            too_little=records["set_aside"].to_numpy() == SetAside.TOO_LITTLE.value,
            mover=mover,
        )

    return BySide.of(findings)
