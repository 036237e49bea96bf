"""The Coverage page and mover statuses, in a browser."""

from playwright.sync_api import expect

from linkage.simulate import simulate
from review.services.exports import releases
from review.services.exports.snapshots import snapshot
from tests.browser.test_cutoffs_and_exports import visit


def test_strata_are_tried_saved_and_kept_when_the_release_changes(
    page, project, manager, link_files, tmp_path, assert_accessible
):
    simulate(tmp_path, people=1_500, country=True)
    link_files(tmp_path / "census.csv", tmp_path / "survey.csv")
    project.refresh_from_db()
    releases.sign_off(snapshot(project), manager, "Первые оценки " * 7)
    visit(page, project, "coverage")
    page.get_by_label("Province").check()
    page.get_by_role("button", name="Estimate").click()
    expect(page.get_by_role("img", name="Net undercount by stratum")).to_be_visible()
    assert_accessible(page)
    page.wait_for_load_state()
    page.get_by_label("From", exact=True).select_option("1")
    expect(page.get_by_text("not the release's choices")).to_be_visible()
    expect(page.get_by_label("Province")).to_be_checked()
    page.go_back()
    expect(page.get_by_label("From", exact=True)).to_have_value("")
    page.get_by_role("button", name="Save these choices").click()
    expect(page.get_by_text("These choices now serve")).to_be_visible()
    visit(page, project, "report")
    expect(page.get_by_role("img", name="Net undercount by stratum")).to_be_visible()


def test_a_clerk_corrects_a_mover_status(page, project, linked_project):
    visit(page, project, "next-case")
    page.locator("tr.focus").wait_for()
    page.keyboard.press("o")
    page.keyboard.press("m")
    expect(page.locator("#mover")).to_be_visible()
    page.keyboard.press("o")
    expect(page.locator("main .badge", has_text="out-mover").first).to_be_visible()
