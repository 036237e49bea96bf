"""Keys and checks for tests of the case screen."""

from playwright.sync_api import expect

NAMES = ("carl", "dora", "maria")


def press(page, *keys):
    """Press each key once the screen has settled, or a dialog has opened."""
    for key in keys:
        page.keyboard.press(key)
        settle(page)


def settle(page):
    idle = "#workspace:not([aria-busy=true], :has(.behind, #saving[data-sending]))"
    expect(page.locator(f"{idle}, dialog[open], #unsaved:visible").first).to_be_attached()


def search(page, key, text):
    press(page, key)
    page.keyboard.type(text)
    expect(page.locator("#finder [data-found].selected")).to_be_visible()


def assert_focus(page, town, pair):
    expect(page.locator("tr.focus")).to_have_attribute("data-row", town.key(pair))
    expect(page.locator(".pair")).to_have_attribute("data-of", town.key(pair))


def by_people(town):
    return {pair: who for pair, who in town.pairs(column="decided_by").items() if who in NAMES}
