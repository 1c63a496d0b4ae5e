"""Penalties, and the other options of the backpropagation network, in whole runs."""

from contextlib import suppress
from dataclasses import replace
from itertools import count

import pytest
from numpy.testing import assert_allclose, assert_equal

from forgetlab_engine.errors import DivergenceError, SettingError
from forgetlab_engine.experiment import Experiment
from forgetlab_engine.experiment.files import load_experiment
from forgetlab_engine.experiment.published import paper_named
from forgetlab_engine.simulation import Moment, Simulation, Stopped
from forgetlab_engine.storage.archive import SavedResult, load_result, save_result
from forgetlab_engine.views.watcher import Watcher
from oracles.network import PlainNetwork
from oracles.small import (
    GENERAL_VIEWS,
    RELEARNING,
    SEQUENCE,
    STREAM,
    all_weights,
    finished,
    readings_of,
    simulation_of,
)

PROTOCOLS = {
    "sequence": SEQUENCE.changed({"protocol.savings_cycles": 20}),
    "relearning": RELEARNING,
    "each": RELEARNING.changed({"protocol.probe": "each"}),
    "stream": STREAM,
}
DIGITS = Experiment.parse(
    {
        "patterns": {"kind": "digits"},
        "model": {"hidden_units": 20, "learning_rate": 0.005, "loss": "softmax"},
        "protocol": {"kind": "sequence", "max_epochs": 4},
        "scoring": {"rule": "best-match"},
    }
)
every_penalty = pytest.mark.parametrize("penalty", ["ewc", "si"])
every_protocol = pytest.mark.parametrize("protocol", PROTOCOLS)


def with_model(experiment, changes):
    return experiment.changed({f"model.{key}": value for key, value in changes.items()})


def penalised(protocol, penalty, strength=0.2):
    return with_model(PROTOCOLS[protocol], {"penalty": penalty, "penalty_strength": strength})


def outcome(run):
    return readings_of(run), run.state.curves, run.model.state


def advance(watcher, share):
    watcher.seek(share * watcher.playback.axis.length)
    while watcher.frame([]).busy:
        pass


@pytest.mark.parametrize(
    ("protocol", "ends"),
    [
        ("sequence", ["learn_a", "learn_b", "learn_c"]),
        ("relearning", ["overtrain", "overtrain_new", "relearn"]),
        ("stream", ["first_batch", "stream"]),
    ],
)
def test_each_task_ends_once_with_its_own_items_and_teaching_by_hand_is_none(protocol, ends):
    experiment = penalised(protocol, "ewc")
    first = simulation_of(experiment)
    act = {"phase": ends[0], "step": 1, "teach": first.patterns.names[0], "cycles": 2}
    run, ended = simulation_of(experiment.changed({"interventions": [act]})), []
    run.model.end_task = lambda inputs, targets, poll: ended.append(
        (run.segments[run.state.segment].phase.name, inputs)
    )
    run.run_until()
    items = {phase.name: phase.items for phase in run.phases}
    assert_equal(ended, [(name, run.learner.inputs[items[name]]) for name in ends])


@every_penalty
@every_protocol
def test_a_penalty_changes_a_run_only_if_it_has_strength(protocol, penalty):
    plain = all_weights(finished(PROTOCOLS[protocol]).model)
    # The two executors round differently.
    assert_allclose(all_weights(finished(penalised(protocol, penalty, 0)).model), plain, atol=1e-4)
    assert abs(all_weights(finished(penalised(protocol, penalty)).model) - plain).max() > 1e-3


@every_penalty
@every_protocol
@pytest.mark.parametrize("period", [1, 2, 5])
def test_stopping_anywhere_changes_nothing(protocol, penalty, period):
    experiment, polls, stopped = penalised(protocol, penalty), count(1), set()

    def should_stop():
        # Once at each place, or a probe, which starts again, would never end.
        place = run.moment, *((one.done, one.task_ended) for one in run.state.progress.values())
        if next(polls) % period or place in stopped:
            return False
        stopped.add(place)
        return True

    run = Simulation(experiment.variants[0].setup, experiment.seed, 1, should_stop)
    while not run.finished:
        with suppress(Stopped):
            run.run_until()
    assert stopped
    assert_equal(outcome(run), outcome(finished(experiment)))


@every_penalty
@every_protocol
def test_a_run_rewinds_and_is_saved_exactly(protocol, penalty, tmp_path):
    experiment, first, second = penalised(protocol, penalty), Watcher(), Watcher()
    first.load(experiment)
    for share in 1, 0.1, 0.7:
        advance(first, share)
    save_result(SavedResult(experiment, watch=first.playback.paused()), tmp_path / "a.forgetlab")
    saved = load_result(tmp_path / "a.forgetlab")
    second.load(saved.experiment, paused=saved.watch)
    advance(second, 1)
    assert_equal(outcome(second.playback.runs[0].run), outcome(finished(experiment)))


@every_penalty
def test_a_probe_leaves_no_trace_and_meets_the_same_penalty_as_real_relearning(penalty):
    run = simulation_of(penalised("relearning", penalty))
    run.run_until(Moment(len(run.segments) - 1))
    before, relearn = run.model.snapshot(), run.phases[-1]
    probed, from_scratch = run.try_phase(relearn), run.try_phase(relearn, untrained=True)
    assert_equal(run.model.state, before)
    run.run_until()
    assert probed.epochs == readings_of(run)["relearn_cycles"]
    assert from_scratch == simulation_of(RELEARNING).try_phase(relearn)


@pytest.mark.parametrize(
    ("changes", "key", "words"),
    [
        ({"activation": "relu", "sharpened_nodes": 1}, "sharpened_nodes", "logistic"),
        ({"activation": "tanh", "context_bias": 0.5}, "context_bias", "logistic"),
        ({"hidden_layers": 2, "code_layer": 3}, "code_layer", "no hidden layer 3"),
        ({"hidden_layers": 4}, "hidden_layers", "3"),
        ({"loss": "softmax", "target_margin": 0.1}, "target_margin", "sum to 1"),
        ({"loss": "softmax"}, "loss", "the targets of A"),
    ],
)
def test_options_that_have_no_meaning_together_are_refused(changes, key, words):
    with pytest.raises(SettingError, match=words) as refusal:
        with_model(SEQUENCE, changes)
    assert refusal.value.key == f"model.{key}"


@pytest.mark.parametrize(
    "sections",
    [
        {"patterns": {"lists": [5]}},
        {"protocol": {"kind": "storage"}},
        {"patterns": {"kind": "six-types"}, "protocol": {"kind": "categories"}},
    ],
)
def test_a_penalty_is_refused_for_a_single_task(sections):
    Experiment.parse(sections)
    with pytest.raises(SettingError, match="single task"):
        Experiment.parse(sections | {"model": {"penalty": "si"}})


@pytest.mark.parametrize("activation", ["tanh", "relu"])
def test_a_deep_network_learns_from_its_initial_weights_and_is_drawn(activation):
    deep = {"activation": activation, "hidden_layers": 3, "code_layer": 2}
    watcher = Watcher()
    watcher.load(with_model(DIGITS, deep))
    advance(watcher, 1)
    charts = watcher.frame(GENERAL_VIEWS, selected=1).charts
    assert not [name for name, chart in charts.items() if not chart.panels]
    readings = readings_of(watcher.playback.runs[0].run)
    assert readings["first_learning"] > 0.8
    assert 0 < readings["overlap"] < 1
    assert 0 < readings["similarity"] < 1


@pytest.mark.parametrize("activation", ["tanh", "relu"])
def test_initial_weights_keep_a_signal_alive_through_wide_layers(activation):
    wide = {"activation": activation, "hidden_layers": 3, "hidden_units": 300}
    run = simulation_of(with_model(DIGITS, wide))
    oracle = PlainNetwork(run.model.weights(), run.setup.model)
    _, first, _, last, _ = oracle.activations(run.learner.inputs[:50])
    assert 0.5 < last.std() / first.std() < 2


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"activation": "relu", "learning_rate": 1e4}, "learning rate"),
        ({"activation": "relu", "penalty": "ewc", "penalty_strength": 1e9}, "penalty strength"),
    ],
)
def test_divergence_is_reported(changes, words):
    with pytest.raises(DivergenceError, match=words):
        finished(with_model(DIGITS, changes))


@pytest.mark.parametrize(
    "preset", ["french-1991", "gray-wiles-1996", "mccloskey-cohen-abac", "robins-1995"]
)
@pytest.mark.parametrize(
    "change",
    [{"hidden_layers": 2}, {"activation": "tanh"}, {"loss": "cross-entropy"}, {"penalty": "ewc"}],
)
def test_published_values_are_withheld_for_another_network(preset, change):
    experiment = load_experiment(preset)
    paper = paper_named(experiment.paper)
    setup = next(one.setup for one in experiment.variants if paper.values_for(one.setup))
    assert paper.values_for(replace(setup, model=setup.model.model_copy(update=change))) == {}
