"""Rules beside the model: reading their columns, and what they do to a run."""

from typing import get_args

import numpy as np
import pandas as pd
import pytest

import linkage
from linkage import Cutoffs, InputError, Rule, Spec
from linkage.core.sides import BySide
from linkage.prepare import prepare
from linkage.reading import as_table
from linkage.rules.conditions import read_conditions
from linkage.spec import MethodName

LINK, NEVER = Rule("link", "ours", "same", "theirs"), Rule("never", "died", "before", "seen")
REVIEW = Rule("review", "died", "after", "seen")


def fires(test, census, survey, **more):
    """For each row of two columns, whether a rule fires on it: y or n."""
    tables = BySide(*(as_table(pd.DataFrame({"v": v, "w": "x"}), "file") for v in (census, survey)))
    spec = Spec(rules=(Rule("never", "v", test, "v", **more),))
    rows = np.arange(len(census))
    return "".join(
        "ny"[int(on)] for on in read_conditions(tables, spec, {})[0][0].holds(rows, rows)
    )


@pytest.mark.parametrize(
    "written",
    [
        ["2017-10-18", "2023-02-16", "2024-01-30", ""],
        ["18/10/2017", "16/02/2023", "30/01/2024", "unknown"],
        ["10/18/17", "2/16/23", "1/30/24", "NULL"],
        ["18OCT2017", "16 Feb 2023", "January 30, 2024", " "],
        ["20171018", "20230216", "20240130", "99999999"],
        ["18102017", "16022023", "30012024", ""],
        ["43026", "44973", "45321", ""],
        ["2017-10-18 09:00:00", "2023-02-16T23:59", "2024-01-30 00:00", "9999-12-31"],
    ],
)
def test_dates_compare_in_any_format(written):
    found = [fires(test, written, ["16.02.2023"] * 4) for test in ("before", "same", "after")]
    assert found == ["ynnn", "nynn", "nnyn"]
    assert fires("different", written, ["2023-02-16"] * 4) == "ynyn"


def test_a_partly_known_date_fires_only_when_it_settles_the_matter():
    years, days = ["2016", "2017", "2018"], ["2017-05-20"] * 3
    assert [fires(test, years, days) for test in ("before", "same", "after")] == [
        "ynn",
        "nnn",
        "nny",
    ]


def test_numbers_compare_as_numbers_and_text_without_its_dress():
    assert fires("before", ["9", "1,200", "-3.5", "", "10.0"], ["10,0"] * 5) == "ynynn"
    assert fires("same", ["1.5", "15", "-15"], ["15", "15.0", "15"]) == "nyn"
    assert (
        fires("same", ["José", "007", "ab-1", "王伟", ""], ["JOSE", "7", "AB 1", "汪薇", ""])
        == "yyynn"
    )
    assert fires("different", ["a", "a", "", "unknown"], ["b", "A", "b", "b"]) == "ynnn"


def test_what_cannot_be_ordered_is_refused_with_its_cause():
    with pytest.raises(InputError, match="needs dates in both columns, or numbers"):
        fires("before", ["red", "blue"], ["1", "2"])
    with pytest.raises(InputError, match="day or the month"):
        fires("before", ["01/02/2020"], ["2020-01-20"])
    assert fires("before", ["01/02/2020"], ["2020-01-20"], date_order="mdy") == "y"


def test_the_spec_holds_rules_as_documented():
    text = '{"rules": [{"then": "never", "census": "died", "is": "before", "survey": "seen"}]}'
    assert Spec.from_json(text).rules == (NEVER,)
    assert Spec.from_json(Spec(rules=(NEVER,)).to_json()).rules == (NEVER,)
    with pytest.raises(InputError, match="near"):
        Spec.from_json(text.replace("before", "near"))


@pytest.fixture(scope="module")
def files():
    """150 people in both files, Cn being Sn, with columns for rules that the model does not see."""
    random = np.random.default_rng(3)
    names = ["".join(random.choice(list("ABDEGIKLMNORSTU"), 7)) for _ in range(300)]
    born = [f"{1930 + n % 70}-{n % 12 + 1:02}-{n % 28 + 1:02}" for n in range(150)]
    people = pd.DataFrame({"first_name": names[:150], "last_name": names[150:], "birth_date": born})
    census = people.assign(id=[f"C{n}" for n in range(150)])
    survey = people.assign(id=[f"S{n}" for n in range(150)])
    fields = linkage.preview_blocking(census, survey).spec.fields
    census = pd.concat([census, census[5:6].assign(id="namesake")], ignore_index=True)
    census, survey = census.assign(ours="", died=""), survey.assign(theirs="", seen="2023-02-16")
    census.loc[0, "ours"] = survey.loc[1, "theirs"] = "unlike"
    census.loc[2, "ours"] = survey.loc[2, "theirs"] = survey.loc[3, "theirs"] = "twice"
    census.loc[4, "ours"] = survey.loc[4, "theirs"] = "dead"
    census.loc[100:, "ours"] = survey.loc[100:, "theirs"] = "dummy"
    census.loc[[4, 6, 150], "died"] = "2017-10-18"
    census.loc[7, "died"] = "2024-10-18"
    return census, survey, fields


@pytest.mark.parametrize("method", get_args(MethodName))
def test_rules_decide_under_every_kind_of_method(files, method):
    census, survey, fields = files
    spec = Spec(method=method, fields=fields, rules=(LINK, NEVER, REVIEW))
    result = linkage.link(census, survey, spec)

    def decided(cutoffs=None):
        rows = linkage.decisions(result, cutoffs).itertuples()
        return {(r.census_id, r.survey_id): (r.decision, r.decided_by) for r in rows}

    for found in (decided(), decided(Cutoffs(500, 500)), decided(Cutoffs(-500, -500))):
        assert found["C0", "S1"] == ("link", "rule")
        for pair in ("C2", "S2"), ("C2", "S3"), ("C4", "S4"), ("C7", "S7"):
            assert found[pair] == ("possible", "rule")
        assert not {("C0", "S0"), ("C1", "S1"), ("C6", "S6"), ("namesake", "S5")} & found.keys()
        links = [pair for pair, (decision, _) in found.items() if decision == "link"]
        assert all(len(set(ids)) == len(links) for ids in zip(*links, strict=True))
    found = decided()
    assert found["", "S6"] == found["C6", ""] == ("nonlink", "rule")
    assert found["C120", "S120"][1] == "computer"
    assert found["C5", "S5"] == found["C120", "S120"], "the dead namesake is no rival"
    assert any("passes over 50 survey records" in note for note in result.report.notes)


def test_the_preview_counts_each_rules_pairs(files):
    census, survey, fields = files
    link, never = linkage.preview_blocking(
        census, survey, Spec(fields=fields, rules=(LINK, NEVER))
    ).rule_counts
    assert link == 4
    assert never >= 3
    with pytest.raises(InputError, match="has no column “gone”"):
        linkage.link(census, survey, Spec(rules=(Rule("link", "gone", "same", "theirs"),)))


def test_copies_are_merged_only_as_far_as_the_rules_agree(files):
    census, survey, fields = files
    survey = pd.concat([survey, survey[10:16].assign(id=[f"again{n}" for n in range(10, 16)])])
    census, survey = census.set_index("id"), survey.set_index("id")
    census.loc[["C10", "C11", "C12", "C20"], "ours"] = "ten", "eleven", "twelve", "twenty"
    survey.loc[["S10", "again11"], "theirs"] = "ten", "eleven"
    survey.loc[["S12", "again12"], "theirs"] = "twelve", "twenty"
    census.loc[["C13", "C14"], "died"] = "2020-01-15"
    survey.loc[["S13", "again14"], "seen"] = "2019-03-20"
    spec = Spec(fields=fields, rules=(LINK, NEVER))
    result = linkage.link(census.reset_index(), survey.reset_index(), spec)
    rows = linkage.decisions(result, all_rows=True).query("decision == 'link'")
    partner = dict(zip(rows.survey_id, rows.census_id, strict=True))
    found = [[partner.get(f"{row}{n}") for row in ("S", "again")] for n in range(10, 16)]
    expected = ["C10"] * 2, ["C11"] * 2, ["C12", "C20"], ["C13", None], [None, "C14"], ["C15"] * 2
    assert found == list(expected)


def test_the_breaks_in_a_code_count_where_they_tell_codes_apart():
    assert fires("same", ["1-23", "12-3", "4-5-6"], ["12-3", "12/03", "04 5 6"]) == "nyy"
    assert fires("same", ["123-45-6789", "987-65-4321"], ["123456789", "98765-4321"]) == "yy"


def test_a_rule_compares_names_in_two_scripts_by_sound():
    people = pd.DataFrame({"birth_date": ["1950-12-25", "1984-03-14", "2001-07-19"]})
    census = people.assign(last_name=["Иванов", "Попова", "Жуков"])
    survey = people.assign(last_name=["Ivanov", "Popova", "Orlov"])
    spec = Spec(rules=(Rule("never", "last_name", "different", "last_name"),))
    condition = prepare(as_table(census, "c"), as_table(survey, "s"), spec).conditions[0]
    assert condition.holds(np.arange(3), np.arange(3)).tolist() == [False, False, True]


def test_a_rule_that_undoes_many_links_is_warned_of(files):
    census, survey, fields = files
    spec = Spec(fields=fields, rules=(NEVER,))
    assert not any("rule" in text for text in linkage.link(census, survey, spec).report.warnings)
    warnings = linkage.link(census.assign(died="2017-10-18"), survey, spec).report.warnings
    assert f"The rule “{NEVER}” leaves 150 survey records without" in " ".join(warnings)
