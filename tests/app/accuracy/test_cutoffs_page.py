import pytest
from django.contrib.messages import get_messages

from linkage.results import Cutoffs
from review.models.decisions import Label
from review.services.runs import results
from review.templatetags.stale import fingerprint


def save(study, client, upper, lower, seen=None, number=1):
    seen = seen or study.statuses.cutoffs
    state = fingerprint((number, seen.upper, seen.lower))
    data = {"upper": upper, "lower": lower, "seen": state}
    return client.post(study.url("cutoffs"), data)


def preview(study, client=None, **query):
    return (client or study.client).get(study.url("cutoffs-preview"), query).context


@pytest.mark.parametrize(
    "name", ["cutoffs", "accuracy", "audits", "truth", "learn", "exports", "releases", "report"]
)
def test_pages_say_when_nothing_is_linked(unlinked_study, name):
    assert b"not linked yet" in unlinked_study.client.get(unlinked_study.url(name)).content


def test_a_preview_counts_what_saving_then_exports(study):
    before, outlook = study.statuses.cutoffs, preview(study, upper=14, lower=-4)["outlook"]
    assert study.statuses.cutoffs == before
    assert save(study, study.client, 14, -4).status_code == 302
    assert outlook.counts.links == len(study.with_decision("link"))
    assert outlook.counts.possible == len(study.with_decision("possible")) > 0
    assert outlook.cases > 0
    assert outlook.hours == pytest.approx(outlook.cases * 30 / 3600)
    doubt = sum(1 - float(row["probability"]) for row in study.with_decision("link"))
    assert outlook.expected.false_links == pytest.approx(doubt, abs=1e-3)


def test_a_typed_target_moves_the_line_as_far_as_it_allows(study):
    aimed = preview(study, false_links=0.01)
    assert aimed["outlook"].expected.false_link_rate <= 0.0001
    beyond = preview(study, upper=aimed["tried"].upper - 0.01, lower=-50)
    assert beyond["outlook"].expected.false_link_rate > 0.0001
    aimed = preview(study, missed=5)
    assert 0.04 < aimed["outlook"].expected.missed_match_rate <= 0.05
    assert aimed["tried"].lower <= aimed["tried"].upper


def test_the_list_shows_pairs_on_each_side_of_the_line_by_falling_weight(study):
    rows = preview(study, upper=12, lower=-9, at="upper")["rows"]
    line = next(place for place, row in enumerate(rows) if isinstance(row, dict))
    above, below = ([row.weight for row in part] for part in (rows[:line], rows[line + 1 :]))
    assert min(above) > 12 >= max(below)
    assert above + below == sorted(above + below, reverse=True)
    top = preview(study, start=0)["rows"][0]
    assert top.weight == float(study.rows()[0]["weight"])


def test_changes_are_recorded_and_can_be_reverted(study, clerk, clerk_client):
    proposed = results.report_of(study.project.adopted_run).cutoffs
    save(study, clerk_client, 9.004, -1)
    assert study.statuses.cutoffs == Cutoffs(9.0, -1.0)
    page = study.client.get(study.url("cutoffs")).content.decode()
    assert "Set by carl" in page
    assert "Revert to these" in page
    save(study, study.client, proposed.upper, proposed.lower)
    assert study.statuses.cutoffs == proposed
    events = study.project.events.filter(kind="cutoffs_set").order_by("pk")
    assert [event.user for event in events] == [clerk, study.manager]


def test_bad_or_stale_cutoffs_save_nothing(study):
    before = study.statuses.cutoffs
    for response, cause in [
        (save(study, study.client, 1, 2), "LOWER cannot be above UPPER"),
        (save(study, study.client, "nan", 2), "Enter a number"),
        (save(study, study.client, 5, 1, seen=Cutoffs(77, 0)), "nothing was saved"),
        (save(study, study.client, 5, 1, number=9), "nothing was saved"),
    ]:
        assert cause in response.text or cause in str(list(get_messages(response.wsgi_request)))
    assert study.statuses.cutoffs == before


@pytest.mark.parametrize("setting", [{"clerks_set_cutoffs": False}, {"hide_weights": True}])
def test_a_manager_can_close_the_page_to_clerks(study, clerk_client, setting):
    type(study.project).objects.update(**setting)
    assert clerk_client.get(study.url("cutoffs")).status_code == 403
    assert clerk_client.get(study.url("cutoffs-preview")).status_code == 403
    assert save(study, clerk_client, 9, 0).status_code == 403
    assert study.client.get(study.url("cutoffs")).status_code == 200


def test_a_clerk_cannot_read_a_hidden_answer_off_the_page(study, clerk_client, add_clerk):
    type(study.project).objects.update(second_review_share=1)
    top, before = study.rows()[0], preview(study, clerk_client, start=0)
    study.label(
        top["survey_id"], top["census_id"], Label.NONMATCH, user=add_clerk("cleo"), finish=True
    )
    after = preview(study, clerk_client, start=0)
    assert after["rows"] == before["rows"]
    assert after["outlook"].counts == before["outlook"].counts
    assert preview(study)["outlook"].counts.links == before["outlook"].counts.links - 1
