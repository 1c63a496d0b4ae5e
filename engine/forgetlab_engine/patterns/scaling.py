"""Bringing inputs of any coding into the range that models are made for."""

from typing import NamedTuple

import numpy as np

from forgetlab_engine.arrays import Floats, Mask
from forgetlab_engine.patterns.pattern_set import PatternSet

# Inputs that are all smaller than this hardly move a network.
_FAINT = 0.1
# Units share one scale, as pixels or ratings do, if this many of them span half of it.
_SHARE_ON_ONE_SCALE = 2 / 3


class Scaling(NamedTuple):
    """Each unit's `zero` becomes 0, and `zero + span` becomes 1. `units` are those that change."""

    zero: Floats
    span: Floats
    units: Mask

    def __call__(self, inputs: Floats) -> Floats:
        scaled = inputs - self.zero
        scaled /= self.span
        return scaled


def scaling_for(patterns: PatternSet, *, as_bits: bool) -> Scaling | None:
    """None where the inputs can stay as they are.

    Networks take -1 to 1, and signed inputs keep their zero. With `as_bits`, 0.5 must lie midway.
    """
    low, high = patterns.input_range
    varies = low < high
    if as_bits:
        odd = varies & ((low != 0) | (high != 1)) & ((low.min(), high.max()) != (0, 1))
    else:
        odd = varies & (max(high.max(), -low.min()) < _FAINT)
    odd |= (low < (0 if as_bits else -1)) | (high > 1)
    if not odd.any():
        return None
    lowest, highest = low[odd].min(), high[odd].max()
    wide = (high - low)[odd & varies] >= (highest - lowest) / 2
    if wide.sum() > _SHARE_ON_ONE_SCALE * len(wide):
        odd |= ~varies & (lowest <= low) & (high <= highest)
        low, high = np.full_like(low, lowest), np.full_like(high, highest)
    signed = (low < 0) & (high > 0) & (not as_bits)
    zero = np.where(odd & ~signed, low, 0)
    span = np.where(signed, np.maximum(high, -low), high - low)
    return Scaling(zero, np.where(odd & (span > 0), span, 1), odd)
