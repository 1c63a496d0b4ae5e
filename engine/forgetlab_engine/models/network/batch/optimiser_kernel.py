"""The optimisers. Each makes one pass over the weights, where NumPy would make a dozen."""

import math

from forgetlab_engine.arrays import Floats
from forgetlab_engine.kernels.compiler import kernel

BETA_1, BETA_2, EPSILON = 0.9, 0.999, 1e-8
# Averages of a gradient of 0 decay toward subnormal numbers, which are very slow.
_FLOOR = 1e-30


@kernel
def descend(
    weights: Floats, gradient: Floats, changes: Floats, rate: float, momentum: float
) -> None:
    """change = momentum * previous change - rate * gradient"""
    real = weights.dtype.type
    for at in range(len(weights)):
        changes[at] = real(momentum) * changes[at] - real(rate) * gradient[at] + real(_FLOOR)
        weights[at] += changes[at]


@kernel
def adam(
    weights: Floats, gradient: Floats, means: Floats, squares: Floats, rate: float, step: int
) -> None:
    """Adam (Kingma & Ba 2015), at the `step`th update.

    mean += (1 - beta1) (gradient - mean)
    square += (1 - beta2) (gradient^2 - square)
    change = -rate (mean / (1 - beta1^step)) / (sqrt(square / (1 - beta2^step)) + epsilon)
    """
    real = weights.dtype.type
    pace, spread = real(rate / (1 - BETA_1**step)), real(1 / math.sqrt(1 - BETA_2**step))
    for at in range(len(weights)):
        slope = gradient[at]
        means[at] += real(1 - BETA_1) * (slope - means[at]) + real(_FLOOR)
        squares[at] += real(1 - BETA_2) * (slope * slope - squares[at]) + real(_FLOOR)
        weights[at] -= pace * means[at] / (math.sqrt(squares[at]) * spread + real(EPSILON))
