import itertools

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from linkage.blocking import blocks as blocking
from linkage.blocking.blocks import block, candidates, random_pairs
from linkage.blocking.keys import with_keys
from linkage.core.columns import Column
from linkage.core.pairs import join
from linkage.core.records import arrange
from linkage.core.sides import BySide
from linkage.errors import InputError
from linkage.spec import Pass, Role

NAMES = pa.array(["SMITH", "SMYTH", "SAMSON", "42"])
codes = st.integers(-1, 3)
files = st.lists(st.tuples(codes, codes), min_size=1, max_size=12)


def records_of(census, survey):
    census, survey = np.array(census, np.int32).T, np.array(survey, np.int32).T
    columns = {
        "last_name": Column(Role.LAST_NAME, NAMES, census[0], survey[0]),
        "phone": Column(Role.PHONE, pa.array(["1", "2", "3", "4"]), census[1], survey[1]),
    }
    ids = BySide(*(pa.array(map(str, range(file.shape[1]))) for file in (census, survey)))
    return with_keys(arrange(columns, ids))


def listed(records, pairs):
    rows = records.census.rows[pairs.census], records.survey.rows[pairs.survey]
    return sorted(zip(*rows, pairs.found_by, strict=True))


@settings(max_examples=100, deadline=None, derandomize=True)
@given(files, files, st.sampled_from([3, 1000]))
def test_each_agreeing_pair_comes_once_from_its_first_pass(census, survey, chunk):
    records = records_of(census, survey)
    passes = [block(records, keys) for keys in (("last_name", "phone"), ("last_name:soundex",))]
    expected = []
    for (i, a), (j, b) in itertools.product(enumerate(census), enumerate(survey)):
        if a == b and -1 not in a:
            expected.append((i, j, 0))
        # A name with no letters has no Soundex, and so no block.
        elif {a[0], b[0]} <= {0, 1} or a[0] == b[0] == 2:
            expected.append((i, j, 1))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(blocking, "CHUNK", chunk)
        pairs = join(list(candidates(passes, np.arange(len(survey)), len(census))))
    assert listed(records, pairs) == expected


@settings(max_examples=50, deadline=None, derandomize=True)
@given(files.map(lambda few: few[:3]), st.lists(st.tuples(codes, codes), min_size=20, max_size=40))
def test_a_few_census_records_pair_with_all_that_agree(census, survey):
    records = records_of(census, survey)
    blocks = block(records, ("last_name", "phone"))
    pairs = join(list(candidates([blocks], np.arange(len(survey)), len(census))))
    every = itertools.product(enumerate(census), enumerate(survey))
    assert listed(records, pairs) == [
        (i, j, 0) for (i, a), (j, b) in every if a == b and -1 not in a
    ]


@settings(max_examples=100, deadline=None, derandomize=True)
@given(
    st.lists(st.tuples(codes, codes), min_size=20, max_size=40),
    files,
    st.sampled_from([("phone",), ("last_name:soundex", "phone")]),
    st.booleans(),
)
def test_a_few_survey_records_have_the_blocks_that_they_have_among_all(census, survey, keys, half):
    records = records_of(census, survey)
    chosen = np.arange(0, len(census), 2, dtype=np.int32) if half else None
    few = np.arange(min(2, len(survey)), dtype=np.int32)
    among_all = block(records, keys, chosen).part(slice(len(few)))
    found, expected = (
        listed(records, join(list(candidates([blocks], few, len(census)))))
        for blocks in (block(records, keys, chosen, few), among_all)
    )
    assert found == expected


def test_random_pairs_are_distinct_pairs_of_the_pass():
    records = records_of([(0, 0)] * 20 + [(2, 1)] * 5, [(0, 0)] * 10 + [(2, 1), (-1, -1)])
    blocks, everyone = block(records, ["phone"]), np.arange(12)
    phone = records.columns["phone"]
    for count, expected in ((50, 50), (500, 205)):
        drawn = random_pairs(blocks, everyone, count, np.random.default_rng(1))
        assert len(set(drawn.ids)) == expected
        assert (phone.census[drawn.census] == phone.survey[drawn.survey]).all()


def test_an_enormous_block_is_refused_by_name():
    records = records_of([(0, 0)] * 11_000, [(0, 0)] * 11_000)
    with pytest.raises(InputError, match=r"“last name Soundex” gives 121,000,000 pairs"):
        keys = ("last_name:soundex",)
        blocking.refuse_if_too_many(records, Pass(keys), block(records, keys))


def test_an_unknown_key_is_refused_with_the_choices():
    with pytest.raises(InputError, match=r"“cluster” cannot be made.*last_name:initial"):
        block(records_of([(0, 0)], [(0, 0)]), ["cluster"])
