"""The stages that prepare the files, and the order in which they leave the records."""

import numpy as np
import pyarrow as pa
import pytest

from linkage import prepare
from linkage.core.columns import Column
from linkage.core.records import file_order
from linkage.core.stage import run_stages
from linkage.core.store import MemoryStore
from linkage.deciding.rule import _falling
from linkage.reading import read_table
from linkage.simulate import simulate
from linkage.spec import Role, Spec


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    simulate(folder := tmp_path_factory.mktemp("preparing"), people=600)
    return read_table(folder / "census.csv"), read_table(folder / "survey.csv")


def test_the_files_and_their_unsorted_columns_are_let_go(files):
    store = MemoryStore()
    prepare.begin(store, *files, Spec())
    run_stages(prepare.STAGES, store)
    assert not [name for name in store.tables if name.startswith(("file-", "cleaned-"))]
    assert len(prepare.prepared(store).listed.census) == len(files[0].data)
    for pattern in prepare.OUTCOME:
        store.release(pattern)
    assert sum(table.nbytes for table in store.tables.values()) < 10_000


def test_a_file_against_itself_is_held_once(files):
    found = prepare.prepare(files[0], files[0], Spec())
    assert np.shares_memory(found.records.census.rows, found.records.survey.rows)
    for column in map(found.records.columns.get, ("street", "age", "sex")):
        assert np.shares_memory(column.census, column.survey)


@pytest.mark.parametrize("homes", [1, 40, 3_000])
def test_households_of_any_size_have_one_order_whatever_that_of_the_rows(homes):
    random, size = np.random.default_rng(homes), 5_000
    codes = {Role.HOUSEHOLD: random.integers(0, homes, size), Role.AGE: random.integers(0, 3, size)}
    texts = pa.array(map(str, range(size)))

    def ordered(rows):
        columns = {
            role.value: Column(role, texts, *[own[rows].astype(np.int32)] * 2)
            for role, own in codes.items()
        }
        order = file_order(columns, "census", texts.take(rows))
        assert np.array_equal(np.diff(order.starts), np.bincount(order.household))
        return rows[order.rows], order.household

    rows, household = ordered(np.arange(size))
    assert sorted(rows) == list(range(size))
    assert np.array_equal(np.diff(household) != 0, np.diff(codes[Role.HOUSEHOLD][rows]) != 0)
    assert np.array_equal(ordered(random.permutation(size))[0], rows)


@pytest.mark.parametrize("share", [0, 0.1, 0.9, 1])
def test_some_of_a_file_s_records_keep_their_rows_and_households(files, share):
    whole = prepare.prepare(*files, Spec()).records.census
    kept = np.flatnonzero(np.random.default_rng(0).random(len(whole)) < share)
    some = whole.only(kept)
    assert np.array_equal(some.rows, whole.rows[kept])
    assert np.array_equal(some.keys[some.household], whole.keys[whole.household[kept]])
    assert np.array_equal(some.starts, np.append(0, np.cumsum(np.bincount(some.household))))
    assert len(some) + some.absent == len(whole) + whole.absent


@pytest.mark.parametrize("size", [0, 200, 20_000])
def test_decisions_fall_by_weight_and_keep_their_order_in_a_tie(size):
    weights = np.random.default_rng(size).normal(0, 3, size).round(2)
    assert np.array_equal(_falling(weights), np.argsort(-weights, kind="stable"))
