"""The list of records that goes out to the field. `import_sheet` reads it when it comes back."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from linkage.core.arrays import MISSING
from linkage.core.sides import SIDES
from linkage.coverage.design import sampled_clusters
from linkage.deciding.answers import ANSWERS
from linkage.writing.formats import Tabular, with_fields
from review.models import DecisionEvent, Member
from review.models.decisions import Kind, Label
from review.services.decisions import visibility
from review.services.decisions.import_sheet import MARK, project_mark
from review.services.decisions.movers import unsought
from review.services.decisions.status import Purpose, Statuses, statuses_of
from review.services.files import versions
from review.services.files.versions import row_numbering
from review.services.runs import people
from review.services.runs.areas import areas_of
from review.services.storage.numbering import Nodes


def awaiting(statuses: Statuses) -> Nodes:
    """The nodes that a clerk has sent for follow-up."""
    return statuses.with_outcome(Label.FOLLOW_UP)


def unmatched(statuses: Statuses) -> Nodes:
    """Survey nodes with no link, and with no outcome that says why there can be none."""
    index, wanted = statuses.index, statuses.needs_match(Purpose.FIELD) & ~unsought(statuses)
    return np.flatnonzero(wanted[index.census_size :]) + index.census_size


def unconfirmed(statuses: Statuses) -> Nodes:
    """The same of the census, in the clusters that the survey visited."""
    index, middle = statuses.index, statuses.index.census_size
    wanted = statuses.needs_match(Purpose.FIELD)[:middle]
    codes = areas_of(index).of_node
    census, survey, partner = codes[:middle], codes[middle:], statuses.partner[middle:]
    if (survey != MISSING).any() and (census != MISSING).any():
        local = (partner != MISSING) & (census[partner] == survey)
        wanted &= sampled_clusters(census, survey, local)[census]
    return np.flatnonzero(wanted)


def candidates(statuses: Statuses, nodes: Nodes) -> Nodes:
    """Each record's link, or else its likeliest pair that is still open to it, or MISSING."""
    index, possible = statuses.index, statuses.possible
    pairs = index.pairs_of(nodes)
    pairs = pairs[statuses.unlinked(index.survey[pairs]) & statuses.unlinked(index.census[pairs])]
    pairs = pairs[~statuses.pairs_decided[pairs]]
    pairs = pairs[np.argsort(index.weight[pairs], kind="stable")]
    order = np.argsort(np.nan_to_num(possible.scores(index.weight), nan=np.inf), kind="stable")
    survey = np.concatenate([index.survey[pairs], possible.survey[order]])
    census = np.concatenate([index.census[pairs], possible.census[order]])
    # Of several stores to one place the last stands: a possible link, and the heaviest.
    best = np.full(index.size, MISSING)
    best[survey], best[census] = census, survey
    return np.where(statuses.partner[nodes] == MISSING, best[nodes], statuses.partner[nodes])


def _candidate_columns(statuses: Statuses, nodes: Nodes) -> dict[str, pa.Array]:
    found = candidates(statuses, nodes).tolist()
    persons = people.load(statuses.index, set(found) - {MISSING})
    listed = [persons.get(node) for node in found]
    shown = {"id": "source_id", "name": "name", "age": "age", "address": "address"}
    return {
        f"candidate_{column}": pa.array([one and getattr(one, fact) for one in listed], pa.string())
        for column, fact in shown.items()
    }


def follow_up_list(
    member: Member, unmatched_too: bool = False, census_too: bool = False
) -> Tabular:
    """Records by household, survey first, with their fields and blank columns for the answers.

    The answers start blank so that a list which comes back late cannot undo newer decisions.
    """
    statuses = statuses_of(member.project)
    index, waiting = statuses.index, awaiting(statuses)
    nodes = np.concatenate([waiting, unmatched(statuses)]) if unmatched_too else waiting
    nodes = np.concatenate([nodes, unconfirmed(statuses)]) if census_too else nodes
    nodes = nodes[np.lexsort((nodes, index.home[nodes], nodes < index.census_size))]
    visibility.reveal_about(member, index.records[nodes].tolist())
    in_census = nodes < index.census_size
    rows = {
        "census": pa.array(index.rows(nodes), mask=~in_census),
        "survey": pa.array(index.rows(nodes), mask=in_census),
    }
    written = DecisionEvent.objects.filter(decision__project=index.project_id, kind=Kind.NOTE)
    notes = dict(written.values_list("record", "text"))
    table = {
        **{f"{side}_id": index.tables[side]["id"].take(rows[side]) for side in SIDES},
        **dict.fromkeys(ANSWERS, pa.nulls(len(nodes), pa.string())),
        **_candidate_columns(statuses, nodes),
        "listed_for": pc.if_else(np.isin(nodes, waiting), "follow-up", "no link"),
        "clerk_note": pa.array(map(notes.get, index.records[nodes].tolist()), pa.string()),
        MARK: pa.repeat(project_mark(member.project), len(nodes)),
        **{f"{side}_row": rows[side] for side in SIDES},
    }
    if numbering := row_numbering(index.run):
        table["numbering"] = pa.repeat(numbering, len(nodes))
    sources = (versions.source_table(index.files[side]).data for side in SIDES)
    return with_fields(pa.table(table), *sources)
