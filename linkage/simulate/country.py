"""An invented country: a whole census, and a post-enumeration survey of some of its clusters.

The files are shaped like an office's exports. A person's key is a province, district, enumeration
area, household and line number, each restarting inside the last. Names come in either order.
"""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from linkage.core.arrays import Floats, Ints
from linkage.simulate import enumeration, population

KEY = ("province", "district", "ea", "hh_no", "line_no")
DETAILS = ("relationship", "sex", "age", "marital_status")
CLUSTERS_PER_DISTRICT = 12
SAMPLING = np.array([1.6, 1.2, 0.7, 0.5])
"""Each province's sampling rate, as a multiple of the country's."""
OMISSIONS = np.array([0.02, 0.03, 0.045, 0.06])
"""The share of households that the census misses in each province, on average."""
OMITTED_MEMBERS = 0.02
MOVING_HOMES, BIRTHS = 0.05, 0.005
COUNTED_ELSEWHERE, FICTITIOUS, REVERSED_NAMES = 0.01, 0.008, 0.25
NOBODY = -1
"""The `person` of a record that describes no resident of census day."""


class Country(NamedTuple):
    """`truth` pairs all of a person's records, `outcomes` has the census records that follow-up
    would find erroneous, and `population` each province's true count."""

    census: pa.Table
    survey: pa.Table
    truth: pa.Table
    outcomes: pa.Table
    population: pa.Table


def invent_country(rng: np.random.Generator, people: int, residents: int) -> Country:
    """A country of `residents`, about `people` of whom live in the surveyed clusters."""
    everyone = population.invent_people(rng, residents, 0)
    cluster = everyone["cluster"].to_numpy()
    province = np.arange(cluster[-1] + 1) * len(SAMPLING) // (cluster[-1] + 1)
    weight = _draw_clusters(rng, province, people / residents)

    census = enumeration.written_down(rng, _take_census(rng, everyone, province), 1.6)
    census_cluster = census["cluster"].to_numpy().clip(max=len(province) - 1)
    census = _as_exported(rng, census, census_cluster, province)
    listed = _take_survey(rng, everyone, weight)
    # Interviewers are sent to a cluster, so the survey never has a wrong one.
    survey_cluster = listed["cluster"].to_numpy()
    survey = enumeration.written_down(rng, listed, 1)
    survey = survey.append_column("weight", pa.array(weight[survey_cluster].round(3)))
    survey = _as_exported(rng, survey, survey_cluster, province)

    real = pc.field("person") != NOBODY
    census_ids = census.select(["id", "person"]).rename_columns(["census_id", "person"])
    survey_ids = survey.select(["id", "person"]).rename_columns(["survey_id", "person"])
    truth = census_ids.filter(real).join(survey_ids, "person", join_type="inner")
    erroneous = census_ids.filter(weight[census["cluster"].to_numpy()] > 0).filter(~real)
    counts = np.bincount(province[cluster])
    return Country(
        census.select([*KEY, "name", *DETAILS]),
        survey.select([*KEY, "name", *DETAILS, "mover_status", "weight"]),
        truth.drop_columns("person").sort_by(
            [("survey_id", "ascending"), ("census_id", "ascending")]
        ),
        _with(erroneous.select(["census_id"]), outcome="out_of_scope"),
        pa.table({"province": np.arange(len(counts)) + 1, "population": counts}),
    )


def _with(table: pa.Table, **constants: str | int) -> pa.Table:
    filled = {name: pa.repeat(value, len(table)) for name, value in constants.items()}
    return pa.table(enumeration.columns_of(table) | filled)


def _draw_clusters(rng: np.random.Generator, province: Ints, share: float) -> Floats:
    """Each cluster's design weight, or 0 if it is not drawn. Provinces are the design's strata."""
    weight = np.zeros(len(province))
    for number in np.unique(province):
        frame = np.flatnonzero(province == number)
        count = min(len(frame), max(2, round(len(frame) * share * SAMPLING[number])))
        weight[rng.choice(frame, count, replace=False)] = len(frame) / count
    return weight


def _housed_with(guests: pa.Table, hosts: pa.Table) -> pa.Table:
    """Each guest as a member of the host's household."""
    home = enumeration.columns_of(hosts.select(["home", *enumeration.ADDRESS]))
    return pa.table(enumeration.columns_of(guests) | home)


def _strangers(rng: np.random.Generator, people: pa.Table, share: float) -> pa.Table:
    """Children who did not live on census day, in some of these people's households."""
    hosts = people.filter(rng.random(len(people)) < share)
    guests = population.invent_people(rng, len(hosts) + 1, 0)[1:]
    return _with(_housed_with(guests, hosts), person=NOBODY, relationship="Child")


def _take_census(rng: np.random.Generator, everyone: pa.Table, province: Ints) -> pa.Table:
    """Omissions, which differ between clusters; duplicates, near and far; fictitious people."""
    home, cluster = everyone["home"].to_numpy(), everyone["cluster"].to_numpy()
    omissions = OMISSIONS[province] * rng.gamma(2, 0.5, len(province))
    found = rng.random(home[-1] + 1)[home] >= omissions[cluster]
    counted = everyone.filter(found & (rng.random(len(home)) >= OMITTED_MEMBERS))
    visitors = counted.filter(rng.random(len(counted)) < COUNTED_ELSEWHERE)
    hosts = counted.take(rng.integers(0, len(counted), len(visitors)))
    elsewhere = _with(_housed_with(visitors, hosts), relationship="Other relative")
    fictitious = _strangers(rng, counted, FICTITIOUS)
    return pa.concat_tables([enumeration.with_duplicates(rng, counted), elsewhere, fictitious])


def _take_survey(rng: np.random.Generator, everyone: pa.Table, weight: Floats) -> pa.Table:
    """Those who live in the drawn clusters, and those who did on census day.

    Households that move take each other's homes, anywhere in the country.
    """
    home = everyone["home"].to_numpy()
    homes = home[-1] + 1
    moving = rng.permutation(np.flatnonzero(rng.random(homes) < MOVING_HOMES))
    new_home = np.arange(homes)
    new_home[moving] = np.roll(moving, 1)
    moved = new_home[home] != home
    stayed, left = everyone.filter(~moved), everyone.filter(moved)
    arrived = _housed_with(left, everyone.take(np.searchsorted(home, new_home[home[moved]])))
    arrived = arrived.set_column(1, "home", pc.add(arrived["home"], homes))
    listed = pa.concat_tables(
        [
            _with(stayed, mover_status="non-mover"),
            _with(left, mover_status="out-mover"),
            _with(arrived, mover_status="in-mover"),
            _with(_strangers(rng, stayed, BIRTHS), age=0, mover_status="born after census day"),
        ]
    )
    listed = listed.filter(weight[listed["cluster"].to_numpy()] > 0).sort_by("home")
    return enumeration.counted(rng, listed, 0.03, 0.02)


def _as_exported(
    rng: np.random.Generator, records: pa.Table, cluster: Ints, province: Ints
) -> pa.Table:
    """The records in the order of their new key, with its `id` and one `name`."""
    home = records["home"].to_numpy()
    place = rng.permutation(home.max() + 1)[home]
    order = np.lexsort((place, cluster))
    records, cluster, place = records.take(order), cluster[order], place[order]
    household = np.cumsum(np.diff(cluster * (place.max() + 1) + place, prepend=-1) != 0)
    district, area = divmod(
        cluster - np.searchsorted(province, province[cluster]), CLUSTERS_PER_DISTRICT
    )
    key = [
        population.digits(province[cluster] + 1),
        population.digits(district + 1),
        population.digits(area + 1, 3),
        population.digits(household - household[np.searchsorted(cluster, cluster)] + 1),
        population.digits(np.arange(len(home)) - np.searchsorted(household, household) + 1),
    ]
    parts = records["last_name"], records["first_name"]
    name = pc.if_else(
        rng.random(len(home)) < REVERSED_NAMES,
        pc.binary_join_element_wise(*parts[::-1], " "),
        pc.binary_join_element_wise(*parts, " "),
    )
    added = {
        **dict(zip(KEY, key, strict=True)),
        "id": pc.binary_join_element_wise(*key, "-"),
        "cluster": cluster,
        "name": pc.utf8_trim_whitespace(pc.utf8_upper(name)),
    }
    return pa.table(enumeration.columns_of(records) | added)
