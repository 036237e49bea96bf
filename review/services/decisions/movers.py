"""Survey people's mover statuses, and who needs no match because of theirs."""

import numpy as np

from linkage.core.arrays import MISSING, Flags, Ints
from linkage.spec import Role
from linkage.standardise.movers import Mover, read_movers
from review.models import DecisionEvent
from review.models.decisions import Kind, Label
from review.services.decisions.status import Decided, Statuses
from review.services.files import versions
from review.services.runs import cache
from review.services.runs.index import RunIndex


@cache.keep()
def _in_the_file(index: RunIndex) -> Ints:
    movers = np.full(index.size, MISSING, np.int8)
    if source := index.report.spec.source(Role.MOVER_STATUS, "survey"):
        read = read_movers(versions.source_table(index.files.survey), source)[0]
        movers[index.span("survey")] = read.clip(min=MISSING)
    return movers


@cache.keep(4)
def movers_of(statuses: Statuses) -> Ints:
    """Each node's `Mover`, as the file gives it or a person corrected it, or else MISSING."""
    index, movers = statuses.index, _in_the_file(statuses.index)
    corrected = Decided.within(index, statuses.in_force.of_kind(Kind.MOVER_STATUS, [Label.TEXT]))
    if not len(corrected.record):
        return movers
    events = DecisionEvent.objects.filter(project=index.project_id, kind=Kind.MOVER_STATUS)
    texts, movers = dict(events.values_list("id", "text")), movers.copy()
    movers[corrected.record] = [Mover[texts[pk].upper()] for pk in corrected.entries["id"].tolist()]
    return movers


@cache.keep(4)
def unsought(statuses: Statuses) -> Flags:
    """Whether each node is someone whose match no estimate would use.

    In-movers are sought under procedure B, and where there are no out-movers to stand for them.
    """
    movers = movers_of(statuses)
    flags = movers == Mover.OUT_OF_SCOPE.value
    if not statuses.seeks_in_movers and (movers == Mover.OUT_MOVER.value).any():
        flags |= movers == Mover.IN_MOVER.value
    return flags
