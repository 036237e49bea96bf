"""Files that would give a wrong undercount get none, or a warning that names the cause."""

from dataclasses import replace

import numpy as np
import pyarrow as pa
import pytest

from linkage import CoverageChoices, Role, Spec
from linkage.core.sides import BySide
from linkage.coverage.measure import measure
from linkage.coverage.totals import read_totals
from linkage.joining import as_people
from linkage.prepare import with_fields_proposed
from linkage.standardise.movers import Mover
from tests.engine.test_coverage import BY_GROUP, findings, small, study

SIZE = 200
CLUSTER, GROUP = np.arange(SIZE) // 20, np.arange(SIZE) % 2


def surveyed(matched=1.0, cluster=CLUSTER, group=GROUP, mover=0, **columns):
    matched = np.broadcast_to(matched, SIZE).astype(float)
    partner = np.where(matched == 1, np.arange(SIZE), -1)
    survey = findings(SIZE, matched=matched, partner=partner, mover=np.broadcast_to(mover, SIZE))
    return study(findings(SIZE), survey, (CLUSTER, cluster), (GROUP, group), **columns)


def totals(*counts):
    return read_totals(as_people(pa.table({"count": counts, "place": counts}), "totals"))


LAST = CLUSTER == 9
MOVED = np.select([LAST, CLUSTER == 0], [Mover.OUT_MOVER, Mover.IN_MOVER])
WEIGHTED = CoverageChoices(weight="w")


@pytest.mark.parametrize(
    ("found", "choices", "said"),
    [
        (surveyed(~LAST), BY_GROUP, None),
        (surveyed(np.arange(SIZE) % 5 == 0), BY_GROUP, "Only 20%"),
        (surveyed(~LAST, cluster=CLUSTER + LAST), BY_GROUP, "no record in 1 of the survey's"),
        (surveyed(~LAST, group=np.where(LAST, 2, GROUP)), BY_GROUP, "about 10.0 points"),
        (surveyed(~LAST, mover=MOVED), BY_GROUP, "0% of the out-movers"),
        (surveyed(~LAST | (GROUP == 0), group=GROUP + 2 * LAST, mover=MOVED), BY_GROUP, "5.6"),
        (surveyed(group=GROUP * 0), BY_GROUP, "match in “1”, with 50.0% of the census"),
        (surveyed(mover=[0, *[-1] * 199]), BY_GROUP, "no mover status (199)"),
        (surveyed(w=1 - LAST), WEIGHTED, "weight of zero in “w” (20)"),
        (surveyed(), CoverageChoices(totals=totals("12")), "count single people"),
        (surveyed(w=[1] * SIZE), CoverageChoices(weight="w", totals=totals("400")), "a sum of"),
    ],
)
def test_a_warning_names_the_cause(found, choices, said):
    warnings = measure(found, choices).treatment.warnings
    assert [said in each for each in warnings] == [True] * bool(said)


def test_long_shots_are_no_basis_for_a_match_rate():
    found = measure(surveyed(0.01), BY_GROUP)
    assert (found.total["population"], found.total["undercount"]) == (None, None)
    assert "no estimate" in found.treatment.warnings[0]
    row = measure(surveyed(np.where(GROUP, 0.01, 1)), BY_GROUP).coverage.to_pylist()[1]
    assert (row["borrowed"], row["population"]) == (True, pytest.approx(100 / 0.505))


def test_a_confirmed_record_with_too_little_to_match_on_is_not_a_correct_one():
    found = small([1, 1])
    census = replace(found.findings.census, too_little=np.arange(8) == 5)
    found = replace(found, findings=BySide(census, found.findings.survey))
    total = measure(found, CoverageChoices()).total
    assert (total["correct"], total["insufficient"]) == (6, 1)


def test_decimals_in_totals_are_not_taken_for_thousands():
    assert totals("1234.567", "1.234.567", "1,234.5", "0.125").counts == (
        *(1234.567, 1_234_567, 1234.5, 0.125),
    )


@pytest.mark.parametrize(
    ("words", "column"),
    [(("Non-déménagé", "Sortant", "Entrant"), "q7"), (("Permanent", "Visitor", "Permanent"), None)],
)
def test_mover_statuses_are_found_by_their_words_under_any_heading(words, column):
    names = {"first_name": ["Ann", "Bo", "Cy"] * 9, "last_name": ["Oakes", "Birch", "Wu"] * 9}
    files = (as_people(pa.table(each), "file") for each in (names, names | {"q7": words * 9}))
    assert with_fields_proposed(Spec(), *files).column(Role.MOVER_STATUS, "survey") == column
