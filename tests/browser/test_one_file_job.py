"""A scripted clerk takes one file from upload to export, by keyboard."""

import csv

from playwright.sync_api import expect

from review.models import Record
from tests import journey
from tests.one_file import with_copies, write_people
from tests.services import wait_until


def upload_and_run(page, path):
    page.set_default_timeout(180_000)
    page.goto("/")
    page.get_by_label("Find the duplicates in one file").check()
    journey.create_project(page, "Register")
    page.locator("#census [type=file]").set_input_files(path)
    journey.click(page, "Use this file")
    journey.click(page, "Continue to set-up", "link")
    journey.click(page, "Run")
    page.get_by_role("link", name="Start reviewing").wait_for()


def press(page, key):
    with page.expect_response("**/save/**") as saved:
        page.keyboard.press(key)
    assert saved.value.ok
    expect(page.locator("#saving[data-sending]")).to_have_count(0)


def review(page, truth):
    """Answer every question as `truth`, a person for each id, has it. Returns how many."""
    person = {str(pk): truth[name] for pk, name in Record.objects.values_list("id", "source_id")}
    answered = 0
    while page.locator(".case").count():
        while page.locator("tr.open").count():
            one, other = page.locator("tr.open.focus").get_attribute("data-row").split(",")
            press(page, "m" if person[one] == person[other] else "n")
            answered += 1
        household = page.locator(".case").get_attribute("data-household")
        press(page, "Enter")
        expect(page.locator(f'.case[data-household="{household}"]')).to_have_count(0)
        page.wait_for_load_state("networkidle")
    return answered


def export(page):
    journey.click(page, "Exports", "link")
    with page.expect_download() as download:
        journey.click(page, "Download")
    with download.value.path().open(newline="") as file:
        return {row["id"]: row for row in csv.DictReader(file)}


def test_from_upload_to_export(worker, project, page, simulated_files, tmp_path, assert_accessible):
    rows = with_copies(simulated_files / "census.csv")
    write_people(tmp_path / "people.csv", rows)
    upload_and_run(page, tmp_path / "people.csv")
    run = Record.objects.first().project.adopted_run
    wait_until(lambda: run.refresh_from_db() or not run.storing_pairs)
    run.upper = run.pairs.filter(assigned=True, weight__gt=run.upper).order_by("weight")[4].weight
    run.save()
    journey.click(page, "Start reviewing", "link")
    page.locator("tr.open.focus").wait_for()
    assert_accessible(page)
    assert review(page, {row["id"]: row["person"] for row in rows}) >= 5
    people = export(page)
    assert {row["review"] for row in people.values()} == {"finished"}
    copies = [row for row in rows if row["id"] != row["person"]]
    found = [
        row for row in copies if people[row["id"]]["person"] == people[row["person"]]["person"]
    ]
    assert len(found) >= 0.95 * len(copies)

    copy = next(row["id"] for row in people.values() if row["stands"] == "0")
    case = f"/projects/{run.project_id}/review/records/{Record.objects.get(source_id=copy).pk}/"
    page.goto(case, wait_until="networkidle")
    press(page, "f")
    assert export(page)[people[copy]["person"]]["person"] == copy
    page.goto(case, wait_until="networkidle")
    press(page, "x")
    assert export(page)[copy]["records"] == "1"
