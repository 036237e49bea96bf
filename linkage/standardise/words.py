"""Split free text into labelled parts, at the cost of its distinct words and shapes.

Each word has a one-letter kind, so `12 OAK RD APT 4` has the shape `nwtun`. A million
addresses have a few hundred shapes, and a grammar in plain Python labels each shape once.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from linkage.core.arrays import Ints
from linkage.standardise.coded import Coded, strings

Lexicon = Callable[[str], tuple[str, str]]
"""A word's kind, and its standard spelling."""
Grammar = Callable[[str], str]
"""From a shape to as many labels, one letter for each word."""


@dataclass(frozen=True)
class Words:
    """Text i is made of the words `offsets[i]` up to `offsets[i + 1]`."""

    words: Coded
    offsets: Ints
    shapes: Coded

    @classmethod
    def of(cls, texts: pa.StringArray, lexicon: Lexicon) -> "Words":
        lists = pc.split_pattern(texts, " ")
        words, offsets = Coded.of(lists.flatten()), lists.offsets.to_numpy()
        entries = [lexicon(word) for word in words.values.to_pylist()]
        kinds = np.frombuffer("".join(kind for kind, _ in entries).encode(), np.uint8)
        shapes = pa.StringArray.from_buffers(
            len(texts), pa.py_buffer(offsets), pa.py_buffer(kinds[words.codes])
        )
        spelt = Coded(strings([spelling for _, spelling in entries]), words.codes)
        return cls(spelt, offsets, Coded.of(shapes))

    def parts(self, grammar: Grammar, names: dict[str, str]) -> dict[str, Coded]:
        """For each label in `names` that occurs, every text's words with that label."""
        labelled = self.shapes.map_each(grammar)
        used = set("".join(labelled.values.to_pylist()))
        if not used:
            return {}
        labels = np.frombuffer(labelled.rows().buffers()[2], np.uint8, len(self.words.codes))
        return {
            name: self._joined(np.flatnonzero(labels == ord(label)))
            for label, name in names.items()
            if label in used
        }

    def _joined(self, chosen: Ints) -> Coded:
        before = np.zeros(len(self.words.codes) + 1, np.int32)
        before[chosen + 1] = 1
        offsets = np.cumsum(before, dtype=np.int32)[self.offsets]
        sizes, words = np.diff(offsets), self.words.codes[chosen]
        # Most parts are one word, whose code is known already; only the others are joined.
        vocabulary = len(self.words.values)
        codes = np.full(len(sizes), vocabulary, np.int32)
        codes[sizes == 1] = words[offsets[:-1][sizes == 1]]
        phrases = pa.ListArray.from_arrays(
            np.append(0, np.cumsum(sizes[sizes > 1])).astype(np.int32),
            self.words.values.take(words[np.repeat(sizes > 1, sizes)]),
        )
        joined = Coded.of(pc.binary_join(phrases, " "))
        codes[sizes > 1] = joined.codes + vocabulary + 1
        values = pa.concat_arrays([self.words.values, strings([""]), joined.values])
        used = np.bincount(codes, minlength=len(values)) > 0
        return Coded(values.filter(used), (np.cumsum(used, dtype=np.int32) - 1)[codes])


def label_groups(shape: str, pattern: re.Pattern[str]) -> str | None:
    """Label each word with the first letter of the named group that it falls in, or `-`."""
    match = pattern.fullmatch(shape)
    if match is None:
        return None
    labels = ["-"] * len(shape)
    for group in pattern.groupindex:
        start, end = match.span(group)
        labels[start:end] = group[0] * (end - start)
    return "".join(labels)
