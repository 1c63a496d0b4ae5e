"""Random streams addressed by what they are for.

A stream depends only on the seed, the run's number and its address, so a run carries no generator
state, and nothing that one part draws can disturb another.
"""

from enum import IntEnum
from typing import NamedTuple

import numpy as np


class Purpose(IntEnum):
    PATTERNS = 0
    WEIGHTS = 1
    ARRIVALS = 2
    ORDER = 3
    REHEARSAL = 4
    KEPT_PATTERNS = 5


class Streams(NamedTuple):
    seed: int
    run: int

    def generator(self, purpose: Purpose, *address: int) -> np.random.Generator:
        return np.random.default_rng(self._sequence(purpose, address))

    def key(self, purpose: Purpose, *address: int) -> np.uint64:
        """The start of a counter-based stream, for compiled code."""
        return np.uint64(self._sequence(purpose, address).generate_state(1, np.uint64)[0])

    def _sequence(self, purpose: Purpose, address: tuple[int, ...]) -> np.random.SeedSequence:
        return np.random.SeedSequence(self.seed, spawn_key=(self.run, purpose, *address))


ANY_RUN = Streams(0, 1)


class Substreams:
    """Many streams for one purpose, at a tenth of the cost of seeding a generator for each."""

    def __init__(self, streams: Streams, purpose: Purpose) -> None:
        self._bits = np.random.Philox(streams._sequence(purpose, ()))
        self._generator, self._start = np.random.Generator(self._bits), self._bits.state

    def generator(self, group: int, number: int) -> np.random.Generator:
        """The stream with this address, from its start. It serves until the next call."""
        self._start["state"]["counter"][2:] = group, number
        self._bits.state = self._start
        return self._generator
