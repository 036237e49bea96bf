"""Each procedure's error, and its intervals' coverage, over invented countries.

The links and duplicates are the computer's, unreviewed, or with --true-links those of the truth.

python -m tests.benchmarks.countries [--true-links] [--countries 100] [--people 4000]
"""

import argparse
from unittest.mock import patch

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from linkage import CoverageChoices, Field, Role, Source, Spec
from linkage.core.role import DESIGN_ROLES
from linkage.core.sides import BySide, opposite
from linkage.coverage.categories import categories_of
from linkage.coverage.findings import Findings, Study
from linkage.coverage.measure import measure
from linkage.estimating import study_of
from linkage.joining import as_people
from linkage.simulate import country as simulator


def invented(seed, people, residents):
    """A country, and the person behind each record, which its files give only for the survey's."""
    persons, export = [], simulator._as_exported

    def watched(*arguments):
        records = export(*arguments)
        persons.append(records["person"].to_numpy())
        return records

    with patch.object(simulator, "_as_exported", watched):
        country = simulator.invent_country(np.random.default_rng(seed), people, residents)
    return country, BySide(*persons)


def true_study(country, persons):
    """What faultless clerks would find: every link and every copy, but not which copy is right."""
    files = BySide.of(lambda side: as_people(getattr(country, side), side))
    key = Source.of_key(simulator.KEY[:3])
    design = (Field(role.value, role, survey=Source(role.value)) for role in DESIGN_ROLES)
    spec = Spec(fields=(Field("cluster", Role.CLUSTER, key, key), *design))

    def first_record(side, among):
        rows = pc.index_in(pa.array(persons[side]), pa.array(persons[among])).fill_null(-1)
        return np.where(persons[side] == simulator.NOBODY, -1, rows)

    def findings(side):
        rows, first = np.arange(len(persons[side])), first_record(side, side)
        partner = np.where(first == rows, first_record(side, opposite(side)), -1)
        ids = getattr(country, side).select(simulator.KEY).columns
        ids = pc.binary_join_element_wise(*ids, "-")
        wrong = np.asarray(pc.is_in(ids, country.outcomes["census_id"])) & (side == "census")
        return Findings(
            ids=ids,
            household=rows,
            partner=partner,
            matched=(partner >= 0).astype(float),
            outcome=pc.if_else(wrong, "out_of_scope", ""),
            copy_of=np.where(first == rows, -1, first),
            too_little=rows < 0,
            mover=np.full(len(rows), -1),
        )

    return Study(files, spec, categories_of(files, spec), BySide.of(findings))


def errors(seed, people, residents, true_links=False):
    """For each procedure, the error in points of net undercount and whether its interval covers."""
    country, persons = invented(seed, people, residents)
    truth = 1 - len(country.census) / np.sum(country.population["population"])
    if true_links:
        study = true_study(country, persons)
    else:
        study = study_of(country.census, country.survey, CoverageChoices(), country.outcomes)
    found = []
    for procedure in "ABC":
        total = measure(study, CoverageChoices(procedure=procedure, design_strata="province")).total
        covered = total["undercount_low"] <= truth <= total["undercount_high"]
        found.append((100 * (total["undercount"] - truth), covered))
    return found


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    for name, default in (("countries", 100), ("people", 4_000), ("residents", 40_000)):
        parser.add_argument(f"--{name}", type=int, default=default)
    parser.add_argument("--true-links", action="store_true")
    options, found = parser.parse_args(), []
    for seed in range(1, options.countries + 1):
        found.append(errors(seed, options.people, options.residents, options.true_links))
        if seed % 5 == 0 or seed == options.countries:
            means, spread = np.mean(found, axis=0), np.std(found, axis=0)[:, 0] / np.sqrt(seed)
            figures = (
                f"{name} {error:+.2f} ± {doubt:.2f} points, {covered:.0%} covered"
                for name, (error, covered), doubt in zip("ABC", means, spread, strict=True)
            )
            print(f"{seed} countries: {'; '.join(figures)}", flush=True)


if __name__ == "__main__":
    main()
