"""A network that passes over silent inputs must learn as one that updates every weight."""

import numpy as np
import pytest

from forgetlab_engine.experiment.files import load_experiment
from forgetlab_engine.models.network.architecture import Architecture
from forgetlab_engine.models.network.backprop import Backprop
from forgetlab_engine.models.network.network import Network
from forgetlab_engine.simulation import Simulation
from oracles.network import PlainNetwork

STEERING = {"sharpened_nodes": 1, "context_bias": 0.5}
ORDER = np.random.default_rng(1).integers(12, size=(1, 60))


def prepared(sizes=(21, 9, 5), late=(), skips_silent=True, **settings):
    random = np.random.default_rng(0)
    network = Network(Backprop(**settings), Architecture(sizes, late), skips_silent=skips_silent)
    for layer in network.weights():
        layer[:] = random.uniform(-0.5, 0.5, layer.shape)
    inputs = random.uniform(-1, 1, (12, sizes[0])) * (random.random((12, sizes[0])) < 0.15)
    inputs[0], inputs[1] = 0, 1
    return network, inputs, random.random((12, sizes[-1]))


@pytest.mark.parametrize(
    "case",
    [
        {},
        {"sizes": (8, 8, 8)},
        {"sizes": (130, 70, 9, 3), "late": (0, 7)},
        {"momentum": 0.0},
        STEERING,
        STEERING | {"sharpening_uses_momentum": False},
    ],
    ids=str,
)
def test_it_learns_and_answers_like_numpy(case):
    network, inputs, targets = prepared(**case)
    oracle = PlainNetwork(network.weights(), network.settings, network.architecture.late)
    network.train(inputs, targets, ORDER, 0, 0.0)
    for row in ORDER[0]:
        oracle.present(inputs[row], targets[row])
    for found, expected in zip(network.weights(), oracle.layers, strict=True):
        np.testing.assert_allclose(found, expected, 0, 1e-4)
    np.testing.assert_allclose(network.respond(inputs), oracle.respond(inputs), 0, 1e-4)


def test_a_new_momentum_a_new_task_and_a_run_saved_without_a_backlog():
    (ours, *patterns), (plain, *_) = prepared(), prepared(skips_silent=False)
    for event in (
        lambda network: network.adopt(Backprop(momentum=0.3)),
        lambda network: network.begin_task(),
        lambda network: network.restore(plain.snapshot()),
    ):
        for network in ours, plain:
            network.train(*patterns, ORDER, 0, 0.0)
        for network in ours, plain:
            event(network)
            network.train(*patterns, ORDER, 0, 0.0)
        np.testing.assert_allclose(ours.weights()[0], plain.weights()[0], 0, 1e-4)


def test_watching_rewinding_and_splitting_change_no_bit():
    (whole, *patterns), (watched, *_) = prepared(), prepared()
    whole.train(*patterns, ORDER, 0, 0.0)
    for piece in np.split(ORDER, 20, axis=1):
        watched.weights(), watched.respond(patterns[0])
        before = watched.snapshot()
        watched.train(*patterns, ORDER, 0, 0.0)
        watched.restore(before)
        watched.train(*patterns, piece, 0, 0.0)
    np.testing.assert_equal(watched.snapshot(), whole.snapshot())


@pytest.mark.parametrize(("name", "skips"), [("past-tense", True), ("gray-wiles-1996", False)])
def test_only_wide_and_mostly_silent_inputs_are_passed_over(name, skips):
    assert ("backlog" in Simulation(load_experiment(name).base, 1, 1).model.state) == skips
