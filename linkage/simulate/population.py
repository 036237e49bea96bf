"""Invented people, in households, on streets, in clusters."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from linkage.core.arrays import Flags, Ints
from linkage.simulate.names import name_list

HOMES_PER_CLUSTER = 36
STREETS_PER_CLUSTER = 3
SIZE_SHARES = [0.26, 0.31, 0.17, 0.14, 0.07, 0.03, 0.013, 0.007]
STREET_NAMES = [
    "Alder", "Ash", "Bay", "Beacon", "Birch", "Bridge", "Canal", "Chapel",
    "Cherry", "Chestnut", "College", "Court", "Dale", "Ferry", "Garden", "Grove",
    "Harbor", "Hazel", "High", "Holly", "Juniper", "Laurel", "Linden", "Market",
    "Meadow", "Mill", "Orchard", "Poplar", "Prospect", "Quarry", "Rowan", "School",
    "Station", "Summit", "Sycamore", "Union", "Valley", "Water", "Willow",
]  # fmt: skip
STREET_TYPES = {"Street": "St", "Avenue": "Ave", "Road": "Rd", "Lane": "Ln", "Court": "Ct"}
RELATIONSHIPS = ["Head", "Spouse", "Child", "Parent", "Other relative", "Not related"]
HEAD, SPOUSE, CHILD, PARENT, RELATIVE, LODGER = range(6)
MARITAL_STATUSES = ["Married", "Never married", "Divorced", "Widowed"]
INITIALS = list("AAABCCDDEEEFGHJJJKLLLMMMNPRRSTW")


def words(choices: list[str], indices: Ints) -> pa.StringArray:
    return pa.array(choices).take(indices)


def digits(numbers: Ints, width: int = 1) -> pa.StringArray:
    return pc.ascii_lpad(pa.array(numbers).cast(pa.string()), width, "0")


def first_names(rng: np.random.Generator, male: Flags) -> pa.StringArray:
    men, women = (name_list(kind).draw(rng, len(male)) for kind in ("male", "female"))
    return pc.if_else(male, men, women)


def invent_homes(rng: np.random.Generator, count: int, first_cluster: int) -> pa.Table:
    cluster = np.arange(count) // HOMES_PER_CLUSTER
    streets = (int(cluster[-1]) + 1) * STREETS_PER_CLUSTER
    stems = pc.if_else(
        rng.random(streets) < 0.5,
        words(STREET_NAMES, rng.integers(0, len(STREET_NAMES), streets)),
        name_list("last").draw(rng, streets),
    )
    kinds = words(list(STREET_TYPES), rng.integers(0, len(STREET_TYPES), streets))
    street = cluster * STREETS_PER_CLUSTER + rng.integers(0, STREETS_PER_CLUSTER, count)
    # Flats share their street's lowest number; houses follow it.
    flat = rng.random(count) < rng.choice([0, 0, 0.3, 0.8], streets)[street]
    place = np.arange(count) % HOMES_PER_CLUSTER + 1
    number = rng.integers(1, 40, streets)[street] * 100 + np.where(flat, 0, 2 * place)
    exchange = digits(200 + (cluster + first_cluster) // 8 % 800)
    return pa.table(
        {
            "cluster": cluster + first_cluster,
            "house_number": digits(number),
            "street": pc.binary_join_element_wise(stems, kinds, " ").take(street),
            "unit": pc.if_else(flat, digits(place), ""),
            "phone": pc.binary_join_element_wise(
                exchange, digits(rng.integers(0, 10_000, count), 4), "-"
            ),
        }
    )


def invent_people(rng: np.random.Generator, count: int, first_cluster: int) -> pa.Table:
    """`count` people. `person` and `home` number them; the other columns are their details."""
    sizes = rng.choice(len(SIZE_SHARES), count, p=SIZE_SHARES) + 1
    sizes = sizes[: np.searchsorted(np.cumsum(sizes), count) + 1]
    home = np.repeat(np.arange(len(sizes)), sizes)[:count]
    person = np.arange(count)
    head = (np.cumsum(sizes) - sizes)[home]

    def chance(share: float) -> Flags:
        return rng.random(count) < share

    role = rng.choice([CHILD, PARENT, RELATIVE, LODGER], count, p=[0.8, 0.03, 0.09, 0.08])
    role[(person == head + 1) & chance(0.7)] = SPOUSE
    role[person == head] = HEAD
    head_age = np.where(sizes[home] > 2, rng.integers(25, 58, count), rng.integers(20, 88, count))
    head_age = head_age[head]
    ages = {
        HEAD: head_age,
        SPOUSE: np.maximum(18, head_age + rng.normal(-1, 4, count).round()),
        CHILD: np.abs(head_age - rng.integers(19, 39, count)) % (head_age - 16),
        PARENT: np.minimum(99, head_age + rng.integers(19, 34, count)),
    }
    age = np.select([role == key for key in ages], list(ages.values()), rng.integers(5, 70, count))
    male = chance(0.5)
    male = np.where((role == SPOUSE) & chance(0.98), ~male[head], male)

    before = np.maximum(person - 1, 0)
    twin = (role == CHILD) & (role[before] == CHILD) & chance(0.05)
    age = np.where(twin, age[before], age).astype(np.int64)
    junior = (role == CHILD) & male & male[head] & chance(0.15)
    junior[np.flatnonzero(junior)[1:][np.diff(home[junior]) == 0]] = False
    namesake = np.where(junior, head, person)
    own_surname = (role == LODGER) | chance(0.07) | ((role == RELATIVE) & chance(0.4))
    marital = np.where(age < 23, 1, rng.choice(4, count, p=[0.08, 0.5, 0.32, 0.1]))
    marital[(age > 68) & chance(0.6)] = 3
    marital[(role == SPOUSE) | (np.roll(role, -1) == SPOUSE)] = 0

    details = {
        "first_name": first_names(rng, male).take(namesake),
        "middle_initial": words(INITIALS, rng.integers(0, len(INITIALS), count)[namesake]),
        "last_name": name_list("last")
        .draw(rng, count)
        .take(np.where(own_surname & ~junior, person, head)),
        "sex": pc.if_else(male, "M", "F"),
        "age": age,
        "relationship": words(RELATIONSHIPS, role),
        "marital_status": words(MARITAL_STATUSES, marital),
    }
    homes = invent_homes(rng, len(sizes), first_cluster).take(home)
    address = dict(zip(homes.column_names, homes.columns, strict=True))
    return pa.table({"person": person, "home": home, "junior": junior, **address, **details})
