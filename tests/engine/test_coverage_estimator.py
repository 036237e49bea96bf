"""The coverage table's arithmetic, given the true links."""

import numpy as np
import pytest

from linkage.coverage.content import content_error
from linkage.coverage.design import MOST_UNITS, Jackknife
from linkage.coverage.estimator import ESample, Mover, PSample, coverage_table


def samples(p_rows, e_rows):
    """From rows of (count, mover, matched) and of (count, erroneous, insufficient, open)."""
    mover, matched = np.repeat([row[1:] for row in p_rows], [row[0] for row in p_rows], 0).T
    erroneous, blank, open_ = np.repeat([row[1:] for row in e_rows], [r[0] for r in e_rows], 0).T

    def design(size):
        return np.zeros(size, int), np.arange(size) % 4, np.full(size, 10.0)

    return (
        PSample(*design(len(mover)), np.isnan(matched), mover.astype(int), matched),
        ESample(*design(len(blank)), open_ > 0, erroneous, blank > 0),
        Jackknife.over(np.zeros(4, int)),
    )


PEOPLE = [(90, 0, 1), (10, 0, 0), (10, 1, 1), (10, 1, 0), (12, 2, 1), (28, 2, 0)]
RECORDS = [(80, 0, 0, 0), (10, 0, 0, 1), (4, 1, 0, 0), (4, 0.5, 0, 0), (2, 0, 1, 0)]


@pytest.mark.parametrize(
    ("procedure", "rate"), [("A", 100 / 120), ("B", 102 / 140), ("C", 110 / 140)]
)
def test_each_procedure_s_table(procedure, rate):
    row, total = coverage_table(*samples(PEOPLE, RECORDS), 1, procedure)
    assert row == total
    assert (row.census, row.erroneous, row.insufficient) == pytest.approx((1000, 60, 20))
    assert (row.match_rate, row.population) == pytest.approx((rate, 920 / rate))
    assert (row.least, row.most) == pytest.approx((820 / rate, 920 / rate))
    assert row.omissions - row.erroneous == pytest.approx(row.net_undercount)
    assert row.undercount == pytest.approx(1 - 1 / row.adjustment_factor)
    assert row.undercount_low < row.undercount < row.undercount_high


def test_the_census_s_own_count_scales_the_table():
    estimated = coverage_table(*samples(PEOPLE, RECORDS), 1, "C")[-1]
    known = coverage_table(*samples(PEOPLE, RECORDS), 1, "C", np.array([5000.0]))[-1]
    assert known.population == pytest.approx(5 * estimated.population)
    assert known.undercount == pytest.approx(estimated.undercount)


def test_few_out_movers_fall_back_on_a_and_the_unresolved_take_their_group_s_rate():
    people = [(45, Mover.NON_MOVER, 1), (5, 0, 0), (50, 0, np.nan), (4, 1, 0), (40, 2, 0)]
    total = coverage_table(*samples(people, RECORDS), 1, "C")[-1]
    assert (total.procedure, total.match_rate) == ("A", pytest.approx(90 / 104))
    assert total.most == pytest.approx(920 / (45 / 104))


def test_a_stratum_within_one_cluster_has_no_standard_error():
    p, e, jackknife = samples(PEOPLE, RECORDS)
    p.stratum[:], e.stratum[:] = p.unit, e.unit
    *rows, total = coverage_table(p, e, jackknife, 4, "A")
    assert all(row.population > 0 and np.isnan(row.undercount_error) for row in rows)
    assert total.undercount_error > 0


def test_the_jackknife_of_a_total_is_the_textbook_stratified_variance():
    strata = np.array([7, 3, 7, 3, 3, 7, 7])
    values = np.random.default_rng(1).random((7, 1))
    jackknife, by_unit = Jackknife.over(strata), np.empty((7, 1))
    by_unit[jackknife.unit] = values
    variance = sum(np.sum(strata == h) * values[strata == h].var(ddof=1) for h in (3, 7))
    assert jackknife.error(jackknife.totals(by_unit)) == pytest.approx(variance**0.5)


@pytest.mark.parametrize("strata", [[1, 2, 3], [1, 1, 2], [1, 1, 2, 3], [0] * 5000 + [1] * 3])
def test_no_design_stratum_is_left_with_one_unit(strata):
    jackknife = Jackknife.over(np.array(strata))
    assert np.bincount(jackknife.stratum).min() >= 2
    assert len(set(jackknife.unit)) == len(jackknife) <= MOST_UNITS + 2


@pytest.mark.parametrize(
    ("both", "census", "survey", "net", "index"),
    [  # Statistics South Africa, Census 2011 post-enumeration survey, Table 30.
        (53_980, 60_481, 61_981, -0.66, 16.23),
        (21_840, 27_424, 26_448, 0.43, 21.47),
        (103, 864, 456, 0.18, 84.62),
        (3_473, 7_557, 10_732, -1.40, 64.55),
    ],
)
def test_published_content_error(both, census, survey, net, index):
    weights = np.array([both, census - both, survey - both, 226_614 - census - survey + both, 9.0])
    found = content_error(np.array([0, 0, 1, 1, -1]), np.array([0, 1, 0, 1, 0]), weights, 2)
    assert round(100 * found.categories[0].net_difference_rate, 2) == net
    assert round(100 * found.categories[0].index_of_inconsistency, 2) == index
    assert round(100 * found.aggregate_index, 2) == index
    assert found.gross_difference_rate == pytest.approx((census + survey - 2 * both) / 226_614)
