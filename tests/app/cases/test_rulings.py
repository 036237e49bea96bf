"""Rulings that hold, and second reviews and audits that stay blind."""

import pytest

from review.models import AuditItem, SecondReview
from review.models.decisions import Label
from review.services.accuracy import audits
from review.services.cases import pace
from review.services.exports import releases
from review.services.exports.snapshots import snapshot
from review.services.workflow import reopening

RULED = "only a manager can change it"


def review_twice(town, first, second, *answers, pair="s5 c5"):
    town.configure(second_review_share=1)
    for tab, label in zip((first, second), answers, strict=True):
        tab.open(pair.split()[0])
        tab.label(pair, label)
        tab.finish()


def states():
    return list(SecondReview.objects.order_by("id").values_list("state", flat=True))


def test_only_a_manager_changes_a_ruling_from_any_case(town, carl, dora, maria):
    review_twice(town, carl, dora, "match", "nonmatch")
    maria.open("s5")
    maria.label("s5 c5", "nonmatch")
    maria.finish()
    assert "Non-match Ruled" in carl.open("s5").text
    assert RULED in carl.label("s5 c5", resolve=True).text
    maria.open("s5")
    maria.label("s5 c5")
    carl.open("s6")
    assert RULED in carl.label("s6 c5", resolve=True).text
    assert RULED in carl.answer("outcome", "out_of_scope", "c5", resolve=True).text
    assert carl.answer("note", "text", "c5", "I doubt it").status_code == 200
    assert town.pairs(column="decided_by")["s5 c5"] == "maria"


def test_settling_an_unsure_pair_is_a_ruling_and_ordinary_work_is_not(carl, maria):
    carl.open("s6")
    carl.label("s6 c6", "unsure")
    for pair in ("s6 c6", "s5 c5"):
        maria.open(pair[:2])
        maria.label(pair, "nonmatch")
    carl.open("s6")
    assert RULED in carl.label("s6 c6").text
    assert carl.label("s6 c7").status_code == 200, "The ruling is on one pair, not the person."
    carl.open("s5")
    assert carl.label("s5 c5").status_code == 200


@pytest.mark.parametrize("outcomes", [("out_of_scope", None), (None, "out_of_scope")])
def test_a_dispute_settled_as_it_stands_is_ruled_too(town, carl, dora, maria, outcomes):
    town.configure(second_review_share=1)
    for tab, outcome in zip((carl, dora, maria), (*outcomes, None), strict=True):
        tab.open("s5")
        if tab is not maria:
            tab.label("s5 c5", "nonmatch")
        if outcome:
            tab.answer("outcome", outcome, "s5")
        tab.finish()
    dora.open("s5")
    assert RULED in dora.answer("outcome", outcomes[1] or "withdrawn", "s5").text
    maria.undo()
    assert states() == ["disputed"]


def test_notes_codes_and_undone_answers_before_the_first_answer_are_hidden(town, carl, dora, maria):
    town.configure(second_review_share=1)
    carl.open("s5")
    carl.answer("note", "text", "s5", "Sue is Susan")
    carl.answer("first_name_code", "text", "s5 c5", "32")
    carl.label("s5 c5")
    carl.visit(carl.undo().text)
    assert states() == []
    carl.label("s5 c5")
    carl.finish()
    history = dora.client.get(town.url("record-history", town.pk("s5"))).text
    assert "Sue is" not in dora.next().text
    assert "Code 32" not in dora.detail("s5 c5")
    assert "no decision about this record" in history
    dora.answer("note", "text", "s5", "Sue is her sister")
    dora.label("s5 c5", "nonmatch")
    dora.finish()
    ruling = maria.next(queue="adjudication").text
    assert "Sue is Susan \N{EN DASH} carl" in ruling
    assert "Sue is her sister \N{EN DASH} dora" in ruling


def test_a_manager_is_shown_no_hidden_answer_or_else_is_passed_over(town, carl, maria, clerk):
    town.configure(second_review_share=1)
    releases.request(snapshot(town.project), town.manager, "Early", provisional=True)
    town.label(clerk, "s5", "c5", finish=True)
    audits.draw(town.project, town.manager, 10, 10, seed=1)
    assert "linked to SUSAN" not in maria.client.get(town.url("search"), {"q": "c5"}).text
    assert "linked to SUSAN" not in maria.open("s6", show=town.key("s6 c5")).text
    review = SecondReview.objects.get()
    for look in (
        lambda: maria.client.get(town.url("cutoffs")),
        lambda: maria.client.post(town.url("exports"), {"kind": "decisions", "format": "csv"}),
        lambda: maria.client.get(town.url("compare-releases"), {"before": 1}),
        lambda: maria.client.post(town.url("compare-releases") + "?before=1"),
        lambda: maria.client.post(town.url("audit-frame", 1)),
    ):
        assert maria.open("s5").data["reason"] == "second"
        look()
        assert maria.open("s5").data["reason"] != "second"
        review.seen_by.remove(town.manager)


@pytest.mark.parametrize("page", ["search", "record-history", "record-case"])
def test_an_auditor_who_looks_the_person_up_is_passed_over(town, carl, dora, page):
    audits.draw(town.project, town.manager, 10, 10, seed=1)
    person = town.named(carl.visit(town.url("audit-case")).data["person"])
    url = town.url(page) if page == "search" else town.url(page, town.pk(person))
    carl.client.get(url, {"q": person, "side": "survey"}, follow=True)
    assert "cannot audit it" in carl.post(carl.below("save"), verdict="nobody").text
    assert town.named(carl.visit(town.url("audit-case")).data["person"]) != person
    assert town.named(dora.visit(town.url("audit-case")).data["person"]) == person
    assert not AuditItem.objects.exclude(verdict="")


def test_an_auditor_who_exports_the_links_is_passed_over(town, clerk, maria):
    audits.draw(town.project, town.manager, 10, 10, seed=1)
    maria.visit(town.url("audit-case"))
    maria.client.post(town.url("exports"), {"kind": "decisions", "format": "csv"})
    assert "cannot audit it" in maria.post(maria.below("save"), verdict="nobody").text


def test_the_first_clerk_cannot_undo_an_agreed_answer(town, carl, dora):
    review_twice(town, carl, dora, "match", "match")
    assert "has had its second review" in carl.undo().text
    assert (states(), town.pairs()["s5 c5"]) == (["agreed"], "link")


def test_voiding_a_second_reviewer_takes_their_disagreements_too(town, carl, dora, maria):
    review_twice(town, carl, dora, "match", "match", pair="s6 c6")
    review_twice(town, carl, dora, "match", "nonmatch")
    town.label(town.manager, "s5", "c5", finish=True)
    assert pace.agreement(town.project) == pace.Agreement(2, 1)
    voided = town.project.members.get(user__username="dora").user
    reopening.void_clerk(town.project, voided, town.manager)
    assert (pace.agreement(town.project), states()) == (pace.Agreement(), ["waiting"])
    assert town.pairs(column="decided_by")["s5 c5"] == "maria"


def test_a_manager_drops_second_reviews(town, clerk, maria):
    town.configure(second_review_share=1)
    for pair in ("s5 c5", "s6 c6"):
        town.label(clerk, *pair.split(), finish=True)
    assert "Nobody on the team" not in maria.client.get(town.url("dashboard")).text
    maria.client.get(town.url("record-history", town.pk("s5")))
    page = maria.client.get(town.url("dashboard"))
    assert "Nobody on the team can do 1 second review" in page.text
    town.label(clerk, "s1", "c1", Label.NONMATCH)
    for every, left in (("", 2), ("on", 1), ("on", 1)):
        sent = {"last": page.context["last_review"], "every": every}
        maria.client.post(town.url("drop-reviews"), sent)
        assert states() == ["waiting"] * left
    assert town.pairs()["s5 c5"] == town.pairs()["s6 c6"] == "link"
