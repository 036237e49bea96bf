"""Pages whose scripts come late, and whose answers come out of order."""

import re

from django.urls import reverse
from playwright.sync_api import expect

from review.models import Job
from review.services.jobs import steps
from tests.browser.test_files import PEOPLE, choose


def until(page, condition):
    for _ in range(1200):
        if condition():
            return
        page.wait_for_timeout(50)
    raise TimeoutError


def read(project, side):
    steps.run(project.uploads.get(side=side).job.steps.get().pk)


def test_a_file_chosen_before_the_script_has_run_is_sent(page, project):
    held = []
    page.route("**/upload*.js", lambda route: held.append(route))
    page.goto(reverse("files", args=[project.pk]), wait_until="commit")
    choose(page, "Choose the census file", "census.csv", PEOPLE)
    until(page, lambda: held)
    assert not page.evaluate("performance.getEntriesByType('paint').length")
    held[0].continue_()
    expect(page.locator("#census")).to_contain_text("Reading the file")


def test_an_old_answer_that_comes_last_leaves_no_stale_button(page, project):
    page.goto(reverse("files", args=[project.pk]))
    for side in ("census", "survey"):
        choose(page, f"Choose the {side} file", f"{side}.csv", f"{PEOPLE}03,{side},7\n")
        expect(page.locator(f"#{side}")).to_contain_text("Reading the file")
    held = []
    census_job = Job.objects.order_by("pk").first()
    page.route(re.compile(f"awaiting={census_job.pk}&"), lambda route: held.append(route))
    until(page, lambda: held)
    read(project, "census")
    while_the_survey_was_being_read = held[0].fetch()
    read(project, "survey")
    expect(page.locator("#survey")).to_contain_text("Preview")
    page.wait_for_timeout(300)

    held[0].fulfill(response=while_the_survey_was_being_read)
    expect(page.locator("#census")).to_contain_text("Preview")
    expect(page.get_by_role("button", name="Use both files")).to_be_enabled()
