"""The set-up pages: confirming and changing roles, passes and the method."""

from typing import get_args

import pandas as pd
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse

from linkage.spec import MethodName, Pass, Role, Spec
from review.services.workflow import setup
from review.templatetags.stale import fingerprint
from review.views.setup.columns import COLUMNS_A_PAGE


@pytest.fixture
def load(simulated_files, load_files, tmp_path):
    """Call to load the simulated files, with a function that changes the survey first."""

    def changed(change=lambda survey: survey):
        survey = pd.read_csv(simulated_files / "survey.csv", dtype=str, keep_default_na=False)
        change(survey).to_csv(tmp_path / "survey.csv", index=False)
        load_files(simulated_files / "census.csv", tmp_path / "survey.csv")

    return changed


@pytest.fixture
def visit(manager_client, project, finish_jobs):
    """Call for a page, once the files have been checked."""

    def get(name, query=""):
        url = reverse(name, args=[project.pk]) + query
        manager_client.get(url)
        finish_jobs()
        project.refresh_from_db()
        return manager_client.get(url)

    return get


@pytest.fixture
def submit(visit, manager_client, project):
    """Call to send a page's form as it stands, but for some changes."""

    def post(name, changes, query=""):
        page = visit(name, query)
        shown = {field.name: field.value() for field in page.context["form"]}
        data = {key: value for key, value in shown.items() if value is not None}
        data["seen"] = fingerprint(page.wsgi_request.seen)
        response = manager_client.post(page.wsgi_request.get_full_path(), data | changes)
        project.refresh_from_db()
        return response

    return post


def place(visit, column):
    return [one.name for one in visit("setup").context["check"].profile.survey].index(column)


def test_without_files_the_page_says_what_comes_first(visit):
    assert "Both files come first" in visit("setup").text


def test_roles_and_counted_passes_are_shown_before_anything_runs(load, visit, project):
    load(lambda survey: survey.rename(columns={"age": "V7"}).assign(**{"<b>x</b>": "1"}))
    page = visit("setup")
    assert [row.label for row in page.context["rows"] if row.guessed] == ["Age"]
    assert page.context["passes"]
    assert all(f"{count:,}" in page.text for _, count in page.context["passes"])
    assert "&lt;b&gt;x" in page.text
    assert not project.runs.exists()
    assert setup.spec_for_run(project) == page.context["check"].spec


def test_saving_an_unchanged_page_changes_nothing(load, submit, project):
    load()
    for name in ("setup-census", "setup-survey", "setup-blocking", "setup-method"):
        assert submit(name, {}).status_code == 302
    assert setup.chosen_spec(project) == Spec()


def test_a_role_and_missing_codes_are_changed(load, visit, submit, project):
    load()
    changes = {f"role-{place(visit, 'phone')}": "", f"missing-{place(visit, 'age')}": "98, DK,"}
    submit("setup-survey", changes)
    check = visit("setup").context["check"]
    assert "phone" not in check.profile.compared
    assert next(f for f in check.spec.fields if f.role == Role.AGE).survey.missing == ("98", "DK")


def test_one_role_for_two_columns_is_refused(load, visit, submit, project):
    load()
    assert (
        "has that role too" in submit("setup-survey", {f"role-{place(visit, 'unit')}": "age"}).text
    )
    assert setup.chosen_spec(project) == Spec()


def test_any_two_columns_can_be_compared_as_text(load, visit, submit):
    load()
    street = place(visit, "street")
    changes = {f"role-{street}": "text", f"partner-{street}": street}
    assert "is in use as street" in submit("setup-survey", changes).text
    submit("setup-census", {f"role-{street}": ""})
    submit("setup-survey", changes)
    assert visit("setup").context["check"].spec.column(Role.TEXT, "census") == "street"


def test_a_wide_file_is_changed_a_page_at_a_time(load, visit, submit):
    load(lambda survey: survey.assign(**{f"Q{n}": "" for n in range(COLUMNS_A_PAGE)}))
    before = visit("setup").context["check"].spec.fields
    submit("setup-survey", {f"role-{COLUMNS_A_PAGE}": "postcode"}, "?page=2")
    after = visit("setup").context["check"].spec.fields
    assert [field.role for field in set(after) ^ set(before)] == [Role.POSTCODE]


def test_a_form_from_before_a_change_saves_nothing(load, submit, project):
    load()
    submit("setup-survey", {"role-1": "", "seen": "0"})
    assert setup.chosen_spec(project) == Spec()


def test_an_unknown_date_order_is_asked_for(load, visit, manager_client, project):
    load(lambda survey: survey.assign(dob="01/02/1950"))
    page = visit("setup")
    assert "Which date is 01/02/1950?" in page.text
    assert reverse("start-run", args=[project.pk]) not in page.text
    url = reverse("setup-date-order", args=[project.pk])
    manager_client.post(url, {"side": "survey", "order": "mdy"})
    check = visit("setup").context["check"]
    assert check.ready
    assert check.profile.survey[-1].values[0].standard == "1950-01-02"


def test_codes_that_never_overlap_are_paired_by_the_user(load, visit, submit):
    load(lambda survey: survey.assign(sex=(survey.index % 2 + 1).astype(str)))
    assert "<strong>Sex</strong> has values in the survey" in visit("setup").text
    submit("setup-values", {"value-0": 0, "value-1": 1}, "?field=sex")
    profile = visit("setup").context["check"].profile
    assert "sex" in profile.compared
    assert not profile.coded_differently


def test_passes_are_added_counted_removed_and_proposed_again(load, visit, submit, project):
    load()
    proposed = visit("setup").context["check"].spec.passes
    submit("setup-blocking", {f"key-{len(proposed)}-0": "cluster", "remove": "0"})
    check = visit("setup").context["check"]
    assert set(check.spec.passes) == {*proposed[1:], Pass(("cluster",))}
    assert check.counts[check.spec.passes.index(Pass(("cluster",)))] > 0
    submit("setup-blocking", {"propose": "1"})
    assert visit("setup").context["check"].spec.passes == proposed


def test_a_pass_whose_key_is_gone_can_be_mended(load, visit, project, manager):
    load()
    setup.save_spec(project, manager, Spec(passes=(Pass(("postcode",)),)), "passes")
    assert "A blocking pass cannot run" in visit("setup").text
    assert "postcode (not usable)" in visit("setup-blocking").text


@pytest.mark.parametrize("method", get_args(MethodName))
def test_every_method_can_be_chosen(load, visit, submit, method):
    load()
    submit("setup-method", {"method": method, "false_link_rate": "0.2"})
    check = visit("setup").context["check"]
    assert check.ready
    assert (check.spec.method, check.spec.false_link_rate) == (method, 0.002)


def test_the_spec_is_saved_loaded_and_forgotten(load, visit, manager_client, project):
    def upload(content):
        spec = SimpleUploadedFile("spec.json", content)
        url = reverse("load-spec", args=[project.pk])
        response = manager_client.post(url, {"spec": spec}, follow=True)
        project.refresh_from_db()
        return response.text

    load()
    shown = visit("setup").context["check"].spec
    saved = visit("download-spec").content
    assert Spec.from_json(saved) == shown
    assert "The spec cannot be used" in upload(b"{")
    assert "has no column “years”" in upload(
        saved.replace(b'"column": "age"', b'"column": "years"')
    )
    assert setup.chosen_spec(project) == Spec()
    upload(saved)
    assert setup.chosen_spec(project) == shown
    manager_client.post(reverse("setup-reset", args=[project.pk]))
    project.refresh_from_db()
    assert setup.chosen_spec(project) == Spec()
