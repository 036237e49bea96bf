"""A standing as Arrow tables, for exports, releases, audits and refitting."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from django.contrib.auth.models import User

from linkage.core.arrays import MISSING, Ints
from linkage.core.sides import Side
from linkage.deciding.rule import Status
from review.models import DecisionEvent, Project
from review.models.decisions import Kind, Label
from review.services.decisions.in_force import NONE, ledger_of
from review.services.decisions.status import LINK, NONLINK, POSSIBLE, Decided, Standing

COMPUTER = "computer"


def pairs_table(standing: Standing, every: bool = False) -> pa.Table:
    """One row for each link and possible link, or for `every` stored or labelled pair."""
    graph, least = standing.graph, NONLINK if every else POSSIBLE
    stored = np.flatnonzero(standing.pair_statuses >= least)
    pairs = standing.pairs(stored, standing.label_statuses >= least)
    codes = ["" if label == Label.WITHDRAWN else label.code for label in Label]
    return pa.table(
        {
            "census_row": pairs.census.astype(np.int32),
            "survey_row": graph.rows(pairs.survey).astype(np.int32),
            "stored": pairs.stored,
            "census": graph.records[pairs.census],
            "survey": graph.records[pairs.survey],
            "weight": pa.array(pairs.scores(graph.weight), from_pandas=True),
            "probability": pa.array(pairs.scores(graph.probability), from_pandas=True),
            "decision": _decisions(pairs.status),
            "decided_by": _names(pairs.clerk),
            "label": pa.DictionaryArray.from_arrays(pairs.label.astype(np.int8), codes),
        }
    )


def records_table(standing: Standing, side: Side) -> pa.Table:
    """One row for each row of the run's file. A record whose pair was rejected names the clerk."""
    graph, labels, outcomes = standing.graph, standing.labels, standing.outcomes
    statuses = np.zeros(graph.size, np.int8)
    statuses[standing.possible.census] = statuses[standing.possible.survey] = POSSIBLE
    statuses[standing.partner != MISSING] = LINK

    clerks = np.full(graph.size, NONE)
    for nodes in (labels.record, labels.other):
        decisive = (standing.label_statuses == statuses[nodes]) & (labels.entries["clerk"] != NONE)
        clerks[nodes[decisive]] = labels.entries["clerk"][decisive]
    unlinked = statuses[outcomes.record] != LINK
    clerks[outcomes.record[unlinked]] = outcomes.entries["clerk"][unlinked]

    own = _texts(standing, Kind.OUTCOME)
    names = [
        own.get(event) or Label(label).code
        for event, label in zip(outcomes.entries["id"].tolist(), outcomes.label, strict=True)
    ]
    outcome = np.zeros(graph.size, np.int32)
    outcome[outcomes.record] = np.arange(1, len(names) + 1)
    encoded = pa.array(["", *names]).dictionary_encode()
    primary = np.full(graph.size, MISSING, np.int32)
    primary[outcomes.record] = outcomes.other
    span = graph.span(side)
    return pa.table(
        {
            "decision": _decisions(statuses[span]),
            "partner_row": graph.rows(standing.partner[span]),
            "outcome": encoded.take(outcome[span]),
            "primary_row": graph.rows(primary[span]),
            "decided_by": _names(clerks[span]),
        }
    )


def name_codes(standing: Standing) -> pa.Table:
    """The match-score codes that clerks chose in place of the suggested ones."""
    graph, tables = standing.graph, []
    for part, kind in (("first", Kind.FIRST_NAME_CODE), ("last", Kind.LAST_NAME_CODE)):
        decided, texts = (
            Decided.within(graph, standing.ledger.of_kind(kind)),
            _texts(standing, kind),
        )
        codes = [int(texts[event]) for event in decided.entries["id"].tolist()]
        columns = {
            "census_row": pa.array(decided.other, pa.int32()),
            "survey_row": pa.array(graph.rows(decided.record), pa.int32()),
            "part": pa.array([part] * len(codes), pa.string()),
            "code": pa.array(codes, pa.int8()),
        }
        tables.append(pa.table(columns).filter(pa.array(decided.other != MISSING)))
    return pa.concat_tables(tables)


def labels_for_fitting(project: Project, census_pks: Ints, survey_pks: Ints) -> pa.Table:
    """Clerks' matches and non-matches, as rows of the files whose Record ids are given."""
    labels = ledger_of(project).of_kind(Kind.PAIR, (Label.MATCH, Label.NONMATCH))
    rows = {
        "census_row": pc.index_in(pa.array(labels["other"].copy()), pa.array(census_pks)),
        "survey_row": pc.index_in(pa.array(labels["record"].copy()), pa.array(survey_pks)),
        "match": labels["label"] == Label.MATCH,
    }
    return pa.table(rows).drop_null()


def _texts(standing: Standing, kind: Kind) -> dict[int, str]:
    events = DecisionEvent.objects.filter(
        project=standing.graph.run.project_id, kind=kind, label=Label.TEXT
    )
    return dict(events.values_list("id", "text"))


def _decisions(statuses: Ints) -> pa.DictionaryArray:
    names = [decision.name.lower() for decision in Status]
    return pa.DictionaryArray.from_arrays(statuses.astype(np.int8), names)


def _names(clerks: Ints) -> pa.DictionaryArray:
    ids = np.append(NONE, np.unique(clerks[clerks != NONE]))
    users = User.objects.in_bulk(ids[1:].tolist())
    names = [COMPUTER, *(users[pk].username for pk in ids[1:].tolist())]
    return pa.DictionaryArray.from_arrays(np.searchsorted(ids, clerks).astype(np.int32), names)
