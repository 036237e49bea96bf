"""Things that come as one for each file."""

import pytest

from linkage.core.sides import BySide


def test_a_side_chooses_and_anything_else_is_refused():
    pair = BySide(1, 2)
    assert (pair["census"], pair["survey"]) == (1, 2)
    with pytest.raises(KeyError):
        pair["name"]
    with pytest.raises(TypeError, match="not iterable"):
        list(pair)
