"""Which rows a case shows, and whom finishing it records as seen."""

from review.models.decisions import Kind
from review.screens import household_rows


def test_only_the_unmatched_members_shown_are_seen(town, carl, monkeypatch):
    monkeypatch.setattr(household_rows, "MOST_UNMATCHED", 25)
    town.add("survey", *(f"sd{n},DORM,ANN,LEE,20,1 HALL RD,3" for n in range(40)))
    town.add("census", *(f"cd{n},DORM,BORIS,ZWICKY,70,1 HALL RD,3" for n in range(40)))
    town.run("sd0 cd0 9")
    shown = set()
    for left in (14, 0):
        screen = carl.next()
        shown |= {row for row in screen.rows if row.startswith("sd") and " " not in row}
        assert ("come round again: 14" in screen.text) == bool(left)
        carl.finish()
        seen = town.project.decisions.filter(kind=Kind.SEEN)
        assert set(seen.values_list("record__source_id", flat=True)) == shown
        assert len(shown) == 39 - left
    assert town.cases() == []


def test_a_saved_non_match_keeps_its_row(carl):
    carl.open("s6")
    carl.label("s6 c6", "nonmatch")
    carl.label("s6 c7")
    assert carl.screen.rows == {"s6 c7": "match", "s6 c6": "nonmatch"}
