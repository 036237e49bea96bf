"""Scoring a decisions file against the truth, with none of the product's code."""

import pandas as pd

KEYS = ["census_id", "survey_id"]
YARDSTICK = 0.002


def pairs_in(path):
    return pd.read_csv(path, dtype=dict.fromkeys(KEYS, str), low_memory=False).dropna(subset=KEYS)


def with_people(truth):
    """True pairs that share a record get the same `person`."""
    person, before = pd.Series(range(len(truth)), truth.index), None
    while not person.equals(before):
        before = person
        for key in KEYS:
            person = person.groupby(truth[key]).transform("min")
    return truth.assign(person=person)


def score(decisions_path, truth_path):
    """`left_over` counts the true matches below the best cutoff that holds false links to 0.2%,
    as in Winkler and Thibaudeau's tables. `fewest_errors` counts false links and missed matches
    at the best single cutoff. The other figures are at the file's own cutoffs.

    A person with several records is one match, and only their best pair counts as finding it."""
    truth = with_people(pairs_in(truth_path)[KEYS])
    pairs = pairs_in(decisions_path).merge(truth.assign(true=1), how="left").fillna({"true": 0})
    proposed, truth = pairs, truth.drop_duplicates("person")
    pairs = pairs.sort_values(["decision", "weight"], ascending=[True, False])
    pairs = pairs[pairs.person.isna() | ~pairs.person.duplicated()]
    above = pairs.groupby("weight").true.agg(["sum", "size"])[::-1].cumsum()
    found, false = above["sum"], above["size"] - above["sum"]
    links, possible = (pairs[pairs.decision == kind] for kind in ("link", "possible"))
    figures = {
        "true_matches": len(truth),
        "left_over": len(truth) - max(found[false <= YARDSTICK * above["size"]], default=0),
        "fewest_errors": len(truth) - max([0, *(found - false)]),
        "false_links": len(links) - links.true.sum(),
        "possible": (proposed.decision == "possible").sum(),
        "missed": len(truth) - links.true.sum() - possible.true.sum(),
        "reused_records": sum(
            proposed[key][proposed.decision == "link"].duplicated().sum() for key in KEYS
        ),
    }
    return {name: int(figure) for name, figure in figures.items()}
