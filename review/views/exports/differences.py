"""What `exports/moves.html` and `exports/changed.html` show of two snapshots."""

from typing import Any

import numpy as np
from django.core.paginator import Paginator

from review.services.decisions import visibility
from review.services.exports.differences import STATES, compare
from review.services.exports.snapshots import Snapshot
from review.services.runs import people
from review.services.runs.index import index_of
from review.views.access import Request

PER_PAGE = 25
LABELS = {"link": "Link", "possible": "Possible link", "nonlink": "Non-link", "": "Not in the file"}


def differences_context(request: Request, before: Snapshot, after: Snapshot) -> dict[str, Any]:
    found = compare(before, after)
    page = Paginator(range(len(found.changed)), PER_PAGE).get_page(request.GET.get("page"))
    rows = found.changed.take(np.array(page.object_list, int)).to_pylist()
    for when, source in (("before", before), ("after", after)):
        index = index_of(source.run)
        wanted = [
            (row, side, at + index.span(side).start)
            for row in rows
            for side in ("census", "survey")
            if (at := row[f"{when}_{side}_row"]) is not None
        ]
        persons = people.load(index, np.array([node for *_, node in wanted], int))
        shown_records = [person.pk for person in persons.values()]
        visibility.reveal_about(request.member, shown_records)
        visibility.pass_over_auditor(request.member, shown_records)
        for row, side, node in wanted:
            row["survey" if side == "survey" else f"{when}_census"] = persons[node]

    states = [LABELS[state] for state in STATES]
    # "Not in the file" is left out unless a file gained or lost records.
    shown = len(states) - (not any(found.moves[-1]) and not any(row[-1] for row in found.moves))
    return {
        "states": states[:shown],
        "moves": [(states[index], found.moves[index][:shown]) for index in range(shown)],
        "relinked": found.relinked,
        "page": page,
        "changed": rows,
    }
