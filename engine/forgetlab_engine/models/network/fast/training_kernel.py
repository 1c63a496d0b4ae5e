"""Per-pattern backpropagation with momentum, and all that is added to it: the one rule.

delta (output) = target - output, times output * (1 - output) for the squared error
delta (hidden) = (sum of weight * delta above) * slope of the unit
pull = stiffness * importance * (anchor - weight), under a penalty
change = rate * (delta * input + pull) + momentum * previous change
"""

from typing import NamedTuple

import numpy as np

from forgetlab_engine.arrays import Floats, Indices
from forgetlab_engine.kernels.compiler import called, inlined, kernel
from forgetlab_engine.kernels.lanes import (
    WIDTH,
    Lanes,
    Pointer,
    filled,
    if_less,
    lane_numbers,
    load,
    multiply_add,
    pointer,
    shifted,
    store,
    total,
)
from forgetlab_engine.models.network.fast.layers_kernel import (
    ANCHORS,
    CHANGES,
    IMPORTANCE,
    PATH,
    SOFTMAX,
    UNKEPT_CHANGES,
    Net,
    as_small,
    carry_down,
    forward,
    is_small,
    layer_of,
    net_from,
    respond,
    row_of,
    without_padding,
)

# Entries of the rule.
RATE, MOMENTUM, SHARP_NODES, SHARP_LAYER, SHARP_GAIN, SHARP_SLOPE, SHARP_MOMENTUM = range(7)
BIAS_ON, BIAS_GAIN, SQUARED_ERROR = range(7, 10)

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


class _Step(NamedTuple):
    """What all the weights' updates in one backward pass have in common."""

    rate: Lanes
    momentum: Lanes
    plane: int
    changes: int
    """How far after a weight its change is kept."""


@inlined
def _adjust(
    weights: Pointer, sent: Lanes, delta: Lanes, step: _Step, penalty: Penalty | None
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
def _backward(net: Net, inputs: Pointer, top: int, step: _Step, penalty: Penalty | None) -> None:
    """Carry layer `top`'s deltas down to the inputs, and then update the weights."""
    carry_down(net, top)
    sent = inputs
    # From the inputs up, as the next pattern needs them in that order.
    for number in range(top + 1):
        senders, _, stride, first_weight, first_unit, _ = layer_of(net, number)
        weights, deltas = shifted(net.weights, first_weight), shifted(net.deltas, first_unit)
        # Short rows are walked by column, in fewer and longer loops; long ones in memory's order.
        if stride <= _SHORT_ROW:
            for block in range(0, stride, WIDTH):
                delta = load(deltas, block)
                for sender in range(senders):
                    own = shifted(weights, sender * stride + block)
                    _adjust(own, filled(sent, sent[sender]), delta, step, penalty)
        else:
            for sender in range(senders):
                value = filled(sent, sent[sender])
                for block in range(0, stride, WIDTH):
                    own = shifted(weights, sender * stride + block)
                    _adjust(own, value, load(deltas, block), step, penalty)
        for block in range(0, stride, WIDTH):
            biases = shifted(weights, senders * stride + block)
            _adjust(biases, filled(sent, 1.0), load(deltas, block), step, penalty)
        sent = shifted(net.activations, first_unit)


@inlined
def _set_output_deltas(net: Net, targets: Pointer, squared: bool) -> None:
    _, units, stride, _, first_unit, kind = layer_of(net, net.depth - 1)
    # A softmax's targets sum to 1, except perhaps those of an item drawn by hand.
    mass = filled(targets, 1.0)
    if kind == SOFTMAX:
        mass = filled(targets, 0.0)
        for block in range(0, stride, 2 * WIDTH):
            pair = load(targets, block)
            if block + WIDTH < stride:
                pair = pair + load(targets, block + WIDTH)
            mass = mass + total(pair)
    for block in range(0, stride, WIDTH):
        output = load(net.activations, first_unit + block)
        if squared:
            delta = (load(targets, block) - output) * (output * (1.0 - output))
        else:
            delta = load(targets, block) - mass * output
        store(net.deltas, first_unit + block, without_padding(delta, units - block))


@inlined
def _set_sharpening_deltas(net: Net, number: int, nodes: float, through_slope: bool) -> None:
    """Aim the most active `nodes` units at 1 and the rest at 0 (French 1991, section 6)."""
    _, units, stride, _, first_unit, _ = layer_of(net, number)
    activations = shifted(net.activations, first_unit)
    for block in range(0, stride, WIDTH):
        own = load(activations, block)
        position, rank = lane_numbers(own) + block, filled(own, 0.0)
        for rival in range(units):
            # Saturated units do tie; the earlier one then ranks first.
            if_tied = if_less(rival, position, 1.0, 0.0)
            theirs = activations[rival]
            rank = rank + if_less(own, theirs, 1.0, if_less(theirs, own, 0.0, if_tied))
        delta = if_less(rank, nodes, 1.0, 0.0) - own
        if through_slope:
            delta = delta * (own * (1.0 - own))
        store(net.deltas, first_unit + block, without_padding(delta, units - block))


@inlined
def _set_biasing_deltas(net: Net, number: int, through_slope: bool) -> None:
    """Aim each unit away from its value for the previous pattern, and remember this one's."""
    _, units, stride, _, first_unit, _ = layer_of(net, number)
    for block in range(0, stride, WIDTH):
        own = load(net.activations, first_unit + block)
        delta = if_less(own, load(net.previous, first_unit + block), 0.0, 1.0) - own
        if through_slope:
            delta = delta * (own * (1.0 - own))
        store(net.deltas, first_unit + block, without_padding(delta, units - block))
        store(net.previous, first_unit + block, own)


@inlined
def _share_of_bits_changed(net: Net) -> float:
    """Between the previous pattern's target and this one's, which is then remembered."""
    top, changed = layer_of(net, net.depth - 1), 0
    previous = shifted(net.previous, top.first_unit)
    for unit in range(top.units):
        changed += (net.targets[unit] > 0.5) != (previous[unit] > 0.5)
        previous[unit] = net.targets[unit]
    return changed / top.units


@called
def _steer_code(net: Net, rule: Pointer, inputs: Pointer, biasing: np.bool_) -> None:
    """A step of context biasing, or else of sharpening."""
    layer, through_slope = int(rule[SHARP_LAYER]), rule[SHARP_SLOPE] != 0
    forward(net, inputs, layer + 1)
    if biasing:
        _set_biasing_deltas(net, layer, through_slope)
        gain = filled(inputs, rule[BIAS_GAIN] * _share_of_bits_changed(net))
        if not net.has_previous[0]:
            net.has_previous[0] = 1
            return
    else:
        _set_sharpening_deltas(net, layer, rule[SHARP_NODES], through_slope)
        gain = filled(inputs, rule[SHARP_GAIN])
    carried = filled(inputs, rule[MOMENTUM]) * rule[SHARP_MOMENTUM]
    plane = CHANGES if rule[SHARP_MOMENTUM] != 0 else UNKEPT_CHANGES
    _backward(net, inputs, layer, _Step(gain, carried, net.plane, plane * net.plane), None)


@inlined
def _learn(
    net: Net, rule: Pointer, penalty: Penalty | None, inputs: Pointer, targets: Pointer
) -> None:
    # Copied so that a whole block can be read without running off the end of the table.
    for unit in range(layer_of(net, net.depth - 1).units):
        net.targets[unit] = targets[unit]
    respond(net, inputs, net.depth)
    _set_output_deltas(net, net.targets, rule[SQUARED_ERROR] != 0)
    rate, momentum = filled(inputs, rule[RATE]), filled(inputs, rule[MOMENTUM])
    step = _Step(rate, momentum, net.plane, CHANGES * net.plane)
    _backward(net, inputs, net.depth - 1, step, penalty)


@called
def _all_within(net: Net, inputs: Floats, targets: Floats, rows: int, limit: float) -> bool:
    top = layer_of(net, net.depth - 1)
    for row in range(rows):
        respond(net, row_of(inputs, row), net.depth)
        for unit in range(top.units):
            if (
                not abs(net.activations[top.first_unit + unit] - row_of(targets, row)[unit])
                <= limit
            ):
                return False
    return True


@kernel
def train(
    layout: Indices,
    weights: Floats,
    units: Floats,
    rule: Floats,
    penalty: Penalty | None,
    inputs: Floats,
    targets: Floats,
    orders: Indices,
    tested: int,
    tolerance: float,
) -> tuple[int, bool]:
    """See `Model.train`."""
    net = net_from(layout, weights, units)
    small = is_small(net)
    for epoch in range(len(orders)):
        for position in range(orders.shape[1]):
            row = row_of(orders, epoch)[position]
            pattern, target = row_of(inputs, row), row_of(targets, row)
            # A plain True or False would have Numba compile a copy for each.
            if rule[SHARP_NODES]:
                _steer_code(net, pointer(rule), pattern, np.bool_(False))
            # Told that a network is small, LLVM makes a copy of the same code without its loops.
            if small:
                _learn(as_small(net), pointer(rule), penalty, pattern, target)
            else:
                _learn(net, pointer(rule), penalty, pattern, target)
            if rule[BIAS_ON]:
                _steer_code(net, pointer(rule), pattern, np.bool_(True))
        if tested and _all_within(net, inputs, targets, tested, tolerance):
            return epoch + 1, True
    return len(orders), False
