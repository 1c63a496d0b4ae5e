"""Axes that Watch and Study share."""

import math
from collections.abc import Iterable

import numpy as np

from forgetlab_engine.arrays import Floats
from forgetlab_engine.charts.chart import Axis


def value_axis(label: str, values: Iterable[Floats], percent: bool) -> Axis:
    """Wide enough for all the values, with a margin, and from 0 if they come anywhere near it."""
    every = np.concatenate([np.empty(0), *values])
    every = every[np.isfinite(every)]
    low, high = (float(every.min()), float(every.max())) if len(every) else (0.0, 1.0)
    if low == high:
        low, high = min(low, 0), max(high, 0) or float(low == 0)
    if 0 < low < 0.4 * high:
        low = 0
    margin = 0.04 * (high - low)
    return Axis(label, (low - margin, high + margin), percent=percent)


def round_steps(low: float, high: float, most: int) -> list[float]:
    """Round numbers from `low` to `high`, with up to `most` gaps between them."""
    power = 10 ** math.floor(math.log10((high - low) / most))
    step = next(n * power for n in (1, 2, 5, 10) if n * power * most >= high - low)
    return [n * step for n in range(math.ceil(low / step), math.floor(high / step) + 1)]
