"""Saves from the case screen that are held up, lost on the way or refused."""

from django.conf import settings
from django.contrib.sessions.models import Session
from playwright.sync_api import expect

from tests.browser.case_screen import by_people, press
from tests.conftest import PASSWORD


def test_a_save_made_while_the_connection_is_lost_is_kept(town, clerk, sit, assert_accessible):
    page = sit(clerk)
    page.context.set_offline(True)
    page.keyboard.press("m")
    expect(page.locator("#unsaved")).to_contain_text("Not saved yet: match for ANNA RUIZ")
    page.keyboard.press("m")
    expect(page.locator("#hint")).to_contain_text("Nothing more can be decided")
    assert_accessible(page)
    assert not by_people(town)
    page.context.set_offline(False)
    expect(page.locator("#saving")).to_have_text("Saved")
    assert by_people(town) == {"s1 c1": "carl"}


def test_a_save_whose_answer_is_lost_counts_once(town, clerk, sit):
    page = sit(clerk)
    page.route("**/save/*", lambda route: (route.fetch(), route.abort()), times=1)
    page.keyboard.press("m")
    page.get_by_role("button", name="Try now").click()
    expect(page.locator("#saving")).to_have_text("Saved")
    assert town.project.actions.count() == 1


def test_a_save_made_after_the_sign_in_expired_is_sent_after_the_next(town, clerk, sit):
    page = sit(clerk)
    Session.objects.all().delete()
    page.keyboard.press("m")
    page.locator("#unsaved").get_by_role("link", name="sign in again").click()
    page.locator("[name=username]").fill("carl")
    page.locator("[name=password]").fill(PASSWORD)
    page.keyboard.press("Enter")
    expect(page.locator("tr.match")).to_contain_text("ANNA RUIZ")
    assert by_people(town) == {"s1 c1": "carl"}


def test_a_failing_save_is_set_aside_and_outlasts_the_tab_for_its_own_account(
    town, clerk, manager, sit, client_for
):
    page = sit(clerk)
    context = page.context
    page.route("**/save/*", lambda route: route.fulfill(status=500))
    page.keyboard.press("m")
    page.get_by_role("button", name="Set aside").click()
    expect(page.locator("#unsent")).to_contain_text("match for ANNA RUIZ")
    page.unroute("**/save/*")
    expect(page.locator("tr.question.open")).to_be_visible()
    press(page, "ArrowDown", "n")
    expect(page.locator("#saving")).to_have_text("Saved")
    assert "ANNA" not in page.evaluate("JSON.stringify(localStorage)")
    page.close()

    page, name = context.new_page(), settings.SESSION_COOKIE_NAME
    (cookie,) = (each for each in context.cookies() if each["name"] == name)
    for user in (manager, clerk):
        context.add_cookies([cookie | {"value": client_for(user).cookies[name].value}])
        page.goto(town.url("queue"), wait_until="networkidle")
        expect(page.locator("#unsent")).to_be_visible(visible=user == clerk)
    page.get_by_role("button", name="Send them now").click()
    expect(page.locator("#saving")).to_have_text("Saved")
    assert by_people(town) == {"s1 c1": "carl"}


def test_undoing_a_save_that_is_then_refused_takes_back_nothing_else(town, clerk, sit):
    page, held = sit(clerk), []
    press(page, "m")
    page.route("**/save/*", lambda route: held.append(route), times=1)
    for key in ("m", "z"):
        page.keyboard.press(key)
    page.wait_for_timeout(50)
    held[0].fulfill(status=422, body="Refused.")
    expect(page.locator("#refusal")).to_be_visible()
    press(page, "y")
    expect(page.locator("#saving[data-sending]")).to_have_count(0)
    assert by_people(town) == {"s1 c1": "carl"}
