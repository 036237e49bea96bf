"""Thinning a sample's blocks of copies, which would make a household look as large as a town."""

import numpy as np
import pyarrow as pa

from linkage.roles.nesting import Groups

MOST_ALIKE = 10  # A larger group of rows that differ only in their ids is a block of copies.
ID_LIKE = 0.9  # A column with this many distinct values for each row may be an id.
MOSTLY_ALONE = 0.8  # Unless this share of the other rows is unlike any, equal rows are ordinary.


def without_copies(rows: pa.Table) -> pa.Table:
    """The rows less every block of copies, if such blocks stand out from the rest."""
    columns = [each for each in map(Groups.of, rows.columns) if each.distinct < ID_LIKE]
    if not columns or not len(rows):
        return rows
    alike = columns[0].within(*columns[1:]).codes
    sizes = np.bincount(alike)[alike]
    ordinary = sizes <= MOST_ALIKE
    if ordinary.all() or np.sum(sizes == 1) <= max(MOST_ALIKE, MOSTLY_ALONE * ordinary.sum()):
        return rows
    return rows.filter(ordinary)
