"""Per-pattern backpropagation with momentum (Rumelhart, Hinton & Williams 1986).

delta (output) = target - output, times output * (1 - output) for the squared error
delta (hidden) = (sum of weight * delta above) * slope of the unit
change = rate * delta * input + momentum * previous change

With no hidden layer, this is the delta rule. A lesioned unit has an activation and a delta of 0.
"""

import numpy as np

from forgetlab_engine.arrays import Floats, Indices
from forgetlab_engine.kernels.compiler import called, inlined, kernel
from forgetlab_engine.kernels.lanes import WIDTH, Pointer, filled, load, pointer, store, total
from forgetlab_engine.models.network.fast.backward_kernel import (
    MOMENTUM,
    RATE,
    SQUARED_ERROR,
    Step,
    backward,
)
from forgetlab_engine.models.network.fast.layers_kernel import (
    CHANGES,
    SOFTMAX,
    Net,
    as_small,
    is_small,
    layer_of,
    net_from,
    respond,
    row_of,
    without_padding,
)
from forgetlab_engine.models.network.sharpening_kernel import BIAS_ON, SHARP_NODES, steer_code


@inlined
def _set_output_deltas(net: Net, targets: Pointer, squared: bool) -> None:
    _, units, stride, _, first_unit, kind, _, _ = layer_of(net, net.depth - 1)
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
def _learn(net: Net, rule: Pointer, inputs: Pointer, targets: Pointer) -> None:
    # Copied so that a whole block can be read without running off the end of the table.
    for unit in range(layer_of(net, net.depth - 1).units):
        net.targets[unit] = targets[unit]
    respond(net, inputs, net.depth)
    _set_output_deltas(net, net.targets, rule[SQUARED_ERROR] != 0)
    rate, momentum = filled(inputs, rule[RATE]), filled(inputs, rule[MOMENTUM])
    step = Step(rate, momentum, CHANGES * net.plane)
    backward(net, inputs, net.depth - 1, step)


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
    backlog: Floats | None,
    rule: Floats,
    inputs: Floats,
    targets: Floats,
    orders: Indices,
    tested: int,
    tolerance: float,
) -> tuple[int, bool]:
    """See `Model.train`."""
    net = net_from(layout, weights, units, backlog)
    small = is_small(net)
    for epoch in range(len(orders)):
        for position in range(orders.shape[1]):
            row = row_of(orders, epoch)[position]
            pattern, target = row_of(inputs, row), row_of(targets, row)
            # A plain True or False would have Numba compile a copy for each.
            if rule[SHARP_NODES]:
                steer_code(net, pointer(rule), pattern, np.bool_(False))
            # Told that a network is small, LLVM makes a copy of the same code without its loops.
            if small:
                _learn(as_small(net), pointer(rule), pattern, target)
            else:
                _learn(net, pointer(rule), pattern, target)
            if rule[BIAS_ON]:
                steer_code(net, pointer(rule), pattern, np.bool_(True))
        if tested and _all_within(net, inputs, targets, tested, tolerance):
            return epoch + 1, True
    return len(orders), False
