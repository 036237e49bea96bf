"""The dashboard, contradictions, a record's history and the leftover lists."""

from datetime import timedelta

import pytest
from django.db import connection
from django.db.models import F
from django.test.utils import CaptureQueriesContext

from review.models.decisions import Label
from review.views.progress import leftovers

PAGES = ("dashboard", "contradictions", "follow-up", "leftovers")


def test_before_a_run_each_page_says_so(office, manager_client):
    for name in PAGES:
        assert "not linked yet" in manager_client.get(office.url(name)).text
    page = manager_client.get(office.url("record-history", office.pk("s1")))
    assert "Not in the adopted run" in page.text


def test_the_dashboard_has_work_left_pace_and_agreement(office, clerk, dora, manager_client):
    office.configure(second_review_share=1)
    office.run("s1 c1 3", "s4 c4 3", "s6 c6 3", "s7 c7 3")
    for survey, census, second in (("s6", "c6", Label.MATCH), ("s7", "c7", Label.NONMATCH)):
        office.label(clerk, survey, census, finish=True)
        office.label(dora, survey, census, second, finish=True)
    office.label(clerk, "s1", "c1", Label.NONMATCH, finish=True)
    office.project.actions.update(seconds=12)
    office.project.actions.filter(user=dora).update(created=F("created") - timedelta(1))

    shown = manager_client.get(office.url("dashboard")).context
    assert (shown["workload"].total, shown["second"], shown["adjudication"]) == (1, 1, 1)
    assert (shown["pace"], shown["hours"], shown["agreement"].rate) == (12, 24 / 3600, 0.5)
    carl = shown["clerks"][0]
    assert (carl.name, carl.cases, carl.matches, carl.nonmatches) == ("carl", 3, 2, 1)
    assert [bar["cases"] for bar in shown["days"][-3:]] == [0, 2, 3]


def test_a_manager_voids_the_work_of_someone_who_has_left(office, clerk, outsider, manager_client):
    office.run("s6 c6 3")
    office.label(clerk, "s6", "c6")
    office.member(clerk).delete()
    assert manager_client.post(office.url("void-clerk", outsider.pk)).status_code == 404
    page = manager_client.post(office.url("void-clerk", clerk.pk), follow=True)
    assert "1 decision taken back" in page.text
    assert (page.context["workload"].reopened, page.context["clerks"]) == (1, [])


def test_contradictions_are_shown_for_a_candidate_and_kept_once_it_is_adopted(
    office, clerk, manager_client
):
    office.run("s6 c6 3")
    office.label(clerk, "s6", "c6")
    candidate, url = office.run("s6 c7 9", adopt=False), office.url("contradictions")
    assert "contradicts no decision" in manager_client.get(url).text
    page = manager_client.get(url, {"run": candidate.pk})
    assert ("JOE YOUNG" in page.text, 'name="keep"' in page.text) == (True, False)
    office.adopt(candidate)
    assert "1 earlier decision" in manager_client.get(office.url("dashboard")).text
    kept = manager_client.post(url, {"keep": page.context["rows"][0]["event"].pk}, follow=True)
    assert ("1 decision kept" in kept.text, kept.context["rows"]) == (True, [])
    for run in ("x", "9" * 30):
        assert manager_client.get(url, {"run": run}).status_code == 404


def test_a_records_history_has_every_event_from_either_side(office, clerk, clerk_client):
    office.run("s6 c6 3.25")
    office.label(clerk, "s6", "c6", Label.UNSURE)
    office.label(office.manager, "s6", "c6")
    office.note(clerk, "c6", "<b>twin</b>")
    office.correct("c6", age="33")
    url = office.url("record-history", office.pk("c6"))
    page = clerk_client.get(url)
    events = [str(event) for event, *_ in page.context["events"]]
    assert events == ["reopened", "<b>twin</b>", "match", "unsure"]
    assert all(text in page.text for text in ("&lt;b&gt;twin", "Values changed", "3.25"))
    office.configure(hide_weights=True)
    assert "3.25" not in clerk_client.get(url).text


def test_no_page_gives_away_an_answer_that_awaits_a_second_review(office, clerk, dora, client_for):
    office.configure(second_review_share=1)
    office.run("s6 c6 3")
    office.label(clerk, "s6", "c6")
    office.note(clerk, "s6", "sure of it")
    second = client_for(dora)
    for record in ("s6", "c6"):
        page = second.get(office.url("record-history", office.pk(record)))
        assert (page.context["events"], page.context["partner"]) == ([], None)
    assert "s6" in names(second.get(office.url("leftovers")))

    page = client_for(office.manager).get(office.url("record-history", office.pk("s6")))
    assert "sure of it" in page.text
    assert office.manager in office.project.second_reviews.get().seen_by.all()


def names(page):
    return [row["person"].source_id for row in page.context["rows"]]


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ({}, "s6 s5 s4 s3 s2"),
        ({"side": "census"}, "c6 c5 c4 c9 c3 c7 c8"),
        ({"side": "census", "order": "address"}, "c5 c4 c3 c8 c7 c6 c9"),
        ({"side": "census", "cluster": "002"}, "c9"),
        ({"side": "<", "order": "\0", "cluster": "\0", "page": "x"}, "s6 s5 s4 s3 s2"),
    ],
)
def test_leftovers_are_listed_by_surname_and_by_address(
    office, clerk, clerk_client, query, expected
):
    office.run("s1 c1 9", "s6 c6 3")
    office.outcome(clerk, "c2", Label.DUPLICATE, "c1")
    office.outcome(clerk, "s7", Label.OUT_OF_SCOPE)
    assert names(clerk_client.get(office.url("leftovers"), query)) == expected.split()


def test_a_long_list_opens_at_a_surname_and_prints_whole(office, clerk_client, monkeypatch):
    monkeypatch.setattr(leftovers, "ON_SCREEN", 2)
    office.run()
    url = office.url("leftovers")
    assert names(clerk_client.get(url, {"side": "census", "start": "de león"})) == ["c4", "c9"]
    assert len(names(clerk_client.get(url, {"side": "census", "paper": 1}))) == 9


def test_queries_do_not_grow_with_the_work(office, add_clerk, manager_client):
    def counts():
        urls = [*map(office.url, (*PAGES, "cutoffs-preview"))]
        urls.append(office.url("record-history", office.pk("c1")))
        for url in urls:
            manager_client.get(url)
            with CaptureQueriesContext(connection) as queries:
                manager_client.get(url)
            yield len([query for query in queries if query["sql"].startswith("SELECT")])

    def work(*surveys):
        office.run()
        for survey in surveys:
            user = add_clerk(survey)
            office.label(user, survey, "c1", Label.NONMATCH)
            office.outcome(user, survey, Label.NO_MATCH)
        office.run(*(f"s{n} c{n} 9" for n in range(1, 7)))

    work("s1")
    few = list(counts())
    work("s2", "s3", "s4", "s5")
    assert list(counts()) == few
