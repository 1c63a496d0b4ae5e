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
from forgetlab_engine.models.network.fast.layers_kernel import CHANGES, Net, carry_down, layer_of
from forgetlab_engine.models.network.fast.silent_kernel import Backlog

# The first entries of the rule. Sharpening's follow.
RATE, MOMENTUM, SQUARED_ERROR = range(3)
# Momentum on a silent input decays toward subnormal numbers, which are very slow. This floor
# holds it above them at no cost, and is far too small to move a weight.
_CHANGE_FLOOR = 1e-30
# Measured: walking wider rows by column misses the cache.
_SHORT_ROW = 48


class Step(NamedTuple):
    """What all the weights' updates in one backward pass have in common."""

    rate: Lanes
    momentum: Lanes
    changes: int
    """How far after a weight its change is kept."""


@inlined
def _adjust_from(weight: Lanes, weights: Pointer, sent: Lanes, delta: Lanes, step: Step) -> None:
    """Update one block of one sender's weights, which now stand at `weight`."""
    change = multiply_add(step.rate * sent, delta, _CHANGE_FLOOR)
    change = multiply_add(step.momentum, load(weights, step.changes), change)
    store(weights, step.changes, change)
    store(weights, 0, weight + change)


@inlined
def _adjust(weights: Pointer, sent: Lanes, delta: Lanes, step: Step) -> None:
    _adjust_from(load(weights, 0), weights, sent, delta, step)


@inlined
def _adjust_active_rows(backlog: Backlog | None, net: Net, inputs: Pointer, step: Step) -> None:
    """Of the first layer, as the forward pass listed them. See `silent_kernel`."""
    if backlog is None:
        return
    first, (drifts, decays, active, plane) = layer_of(net, 0), backlog
    # A step that neither takes nor leaves momentum leaves the backlog alone too.
    coasts, count = step.changes == CHANGES * net.plane, int(active[0])
    for place in range(count):
        sender = int(active[place + 1])
        sent, drift = filled(inputs, inputs[sender]), filled(inputs, drifts[sender] * coasts)
        late = Step(step.rate, step.momentum * decays[sender], step.changes)
        for block in range(0, first.stride, WIDTH):
            row = shifted(net.weights, sender * first.stride + block)
            weight = multiply_add(drift, load(row, step.changes), load(row, 0))
            _adjust_from(weight, row, sent, load(net.deltas, block), late)
    if coasts:
        # Drift and decay move as a silent input's weight and change do.
        zeros, coasting = filled(inputs, 0.0), Step(step.rate, step.momentum, plane)
        for block in range(0, first.senders, WIDTH):
            _adjust(shifted(drifts, block), zeros, zeros, coasting)
        for place in range(count):
            sender = int(active[place + 1])
            drifts[sender], decays[sender] = 0, 1


@inlined
def backward(net: Net, inputs: Pointer, top: int, step: Step) -> None:
    """Carry layer `top`'s deltas down to the inputs, and then update the weights."""
    carry_down(net, top)
    sent = inputs
    # From the inputs up, as the next pattern needs them in that order.
    for number in range(top + 1):
        senders, _, stride, first_weight, first_unit, _, _, _ = layer_of(net, number)
        weights, deltas = shifted(net.weights, first_weight), shifted(net.deltas, first_unit)
        if number == 0 and net.backlog is not None:
            _adjust_active_rows(net.backlog, net, inputs, step)
        # Short rows are walked by column, in fewer and longer loops; long ones in memory's order.
        elif stride <= _SHORT_ROW:
            for block in range(0, stride, WIDTH):
                delta = load(deltas, block)
                for sender in range(senders):
                    row = shifted(weights, sender * stride + block)
                    _adjust(row, filled(sent, sent[sender]), delta, step)
        else:
            for sender in range(senders):
                value = filled(sent, sent[sender])
                for block in range(0, stride, WIDTH):
                    row = shifted(weights, sender * stride + block)
                    _adjust(row, value, load(deltas, block), step)
        for block in range(0, stride, WIDTH):
            biases = shifted(weights, senders * stride + block)
            _adjust(biases, filled(sent, 1.0), load(deltas, block), step)
        sent = shifted(net.activations, first_unit)
