"""The backward pass and the update of the weights, as `backprop_kernel` states them."""

from typing import NamedTuple

from forgetlab_engine.kernels.compiler import inlined
from forgetlab_engine.kernels.lanes import (
    WIDTH,
    Lanes,
    Pointer,
    filled,
    load,
    multiply_add,
    shifted,
    store,
)
from forgetlab_engine.models.network.fast.layers_kernel import (
    ANCHORS,
    IMPORTANCE,
    PATH,
    Net,
    carry_down,
    layer_of,
)

# The first entries of the rule. Sharpening's follow.
RATE, MOMENTUM, SQUARED_ERROR = range(3)
# Momentum on a silent input decays toward subnormal numbers, which are very slow. This floor
# holds it above them at no cost, and is far too small to move a weight.
_CHANGE_FLOOR = 1e-30
# Measured: walking wider rows by column misses the cache.
_SHORT_ROW = 48


class Penalty(NamedTuple):
    """Passed as None, it is compiled out, so a network without one pays nothing for it.

    `pull` is the learning rate times the stiffness. With `keeps_path`, each weight adds up
    -gradient * change, for synaptic intelligence.
    """

    pull: float
    keeps_path: bool


class Step(NamedTuple):
    """What all the weights' updates in one backward pass have in common."""

    rate: Lanes
    momentum: Lanes
    plane: int
    changes: int
    """How far after a weight its change is kept."""


@inlined
def _adjust(
    weights: Pointer, sent: Lanes, delta: Lanes, step: Step, penalty: Penalty | None
) -> None:
    """Update one block of one sender's weights."""
    weight = load(weights, 0)
    change = multiply_add(step.rate * sent, delta, _CHANGE_FLOOR)
    change = multiply_add(step.momentum, load(weights, step.changes), change)
    if penalty is not None:
        pull = penalty.pull * load(weights, IMPORTANCE * step.plane)
        change = multiply_add(pull, load(weights, ANCHORS * step.plane) - weight, change)
        if penalty.keeps_path:
            path = shifted(weights, PATH * step.plane)
            store(path, 0, multiply_add(sent * delta, change, load(path, 0)))
    store(weights, step.changes, change)
    store(weights, 0, weight + change)


@inlined
def backward(net: Net, inputs: Pointer, top: int, step: Step, penalty: Penalty | None) -> None:
    """Carry layer `top`'s deltas down to the inputs, and then update the weights."""
    carry_down(net, top)
    sent = inputs
    # From the inputs up, as the next pattern needs them in that order.
    for number in range(top + 1):
        senders, _, stride, first_weight, first_unit, _, _, _ = layer_of(net, number)
        weights, deltas = shifted(net.weights, first_weight), shifted(net.deltas, first_unit)
        # Short rows are walked by column, in fewer and longer loops; long ones in memory's order.
        if stride <= _SHORT_ROW:
            for block in range(0, stride, WIDTH):
                delta = load(deltas, block)
                for sender in range(senders):
                    row = shifted(weights, sender * stride + block)
                    _adjust(row, filled(sent, sent[sender]), delta, step, penalty)
        else:
            for sender in range(senders):
                value = filled(sent, sent[sender])
                for block in range(0, stride, WIDTH):
                    row = shifted(weights, sender * stride + block)
                    _adjust(row, value, load(deltas, block), step, penalty)
        for block in range(0, stride, WIDTH):
            biases = shifted(weights, senders * stride + block)
            _adjust(biases, filled(sent, 1.0), load(deltas, block), step, penalty)
        sent = shifted(net.activations, first_unit)
