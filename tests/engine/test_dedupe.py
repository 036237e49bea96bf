"""Deduplication, through the library and the command line, on invented people."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import linkage
from linkage.cli import main
from linkage.simulate import simulate


@pytest.fixture(scope="module")
def town(tmp_path_factory):
    """A census, a survey, and the person of each of their ids."""
    folder = tmp_path_factory.mktemp("town")
    simulate(folder, people=2500, seed=1)
    census, survey, truth = (
        pd.read_csv(folder / f"{name}.csv", dtype=str, keep_default_na=False)
        for name in ("census", "survey", "truth")
    )
    return census, survey, dict(zip(truth.census_id, truth.survey_id, strict=True))


@pytest.fixture(scope="module")
def result(town):
    return linkage.dedupe(*town[:2])


def persons(result, *args, **options):
    table = linkage.people_table(result, linkage.people(result, *args, **options))
    return table.to_pandas().set_index("id").person


def errors(found, truth):
    """The shares of the true pairs that are falsely made and missed."""
    frame = pd.DataFrame({"found": found, "true": [truth.get(i, i) for i in found.index]})
    made, true, right = (
        (frame.value_counts(by) * (frame.value_counts(by) - 1)).sum()
        for by in (["found"], ["true"], ["found", "true"])
    )
    return (made - right) / true, (true - right) / true


def answers(*rows):
    return pa.table(
        dict(zip(("first_row", "second_row", "same"), zip(*rows, strict=True), strict=True))
    )


def test_two_files_get_one_key_for_each_person(town, result):
    false, missed = errors(persons(result), town[2])
    assert false < 0.004 and missed < 0.06
    standing = linkage.people(result).standing
    assert (standing[standing] == standing).all()
    flagged = result.records["duplicate_of"].to_numpy()
    assert (np.where(flagged < 0, np.arange(len(flagged)), flagged) == standing).all()


def test_the_parts_add_up_to_each_weight(result):
    parts = np.stack(result.pairs["parts"].to_numpy())
    assert parts.shape[1] == len(result.report.fit.terms)
    assert parts.sum(1) == pytest.approx(result.pairs["weight"].to_numpy(), abs=0.01)


def test_row_order_changes_nothing(town, result):
    shuffled = linkage.dedupe(*(file.sample(frac=1, random_state=1) for file in town[:2]))
    assert persons(shuffled).to_dict() == persons(result).to_dict()


def test_a_higher_cutoff_only_splits_people(result):
    low, high = (persons(result, linkage.Cutoffs(upper, -2)) for upper in (0, 12))
    assert low.nunique() < high.nunique()
    assert (low.groupby(high).nunique() == 1).all()


def test_answers_overrule_the_model(result):
    merge = result.pairs.filter(result.pairs["assigned"]).slice(0, 1).to_pylist()[0]
    one, other = merge["first_row"], merge["second_row"]
    before = linkage.people(result)
    stranger = int(np.flatnonzero(before.standing != before.standing[one])[0])
    given = answers((one, other, False), (other, stranger, True))
    standing = linkage.people(result, answers=given, preferred=[other]).standing
    assert standing[one] != standing[other] == standing[stranger] == other

    doubt = result.pairs.take(before.doubtful[:1]).to_pylist()[0]
    for same in (True, False):
        after = linkage.people(
            result, answers=answers((doubt["first_row"], doubt["second_row"], same))
        )
        assert before.doubtful[0] not in after.doubtful


def test_an_answer_joins_nobody_else_however_low_upper_is(result):
    cutoffs = linkage.Cutoffs(-20, -20)
    before = linkage.people(result, cutoffs).standing
    first, second = (result.pairs[end].to_numpy() for end in ("first_row", "second_row"))
    unmerged = (before[first] != before[second]) & (result.pairs["weight"].to_numpy() > -20)
    assert unmerged.any()
    copy = int(np.flatnonzero(before != np.arange(len(before)))[0])
    agreeing = answers((copy, int(before[copy]), True))
    assert linkage.people(result, cutoffs, agreeing).standing.tolist() == before.tolist()


def test_twins_and_juniors_are_not_merged(town):
    found = persons(linkage.dedupe(town[1], details=False))
    assert found.is_unique


@pytest.mark.parametrize("rows", [3, 14])
def test_many_rows_for_each_person(town, rows):
    people = town[1][:600].drop(columns="household_id").query("first_name != '' and age != ''")
    visits = people.loc[people.index.repeat(rows)].reset_index(drop=True)
    truth = dict(zip(visits.index.astype(str), visits.id, strict=True))
    visits["id"] = list(truth)
    for seed, column in enumerate(("phone", "age", "middle_initial")):
        visits.loc[visits.sample(frac=0.1, random_state=seed).index, column] = ""
    false, missed = errors(persons(linkage.dedupe(visits, details=False)), truth)
    assert false < 0.01 and missed < 0.03


@pytest.mark.parametrize("repeated", [20, 1500])
def test_a_link_finds_the_same_copies_when_their_search_is_spread(town, repeated, monkeypatch):
    census, survey, _ = town
    copies = census[:repeated].assign(id=lambda rows: "again" + rows.id)
    census = pd.concat([census, copies], ignore_index=True)
    at_once = linkage.link(census, survey, details=False)
    for name in ("SHORT", "SHORT_IF_WIDENED"):
        monkeypatch.setattr(f"linkage.duplicates.link_stages.{name}", 0)
    monkeypatch.setattr("linkage.core.stage.UNSHARDED", 0)
    monkeypatch.setattr("linkage.core.stage.USUAL_SHARD", 100)
    steps = set()
    spread = linkage.link(census, survey, details=False, progress=lambda step, *_: steps.add(step))
    assert "Scoring possible duplicates" in steps
    assert np.sum(at_once.census["duplicate_of"].to_numpy() >= 0) > 0.8 * repeated
    assert spread.census.equals(at_once.census) and spread.pairs.equals(at_once.pairs)


def test_a_third_file_may_have_other_headings(town):
    census, survey, _ = town
    third = survey[:300].rename(columns={"first_name": "forename", "last_name": "surname"})
    third = third.drop(columns=["phone", "household_id"]).assign(id="T" + third.id)
    found = persons(linkage.dedupe(census, survey, third, details=False))
    assert (found[third.id].to_numpy() == found[survey.id[:300]].to_numpy()).mean() > 0.93


def test_a_rule_keeps_records_apart(town):
    twice = pd.concat([town[1][:400], town[1][:40].assign(id=lambda f: "B" + f.id)])
    twice["file_no"] = ["1"] * 420 + ["2"] * 20
    rule = '{"then": "never", "census": "file_no", "is": "different", "survey": "file_no"}'
    found = persons(linkage.dedupe(twice, spec=linkage.Spec.from_json(f'{{"rules": [{rule}]}}')))
    merged = found[400:].to_numpy() == found[:40].to_numpy()
    assert merged[:20].sum() >= 18 and not merged[20:].any()


@pytest.mark.parametrize("rows", [1, 2, 5])
def test_the_smallest_files(town, rows):
    assert persons(linkage.dedupe(town[1][:rows])).is_unique


def test_the_command(town, tmp_path, capsys):
    files = [str(tmp_path / name) for name in ("a.csv", "b.csv", "people.csv", "pairs.csv")]
    for frame, file in zip(town[:2], files, strict=False):
        frame.to_csv(file, index=False)
    assert main(["dedupe", *files[:2], "--out", files[2], "--pairs", files[3]]) == 0
    people, pairs = (pd.read_csv(file, dtype=str) for file in files[2:])
    assert list(people) == ["id", "person", "file", "records", "stands"]
    assert people.id.tolist() == [*town[0].id, *town[1].id]
    assert (people.stands == "1").sum() == people.person.nunique()
    assert len(pairs) and (pairs.first_person != pairs.second_person).all()
    assert main(["dedupe", files[0], "--out", files[0]]) == 1
    assert "Write elsewhere" in capsys.readouterr().err
