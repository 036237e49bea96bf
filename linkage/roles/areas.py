"""The areas that lie around a cluster or a household."""

from itertools import islice

import numpy as np
import pyarrow.compute as pc

from linkage.roles.mapping import FEWEST_ROWS_GROUPED, Mapping
from linkage.roles.nesting import (
    FEWEST_IN_CLUSTER,
    SLIPS,
    Groups,
    clusters_restart,
    households_restart,
)
from linkage.roles.sample import Sampled
from linkage.roles.shapes import COMPLETE
from linkage.spec import Role

NAMELESS = ("", "id", "number")
MOST_TRIED = 8  # Columns tried as areas. No key has more, and each costs a pass over the file.
_ADMINISTRATIVE = ("state", "region", "county", "district", "municipality")


def is_code(column: Sampled) -> bool:
    return column.fill > COMPLETE and column.share(r"[A-Z]{0,3}\d{1,12}[A-Z]?") > COMPLETE


def key_groups(columns: list[Sampled]) -> Groups:
    return columns[-1].groups.within(*(column.groups for column in columns[:-1]))


def places(inner: Sampled, mapping: Mapping) -> list[Sampled]:
    """The columns that may hold the areas around a cluster or household, in the file's order."""
    codes, found = codes_before(inner, mapping), list[Sampled]()
    if inner is mapping.roles.get(Role.CLUSTER):
        codes = [column for column in codes if not _describes_homes(column, inner, mapping)]
    for column in mapping.columns:
        header, before = column.header, column.place < inner.place
        area = header.meaning == "area" and (before or header.topic in _ADMINISTRATIVE)
        area |= header.meaning == "cluster" and before
        wanted = column in (*codes, *mapping.areas) or (area and column.fill > COMPLETE)
        # An area's name adds nothing to its code.
        if (
            wanted
            and column is not inner
            and not any(header.topic == o.header.topic != "" and _same(column, o) for o in found)
        ):
            found.append(column)
    return found


def _same(column: Sampled, other: Sampled) -> bool:
    return column.groups.count == other.groups.count == column.groups.within(other.groups).count


def codes_before(inner: Sampled, mapping: Mapping) -> list[Sampled]:
    """The nameless codes in the unbroken run of keys that leads up to a column."""
    codes = []
    for column in reversed([c for c in mapping.columns if c.place < inner.place]):
        if column.header.meaning in ("area", "cluster", "structure"):
            continue
        keyed = mapping.role_of(column) in (Role.ID, Role.HOUSEHOLD)
        if keyed or not (column.header.meaning in NAMELESS and is_code(column)):
            break
        codes.append(column)
    return codes[::-1]


def _describes_homes(column: Sampled, cluster: Sampled, mapping: Mapping) -> bool:
    """Whether a code beside the cluster is a fact about each home, such as its size or serial."""
    if column.groups.mean_size < FEWEST_IN_CLUSTER < cluster.groups.mean_size / 2:
        return True
    household = mapping.roles.get(Role.HOUSEHOLD)
    if household is None or not households_restart(household.groups, cluster.groups):
        return False
    if cluster.groups.strays(column.groups).sum() <= 3 * SLIPS * cluster.file_rows:
        return False
    # Were these areas, so many clusters would share a code that some households would too.
    homes = key_groups([cluster, household])
    lined = any(line.groups.within(homes).distinct == 1 for line in mapping.meaning("line"))
    return lined or not homes.strays(column.groups).any()


def find_further_areas(mapping: Mapping) -> None:
    """Find the areas that their headers, places or gaps hide, by the households that they part."""
    household, cluster = mapping.roles.get(Role.HOUSEHOLD), mapping.roles.get(Role.CLUSTER)
    if household is None or household.file_rows < FEWEST_ROWS_GROUPED:
        return
    inner = cluster or household
    known = [*places(inner, mapping), inner]
    possible = [column for column in _possible_areas(inner, mapping) if column not in known]
    lines = mapping.meaning("line")[:1] if cluster else []
    if not (possible or lines):
        return
    key = key_groups([*known, *mapping.meaning("structure"), household])
    for column in possible:
        if not households_restart(key, column.groups):
            continue
        parted = key.within(column.groups)
        large = key_groups([*known[:-1], column, *filter(None, [cluster])]).mean_size
        if large > 2 * FEWEST_IN_CLUSTER and _keeps_homes_whole(key, column, mapping):
            mapping.areas.append(column)
            known, key = [column, *known], parted
    for line in lines:
        found = _areas_by_lines(line, key, inner, mapping)
        if found and key_groups([*found, *known]).mean_size > 2 * FEWEST_IN_CLUSTER:
            mapping.areas += found


def _areas_by_lines(
    line: Sampled, key: Groups, cluster: Sampled, mapping: Mapping
) -> list[Sampled]:
    """The fewest unknown columns, wherever they stand, that stop line numbers from repeating."""
    people = line.groups.within(key)
    if people.distinct > 1 - SLIPS:
        return []
    firsts = np.asarray(pc.match_substring_regex(line.whole, r"^\s*0*1\s*$"))

    def parts_whole_homes(column: Sampled) -> bool:
        pieces = key.within(column.groups)
        headed = len(np.unique(pieces.codes[firsts]))
        return pieces.count > key.count and headed > COMPLETE * pieces.count

    def told_apart(columns: list[Sampled]) -> float:
        return people.within(*(column.groups for column in columns)).distinct

    unknown = [c for c in mapping.meaning(*NAMELESS) if c.group_size > 2 * FEWEST_IN_CLUSTER]
    unknown.sort(key=lambda column: abs(column.place - cluster.place))
    found = list(islice(filter(parts_whole_homes, unknown), MOST_TRIED))
    best = told_apart(found)
    if best < COMPLETE:
        return []
    # Of an area's code and its name the code stays, and facts about homes fall away.
    for column in sorted(found, key=lambda c: (-c.groups.count, is_code(c))):
        if told_apart(others := [other for other in found if other is not column]) == best:
            found = others
    return found


def _possible_areas(inner: Sampled, mapping: Mapping) -> list[Sampled]:
    """Columns headed as areas, and then the unknown ones that lead up to a key."""
    unknown = []
    for column in reversed([c for c in mapping.columns if c.place < inner.place]):
        if column.header.meaning not in (*NAMELESS, "area", "cluster") or mapping.role_of(column):
            break
        unknown += [column] * (column.header.meaning in NAMELESS)
    return [*mapping.meaning("area"), *unknown[::-1]]


def _keeps_homes_whole(key: Groups, column: Sampled, mapping: Mapping) -> bool:
    """Whether a column parts households that share a key, and not the members of one."""
    if lines := mapping.meaning("line"):
        people = lines[0].groups.within(key)
        return people.distinct < (1 - SLIPS) * people.within(column.groups).distinct
    if surname := mapping.roles.get(Role.LAST_NAME):
        return not households_restart(surname.groups.within(key), column.groups)
    return column.header.meaning == "area"


def fit_clusters(census: Mapping, survey: Mapping) -> None:
    """Put both files' clusters within the same areas, though only one's codes may restart.

    A file keeps all its own areas if those that both have would merge any of its clusters.
    """
    mappings = census, survey
    if not all(Role.CLUSTER in mapping.roles for mapping in mappings):
        return
    short, long = sorted((m.roles[Role.CLUSTER] for m in mappings), key=_longest)
    # One file may have run together what the other has in parts, even if those never restart.
    joined = _longest(short) < min(map(len, long.counts), default=0)
    if not (joined or any(mapping.within.get(Role.CLUSTER) for mapping in mappings)):
        return
    own = [places(mapping.roles[Role.CLUSTER], mapping) for mapping in mappings]
    for side, mapping in enumerate(mappings):
        proven = {column.header.key for column in mappings[1 - side].areas} - {""}
        own[side] += [c for c in mapping.spare if c.header.key in proven and c not in own[side]]
    pairs = _paired_areas(*own)
    shared = [list(dict.fromkeys(pair[side] for pair in pairs)) for side in (0, 1)]
    merged = joined or any(map(_merges_clusters, mappings, shared, own))
    for mapping, outer in zip(mappings, own if merged else shared, strict=True):
        mapping.nest(Role.CLUSTER, outer)
        # A later batch may bring the same cluster code from another area.
        if mapping.roles[Role.CLUSTER] in (around := mapping.within.get(Role.HOUSEHOLD, [])):
            mapping.nest(Role.HOUSEHOLD, [c for c in outer if c not in around] + around)


def _longest(column: Sampled) -> int:
    return max(map(len, column.counts), default=0)


def _paired_areas(ours: list[Sampled], theirs: list[Sampled]) -> list[tuple[Sampled, Sampled]]:
    pairs = []
    for place, column in enumerate(ours):
        header = column.header
        alike = [other for other in theirs if other.header.key == header.key != ""]
        alike += [other for other in theirs if other.header.topic == header.topic != ""]
        alike += theirs[place : place + 1] * (len(ours) == len(theirs))
        if other := next((other for other in alike if column.overlap(other)), None):
            pairs.append((column, other))
    return pairs


def _merges_clusters(mapping: Mapping, shared: list[Sampled], own: list[Sampled]) -> bool:
    clusters = key_groups([*shared, mapping.roles[Role.CLUSTER]])
    return any(clusters_restart(clusters, c.groups) for c in own if c not in shared)
