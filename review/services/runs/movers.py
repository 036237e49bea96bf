"""Survey people's mover statuses, as the file gives them."""

import numpy as np

from linkage.core.arrays import MISSING, Ints
from linkage.spec import Role
from linkage.standardise.movers import read_movers
from review.services.files import versions
from review.services.runs import cache
from review.services.runs.index import RunIndex


@cache.keep()
def movers_in_file(index: RunIndex) -> Ints:
    """Each node's `Mover`, or MISSING."""
    movers = np.full(index.size, MISSING, np.int8)
    if source := index.report.spec.source(Role.MOVER_STATUS, "survey"):
        read = read_movers(versions.source_table(index.files.survey), source)[0]
        movers[index.span("survey")] = read.clip(min=MISSING)
    return movers
