"""The case screen in French and Spanish, on their keyboards, and with Arabic names."""

import pytest
from playwright.sync_api import expect

from tests.screens import PAIRS, Town

WIDTH = "(node) => node.getBoundingClientRect().width"


@pytest.fixture
def town(transactional_db, project, manager, tmp_path):
    town = Town(project, manager, tmp_path)
    names = {"survey": ("محمود", "عبد السلام"), "census": ("محمد", "عبد السلم")}
    for side, (first, last) in names.items():
        town.people[side][0] |= {"first_name": first, "last_name": last}
        town.upload(side)
    town.run(*PAIRS)
    return town


@pytest.mark.parametrize(
    ("language", "undone"),
    [("Français", "Annulé"), ("Español", "Deshecho")],
)
def test_a_clerk_chooses_a_language_and_works_in_it(town, open_page, clerk, language, undone):
    page = open_page(clerk)
    page.goto(town.url("next-case"), wait_until="networkidle")
    page.locator(".account summary").click()
    page.get_by_role("button", name=language).click()
    expect(page.locator("[data-command=match]")).not_to_contain_text("Match")
    page.wait_for_load_state("networkidle")
    tops = page.locator(".case-actions button").evaluate_all("(all) => all.map((b) => b.offsetTop)")
    assert len(set(tops)) == 1
    page.keyboard.press("m")
    expect(page.locator("tr.match")).to_have_count(1)
    expect(page.locator("#saving[data-sending]")).to_have_count(0)
    page.keyboard.press("z")
    expect(page.locator("#hint")).to_contain_text(undone)


def test_azerty_digits_and_other_alphabets_press_their_keys(town, open_page, clerk):
    page = open_page(clerk)
    page.goto(town.url("record-case", town.pk("s6")), wait_until="networkidle")
    rival = page.locator(".rival").first.get_attribute("data-pair")
    page.dispatch_event("body", "keydown", {"key": "&", "code": "Digit1"})
    expect(page.locator("tr.focus")).to_have_attribute("data-row", rival)
    page.wait_for_load_state("networkidle")
    page.dispatch_event("body", "keydown", {"key": "ف", "code": "KeyT"})
    expect(page.locator("#note")).to_be_visible()


def test_marks_do_not_change_the_shape_of_an_arabic_name(town, open_page, clerk):
    page = open_page(clerk)
    page.goto(town.url("record-case", town.pk("s1")), wait_until="networkidle")
    names = page.locator(".pair bdi:has(mark)")
    assert names.count() == 4
    for name in names.element_handles():
        marked = name.evaluate(WIDTH)
        name.evaluate("(node) => (node.textContent = node.textContent)")
        assert name.evaluate(WIDTH) == pytest.approx(marked, abs=0.5)
