"""The case screen in Chromium. tests/screens.py describes the town and its three cases."""

import re

import pytest
from playwright.sync_api import expect

from review.models import AuditItem, SecondReview
from review.services.accuracy import audits
from tests.browser.case_screen import assert_focus, by_people, press, search, settle


def test_the_whole_queue_by_keyboard_alone(town, clerk, open_page):
    page = open_page(clerk)
    page.goto(town.url("queue"))
    expect(page.get_by_role("link", name="Next case")).to_be_focused()
    page.keyboard.press("Enter")
    page.wait_for_url(re.compile("cases"), wait_until="networkidle")
    press(page, "Enter")
    expect(page.locator("#hint")).to_contain_text("still open")

    press(page, "c", "ArrowDown", "Enter")
    expect(page.locator(".code").first).to_have_attribute("title", re.compile("changed from"))
    press(page, "m")
    assert_focus(page, town, "s3 c3")
    press(page, "n", "t")
    page.keyboard.type("Mother says no")
    press(page, "Enter")
    expect(page.locator(".note")).to_contain_text("EVE RUIZ Mother says no")
    expect(page.locator(".chosen")).to_have_attribute("title", "Mother says no")
    press(page, "ArrowRight", "o", "f")
    expect(page.locator("tr.focus")).to_contain_text("EVA MORA c3 awaiting field follow-up")

    press(page, "Enter", "a", "Enter", "r")
    assert_focus(page, town, "s6 c7")
    press(page, "u", "Enter")
    expect(page.get_by_role("heading", name="The queue is empty")).to_be_visible()
    expect(page.locator("#progress")).to_have_text("3 decided, 0 left")
    assert by_people(town) == {"s1 c1": "carl", "s5 c5": "carl", "s6 c7": "carl"}
    assert town.pairs()["s6 c7"] == "possible"


def test_the_mouse_does_the_same_and_undo_goes_back_a_case(town, clerk, sit):
    page = sit(clerk)
    page.get_by_role("cell", name="LUIS RUIZ").last.click()
    for name in ("Non-match", "Accept all", "Accept all", "Next case"):
        page.get_by_role("button", name=name).click()
        settle(page)
    assert_focus(page, town, "s5 c5")
    assert "s2 c2" not in town.pairs()
    assert by_people(town) == {"s1 c1": "carl", "s3 c3": "carl"}

    page.get_by_role("button", name="Undo").click()
    expect(page.locator("tr.open")).to_contain_text("EVE RUIZ")
    settle(page)
    press(page, "z", "Control+z")
    assert_focus(page, town, "s2 c2")
    assert (town.pairs()["s2 c2"], by_people(town)) == ("link", {})


def test_a_double_click_answers_one_question(town, clerk, sit):
    page = sit(clerk)
    page.get_by_role("button", name="Match M", exact=True).dblclick()
    settle(page)
    assert_focus(page, town, "s3 c3")
    assert by_people(town) == {"s1 c1": "carl"}


def test_the_next_case_needs_no_request(town, clerk, sit):
    page = sit(clerk)
    press(page, "a", "a")
    page.route("**/*", lambda route: None)
    page.keyboard.press("Enter")
    assert_focus(page, town, "s5 c5")


def test_quick_keys_never_answer_a_question_that_was_not_on_screen(town, clerk, sit):
    page, held = sit(clerk, "s6"), []
    page.route("**/save/*", lambda route: held.append(route), times=1)
    for key in ("n", "n", "Enter", "m"):
        page.keyboard.press(key)
    page.wait_for_timeout(50)
    held[0].continue_()
    expect(page.locator("#hint")).to_contain_text("still open")
    assert_focus(page, town, "s6 c7")
    assert town.project.actions.count() == 1


def test_a_manual_link_and_a_duplicate(town, clerk, sit):
    page = sit(clerk, "s7")
    search(page, "l", "bo de lion")
    press(page, "Enter")
    assert_focus(page, town, "s7 c9")
    press(page, "m")
    assert by_people(town) == {"s7 c9": "carl"}

    page = sit(clerk, "c8")
    press(page, "o", "d")
    expect(page.locator("#finder")).to_be_visible()
    page.keyboard.type("ana ruiz")
    page.locator("#finder [data-found]", has_text="ANA RUIZ").click()
    expect(page.locator("tr.focus")).to_contain_text("duplicate of c1")


def test_linking_from_the_search_page(town, clerk, open_page, assert_accessible):
    page = open_page(clerk)
    page.goto(town.url("search"))
    page.get_by_role("searchbox").fill("amy 52")
    expect(page.locator("#found tbody tr").first).to_contain_text("AMY")
    assert_accessible(page)
    page.get_by_role("link", name="Link to…").first.click()
    page.locator("#finder").get_by_role("searchbox").fill("jo young")
    page.locator("[data-found]", has_text="JO YOUNG").get_by_role("button", name="Link").click()
    expect(page.locator("tr.focus")).to_contain_text("linked to JO YOUNG")
    assert by_people(town) == {"s7 c8": "carl"}


def test_a_conflict_is_shown_and_resolved_only_on_request(town, clerk, sit, assert_accessible):
    page = sit(clerk, "s7")
    for key, links in (("Escape", {}), ("y", {"s7 c4": "carl"})):
        search(page, "/", "tom bell")
        page.keyboard.press("Shift+Enter")
        expect(page.locator("#conflict")).to_be_visible()
        expect(page.locator("#conflict")).to_contain_text("already linked to TOM BELL")
        if not links:
            assert_accessible(page)
        press(page, key)
        assert by_people(town) == links
        expect(page.locator("#saving")).not_to_have_text("Not saved")
    assert "s4 c4" not in town.pairs()


def test_two_clerks_get_different_cases_and_cannot_overwrite(town, clerk, add_clerk, sit):
    carl, dora = sit(clerk), sit(add_clerk("dora"))
    assert_focus(carl, town, "s1 c1")
    assert_focus(dora, town, "s6 c6")
    dora.goto(carl.url, wait_until="networkidle")
    expect(dora.get_by_text("carl is working on this case")).to_be_visible()
    press(carl, "m")
    press(dora, "n")
    expect(dora.locator("#refusal")).to_contain_text("Not saved: non-match for ANNA RUIZ and ANA")
    press(dora, "Enter")
    expect(dora.locator("#refusal")).to_be_visible()
    press(dora, "y")
    expect(dora.locator("tr.match")).to_contain_text("ANNA RUIZ")
    assert by_people(town) == {"s1 c1": "carl"}


def test_second_review_and_adjudication(town, manager, clerk, add_clerk, sit, assert_accessible):
    town.configure(second_review_share=1)
    press(sit(clerk, "s5"), "m", "Enter")
    dora = sit(add_clerk("dora"))
    expect(dora.locator(".case-head")).to_contain_text("Second review")
    expect(dora.locator("tr.question.open")).to_contain_text("SUSAN BELL")
    press(dora, "n", "Enter")

    maria = sit(manager, query="?queue=adjudication")
    expect(maria.locator(".dispute tbody tr")).to_contain_text("linked to SUE BELL")
    assert_accessible(maria)
    press(maria, "n", "Enter")
    assert SecondReview.objects.get().state == "adjudicated"
    assert "s5 c5" not in town.pairs()


def test_a_wider_search_question_takes_one_key(town, clerk, sit):
    town.run("s7 c7 -3", "s6 c6 -1")
    page = sit(clerk, query="?queue=wider")
    press(page, "n")
    assert_focus(page, town, "s7 c7")
    press(page, "m")
    assert by_people(town) == {"s7 c7": "carl"}


def test_audit_cases_are_worked_blind_in_the_same_screen(town, clerk, open_page, assert_accessible):
    audits.draw(town.project, town.manager, 10, 10, seed=1)
    first, second = AuditItem.objects.order_by("id")[:2]
    page = open_page(clerk)
    page.goto(town.url("audit-case"), wait_until="networkidle")
    assert_accessible(page)
    press(page, "u", "n")
    expect(page.locator("[data-nobody].selected")).to_be_visible()
    press(page, "Enter", "z", "z")
    expect(page.locator(".case-head")).to_contain_text("You answered “unsure”")
    search(page, "l", "de leon")
    press(page, "Enter", "m")
    answers = AuditItem.objects.exclude(verdict="").values_list("id", "verdict", "found__source_id")
    assert set(answers) == {(first.pk, "match", "c9"), (second.pk, "nobody", None)}


def test_a_family_of_six_fits_the_screen_and_prints(town, clerk, sit):
    names = ("MAXIMILIANO", "GUADALUPE", "CHRISTOPHER", "ALEJANDRA", "BARTHOLOMEW", "ESPERANZA")
    row = "{0}f{1},F,{2},FERNANDEZ-CASTILLO,{3},1200 MARTIN LUTHER KING JR BLVD APT 12,4"
    for side in ("census", "survey"):
        town.add(side, *(row.format(side[0], n, name, 50 - 8 * n) for n, name in enumerate(names)))
    rivals = (f"sf0 c{n} 1 rival tie" for n in (1, 4))
    town.run(*(f"sf{n} cf{n} 4" for n in range(6)), *rivals)
    page = sit(clerk)
    expect(page.locator("[data-row]")).to_have_count(11)
    scrolls = "e => e.scrollHeight > e.clientHeight || e.scrollWidth > e.clientWidth"
    for part in ("html", ".case-table", ".why", ".pair .scroll"):
        assert not page.locator(part).evaluate(scrolls), part
    page.emulate_media(media="print")
    expect(page.locator(".case-actions")).to_be_hidden()
    expect(page.locator(".households")).to_contain_text("sf5", use_inner_text=True)


def test_one_key_accepts_only_the_pairs_in_sight(town, clerk, sit):
    for side in ("census", "survey"):
        town.add(side, *(f"{side[0]}d{n},DORM,NAME{n},STUDENT,20,1 HALL RD,3" for n in range(40)))
    town.run(*(f"sd{n} cd{n} 3" for n in range(40)))
    page = sit(clerk)
    press(page, "a")
    assert 10 <= len(by_people(town)) <= 16
    expect(page.locator("tr.open.focus")).to_be_in_viewport()


def test_every_state_is_accessible(town, clerk, sit, assert_accessible):
    page = sit(clerk, "s6")
    assert_accessible(page)
    for key in ("?", "l", "o", "c", "t"):
        press(page, key)
        expect(page.locator("dialog[open]")).to_be_visible()
        assert_accessible(page)
        press(page, "Escape")
    for query in ("", "?cluster=none"):
        page.goto(town.url("queue") + query)
        assert_accessible(page)
    page.goto(town.url("next-case") + "?cluster=none")
    assert_accessible(page)


def test_the_person_chosen_stays_chosen(town, clerk, sit):
    page = sit(clerk, "c4", "?find")
    expect(page.locator("#finder h2")).to_have_text("Find TOM BELL in the survey")
    page.keyboard.type("jo young")
    page.keyboard.press("Enter")
    assert_focus(page, town, "s7 c4")
    expect(page.locator(".chosen")).to_have_attribute("data-record", str(town.pk("c4")))

    page.goto(town.url("next-case"), wait_until="networkidle")
    press(page, "o", "f", "t")
    expect(page.locator("#note h2")).to_have_text("Note on ANNA RUIZ")
    press(page, "Escape", "z")
    expect(page.locator("#hint")).to_have_text("Undone: the outcome for ANNA RUIZ.")

    town.add("survey", *(f"sd{n},DORM,NAME{n},STUDENT,20,1 HALL RD,3" for n in range(40)))
    town.run()
    page.goto(town.url("case", town.household("sd0")) + "?everyone=1", wait_until="networkidle")
    page.locator(f'[data-record="{town.pk("sd30")}"]').click()
    press(page, "o", "n", "t")
    expect(page.locator("#note h2")).to_have_text("Note on NAME30 STUDENT")
    expect(page.locator("tr.focus")).to_be_in_viewport()


@pytest.mark.parametrize("opener", ["t", "o", "/", "?"])
def test_a_key_counts_however_soon_a_dialog_has_closed(clerk, sit, opener):
    page = sit(clerk)
    press(page, "o", "f", opener)
    # No frame is drawn between the two, as when a busy browser takes keys before it draws.
    page.locator("dialog[open]").evaluate(
        """async (dialog) => {
            dialog.close();
            for (let turn = 0; turn < 50; turn++) await null;
            const key = new KeyboardEvent("keydown", { key: "z", code: "KeyZ", bubbles: true });
            document.activeElement.dispatchEvent(key);
        }"""
    )
    expect(page.locator("#hint")).to_have_text("Undone: the outcome for ANNA RUIZ.")


def test_search_survives_back_and_enter_leaves_a_finished_list(town, clerk, sit):
    page = sit(clerk, query="?cluster=none")
    page.keyboard.press("Enter")
    page.wait_for_url(re.compile("cases"))
    page.goto(town.url("search"))
    page.get_by_role("searchbox").fill("amy 52")
    page.get_by_role("link", name="c8").click()
    page.wait_for_url(re.compile("cases"))
    page.go_back()
    expect(page.get_by_role("searchbox")).to_have_value("amy 52")
    expect(page.locator("#found")).to_contain_text("AMY")
