"""A sweep that belongs to one condition, and lists of a given similarity."""

import numpy as np
import pytest

import forgetlab
from forgetlab_engine.charts.chart import Band, Line
from forgetlab_engine.errors import SettingError
from forgetlab_engine.experiment import Experiment
from forgetlab_engine.experiment.files import load_experiment, save_experiment
from forgetlab_engine.patterns.random_associations import RandomAssociations
from forgetlab_engine.playback.replays import watching
from forgetlab_engine.randomness import Streams
from forgetlab_engine.results.study_charts import difference_chart, measure_chart, standard_charts
from forgetlab_engine.study.entries import baseline_pairs
from forgetlab_engine.tables.methods import methods_paragraph

SIZE, MEASURE = "rehearsal.size", "retention_error"
REHEARSED = {"rehearsal": {"kind": "recency"}, "sweep": {"rehearsal": {"size": [2, 4, 6]}}}
EXPERIMENT = Experiment.parse(
    {"runs": 5, "protocol": {"max_epochs": 40}, "conditions": {"plain": {}, "kept": REHEARSED}}
)


def layers(chart, kind):
    return [layer for layer in chart.panels[0].layers if isinstance(layer, kind)]


def test_the_others_run_once_and_are_drawn_level():
    study = forgetlab.run(EXPERIMENT, workers=1).study
    assert study.finished == 20
    chart, plain = measure_chart(study, MEASURE), study.estimate(0, MEASURE)
    (band,), (level, sloped) = layers(chart, Band), layers(chart, Line)
    assert ({*band.low}, {*level.y}, {*band.high}) == ({plain.low}, {plain.mean}, {plain.high})
    assert list(sloped.x) == [2, 4, 6]
    gains = [np.mean(study.values(n, MEASURE) - study.values(0, MEASURE)) for n in (1, 2, 3)]
    for baseline, sign in ("plain", 1), ("kept", -1):
        (line,) = layers(difference_chart(study, MEASURE, baseline), Line)
        assert sign * line.y == pytest.approx(gains)
    assert "took the values 2, 4 and 6" in methods_paragraph(study)


@pytest.mark.parametrize("key", ["sweep.model.momentum", "conditions.plain.sweep.model.momentum"])
def test_it_goes_with_another_sweep(key, tmp_path):
    experiment = EXPERIMENT.changed({key: [0.1, 0.5], "runs": 2})
    study, variants = forgetlab.run(experiment, workers=1).study, experiment.variants
    pairs = [(variants[a].swept, variants[b].swept) for a, b in baseline_pairs(study)]
    assert len(pairs) == 6
    assert all(a.get(k, b[k]) == b[k] for a, b in pairs for k in b)
    assert all(list(chart.table().rows) for chart in standard_charts(study))
    assert difference_chart(study, MEASURE, "kept").panels
    save_experiment(experiment, tmp_path / "a.toml")
    assert load_experiment(tmp_path / "a.toml") == experiment
    assert watching(experiment, variants[-1], 1).watched()[1].setup == variants[-1].setup


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({f"sweep.{SIZE}": [1, 2]}, "already swept"),
        ({f"conditions.kept.sweep.{SIZE}": [2, 2]}, r"kept\.sweep\.rehearsal\.size: has a value"),
        ({f"conditions.kept.sweep.{SIZE}": 2}, "needs a list"),
        ({f"conditions.kept.sweep.{SIZE}": range(10**9)}, "limit"),
        ({"conditions.plain.sweep.model.penalty_strength": [1, 2]}, "would change nothing"),
    ],
)
def test_a_bad_one_is_refused(changes, message):
    with pytest.raises(SettingError, match=message):
        EXPERIMENT.changed(changes)


@pytest.mark.parametrize("similarity", [0, 0.3, 0.75, 1])
def test_similarity_is_the_correlation_of_partners(similarity):
    size = {"lists": (200, 200), "inputs": 50, "outputs": 50}
    plain = RandomAssociations(**size).build(Streams(3, 1))
    made = RandomAssociations(
        **size, input_similarity=similarity, target_similarity=1 - similarity
    ).build(Streams(3, 1))
    for rows, wanted in (made.inputs, similarity), (made.targets, 1 - similarity):
        assert np.corrcoef(rows.reshape(2, -1))[0, 1] == pytest.approx(wanted, abs=0.05)
    assert np.array_equal(made.inputs[:200], plain.inputs[:200])


@pytest.mark.parametrize("similarity", [0.2, 0.6, 1])
def test_crowded_lists_keep_distinct_inputs(similarity):
    source = RandomAssociations(lists=(4, 6, 3), inputs=4, input_similarity=similarity)
    for run in range(1, 30):
        made = source.build(Streams(1, run))
        assert made.inputs.any(axis=1).all()
        assert [len(np.unique(made.inputs[made.in_list(n)], axis=0)) for n in range(3)] == [4, 6, 3]
