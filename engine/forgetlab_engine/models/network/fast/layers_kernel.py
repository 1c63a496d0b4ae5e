"""A layered network in memory, its kinds of unit, and the forward pass.

A layer's weights are rows [from, to], with the biases as a last row, and each row is padded with
zeros to whole blocks of lanes. All layers lie end to end in each plane of one array.

Late inputs are the last of a pattern. They are copied to just after the activations of the layer
below the one that they join, which then reads all its senders as one row.
"""

from typing import NamedTuple

import numpy as np

from forgetlab_engine.arrays import Floats, Indices
from forgetlab_engine.kernels.compiler import inlined, kernel
from forgetlab_engine.kernels.lanes import (
    WIDTH,
    Lanes,
    Pointer,
    exp,
    filled,
    if_less,
    lane_numbers,
    load,
    load_like,
    multiply_add,
    pointer,
    shifted,
    square_room,
    store,
    total,
    totals,
    zero_blocks,
)
from forgetlab_engine.models.network.architecture import Architecture
from forgetlab_engine.models.network.fast.silent_kernel import (
    Backlog,
    backlog_from,
    sum_active_rows,
)

# Planes of the array of weights. What is written to UNKEPT_CHANGES is never used.
WEIGHT_PLANES = 3
WEIGHTS, CHANGES, UNKEPT_CHANGES = range(WEIGHT_PLANES)
# Planes of the array of units. PREVIOUS holds the last pattern's hidden activations and targets,
# and the first entry of HAS_PREVIOUS is 1 once there has been a pattern. LESIONED is 1 for a
# lesioned unit.
UNIT_PLANES = 6
ACTIVATIONS, DELTAS, TARGETS, PREVIOUS, HAS_PREVIOUS, LESIONED = range(UNIT_PLANES)
# Kinds of unit.
LOGISTIC, TANH, RELU, SOFTMAX = range(4)

_SATURATION = 40.0
_CACHE_LINE = 64


class LayerLayout(NamedTuple):
    senders: int
    units: int
    stride: int
    first_weight: int
    first_unit: int
    kind: int
    late: int
    """How many of the senders are late inputs."""
    lesions: int = 0
    """How many of the units are lesioned."""


_LAYER_FIELDS = len(LayerLayout._fields)


def lay_out(
    architecture: Architecture, hidden: int = LOGISTIC, output: int = LOGISTIC
) -> tuple[list[LayerLayout], int, int]:
    """The layers after the inputs, and the lengths of a weight and a unit plane."""
    layers: list[LayerLayout] = []
    weights, units = 0, 0
    for senders, receivers in architecture.shapes():
        stride, late = _padded(receivers), senders - layers[-1].units if layers else 0
        kind = output if len(layers) == len(architecture.sizes) - 2 else hidden
        units += _padded(late)
        layers.append(LayerLayout(senders, receivers, stride, weights, units, kind, late))
        weights += (senders + 1) * stride
        units += stride
    return layers, weights, units


def _padded(units: int) -> int:
    return -(-units // WIDTH) * WIDTH


def allocate(weights: int, units: int, dtype: type) -> tuple[Floats, Floats]:
    """The array of weights and that of units, whose planes have these lengths."""
    # `forward` reads up to a block past the last weight, and writes up to a block past the last
    # activation. So a whole block must follow each, and what follows the second must be scratch.
    assert WEIGHTS < WEIGHT_PLANES - 1 and DELTAS == ACTIVATIONS + 1
    assert min(weights, units) >= WIDTH and weights % WIDTH == units % WIDTH == 0
    return _aligned_zeros(WEIGHT_PLANES, weights, dtype), _aligned_zeros(UNIT_PLANES, units, dtype)


def _aligned_zeros(planes: int, length: int, dtype: type) -> Floats:
    """Planes that start on cache lines, as a block that straddles two costs twice as much."""
    room: Floats = np.zeros(planes * length + _CACHE_LINE, dtype)
    start = -room.ctypes.data % _CACHE_LINE // room.itemsize
    return room[start : start + planes * length].reshape(planes, length)


class Net(NamedTuple):
    layout: Pointer
    depth: int
    weights: Pointer
    plane: int
    activations: Pointer
    deltas: Pointer
    targets: Pointer
    previous: Pointer
    has_previous: Pointer
    lesioned: Pointer
    backlog: Backlog | None
    known_small: bool


@inlined
def net_from(layout: Indices, weights: Floats, units: Floats, backlog: Floats | None) -> Net:
    start, plane = pointer(units), units.shape[1]
    return Net(
        pointer(layout),
        len(layout),
        pointer(weights),
        weights.shape[1],
        shifted(start, ACTIVATIONS * plane),
        shifted(start, DELTAS * plane),
        shifted(start, TARGETS * plane),
        shifted(start, PREVIOUS * plane),
        shifted(start, HAS_PREVIOUS * plane),
        shifted(start, LESIONED * plane),
        backlog_from(backlog),
        False,
    )


@inlined
def layer_of(net: Net, number: int) -> LayerLayout:
    entry = shifted(net.layout, number * _LAYER_FIELDS)
    if net.known_small:
        # The same values as below, in a form from which LLVM can tell their bounds.
        senders, units = min(entry[0], WIDTH), min(entry[1], WIDTH)
        return LayerLayout(senders, units, WIDTH, entry[3], number * WIDTH, LOGISTIC, 0, 0)
    return LayerLayout(
        entry[0], entry[1], entry[2], entry[3], entry[4], entry[5], entry[6], entry[7]
    )


@inlined
def is_small(net: Net) -> bool:
    """Whether there is one hidden layer, all units are whole and logistic, and fit a block."""
    hidden, top = layer_of(net, 0), layer_of(net, net.depth - 1)
    fits = hidden.senders <= WIDTH and hidden.units <= WIDTH and top.units <= WIDTH and not top.late
    return (
        fits
        and not hidden.lesions
        and net.depth == 2
        and hidden.kind == LOGISTIC
        and top.kind == LOGISTIC
    )


@inlined
def as_small(net: Net) -> Net:
    return Net(net.layout, 2, *net[2:-1], True)


@inlined
def row_of(table: Floats | Indices, row: int) -> Pointer:
    return shifted(pointer(table), row * table.shape[1])


@inlined
def without_padding(lanes: Lanes, units_left: int) -> Lanes:
    return if_less(lane_numbers(lanes), units_left, lanes, 0.0)


@inlined
def _silence(net: Net, number: int, values: Pointer) -> None:
    """Set the activations or the deltas of a layer's lesioned units to 0."""
    layer = layer_of(net, number)
    if layer.lesions:
        for unit in range(layer.first_unit, layer.first_unit + layer.units):
            if net.lesioned[unit]:
                values[unit] = 0


@inlined
def _logistic(net_input: Lanes) -> Lanes:
    power = -1.0 * net_input
    power = if_less(power, -_SATURATION, -_SATURATION, power)
    power = if_less(_SATURATION, power, _SATURATION, power)
    return 1.0 / (1.0 + exp(power))


@inlined
def _activation(kind: int, net_input: Lanes) -> Lanes:
    if kind == LOGISTIC:
        return _logistic(net_input)
    if kind == TANH:
        return 2.0 * _logistic(2.0 * net_input) - 1.0
    if kind == RELU:
        # This way round NaN gets through, and a diverged network cannot pass for a silent one.
        return if_less(net_input, 0.0, 0.0, net_input)
    return net_input


@inlined
def _slope(kind: int, activation: Lanes) -> Lanes:
    if kind == LOGISTIC:
        return activation * (1.0 - activation)
    if kind == TANH:
        return 1.0 - activation * activation
    return if_less(0.0, activation, 1.0, 0.0)


@inlined
def _add_blame(sums: Pointer, rows: Pointer, last: int, stride: int, delta: Lanes) -> None:
    """Add weight * delta to the sums of WIDTH senders, reading no row after the `last`."""
    for row in range(WIDTH):
        weights = load(rows, min(row, last) * stride)
        store(sums, row * WIDTH, multiply_add(weights, delta, load(sums, row * WIDTH)))


@inlined
def carry_down(net: Net, top: int) -> None:
    """Set the deltas of the layers under `top` from its own, for a block of senders at a time."""
    _silence(net, top, net.deltas)
    for number in range(top, 0, -1):
        _, _, stride, first_weight, first_unit, _, _, _ = layer_of(net, number)
        below, deltas = layer_of(net, number - 1), shifted(net.deltas, first_unit)
        for first in range(0, below.units, WIDTH):
            rows, left = shifted(net.weights, first_weight + first * stride), below.units - first
            # A block of sums for each sender, from the even and from the odd blocks of its row.
            even, odd = square_room(rows), square_room(rows)
            for row in range(0, WIDTH * WIDTH, WIDTH):
                store(even, row, filled(rows, 0.0))
                store(odd, row, filled(rows, 0.0))
            for block in range(0, stride, 2 * WIDTH):
                _add_blame(even, shifted(rows, block), left, stride, load(deltas, block))
            if stride > WIDTH:
                for block in range(WIDTH, stride, 2 * WIDTH):
                    _add_blame(odd, shifted(rows, block), left, stride, load(deltas, block))
                for row in range(0, WIDTH * WIDTH, WIDTH):
                    store(even, row, load(even, row) + load(odd, row))
            unit = below.first_unit + first
            slope = _slope(below.kind, load(net.activations, unit))
            store(net.deltas, unit, without_padding(totals(even) * slope, left))
        _silence(net, number - 1, net.deltas)


@inlined
def _softmax(values: Pointer, units: int) -> None:
    """In place. The largest is taken off first, so that nothing overflows."""
    largest, sums, others = values[0], filled(values, 0.0), filled(values, 0.0)
    for unit in range(units):
        if values[unit] > largest:
            largest = values[unit]
    for block in range(0, units, WIDTH):
        power = without_padding(load(values, block) - largest, units - block)
        share = exp(if_less(power, -_SATURATION, -_SATURATION, power))
        store(values, block, without_padding(share, units - block))
        sums, others = others, sums + load(values, block)
    for block in range(0, units, WIDTH):
        store(values, block, load(values, block) / total(sums + others))


@inlined
def _net_inputs(zeros: Lanes, column: Pointer, stride: int, sent: Pointer, senders: int) -> Lanes:
    """Of as many units as `zeros` spans."""
    # Two sums, so that each addition need not wait for the one before.
    even, odd = load_like(zeros, column, senders * stride), zeros
    for pair in range(senders >> 1):
        row = shifted(column, 2 * pair * stride)
        even = multiply_add(sent[2 * pair], load_like(zeros, row, 0), even)
        odd = multiply_add(sent[2 * pair + 1], load_like(zeros, row, stride), odd)
    if senders & 1:
        last = load_like(zeros, column, (senders - 1) * stride)
        even = multiply_add(sent[senders - 1], last, even)
    return even + odd


@inlined
def forward(net: Net, inputs: Pointer, depth: int) -> None:
    """Activate the first `depth` layers. A softmax layer is left with its net inputs."""
    sent, two, four = inputs, zero_blocks(inputs, 2), zero_blocks(inputs, 4)
    for number in range(depth):
        senders, _, stride, first_weight, first_unit, kind, late, _ = layer_of(net, number)
        for unit in range(late):
            sent[senders - late + unit] = inputs[layer_of(net, 0).senders + unit]
        weights, activations = (
            shifted(net.weights, first_weight),
            shifted(net.activations, first_unit),
        )
        skips = number == 0 and net.backlog is not None
        if stride == WIDTH and not skips:
            sums = _net_inputs(filled(activations, 0.0), weights, stride, sent, senders)
            store(activations, 0, _activation(kind, sums))
        else:
            if skips:
                changes = CHANGES * net.plane
                sum_active_rows(net.backlog, weights, changes, stride, sent, senders, activations)
            # The last tile may pass the row's end by a block. Those sums land on the next layer's
            # activations or on the deltas, both of which are yet to be set: see `allocate`.
            for unit in range(0, 0 if skips else stride, 4 * WIDTH):
                column = shifted(weights, unit)
                if stride - unit > 2 * WIDTH:
                    store(activations, unit, _net_inputs(four, column, stride, sent, senders))
                else:
                    store(activations, unit, _net_inputs(two, column, stride, sent, senders))
            for block in range(0, stride, WIDTH):
                store(activations, block, _activation(kind, load(activations, block)))
        _silence(net, number, net.activations)
        sent = activations


@inlined
def respond(net: Net, inputs: Pointer, depth: int) -> None:
    """Activate the first `depth` layers, which may include the outputs."""
    forward(net, inputs, depth)
    top = layer_of(net, depth - 1)
    if top.kind == SOFTMAX:
        _softmax(shifted(net.activations, top.first_unit), top.units)


@kernel
def activate(
    layout: Indices,
    weights: Floats,
    units: Floats,
    backlog: Floats | None,
    inputs: Floats,
    number: int,
    out: Floats,
) -> None:
    """Fill `out` with layer `number`'s activations for each input."""
    net = net_from(layout, weights, units, backlog)
    layer = layer_of(net, number)
    for row in range(len(inputs)):
        respond(net, row_of(inputs, row), number + 1)
        for unit in range(layer.units):
            row_of(out, row)[unit] = net.activations[layer.first_unit + unit]
