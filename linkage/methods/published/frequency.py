"""Agreement weights that depend on how common a name is (Winkler and Thibaudeau, 1991)."""

import numpy as np

from linkage.core.arrays import Floats, Ints

UNIQUE_MATCHES = 2 / 3
"""The matches presumed of a name that occurs once in each file."""


def frequency_ratios(in_census: Ints, in_survey: Ints) -> Floats:
    """Each name's ratio of m to u, from its two counts. NaN unless it occurs in both files."""
    pairs = in_census.astype(float) * in_survey
    matches = np.where(pairs == 1, UNIQUE_MATCHES, np.minimum(in_census, in_survey))
    nonmatches = float(in_census.sum()) * float(in_survey.sum()) - matches.sum()
    return np.divide(
        matches * nonmatches,
        (pairs - matches) * matches.sum(),
        out=np.full(len(pairs), np.nan),
        where=pairs > 0,
    )


def frequency_weights(ratios: Floats, c1: float, c2: float, printed: bool = False) -> Floats:
    """The weight of agreeing on each name.

    The paper prints c1 ln(c2 R), which with its constants hardly tells rare names from common
    ones. Unless `printed`, the constants change places.
    """
    return c1 * np.log(c2 * ratios) if printed else c2 * np.log(c1 * ratios)
