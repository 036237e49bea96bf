"""The two files of a linkage, and things that come as one for each."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic, Literal, TypeVar

Side = Literal["census", "survey"]
SIDES: tuple[Side, Side] = ("census", "survey")
Item = TypeVar("Item")


def opposite(side: Side) -> Side:
    return "survey" if side == "census" else "census"


class Sided(Generic[Item]):
    """A class with a `census` and a `survey` of one type, which `[side]` chooses between."""

    __slots__ = ()
    __iter__ = None  # Or `for` and `in` would try `[0]`, and fail with a puzzling KeyError.
    census: Item
    survey: Item

    def __getitem__(self, side: Side) -> Item:
        if side not in SIDES:  # Templates try `thing["name"]` before `thing.name`.
            raise KeyError(side)
        return self.census if side == "census" else self.survey


@dataclass(frozen=True)
class BySide(Sided[Item], Generic[Item]):
    """One thing for each file."""

    census: Item
    survey: Item

    @classmethod
    def of(cls, make: Callable[[Side], Item]) -> "BySide[Item]":
        return cls(make("census"), make("survey"))
