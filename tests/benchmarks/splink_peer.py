"""Splink 5 on DuckDB, set up for the simulated census files: the peer in the benchmarks.

    python tests/benchmarks/splink_peer.py FOLDER OUT.csv

It gets what a practised user would give it: cleaned surnames and house numbers, blocking within
clusters, term frequencies, three training rounds, and one link for each record. Street, unit and
telephone are left out, because counting the home more than once made it less accurate.
"""

import logging
import math
import sys

import pandas as pd
import splink.comparison_level_library as level
import splink.comparison_library as comparison
from splink import DuckDBAPI, Linker, SettingsCreator, block_on

CATEGORIES = ("middle_initial", "sex", "marital_status", "relationship", "race")
AGE_GAP = "abs(try_cast(age_l as int) - try_cast(age_r as int))"
BLOCKING = (
    ("cluster", "left(last_name, 1)"),
    ("cluster", "left(first_name, 1)"),
    ("cluster", "house_number"),
    ("last_name", "house_number"),
)
TRAINING = (
    ("cluster", "first_name", "last_name"),
    ("cluster", "house_number", "age", "sex"),
    ("cluster", "first_name", "age"),
)
DECISIONS = f"""
    id_l as census_id, id_r as survey_id, match_weight as weight,
    case when weight >= {math.log2(99)} then 'link'
         when weight >= {-math.log2(9)} then 'possible' else 'nonlink' end as decision
"""


def cleaned(database, path):
    rows = database.duckdb_con.read_csv(path, all_varchar=True)
    rows = rows.select(r"* replace (regexp_replace(upper(last_name), ' JR\.?$', '') as last_name)")
    if "house_number" not in rows.columns:
        number = r"coalesce(nullif(regexp_extract(address, 'BOX (\d+)', 1), ''), "
        number += r"nullif(regexp_extract(address, '^\d+'), ''))"
        rows = rows.select(f"*, {number} as house_number")
    return rows.to_arrow_table()


def settings(columns):
    ages = [level.NullLevel("age"), level.ExactMatchLevel("age")]
    ages += [level.CustomLevel(f"{AGE_GAP} <= {years}") for years in (1, 2, 5, 10)]
    return SettingsCreator(
        link_type="link_only",
        unique_id_column_name="id",
        retain_matching_columns=False,
        blocking_rules_to_generate_predictions=[block_on(*keys) for keys in BLOCKING],
        comparisons=[
            comparison.NameComparison("first_name"),
            comparison.NameComparison("last_name"),
            comparison.CustomComparison([*ages, level.ElseLevel()], "age"),
            comparison.LevenshteinAtThresholds("house_number", [1]),
            *(
                comparison.ExactMatch(name).configure(term_frequency_adjustments=True)
                for name in CATEGORIES
                if name in columns
            ),
        ],
    )


def train(linker):
    rounds = [block_on(*keys) for keys in TRAINING]
    linker.training.estimate_probability_two_random_records_match(rounds[:1], recall=0.65)
    linker.training.estimate_u_using_random_sampling(max_pairs=5e6, seed=1)
    for rule in rounds:
        linker.training.estimate_parameters_using_expectation_maximisation(
            rule, estimate_without_term_frequencies=True
        )


def best_first(pairs):
    census, survey = (pairs[f"{side}_id"].factorize()[0] for side in ("census", "survey"))
    left, chosen = pd.DataFrame({"census": census, "survey": survey}), []
    while len(left):
        best = left[~left.census.duplicated() & ~left.survey.duplicated()]
        chosen.append(pairs.iloc[best.index])
        left = left[~left.census.isin(best.census) & ~left.survey.isin(best.survey)]
    return pd.concat(chosen)


def main(folder, out):
    database = DuckDBAPI()
    tables = {side: cleaned(database, f"{folder}/{side}.csv") for side in ("census", "survey")}
    files = [database.register(tables[side], dataset_display_name=side) for side in tables]
    linker = Linker(files, settings(tables["census"].column_names), log_level=logging.ERROR)
    train(linker)
    scored = linker.inference.predict(threshold_match_weight=-10).as_duckdbpyrelation()
    chosen = best_first(scored.select(DECISIONS).order("weight desc").df())
    database.duckdb_con.from_df(chosen).write_csv(out)


if __name__ == "__main__":
    main(*sys.argv[1:])
