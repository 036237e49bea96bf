import csv
import re

from django.urls import reverse
from playwright.sync_api import expect

from review.services.accuracy import audits
from review.services.decisions import status
from review.services.workflow import starting
from tests.services import wait_until


def visit(page, project, name, *args, query=""):
    response = page.goto(reverse(name, args=[project.pk, *args]) + query)
    assert response.ok


def saved(project):
    project.adopted_run.refresh_from_db()
    return project.adopted_run.cutoffs


def test_cutoffs_by_mouse_keyboard_and_target_then_reverted(page, linked_project):
    project, proposed = linked_project, saved(linked_project)
    visit(page, project, "cutoffs")
    links = page.locator("#links").inner_text()
    flag = page.locator("[aria-label='UPPER line'] .flag").bounding_box()
    page.mouse.move(flag["x"] + 20, flag["y"] + 10)
    page.mouse.down()
    page.mouse.move(flag["x"] + 220, flag["y"] + 40, steps=4)
    page.mouse.up()
    expect(page.locator("#links")).not_to_have_text(links)
    expect(page.get_by_text("Not saved yet")).to_be_visible()
    upper = float(page.locator("#id_upper").input_value())
    assert upper > proposed.upper + 3
    assert saved(project) == proposed

    page.get_by_role("slider", name="LOWER line").focus()
    for key in ("PageDown", "ArrowRight", "Shift+ArrowLeft"):
        page.keyboard.press(key)
    expect(page.locator("#id_lower")).to_have_value(f"{proposed.lower - 0.91:.2f}")
    expect(page.locator("#outlook > :first-child")).to_have_attribute(
        "data-lower", f"{proposed.lower - 0.91:.2f}"
    )
    expect(page.get_by_role("button", name="At LOWER")).to_have_attribute("aria-pressed", "true")
    shown = page.locator("#links").inner_text()
    page.get_by_role("button", name="Save cutoffs").click()
    expect(page.get_by_text("The cutoffs are saved")).to_be_visible()
    assert saved(project).upper == upper
    assert shown == f"{status.statuses_of(project).counts.links:,}"

    page.wait_for_load_state()
    page.get_by_label("or allow at most").fill("0.05")
    page.keyboard.press("Enter")
    expect(page.locator("#id_upper")).not_to_have_value(f"{upper:.2f}")
    assert saved(project).upper == upper

    page.get_by_role("button", name="Revert to these").click()
    expect(page.locator("#links")).to_have_text(links)
    assert saved(project) == proposed


def test_a_release_is_signed_off_and_downloaded(page, linked_project):
    visit(page, linked_project, "releases")
    page.get_by_label("Name").fill("First look")
    page.get_by_label("Sign off as provisional").check()
    page.get_by_role("button", name="Sign off").click()
    page.get_by_role("link", name="Export", exact=True).click()
    page.get_by_label("The settings that repeat the run").check()
    page.get_by_label("JSON", exact=True).check()
    page.get_by_label("One row per survey record").check()
    page.get_by_label("Include the original fields").check()
    with page.expect_download() as download:
        page.get_by_role("button", name="Download").click()
    assert download.value.suggested_filename == "test-project-first-look-survey-provisional.csv"
    with download.value.path().open(newline="") as file:
        rows = list(csv.DictReader(file))
    assert len(rows) == 600
    assert any(row["survey_last_name"] for row in rows)


def test_a_clerk_works_an_audit_blind_and_the_manager_opens_the_error(
    page, open_page, linked_project, clerk
):
    project = linked_project
    visit(page, project, "audits")
    for label in ("Links to check", "Unmatched records to search for"):
        page.get_by_label(label).fill("0")
    page.get_by_role("button", name="Draw the sample").click()
    expect(page.get_by_role("link", name="Work audit cases")).to_be_visible()
    items = list(project.audits.get().items.select_related("survey").order_by("id"))
    denied = next(item for item in items if item.linked_id)

    clerk_page = open_page(clerk)
    visit(clerk_page, project, "queue")
    clerk_page.get_by_role("link", name="Audit cases").click()
    # The address changes once the script has started, and only then do keys work.
    clerk_page.wait_for_url(re.compile(r"/audit/\d+"))
    # Strata with no answer yet come first, so the order is not always that of the draw.
    left = {str(item.survey_id): item for item in items}
    while left:
        case = clerk_page.locator(", ".join(f".case[data-person='{pk}']" for pk in left))
        expect(case).to_be_visible()
        item = left.pop(case.get_attribute("data-person"))
        assert not re.search(r"Link|Possible|\d\.\d\d", case.inner_text())
        if item.linked_id and item != denied:
            case.locator(f"tr.open [data-record='{item.linked_id}']").click()
            clerk_page.keyboard.press("m")
        else:
            clerk_page.keyboard.press("n")
            clerk_page.get_by_role("button", name="nobody in the census").click()
    wait_until(lambda: clerk_page.wait_for_timeout(20) or not audits.waiting(project), seconds=20)

    page.reload()
    expect(page.get_by_text("Audit 1 found, with 95% interval")).to_be_visible()
    expect(page.get_by_role("link", name="False links 1")).to_be_visible()
    page.locator("#list .people").click()
    expect(page.locator(".pair-detail")).to_contain_text(denied.survey.source_id)
    assert not project.decisions.exists()


def test_every_evidence_page_is_accessible(
    page, linked_project, manager, simulated_files, finish_jobs, assert_accessible
):
    project = linked_project
    visit(page, project, "truth")
    page.get_by_label("Truth file").set_input_files(simulated_files / "truth.csv")
    page.get_by_role("button", name="Upload").click()
    expect(page.get_by_text("Reading the truth file")).to_be_visible()
    finish_jobs()
    expect(page.get_by_role("img", name="Precision against recall")).to_be_visible()
    assert_accessible(page)

    audits.draw(project, manager, 12, 8)
    while item := audits.next_item(project, manager):
        audits.answer(item, manager, "nobody")
    starting.start_run(project, manager)
    finish_jobs()
    for name in ("cutoffs", "accuracy", "audits", "learn", "exports", "releases", "report"):
        visit(page, project, name)
        assert_accessible(page)
    for name, args, query in [
        ("audit", [1], ""),
        ("run-changes", [2], ""),
        ("compare-releases", [], ""),
        ("population", [], "?by=sex"),
    ]:
        visit(page, project, name, *args, query=query)
        assert_accessible(page)
