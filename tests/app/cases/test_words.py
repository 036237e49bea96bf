"""Skipping rows that cannot be listed changes no search's result."""

import numpy as np
import pyarrow as pa
import pytest

from review.services.runs.words import COLUMNS, OF_THE_BEST, OF_THE_QUERY, WordIndex

WORDS = ["ANN", "ANNA", "ANNE", "LEE", "LEA", "SMITH", "SMYTH", "ELM", "OAK", "12", "13", "40"]


@pytest.mark.parametrize("seed", range(5))
def test_the_best_rows_are_those_of_scoring_every_row(seed):
    random, size = np.random.default_rng(seed), 400
    shares = random.dirichlet(np.full(len(WORDS), 0.5))
    columns = {name: random.choice(WORDS, size, p=shares) for name in COLUMNS}
    columns["age"] = random.integers(10, 45, size).astype(str)
    index = WordIndex(pa.table({n: pa.array(c).dictionary_encode() for n, c in columns.items()}))
    for _ in range(30):
        terms = [index.term(word) for word in random.choice(WORDS, random.integers(1, 5))]
        scores, limit = np.zeros(size), random.integers(1, 30)
        for term in terms:
            earned = dict(zip(term.alike, term.scores, strict=True))
            scores += [max(earned.get(w, 0) for w in index.words_of[[row]]) for row in range(size)]
        least = max(OF_THE_QUERY * sum(term.full for term in terms), OF_THE_BEST * scores.max())
        expected = np.sort(scores[scores > least])[::-1][:limit]
        np.testing.assert_allclose(scores[index.best(terms, limit)], expected, rtol=1e-5)
