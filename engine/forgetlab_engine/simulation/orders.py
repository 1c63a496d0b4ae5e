"""Which of a bout's rows each tick presents. Any epoch can be had without those before it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np

from forgetlab_engine.arrays import Floats, Indices
from forgetlab_engine.patterns.frequency import by_weight
from forgetlab_engine.protocols.phases import Mix
from forgetlab_engine.rehearsal import Bout
from forgetlab_engine.simulation.order_kernel import fill_orders

# Steps of this size spread the epochs' offsets evenly, however many there are.
_GOLDEN_STEP = (5**0.5 - 1) / 2


class Order(Protocol):
    def epochs(self, first: int, count: int) -> Indices:
        """[epoch, place]"""


@dataclass(frozen=True)
class _Mixed:
    """An epoch has as many places for the `fixed` rows as there are, and `draws` from the pool."""

    key: np.uint64
    bout: int
    fixed: int
    pool: int
    draws: int
    weights: Floats | None
    shuffled: bool

    def epochs(self, first: int, count: int) -> Indices:
        rows = np.empty((count, self.fixed + self.draws), np.int64)
        fill_orders(self.key, self.bout, first, self.fixed, self.pool, rows)
        if not self.shuffled:
            rows[rows < self.fixed] = np.tile(np.arange(self.fixed), count)
        if self.weights is None:
            return rows
        start = int(self.key) / 2**64 + self.bout * 2**0.5
        offsets = (start + np.arange(first, first + count) * _GOLDEN_STEP) % 1
        return np.where(rows < self.fixed, by_weight(self.weights, rows, offsets), rows)


class _Blocked:
    """The parts take turns. Each goes on with its own epochs where its last block left off."""

    def __init__(self, whole: _Mixed, members: Sequence[Indices], blocks: int, ticks: int) -> None:
        weights = np.ones(whole.fixed) if whole.weights is None else whole.weights
        rehearsed = np.setdiff1d(np.arange(whole.fixed), np.concatenate(members))
        self._length, self._parts = whole.fixed + whole.draws, []
        for number, rows in enumerate(np.append(rows, rehearsed) for rows in members):
            part = replace(whole, bout=number, fixed=len(rows), weights=weights[rows])
            self._parts.append((part, np.r_[rows, whole.fixed : whole.fixed + whole.pool]))
        shares = np.tile([weights[rows].sum() for rows in members], blocks)
        self._starts = np.round(ticks * np.r_[0, shares.cumsum()] / shares.sum()).astype(np.int64)
        lengths = np.diff(self._starts).reshape(blocks, -1)
        self._done_before = (lengths.cumsum(axis=0) - lengths).ravel()

    def epochs(self, first: int, count: int) -> Indices:
        ticks = np.arange(first * self._length, (first + count) * self._length)
        blocks = self._starts[1:-1].searchsorted(ticks, side="right")
        within = ticks - self._starts[blocks] + self._done_before[blocks]
        found = np.empty_like(ticks)
        for number in np.unique(blocks % len(self._parts)):
            (part, rows), its = self._parts[number], blocks % len(self._parts) == number
            epochs, places = np.divmod(within[its], part.fixed + part.draws)
            orders = part.epochs(int(epochs[0]), int(epochs[-1] - epochs[0]) + 1)
            found[its] = rows[orders[epochs - epochs[0], places]]
        return found.reshape(count, -1)


def order_for(
    bout: Bout,
    pool: int,
    mix: Mix,
    frequencies: Floats | None,
    ticks: int,
    address: tuple[np.uint64, int],
) -> Order:
    """`ticks` is the bout's length, and `address` names its random numbers."""
    weights = None if frequencies is None else frequencies[bout.items]
    members = [np.flatnonzero(np.isin(bout.items, part)) for part in mix.parts]
    if mix.shares:
        weights = np.ones(len(bout.items)) if weights is None else weights
        each = sum(weights[rows].sum() for rows in members) / sum(mix.shares)
        for rows, share in zip(members, mix.shares, strict=True):
            weights[rows] *= each * share / weights[rows].sum()
    whole = _Mixed(*address, len(bout.items), pool, bout.draws, weights, mix.shuffled)
    return _Blocked(whole, members, mix.blocks, ticks) if mix.blocks else whole
