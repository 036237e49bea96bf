"""A manager's day in the browser: the dashboard, voiding, follow-up, histories and lists."""

import csv

import pytest
from playwright.sync_api import expect

from review.models.decisions import Label
from tests.app.decisions.conftest import Office


@pytest.fixture
def office(project, manager, tmp_path, clerk, add_clerk):
    office, dora = Office(project, manager, tmp_path), add_clerk("dora")
    office.configure(second_review_share=1)
    office.run("s1 c1 9", "s4 c4 3", "s6 c6 3")
    for user in (clerk, dora):
        office.label(user, "s6", "c6", finish=True)
    office.outcome(dora, "s7", Label.FOLLOW_UP)
    office.run("s1 c1 9", "s4 c4 3", "s6 c8 9")
    return office


def test_from_the_dashboard_to_a_contradiction_a_history_and_voiding(
    page, office, assert_accessible
):
    page.goto(office.url("dashboard"))
    expect(page.get_by_text("1 of 1 reviewed twice")).to_be_visible()
    assert_accessible(page)
    page.get_by_role("link", name="1 earlier decision").click()
    assert_accessible(page)
    page.get_by_role("link", name="KIM ADAMS").first.click()
    expect(page.get_by_role("heading", name="Linked by a person")).to_be_visible()
    assert_accessible(page)

    page.goto(office.url("dashboard"))
    page.get_by_role("button", name="Void carl's work").click()
    assert_accessible(page)
    page.get_by_role("button", name="Void and queue again").click()
    expect(page.get_by_role("row", name="Reopened 1")).to_be_visible()


def test_a_list_goes_to_the_field_and_comes_back(page, office, worker, assert_accessible, tmp_path):
    page.goto(office.url("follow-up"))
    with page.expect_download() as download:
        page.get_by_role("button", name="Export the list").click()
    (row,) = csv.DictReader(download.value.path().read_text().splitlines())

    def send(**answer):
        with (tmp_path / "back.csv").open("w", newline="") as file:
            csv.writer(file).writerows([row, (row | answer).values()])
        page.get_by_label("File of outcomes").set_input_files(tmp_path / "back.csv")
        page.get_by_role("button", name="Preview the import").click()

    send(census_id="c77", decision="match")
    expect(page.get_by_role("alert").first).to_contain_text("Row 2: the census has no record")
    assert_accessible(page)
    send(census_id="c7", decision="match")
    expect(page.get_by_role("heading", name="Preview of back.csv")).to_be_visible()
    assert_accessible(page)
    page.get_by_role("button", name="Import 1 answer").click()
    expect(page.get_by_text("1 answer imported")).to_be_visible()
    assert office.pairs()["s7 c7"] == "link"
    page.on("dialog", lambda dialog: dialog.accept())
    page.get_by_role("button", name="Take back").click()
    expect(page.get_by_text("The import is taken back")).to_be_visible()
    assert "s7 c7" not in office.pairs()


def test_a_clerk_reads_and_prints_the_leftovers(open_page, office, clerk, assert_accessible):
    page = open_page(clerk)
    page.goto(office.url("leftovers"))
    page.get_by_label("File").select_option("census")
    expect(page.get_by_role("heading", name="Leftover census records by surname")).to_be_visible()
    expect(page.get_by_role("rowheader").first).to_have_text("BELL, SUE")
    assert_accessible(page)
    page.emulate_media(media="print")
    expect(page.get_by_text("Records 1 to 7 of 7")).to_be_visible()
    expect(page.get_by_label("File")).to_be_hidden()
