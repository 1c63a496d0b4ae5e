"""The loops of sparse distributed memory (Kanerva 1988).

    active(x) = the locations m with hamming(address[m], x) <= radius
    write:      counter[m, j] += +1 if bit j is on, else -1, for m in active(x)
    read:       bit j is on if the sum of counter[m, j] over active(x) is above 0

The active locations of cue n are `active[starts[n] : starts[n + 1]]`.
"""

from typing import Any

import numpy as np
from numba.extending import intrinsic

from forgetlab_engine.arrays import Floats, Indices, Mask
from forgetlab_engine.kernels.compiler import inlined, kernel
from forgetlab_engine.kernels.mixing import GOLDEN, mix

# Addresses are kept as [block, word, location]: the inner loop then vectorises at any width, and
# a block stays in the cache while every cue of a batch is compared with it.
BLOCK = 128
COUNTER_LIMIT = 127


@intrinsic
def _bits_on(context: Any, word: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.ctpop(arguments[0])

    return word(word), generate


@kernel
def find_active(
    addresses: Indices, locations: int, radius: int, cues: Indices, out: Indices, counts: Indices
) -> None:
    """Each row of `out` gets as many of a cue's locations as fit. `counts` counts them all."""
    distances = np.empty(BLOCK, np.uint64)
    counts[:] = 0
    for block in range(-(-locations // BLOCK)):
        for cue in range(len(cues)):
            distances[:] = 0
            for word in range(cues.shape[1]):
                cue_word, theirs = cues[cue, word], addresses[block, word]
                for place in range(BLOCK):
                    distances[place] += _bits_on(theirs[place] ^ cue_word)
            for place in range(min(BLOCK, locations - block * BLOCK)):
                if distances[place] <= np.uint64(radius):
                    if counts[cue] < out.shape[1]:
                        out[cue, counts[cue]] = block * BLOCK + place
                    counts[cue] += 1


@inlined
def _add_up(counters: Indices, active: Indices, sums: Indices) -> None:
    sums[:] = 0
    for location in active:
        row = counters[location]
        for bit in range(len(sums)):
            sums[bit] += row[bit]


@kernel
def write(
    counters: Indices, starts: Indices, active: Indices, changes: Indices, correcting: Mask
) -> None:
    """Add each row of `changes`. A `correcting` row first loses the bits that read rightly."""
    sums = np.empty(counters.shape[1], np.int32)
    for cue in range(len(changes)):
        locations, change = active[starts[cue] : starts[cue + 1]], changes[cue]
        if correcting[cue]:
            _add_up(counters, locations, sums)
            for bit in range(len(change)):
                if sums[bit] * change[bit] > 0:
                    change[bit] = 0
            if not change.any():
                continue
        for location in locations:
            row = counters[location]
            for bit in range(len(change)):
                row[bit] = min(max(row[bit] + change[bit], -COUNTER_LIMIT), COUNTER_LIMIT)


@kernel
def count_votes(counters: Indices, starts: Indices, active: Indices, out: Indices) -> None:
    """The sums of which a read takes the sign."""
    for cue in range(len(out)):
        _add_up(counters, active[starts[cue] : starts[cue + 1]], out[cue])


@kernel
def read(
    counters: Indices, starts: Indices, active: Indices, cues: Indices, key: np.uint64, out: Floats
) -> None:
    """The coin for a tie depends on the key, the cue and the bit, so reading leaves no trace."""
    sums = np.empty(counters.shape[1], np.int32)
    for cue in range(len(cues)):
        _add_up(counters, active[starts[cue] : starts[cue + 1]], sums)
        coins = key
        for word in cues[cue]:
            coins = mix(coins ^ word)
        for bit in range(len(sums)):
            out[cue, bit] = sums[bit] > 0
            if sums[bit] == 0:
                out[cue, bit] = mix(coins + np.uint64(bit) * GOLDEN) >> np.uint64(63)
