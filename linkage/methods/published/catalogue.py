"""The published methods, by name: what each does, and in words."""

from dataclasses import dataclass
from typing import Literal

from linkage.published_settings import Estimator
from linkage.spec import MethodName

Comparator = Literal["exact", "jaro", "winkler"]


@dataclass(frozen=True)
class Strategy:
    """One of Winkler and Thibaudeau's six. With no estimator, the weights are fixed points."""

    estimator: Estimator | None
    comparator: Comparator
    frequencies: bool = False
    joint_adjustment: bool = False


STRATEGIES: dict[MethodName, Strategy] = {
    "crude": Strategy(None, "exact"),
    "param": Strategy("review", "exact"),
    "param2": Strategy("review", "jaro"),
    "em": Strategy("em", "jaro"),
    "em2": Strategy("em", "winkler"),
    "freq": Strategy("em", "winkler", frequencies=True, joint_adjustment=True),
}

DESCRIPTIONS: dict[MethodName, str] = {
    "crude": "Fixed points for each field that agrees exactly",
    "param": "Weights from repeated linking and review; exact agreement",
    "param2": "As param, with part credit for similar spellings",
    "em": "The 1988 method: weights by EM, with Jaro's comparator",
    "em2": "As em, with Winkler's comparator and piecewise credit",
    "freq": "The 1990 method: as em2, and rare names count for more",
    "cascade": "Exact keys, then looser ones, then the names are graded",
    "household": "Weighs the home once, and uses rivals and the rest of the household",
}
