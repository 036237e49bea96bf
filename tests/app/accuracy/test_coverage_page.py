"""The Coverage page, its saved choices, and what releases keep of them."""

import numpy as np
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from linkage import CoverageChoices, Role, estimate_coverage
from linkage.simulate import simulate
from linkage.standardise.movers import Mover
from review.models.decisions import Label
from review.services.cases import follow_up, queue
from review.services.decisions import import_job
from review.services.decisions.importing import Overruling
from review.services.decisions.movers import movers_of, unsought
from review.services.workflow import setup
from tests.app.accuracy.conftest import csv_rows


@pytest.fixture
def country(unlinked_study, link_files, tmp_path):
    unlinked_study.folder = tmp_path / "country"
    simulate(unlinked_study.folder, people=1_200, country=True)
    link_files(unlinked_study.folder / "census.csv", unlinked_study.folder / "survey.csv")
    return unlinked_study


def shown(study, **query):
    return study.client.get(study.url("coverage"), query).context["found"]


def bring_in(study, text):
    path = study.folder / "arriving.csv"
    path.write_text(text)
    job = import_job.begin(study.project, study.manager, path, path.name, Overruling())
    study.finish_jobs()
    job.refresh_from_db()
    import_job.confirm(job)
    study.finish_jobs()


def sign_off(study, name):
    study.client.post(study.url("releases"), {"name": name, "provisional": "on"})


def test_the_page_the_export_and_the_library_agree(country):
    study, folder = country, country.folder
    assert study.statuses
    bring_in(study, (folder / "outcomes.csv").read_text())
    study.client.post(study.url("save-coverage") + "?by=sex&design_strata=province")
    choices = CoverageChoices(by=("sex",), design_strata="province")
    files = folder / "census.csv", folder / "survey.csv"
    expected = estimate_coverage(*files, choices, outcomes=folder / "outcomes.csv")
    page = shown(study)
    assert page["treated"].procedure == "C" and page["chart"]
    for name in ("population", "undercount_error"):
        assert page["total"][name] == pytest.approx(expected.total[name], rel=1e-4)
        assert float(study.rows("coverage")[-1][name]) == pytest.approx(page["total"][name])
    assert {"sex", "age", "relationship"} <= {row["field"] for row in page["content"]}

    listed = study.client.post(study.url("follow-up-list"), {"format": "csv", "census_too": "on"})
    ids = [row["census_id"] for row in csv_rows(listed.getvalue())]
    assert page["treated"].unconfirmed * 0.9 <= len(ids) < 400
    bring_in(study, "census_id,outcome\n" + "".join(f"{each},confirmed\n" for each in ids))
    assert shown(study)["treated"].unconfirmed == 0

    totals = SimpleUploadedFile("totals.csv", b"sex,count\nF,6000\nM,4000\n")
    study.client.post(study.url("coverage-totals"), {"file": totals})
    study.finish_jobs()
    assert shown(study)["total"]["census"] == 10_000
    assert "no column for “age”" in study.client.get(study.url("coverage"), {"by": "age"}).text


def test_a_release_freezes_its_choices_and_compare_shows_what_moved(study):
    study.project.outcome_codes = ["vacant", "refused"]
    study.project.save()
    alone = [r["census_id"] for r in study.rows("census") if not r["outcome_census"]]
    spare = [r["census_id"] for r in study.with_decision("nonlink") if r["census_id"] in alone]
    bring_in(study, f"census_id,outcome\n{spare[0]},vacant\n{spare[1]},refused\n")
    study.client.post(study.url("save-coverage") + "?by=sex&removed=vacant")
    sign_off(study, "Итог " * 20)
    frozen = shown(study)["rows"]
    assert "no allowance for movers" in study.client.get(study.url("coverage")).text

    type(study.project).objects.update(outcome_codes=["empty"], coverage={})
    for source_id in spare[2:6]:
        study.outcome("census", source_id, Label.OUT_OF_SCOPE)
    assert shown(study, release=1)["rows"] == frozen
    assert shown(study, release=1, by="age", removed="vacant")["treated"].erroneous == 1
    assert "итог" in study.download("coverage", release=1).filename
    report = study.client.get(study.url("report"), {"release": 1})
    assert report.context["found"]["rows"] == frozen
    assert report.context["summary"].outcomes == {"vacant": 1, "refused": 1}
    compared = study.client.get(study.url("compare-releases"), {"before": 1}).context
    before, after = (each["undercount"] for each in compared["estimates"])
    assert (compared["census_count"], after < before) == (4, True)
    assert ("by", "sex") in study.client.get(study.url("coverage"), {"by": "sex"}).context["kept"]


def test_movers_make_no_needless_cases_and_an_import_corrects_one(country):
    study, statuses = country, country.statuses
    movers, cases = movers_of(statuses), queue.queue_of(statuses)
    idle = np.flatnonzero(movers >= Mover.IN_MOVER)
    asked = [cases.open.record, cases.wider.record, follow_up.unmatched(statuses)]
    assert len(idle) and not np.isin(idle, np.concatenate(asked)).any()

    row = next(row for row in study.rows("survey") if row["mover_status"] == "in_mover")
    before = shown(study)["treated"].movers
    bring_in(study, f"survey_id,mover_status\n{row['survey_id']},Out-mover\n")
    assert np.subtract(shown(study)["treated"].movers, before).tolist() == [0, 1, -1, 0]
    study.client.post(study.url("save-coverage") + "?procedure=B")
    assert set(movers_of(study.statuses)[unsought(study.statuses)]) == {Mover.OUT_OF_SCOPE}


def test_coded_statuses_are_paired_on_the_set_up_page(unlinked_study, link_files, tmp_path):
    study = unlinked_study
    simulate(tmp_path, people=600, country=True)
    survey = tmp_path / "survey.csv"
    survey.write_text(survey.read_text().replace("non-mover", "1"))
    link_files(tmp_path / "census.csv", survey)
    assert "Who moved?" in study.client.get(study.url("coverage")).text
    study.client.get(study.url("setup"))
    study.finish_jobs()
    assert "do not say who moved" in study.client.get(study.url("setup")).text
    address = study.url("setup-values") + "?field=mover_status"
    page = study.client.get(address)
    chosen = {field.name: field.initial or "non_mover" for field in page.context["form"]}
    study.client.post(address, chosen)
    study.project.refresh_from_db()
    source = setup.chosen_spec(study.project).source(Role.MOVER_STATUS, "survey")
    assert ("1", "non_mover") in source.recode
