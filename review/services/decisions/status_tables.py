"""Statuses as Arrow tables, for exports, releases, audits and refitting."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from django.contrib.auth.models import User

from linkage.core.arrays import MISSING, Flags, Ints
from linkage.core.sides import Side
from linkage.deciding.rule import COMPUTER, RULE, Status
from review.models import DecisionEvent, Project
from review.models.decisions import Kind, Label
from review.services.decisions.in_force import NONE, decisions_in_force
from review.services.decisions.status import LINK, NONLINK, POSSIBLE, Decided, Statuses
from review.services.storage.numbering import RecordIds


def pairs_table(statuses: Statuses, every: bool = False) -> pa.Table:
    """One row for each link and possible link, or for `every` stored or labelled pair."""
    index, least = statuses.index, NONLINK if every else POSSIBLE
    stored = np.flatnonzero(statuses.pair_statuses >= least)
    pairs = statuses.pairs(stored, statuses.label_statuses >= least)
    codes = ["" if label == Label.WITHDRAWN else label.code for label in Label]
    return pa.table(
        {
            "census_row": pairs.census.astype(np.int32),
            "survey_row": index.rows(pairs.survey).astype(np.int32),
            "stored": pairs.stored,
            "census": index.records[pairs.census],
            "survey": index.records[pairs.survey],
            "weight": pa.array(pairs.scores(index.weight), from_pandas=True),
            "probability": pa.array(pairs.scores(index.probability), from_pandas=True),
            "decision": _decisions(pairs.status),
            "decided_by": _names(pairs.clerk, np.append(statuses.by_rule, False)[pairs.stored]),
            "label": pa.DictionaryArray.from_arrays(pairs.label.astype(np.int8), codes),
        }
    )


def records_table(statuses: Statuses, side: Side) -> pa.Table:
    """One row for each row of the run's file. A record whose pair was rejected names the clerk."""
    index, labels, outcomes = statuses.index, statuses.labels, statuses.outcomes
    codes = np.zeros(index.size, np.int8)
    codes[statuses.possible.census] = codes[statuses.possible.survey] = POSSIBLE
    codes[statuses.partner != MISSING] = LINK

    clerks = np.full(index.size, NONE)
    for nodes in (labels.record, labels.other):
        decisive = (statuses.label_statuses == codes[nodes]) & (labels.entries["clerk"] != NONE)
        clerks[nodes[decisive]] = labels.entries["clerk"][decisive]
    unlinked = codes[outcomes.record] != LINK
    clerks[outcomes.record[unlinked]] = outcomes.entries["clerk"][unlinked]
    ruled, pairs = np.zeros(index.size, bool), np.flatnonzero(statuses.by_rule)
    for nodes in (index.census[pairs], index.survey[pairs]):
        ruled[nodes[statuses.pair_statuses[pairs] == codes[nodes]]] = True

    own = _texts(statuses, Kind.OUTCOME)
    names = [
        own.get(event) or Label(label).code
        for event, label in zip(outcomes.entries["id"].tolist(), outcomes.label, strict=True)
    ]
    outcome = np.zeros(index.size, np.int32)
    outcome[outcomes.record] = np.arange(1, len(names) + 1)
    outcome[statuses.copies[0]] = len(names) + 1
    encoded = pa.array(["", *names, Label.DUPLICATE.code]).dictionary_encode()
    primary = np.full(index.size, MISSING, np.int32)
    copies, standing = statuses.duplicates
    primary[copies] = standing
    span = index.span(side)
    return pa.table(
        {
            "decision": _decisions(codes[span]),
            "partner_row": index.rows(statuses.partner[span]),
            "outcome": encoded.take(outcome[span]),
            "primary_row": index.rows(primary[span]),
            "decided_by": _names(clerks[span], ruled[span]),
        }
    )


def name_codes(statuses: Statuses) -> pa.Table:
    """The match-score codes that clerks chose in place of the suggested ones."""
    index, tables = statuses.index, []
    for part, kind in (("first", Kind.FIRST_NAME_CODE), ("last", Kind.LAST_NAME_CODE)):
        decided, texts = (
            Decided.within(index, statuses.in_force.of_kind(kind)),
            _texts(statuses, kind),
        )
        codes = [int(texts[event]) for event in decided.entries["id"].tolist()]
        columns = {
            "census_row": pa.array(decided.other, pa.int32()),
            "survey_row": pa.array(index.rows(decided.record), pa.int32()),
            "part": pa.array([part] * len(codes), pa.string()),
            "code": pa.array(codes, pa.int8()),
        }
        tables.append(pa.table(columns).filter(pa.array(decided.other != MISSING)))
    return pa.concat_tables(tables)


def labels_for_fitting(project: Project, census_pks: RecordIds, survey_pks: RecordIds) -> pa.Table:
    """Clerks' matches and non-matches, as rows of the files whose Record ids are given."""
    labels = decisions_in_force(project).of_kind(Kind.PAIR, (Label.MATCH, Label.NONMATCH))
    rows = {
        "census_row": pc.index_in(pa.array(labels["other"].copy()), pa.array(census_pks)),
        "survey_row": pc.index_in(pa.array(labels["record"].copy()), pa.array(survey_pks)),
        "match": labels["label"] == Label.MATCH,
    }
    return pa.table(rows).drop_null()


def _texts(statuses: Statuses, kind: Kind) -> dict[int, str]:
    events = DecisionEvent.objects.filter(
        project=statuses.index.project_id, kind=kind, label=Label.TEXT
    )
    return dict(events.values_list("id", "text"))


def _decisions(codes: Ints) -> pa.DictionaryArray:
    names = [decision.name.lower() for decision in Status]
    return pa.DictionaryArray.from_arrays(codes.astype(np.int8), names)


def _names(clerks: Ints, ruled: Flags) -> pa.DictionaryArray:
    """Who decided: the clerk if there is one, else a rule, else the computer."""
    ids = np.append(NONE, np.unique(clerks[clerks != NONE]))
    users = User.objects.in_bulk(ids[1:].tolist())
    names = [COMPUTER, *(users[pk].username for pk in ids[1:].tolist())]
    codes = np.where(ruled & (clerks == NONE), len(names), np.searchsorted(ids, clerks))
    return pa.DictionaryArray.from_arrays(codes.astype(np.int32), [*names, RULE])
