"""One file's cluster, household and id, each with the columns in which its codes restart."""

import numpy as np

from linkage.roles import shapes
from linkage.roles.areas import (
    NAMELESS,
    codes_before,
    find_further_areas,
    is_code,
    key_groups,
    places,
)
from linkage.roles.mapping import FEWEST_ROWS_GROUPED, Mapping
from linkage.roles.nesting import Groups, clusters_restart, households_restart
from linkage.roles.sample import Sampled
from linkage.roles.shapes import COMPLETE, MOST, NEARLY_ALL
from linkage.spec import Role

SMALLEST_HOUSEHOLD, LARGEST_HOUSEHOLD = 1.3, 15  # Bounds on the mean; larger groups are places.
FEWEST_HOUSEHOLDS = 8  # A column with fewer values holds types of household.
RENUMBERED = 0.08  # With less variety, household numbers start afresh in each place.
FEWEST_LINES = 20  # In fewer rows, any small numbers may look like line numbers.
MOSTLY_ONCE = 0.6  # With fewer distinct keys, a part of the key is missing.


def claim_serial_of_lines(mapping: Mapping) -> None:
    """Take a column headed as an id for the household, if line numbers tell its rows apart."""
    lines, serial = mapping.meaning("line"), mapping.roles.get(Role.ID)
    if Role.HOUSEHOLD in mapping.roles or not lines:
        return
    for column in filter(None, (serial, *mapping.meaning("id"))):
        groups = column.groups
        if SMALLEST_HOUSEHOLD < groups.mean_size < LARGEST_HOUSEHOLD and _tells_apart(
            lines[0], groups
        ):
            if column is serial:
                mapping.release(Role.ID)
            mapping.claim(Role.HOUSEHOLD, column)
            return


def claim_leading_codes(mapping: Mapping) -> None:
    """Find a household under headers that say nothing, as the codes before a line number."""
    if Role.HOUSEHOLD in mapping.roles or mapping.columns[0].file_rows < FEWEST_ROWS_GROUPED:
        return
    run: list[Sampled] = []
    for column in mapping.columns:
        if column is mapping.roles.get(Role.ID) or column.header.meaning == "ignore":
            continue
        if not (is_code(column) or column.header.meaning in ("area", "cluster")):
            return
        if len(run) > 1 and run[-1].header.meaning in NAMELESS:
            households = key_groups(run)
            if households.mean_size < LARGEST_HOUSEHOLD and _counts_members(column, households):
                mapping.claim(Role.HOUSEHOLD, run[-1])
                mapping.set_aside([c for c in (*run, column) if c.header.meaning in NAMELESS])
                return
        run.append(column)


def nest_cluster(mapping: Mapping) -> None:
    """Put the cluster within its areas, if its codes start again in any of them."""
    find_further_areas(mapping)
    cluster, household = mapping.roles.get(Role.CLUSTER), mapping.roles.get(Role.HOUSEHOLD)
    if cluster is None and household and (codes := codes_before(household, mapping)):
        # Of the nameless codes in which household numbers restart, the innermost large one.
        for column in reversed(codes):
            groups = key_groups([*places(column, mapping), column])
            if groups.mean_size > LARGEST_HOUSEHOLD and households_restart(
                household.groups, groups
            ):
                mapping.set_aside([column])
                cluster = mapping.roles[Role.CLUSTER] = column
                break
    if cluster:
        outer = places(cluster, mapping)
        early = bool(outer) and _may_yet_restart(cluster, outer[-1].groups)
        if early or any(clusters_restart(cluster.groups, column.groups) for column in outer):
            mapping.nest(Role.CLUSTER, outer)


def _may_yet_restart(inner: Sampled, outer: Groups) -> bool:
    """Whether small numbers all lie in one place, as in a first batch, and so show nothing yet."""
    return outer.count == 1 and inner.share(r"\d{1,3}") == 1


def nest_household(mapping: Mapping) -> None:
    """Put the household within the places and buildings in which its numbers start again."""
    for building in mapping.meaning("structure")[-1:]:
        mapping.claim(Role.HOUSEHOLD, building)
    household = mapping.roles.get(Role.HOUSEHOLD)
    if household is None or Role.HOUSEHOLD in mapping.within:
        return
    outer = _household_within(household, mapping)
    for other in mapping.meaning("household") if outer else ():
        # Of a number within the cluster and an id for the whole file, the id needs no help.
        alone = other.groups.count >= NEARLY_ALL * key_groups([*outer, household]).count
        if alone and other.groups.mean_size > SMALLEST_HOUSEHOLD:
            mapping.release(Role.HOUSEHOLD)
            mapping.claim(Role.HOUSEHOLD, household := other)
            outer = []
            break
    mapping.nest(Role.HOUSEHOLD, outer)
    if household.file_rows >= FEWEST_ROWS_GROUPED and _is_no_household(household, outer, mapping):
        del mapping.roles[Role.HOUSEHOLD], mapping.within[Role.HOUSEHOLD]


def _household_within(household: Sampled, mapping: Mapping) -> list[Sampled]:
    line = next(iter(mapping.meaning("line")), None)

    def restarts(groups: Groups, outer: Groups) -> bool:
        if households_restart(groups, outer):
            return True
        # Line numbers show even a few households that share a number.
        people = line.groups.within(groups) if line else None
        return bool(people and people.distinct < 1 and people.within(outer).distinct == 1)

    cluster = mapping.key(Role.CLUSTER)
    around = [column for column in places(household, mapping) if column not in cluster]
    outer = []
    if cluster:
        clusters = key_groups(cluster)
        if _may_yet_restart(household, clusters) or restarts(household.groups, clusters):
            outer = cluster
    # Numbers that run through a district need that, and not the cluster, to tell them apart.
    if not cluster and any(restarts(household.groups, column.groups) for column in around):
        outer = around
    # A house number or a second area helps only while the groups are too large for homes.
    doors = [*filter(None, map(mapping.roles.get, (Role.HOUSE_NUMBER, Role.UNIT)))]
    # Where households are numbered within buildings, most are number 1.
    doors *= household.counts["1"] > household.filled / 2
    for column in [*mapping.meaning("structure"), *around, *doors]:
        groups = key_groups([*outer, household])
        crowded = groups.mean_size > LARGEST_HOUSEHOLD
        crowded |= bool(line and line.groups.within(groups).distinct < NEARLY_ALL)
        wanted = column.header.meaning == "structure" or (crowded and column.fill > COMPLETE)
        if wanted and column not in outer and restarts(groups, column.groups):
            outer = [*outer, column]
    # Buildings are numbered afresh in each cluster too, though every household may be number 1.
    if outer and cluster and cluster[-1] not in outer:
        outer = [*cluster, *outer]
    return outer


def _is_no_household(household: Sampled, outer: list[Sampled], mapping: Mapping) -> bool:
    if outer:
        groups = key_groups([*outer, household])
        if groups.mean_size > LARGEST_HOUSEHOLD and Role.CLUSTER not in mapping.roles:
            return True
        kinds = household.share(shapes.WORDS) > NEARLY_ALL
        few = len(household.counts) < FEWEST_HOUSEHOLDS
        lined = any(_tells_apart(column, groups) for column in mapping.meaning("line"))
        built = outer[-1].header.meaning in ("structure", "house_number", "unit")
        return few and (kinds or not (lined or built))
    afresh = household.variety < RENUMBERED and Role.CLUSTER not in mapping.roles
    few = len(household.counts) < FEWEST_HOUSEHOLDS
    return afresh or few or mapping.groups_one_person(household)


def compose_id(mapping: Mapping) -> None:
    """Keep line numbers out of the evidence, and make an id of them if the file has none."""
    household, serial = mapping.key(Role.HOUSEHOLD), mapping.roles.get(Role.ID)
    # In a sample of a large file, numbers that restart may seem never to repeat.
    if serial and serial.numbers and serial.numbers[-1] < NEARLY_ALL * serial.file_rows:
        mapping.release(Role.ID)
    key = _numbered_in(household, mapping) or _numbered_in(mapping.key(Role.CLUSTER), mapping)
    mapping.set_aside([*mapping.meaning("line", "structure"), *key[-1:]])
    if key and Role.ID not in mapping.roles:
        # The areas belong to the key even where this batch does not need them all.
        areas = (
            places(key[0], mapping) if len(key) > 2 or key[0].header.meaning == "cluster" else []
        )
        cluster = mapping.roles.get(Role.CLUSTER)
        areas += places(cluster, mapping) if cluster in key else []
        coded = [column for column in areas if is_code(column) and column.fill == 1]
        mapping.roles[Role.ID] = key[-1]
        mapping.nest(Role.ID, sorted({*coded, *key[:-1]}, key=lambda column: column.place))
    elif serial:
        mapping.claim(Role.ID, serial)


def _numbered_in(outer: list[Sampled], mapping: Mapping) -> list[Sampled]:
    """The outer columns and then the one that numbers the people within them, if there is one."""
    free = [column for column in mapping.columns if not mapping.role_of(column)]
    candidates = [
        c for kind in ("line", "id", "number", "") for c in free if c.header.meaning == kind
    ]
    candidates = [c for c in candidates if c not in outer and c.share(r"\d{1,6}") > COMPLETE]
    if not (outer and candidates):
        return []
    groups = key_groups(outer)
    for column in candidates:
        headed = column.header.meaning == "line" or column.header.names_an_id
        if _tells_apart(column, groups) if headed else _counts_members(column, groups):
            return [*outer, column]
        # A batch that was entered twice is to be reported too, however large it is.
        lines = column.header.meaning == "line" and outer[-1] is mapping.roles.get(Role.HOUSEHOLD)
        if lines and len(outer) > 1 and _tells_apart(column, groups, MOSTLY_ONCE):
            return [*outer, column]
    return []


def _tells_apart(column: Sampled, groups: Groups, least: float = NEARLY_ALL) -> bool:
    """Whether a column is an id within the groups. A few repeats are faults, to be reported."""
    return bool(groups.filled.all()) and column.groups.within(groups).distinct > least


def _counts_members(column: Sampled, groups: Groups) -> bool:
    """Whether a column runs 1, 2, 3 through each group, whatever its header."""
    if column.file_rows < FEWEST_LINES or column.share_between(1, 99) < COMPLETE:
        return False
    # As many people have the number 1 as there are groups, and none of the others more.
    firsts = column.counts["1"] / column.filled
    if groups.mean_size < SMALLEST_HOUSEHOLD or firsts * groups.mean_size < MOST:
        return False
    mean = np.mean(column.numbers)
    expected = (groups.sizes * (groups.sizes + 1)).sum() / 2 / groups.sizes.sum()
    return bool(mean * MOST < expected) and column.groups.within(groups).distinct > COMPLETE
