"""What a run produces: pairs, facts about each record, and a report on the model."""

from dataclasses import dataclass
from enum import IntEnum
from typing import Literal

import msgspec
import pyarrow as pa

from linkage.core.sides import Sided
from linkage.spec import Spec

TableName = Literal["pairs", "census", "survey"]
TABLES: tuple[TableName, ...] = ("pairs", "census", "survey")

WEIGHT_DECIMALS = 2
"""Weights and cutoffs are rounded once, so what is shown is what was decided on."""


class SetAside(IntEnum):
    """Why a record took no part in the linkage, if it did not."""

    NO = 0
    TOO_LITTLE = 1
    COPY = 2


class Cutoffs(msgspec.Struct, frozen=True):
    """A weight above `upper` is a link, one below `lower` a non-link, the rest go to clerks."""

    upper: float
    lower: float


class Level(msgspec.Struct, frozen=True):
    """One outcome of a comparison, with its chance among matches (m) and non-matches (u)."""

    label: str
    weight: float
    m: float | None = None
    u: float | None = None
    u_same_home: float | None = None


class Term(msgspec.Struct, frozen=True):
    """One addend of a pair's weight: the prior, a field, the home, the household or rivals."""

    name: str
    label: str
    levels: tuple[Level, ...] = ()


class PassYield(msgspec.Struct, frozen=True):
    """The pairs and expected matches that a pass added to those of the passes before it."""

    label: str
    pairs: int
    matches: float


class Fit(msgspec.Struct, frozen=True, kw_only=True):
    """A fitted model, for people to read. `changes` has the largest change in each EM step."""

    terms: tuple[Term, ...]
    changes: tuple[float, ...] = ()
    converged: bool = True
    warnings: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()


class Report(msgspec.Struct, frozen=True, kw_only=True):
    """Everything about a run but its rows. `spec` is complete: it repeats the run.

    `lost_to_blocking` counts the matches that no pass reaches, or is None if it is not estimated.
    It is stored under a name of its own, since the figure that 0.1.0 stored was not measured.
    `underrated` counts the matches among the non-links beyond what their probabilities allow for.
    `set_aside` counts the records of both files that took no part.
    """

    spec: Spec
    fit: Fit
    cutoffs: Cutoffs
    passes: tuple[PassYield, ...]
    pairs_compared: int
    expected_matches: float
    lost_to_blocking: float | None = msgspec.field(default=None, name="measured_loss")
    underrated: float = 0.0
    set_aside: int = 0
    warnings: tuple[str, ...]
    notes: tuple[str, ...]


@dataclass(frozen=True)
class Result(Sided[pa.Table]):
    """A finished run.

    `pairs` has the pairs worth looking at:
        census_row, survey_row  int32 positions in the input tables
        weight                  float64, what the cutoffs apply to
        own_weight              float64, the weight if neither record had another candidate
        probability             float64
        assigned                bool, chosen by the one-to-one assignment
        needs_review            bool, a tie or conflict that no cutoff overrides
        ruling                  int8, what the spec's rules made of it (`deciding.rule.Ruling`)
        rules                   int32, with bit n set if the spec's nth rule had a part in that
        levels                  fixed-size list of int16, an index into each term's levels, or -1
        parts                   fixed-size list of float32, each term's share of the weight
        further                 fixed-size list of bool, set where a further column, such as a birth
                                name, gave the term its level

    `census` and `survey` have one row for each input row, in input order:
        id                      string, the source id or row number
        household               int64, the same for the same household in every run
        duplicate_of            int32 row of the record of the same file that it repeats, or -1
        set_aside               int8 `SetAside`; COPY marks a sure duplicate, and any other record
                                with a `duplicate_of` is a doubtful one
        copies                  int32, how many other records of the file are surely this person
        ruled_apart             bool, a copy that a rule keeps from its person's assigned partner
        cluster, first_name, last_name, address, age
                                standardised dictionary strings, null where blank

    `levels`, `parts`, `further` and the records' household and standardised values are there
    only if the run was asked for details.
    """

    report: Report
    pairs: pa.Table
    census: pa.Table
    survey: pa.Table
