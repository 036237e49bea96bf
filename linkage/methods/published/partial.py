"""Partial agreement of strings (Winkler and Thibaudeau, 1991), and refitting its constants.

A pair's credit runs from 0, which earns the field's disagreement weight, to 1, which earns its
agreement weight. It is NaN where either value is blank.
"""

import numpy as np

from linkage.core.arrays import Flags, Floats, Ints
from linkage.published_settings import Piecewise

LINEAR_SLOPE = 4.5
PUBLISHED_CURVES = (
    Piecewise("first_name", 1.5, 3.0, 0.92, 0.75),
    Piecewise("last_name", 3.0, 4.5, 0.96, 0.88),
    Piecewise("house_number", 4.5, 7.5, 0.98, 0.83),
)
ROUNDING = 1e-9
"""Similarities are ratios of small numbers, and often fall exactly on a breakpoint."""

UNLIKE = 0.6
BREAKS = np.arange(60, 101) / 100
SLOPES = np.arange(1, 41) / 4
MIN_INEXACT = 30
"""The labelled matches, and the non-matches, that must be similar but not the same to refit."""


def winkler(jaro: Floats, prefix: Ints, table4: bool = False) -> Floats:
    """Boost for a common prefix. The paper's Table 4 counts one more character than its formula."""
    counted = prefix + (prefix > 0) if table4 else prefix
    return jaro + counted / 10 * (1 - jaro)


def credit(similarity: Floats, curve: Piecewise | None = None) -> Floats:
    """The piecewise adjustment, which jumps at its breakpoints, or without a curve the linear."""
    slope: Floats | float = LINEAR_SLOPE
    if curve:
        reached = similarity + ROUNDING
        slope = np.where(reached >= curve.b2, (reached < curve.b1) * curve.a1, curve.a2)
    return np.maximum(1 - slope * (1 - similarity), 0)


def refit(curve: Piecewise, similarity: Floats, match: Flags) -> Piecewise | None:
    """The constants under which labelled pairs are likeliest, or None if they are too few.

    The log odds of a match are taken to run, with the credit, from those of unlike values to
    those of equal ones. Where the labels cannot tell, the constants of `curve` stand.
    """
    known = ~np.isnan(similarity)
    values, index = np.unique(similarity[known].round(9), return_inverse=True)
    matches = np.bincount(index, match[known], len(values))
    others = np.bincount(index, ~match[known], len(values))
    inexact = (values >= UNLIKE) & (values < 1)
    if min(matches[inexact].sum(), others[inexact].sum()) < MIN_INEXACT:
        return None
    low, high = (
        np.log((matches[end].sum() + 0.5) / (others[end].sum() + 0.5))
        for end in (values < UNLIKE, values == 1)
    )
    slopes = np.append(SLOPES, 0)
    log_odds = low + (high - low) * np.maximum(1 - np.outer(slopes, 1 - values), 0)
    log_likelihood = matches * log_odds - (matches + others) * np.logaddexp(0, log_odds)
    below = log_likelihood @ (values[:, None] + ROUNDING < BREAKS)
    # Axes are a1, b1 and b2. The best a2 depends on b2 alone.
    nudge = 1e-3
    bottom = below[:-1] - nudge * np.abs(SLOPES - curve.a2)[:, None]
    total = (
        (-below[-1] - nudge * np.abs(BREAKS - curve.b1))[:, None]
        + (below[:-1] - nudge * np.abs(SLOPES - curve.a1)[:, None])[:, :, None]
        - below[:-1, None, :]
        + (bottom.max(axis=0) - nudge * np.abs(BREAKS - curve.b2))
    )
    total[:, BREAKS[:, None] < BREAKS] = -np.inf
    a1, b1, b2 = np.unravel_index(total.argmax(), total.shape)
    a2 = bottom[:, b2].argmax()
    return Piecewise(curve.field, *map(float, (SLOPES[a1], SLOPES[a2], BREAKS[b1], BREAKS[b2])))
