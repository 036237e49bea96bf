"""The survey's design weight and mover status, which estimates use and linking does not."""

import re

from linkage.roles.mapping import Mapping
from linkage.roles.sample import Sampled
from linkage.roles.shapes import MOST, NEARLY_ALL
from linkage.spec import Role
from linkage.standardise.movers import Mover, mover_of

_NUMBER = r"\d*[.,]?\d+(E[+-]?\d+)?"
_MOVERS = r"(NON|IN|OUT)[ _-]?MOVERS?|STAYER|BORN AFTER.*"
MOST_STATUSES = 20
"""A column of mover statuses has no more values than this, with its slips and variants."""
_OTHER_WEIGHT = re.compile("birth|body|kg|lb|gram|match|link|rep|child|baby|^raw")
_OF_A_SAMPLE = re.compile("design|sampl|final|base|expan|ponder|^(per|hh|household|p)w")


def map_design(mapping: Mapping) -> None:
    weights = [column for column in mapping.meaning("weight") if _weighs(column, mapping)]
    # A person's weight is finer than a household's.
    for column in sorted(weights, key=lambda c: (-round(c.fill, 1), "hh" in c.header.key)):
        mapping.claim(Role.WEIGHT, column)
    movers = [column for column in mapping.spare if _says_who_moved(column)]
    for column in [*mapping.meaning("mover_status"), *movers]:
        mapping.claim(Role.MOVER_STATUS, column)
    mapping.set_aside([*mapping.meaning("weight", "mover_status"), *movers])


def _says_who_moved(column: Sampled) -> bool:
    """One word, such as "permanent" or "NM", can mean other things, so it takes both kinds."""
    if column.share(_MOVERS) > MOST:
        return True
    if len(column.counts) > MOST_STATUSES:
        return False
    read = {text: status for text in column.counts if (status := mover_of(text)) >= 0}
    found = set(read.values())
    moved = bool(found & {Mover.OUT_MOVER, Mover.IN_MOVER})
    return moved and Mover.NON_MOVER in found and column.share_in(read) > MOST


def _weighs(column: Sampled, mapping: Mapping) -> bool:
    """Whether a column headed as a weight is the sample's, and not the body's."""
    if _OTHER_WEIGHT.search(column.header.key) or column.share(_NUMBER) < NEARLY_ALL:
        return False
    grouped = mapping.roles.keys() & {Role.HOUSEHOLD, Role.CLUSTER}
    return bool(grouped or _OF_A_SAMPLE.search(column.name.lower().replace("_", "")))
