"""Two ways of steering hidden codes, each a backward pass of its own from the code layer down.

Activation sharpening (French 1991, section 6), before the ordinary step for a pattern:

    new = old + factor * (1 - old)    for the k most active hidden units
    new = old - factor * old          for the others

Context biasing (our reconstruction of French 1994), after it. With d the share of target bits that
differ from the previous pattern's:

    new = old + d * bias * (1 - old)  for a unit at or above its value for the previous pattern
    new = old - d * bias * old        for the others

Either way, new - old is the hidden units' error. The paper leaves open whether it is multiplied by
the logistic slope and by the learning rate, and whether it shares momentum, so each is a setting.
"""

import numpy as np

from forgetlab_engine.arrays import Floats, Indices
from forgetlab_engine.kernels.compiler import called, inlined, kernel
from forgetlab_engine.kernels.lanes import (
    WIDTH,
    Pointer,
    filled,
    if_less,
    lane_numbers,
    load,
    pointer,
    shifted,
    store,
)
from forgetlab_engine.models.network.fast.backward_kernel import MOMENTUM, Step, backward
from forgetlab_engine.models.network.fast.layers_kernel import (
    CHANGES,
    UNKEPT_CHANGES,
    Net,
    forward,
    layer_of,
    net_from,
    row_of,
    without_padding,
)
from forgetlab_engine.models.network.settings import NetworkSettings

SHARP_NODES, SHARP_LAYER, SHARP_GAIN, SHARP_SLOPE, SHARP_MOMENTUM, BIAS_ON, BIAS_GAIN = range(3, 10)


def entries(settings: NetworkSettings) -> dict[int, float]:
    """Of the rule. A gain multiplies the deltas, which are the whole way to 1 or 0."""
    rate = settings.learning_rate if settings.sharpening_uses_rate else 1
    return {
        SHARP_NODES: settings.sharpened_nodes,
        SHARP_LAYER: settings.code_layer - 1,
        SHARP_GAIN: settings.sharpening_factor * rate,
        SHARP_SLOPE: settings.sharpening_uses_slope,
        SHARP_MOMENTUM: settings.sharpening_uses_momentum,
        BIAS_ON: settings.context_bias > 0,
        BIAS_GAIN: settings.context_bias * rate,
    }


@inlined
def _set_sharpening_deltas(net: Net, number: int, nodes: float, through_slope: bool) -> None:
    """Aim the most active `nodes` units at 1 and the rest at 0 (French 1991, section 6)."""
    _, units, stride, _, first_unit, _, _, _ = layer_of(net, number)
    activations = shifted(net.activations, first_unit)
    for block in range(0, stride, WIDTH):
        activation = load(activations, block)
        position, rank = lane_numbers(activation) + block, filled(activation, 0.0)
        for rival in range(units):
            # Saturated units do tie; the earlier one then ranks first.
            if_tied = if_less(rival, position, 1.0, 0.0)
            theirs = activations[rival]
            rank = rank + if_less(
                activation, theirs, 1.0, if_less(theirs, activation, 0.0, if_tied)
            )
        delta = if_less(rank, nodes, 1.0, 0.0) - activation
        if through_slope:
            delta = delta * (activation * (1.0 - activation))
        store(net.deltas, first_unit + block, without_padding(delta, units - block))


@inlined
def _set_biasing_deltas(net: Net, number: int, through_slope: bool) -> None:
    """Aim each unit away from its value for the previous pattern, and remember this one's."""
    _, units, stride, _, first_unit, _, _, _ = layer_of(net, number)
    for block in range(0, stride, WIDTH):
        activation = load(net.activations, first_unit + block)
        delta = if_less(activation, load(net.previous, first_unit + block), 0.0, 1.0) - activation
        if through_slope:
            delta = delta * (activation * (1.0 - activation))
        store(net.deltas, first_unit + block, without_padding(delta, units - block))
        store(net.previous, first_unit + block, activation)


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
def steer_code(net: Net, rule: Pointer, inputs: Pointer, biasing: np.bool_) -> None:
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
    backward(net, inputs, layer, Step(gain, carried, plane * net.plane))


@kernel
def steer_codes(
    layout: Indices,
    weights: Floats,
    units: Floats,
    backlog: Floats | None,
    rule: Floats,
    inputs: Floats,
    targets: Floats,
    biasing: np.bool_,
) -> None:
    """One such step for each row, beside a mini-batch."""
    net = net_from(layout, weights, units, backlog)
    for row in range(len(inputs)):
        for unit in range(targets.shape[1]):
            net.targets[unit] = targets[row, unit]
        steer_code(net, pointer(rule), row_of(inputs, row), biasing)
