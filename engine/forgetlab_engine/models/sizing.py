"""Sizes and rates at which a network learns patterns that nobody has tuned it for."""

import math

import numpy as np

from forgetlab_engine.arrays import Floats
from forgetlab_engine.patterns import Shape

_MOST_HIDDEN_UNITS = 100
# Some seconds of one core, for one list.
_WEIGHT_UPDATES_PER_LIST = 2e10
_LEAST_EPOCHS = 5
# The highest rate, and the largest step in a hidden unit's net input, which is the rate times the
# input's squared length. A logistic unit's slope is at most a quarter, and the others' is 1.
_LOGISTIC_LIMITS = 0.2, 5.0
_STEEP_LIMITS = 0.02, 0.5


def hidden_units_for(shape: Shape) -> int:
    by_width, by_items = (shape.inputs + shape.outputs) // 2, round(5 * math.sqrt(max(shape.lists)))
    return min(_MOST_HIDDEN_UNITS, max(by_width, by_items))


def learning_rate_for(inputs: Floats, *, logistic: bool, squared_error: bool) -> float:
    highest, step = _LOGISTIC_LIMITS if logistic else _STEEP_LIMITS
    length = float(np.square(inputs, dtype=float).sum(axis=1).mean())
    rate = min(highest, step / (length or 1))
    # Cross-entropy leaves out the outputs' slope, so its steps are at least four times as large.
    return float(f"{rate if squared_error else rate / 4:.1g}")


def affordable_epochs(shape: Shape) -> int:
    each = max(shape.lists) * (shape.inputs + shape.outputs) * hidden_units_for(shape)
    return max(_LEAST_EPOCHS, int(_WEIGHT_UPDATES_PER_LIST / each))
