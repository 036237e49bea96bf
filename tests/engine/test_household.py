"""The default method, through the library, on invented people."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import linkage
from linkage import stages
from linkage.core.pairs import Pairs
from linkage.core.sides import BySide
from linkage.core.store import MemoryStore
from linkage.duplicates.in_link import doubtful_copies
from linkage.reading import as_table
from linkage.simulate import simulate


def invent(folder, seed):
    simulate(folder, people=3000, seed=seed)
    names = ("census", "survey", "truth")
    return [pd.read_csv(folder / f"{n}.csv", dtype=str, keep_default_na=False) for n in names]


@pytest.fixture(scope="module")
def town(tmp_path_factory):
    return invent(tmp_path_factory.mktemp("town"), seed=1)


@pytest.fixture(scope="module")
def result(town):
    return linkage.link(*town[:2])


def decided(census, survey, spec=None):
    return linkage.decisions(linkage.link(census, survey, spec, details=False))


def pairs(frame, *decisions):
    chosen = frame[frame.decision.isin(decisions)] if decisions else frame
    return set(zip(chosen.census_id, chosen.survey_id, strict=True))


def in_order(frame):
    return frame.sort_values(["census_id", "survey_id"]).reset_index(drop=True)


def family(side, *people):
    home = {"cluster": "00003", "house_number": "9917", "street": "Quince St", "phone": "555-0142"}
    return pd.DataFrame(
        {"id": f"{side}{n}", "household_id": side, "last_name": "Okonkwo", **home, **person}
        for n, person in enumerate(people)
    )


def with_family(town, census, survey):
    files = zip(town, (family("X", *census), family("Y", *survey)), strict=False)
    frame = decided(*(pd.concat([file, more]).fillna("") for file, more in files))
    return frame[frame.census_id.str.startswith("X") | frame.survey_id.str.startswith("Y")]


MOTHER = {"first_name": "Beatrice", "sex": "F", "age": "41", "relationship": "Head"}
SON = {"first_name": "Marcus", "sex": "M", "age": "9", "relationship": "Child"}


def test_nearly_every_match_is_linked_and_hardly_anyone_else(town, result):
    frame, truth = linkage.decisions(result), pairs(town[2])
    assert len(pairs(frame, "link") - truth) <= 0.003 * len(truth)
    assert len(pairs(frame, "link") & truth) >= 0.96 * len(truth)
    assert len(truth - pairs(frame, "link", "possible")) <= 0.01 * len(truth)
    assert frame[frame.decision == "link"].probability.min() >= 0.9
    assert result.report.expected_matches == pytest.approx(len(truth), rel=0.01)
    assert result.report.fit.converged


def test_m_is_the_rate_of_agreement_among_true_matches(town, result):
    census, survey, truth = town
    a = census.set_index("id").sex[truth.census_id].to_numpy()
    b = survey.set_index("id").sex[truth.survey_id].to_numpy()
    sex = next(term for term in result.report.fit.terms if term.name == "sex")
    assert sex.levels[-1].m == pytest.approx((a != b)[(a != "") & (b != "")].mean(), abs=0.003)


def test_a_weight_is_the_sum_of_its_parts_and_a_blank_weighs_nothing(result):
    terms = result.report.fit.terms
    parts, levels = (np.array(result.pairs[name].to_pylist()) for name in ("parts", "levels"))
    assert [t.name for t in (terms[0], *terms[-3:])] == ["prior", "home", "household", "rivals"]
    assert parts.sum(axis=1) == pytest.approx(result.pairs["weight"].to_numpy(), abs=1e-3)
    assert (levels < [len(term.levels) for term in terms]).all()
    assert not parts[:, 1:-2][levels[:, 1:-2] < 0].any()


def test_row_and_column_order_change_nothing(town, result):
    census, survey = (file.sample(frac=1, random_state=3).iloc[:, ::-1] for file in town[:2])
    assert in_order(decided(census, survey)).equals(in_order(linkage.decisions(result)))


def test_the_saved_spec_repeats_the_run(town, result):
    spec = linkage.Spec.from_json(result.report.spec.to_json())
    assert decided(*town[:2], spec).equals(linkage.decisions(result))


def test_parts_may_run_twice_in_any_order_and_any_number(town, result, monkeypatch):
    monkeypatch.setattr("linkage.core.stage.UNSHARDED", 0)
    monkeypatch.setattr("linkage.core.stage.USUAL_SHARD", 700)
    store = MemoryStore()
    stages.begin(store, as_table(town[0], "census"), as_table(town[1], "survey"), linkage.Spec())
    for stage in stages.STAGES:
        parts = range(stage.parts(store))
        for part in [*parts[:1], *reversed(parts)]:
            stage.run(store, part)
    assert stages.result(store).pairs.equals(result.pairs)


def test_files_that_share_nobody_get_no_links(town, tmp_path):
    assert len(pairs(decided(town[0], invent(tmp_path, seed=2)[1]), "link")) <= 1


def test_identical_files_link_each_record_to_itself(town):
    frame = decided(town[1], town[1])
    assert all(census == survey for census, survey in pairs(frame, "link"))
    assert len(pairs(frame, "link")) >= 0.98 * len(town[1])
    assert {(one, one) for one in town[1].id} <= pairs(frame, "link", "possible")


def test_an_age_gap_is_learned(town, result):
    later = town[1].assign(age=[age and str(int(age) + 10) for age in town[1].age])
    aged = linkage.link(town[0], later, details=False)
    assert any("10 years older" in note for note in aged.report.notes)
    assert (
        len(pairs(linkage.decisions(aged), "link") ^ pairs(linkage.decisions(result), "link")) < 10
    )


def test_twins_who_cannot_be_told_apart_go_to_a_clerk(town):
    twins = [SON, SON | {"first_name": "Julian"}]
    frame = with_family(town, [MOTHER, *twins], [MOTHER, SON | {"first_name": ""}])
    assert pairs(frame, "link") == {("X0", "Y0")}
    assert pairs(frame, "possible") == {("X1", "Y1"), ("X2", "Y1")}


def test_a_doubtful_duplicate_is_flagged_and_goes_to_a_clerk(town):
    frame = with_family(town, [MOTHER, SON, SON | {"first_name": "Marcos"}], [MOTHER, SON])
    assert pairs(frame, "possible") == {("X1", "Y1"), ("X2", "Y1")}
    flags = dict(zip(frame.census_id, frame.duplicate_of_census_id, strict=True))
    assert flags == {"X0": "", "X1": "", "X2": "X1"}


@pytest.mark.parametrize("method", ["household", "freq", "cascade"])
def test_a_household_counted_twice_is_linked_once_or_in_all_rows(town, method):
    home = family("X", MOTHER, SON, SON | {"first_name": "Tobias", "age": "14"})
    again = home.assign(id="Z" + home.id, household_id="Z", cluster="00020", house_number="5")
    census = pd.concat([town[0], again, home]).fillna("")
    survey = pd.concat([town[1], home.assign(id="Y" + home.id)]).fillna("")
    result = linkage.link(census, survey, linkage.Spec(method=method), details=False)
    assert result.census["copies"].to_pylist()[-6:] == [1] * 6
    for all_rows, copies in ((False, ("",)), (True, ("", "Z"))):
        frame = linkage.decisions(result, all_rows=all_rows)
        ours = frame[frame.survey_id.str.startswith("YX")]
        assert pairs(ours, "link") == {(c + i, "Y" + i) for i in home.id for c in copies}


def test_a_brother_is_not_linked_to_his_sister(town):
    sister = SON | {"first_name": "Adaeze", "sex": "F", "age": "13"}
    frame = with_family(town, [MOTHER, SON], [MOTHER, sister])
    assert pairs(frame, "link", "possible") == {("X0", "Y0")}


def test_households_that_share_a_link_have_their_other_members_compared(town):
    spec = linkage.Spec(passes=(linkage.Pass(("cluster", "first_name", "last_name")),))
    frame, truth = decided(*town[:2], spec), pairs(town[2])
    first = pd.concat(town[:2]).set_index("id").first_name
    assert sum(first[c] != first[s] for c, s in pairs(frame, "link") & truth) > 0.05 * len(truth)


def test_matches_outside_every_block_are_estimated(town):
    census, survey = (file.drop(columns=["household_id", "house_number"]) for file in town[:2])
    spec = linkage.Spec(passes=(linkage.Pass(("cluster", "last_name")), linkage.Pass(("phone",))))
    report = linkage.link(census, survey, spec, details=False).report
    assert report.lost_to_blocking > 0.01 * report.expected_matches
    assert any("outside every blocking pass" in warning for warning in report.warnings)


def test_labels_move_the_fit(town, result):
    sure = result.pairs.filter(result.pairs["weight"].to_numpy() > 5).slice(0, 500)
    labels = sure.select(["census_row", "survey_row"]).append_column("match", pa.repeat(False, 500))
    refitted = linkage.link(*town[:2], labels=labels)
    assert refitted.report.expected_matches < result.report.expected_matches - 5


@pytest.mark.parametrize(("census_rows", "survey_rows"), [(1, 2), (2, 2), (3, 40), (200, 1)])
def test_tiny_files_give_finite_weights_and_every_record(town, census_rows, survey_rows):
    census, survey = town[0].head(census_rows), town[1].head(survey_rows)
    frame = decided(census, survey)
    assert set(frame.census_id) - {""} == set(census.id)
    assert set(frame.survey_id) - {""} == set(survey.id)
    assert np.isfinite(frame.weight[frame.decision != "nonlink"]).all()


def test_no_pairs_is_a_result_with_a_reason(town):
    survey = town[1].assign(last_name=town[1].last_name + "QQ")
    result = linkage.link(town[0], survey, linkage.Spec(passes=(linkage.Pass(("last_name",)),)))
    assert set(linkage.decisions(result).decision) == {"nonlink"}
    assert any("No pair of records agrees" in warning for warning in result.report.warnings)


def test_a_record_with_nothing_to_compare_is_exported_unmatched(town):
    survey = pd.concat([town[1], pd.DataFrame({"id": ["blank"]})]).fillna("")
    frame = decided(town[0], survey)
    assert frame[frame.survey_id == "blank"].decision.tolist() == ["nonlink"]


def test_people_are_found_when_every_household_has_moved(town):
    census, survey, truth = town
    home = ["cluster", "house_number", "street", "unit", "phone"]
    homes = survey.groupby("household_id")[home].first()
    moved = homes.sample(frac=1, random_state=1).set_axis(homes.index)
    frame = decided(census, survey.drop(columns=home).join(moved, on="household_id"))
    assert len(pairs(frame, "link") & pairs(truth)) >= 0.9 * len(truth)
    assert len(pairs(frame, "link") - pairs(truth)) <= 0.005 * len(truth)


def test_files_that_share_households_but_no_people_get_no_links(town):
    census, survey, truth = town
    survey = survey[survey.id.isin(truth.survey_id[::2])]
    census = census[~census.id.isin(truth.census_id[truth.survey_id.isin(survey.id)])]
    assert len(pairs(decided(census, survey), "link")) <= 0.003 * len(survey)


def test_a_dormitory_is_not_a_crowd_of_duplicates(town):
    random = np.random.default_rng(1)
    names = ("first_name", "middle_initial", "last_name", "sex")
    people = {name: random.choice(town[0][name], 400) for name in names}
    people |= {"age": random.integers(18, 23, 400).astype(str), "relationship": "Student"}
    frame = with_family(town, pd.DataFrame(people).to_dict("records"), [MOTHER])
    assert (frame.duplicate_of_census_id != "").sum() <= 4


def test_a_missed_match_target_that_cannot_be_met_is_stated(town):
    columns = ["id", "first_name", "last_name", "sex"]
    report = linkage.link(town[0][columns], town[1][columns], details=False).report
    assert any("expected among the non-links" in note for note in report.notes)


def test_lookalikes_who_link_to_different_people_are_not_duplicates():
    sure = np.array([1.0, 1.0])
    links = Pairs.of(np.arange(2), np.arange(2)).having(probability=sure, assigned=sure > 0)
    one, two = np.array([0, 0]), np.array([0, 1])
    assert doubtful_copies(BySide(one, two), links).census.tolist() == [-1, -1]
    assert doubtful_copies(BySide(one, one), links).census.tolist() == [-1, 0]
    assert doubtful_copies(BySide(one, two), links.take(slice(1, 2))).census.tolist() == [1, -1]


def test_a_sure_duplicate_is_settled_and_its_person_linked_once(town):
    one = MOTHER | {"middle_initial": "Q", "marital_status": "Widowed"}
    frame = with_family(town, [one, one | {"age": "42", "first_name": "Beatrix"}], [one])
    assert pairs(frame, "link", "possible") == pairs(frame, "link") == {("X0", "Y0")}
    assert dict(zip(frame.census_id, frame.duplicate_of_census_id, strict=True))["X1"] == "X0"
