"""Later lists made to resemble the first, for the transfer surface of Osgood (1949)."""

import numpy as np

from forgetlab_engine.arrays import Mask

_TRIES = 100


def resembling(random: np.random.Generator, old: Mask, new: Mask, similarity: float) -> Mask:
    """Each row of `new` takes that share of its bits from its row of `old`, on average.

    The other bits agree by chance alone, so the expected correlation is the similarity.
    """
    units = old.shape[1]
    ranks = random.random(old.shape).argsort(axis=1)
    # Rounded up or down at random, or narrow patterns would have only a few similarities.
    copied = np.floor(similarity * units + random.random((len(old), 1)))
    return np.where(ranks < copied, old, new)


def distinct_resembling(
    random: np.random.Generator, old: Mask, new: Mask, similarity: float, others: Mask
) -> Mask:
    """As `resembling`, but a row equals none of `others` or its fellows, only its own old row."""
    rows = resembling(random, old, new, similarity)
    taken = {row.tobytes() for row in (*old, *others)}
    for row, partner in zip(rows, old, strict=True):
        for _ in range(_TRIES):
            if row.tobytes() not in taken or (row == partner).all():
                break
            drawn = random.integers(2, size=(1, len(row)), dtype=bool)
            row[:] = resembling(random, partner[None], drawn, similarity)[0]
        else:
            row[:] = partner
        taken.add(row.tobytes())
    return rows
