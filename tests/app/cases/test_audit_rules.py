"""Who may answer an audit case, in what order they are dealt, and what unsure answers leave."""

import pytest

from review.services.accuracy import audit_results, audits
from review.services.accuracy.audit_results import Findings
from tests.screens import words


@pytest.fixture
def audit(town, clerk):
    town.label(clerk, "s1", "c1")
    return audits.draw(town.project, town.manager, 10, 10, seed=1)


def agree(item, user):
    audits.answer(item, user, "match" if item.linked else "nobody", item.linked)


def test_saving_an_answer_asks_what_dealing_does(town, audit, carl, dora, maria):
    own = audit.items.get(survey__source_id="s1")
    assert "cannot audit it" in carl.post(town.url("save-audit", own.pk), verdict="nobody").text
    held = audits.next_item(town.project, town.manager)
    assert "Another clerk" in dora.post(town.url("save-audit", held.pk), verdict="nobody").text
    assert Findings(audit).answered == 0
    assert maria.post(town.url("save-audit", held.pk), verdict="nobody").status_code == 204


def test_each_stratum_is_dealt_before_any_is_dealt_twice(town, audit):
    audit.items.filter(pk__in=audit.items.order_by("id").values("id")[:4]).update(stratum=0)
    strata, dealt = set(audit.items.values_list("stratum", flat=True)), set()
    for _ in strata:
        agree(item := audits.next_item(town.project, town.manager), town.manager)
        dealt.add(item.stratum)
    assert dealt == strata


def test_an_audit_closed_early_has_limits(town, audit, maria):
    agree(audits.next_item(town.project, town.manager), town.manager)
    assert audit_results.latest(town.project) is None
    page = maria.client.post(town.url("close-audit", 1), follow=True)
    assert "to 100% limits only" in words(page.text)
    assert "limits only" in maria.client.get(town.url("accuracy")).text


def test_an_unsure_case_goes_to_someone_else_and_stays_unsure_meanwhile(
    town, audit, maria, add_clerk
):
    project, manager = town.project, town.manager
    while item := audits.next_item(project, manager):
        if item.survey.source_id == "s1":
            audits.answer(item, manager, "unsure")
        else:
            agree(item, manager)
    before = Findings(audit).accuracy
    assert (before.precision.low, before.precision.high) == (pytest.approx(2 / 3), 1)
    assert "Send 1 unsure case out again" in maria.client.get(audit.get_absolute_url()).text
    maria.client.post(town.url("audit-again", 1))
    assert audits.send_again(audit, manager) == 0
    assert Findings(audit).accuracy == before
    assert audits.next_item(project, manager) is None
    other = add_clerk("otto")
    agree(audits.next_item(project, other), other)
    assert Findings(audit).accuracy.precision.estimate == 1
