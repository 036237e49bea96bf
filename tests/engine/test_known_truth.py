"""The default method's errors on outside data, with no configuration."""

import pandas as pd
import pytest

from linkage.cli import main
from tests.scoring import pairs_in, score

FIGURES = ("left_over", "fewest_errors", "false_links", "possible", "missed")
AT_MOST = {
    "sim_city": (3, 22, 4, 78, 3),
    "sim_rural": (16, 30, 8, 84, 10),
    "sim_poor": (105, 80, 14, 250, 31),
    "pseudopeople": (3, 4, 3, 4, 3),
    "winkler": (24, 9, 2, 19, 4),
    "historical": (158, 120, 4, 270, 52),
    "febrl4": (2, 2, 2, 4, 2),
}


def link(census, survey, tmp_path):
    out = tmp_path / "decisions.csv"
    assert main(["link", f"{census}/census.csv", f"{survey}/survey.csv", "--out", str(out)]) == 0
    return out


@pytest.mark.parametrize("name", AT_MOST)
def test_errors_stay_within_their_limits(shared_data, tmp_path, name):
    folder = shared_data / name
    figures = score(link(folder, folder, tmp_path), folder / "truth.csv")
    limits = {"reused_records": 0} | dict(zip(FIGURES, AT_MOST[name], strict=True))
    assert not {f: figures[f] for f, most in limits.items() if figures[f] > most}


def test_people_counted_twice_are_found_and_flagged(shared_data, tmp_path):
    folder = shared_data / "ons_pes"
    out, truth = link(folder, folder, tmp_path), pairs_in(folder / "truth.csv")
    # All of a person's census records are paired with all of their survey records.
    truth["person"] = truth.groupby("survey_id").census_id.transform("min")
    assert truth.merge(pairs_in(out)).person.nunique() >= 0.98 * truth.person.nunique()
    rows = pd.read_csv(out, dtype=str)
    for side, other in (("census", "survey"), ("survey", "census")):
        copies = set(truth[truth.duplicated(f"{other}_id", keep=False)][f"{side}_id"])
        flagged = set(rows[[f"{side}_id", f"duplicate_of_{side}_id"]].dropna().stack())
        assert len(flagged & copies) >= 0.85 * len(copies)
        # The truth says nothing of a duplicate whose person is not in the other file.
        assert len(flagged & copies) >= 0.9 * len(flagged & set(truth[f"{side}_id"]))
