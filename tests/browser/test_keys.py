"""Two tables for each side, with codes that restart, from the uploads to the export."""

import zipfile

import pandas as pd
from django.urls import reverse
from playwright.sync_api import expect

from tests.browser.test_whole_job import export
from tests.coded_files import two_tables
from tests.journey import SIDES, click


def test_from_two_tables_to_the_export(
    page, project, worker, simulated_files, tmp_path, assert_accessible
):
    tables = {
        side: two_tables(pd.read_csv(simulated_files / f"{side}.csv", dtype=str).fillna(""))
        for side in SIDES
    }
    with zipfile.ZipFile(tmp_path / "census.zip", "w") as package:
        for name, frame in zip(("roster", "homes"), tables["census"], strict=True):
            package.writestr(f"{name}.csv", frame.to_csv(index=False))
    for name, frame in zip(("roster", "homes"), tables["survey"], strict=True):
        frame.to_csv(tmp_path / f"{name}.csv", index=False)

    page.set_default_timeout(120_000)
    page.goto(reverse("files", args=[project.pk]))
    page.get_by_label("Choose the census file").set_input_files(tmp_path / "census.zip")
    page.get_by_label("Choose the survey file").set_input_files(tmp_path / "roster.csv")
    page.locator("button:enabled", has_text="Use both files").wait_for()
    expect(page.get_by_label("Household table")).to_have_value("homes.csv")
    assert_accessible(page)
    click(page, "Use both files")
    page.get_by_role("link", name="Continue to set-up").wait_for()
    chooser = page.locator("#survey").get_by_label("Add a household table")
    chooser.set_input_files(tmp_path / "homes.csv")
    page.locator("#survey").get_by_text("People with no household: 0").wait_for()
    page.locator("#next-step button:enabled").click()
    click(page, "Continue to set-up", "link")

    click(page, "change the keys", "link")
    homes = page.get_by_text(f"{len(tables['census'][1])} households").first
    expect(homes).to_be_visible()
    assert_accessible(page)
    page.get_by_role("group", name="Census cluster").get_by_label("province").uncheck()
    click(page, "Save and count")
    page.get_by_text("The file now suggests province / district / ea.").wait_for()
    page.get_by_role("group", name="Census cluster").get_by_label("province").check()
    click(page, "Save and count")
    homes.wait_for()
    click(page, "Summary", "link")
    click(page, "Run")
    page.get_by_role("link", name="Start reviewing").wait_for()

    rows, people = export(page), tables["survey"][0]
    assert {row["survey_id"] for row in rows} - {""} == set(
        people.interview__key + "-" + people.roster__id
    )
