"""The 1988 and 1990 blocking, the pairs for estimation, and the passes over surrounding blocks."""

from collections import defaultdict
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from linkage.blocking.blocks import Blocks, block
from linkage.blocking.keys import available
from linkage.blocking.planning import choose_passes
from linkage.blocking.weighing import SurveyBlocks, leftover_blocks
from linkage.core.arrays import MISSING, Ints
from linkage.core.pairs import Pairs
from linkage.core.records import Records
from linkage.errors import InputError
from linkage.published_settings import PublishedSettings
from linkage.spec import Pass, Role
from linkage.standardise.keys import typed_cluster

SOUNDEX, INITIAL = "last_name:soundex", "last_name:initial"
WITHIN_A_CLUSTER = {
    "1988": (SOUNDEX,),
    "1990": (INITIAL,),
    "wide": (INITIAL, "first_name:initial", "house_number", "box"),
}
NAME_AND_ADDRESS = (
    (SOUNDEX, "house_number", "street:soundex"),
    ("first_name:soundex", "house_number", "street:soundex"),
    (SOUNDEX, "first_name:soundex", "house_number"),
    (SOUNDEX, "first_name:initial", "box"),
    (SOUNDEX, "first_name:initial", "birth_date"),
    ("phone",),
)
AFFORDABLE = 100
"""Pairs for each record, beyond which an area is too large to be searched by initials."""


def propose_passes(records: Records, settings: PublishedSettings) -> tuple[Pass, ...]:
    """The preset's passes. Files that the widest preset does not suit get passes of their own."""
    offered = set(available(records))
    if settings.blocking == "wide":
        if not (offered >= {"cluster", INITIAL} and affordable(records, ("cluster", INITIAL))):
            return tuple(p for p in choose_passes(records) if settings.later_pass or not p.leftover)
    elif SOUNDEX not in offered:
        raise InputError(f"The {settings.blocking} blocking needs a last name in both files.")
    finest = areas(records)[:1]
    keys = [(*finest, key) for key in WITHIN_A_CLUSTER[settings.blocking] if key in offered]
    passes = [Pass(keys[0]), *(Pass(each) for each in keys[1:] if affordable(records, each))]
    if settings.later_pass and finest and not settings.neighbours:
        passes += [Pass(each, leftover=True) for each in _later_keys(records, settings)]
    return tuple(passes)


def areas(records: Records) -> list[str]:
    """The cluster, then the other columns that name a place, from the finest to the widest."""
    places = [
        name
        for name, column in records.columns.items()
        if column.role in (Role.AREA, Role.POSTCODE)
        and min(np.mean(column.census >= 0), np.mean(column.survey >= 0)) > 0.5
    ]
    by_size = sorted(places, key=lambda name: (block(records, (name,)).pairs, name))
    return ["cluster"] * ("cluster" in records.columns) + by_size


def estimation_keys(records: Records, settings: PublishedSettings) -> tuple[str, ...] | None:
    """The keys of EM's pairs: by default, surname Soundex within the finest area."""
    if settings.estimation_keys:
        return settings.estimation_keys
    if "last_name" not in records.columns:
        return None
    for area in areas(records):
        # A postcode can be so fine that it leaves EM no non-matches to learn from.
        if area == "cluster" or block(records, (area, SOUNDEX)).pairs > len(records.survey):
            return area, SOUNDEX
    return (SOUNDEX,)


def chance_blocks(records: Records) -> Blocks:
    """The pairs among which agreement is by chance: those of one cluster, or else all."""
    blocks = block(records, ("cluster",) if "cluster" in records.columns else ())
    return blocks if blocks.pairs else block(records, ())


def affordable(records: Records, keys: tuple[str, ...], per_record: int = AFFORDABLE) -> bool:
    return block(records, keys).pairs <= per_record * (len(records.census) + len(records.survey))


def _later_keys(records: Records, settings: PublishedSettings) -> list[tuple[str, ...]]:
    if settings.surroundings:
        return [(settings.surroundings, INITIAL)]
    finest, *others = areas(records)
    within = block(records, (finest,)).pairs
    wider = [name for name in others if block(records, (name,)).pairs > 2 * within]
    if wider and affordable(records, (wider[0], INITIAL)):
        return [(wider[0], INITIAL)]
    return [keys for keys in NAME_AND_ADDRESS if set(keys) <= set(available(records))]


def neighbour_table(records: Records, settings: PublishedSettings) -> Ints:
    """(k, clusters + 1): each cluster's kth neighbour, or MISSING. Neighbours are mutual."""
    if not (settings.neighbours and settings.later_pass):
        return np.empty((0, 0), np.int32)
    if not {"cluster", "last_name"} <= records.columns.keys():
        raise InputError("Neighbouring clusters need a cluster and a last name in both files.")
    values = records.columns["cluster"].values
    known = set(values.to_pylist())
    readings = (typed_cluster(name) for pair in settings.neighbours for name in pair)
    named = pa.array([max(reading, key=known.__contains__) for reading in readings])
    codes = pc.index_in(named, values).fill_null(MISSING).to_numpy().reshape(-1, 2)
    around = defaultdict(set)
    for one, other in codes[(codes != MISSING).all(axis=1)].tolist():
        around[one].add(other)
        around[other].add(one)
    if not around:
        raise InputError("No pair in the table of neighbours names two clusters of these files.")
    table = np.full((max(map(len, around.values())), len(values) + 1), MISSING, np.int32)
    for cluster, others in around.items():
        table[: len(others), cluster] = sorted(others)
    return table


def neighbour_blocks(records: Records, neighbours: Ints, settled: Pairs) -> list[SurveyBlocks]:
    """For each row of the table, the leftover records moved to that neighbour of their cluster."""
    nearby = []
    for neighbour in neighbours:
        cluster = records.columns["cluster"]
        columns = records.columns | {"cluster": replace(cluster, survey=neighbour[cluster.survey])}
        moved = replace(records, columns=columns)
        nearby.append(leftover_blocks(moved, [Pass(("cluster", INITIAL))], settled))
    return nearby
