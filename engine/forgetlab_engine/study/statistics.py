"""Means with 95% intervals. Missing values (NaN) are left out."""

import math
from functools import cache
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from forgetlab_engine.arrays import Floats
from forgetlab_engine.measures.measure import Measure, Scale

CONFIDENCE = 0.95
HOW_INTERVALS_ARE_MADE = (
    f"Means are given with {CONFIDENCE:.0%} confidence intervals. For a share, that is Wilson's "
    "interval, with an effective number of trials taken from the spread between runs; for other "
    "measures it is Student's, cut to the measure's range."
)


class Estimate(NamedTuple):
    """The interval is missing where one run cannot give one."""

    mean: float
    low: float
    high: float
    n: int


def estimate(values: Floats, measure: Measure) -> Estimate:
    present = values[~np.isnan(values)]
    if not len(present):
        return Estimate(math.nan, math.nan, math.nan, 0)
    mean, low, high = map(float, intervals(present, measure))
    return Estimate(mean, low, high, len(present))


def median_estimate(values: Floats) -> Estimate:
    """The interval lies between two of the values, by the sign test. It takes six runs."""
    ordered = np.sort(values[~np.isnan(values)])
    if not (n := len(ordered)):
        return Estimate(math.nan, math.nan, math.nan, 0)
    ways = np.r_[0, np.log(np.arange(n, 0, -1) / np.arange(1, n + 1)).cumsum()]
    rank = int((np.exp(ways - n * math.log(2)).cumsum() <= (1 - CONFIDENCE) / 2).sum())
    low, high = ordered[[rank - 1, n - rank]].tolist() if rank else (math.nan, math.nan)
    return Estimate(float(np.median(ordered)), low, high, n)


def paired_difference(values: Floats, others: Floats, measure: Measure) -> Estimate:
    """The mean of `values - others`, which must be of the same runs in the same order."""
    scale: Scale = "signed" if measure.is_percentage else "unbounded"
    return estimate(values - others, Measure("difference", "", "", scale))


def intervals(values: Floats, measure: Measure) -> Floats:
    """[mean, low or high, ...] over the runs along the first axis, none of which is missing."""
    n, mean = len(values), values.mean(axis=0, dtype=float)
    # The pull of n yes-or-no outcomes, which vary more than any other share with their mean.
    widest = NormalDist().inv_cdf((1 + CONFIDENCE) / 2) ** 2 / n
    if measure.scale == "flag":
        low, high = _wilson(mean, widest)
    elif n < 2:
        low = high = mean * np.nan
    else:
        squared_reach = t_critical(n - 1) ** 2 * values.var(axis=0, ddof=1, dtype=float) / n
        agree = values.min(axis=0) == values.max(axis=0)
        low, high = mean - squared_reach**0.5, mean + squared_reach**0.5
        if measure.scale == "proportion":
            # Wilson's interval for as many trials as would vary this much (Korn & Graubard 1998).
            # A few runs tend to understate a skewed share's spread, hence the extra 1 / n.
            pull = squared_reach * (1 + 1 / n) / np.maximum(mean * (1 - mean), 1e-300)
            low, high = _wilson(mean, np.where(agree, widest, np.minimum(pull, widest)))
        elif measure.scale == "signed":
            # Runs that all agree do not rule out that a few others would be anywhere in the range.
            others = widest / (1 + widest)
            low = np.where(agree, mean + others * (-1 - mean), low)
            high = np.where(agree, mean + others * (1 - mean), high)
    low, high = np.clip([low, high], *measure.bounds)
    return np.array([mean, np.minimum(low, mean), np.maximum(high, mean)])


def _wilson(share: Floats, pull: Floats | float) -> tuple[Floats, Floats]:
    """`pull` is the squared critical value over the number of trials."""
    centre = (share + pull / 2) / (1 + pull)
    reach = np.sqrt(pull * np.maximum(share * (1 - share), 0) + pull**2 / 4) / (1 + pull)
    return centre - reach, centre + reach


@cache
def t_critical(freedom: int) -> float:
    """Student's two-sided critical value. Importing SciPy for it would slow every command.

    With t = sqrt(freedom) tan(angle), the density is proportional to cos(angle)^(freedom - 1).
    """
    angles = np.linspace(0, min(math.pi / 2, 12 / math.sqrt(freedom)), 8001)
    areas = np.cumsum(np.r_[0, np.cos((angles[1:] + angles[:-1]) / 2) ** (freedom - 1)])
    return math.sqrt(freedom) * math.tan(np.interp(CONFIDENCE * areas[-1], areas, angles))
