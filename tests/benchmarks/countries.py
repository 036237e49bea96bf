"""Each procedure's error, and its intervals' coverage, over invented countries that are linked
from their raw files.

python -m tests.benchmarks.countries [--countries 100] [--people 4000] [--residents 40000]
"""

import argparse

import numpy as np

from linkage import CoverageChoices
from linkage.coverage.measure import measure
from linkage.estimating import study_of
from linkage.simulate.country import invent_country


def errors(seed, people, residents):
    """For each procedure, the error in points of net undercount and whether its interval covers."""
    country = invent_country(np.random.default_rng(seed), people, residents)
    truth = 1 - len(country.census) / np.sum(country.population["population"])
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
    options, found = parser.parse_args(), []
    for seed in range(1, options.countries + 1):
        found.append(errors(seed, options.people, options.residents))
        if seed % 5 == 0 or seed == options.countries:
            means, spread = np.mean(found, axis=0), np.std(found, axis=0)[:, 0] / np.sqrt(seed)
            figures = (
                f"{name} {error:+.2f} ± {doubt:.2f} points, {covered:.0%} covered"
                for name, (error, covered), doubt in zip("ABC", means, spread, strict=True)
            )
            print(f"{seed} countries: {'; '.join(figures)}", flush=True)


if __name__ == "__main__":
    main()
