"""Pages whose scripts come late, and whose answers come out of order."""

import re

import pytest
from django.urls import reverse
from playwright.sync_api import expect

from review.models import Job
from review.services import jobs
from review.services.jobs import steps
from review.services.workflow import starting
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


@pytest.fixture
def running(page, project, manager, load_files, simulated_files):
    """A run that waits for a worker, with its page open."""
    load_files(simulated_files / "census.csv", simulated_files / "survey.csv")
    run = starting.start_run(project, manager, None)
    page.goto(run.get_absolute_url())
    return run


def test_work_that_ends_does_not_cancel_a_click_on_a_slow_link(page, running):
    held = []
    page.route("**/files/", lambda route: held.append(route))
    page.get_by_role("link", name="Files", exact=True).click(no_wait_after=True)
    until(page, lambda: held)
    with page.expect_response(lambda response: "hx-refresh" in response.headers):
        jobs.cancel(running.job)
    page.wait_for_timeout(300)
    held[0].continue_()
    page.locator("#census").wait_for()
    assert page.url.endswith("/files/")


def test_the_end_of_work_is_shown_after_a_download(page, running):
    attachment = {"Content-Disposition": "attachment; filename=people.csv"}
    page.route("**/files/", lambda route: route.fulfill(body=PEOPLE, headers=attachment))
    with page.expect_download():
        page.get_by_role("link", name="Files", exact=True).click()
    jobs.cancel(running.job)
    expect(page.get_by_text("Nothing was lost")).to_be_visible()
