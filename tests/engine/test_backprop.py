from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from forgetlab_engine.models.network.architecture import Architecture
from forgetlab_engine.models.network.backprop import Backprop
from forgetlab_engine.models.network.network import Network
from oracles.network import PlainNetwork

# Widths on either side of the kernel's blocks of 8.
widths = st.sampled_from([1, 2, 3, 8, 15, 16, 17, 33])
TOLERANCES = {"single": 1e-4, "double": 1e-11}


def random_network(sizes, seed, **settings):
    random, network = (
        np.random.default_rng(seed),
        Network(Backprop(**settings), Architecture(sizes)),
    )
    for layer in network.weights():
        layer[:] = random.uniform(-1, 1, layer.shape)
    return network, random.random((5, sizes[0])), random.random((5, sizes[-1]))


def assert_learns_like_the_oracle(network, inputs, targets):
    oracle = PlainNetwork(network.weights(), network.settings)
    orders = np.array([[0, 1, 2, 3, 4], [3, 1, 4, 0, 2], [2, 2, 0, 4, 1]])
    assert network.train(inputs, targets, orders, 0, 0.0) == (3, False)
    for row in orders.flat:
        oracle.present(inputs[row], targets[row])
    ours = [*network.weights(), network.codes(inputs), network.respond(inputs)]
    theirs = [*oracle.layers, oracle.activations(inputs)[1], oracle.respond(inputs)]
    for found, expected in zip(ours, theirs, strict=True):
        np.testing.assert_allclose(found, expected, 0, TOLERANCES[network.settings.precision])


@pytest.mark.parametrize("precision", TOLERANCES)
@given(sizes=st.lists(widths, min_size=3, max_size=5), seed=st.integers(0, 999))
def test_plain_learning_matches_numpy_at_any_size_and_depth(precision, sizes, seed):
    assert_learns_like_the_oracle(*random_network(tuple(sizes), seed, precision=precision))


@pytest.mark.parametrize("precision", TOLERANCES)
@pytest.mark.parametrize(("slope", "rate", "momentum"), list(product([True, False], repeat=3)))
@pytest.mark.parametrize(("sizes", "nodes"), [((8, 8, 8), 2), ((3, 19, 17), 17), ((5, 3, 1), 3)])
def test_sharpening_matches_numpy(precision, slope, rate, momentum, sizes, nodes):
    switches = {"slope": slope, "rate": rate, "momentum": momentum}
    settings = {f"sharpening_uses_{name}": on for name, on in switches.items()}
    assert_learns_like_the_oracle(
        *random_network(sizes, 1, precision=precision, sharpened_nodes=nodes, **settings)
    )


@pytest.mark.parametrize("precision", TOLERANCES)
@given(
    sizes=st.tuples(widths, widths, widths),
    switches=st.tuples(st.booleans(), st.booleans(), st.booleans()),
    nodes=st.integers(0, 1),
)
def test_context_biasing_matches_numpy(precision, sizes, switches, nodes):
    names = [f"sharpening_uses_{name}" for name in ("slope", "rate", "momentum")]
    settings = dict(zip(names, switches, strict=True), context_bias=0.5, sharpened_nodes=nodes)
    assert_learns_like_the_oracle(*random_network(sizes, 3, precision=precision, **settings))


def test_among_tied_units_the_earliest_are_sharpened():
    network = Network(Backprop(sharpened_nodes=17), Architecture((2, 20, 2)))
    network.learn(np.ones(2), np.full(2, 0.5))
    assert (network.codes(np.ones((1, 2)))[0] > 0.5).tolist() == [True] * 17 + [False] * 3


@pytest.mark.parametrize("sizes", [(3, 5, 2), (2, 17, 3), (3, 4, 3, 2)])
def test_a_step_follows_the_gradient_of_half_the_squared_error(sizes):
    network, inputs, targets = random_network(sizes, 2, precision="double", learning_rate=1)
    weights = network.planes["weights"]

    def loss(index, nudge):
        kept = weights[index]
        weights[index] += nudge
        gap = network.respond(inputs[:1]) - targets[0]
        weights[index] = kept
        return (gap**2).sum() / 2

    slopes = np.array([(loss(at, 1e-5) - loss(at, -1e-5)) / 2e-5 for at in range(len(weights))])
    before = weights.copy()
    network.learn(inputs[0], targets[0])
    assert np.abs(slopes).max() > 1e-3
    np.testing.assert_allclose(weights - before, -slopes, atol=1e-9)


@pytest.mark.parametrize("precision", TOLERANCES)
def test_mccloskey_and_cohens_printed_step(precision):
    """The worked example of McCloskey & Cohen (1989), pages 111 to 114."""
    inputs = np.array([[1.0, 0.0]])
    network = Network(
        Backprop(learning_rate=0.5, momentum=0.9, precision=precision), Architecture((2, 1, 2))
    )
    lower, upper = network.weights()
    lower[:, 0] = 1.93, -2.16, -0.11
    upper[:] = [2.07, -2.03], [-0.86, 0.83]
    lower_changes, upper_changes = network.state["changes_1"], network.state["changes_2"]
    upper_changes[0, 0] = 0.071
    # The paper rounds at every stage.
    assert network.codes(inputs)[0, 0] == pytest.approx(0.86, abs=0.006)
    assert network.respond(inputs)[0] == pytest.approx([0.71, 0.29], abs=0.006)
    network.learn(inputs[0], np.array([0.9, 0.1]))
    assert upper_changes[-1] / 0.5 == pytest.approx([0.039, -0.039], abs=0.002)
    assert lower_changes[-1, 0] / 0.5 == pytest.approx(0.019, abs=0.002)
    assert upper_changes[0, 0] == pytest.approx(0.081, abs=0.002)
    assert upper[0, 0] == pytest.approx(2.15, abs=0.006)


def test_the_single_precision_logistic_holds_over_its_whole_range():
    network = Network(Backprop(), Architecture((1, 1, 1)))
    network.weights()[0][0] = 1
    inputs = np.r_[np.linspace(-40, 40, 4001), -1e30, 1e30].astype(np.float32)[:, None]
    exact = 1 / (1 + np.exp(-inputs.astype(float).clip(-40, 40)))
    np.testing.assert_allclose(network.codes(inputs), exact, rtol=2e-6)


def test_training_stops_at_the_first_epoch_within_the_criterion():
    network, inputs, targets = random_network((6, 9, 2), 3, precision="double")
    oracle, epochs = PlainNetwork(network.weights(), network.settings), 0
    while np.abs(oracle.respond(inputs[:2]) - targets[:2]).max() > 0.03:
        epochs += 1
        for row in range(5):
            oracle.present(inputs[row], targets[row])
    orders = np.tile(np.arange(5), (5000, 1))
    assert network.train(inputs, targets, orders, 2, 0.03) == (epochs, True)


def test_rows_of_another_width_never_reach_the_kernel():
    with pytest.raises(ValueError, match="rows of 4 values"):
        Network(Backprop(), Architecture((4, 3, 2))).respond(np.zeros((2, 3)))
