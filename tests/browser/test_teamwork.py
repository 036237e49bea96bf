"""Areas, web addresses, and forms that are left and come back to."""

from playwright.sync_api import expect


def test_back_on_cutoffs_shows_the_counts_of_what_would_be_saved(page, town):
    page.goto(town.url("cutoffs"))
    page.locator("#id_upper").fill("2.5")
    expect(page.locator("#links")).to_have_text("4")
    page.locator("#ranked a").first.click()
    expect(page.locator(".case")).to_be_visible()
    page.go_back()
    expect(page.locator("#id_upper")).to_have_value("2.50")
    expect(page.locator("#links")).to_have_text("4")
    page.get_by_role("button", name="Save cutoffs").click()
    expect(page.get_by_text("The cutoffs are saved")).to_be_visible()
    assert town.statuses().counts.links == 4


def test_a_lower_typed_above_upper_is_an_error(page, town):
    page.goto(town.url("cutoffs"))
    page.locator("#id_lower").fill("8")
    page.keyboard.press("Enter")
    expect(page.locator("#crossed")).to_be_visible()
    expect(page.locator("#id_upper")).to_have_value("5.00")
    assert not town.project.adopted_run.cutoff_changes.exists()
    page.locator("#id_upper").fill("9")
    expect(page.locator("#crossed")).to_be_hidden()
    page.get_by_role("button", name="Save cutoffs").click()
    expect(page.get_by_text("The cutoffs are saved")).to_be_visible()


def test_one_key_opens_the_chosen_person_s_web_address(open_page, clerk, town, live_server):
    for record in ("s1", "c1"):
        town.correct(record, cluster=f"{live_server.url}/healthz?{record}")
    page = open_page(clerk)
    page.goto(town.url("case", town.household("s1")))
    page.locator("tr.focus").wait_for()
    page.keyboard.press("ArrowRight")
    with page.context.expect_event("request", lambda request: "healthz" in request.url) as opened:
        page.keyboard.press("w")
    assert opened.value.url.endswith("?c1")
    assert "referer" not in opened.value.all_headers()


def test_a_manager_assigns_an_area(page, open_page, clerk, town, assert_accessible):
    page.goto(town.url("dashboard"))
    page.get_by_role("link", name="Assign areas").click()
    page.get_by_label("carl").fill("2")
    page.get_by_role("button", name="Save the areas").click()
    expect(page.get_by_text("outside everyone's areas: 3")).to_be_visible()
    assert_accessible(page)
    theirs = open_page(clerk)
    theirs.goto(town.url("next-case"))
    theirs.get_by_role("link", name="Help in other areas").click()
    expect(theirs.locator(".case")).to_be_visible()
