"""The diagonal Fisher information of a layered network, exactly and without sampling.

For one input, with p the outputs and d the output deltas of an answer drawn from the network's own
distribution, the mean of d d' is a sum of one term v v' for each output c:

    logistic outputs:  v = sqrt(p[c] * (1 - p[c])) at c, and 0 elsewhere
    softmax:           v = sqrt(p[c]) * (one at c - p)

So each v is carried down once, and a weight's information is input^2 * sum of delta^2.
"""

import math

from forgetlab_engine.arrays import Floats, Indices
from forgetlab_engine.kernels.compiler import inlined, kernel
from forgetlab_engine.kernels.lanes import Pointer, pointer, shifted
from forgetlab_engine.models.network.fast.layers_kernel import (
    SOFTMAX,
    Net,
    carry_down,
    layer_of,
    net_from,
    respond,
    row_of,
)


@inlined
def _set_output_term(net: Net, output: int) -> None:
    top = layer_of(net, net.depth - 1)
    outputs, deltas = shifted(net.activations, top.first_unit), shifted(net.deltas, top.first_unit)
    own = outputs[output]
    scale = math.sqrt(own if top.kind == SOFTMAX else own * (1 - own))
    for unit in range(top.units):
        deltas[unit] = -scale * outputs[unit] if top.kind == SOFTMAX else 0.0
    deltas[output] += scale


@inlined
def _add_to_weights(net: Net, inputs: Pointer, squares: Pointer, sums: Pointer) -> None:
    sent = inputs
    for number in range(net.depth):
        senders, units, stride, first_weight, first_unit, _, _, _ = layer_of(net, number)
        for sender in range(senders + 1):
            value = float(sent[sender]) if sender < senders else 1.0
            row = shifted(sums, first_weight + sender * stride)
            for unit in range(units):
                row[unit] += value * value * squares[first_unit + unit]
        sent = shifted(net.activations, first_unit)


@kernel
def add_information(
    layout: Indices,
    weights: Floats,
    units: Floats,
    inputs: Floats,
    first_output: int,
    last_output: int,
    squares: Floats,
    sums: Floats,
) -> None:
    """Add the terms of these inputs, for outputs up to but not including the last, to `sums`.

    That is laid out as a plane of weights, and `squares` is room for a plane of units.
    """
    net = net_from(layout, weights, units)
    for row in range(len(inputs)):
        respond(net, row_of(inputs, row), net.depth)
        for unit in range(len(squares)):
            squares[unit] = 0
        for output in range(first_output, last_output):
            _set_output_term(net, output)
            carry_down(net, net.depth - 1)
            for unit in range(len(squares)):
                squares[unit] += net.deltas[unit] * net.deltas[unit]
        _add_to_weights(net, row_of(inputs, row), pointer(squares), pointer(sums))
