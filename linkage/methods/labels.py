"""Known answers to fit with: reading them from a file, and what they imply."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from linkage.accuracy.truth import read_truth
from linkage.core.arrays import MISSING, Ints
from linkage.core.pairs import Pairs
from linkage.core.sides import SIDES, BySide
from linkage.errors import InputError
from linkage.reading import SourceTable
from linkage.reading.table import name_rows

LABEL_COLUMNS = ("match", "label", "decision")
MATCH = ("match", "link", "true", "yes", "y", "1")
NONMATCH = ("nonmatch", "nonlink", "false", "no", "n", "0")
NO_ANSWER = ("unsure", "possible", "")


def read_labels(table: SourceTable, census_ids: pa.Array, survey_ids: pa.Array) -> pa.Table:
    """The columns census_row, survey_row and match. With no label column, every pair is a match."""
    columns = [name for name in table.data.column_names if name.strip().lower() in LABEL_COLUMNS]
    pairs = table.data.drop_columns(columns)
    words = pa.repeat(MATCH[0], len(pairs))
    if columns:
        words = pc.replace_substring_regex(pc.utf8_lower(table.data[columns[0]]), r"[\s_-]", "")
    strange = np.flatnonzero(pc.invert(pc.is_in(words, pa.array(MATCH + NONMATCH + NO_ANSWER))))
    if len(strange):
        raise InputError(
            f'{table.name}: "{columns[0]}" is neither match, non-match nor unsure in '
            f"{name_rows(table, strange)}."
        )
    named = pc.greater(sum(np.asarray(pc.not_equal(c, "")) for c in pairs.columns), 1)
    found = []
    for match, spellings in ((True, MATCH), (False, NONMATCH)):
        rows = pairs.filter(pc.and_(named, pc.is_in(words, pa.array(spellings))))
        if len(rows):
            known = read_truth(rows, census_ids, survey_ids)
            answers = np.full(len(known), match)
            found.append(
                pa.table({"census_row": known.census, "survey_row": known.survey, "match": answers})
            )
    if not found:
        raise InputError(f"{table.name} labels no pair as a match or a non-match.")
    return pa.concat_tables(found)


def labelled_pairs(labels: pa.Table | None, sizes: BySide[int]) -> Pairs:
    """The labels as pairs of input rows, with the fact `match`. `sizes` are the files' rows."""
    if labels is None or not len(labels):
        return Pairs.of(np.empty(0, int), np.empty(0, int)).having(match=np.empty(0, bool))
    names = [f"{side}_row" for side in SIDES]
    if any(
        name not in labels.column_names or labels[name].null_count for name in (*names, "match")
    ):
        raise InputError("Each label needs a census_row, a survey_row and a match.")
    ends = [labels[name].to_numpy() for name in names]
    for side, rows in zip(SIDES, ends, strict=True):
        if len(outside := rows[(rows < 0) | (rows >= sizes[side])]):
            raise InputError(
                f"A label has the {side}_row {outside[0]}, but the {side} file's rows run from 0 "
                f"to {sizes[side] - 1}."
            )
    return Pairs.of(*ends).having(match=labels["match"].cast(pa.bool_()).to_numpy())


def known_answers(pairs: Pairs, labels: Pairs) -> Ints:
    """1, 0 or MISSING for each pair. A labelled match rules out its records' other pairs."""
    matches = labels.take(labels.facts["match"])
    taken = np.isin(pairs.census, matches.census) | np.isin(pairs.survey, matches.survey)
    answers = np.append(labels.facts["match"], MISSING)[labels.locate(pairs)]
    return np.where(taken & (answers == MISSING), 0, answers)
