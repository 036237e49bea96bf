"""Counting a population as fieldwork does: some are missed, some counted twice, much is wrong."""

import random
from collections.abc import Callable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from linkage.core.arrays import Flags
from linkage.simulate import names, population

ADDRESS = ("cluster", "house_number", "street", "unit", "phone")
SECOND_FORMS = 0.006
"""The share of households that the census counts twice."""
Columns = dict[str, pa.Array]


def columns_of(people: pa.Table) -> Columns:
    return {name: people[name].combine_chunks() for name in people.column_names}


def with_movers(rng: np.random.Generator, people: pa.Table) -> pa.Table:
    """Between census and survey, some households exchange homes with others nearby."""
    home = people["home"].to_numpy()
    homes = np.arange(home[-1] + 1)
    movers = homes[rng.random(len(homes)) < 0.03]
    movers = movers[: len(movers) // 2 * 2]
    homes[movers] = movers.reshape(-1, 2)[:, ::-1].ravel()
    new_address = people.select(ADDRESS).take(np.searchsorted(home, homes)[home])
    return pa.table(columns_of(people) | columns_of(new_address))


def counted(rng: np.random.Generator, people: pa.Table, homes: float, members: float) -> pa.Table:
    """Those left when these shares of whole households, and of their members, are missed."""
    home = people["home"].to_numpy()
    found = (rng.random(home[-1] + 1) >= homes)[home] & (rng.random(len(home)) >= members)
    found[0] = True
    return people.filter(found)


def with_duplicates(rng: np.random.Generator, people: pa.Table) -> pa.Table:
    """Some households return a second form."""
    home = people["home"].to_numpy()
    copies = columns_of(people.filter((rng.random(home[-1] + 1) < SECOND_FORMS)[home]))
    copies["home"] = pc.add(copies["home"], home[-1] + 1)
    return pa.concat_tables([people, pa.table(copies)])


def written_down(rng: np.random.Generator, people: pa.Table, care: float) -> pa.Table:
    """The records as keyed. A `care` of 2 halves the errors."""
    record = columns_of(people)
    home = record["home"].to_numpy()
    count, homes = len(home), home.max() + 1
    dice = random.Random(int(rng.integers(2**62)))
    # A neighbour who answers for a household knows few names, and guesses ages.
    proxy = (rng.random(homes) < 0.05 / care)[home]

    def some(share: float, by_proxy: float = 0) -> Flags:
        return rng.random(count) < np.where(proxy, max(share, by_proxy), share / care)

    def some_homes(share: float) -> Flags:
        return (rng.random(homes) < share / care)[home]

    def put(column: str, where: Flags, values: pa.Array | str) -> None:
        record[column] = pc.if_else(where, values, record[column])

    def alter(
        column: str, where: Flags, change: Callable[[str, random.Random], str], shared: bool = False
    ) -> None:
        """With `shared`, a household's members get the same mistake."""
        rows = np.flatnonzero(where)
        keys = list(zip((home if shared else np.arange(count))[rows].tolist(),
                        record[column].take(rows).to_pylist(), strict=True))  # fmt: skip
        changed = {key: change(key[1], dice) for key in dict.fromkeys(keys)}
        values = pa.array([changed[key] for key in keys], pa.string())
        record[column] = pc.replace_with_mask(record[column], pa.array(where), values)

    male = pc.equal(record["sex"], "M").to_numpy(zero_copy_only=False)
    alter("first_name", some(0.09, 0.3), names.nickname)
    alter("first_name", some(0.08), names.misspelt)
    put("first_name", some(0.015, 0.15), population.first_names(rng, male))
    put("first_name", some(0.01, 0.1), pc.utf8_slice_codeunits(record["first_name"], 0, 1))
    put("first_name", some(0.005, 0.25), "")
    alter("last_name", some_homes(0.07), names.misspelt, shared=True)
    alter("last_name", some(0.025), names.misspelt)
    put("last_name", some(0.012, 0.1), names.name_list("last").draw(rng, count))
    junior = record.pop("junior").to_numpy(zero_copy_only=False) & (rng.random(count) < 0.35)
    put("last_name", junior, pc.binary_join_element_wise(record["last_name"], "Jr", " "))
    exchanged, first_name = some(0.005), record["first_name"]
    put("first_name", exchanged, record["last_name"])
    put("last_name", exchanged, first_name)
    put("middle_initial", some(0.04), record["middle_initial"].take(rng.permutation(count)))
    put("middle_initial", some(0.35, 0.9), "")

    age = record["age"].to_numpy() + some(0.2) * rng.choice([-1, 1, 1], count)
    age = np.where(some(0.03, 0.7), (age + rng.normal(0, 3, count)) / 5, age / 5)
    guessed = some(0.02, 0.6)
    age = (np.where(guessed, age.round(), age) * 5).round().clip(0, 105)
    record["age"] = population.digits(age.astype(np.int64))
    put("sex", some(0.008), pc.if_else(male, "F", "M"))
    for column in ("relationship", "marital_status"):
        put(column, some(0.05, 0.3), record[column].take(rng.permutation(count)))
    for column in ("age", "relationship", "marital_status"):
        put(column, some(0.025, 0.3), "")

    short = record["street"]
    for word, abbreviation in population.STREET_TYPES.items():
        short = pc.replace_substring(short, f" {word}", f" {abbreviation}")
    put("street", (rng.random(homes) < 0.5)[home], short)
    alter("street", some_homes(0.04), names.misspelt, shared=True)
    alter("house_number", some_homes(0.03), names.mistyped, shared=True)
    alter("phone", some_homes(0.07), names.mistyped, shared=True)
    put("unit", some_homes(0.15), "")
    put("phone", some_homes(0.25) | proxy, "")
    put("cluster", some_homes(0.015), pc.add(record["cluster"], 1))
    return pa.table(record)
