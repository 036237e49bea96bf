"""Each procedure's error, and its intervals' coverage, over invented countries.

The links and duplicates are the computer's, unreviewed, or with --true-links those of the truth.

python -m tests.benchmarks.countries [--true-links] [--countries 100] [--people 4000]
"""

import argparse

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from linkage import CoverageChoices, Spec
from linkage.core.sides import BySide
from linkage.coverage.categories import categories_of
from linkage.coverage.findings import Findings, Study
from linkage.coverage.measure import measure
from linkage.estimating import study_of
from linkage.joining import as_people
from linkage.prepare import ids_of, with_fields_proposed
from linkage.simulate.country import invent_country


def true_study(country):
    """What faultless clerks would find. The truth has only the copies of people in the survey."""
    files = BySide.of(lambda side: as_people(getattr(country, side), side))
    spec = with_fields_proposed(Spec(), files.census, files.survey)
    ids = ids_of(spec, files.census, files.survey)
    rows = BySide.of(lambda side: pc.index_in(country.truth[f"{side}_id"], ids[side]).to_numpy())
    partner = BySide.of(lambda side: np.full(len(ids[side]), -1))
    partner.survey[rows.survey] = rows.census
    copy_of = BySide.of(lambda side: np.full(len(ids[side]), -1))
    copies = rows.census != partner.survey[rows.survey]
    copy_of.census[rows.census[copies]] = partner.survey[rows.survey[copies]]
    twice = pc.index_in(pa.array(partner.survey), pa.array(partner.survey)).to_numpy()
    again = (partner.survey >= 0) & (twice != np.arange(len(twice)))
    copy_of.survey[again], partner.survey[again] = twice[again], -1
    linked = np.flatnonzero(partner.survey >= 0)
    partner.census[partner.survey[linked]] = linked

    def findings(side):
        size = len(ids[side])
        wrong = pc.is_in(
            ids[side], country.outcomes["census_id"] if side == "census" else ids[side][:0]
        )
        return Findings(
            ids=ids[side],
            household=np.arange(size),
            partner=partner[side],
            matched=(partner[side] >= 0).astype(float),
            outcome=pc.if_else(wrong, "out_of_scope", ""),
            copy_of=copy_of[side],
            too_little=np.zeros(size, bool),
            mover=np.full(size, -1),
        )

    return Study(files, spec, categories_of(files, spec), BySide.of(findings))


def errors(seed, people, residents, true_links=False):
    """For each procedure, the error in points of net undercount and whether its interval covers."""
    country = invent_country(np.random.default_rng(seed), people, residents)
    truth = 1 - len(country.census) / np.sum(country.population["population"])
    if true_links:
        study = true_study(country)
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
