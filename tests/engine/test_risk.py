import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import expit

from linkage.accuracy.risk import Risks
from linkage.results import Cutoffs

hundredths = st.integers(-1500, 1500).map(lambda value: value / 100)


def risks_of(weights):
    weight = np.sort(np.array(weights, float))
    each, pairs = np.unique(weight, return_counts=True)
    return weight, Risks(each, pairs, pairs * expit(each), clerk_links=2, reviewed=1.5, beyond=0.25)


@settings(derandomize=True, max_examples=80, deadline=None)
@given(st.lists(hundredths), hundredths, hundredths)
def test_expected_errors_are_the_sums_of_the_pairs_chances(weights, upper, lower):
    weight, risks = risks_of(weights)
    expected = risks.at(Cutoffs(upper, lower))
    assert expected.links == 2 + np.sum(weight > upper)
    assert expected.false_links == pytest.approx(expit(-weight[weight > upper]).sum(), abs=1e-9)
    assert expected.missed == pytest.approx(0.25 + expit(weight[weight < lower]).sum())


@settings(derandomize=True, max_examples=80, deadline=None)
@given(st.lists(hundredths), st.floats(0.07, 0.5))
def test_cutoffs_for_a_target_meet_it(weights, rate):
    _, risks = risks_of(weights)
    expected = risks.at(Cutoffs(risks.upper_for(rate), risks.lower_for(rate)))
    assert expected.false_link_rate <= rate + 1e-12
    assert expected.missed_match_rate <= rate + 1e-12
