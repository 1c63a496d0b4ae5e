from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest

from forgetlab_engine.charts.chart import Image, Line, Points, Span, Text
from forgetlab_engine.errors import ForgetlabError
from forgetlab_engine.experiment.files import load_experiment
from forgetlab_engine.results.study_charts import (
    LabelledStudy,
    curves_chart,
    difference_chart,
    entries_of,
    measure_chart,
    scatter_chart,
    standard_charts,
)
from forgetlab_engine.study import Study, run_study

CYCLES, HIDDEN, RATE = "relearn_cycles", "model.hidden_units", "model.learning_rate"
SWEEPS = [{}, {HIDDEN: [16, 4, 8]}, {HIDDEN: [4, 8, 16], RATE: [0.1, 0.2]}]


@cache
def french(swept=0):
    changes = {"runs": 4, "sweep": SWEEPS[swept], "protocol.max_epochs": 150}
    return run_study(Study(load_experiment("french-1991").only(["k0", "k2"]).changed(changes)))


def layers(chart, kind, panel=0):
    return [layer for layer in chart.panels[panel].layers if isinstance(layer, kind)]


def pickable(chart):
    return [points for points in layers(chart, Points) if points.runs is not None]


def frame(chart):
    columns, rows = chart.table()
    return pd.DataFrame(list(rows), columns=columns)


def test_a_measure_shows_means_runs_published_values_and_caps():
    study = french()
    chart = measure_chart(study, CYCLES)
    means = [study.values(variant, CYCLES).mean() for variant in (0, 1)]
    assert [one.y[0] for one in layers(chart, Points) if one.low is not None] == means
    assert frame(chart)["mean"].tolist() == means
    hollow = [one for one in layers(chart, Points) if one.hollow and len(one.y)]
    assert [one.y[0] for one in hollow if one.marker == "diamond"] == [330, 53]
    medians = [np.median(study.values(variant, CYCLES)) for variant in (0, 1)]
    assert [one.y[0] for one in hollow if one.marker == "square"] == medians
    for variant, points in enumerate(pickable(chart)):
        assert (points.variant, points.runs.tolist()) == (variant, [1, 2, 3, 4])
        assert points.y.tolist() == study.values(variant, CYCLES).tolist()
    counts = [f"{study.values(variant, 'old_capped').sum():.0f}" for variant in (0, 1)]
    notes = [text.text for text in layers(chart, Text)]
    assert notes[:3] == ["Never learned the old items (of 4 runs)", *counts]


def test_one_swept_setting_gives_lines_in_its_order():
    study = french(1)
    lines = layers(measure_chart(study, "overlap"), Line)
    assert [line.label for line in lines] == ["Plain", "Sharpened, 2 nodes"]
    assert lines[1].y.tolist() == [study.values(n, "overlap").mean() for n in (4, 5, 3)]


def test_two_swept_settings_give_a_heat_map_for_each_condition():
    chart = measure_chart(french(2), "overlap")
    for panel, condition in enumerate(["k0", "k2"]):
        rows = frame(chart).query(f"condition == '{condition}'")
        expected = rows.pivot(index=RATE, columns=HIDDEN, values="mean")
        assert np.array_equal(layers(chart, Image, panel)[0].values, expected)
    assert (chart.panels[0].x.label, chart.panels[0].y.label) == ("Hidden units", "Learning rate")


def test_differences_are_run_for_run_against_the_chosen_baseline():
    study = french()
    chart = difference_chart(study, "overlap", "k2")
    gaps = study.values(0, "overlap") - study.values(1, "overlap")
    assert [points.y.tolist() for points in pickable(chart)] == [gaps.tolist()]
    assert frame(chart).difference.tolist() == [gaps.mean()]


def test_overlaid_points_lead_back_to_their_runs():
    studies = [LabelledStudy("Before", french()), LabelledStudy("After", french(1))]
    for chart in measure_chart(studies, CYCLES), scatter_chart(studies, "overlap", CYCLES):
        assert len(pickable(chart)) == 8
        for points in pickable(chart):
            entry = entries_of(studies)[points.variant]
            assert points.y.tolist() == entry.study.values(entry.place, CYCLES).tolist()
        assert frame(chart).study.unique().tolist() == ["Before", "After"]


def test_phases_are_equally_wide_and_curves_end_at_the_items_mean():
    chart = curves_chart(french(), "error")
    spans = layers(chart, Span)
    assert [span.stop - span.start for span in spans] == [1] * 5
    assert (spans[0].title, spans[-1].title) == ("Learn old", "Relearn")
    line = layers(chart, Line)[1]
    assert (np.diff(line.x) >= 0).all()
    assert line.y[-1] == pytest.approx(french().records(1).errors[:, -1, :11].mean(), rel=1e-5)
    rows = frame(chart).query("condition == 'k2' and measure == 'old_error'")
    assert rows["mean"].tolist() == line.y.tolist()


def test_arrivals_are_spaced_evenly_and_epochs_logarithmically():
    experiment = load_experiment("gray-wiles-1996").only(["error-8"]).changed({"runs": 1})
    chart = curves_chart(run_study(Study(experiment)))
    rows = frame(chart).query("measure == 'first_batch_accuracy'")
    rows = rows.assign(x=layers(chart, Line)[0].x)
    first, stream = (rows[rows.phase == name] for name in ("first_batch", "stream"))
    assert np.allclose(first.x, np.log1p(first.step) / np.log1p(first.step.max()))
    assert np.allclose(stream.x, 1 + stream.step / 208)


@pytest.mark.parametrize("swept", range(3))
def test_charts_cope_with_no_runs_and_with_one(swept):
    study = Study(french(swept).experiment)
    assert standard_charts(study) == []
    assert measure_chart(study, CYCLES).caption == "No run has finished yet."
    study.add(1, french(swept).records(1).select(np.array([0])))
    charts = standard_charts(study)
    names = {chart.name for chart in charts}
    assert names >= {CYCLES, "overlap", "curves-error", f"scatter-{CYCLES}-against-overlap"}
    assert f"difference-{CYCLES}" not in names
    for chart in charts:
        assert np.isfinite([(panel.x.limits, panel.y.limits) for panel in chart.panels]).all()
        assert len(frame(chart))


def test_many_runs_are_thinned_but_all_count_in_the_mean():
    study = Study(french().experiment.changed({"runs": 2000}))
    many = french().records(0).select(np.repeat(range(4), 500))
    study.add(0, replace(many, runs=np.arange(1, 2001)))
    chart = measure_chart(study, "overlap")
    assert len(pickable(chart)[0].x) == 200
    mean = next(one.y[0] for one in layers(chart, Points) if one.low is not None)
    assert mean == pytest.approx(french().values(0, "overlap").mean())


def test_a_misspelt_measure_is_named():
    with pytest.raises(ForgetlabError, match="Did you mean 'overlap'"):
        measure_chart(french(), "overlapp")
