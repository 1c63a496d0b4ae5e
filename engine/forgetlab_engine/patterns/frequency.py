"""How often items are presented, given their frequencies."""

import numpy as np

from forgetlab_engine.arrays import Floats, Indices


def compressed(frequencies: Floats, how: str) -> Floats:
    """The logarithm counts in units of the rarest item, so that the scale makes no difference."""
    weights = frequencies.astype(float)
    if how == "log":
        return np.log1p(weights / weights[weights > 0].min())
    return np.sqrt(weights) if how == "sqrt" else weights


def by_weight(weights: Floats, places: Indices, offsets: Floats) -> Indices:
    """The item for each of an epoch's places, as [epoch, place], with an offset for each epoch.

    This is systematic sampling: in every epoch, each item gets its due to within one trial. The
    offsets, from 0 to 1, settle the rest.
    """
    edges = np.cumsum(weights) * (len(weights) / weights.sum())
    return edges[:-1].searchsorted(places + offsets[:, None], side="right")
