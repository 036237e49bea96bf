"""Keys of several columns and household tables, from the upload to later batches."""

import pandas as pd
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse

from linkage.core.sides import SIDES
from linkage.spec import Role
from review.services.files import versions
from review.services.workflow import loading, setup, starting, uploads
from tests.app.test_setup import submit, visit  # noqa: F401
from tests.coded_files import CODES, coded, two_tables


@pytest.fixture
def frames(simulated_files):
    paths = {side: simulated_files / f"{side}.csv" for side in SIDES}
    return {side: pd.read_csv(p, dtype=str, keep_default_na=False) for side, p in paths.items()}


@pytest.fixture
def add(project, manager, tmp_path):
    def load(side, frame, **options):
        frame.to_csv(tmp_path / "file.csv", index=False)
        return loading.add_file(project, manager, side, tmp_path / "file.csv", **options)

    return load


@pytest.fixture
def run(project, manager, finish_jobs):
    def link(spec=None):
        started = starting.start_run(project, manager, spec)
        finish_jobs()
        started.refresh_from_db()
        return started

    return link


@pytest.fixture
def upload(project, manager, manager_client, finish_jobs):
    """Call to upload a survey table and accept it if it can be. Returns the preview."""

    def send(frame, mode):
        file = SimpleUploadedFile(f"{mode}.csv", frame.to_csv(index=False).encode())
        manager_client.post(
            reverse("upload", args=[project.pk, "survey"]), {"file": file, "mode": mode}
        )
        finish_jobs()
        assert manager_client.get(reverse("files", args=[project.pk])).status_code == 200
        if uploads.is_ready(waiting := project.uploads.get()):
            uploads.accept(waiting, manager)
            finish_jobs()
        return waiting.preview

    return send


def test_records_outlast_other_padding_and_another_order_of_columns(frames, add):
    survey = coded(frames["survey"])
    first = add("survey", survey)
    assert versions.source_ids(first)[0].as_py() == "-".join(survey[CODES].iloc[0])
    second = add("survey", survey.assign(ea=survey.ea.str.lstrip("0")).iloc[::-1, ::-1])
    assert second.changes == {"added": 0, "changed": 0, "removed": 0}
    assert list(versions.record_pks(second)) == list(versions.record_pks(first))[::-1]
    third = add("survey", survey[:5].assign(province="9"), mode="append")
    assert third.changes["added"] == 5


def test_row_numbers_stay_the_ids_of_a_file_that_has_them(frames, add):
    survey = coded(frames["survey"])
    add("survey", survey, id_column="")
    assert not add("survey", survey[:5], mode="append").id_columns
    assert not add("survey", survey).id_columns


def test_a_household_table_is_joined_by_a_second_upload(project, frames, upload):
    people, homes = two_tables(frames["survey"])
    upload(people, "replace")
    before = list(versions.record_pks(versions.current_file(project, "survey")))
    assert "more than one row" in upload(pd.concat([homes, homes[:1]]), "households")["error"]
    assert "Households with no people: 0" in upload(homes, "households")["notes"][-1]

    homes.loc[homes.index[0], "ea"] = "999"
    changes = upload(homes, "households")["changes"]
    assert changes["changed"] == sum(people.interview__key == homes.interview__key.iloc[0])
    current = versions.current_file(project, "survey")
    assert current.columns == [*people.columns, *CODES[:4]]
    assert current.id_columns == ("interview__key", "roster__id")
    assert list(versions.record_pks(current)) == before


def test_the_two_tables_may_come_in_either_order(project, frames, upload):
    people, homes = two_tables(frames["survey"])
    upload(homes, "replace")
    upload(people, "households")
    current = versions.current_file(project, "survey")
    assert (current.rows, current.id_columns) == (len(people), ("interview__key", "roster__id"))


@pytest.mark.parametrize("stated", [True, False], ids=["proposed", "as 0.1.0 stored it"])
def test_no_later_batch_changes_the_keys(project, frames, add, run, stated):
    frames = {s: f.assign(household_id=coded(f).hh_no) for s, f in frames.items()}
    for side in SIDES:
        add(side, frames[side])
    first = run()
    if not stated:
        for field in first.report["spec"]["fields"]:
            for side in SIDES:
                field[side].pop("within", None)
        first.save()
        project.spec = first.report["spec"]
        project.save()
    batch = pd.concat([frames["survey"]] * 10, ignore_index=True)
    batch = batch.assign(id=batch.index.astype(str), household_id="N" + batch.index.astype(str))
    add("survey", batch, mode="append")
    assert setup.spec_for_run(project).key(Role.HOUSEHOLD, "survey") == ("cluster", "household_id")


def test_keys_are_shown_counted_and_changed(project, frames, add, visit, submit):  # noqa: F811
    files = {side: add(side, coded(frames[side])) for side in SIDES}
    page = visit("setup")
    homes = frames["census"].groupby(["cluster", "household_id"]).ngroups
    assert "province / district / ea / hh_no" in page.text
    assert f"{homes} households" in page.text
    assert f"{frames['census'].cluster.nunique()} clusters" in page.text
    submit("setup-keys", {})
    assert not project.spec

    submit("setup-keys", {"cluster-census-within": [], "id-survey-within": []})
    visit("setup-keys")
    assert "has repeated ids" in visit("setup-keys").text
    assert "“ea” start again within province, district" in visit("setup").text
    submit("setup-keys", {"id-survey": ""})
    visit("setup-keys")
    current = versions.current_file(project, "survey")
    assert not current.id_columns
    assert list(versions.record_pks(current)) == list(versions.record_pks(files["survey"]))
    assert visit("setup").context["check"].spec.key(Role.CLUSTER, "census") == ("ea",)


def test_the_overview_tells_of_renamed_and_lost_columns(
    project, manager, manager_client, frames, add, run
):
    for side in SIDES:
        add(side, frames[side])
    setup.save_fields(project, manager, setup.spec_for_run(project).fields, "roles")
    run()
    renamed = frames["survey"].rename(columns={"last_name": "Family"})
    add("survey", renamed)
    page = reverse("overview", args=[project.pk])
    assert "In the survey, “last_name” is now “Family”." in manager_client.get(page).text
    add("survey", renamed.drop(columns="first_name"))
    assert "no longer have: “first_name” in the survey." in manager_client.get(page).text
