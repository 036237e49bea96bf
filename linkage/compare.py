"""Comparing methods where the truth is known, as in Winkler and Thibaudeau's Tables 6 to 8."""

from collections.abc import Sequence

import msgspec
import numpy as np
import pyarrow as pa

from linkage.accuracy.truth import Truth, precision_recall, read_truth
from linkage.core.arrays import Flags, Ints
from linkage.core.stage import Progress
from linkage.joining import as_people
from linkage.methods.published.catalogue import DESCRIPTIONS, STRATEGIES
from linkage.pipeline import link
from linkage.prepare import ids_of, with_fields_proposed
from linkage.reading import Readable, as_table
from linkage.results import Result
from linkage.spec import MethodName, Spec

FALSE_LINK_RATE = 0.002
STEADY_FALSE_LINKS = 10
METHODS: tuple[MethodName, ...] = tuple(DESCRIPTIONS)
HEADINGS = (
    *("Method", "True links", "False links", "True clerical", "False clerical"),
    *("Missed", "Matches linked", "Clerical load"),
)


class MethodScore(msgspec.Struct, frozen=True):
    """One method's outcome. `missed` counts the true matches that no clerk would see either.

    `linked` is the share of true matches that are links, and `load` the clerical pairs for
    each survey record.
    """

    method: MethodName
    true_links: int
    false_links: int
    true_clerical: int
    false_clerical: int
    missed: int
    linked: float
    load: float


class MethodScores(msgspec.Struct, frozen=True):
    census: int
    survey: int
    matches: int
    rows: tuple[MethodScore, ...]

    @property
    def caution(self) -> str:
        allowed = int(FALSE_LINK_RATE * self.matches)
        if allowed >= STEADY_FALSE_LINKS:
            return ""
        return (
            f"With so few matches, {FALSE_LINK_RATE:.1%} allows at most {allowed} false "
            f"{'link' if allowed == 1 else 'links'}, so a single pair can move UPPER a long way."
        )

    def __str__(self) -> str:
        cells: list[tuple[str, ...]] = [HEADINGS]
        for row in self.rows:
            method, *counts, linked, load = msgspec.structs.astuple(row)
            cells.append((method, *(f"{n:,}" for n in counts), f"{linked:.1%}", f"{load:.1%}"))
        widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
        lines = [
            "  ".join([first.ljust(widths[0]), *map(str.rjust, rest, widths[1:])])
            for first, *rest in cells
        ]
        return "\n".join(
            [
                f"{self.census:,} census records, {self.survey:,} survey records, "
                f"{self.matches:,} true matches. UPPER allows {FALSE_LINK_RATE:.1%} false links.",
                "",
                *lines,
                *(["", self.caution] if self.caution else []),
            ]
        )


def compare_methods(
    census: Readable,
    survey: Readable,
    truth: "Readable | Truth",
    spec: Spec | None = None,
    methods: Sequence[MethodName] = METHODS,
    undecided: Ints | None = None,
    progress: Progress = lambda step, done, parts: None,
) -> MethodScores:
    """Link by each method, and set its cutoffs with hindsight.

    `truth` has the columns census_id and survey_id. The pairs of `undecided` survey rows are
    not counted. As in the paper, param and param2 take m from the true matches.
    """
    census, survey = as_people(census, "census"), as_people(survey, "survey")
    spec = with_fields_proposed(spec or Spec(), census, survey)
    if not isinstance(truth, Truth):
        table, ids = as_table(truth, "truth"), ids_of(spec, census, survey)
        truth = read_truth(table.data, ids.census, ids.survey)
    matches = np.ones(len(truth), bool)
    labels = pa.table({"census_row": truth.census, "survey_row": truth.survey, "match": matches})
    counted = np.ones(len(survey.data), bool)
    counted[undecided if undecided is not None else []] = False

    rows = []
    for done, method in enumerate(methods):
        progress(f"Linking by {method}", done, len(methods))
        # The cascade's passes are the method itself, and suit no other.
        passes = spec.passes if (method == "cascade") == (spec.method == "cascade") else ()
        reviews = method in STRATEGIES and STRATEGIES[method].estimator == "review"
        own = msgspec.structs.replace(spec, method=method, passes=passes)
        result = link(census, survey, own, labels if reviews else None, details=False)
        rows.append(score(result, truth, counted))
    return MethodScores(len(census.data), int(counted.sum()), truth.matches, tuple(rows))


def score(result: Result, truth: Truth, counted: Flags) -> MethodScore:
    """A result's errors, with UPPER as low and LOWER as high as the error targets allow."""
    spec, pairs = result.report.spec, result.pairs
    census, survey, weight, assigned, tied = (
        pairs[name].to_numpy()
        for name in ("census_row", "survey_row", "weight", "assigned", "needs_review")
    )
    shown = np.flatnonzero((assigned | tied) & counted[survey])
    shown = shown[~truth.repeats(census[shown], survey[shown], weight[shown])]
    weight, tied, true = weight[shown], tied[shown], truth.holds(census[shown], survey[shown])

    curve = precision_recall(weight[~tied], true[~tied], truth.matches)
    lowest = curve.lowest_within(FALSE_LINK_RATE)
    links = ~tied & (weight >= (np.inf if lowest is None else curve.weights[lowest]))
    within_reach = np.append(np.sort(weight[true & ~tied]), np.inf)
    allowed = min(int(spec.missed_match_rate * truth.matches), len(within_reach) - 1)
    clerical = tied | (~links & (weight >= within_reach[allowed]))
    counts = [int(np.sum(kind & match)) for kind in (links, clerical) for match in (true, ~true)]
    return MethodScore(
        spec.method,
        true_links=counts[0],
        false_links=counts[1],
        true_clerical=counts[2],
        false_clerical=counts[3],
        missed=truth.matches - counts[0] - counts[2],
        linked=counts[0] / max(truth.matches, 1),
        load=float(clerical.sum() / max(counted.sum(), 1)),
    )
