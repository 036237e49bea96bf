import pandas as pd
from django.urls import reverse
from playwright.sync_api import expect

CHECKED = 90_000
"""Milliseconds in which a worker that has only just started checks the files."""


def test_from_a_question_through_every_tab_to_a_run(
    page, worker, project, load_files, simulated_files, tmp_path, assert_accessible
):
    def tab(name):
        page.get_by_role("navigation", name="Set-up").get_by_role("link", name=name).click()

    def wait_for(text):
        expect(page.get_by_text(text).first).to_be_visible(timeout=CHECKED)
        assert_accessible(page)

    survey = pd.read_csv(simulated_files / "survey.csv", dtype=str, keep_default_na=False)
    survey = survey.assign(dob="01/02/1950", sex=survey.index % 2 + 1)
    survey.to_csv(tmp_path / "survey.csv", index=False)
    load_files(simulated_files / "census.csv", tmp_path / "survey.csv")

    page.goto(reverse("setup", args=[project.pk]))
    wait_for("Which date is 01/02/1950?")
    page.get_by_role("button", name="Day, month, year").click()
    wait_for("has values in the survey that the census does not use")
    page.get_by_role("link", name="Pair the values of Sex").click()
    wait_for("Pair the values of sex")
    page.get_by_label("1", exact=True).select_option(index=1)
    page.get_by_label("2", exact=True).select_option(index=2)
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_role("button", name="Run")).to_be_visible(timeout=CHECKED)

    tab("Survey columns")
    wait_for("1950-02-01")
    page.get_by_label("Role of dob").select_option("Category")
    expect(page.get_by_label("Date order of dob")).to_be_hidden()
    page.get_by_role("button", name="Save", exact=True).click()
    wait_for("Choose the column that holds the same thing.")
    page.get_by_label("Role of dob").select_option("Not compared")
    page.get_by_role("button", name="Save", exact=True).click()
    wait_for("Survey: dob.")

    tab("Blocking")
    rows = page.locator(".setup-passes tbody tr")
    wait_for("Leftovers only")
    before = rows.count()
    rows.last.get_by_role("combobox").first.select_option("cluster")
    page.get_by_role("button", name="Save and count").click()
    expect(rows).to_have_count(before + 1, timeout=CHECKED)

    tab("Method and spec")
    expect(page.get_by_label("cascade")).to_be_hidden()
    page.get_by_text("Other methods").click()
    wait_for("cascade")

    tab("Summary")
    page.get_by_role("button", name="Run").click()
    page.wait_for_url("**/runs/**")
    assert ["cluster"] in [one["keys"] for one in project.runs.get().spec["passes"]]
