import pytest

from review.models import Action
from review.services import projects
from tests.screens import PAIRS, Tab, words

pytestmark = pytest.mark.usefixtures("town")


def test_a_label_is_saved_with_who_made_it_and_the_case_is_redrawn(town, carl):
    carl.next()
    assert carl.label("s1 c1").status_code == 200
    assert carl.screen.rows["s1 c1"] == "match"
    assert town.pairs(column="decided_by")["s1 c1"] == "carl"


def test_a_rejected_pair_brings_up_the_next_candidate(carl):
    carl.open("s6")
    carl.label("s6 c6", "nonmatch")
    assert carl.screen.questions == ["s6 c7"]


def test_a_computer_link_can_be_broken(town, carl):
    carl.open("s2")
    carl.label("s2 c2", "nonmatch")
    assert carl.screen.rows["s2 c2"] == "nonmatch"
    assert "s2 c2" not in town.pairs()


def test_a_conflict_is_described_and_saves_nothing_until_resolved(town, carl, dora):
    dora.open("s5")
    dora.label("s5 c5")
    carl.open("s6")
    refused = carl.label("s6 c5")
    assert refused.status_code == 409
    assert "SUE BELL (census c5, 68, 9 ELM ST) is already linked to SUSAN BELL" in words(
        refused.text
    )
    assert "by dora" in words(refused.text)
    assert "s6 c5" not in town.pairs()
    assert "by the computer" in words(carl.label("s6 c4").text)

    carl.label("s6 c5", resolve=True)
    assert {"s6 c5", "s5 c5"} & set(town.pairs()) == {"s6 c5"}
    carl.undo()
    assert town.pairs(column="decided_by")["s5 c5"] == "dora"


def test_a_save_sent_twice_counts_once(carl):
    carl.next()
    for _ in range(2):
        assert carl.label("s1 c1", token="a" * 16 + "-1").status_code == 200
    for _ in range(2):
        assert carl.post(carl.town.url("undo"), token="a" * 16 + "-2").status_code == 200
    assert list(Action.objects.order_by("id").values_list("cause", flat=True)) == ["review", "undo"]


def test_a_stale_screen_cannot_overwrite_a_newer_decision(town, carl, dora):
    other_tab = Tab(town, carl.client)
    for tab in (carl, dora, other_tab):
        tab.open("s1")
    carl.label("s1 c1")
    for tab in (dora, other_tab):
        refused = tab.label("s1 c1", "nonmatch", resolve=True)
        assert (refused.status_code, refused.text[:25]) == (422, "Someone changed this case")
    assert town.pairs()["s1 c1"] == "link"


def test_a_save_that_was_set_aside_cannot_overwrite_its_page_s_later_answer(town, carl):
    first = carl.open("s1")
    same_pair, other_pair = next(carl.tokens), next(carl.tokens)
    carl.label("s1 c1", "nonmatch")
    carl.screen = first
    assert carl.label("s1 c1", token=same_pair).status_code == 422
    assert carl.label("s3 c3", token=other_pair).status_code == 200
    assert "s1 c1" not in town.pairs()


def test_a_second_clerk_s_stale_tab_cannot_overwrite_their_newer_answer(town, clerk, dora):
    town.configure(second_review_share=1)
    town.label(clerk, "s5", "c5", finish=True)
    other_tab = Tab(town, dora.client)
    for tab in (dora, other_tab):
        tab.open("s5")
    assert dora.label("s5 c5").status_code == 200
    assert other_tab.label("s5 c5", "nonmatch").status_code == 422


def test_a_page_may_save_again_before_it_is_redrawn_and_other_cases_do_not_matter(carl, dora):
    first = carl.open("s1")
    carl.label("s1 c1")
    dora.open("s5")
    dora.label("s5 c5")
    carl.screen = first
    assert carl.label("s3 c3").status_code == 200


def test_a_corrected_file_or_another_run_makes_a_screen_stale(town, carl):
    carl.open("s1")
    town.run(*PAIRS)
    assert "Another run" in carl.label("s1 c1").text
    carl.open("s1")
    town.correct("c1", first_name="BERTA")
    assert "corrected" in carl.label("s1 c1").text
    assert "changed since the run" in carl.open("s1").text


def test_outcomes_notes_and_name_codes(town, carl):
    town.configure(outcome_codes=["Deceased"])
    carl.open("s1")
    carl.answer("outcome", "text", "s3", "Deceased")
    carl.answer("note", "text", "c1", "<i>Ask</i> the neighbour")
    assert "EVE RUIZ s3 Deceased" in carl.screen.text
    assert "<i>Ask</i> the neighbour \N{EN DASH} carl" in carl.screen.text
    assert "Code 32" not in carl.detail("s1 c1")
    carl.answer("first_name_code", "text", "s1 c1", "32")
    assert "Code 32 similar but distinct names" in carl.detail("s1 c1")


@pytest.mark.parametrize(
    ("answer", "reason"),
    [
        (("pair", "match", "c1 s1"), "one survey record and one census"),
        (("pair", "duplicate", "s1 c1"), "does not fit"),
        (("pair", "perhaps", "s1 c1"), "does not fit"),
        (("outcome", "duplicate", "s1"), "needs a primary"),
        (("outcome", "duplicate", "s1 c1"), "needs a primary"),
        (("outcome", "text", "s1", "Invented"), "not one of this project's"),
        (("first_name_code", "text", "s1 c1", "77"), "not one of this project's"),
        (("note", "text", "s1", "x" * 2001), "at most 2,000"),
        (("note", "text", "s1", "\0"), "plain text"),
    ],
)
def test_a_senseless_answer_is_refused_in_words(carl, answer, reason):
    carl.open("s1")
    refused = carl.answer(*answer)
    assert (refused.status_code, Action.objects.count()) == (422, 0)
    assert reason in refused.text


def test_an_unreadable_save_is_refused(carl):
    carl.open("s1")
    assert carl.post(carl.below("save"), stamp="soon").status_code == 422
    assert carl.save({"kind": "outcome", "label": "no_match", "record": 10**9}).status_code == 422


def test_undo_goes_back_through_finished_cases_to_the_pair(town, carl):
    before = town.pairs(), town.cases()
    for pair in ("s1 c1", "s5 c5"):
        carl.next()
        carl.label(pair)
        carl.finish()
    assert [carl.visit(carl.undo().text).focus for _ in range(2)] == ["s5 c5", "s1 c1"]
    assert (town.pairs(), town.cases()) == before
    assert "nothing to undo" in carl.undo().text


def test_undo_leaves_alone_what_someone_has_changed_since(town, carl, dora):
    for tab, label in ((carl, "match"), (dora, "nonmatch")):
        tab.open("s1")
        tab.label("s1 c1", label)
    assert "someone has changed it" in carl.undo().text
    assert "s1 c1" not in town.pairs()


@pytest.mark.parametrize("earlier", [("note", "text", "s7", "Ask"), ("pair", "match", "s3 c3")])
def test_undo_takes_back_one_wider_search_answer_and_says_so(town, carl, earlier):
    carl.next(queue="wider")
    carl.answer(*earlier)
    carl.label("s7 c7", "nonmatch", finish=True)
    assert "Undone: “non-match” for JO YOUNG and JOE YOUNG." in carl.visit(carl.undo().text).text
    assert town.project.decisions.count() == 1


def test_undo_passes_over_steps_that_changed_nothing(town, carl):
    carl.open("s7")
    carl.finish()
    assert "nothing to undo" in carl.undo().text
    carl.open("s5")
    carl.answer("note", "text", "c5", "Ask")
    carl.open("s7")
    carl.answer("outcome", "withdrawn", "s7")
    carl.finish()
    assert "Undone: the note on SUE BELL." in carl.visit(carl.undo().text).text
    assert carl.screen.data["chosen"] == str(town.pk("c5"))


def test_history_gives_name_codes_and_shares_in_words(town, carl, maria):
    carl.open("s1")
    carl.answer("first_name_code", "text", "s1 c1", "32")
    history = carl.client.get(town.url("record-history", town.pk("s1")))
    assert "32 (similar but distinct names" in words(history.text)
    projects.configure(town.project, town.manager, second_review_share=1.0)
    assert "second review share 100%" in words(maria.client.get(town.url("history")).text)
