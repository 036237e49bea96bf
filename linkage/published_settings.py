"""The finer settings of the published methods, as they appear in a spec."""

from typing import Annotated, Literal

import msgspec

Rate = Annotated[float, msgspec.Meta(gt=0, lt=1)]
Positive = Annotated[float, msgspec.Meta(gt=0, le=1e6)]
Similarity = Annotated[float, msgspec.Meta(ge=0, le=1)]
Power = Annotated[float, msgspec.Meta(ge=-10, le=10)]
Estimator = Literal["em", "review", "interactions"]


class Settings(msgspec.Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """A part of a spec. Unknown keys are refused, and defaults are not written out."""


class Piecewise(Settings, frozen=True):
    """How fast a weight falls with similarity: not at all from b1, by a1 from b2, else by a2."""

    field: str
    a1: Positive
    a2: Positive
    b1: Similarity
    b2: Similarity


class BoxCox(Settings, frozen=True):
    """The power that makes one class's weights normal, and their geometric mean."""

    power: Power
    scale: Positive


class Shapes(Settings, frozen=True):
    """What Belin and Rubin's method learns from labelled pairs, and carries to other files."""

    shift: Annotated[float, msgspec.Meta(ge=0, le=1e6)]
    matches: BoxCox
    nonmatches: BoxCox
    variance_ratio: Annotated[float, msgspec.Meta(gt=0)]
    nonmatch_mean: Annotated[float, msgspec.Meta(ge=-1e6, le=1e6)]


class PublishedSettings(Settings, frozen=True, kw_only=True):
    """Settings that the household method ignores. None leaves the choice to the strategy."""

    blocking: Literal["wide", "1990", "1988"] = "wide"
    estimation_keys: tuple[str, ...] = ()
    later_pass: bool = True
    surroundings: str | None = None
    neighbours: tuple[tuple[str, str], ...] = ()

    estimator: Estimator | None = None
    interaction_fields: Annotated[tuple[str, ...], msgspec.Meta(max_length=8)] = ()
    lowest_u: Rate = 0.005
    highest_m: Rate = 0.99
    first_name_m: Rate | None = 0.9999
    last_name_m: Rate | None = 0.9997

    age_tolerance: Annotated[int, msgspec.Meta(ge=0, le=150)] = 1
    prefix_boost: Literal["formula", "table4"] = "formula"
    piecewise: tuple[Piecewise, ...] = ()
    refit_piecewise: bool = False
    frequency_form: Literal["exchanged", "printed"] = "exchanged"
    joint_adjustment: bool | None = None

    cutoff_rule: Literal["probability", "direct", "belin_rubin"] = "probability"
    link_given_nonmatch: Rate | None = None
    shapes: Shapes | None = None
