"""Forms drawn before someone else's change, and adopting a run over the team's cutoffs."""

import re
from pathlib import Path

import pytest
from django.conf import settings

from linkage.results import Cutoffs
from review.services.cases import assignments
from review.services.coverage import choices
from review.services.projects import set_role
from review.services.workflow import setup
from tests.screens import PAIRS, words

SETTINGS = {"name": "Town", "second_review_share": 0}
METHOD = {"method": "em", "false_link_rate": 1, "missed_match_rate": 1}


def opened(tab, name, *args):
    """What the first guarded form of a page would send about the state that it saw."""
    html = tab.client.get(tab.town.url(name, *args)).text
    return {"seen": re.search(r'name="seen" value="(\w+)"', html)[1]}


def saves(tab, form, name, *args):
    response = tab.client.post(tab.town.url(name, *args), form, follow=True)
    assert response.status_code == 200
    tab.town.project.refresh_from_db()
    return "nothing was saved" not in response.text


def test_stale_settings_undo_nobody_s(town, maria):
    seen, theirs = opened(maria, "project-settings"), {"second_review_share": 20}
    assert saves(maria, SETTINGS | theirs | seen, "project-settings")
    assert not saves(maria, SETTINGS | seen, "project-settings")
    assert town.project.second_review_share == 0.2
    assert saves(maria, SETTINGS | opened(maria, "project-settings"), "project-settings")
    assert town.project.second_review_share == 0


@pytest.mark.parametrize(
    "name", ["setup-method", "setup-reset", "load-spec", "setup-rules", "start-run"]
)
def test_stale_set_up_forms_change_nothing(town, maria, name):
    seen = opened(maria, "setup-method")
    assert saves(maria, METHOD | {"method": "freq"} | seen, "setup-method")
    assert not saves(maria, METHOD | seen, name)
    assert setup.chosen_spec(town.project).method == "freq"
    assert town.project.runs.count() == 1


def test_a_stale_team_page_does_not_remove_someone_who_has_been_promoted(town, clerk, maria):
    seen, member = opened(maria, "team"), town.member(clerk)
    set_role(member, "manager", town.manager)
    assert not saves(maria, {"action": "remove"} | seen, "change-member", member.pk)
    set_role(member, "clerk", town.manager)
    assert saves(maria, {"action": "remove"} | seen, "change-member", member.pk)


def test_stale_areas_undo_nobody_s(town, clerk, maria):
    seen = opened(maria, "areas")
    assert saves(maria, {f"areas-{clerk.pk}": "1"} | seen, "areas")
    assert not saves(maria, {f"areas-{clerk.pk}": ""} | seen, "areas")
    assert assignments.by_member(town.project) == {clerk.pk: ("1",)}


@pytest.mark.parametrize("name", ["save-coverage", "coverage-totals"])
def test_stale_coverage_choices_undo_nobody_s(town, maria, name):
    seen = opened(maria, "coverage")
    choices.change(town.project, town.manager, by=("age",))
    assert not saves(maria, {"remove": ""} | seen, name)
    assert saves(maria, {"remove": ""} | opened(maria, "coverage"), name)


@pytest.mark.parametrize("keep", [{}, {"keep_cutoffs": "on"}])
def test_adopting_says_what_becomes_of_the_cutoffs(town, maria, keep):
    town.run(*PAIRS, adopt=False)
    early = opened(maria, "run-changes", 2)
    town.set_cutoffs(3.5, 1)
    assert not saves(maria, early, "adopt-run", 2)
    page = maria.client.get(town.url("run-changes", 2), keep)
    verb = "keeps" if keep else "replaces"
    assert f"Adopting {verb} the cutoffs in use, LOWER 1.00 and UPPER 3.50" in words(page.text)
    assert saves(maria, opened(maria, "run", 2) | keep, "adopt-run", 2)
    run = town.project.adopted_run
    assert (run.number, run.cutoffs) == (2, Cutoffs(3.5, 1) if keep else Cutoffs(5, 0))
    assert town.statuses().counts == page.context["sides"][1]["outlook"].counts


@pytest.mark.parametrize("name", ["Out of Scope", "no_match", "Field follow-up", "Moved\nMOVED"])
def test_an_own_outcome_cannot_take_another_s_name(town, maria, name):
    page = maria.client.post(town.url("project-settings"), SETTINGS | {"outcome_codes": name})
    assert "already an outcome called" in page.text


def test_the_overview_recommends_no_run_on_a_replaced_file(town, maria):
    town.run(*PAIRS, adopt=False)
    assert "Run 2 is ready" in maria.client.get(town.url("overview")).text
    town.correct("s1", age="50")
    assert "Link the changed files" in maria.client.get(town.url("overview")).text


def test_every_set_up_form_says_what_it_saw():
    for path in Path(settings.TEMPLATES[0]["DIRS"][0], "setup").iterdir():
        for form in re.findall(r'<form[^>]*method="post".*?</form>', path.read_text(), re.S):
            assert "{% seen %}" in form or "setup-check" in form, path.name
