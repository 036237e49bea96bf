"""Rules, from the Set-up page to the case screen."""

from django.urls import reverse
from playwright.sync_api import expect

from review.services.decisions import status, status_tables
from review.services.workflow import setup

CHECKED = 90_000


def test_a_rule_from_set_up_to_the_case_screen(
    page, worker, project, load_files, simulated_files, assert_accessible
):
    def add(then, column, test):
        page.get_by_label("What to do").select_option(label=then)
        page.locator("[name=census]").select_option(column)
        page.locator("[name=test]").select_option(test)
        page.locator("[name=survey]").select_option(column)
        page.get_by_role("button", name="Add and count").click()

    load_files(simulated_files / "census.csv", simulated_files / "survey.csv")
    page.goto(reverse("setup-rules", args=[project.pk]))
    expect(page.get_by_text("There are no rules")).to_be_visible(timeout=CHECKED)
    add("Never link", "last_name", "before")
    expect(page.get_by_text("needs dates in both columns")).to_be_visible(timeout=CHECKED)
    page.get_by_role("button", name="Remove the rule").click()
    expect(page.get_by_text("There are no rules")).to_be_visible(timeout=CHECKED)
    add("Send to a clerk", "age", "different")
    expect(page.get_by_text("not run yet")).to_be_visible(timeout=CHECKED)
    assert_accessible(page)
    project.refresh_from_db()
    assert [rule.then for rule in setup.chosen_spec(project).rules] == ["review"]

    page.goto(reverse("setup", args=[project.pk]))
    page.get_by_role("button", name="Run", exact=True).click()
    expect(page.get_by_role("link", name="Start reviewing")).to_be_visible(timeout=CHECKED)
    project.refresh_from_db()
    pairs = status_tables.pairs_table(status.statuses_of(project)).to_pandas()
    ruled = pairs[pairs.decided_by == "rule"]
    assert set(ruled.decision) == {"possible"}
    page.goto(reverse("record-history", args=[project.pk, ruled.survey.iloc[0]]))
    page.get_by_role("link", name="Open the case").click()
    expect(page.get_by_text("A rule asks for a clerk")).to_be_visible()
