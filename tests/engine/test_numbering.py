"""The kernels number a long column exactly as Arrow numbers a short one."""

import numpy as np
import pyarrow as pa
import pytest

from linkage.core import numbering


@pytest.fixture(autouse=True)
def kernels_always(monkeypatch):
    monkeypatch.setattr(numbering, "FEWEST_ROWS", 1)
    monkeypatch.setattr(numbering, "PIECE_ROWS", 1_000)


def assert_as_arrow(column):
    codes, values = numbering.numbered_texts(column)
    expected = pa.concat_arrays(column.chunks).dictionary_encode()
    assert values.equals(expected.dictionary)
    assert codes.tolist() == expected.indices.to_pylist()


@pytest.mark.parametrize("kind", [pa.string(), pa.large_string()])
@pytest.mark.parametrize("longest", [0, 3, 7, 8, 9, 40])
def test_texts_of_any_length_in_any_chunks(kind, longest):
    random = np.random.default_rng(longest)
    letters = ["a", "b", "\0"] if longest < 40 else ["a", "é"]
    sizes = random.integers(0, longest + 1, 12_000)
    texts = pa.array(["".join(letters[n % len(letters)] for n in random.bytes(s)) for s in sizes])
    texts = texts.cast(kind)
    assert_as_arrow(pa.chunked_array([texts[5:3_000], texts[:0], texts[3_000:], texts[:1]]))


def test_texts_whose_fingerprints_collide_are_kept_apart(monkeypatch):
    monkeypatch.setattr(numbering, "fingerprints", lambda column: np.zeros(len(column), np.uint64))
    for other in ("household 2", "household 10", "h"):
        assert_as_arrow(pa.chunked_array([["household 1", other], ["household 1"]]))


def test_an_empty_column():
    assert_as_arrow(pa.chunked_array([pa.array([], pa.string())]))


def test_whole_numbers_as_the_table_grows():
    keys = np.random.default_rng(1).integers(-20_000, 20_000, 60_000) << 20
    codes, distinct = numbering.numbered(keys)
    assert distinct.tolist() == list(dict.fromkeys(keys.tolist()))
    assert np.array_equal(distinct[codes], keys)
