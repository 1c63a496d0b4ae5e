"""The model with two memories, and the protocol of days and nights."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_equal

from forgetlab_engine.errors import SettingError
from forgetlab_engine.experiment import Experiment
from forgetlab_engine.experiment.files import load_experiment
from forgetlab_engine.models.network.network import Network
from forgetlab_engine.simulation import Moment, Simulation, Stopped
from oracles.small import all_weights, finished, readings_of, simulation_of

CAPITALS = load_experiment("two-memories").only(["intact"])
BITS = Experiment.parse(
    {
        "patterns": {"lists": [12], "inputs": 20, "outputs": 8},
        "model": {"kind": "two-memories"},
        "protocol": {"kind": "days"},
    }
)


def test_the_network_learns_what_the_store_recalls_and_never_the_true_target(monkeypatch):
    run, taught = simulation_of(BITS.changed({"model.noise": 0.4})), []
    train = Network.train

    def spy(network, inputs, targets, orders, *rest):
        echo = run.model.store.cues(inputs.astype(float)) @ run.model.state["store"]
        for row in orders.ravel():
            (item,) = np.flatnonzero((run.patterns.inputs == inputs[row]).all(axis=1))
            assert_equal(targets[row], echo[row, :-1] > 0)
            taught.append((targets[row] == run.patterns.targets[item]).all())
        return train(network, inputs, targets, orders, *rest)

    monkeypatch.setattr(Network, "train", spy)
    run.run_until()
    assert len(taught) == 12 * 30 == readings_of(run)["replays"]
    assert 0 < sum(taught) < len(taught)


def test_targets_reach_the_network_only_through_the_store():
    """Opposite targets leave the same network, once the store's contents are made the same."""
    first, second = simulation_of(BITS), simulation_of(BITS)
    untrained = all_weights(first.model)
    for inputs, target in zip(first.learner.inputs, first.learner.desired, strict=True):
        first.model.learn(inputs, target)
        second.model.learn(inputs, 1 - target)
    assert_equal(all_weights(first.model), untrained)
    second.model.state["store"][:] = first.model.state["store"]
    first.model.rest()
    second.model.rest()
    assert_equal(all_weights(first.model), all_weights(second.model))
    assert (all_weights(first.model) != untrained).any()


def test_a_trace_fades_and_is_replayed_in_proportion():
    run = simulation_of(
        BITS.changed({"model.noise": 0, "model.fading": 0.5, "model.replays": 3000})
    )
    model, (inputs, targets) = run.model, run.learner.rows(np.arange(2))
    model.learn(inputs[0], targets[0])
    model.rest()
    assert_allclose(model.store.echo(inputs[:1])[0, :-1], 0.5 * (2 * targets[0] - 1))
    model.learn(inputs[1], targets[1])
    model.rest()
    strengths = np.abs(model.store.echo(inputs)).min(axis=1)
    assert strengths[0] < 0.7 * strengths[1]
    assert_allclose(model.replays_of(inputs, targets), 3000 * strengths / strengths.sum(), atol=130)


def test_a_cue_is_dropped_when_its_trace_has_faded():
    # A trace of 1/32 is the first below 0.05, and one item comes each day.
    quiet = {"model.fading": 0.5, "model.noise": 0, "model.units": 2000, "model.winners": 1}
    assert readings_of(finished(BITS.changed(quiet)))["stored_cues"] == 5


def test_a_lesion_at_test_changes_answers_and_not_learning():
    intact, lesioned = finished(CAPITALS), finished(CAPITALS.changed({"model.lesion": "tests"}))
    assert_equal(intact.model.snapshot(), lesioned.model.snapshot())
    inputs = lesioned.learner.inputs
    answers = lesioned.model.respond(inputs).argmax(axis=1)
    assert_equal(answers, lesioned.model.network.respond(inputs).argmax(axis=1))
    assert (answers != intact.model.respond(inputs).argmax(axis=1)).any()


def test_a_lesion_by_hand_leaves_what_the_set_one_shows_and_stops_learning():
    act = {"phase": "days", "step": 20, "change": {"model.lesion": "complete"}}
    by_hand = simulation_of(CAPITALS.changed({"interventions": [act]}))
    tested = simulation_of(CAPITALS.changed({"model.lesion": "tests"}))
    tested.run_until(Moment(0, 20))
    by_hand.run_until(Moment(0, 10))
    before, intact = by_hand.snapshot(), by_hand.scores().correct
    by_hand.run_until()
    assert_equal(all_weights(by_hand.model), all_weights(tested.model))
    assert_equal(by_hand.scores().correct, tested.scores().correct)
    by_hand.restore(before)
    assert_equal(by_hand.scores().correct, intact)


def test_a_long_night_can_be_stopped_and_gone_through_again():
    experiment = CAPITALS.changed({"model.replays": 1000, "protocol.items_per_day": 32})
    polls = iter(range(1, 10**6))
    setup = experiment.variants[0].setup
    run = Simulation(setup, experiment.seed, 1, lambda: next(polls) == 4)
    with pytest.raises(Stopped):
        run.run_until()
    run.run_until()
    assert_equal(run.model.snapshot(), finished(experiment).model.snapshot())


def test_ages_are_counted_from_the_last_night():
    run = finished(CAPITALS.changed({"model.lesion": "tests", "protocol.items_per_day": 5}))
    # Thirteen days, of which the last has four items.
    correct, found = run.scores().correct[run.plan.order], readings_of(run)
    expected = {"recent": (55, 64), "remote": (0, 30), "age_3_4": (45, 55), "age_9_16": (0, 25)}
    for name, (start, stop) in expected.items():
        assert found[name] == pytest.approx(correct[start:stop].mean())


def test_a_single_day_is_refused():
    with pytest.raises(SettingError, match="would all be of one age"):
        BITS.changed({"protocol.items_per_day": 12})
