"""Second reviews, adjudication and audits, as the case screen shows them."""

import pytest

from review.models import AuditItem, SecondReview
from review.services.accuracy import audits


@pytest.fixture
def hidden(town, carl):
    """Carl has matched s5 and c5, with a note, and the case awaits its second review."""
    town.configure(second_review_share=1)
    carl.open("s5")
    carl.label("s5 c5")
    carl.answer("note", "text", "s5", "Sue is Susan")
    carl.finish()


def test_the_second_clerk_sees_nothing_of_the_first_answer(town, hidden, carl, dora):
    screen = dora.next()
    assert (screen.data["reason"], screen.rows["s5 c5"]) == ("second", "question open")
    pages = [
        screen.text,
        dora.detail("s5 c5"),
        dora.client.get(town.url("search"), {"q": "c5"}).text,
        dora.get(dora.below("find"), side="census", q="c5", **{"for": town.pk("s4")}).text,
        dora.client.get(town.url("queue"), {"queue": "decided"}).text,
    ]
    assert not [page for page in pages if "Sue is" in page]
    assert "linked to SUSAN" not in "".join(pages)
    assert carl.next().focus == "s1 c1", "Nobody reviews their own case."


def test_agreement_closes_the_review(hidden, dora):
    dora.next()
    dora.label("s5 c5")
    dora.finish()
    assert SecondReview.objects.get().state == "agreed"
    assert "cannot be undone" in dora.undo().text


def test_a_blind_answer_can_be_undone_before_the_case_is_finished(town, hidden, dora):
    dora.next()
    dora.label("s5 c5", "nonmatch")
    assert dora.visit(dora.undo().text).rows["s5 c5"] == "question open"
    assert town.pairs()["s5 c5"] == "link"


@pytest.mark.parametrize("ruling", ["match", "nonmatch"])
def test_a_manager_sees_both_answers_and_rules(town, hidden, carl, dora, maria, ruling):
    dora.next()
    dora.label("s5 c5", "nonmatch")
    dora.finish()
    assert "read-only" in carl.open("s5").data
    assert "with a manager" in carl.label("s5 c5", "unsure").text
    assert carl.next(queue="adjudication").focus is None

    screen = maria.next(queue="adjudication")
    assert "SUSAN BELL linked to SUE BELL no link" in screen.text
    assert screen.questions == ["s5 c5"]
    maria.label("s5 c5", ruling)
    assert not maria.screen.questions
    maria.finish()
    assert SecondReview.objects.get().state == "adjudicated"
    assert ("s5 c5" in town.pairs()) == (ruling == "match")


def test_a_manager_can_take_a_link_that_only_the_second_clerk_made(town, hidden, dora, maria):
    dora.next()
    dora.label("s5 c8")
    dora.finish()
    assert set(maria.next(queue="adjudication").questions) == {"s5 c5", "s5 c8"}
    maria.label("s5 c8", resolve=True)
    assert not maria.screen.questions
    assert town.pairs()["s5 c8"] == "link"


def test_an_unsure_pair_is_a_question_for_a_manager_only(carl, maria):
    carl.open("s6")
    carl.label("s6 c6", "unsure")
    assert not carl.screen.questions
    carl.finish()
    assert maria.next(queue="adjudication").questions == ["s6 c6"]


def test_an_audit_case_shows_no_weight_link_or_decision(town, carl, dora):
    dora.open("s5")
    dora.label("s5 c5")
    audits.draw(town.project, town.manager, 10, 10, seed=1)
    truth = {"s1": "c1", "s2": "c2", "s4": "c4", "s5": "c5", "s6": "c6", "s7": "c7"}
    while "person" in (screen := carl.visit(town.url("audit-case"))).data:
        person = town.named(screen.data["person"])
        assert screen.focus.split()[0] == person
        found = carl.get(carl.below("find"), side="census", **{"for": town.pk(person)}).text
        seen = screen.html + found + carl.detail(screen.focus)
        assert not [word for word in ("inked", "dora", ".00", "history") if word in seen]
        match = town.pk(truth.get(person))
        answer = carl.post(carl.below("save"), verdict="match" if match else "nobody", census=match)
        assert answer.status_code == 204
        assert dora.get(screen.data["url"]).status_code == 404
    answers = AuditItem.objects.values_list("survey__source_id", "found__source_id")
    assert dict(answers) == truth | {"s3": None}
    assert town.project.actions.count() == 1, "An audit answer is no decision."
