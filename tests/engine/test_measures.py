from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from scipy.spatial import distance

from forgetlab_engine.measures.measure import Measure, savings
from forgetlab_engine.measures.overlap import mean_overlap, mean_similarity, overlap_between
from forgetlab_engine.measures.scoring import Scorer, Scoring
from forgetlab_engine.patterns import Syllables
from forgetlab_engine.randomness import Streams
from forgetlab_engine.study.statistics import estimate, paired_difference, t_critical

COUNT, FLAG, SHARE = (Measure("x", "", "", scale) for scale in ("count", "flag", "proportion"))


def test_frenchs_worked_overlap():
    codes = np.array([[0.2, 0.1, 0.9, 0.1], [0.2, 0.0, 1.0, 0.2]])
    assert mean_overlap(codes) == pytest.approx(0.3)
    assert overlap_between(codes, codes)[0, 1] == pytest.approx(0.3)


@given(st.integers(2, 12), st.integers(1, 9), st.integers(0, 99))
def test_overlap_and_similarity_are_means_over_all_pairs(count, units, seed):
    codes = np.random.default_rng(seed).integers(1, 6, (count, units)) / 5
    overlaps = [np.minimum(*pair).mean() for pair in combinations(codes, 2)]
    assert mean_overlap(codes) == pytest.approx(np.mean(overlaps))
    assert mean_similarity(codes) == pytest.approx(1 - distance.pdist(codes, "cosine").mean())


def test_savings_can_be_negative_and_one_code_has_no_overlap():
    assert (savings(10, 40), savings(60, 40)) == (0.75, -0.5)
    assert np.isnan([savings(0, 0), mean_overlap(np.ones((1, 3)))]).all()


@pytest.mark.parametrize("rule", ["tolerance", "side", "slots", "best-match"])
def test_each_scoring_rule_matches_its_definition(rule):
    patterns = Syllables().build(Streams(1, 1))
    targets = patterns.targets.astype(float)
    desired, random = 0.1 + 0.8 * targets, np.random.default_rng(1)
    outputs = desired + random.normal(size=desired.shape) * random.uniform(0, 0.5, (216, 1))
    gaps = np.abs(outputs - desired)
    slots = slice(0, 6), slice(6, 16), slice(16, 22)
    expected = {
        "tolerance": gaps.max(axis=1) <= 0.2,
        "side": ((outputs > 0.5) == targets).all(axis=1),
        "slots": [
            all(target[slot][output[slot].argmax()] for slot in slots)
            for output, target in zip(outputs, targets, strict=True)
        ],
        "best-match": distance.cdist(outputs, desired).argmin(axis=1) == np.arange(216),
    }[rule]
    assert 0 < np.mean(expected) < 1
    scorer = Scorer(Scoring(rule=rule), patterns, desired)
    goodness = ((2 * targets - 1) * (2 * outputs - 1)).mean(axis=1)
    np.testing.assert_allclose(
        scorer(outputs), [gaps.max(1), expected, gaps.mean(1), (gaps**2).sum(1), goodness]
    )
    assert not scorer(outputs * np.nan).correct.any()


@pytest.mark.parametrize("freedom", [1, 2, 3, 9, 19, 58, 59, 399, 10**6])
def test_critical_values_match_scipy(freedom):
    assert t_critical(freedom) == pytest.approx(stats.t.ppf(0.975, freedom), rel=1e-5)


@given(st.integers(2, 60), st.integers(0, 99))
def test_intervals_match_scipy_and_leave_out_missing_values(n, seed):
    values, others = np.random.default_rng(seed).normal(500, 10, (2, n))
    interval = stats.ttest_1samp(values, 0).confidence_interval()
    found = estimate(np.r_[values, np.nan], COUNT)
    assert found == pytest.approx((values.mean(), *interval, n), abs=0.01)
    paired = paired_difference(np.r_[values, 1], np.r_[others, np.nan], COUNT)
    interval = stats.ttest_rel(values, others).confidence_interval()
    assert paired[1:] == pytest.approx((*interval, n), abs=0.01)


@pytest.mark.parametrize(("hits", "n"), [(0, 1), (0, 20), (7, 20), (20, 20)])
def test_a_flag_gets_wilsons_interval(hits, n):
    interval = stats.binomtest(hits, n).proportion_ci(method="wilson")
    assert estimate(1.0 * (np.arange(n) < hits), FLAG) == pytest.approx((hits / n, *interval, n))


def test_too_few_values_give_missing_figures_and_intervals_stay_in_range():
    np.testing.assert_equal(tuple(estimate(np.array([np.nan]), SHARE)), (np.nan, np.nan, np.nan, 0))
    np.testing.assert_equal(tuple(estimate(np.array([0.5]), SHARE)), (0.5, np.nan, np.nan, 1))
    assert estimate(np.array([0.0, 1.0]), SHARE._replace(scale="level")) == (0.5, 0, 1, 2)
