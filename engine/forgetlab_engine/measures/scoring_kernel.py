"""Every item's errors in one pass. Runs are scored so often that NumPy's overhead would show."""

import math

from forgetlab_engine.arrays import Floats
from forgetlab_engine.kernels.compiler import kernel


@kernel
def score_items(
    outputs: Floats, desired: Floats, targets: Floats, limit: float, out: Floats
) -> None:
    """Fill the rows of `out` in the order of `Scores`. No answer (NaN) is as wrong as can be."""
    items, units = outputs.shape
    for item in range(items):
        largest = absolute = squared = goodness = 0.0
        for unit in range(units):
            output, answered = outputs[item, unit], not math.isnan(outputs[item, unit])
            gap = abs(output - desired[item, unit]) if answered else 1.0
            largest = max(largest, gap)
            absolute += gap
            squared += gap * gap
            goodness += (2 * targets[item, unit] - 1) * (2 * output - 1) if answered else 0.0
        out[0, item] = largest
        out[1, item] = largest <= limit
        out[2, item] = absolute / units
        out[3, item] = squared
        out[4, item] = goodness / units
