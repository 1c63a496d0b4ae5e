"""The fixed addresses of a sparse distributed memory, and which of them a cue activates."""

import math
from collections.abc import Iterator
from functools import lru_cache
from statistics import NormalDist

import numpy as np

from forgetlab_engine.arrays import Floats, Indices
from forgetlab_engine.models import sdm_kernel as kernel

_MOST_BYTES_CACHED = 64_000_000
_BYTES_PER_ENTRY = 250


def words_for(bits: int) -> int:
    return -(-bits // 64)


def pack(rows: Floats | Indices) -> Indices:
    """As 64-bit words. A value above 0.5 is a bit that is on."""
    packed = np.zeros((len(rows), 8 * words_for(rows.shape[1])), np.uint8)
    packed[:, : -(-rows.shape[1] // 8)] = np.packbits(rows > 0.5, axis=1, bitorder="little")
    return packed.view("<u8")


def keys_of(cues: Indices) -> list[bytes]:
    keys: list[bytes] = np.ascontiguousarray(cues).view(f"V{8 * cues.shape[1]}").ravel().tolist()
    return keys


@lru_cache(maxsize=16)
def shares_within(bits: int) -> tuple[float, ...]:
    """By radius: the share of all addresses that lie within it."""
    ways, within, every, shares = 1, 0, 2**bits, []
    for radius in range(bits + 1):
        within += ways
        shares.append(within / every)
        ways = ways * (bits - radius) // (radius + 1)
    return tuple(shares)


def radius_for(bits: int, locations: int, wanted: float) -> int:
    """The radius whose share is nearest in ratio, of those that activate a location on average."""
    misses = {
        radius: abs(math.log(share) - math.log(wanted))
        for radius, share in enumerate(shares_within(bits))
        if share * locations >= 1
    }
    return min(misses, key=misses.__getitem__)


def predicted_bit_error(locations: int, share: float, stored: int) -> float:
    """Phi(-rho), with rho^2 = pM / (1 + pT(1 + p^2 M)): share p, M locations, T words stored."""
    noise = 1 + share * stored * (1 + share**2 * locations)
    return NormalDist().cdf(-math.sqrt(share * locations / noise))


class Addresses:
    """A search compares a cue with every address, so the results for known cues are kept."""

    def __init__(self, bits: int, count: int, radius: int, random: np.random.Generator) -> None:
        self.bits, self.count, self.radius = bits, count, radius
        self.share = shares_within(bits)[radius]
        shape = -(-count // kernel.BLOCK), words_for(bits), kernel.BLOCK
        self.blocks = random.integers(2**64, size=shape, dtype=np.uint64)
        self.blocks[:, -1] >>= np.uint64(-bits % 64)
        self._cache: dict[bytes, Indices] = {}
        self._room = _MOST_BYTES_CACHED

    @staticmethod
    def bytes_needed(bits: int, count: int, share: float, cues: int) -> int:
        cache = cues * (_BYTES_PER_ENTRY + 4 * share * count)
        return 8 * words_for(bits) * count + int(min(cache, _MOST_BYTES_CACHED))

    def search(self, cues: Indices, among: int) -> Iterator[Indices]:
        """Each cue's active locations, of the first `among`."""
        counts, expected = np.empty(len(cues), np.int64), self.share * among
        room = min(among, int(expected + 6 * math.sqrt(expected)) + 8)
        while True:
            found = np.empty((len(cues), room), np.int32)
            kernel.find_active(self.blocks, among, self.radius, cues, found, counts)
            if counts.max(initial=0) <= room:
                return (row[:count].copy() for row, count in zip(found, counts, strict=True))
            room = int(counts.max())

    def active(self, cues: Indices) -> list[Indices]:
        keys, cache = keys_of(cues), self._cache
        found = {}
        if new := {key: row for row, key in enumerate(keys) if key not in cache}:
            found = dict(zip(new, self.search(cues[list(new.values())], self.count), strict=True))
        for key, locations in found.items():
            if self._room > 0:
                cache[key] = locations
                self._room -= _BYTES_PER_ENTRY + len(key) + locations.nbytes
        return [found[key] if key in found else cache[key] for key in keys]
