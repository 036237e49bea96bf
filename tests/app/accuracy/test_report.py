import csv
import hashlib
from collections import Counter

import numpy as np
import pytest

from linkage.deciding.answers import NOT_PEOPLE
from linkage.simulate import simulate
from review.models.decisions import Label


def estimates(study, **query):
    return study.client.get(study.url("coverage"), query).context["found"]


def test_the_report_has_checksums_counts_and_match_rates_by_any_column(study):
    response = study.client.get(
        study.url("report"), {"by": ["survey:sex", "census:age", "survey:id"]}
    )
    for name in ("census.csv", "survey.csv"):
        assert hashlib.sha256((study.folder / name).read_bytes()).hexdigest() in response.text
    assert "Provisional" in response.text
    links = len(study.with_decision("link"))
    by_sex, by_age, by_id = (rows for _, _, rows in response.context["rates"])
    for rows in (by_sex, by_age, by_id):
        assert sum(row.links for row in rows) == links
    women = [row for row in study.rows("survey", original="on") if row["survey_sex"] == "F"]
    assert by_sex[0].rate == np.mean([row["decision"] == "link" for row in women])
    assert by_age[0].value == "aged 0 to 9"
    assert by_id[-1].value == "540 rarer values"


def test_an_office_can_repeat_the_estimate_from_the_per_record_exports(study):
    study.finish_review()
    alone = study.with_decision("nonlink")
    study.outcome("census", alone[0]["census_id"], Label.OUT_OF_SCOPE)
    study.outcome("survey", alone[-1]["survey_id"], Label.OUT_OF_SCOPE)
    study.outcome("survey", alone[-2]["survey_id"], Label.UNRESOLVED)
    survey = [row for row in study.rows("survey") if row["outcome_survey"] not in NOT_PEOPLE]
    census = study.rows("census")
    surveyed, counted = (Counter(row["cluster"] for row in rows) for rows in (survey, census))
    census = [row for row in census if surveyed[row["cluster"]] >= counted[row["cluster"]] / 2]
    rate = np.mean([float(row["matched"]) for row in survey if row["matched"]])
    found, sample = estimates(study), study.rows("coverage_sample")
    entries = [row for row in sample if row["sample"] == "E"]
    assert [row["id"] for row in entries] == [row["census_id"] for row in census]
    correct = sum(1 - float(row["erroneous"]) for row in entries)
    assert correct == pytest.approx(sum(not row["outcome_census"] for row in census))
    assert found["total"]["population"] == pytest.approx(correct / rate)
    assert found["total"]["undercount"] == pytest.approx(1 - len(census) * rate / correct)
    assert found["treated"].unresolved == 1

    stratified = estimates(study, by=["sex", "age"])
    assert "F · aged 18 to 29" in [row["stratum"] for row in stratified["rows"]]
    *kept, pooled, _ = estimates(study, by=["age", "relationship"])["rows"]
    assert pooled["stratum"].endswith("small strata, pooled")
    assert min(row["survey"] for row in kept) > 0
    assert stratified["total"]["census"] == len(census)
    table = study.client.post(study.url("population") + "?by=sex").getvalue().splitlines()
    assert table[-1].startswith(b"Total,")


def test_surrounding_blocks_add_nothing_and_weights_scale(unlinked_study, link_files, tmp_path):
    study = unlinked_study
    simulate(tmp_path, people=600, census_people=3000, seed=2)
    with (tmp_path / "survey.csv").open(newline="") as file:
        header, *rows = csv.reader(file)
    with (tmp_path / "survey.csv").open("w", newline="") as file:
        csv.writer(file).writerows([[*header, "weight"], *([*row, "2.5"] for row in rows)])
    link_files(tmp_path / "census.csv", tmp_path / "survey.csv")
    plain = estimates(study, weight="")
    assert plain["treated"].surrounding > 2000
    assert 600 < plain["total"]["population"] < 1000
    assert estimates(study, weight="weight")["total"]["population"] == pytest.approx(
        2.5 * plain["total"]["population"]
    )
    assert "must be a number" in study.client.get(study.url("population"), {"weight": "sex"}).text
