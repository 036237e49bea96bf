"""The probe and the checks on fields and records, in the cases that bent files do not reach."""

import msgspec
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import linkage
from linkage import prepare
from linkage.blocking import planning
from linkage.core.stage import run_stages
from linkage.core.store import MemoryStore
from linkage.methods.household import method
from linkage.reading import as_table
from linkage.results import Report, SetAside
from tests.engine.test_bent_files import plain, run, town, with_block


def prepared(census, survey, spec=None):
    tables = as_table(census, "census"), as_table(survey, "survey")
    return prepare.prepare(*tables, spec or linkage.Spec())


def test_proposed_passes_are_mended_and_the_saved_spec_repeats_the_run(monkeypatch):
    narrow = (linkage.Pass(("cluster", "last_name:soundex", "birth_date")),)
    monkeypatch.setattr(method, "choose_passes", lambda records: narrow)
    mended = run(*town(0))
    report = mended.result.report
    assert report.spec.passes[0] == narrow[0]
    assert len(report.spec.passes) > 1
    assert mended.unpaired <= 3
    again = run(*town(0), report.spec).result
    assert again.pairs.equals(mended.result.pairs)
    assert again.report.lost_to_blocking == report.lost_to_blocking


def test_samples_of_identical_files_do_not_overprice_the_passes():
    survey = pd.DataFrame({"first_name": "Ann", "ssn": np.arange(10**8, 10**8 + 30_000)})
    records = prepared(survey.astype(str), survey.astype(str)).records
    assert planning._random_patterns(records, ["ssn"])[1] < 1.5 * len(survey)


def test_no_pass_joins_a_key_on_one_name_to_the_key_on_both():
    keys = ["first_name:soundex", "cluster", "names:either_order"]
    assert np.flatnonzero(planning._allowed(keys)).tolist() == [0b001, 0b010, 0b011, 0b100, 0b110]


def test_the_loss_is_not_estimated_without_sure_matches():
    assert linkage.link(town(0)[0], town(1)[1], details=False).report.lost_to_blocking is None


def test_a_loss_that_was_modelled_is_not_read_as_measured():
    stored = msgspec.to_builtins(plain(0).result.report)
    stored["lost_to_blocking"] = stored.pop("measured_loss")
    assert msgspec.convert(stored, Report).lost_to_blocking is None


def test_a_published_method_expects_the_matches_that_it_misses():
    outcome = run(*town(0), linkage.Spec(method="cascade"))
    report = outcome.result.report
    assert 0.7 < (report.lost_to_blocking + report.underrated) / outcome.missed < 1.4


def test_files_of_relatives_keep_the_fields_that_tell_them_apart():
    people = town(0)[1]
    odd = people.groupby("household_id").cumcount() % 2 == 1
    assert {"first_name", "birth_date"} <= prepared(
        people[odd], people[~odd]
    ).records.columns.keys()


def test_look_alikes_in_a_far_larger_survey_condemn_no_field():
    random, size = np.random.default_rng(0), 30_000

    def words(count):
        letters = random.choice(list("ABCDEFGHIJKLMNOPRSTUVZ"), (count, 6))
        return random.choice(["".join(word) for word in letters], size)

    born = np.datetime64("1930-01-01") + random.integers(30_000, size=size)
    survey = pd.DataFrame({"first_name": words(200), "last_name": words(200), "street": words(300)})
    survey = survey.assign(birth_date=born.astype(str), sex=random.choice(["M", "F"], size))
    assert set(survey) <= prepared(survey[:200], survey).records.columns.keys()


def test_a_pass_on_a_field_that_never_agrees_goes_with_it():
    census, survey, _ = town(0)
    kept = linkage.Pass(("last_name",))
    spec = linkage.Spec(passes=(linkage.Pass(("birth_date:year", "cluster")), kept))
    found = prepared(census, survey.assign(birth_date=survey.birth_date.to_numpy()[::-1]), spec)
    assert found.spec.passes == (kept,)
    assert any(note.startswith("Birth date is left out") for note in found.notes)


def test_work_that_left_out_a_pass_does_not_serve_a_spec_without_it():
    census, survey, _ = town(0)
    survey = survey.assign(birth_date=survey.birth_date.to_numpy()[::-1])
    lost, kept = linkage.Pass(("birth_date:year", "cluster")), linkage.Pass(("last_name",))
    for passes, serves in (((kept,), True), ((lost, kept), False)):
        store, tables = MemoryStore(), (as_table(census, "census"), as_table(survey, "survey"))
        prepare.begin(store, *tables, linkage.Spec(passes=passes))
        run_stages(prepare.STAGES, store)
        assert prepare.settle_passes(store, prepare.prepared(store).spec) == serves


def test_labels_on_records_that_are_set_aside_are_passed_over():
    census, survey = (with_block(file, {"id": "blank"}, 2) for file in town(0)[:2])
    last = {"census_row": [len(census) - 1], "survey_row": [len(survey) - 1], "match": [True]}
    result = linkage.link(census, survey, labels=pa.table(last))
    assert result.survey["set_aside"].to_pylist()[-2:] == [SetAside.TOO_LITTLE] * 2
    assert len(survey) - 1 not in result.pairs["survey_row"].to_pylist()


@pytest.mark.parametrize(
    ("row", "message"), [(-1, "rows run from 0"), (10**10, "rows run from 0"), (None, "needs")]
)
def test_a_label_on_a_row_that_the_file_lacks_is_refused(row, message):
    labels = pa.table({"census_row": [0, row], "survey_row": [0, 1], "match": [True, True]})
    with pytest.raises(linkage.InputError, match=message):
        linkage.link(*town(0)[:2], labels=labels)


def test_a_few_copies_give_each_record_a_bounded_number_of_possible_links():
    census, survey, truth = town(0)
    pair = min(truth)
    files = (
        with_block(file, file[file.id == one].iloc[0].to_dict(), 9)
        for file, one in zip((census, survey), pair, strict=True)
    )
    assert run(*files, truth).possible <= plain(0).possible + 50


def test_a_small_survey_links_to_a_register_with_many_rows_for_each_person():
    census, survey, truth = town(0)
    columns = ["id", "first_name", "last_name", "sex", "birth_date"]
    register = census.loc[census.index.repeat(5), columns]
    register["id"] += [f"/{row}" for row in range(len(register))]

    def links(file):
        decisions = linkage.decisions(linkage.link(file, survey[columns]))
        found = decisions[decisions.decision == "link"]
        return set(zip(found.census_id.str.split("/").str[0], found.survey_id, strict=True))

    assert len(links(register) & truth) > 0.95 * len(links(census[columns]) & truth)
