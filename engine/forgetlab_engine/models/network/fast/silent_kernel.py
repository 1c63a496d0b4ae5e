"""Passing over the weights from silent inputs.

While an input is silent, momentum alone moves its weights. After k updates with momentum m,

    weight = stored weight + stored change * drift    where drift = m + m^2 + ... + m^k
    change = stored change * decay                    where decay = m^k

So a network's backlog keeps these two numbers for each input, and its row is rewritten only when
it is next active. Reading rewrites nothing, or results would depend on watching.

A network without a backlog passes None, and Numba then compiles none of this.
"""

from typing import NamedTuple

import numpy as np

from forgetlab_engine.arrays import Floats
from forgetlab_engine.kernels.compiler import inlined
from forgetlab_engine.kernels.lanes import (
    WIDTH,
    Pointer,
    load,
    multiply_add,
    pointer,
    shifted,
    store,
)

# Planes of the backlog. ACTIVE is scratch: how many inputs are active, and then which.
DRIFT, DECAY, ACTIVE = range(3)
# Measured: with fewer inputs, or more of them active, little is gained.
_LEAST_INPUTS, _MOST_ACTIVE = 100, 0.25


class Backlog(NamedTuple):
    drift: Pointer
    decay: Pointer
    active: Pointer
    plane: int


def are_mostly_silent(inputs: Floats) -> bool:
    is_wide = inputs.shape[1] >= _LEAST_INPUTS
    return is_wide and bool(np.count_nonzero(inputs) <= _MOST_ACTIVE * inputs.size)


def empty_backlog(inputs: int, dtype: type) -> Floats:
    backlog: Floats = np.zeros((ACTIVE + 1, inputs + WIDTH), dtype)
    backlog[DECAY] = 1
    return backlog


@inlined
def backlog_from(planes: Floats | None) -> Backlog | None:
    if planes is None:
        return None
    start, plane = pointer(planes), planes.shape[1]
    return Backlog(start, shifted(start, DECAY * plane), shifted(start, ACTIVE * plane), plane)


@inlined
def sum_active_rows(
    backlog: Backlog | None,
    weights: Pointer,
    changes: int,
    stride: int,
    inputs: Pointer,
    senders: int,
    sums: Pointer,
) -> None:
    """List the active inputs, and set the first layer's net inputs from their rows."""
    if backlog is None:
        return
    count = 0
    for sender in range(senders):
        # Written either way, as a branch would often be mispredicted.
        backlog.active[count + 1] = sender
        count += inputs[sender] != 0
    backlog.active[0] = count
    for block in range(0, stride, WIDTH):
        store(sums, block, load(weights, senders * stride + block))
    for place in range(count):
        sender = int(backlog.active[place + 1])
        row, sent = shifted(weights, sender * stride), inputs[sender]
        drift = backlog.drift[sender]
        for block in range(0, stride, WIDTH):
            weight = multiply_add(drift, load(row, changes + block), load(row, block))
            store(sums, block, multiply_add(sent, weight, load(sums, block)))
