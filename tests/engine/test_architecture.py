"""Layer widths, no hidden layer and late inputs, from settings to views and files."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_equal

from forgetlab_engine.charts.chart import Links, Points
from forgetlab_engine.errors import SettingError
from forgetlab_engine.experiment import Experiment
from forgetlab_engine.models.network.architecture import late_units
from forgetlab_engine.simulation import Simulation
from forgetlab_engine.storage.archive import SavedResult, load_result, save_result
from forgetlab_engine.storage.weights import activations_of
from forgetlab_engine.tables.methods import methods_paragraph
from forgetlab_engine.views.watcher import Watcher
from oracles.network import logistic
from oracles.small import GENERAL_VIEWS
from science.studies import completed

DELTA = {"hidden_layers": 0}
# The vowel is the middle slot of three, each of six units.
LATE = {"layer_widths": [5, 7], "late_inputs": "vowel"}
SHAPES = [DELTA, LATE, {"late_inputs": 2}, LATE | {"join_layer": 3, "layer_widths": [40, 30]}]


def experiment_with(model, **more):
    patterns = {"kind": "syllables", "lists": [30, 30]}
    protocol = {"kind": "sequence", "max_epochs": 20}
    return Experiment.parse(
        {"patterns": patterns, "model": model, "protocol": protocol, "runs": 2, **more}
    )


def trained(model):
    run = Simulation(experiment_with(model).variants[0].setup, 1, 1)
    run.run_until()
    return run


def seek(watcher, share):
    watcher.seek(share * watcher.playback.axis.length)
    while watcher.frame([]).busy:
        pass
    return watcher


def watching(model, share):
    watcher = Watcher()
    watcher.load(experiment_with(model))
    return seek(watcher, share)


def test_equal_widths_are_the_same_network_as_a_number_of_layers():
    counted = trained({"hidden_layers": 2, "hidden_units": 9})
    assert_equal(trained({"layer_widths": [9, 9]}).model.state, counted.model.state)


def test_settings_of_hidden_layers_have_no_effect_without_one():
    idle = {"sharpened_nodes": 99, "context_bias": 0.5, "activation": "relu", "late_inputs": "x"}
    run = trained(DELTA | idle)
    assert_equal(run.model.state, trained(DELTA).model.state)
    assert_equal(run.model.codes(run.learner.inputs), run.learner.inputs)
    assert list(activations_of(run)) == ["output"]


def test_a_column_joins_late_with_all_its_slots():
    patterns = experiment_with({}).base.sample
    onset, vowel, coda = patterns.input_slots
    renamed = replace(patterns, input_slots=(onset, vowel, coda._replace(name="vowel")))
    assert late_units("vowel", renamed) == late_units("coda, vowel", patterns) == (*range(6, 18),)


def test_exported_weights_give_the_exported_activations():
    run = trained(LATE)
    saved, inputs = run.model.stored(), run.learner.inputs
    late = saved["late_inputs"] - 1
    assert late.tolist() == list(range(6, 12))
    first = logistic(np.delete(inputs, late, axis=1) @ saved["weights_1"] + saved["biases_1"])
    net = first @ saved["weights_2"] + inputs[:, late] @ saved["late_weights_2"]
    second = logistic(net + saved["biases_2"])
    output = logistic(second @ saved["weights_3"] + saved["biases_3"])
    for found, expected in zip(activations_of(run).values(), [first, second, output], strict=True):
        assert_allclose(found, expected, atol=1e-5)


@pytest.mark.parametrize(
    ("model", "key", "words"),
    [
        ({"late_inputs": "vowl"}, "late_inputs", "'vowel'"),
        ({"late_inputs": 18}, "late_inputs", "leaves none"),
        ({"late_inputs": "onset, vowel, coda"}, "late_inputs", "leaves none"),
        ({"late_inputs": -1}, "late_inputs", "whole number"),
        ({"late_inputs": 2, "join_layer": 3}, "join_layer", "outputs are layer 2"),
        ({"layer_widths": [4, 0]}, "layer_widths", "1"),
        ({"layer_widths": [9, 2], "code_layer": 2, "sharpened_nodes": 3}, "sharpened_nodes", "2"),
    ],
)
def test_a_shape_that_cannot_be_built_is_refused(model, key, words):
    with pytest.raises(SettingError, match=rf"model\.{key}.*{words}"):
        experiment_with(model)


@pytest.mark.parametrize(
    ("model", "key", "values"),
    [
        (DELTA, "hidden_units", [4, 5]),
        (DELTA, "sharpened_nodes", [0, 1]),
        (LATE, "hidden_layers", [1, 2]),
        ({}, "join_layer", [2, 3]),
    ],
)
def test_a_setting_that_does_not_apply_cannot_be_swept(model, key, values):
    with pytest.raises(SettingError, match="applies only when"):
        experiment_with(model, sweep={f"model.{key}": values})


def test_the_methods_paragraph_describes_the_layers_that_were_used():
    delta, late = (methods_paragraph(completed(experiment_with(one))) for one in (DELTA, LATE))
    assert "delta rule" in delta and "hidden layers of 5 and 7 units" in late
    assert "18 input units, 6 passed" in late and "hidden layer 2" in late
    assert "hidden units" not in delta + late


@pytest.mark.parametrize("model", SHAPES)
def test_every_view_draws_and_a_paused_run_resumes_exactly(model, tmp_path):
    watcher, resumed = watching(model, 0.6), Watcher()
    for chart in watcher.frame(GENERAL_VIEWS, selected=0).charts.values():
        columns, rows = chart.table()
        assert chart.panels and all(len(row) == len(columns) for row in rows)
    path = tmp_path / "paused.forgetlab"
    save_result(SavedResult(experiment_with(model), watch=watcher.playback.paused()), path)
    saved = load_result(path)
    resumed.load(saved.experiment, paused=saved.watch)
    assert_equal(*(seek(one, 1).playback.runs[0].run.model.state for one in (watcher, resumed)))


def test_the_network_view_joins_late_inputs_to_their_layer():
    chart = watching(LATE, 1).frame(["network"], selected=0).charts["network"]
    layers = chart.panels[0].layers
    circles = [one for one in layers if isinstance(one, Points) and len(one.x)]
    assert [(one.x[0], len(one.x)) for one in circles[:4]] == [(0, 12), (1, 5), (1, 6), (2, 7)]
    links = [one for one in layers if isinstance(one, Links)]
    ends = {end for one in links for end in zip(one.x.flat, one.y.flat, strict=True)}
    assert ends <= {unit for one in circles for unit in zip(one.x, one.y, strict=True)}
    assert {(1, y) for y in circles[2].y} <= ends
    senders = dict.fromkeys(row[2] for row in chart.table().rows if row[1] == 2)
    assert list(senders) == [1, 2, 3, 4, 5, *(f"input {n}" for n in range(7, 13)), "bias"]
