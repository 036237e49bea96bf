import csv
import math
from collections import Counter
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rapidfuzz.distance import OSA, DamerauLevenshtein, Indel, Levenshtein

from linkage.errors import InputError
from linkage.names.command import write_distances
from linkage.strings.distances import CHUNK, DISTANCES, distances

VECTORS = Path(__file__).parent / "vectors" / "stringdist.csv"


def rows_of(path):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def slow_jaro(a, b):
    reach, used, paired = max(0, max(len(a), len(b)) // 2 - 1), [], []
    for i, letter in enumerate(a):
        near = range(max(0, i - reach), min(len(b), i + reach + 1))
        if free := [j for j in near if j not in used and b[j] == letter]:
            used.append(free[0])
            paired.append(letter)
    if not used:
        return float(a == b)
    swaps = sum(x != b[j] for x, j in zip(paired, sorted(used), strict=True)) / 2
    return (len(used) / len(a) + len(used) / len(b) + 1 - swaps / len(used)) / 3


def slow_distances(a, b):
    edits = {"osa": OSA, "lv": Levenshtein, "dl": DamerauLevenshtein, "lcs": Indel}
    found = {name: metric.distance(a, b) for name, metric in edits.items()}
    for q in (1, 2, 3):
        x, y = (Counter(s[i : i + q] for i in range(len(s) - q + 1)) for s in (a, b))
        norm = math.hypot(*x.values()) * math.hypot(*y.values())
        found[f"qgram{q}"] = (x - y).total() + (y - x).total()
        found[f"jaccard{q}"] = 1 - len(x & y) / len(x | y) if x or y else 0
        unmeasured = math.nan if x or y else 0
        found[f"cosine{q}"] = 1 - sum(x[g] * y[g] for g in x) / norm if norm else unmeasured
    prefix = sum(a[:n] == b[:n] for n in range(1, min(4, len(a), len(b)) + 1))
    return found | {f"jw{p}": (1 - slow_jaro(a, b)) * (1 - p * prefix / 100) for p in (0, 10, 20)}


def test_the_command_reproduces_stringdist_row_for_row(tmp_path):
    write_distances(VECTORS, tmp_path / "out.csv")
    for expected, found in zip(rows_of(VECTORS), rows_of(tmp_path / "out.csv"), strict=True):
        assert (found["a"], found["b"]) == (expected["a"], expected["b"])
        for name in DISTANCES:
            wanted = pytest.approx(float(expected[name]), abs=1e-9, nan_ok=True)
            assert float(found[name]) == wanted, (expected["a"], expected["b"], name)
        for side in "ab":
            if expected[side].isascii() and expected[side][:1].isalpha():
                assert found[f"soundex_{side}"] == expected[f"soundex_{side}"]


strings = st.text("ABC", max_size=9) | st.text("AB\0É\U0010ffff", max_size=80)


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.lists(st.tuples(strings, strings), max_size=20))
def test_the_kernels_equal_the_definitions(pairs):
    found = distances([a for a, _ in pairs], [b for _, b in pairs]).to_pylist()
    assert found == [pytest.approx(slow_distances(a, b), abs=1e-9, nan_ok=True) for a, b in pairs]


def test_chunks_keep_their_order():
    lengths = np.arange(2 * CHUNK + 5) % 7
    names = pa.array(["É" * length for length in lengths]).dictionary_encode()
    assert distances(names, [None] * len(names))["lv"].to_pylist() == lengths.tolist()


def test_other_columns_and_one_kind_of_name(tmp_path):
    (tmp_path / "in.csv").write_text("id,Old,new\n1,Jones,Jones-Smith\n,,\n")
    write_distances(tmp_path / "in.csv", tmp_path / "out.csv", ("old", "new"), "last")
    rows = rows_of(tmp_path / "out.csv")
    assert [row["last_name_grade"] for row in rows] == ["probable match", "missing"]
    assert rows[0]["last_name_measures"] == "M2"
    assert "first_name_grade" not in rows[0]


@pytest.mark.parametrize(("out", "message"), [("o.csv", 'no column "a"'), ("in.csv", "another")])
def test_bad_input_writes_nothing(tmp_path, out, message):
    (tmp_path / "in.csv").write_text("x,y\nAnn,Anne\n")
    with pytest.raises(InputError, match=message):
        write_distances(tmp_path / "in.csv", tmp_path / out)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["x,y\nAnn,Anne\n"]
