"""Depth, kinds of unit, losses and penalties, in one network."""

from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_equal

from forgetlab_engine.models.network.architecture import Architecture
from forgetlab_engine.models.network.backprop import Backprop
from forgetlab_engine.models.network.batch.network import BatchNetwork
from forgetlab_engine.models.network.network import Network
from oracles.network import PlainNetwork, answers_and_chances

ACTIVATIONS, LOSSES = ["logistic", "tanh", "relu"], ["squared", "cross-entropy", "softmax"]
TOLERANCES = {"single": 1e-4, "double": 1e-10}
ORDERS = np.array([[0, 1, 2, 3], [3, 1, 0, 2]])
every_kind = pytest.mark.parametrize(("activation", "loss"), list(product(ACTIVATIONS, LOSSES)))
# Widths on either side of the kernel's blocks of 8.
widths = st.sampled_from([1, 2, 5, 15, 16, 17, 33])


def random_network(sizes, seed=0, late=(), **settings):
    settings = {"precision": "double", "learning_rate": 0.02, **settings}
    random = np.random.default_rng(seed)
    settings = Backprop(hidden_layers=len(sizes) - 2, **settings)
    executor = BatchNetwork if settings.needs_gradient else Network
    network = executor(settings, Architecture(sizes, late, settings.join_layer))
    for layer in network.weights():
        layer[:] = random.uniform(-1.5, 1.5, layer.shape) / len(layer) ** 0.5
        layer[-1] += 0.2
    if settings.needs_gradient:
        network.use(settings.modifiers())
    return network, random


def random_task(network, random):
    inputs, *_, outputs = network.architecture.sizes
    return random.random((4, inputs)), random.dirichlet(np.ones(outputs), 4)


def teach(network, random):
    inputs, targets = random_task(network, random)
    network.train(inputs, targets, ORDERS, 0, 0.0)
    return inputs, targets


def assert_learns_tasks_like_the_oracle(network, random):
    oracle = PlainNetwork(network.weights(), network.settings, network.architecture.late)
    tolerance = TOLERANCES[network.settings.precision]
    for _ in range(3):
        inputs, targets = teach(network, random)
        network.end_task(inputs, targets, lambda: None)
        for row in ORDERS.flat:
            oracle.present(inputs[row], targets[row])
        oracle.end_task(inputs)
    ours, theirs = [network.respond(inputs), *network.weights()], [oracle.respond(inputs)]
    theirs += oracle.layers
    if network.settings.penalty != "none":
        ours += network.by_layer(network.planes["importance"])
        theirs += oracle.importance
    for found, expected in zip(ours, theirs, strict=True):
        assert_allclose(found, expected, tolerance, tolerance)


def finite_differences(network, function):
    """Over the whole plane of weights, so the padding must have no slope either."""
    weights, slopes = network.planes["weights"], []
    real = np.zeros(len(weights))
    for layer in network.by_layer(real):
        layer[:] = 1
    for at, kept in enumerate(weights.copy()):
        values = []
        for nudge in 1e-6, -1e-6:
            weights[at] = kept + nudge * real[at]
            values.append(function())
        weights[at] = kept
        slopes.append((values[0] - values[1]) / 2e-6)
    return np.array(slopes)


def loss_of(network, row, target, loss):
    output = network.respond(row[None])[0]
    if loss == "squared":
        return ((output - target) ** 2).sum() / 2
    return -target @ np.log(output) - (0 if loss == "softmax" else (1 - target) @ np.log1p(-output))


@every_kind
@pytest.mark.parametrize("penalty", ["none", "ewc", "si"])
@pytest.mark.parametrize(
    ("sizes", "late"), [((3, 5, 4, 3, 3), ()), ((3, 3), ()), ((4, 5, 4, 3), (0, 2))]
)
def test_a_step_follows_the_gradient_of_the_loss_and_the_penalty(
    activation, loss, penalty, sizes, late
):
    kind = {"activation": activation, "loss": loss, "penalty": penalty, "penalty_strength": 3}
    network, random = random_network(sizes, late=late, momentum=0, learning_rate=0.1, **kind)
    network.end_task(*teach(network, random), lambda: None)
    inputs, targets = teach(network, random)
    # As for an item drawn by hand, the targets do not sum to 1.
    row, target, state = inputs[0], 0.8 * targets[0], network.planes

    def held():
        if penalty == "none":
            return 0.0
        factor = 3 / 2 if penalty == "ewc" else 3
        return factor * state["importance"] @ (state["weights"] - state["anchors"]) ** 2

    of_loss = finite_differences(network, lambda: loss_of(network, row, target, loss))
    of_penalty = finite_differences(network, held)
    assert abs(network.by_layer(of_loss)[0]).max() > 1e-6
    assert penalty == "none" or abs(of_penalty).max() > 1e-5
    before = state["weights"].copy()
    network.learn(row, target)
    assert_allclose((before - state["weights"]) / 0.1, of_loss + of_penalty, atol=1e-8)


@every_kind
@pytest.mark.parametrize(("sizes", "late"), [((2, 4, 3, 3), ()), ((2, 3), ()), ((2, 4, 3), (0,))])
def test_fisher_information_is_the_expected_square_of_the_likelihoods_slope(
    activation, loss, sizes, late
):
    network, random = random_network(
        sizes, late=late, activation=activation, loss=loss, penalty="ewc"
    )
    rows, expected = random.random((2, 2)), 0
    likelihood = "softmax" if loss == "softmax" else "cross-entropy"
    for row in rows:
        for answer, chance in answers_and_chances(network.respond(row[None])[0], loss):
            slopes = finite_differences(
                network, lambda row=row, answer=answer: loss_of(network, row, answer, likelihood)
            )
            expected += chance * slopes**2 / len(rows)
    network.end_task(rows, None, lambda: None)
    assert network.by_layer(expected)[0].max() > 1e-6
    assert_allclose(network.planes["importance"], expected, atol=1e-8)


@pytest.mark.parametrize("precision", TOLERANCES)
@pytest.mark.parametrize("penalty", ["none", "ewc", "si"])
@given(
    sizes=st.lists(widths, min_size=2, max_size=5),
    data=st.data(),
    activation=st.sampled_from(ACTIVATIONS),
    loss=st.sampled_from(LOSSES),
    seed=st.integers(0, 999),
)
def test_a_sequence_of_tasks_matches_numpy(precision, penalty, sizes, data, activation, loss, seed):
    if penalty == "ewc" and loss != "softmax":
        # The oracle goes through every pattern of bits.
        sizes[-1] = min(sizes[-1], 3)
    kind = {"activation": activation, "loss": loss, "penalty": penalty, "penalty_strength": 0.3}
    if len(sizes) > 2:
        late = data.draw(st.permutations(range(sizes[0])))[data.draw(st.integers(1, sizes[0])) :]
        kind |= {
            "late": tuple(sorted(late)),
            "join_layer": data.draw(st.integers(2, len(sizes) - 1)),
        }
    assert_learns_tasks_like_the_oracle(
        *random_network(tuple(sizes), seed, precision=precision, **kind)
    )


@pytest.mark.parametrize("code_layer", [1, 2, 3])
@pytest.mark.parametrize("penalty", ["none", "ewc", "si"])
@pytest.mark.parametrize("carried", [True, False])
@pytest.mark.parametrize(("late", "join_layer"), [((), 2), ((2, 3), 2), ((1,), 3), ((0, 3), 4)])
def test_any_layer_is_sharpened_and_biased_beside_a_penalty(
    code_layer, penalty, carried, late, join_layer
):
    methods = {"sharpened_nodes": 2, "context_bias": 0.5, "sharpening_uses_momentum": carried}
    methods |= {"late": late, "join_layer": join_layer}
    network, random = random_network(
        (4, 17, 6, 5, 3), code_layer=code_layer, penalty=penalty, loss="softmax", **methods
    )
    assert_learns_tasks_like_the_oracle(network, random)
    row = random.random((1, 4))
    code = network.activations(row)[code_layer - 1]
    assert_equal(network.codes(row), code)
    expected = [code[0].argsort()[::-1][: 2 * (layer == code_layer)] for layer in (1, 2, 3)]
    assert_equal(network.sharpened_units(row), expected)


@pytest.mark.parametrize("sizes", [(8, 3, 8), (8, 8, 2), (40, 24, 3), (40, 56, 24)])
def test_late_inputs_reach_the_outputs_past_a_layer_of_any_width(sizes):
    late = tuple(range(3, sizes[0]))
    assert_learns_tasks_like_the_oracle(*random_network(sizes, late=late, penalty="si"))


@pytest.mark.parametrize(
    ("activation", "shown"), [("tanh", lambda a: (1 + a) / 2), ("relu", lambda a: a / (1 + a))]
)
def test_hidden_units_are_shown_from_0_to_1(activation, shown):
    network, random = random_network((3, 6, 6, 2), activation=activation)
    rows = random.normal(0, 10, (20, 3))
    _, *hidden, outputs = PlainNetwork(network.weights(), network.settings).activations(rows)
    for found, expected in zip(
        network.activations(rows), [*map(shown, hidden), outputs], strict=True
    ):
        assert_allclose(found, expected, atol=1e-12)
        assert 0 <= found.min() < found.max() <= 1
    assert activation in network.activation_note.lower()


def test_a_softmax_holds_at_any_net_input():
    network, _ = random_network((1, 1, 17), loss="softmax", precision="single")
    for biases in np.linspace(-900, 900, 17), np.linspace(-900, -800, 17):
        network.weights()[1][:] = [np.zeros(17), biases]
        powers = np.exp(biases - biases.max())
        assert_allclose(network.respond(np.ones((1, 1)))[0], powers / powers.sum(), atol=1e-6)


def test_a_fisher_pass_can_be_stopped_between_pieces():
    network, random = random_network((3, 4, 3), penalty="ewc")
    rows, _ = teach(network, random)
    oracle, before = PlainNetwork(network.weights(), network.settings), network.snapshot()
    once = iter([None])
    with pytest.raises(StopIteration):
        network.end_task(rows, None, lambda: next(once))
    assert_equal(network.state, before)
    network.end_task(rows, None, lambda: None)
    ours = network.by_layer(network.planes["importance"])
    for found, expected in zip(ours, oracle.fisher_information(rows), strict=True):
        assert_allclose(found, expected)
