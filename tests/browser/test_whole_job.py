"""A new user, from the first account to the exported decisions, with a real worker behind."""

import csv

from playwright.sync_api import expect

from linkage.simulate import simulate
from review.screens.links import invitation_path
from review.services.projects import invitations
from tests import journey


def rows_of(path):
    with path.open(newline="") as file:
        return list(csv.DictReader(file))


def export(page, with_fields=False):
    journey.click(page, "Exports", "link")
    page.get_by_label("Include the original fields").set_checked(with_fields)
    with page.expect_download() as download:
        journey.click(page, "Download")
    return rows_of(download.value.path())


def pairs(rows, decision):
    return {(row["census_id"], row["survey_id"]) for row in rows if row["decision"] == decision}


def test_from_upload_to_export(worker, open_page, tmp_path):
    simulate(tmp_path, people=3_000, seed=2)
    page = open_page(None)
    page.set_default_timeout(180_000)
    journey.create_first_account(page, invitation_path(invitations.first_account_secret()))
    journey.create_project(page, "Coverage survey")
    list(journey.upload_to_first_case(page, tmp_path))
    case = page.url
    before = export(page)

    page.goto(case, wait_until="networkidle")
    with page.expect_response("**/save/*") as saved:
        page.keyboard.press("m")
    assert saved.value.ok
    expect(page.locator("#saving[data-sending]")).to_have_count(0)
    rows = export(page, with_fields=True)

    assert ",".join(rows[0]).startswith(
        "census_id,survey_id,weight,probability,decision,decided_by"
    )
    links = pairs(rows, "link")
    (decided,) = pairs([row for row in rows if row["decided_by"] == "first"], "link")
    assert decided in pairs(before, "possible")
    assert links == pairs(before, "link") | {decided}

    truth = {(row["census_id"], row["survey_id"]) for row in rows_of(tmp_path / "truth.csv")}
    assert len(links - truth) <= 0.005 * len(links)
    assert len(truth & (links | pairs(rows, "possible"))) >= 0.98 * len(truth)
    for place, side in enumerate(journey.SIDES):
        people = {person["id"]: person for person in rows_of(tmp_path / f"{side}.csv")}
        assert len({link[place] for link in links}) == len(links)
        assert {row[f"{side}_id"] for row in rows} - {""} == set(people)
        for row in rows:
            if person := people.get(row[f"{side}_id"]):
                assert row[f"{side}_last_name"] == person["last_name"]
