"""A mean comes with what stands behind it, and with an interval that suits it."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import forgetlab
from forgetlab import Experiment
from forgetlab_engine.charts.chart import Line, Text
from forgetlab_engine.measures.measure import Measure
from forgetlab_engine.results.study_charts import difference_chart, measure_chart, survival_chart
from forgetlab_engine.study.statistics import estimate, intervals
from forgetlab_engine.tables.methods import methods_paragraph
from forgetlab_engine.views.watcher import Watcher
from oracles.small import finished, readings_of

SHARE = Measure("share", "", "", "proportion")


@pytest.fixture(scope="module")
def french():
    return forgetlab.run("french-1991", runs=40, only=["k0", "k2"])


def unlearned(results, condition):
    return (results.values("old_capped", condition) + results.values("new_capped", condition)) > 0


def row(results, measure, condition, table="summary"):
    columns = results.table(table)
    rows = (dict(zip(columns, cells, strict=True)) for cells in zip(*columns.values(), strict=True))
    return next(one for one in rows if (one["measure"], one["condition"]) == (measure, condition))


def test_each_condition_has_its_own_count_wherever_its_mean_is(french):
    for name, label in ("k0", "Plain"), ("k2", french.experiment.variants[1].label):
        count = int(french.values("new_capped", name).sum())
        assert count
        assert row(french, "relearn_cycles", name)["not_learned"] == unlearned(french, name).sum()
        for text in (
            measure_chart(french.study, "relearn_cycles").caption,
            difference_chart(french.study, "relearn_cycles").caption,
            methods_paragraph(french.study),
            str(french),
        ):
            assert label in text
            assert f", {count} of 40" in text
    gaps = row(french, "relearn_cycles", "k2", "differences")
    assert gaps["baseline_not_learned"] == unlearned(french, "k0").sum()


def test_a_premise_bears_only_on_what_is_measured_after_it(french):
    assert row(french, "overlap", "k2")["not_learned"] == french.values("old_capped", "k2").sum()


def test_only_runs_that_learned(french):
    cycles, kept = french.values("relearn_cycles", "k2"), ~unlearned(french, "k2")
    chosen = french.only_learned()
    assert chosen.estimate("relearn_cycles", "k2").n == kept.sum()
    assert chosen.mean("relearn_cycles", "k2") == pytest.approx(cycles[kept].mean())
    both = kept & ~unlearned(french, "k0")
    assert chosen.difference("relearn_cycles", "k2", "k0").n == both.sum()
    assert french.estimate("relearn_cycles", "k2").n == 40


def test_a_capped_count_has_a_median_and_a_survival_curve(french):
    cycles, capped = (french.values(name, "k0") for name in ("relearn_cycles", "relearn_capped"))
    assert row(french, "relearn_cycles", "k0")["median"] == np.median(cycles)
    layers = survival_chart(french.study, "relearn_cycles").panels[0].layers
    line = next(layer for layer in layers if isinstance(layer, Line))
    for count in 0.5, 10.5, 100.5, 499.9:
        left = np.mean((cycles > count) | (capped > 0))
        assert np.interp(np.log1p(count), line.x, line.y) == pytest.approx(left)


def test_the_typical_run_learned_and_the_narration_says_when_another_did_not(french):
    watcher = Watcher()
    missed = int(np.flatnonzero(french.values("new_capped", "k2"))[0]) + 1
    for run in "typical", missed:
        watcher.load(french.experiment.changed({"watch.run": run}))
        watcher.playback.go_to(watcher.playback.axis.end)
        reports = " ".join(text for _, text in watcher.frame([]).narration.reports)
        assert ("never learned" in reports) == (run == missed)


def test_a_mean_of_survivors_is_marked():
    table = {
        "model": {"learning_rate": 0.5, "penalty": "ewc"},
        "protocol": {"max_epochs": 30},
        "sweep": {"model.penalty_strength": np.geomspace(10, 10**5, 9).round().tolist()},
    }
    with pytest.warns(UserWarning, match="runs failed"):
        results = forgetlab.run(Experiment.parse(table), runs=10)
    study = results.study
    partly = [n for n in range(9) if 0 < study.failed(n) < 10]
    assert partly
    mark = f"{10 - study.failed(partly[0])} of 10"
    layers = measure_chart(study, "retention").panels[0].layers
    assert mark in [layer.text for layer in layers if isinstance(layer, Text)]
    assert mark in str(results)
    assert mark in methods_paragraph(study)


@given(st.lists(st.sampled_from([0, 0.1, 0.5, 0.9, 1]), min_size=2, max_size=30))
def test_a_share_s_interval_has_width_and_holds_its_mean(shares):
    mean, low, high, _ = estimate(np.array(shares, float), SHARE)
    assert 0 <= low <= mean <= high <= 1
    assert low < high


def test_yes_or_no_outcomes_get_wilson_s_interval():
    _, low, high, _ = estimate(np.r_[np.ones(3), np.zeros(7)], SHARE._replace(scale="flag"))
    assert (low, high) == pytest.approx(stats.binomtest(3, 10).proportion_ci(method="wilson"))


def test_intervals_of_ten_runs_cover_the_mean_of_many():
    results = forgetlab.run("gray-wiles-1996", runs=60)
    random, study, coverage = np.random.default_rng(0), results.study, []
    for variant in range(len(results.experiment.variants)):
        for name, measure in study.measures([variant]).items():
            values = study.values(variant, name)
            if measure.scale == "proportion" and measure.main and not np.isnan(values).any():
                _, low, high = intervals(random.choice(values, (10, 4000)), measure)
                coverage.append(np.mean((low <= values.mean()) & (values.mean() <= high)))
    assert len(coverage) > 10
    assert np.mean(coverage) >= 0.94
    assert min(coverage) >= 0.88


def test_the_mean_error_is_over_all_outputs_and_the_largest_is_named_so():
    run = finished(Experiment.parse({"protocol": {"max_epochs": 5}}))
    gaps = abs(run.model.respond(run.learner.inputs) - run.patterns.targets)[
        run.patterns.in_list(0)
    ]
    largest, _, mean = run.track_means()[:, 0]
    assert (largest, mean) == pytest.approx((gaps.max(axis=1).mean(), gaps.mean()))


def named(lists, groups, protocol):
    random = np.random.default_rng(0)
    patterns = forgetlab.patterns_from_arrays(
        random.random((12, 8)), random.integers(2, size=(12, 3)), lists=lists, groups=groups
    )
    return readings_of(finished(Experiment.parse({"patterns": patterns, "protocol": protocol})))


def test_users_names_take_none_of_our_measures_and_switch_nothing():
    def found(lists, groups, kind):
        return named(np.repeat(lists, 6), [groups[0]] * 3 + [groups[1]] * 9, {"kind": kind})

    for kind in "sequence", "stream":
        plain = found(["A", "B"], ["x", "y"], kind)
        for groups in ["error", "y"], ["Irregular", "exception"], ["at_first", "regular"]:
            odd = found(["A", "B"], groups, kind)
            np.testing.assert_equal(list(odd.values()), list(plain.values()))
            for name in {"retention_error", "domain_at_first"} & plain.keys():
                assert odd[name] == plain[name]
    odd = found(["A", "average"], ["x", "y"], "sequence")
    assert odd["average_accuracy"] == (odd["retention"] + odd["average_accuracy_2"]) / 2
