"""Kanerva's sparse distributed memory. The rule is in the kernel."""

from bisect import bisect_left
from collections.abc import Iterator
from typing import Any, Literal

import numpy as np

from forgetlab_engine import limits
from forgetlab_engine.arrays import Floats, Indices, State
from forgetlab_engine.errors import SettingError
from forgetlab_engine.measures.measure import Measure
from forgetlab_engine.models import sdm_kernel as kernel
from forgetlab_engine.models.model import MOST_CODE_UNITS, Model, ModelSettings, checked_rows
from forgetlab_engine.models.sdm_addresses import (
    Addresses,
    keys_of,
    pack,
    predicted_bit_error,
    radius_for,
    shares_within,
    words_for,
)
from forgetlab_engine.patterns import PatternSet, Shape
from forgetlab_engine.randomness import Purpose, Streams
from forgetlab_engine.settings import When, setting

RADIUS = Measure(
    "radius",
    "Radius used",
    "A location is active when its address differs from the cue in at most this many bits.",
    "count",
)
ACTIVE_LOCATIONS = Measure(
    "active_locations",
    "Locations active, expected",
    "The number of locations that a cue activates on average at the radius used.",
    "amount",
)
# A larger memory is rewound from the log of its writes, and its counters are never copied.
_MOST_BYTES_COPIED = 2_000_000
_WORDS_COMPARED_PER_CALL = 250_000_000
_MOST_CUES_PER_CALL = 1024


class SparseDistributedMemory(ModelSettings):
    """Fixed random addresses, each with a counter for every output bit (Kanerva 1988).

    A pattern is added to all the locations near its input, and is read back by their vote.
    """

    kind = "sdm"
    label = "Sparse distributed memory"

    locations: int = setting(
        2000,
        "Locations",
        "Storage locations, each with a fixed random address. Kanerva's example has a million.",
        main=True,
        ge=1,
        le=limits.MAX_LOCATIONS,
    )
    radius_from: Literal["share", "given"] = setting(
        "share",
        "Radius",
        "Whether the radius follows from the share of locations that should be active, or is "
        "given in bits. The view 'Inside the model' and the measure 'Radius used' show it.",
        choices={"share": "From the share", "given": "Given in bits"},
    )
    active_share: float = setting(
        0.02,
        "Share active",
        "The share of the locations that a cue should activate. A radius is a whole number of "
        "bits, so the nearest one that activates any is used; with short inputs it can be far "
        "off. The view 'Inside the model' and the measure 'Radius used' show it.",
        main=True,
        applies_when=When(
            "the radius follows from the share", lambda setup: setup.model.radius_from == "share"
        ),
        gt=0,
        le=1,
    )
    radius: int = setting(
        1,
        "Radius in bits",
        "A location is active when its address differs from the cue in at most this many bits.",
        applies_when=When(
            "the radius is given in bits", lambda setup: setup.model.radius_from == "given"
        ),
        ge=0,
        le=limits.MAX_UNITS,
    )
    rewriting: Literal["wrong-bits", "all-bits"] = setting(
        "wrong-bits",
        "Writing again",
        "The first write at an input is always Kanerva's. Later ones can add only the bits that "
        "read wrongly, which is our choice and lets further epochs help, or all bits again.",
        choices={"wrong-bits": "Wrong bits only", "all-bits": "All bits"},
    )

    input_bits: int = setting(
        1,
        "Bits for each input",
        "An input from 0 to 1 turns on that share of its bits, like a thermometer, so that near "
        "values get near addresses. With 1, an input is simply on above 0.5. Left out, it is 32 "
        "for points on a plane.",
        main=True,
        applies_when=When(
            "the patterns are points on a plane, or your own",
            lambda setup: setup.patterns.extent or setup.patterns.from_user,
        ),
        ge=1,
        le=256,
    )

    def defaults_for(self, setup: Any) -> dict[str, Any]:
        return {"input_bits": 32} if setup.patterns.extent else {}

    @property
    def reads_bits(self) -> bool:
        return True

    def radius_used(self, bits: int) -> int:
        if self.radius_from == "given":
            return self.radius
        return radius_for(bits, self.locations, self.active_share)

    def check(self, shape: Shape) -> None:
        if (bits := shape.inputs * self.input_bits) > limits.MAX_UNITS:
            problem = f"this makes addresses of {bits:,} bits, and the limit is"
            raise SettingError("model.input_bits", f"{problem} {limits.MAX_UNITS:,}. Use fewer.")
        radius = self.radius_used(bits)
        least = bisect_left(shares_within(bits), 1 / self.locations)
        if not least <= radius <= bits:
            raise SettingError(
                "model.radius",
                f"must be from {least:,} to {bits:,} for {self.locations:,} locations and "
                f"inputs of {bits:,} bits, not {radius:,}. Below that, a cue activates "
                "less than one location on average.",
            )

    def bytes_needed(self, shape: Shape) -> int:
        bits = shape.inputs * self.input_bits
        share = shares_within(bits)[self.radius_used(bits)]
        addresses = Addresses.bytes_needed(bits, self.locations, share, shape.items)
        counters = self.locations * shape.outputs
        return addresses + counters + 2 * min(counters, _MOST_BYTES_COPIED)

    def build(self, patterns: PatternSet, streams: Streams) -> "SparseMemory":
        return SparseMemory(self, patterns.inputs.shape[1], patterns.targets.shape[1], streams)


class _Rows:
    """Rows that are only ever added to, so that snapshots can share them without a copy."""

    def __init__(self, rows: Indices) -> None:
        self.rows = self._buffer = rows

    def add(self, new: Indices) -> None:
        count, total = len(self.rows), len(self.rows) + len(new)
        if total > len(self._buffer):
            self._buffer = np.empty((2 * total, new.shape[1]), new.dtype)
            self._buffer[:count] = self.rows
        if total > count:
            self._buffer[count:total] = new
            self.rows = self._buffer[:total]


class SparseMemory(Model):
    """A row of the log is a packed cue, the bits raised and the bits lowered.

    Restoring a large memory only swaps its log; the counters catch up when next they are used.
    """

    inside = "locations"

    def __init__(
        self, settings: SparseDistributedMemory, inputs: int, outputs: int, streams: Streams
    ) -> None:
        self.settings, self._outputs, count = settings, outputs, settings.locations
        random = streams.generator(Purpose.WEIGHTS)
        self._inputs, bits = inputs, inputs * settings.input_bits
        self.addresses = Addresses(bits, count, settings.radius_used(bits), random)
        self._coin = streams.key(Purpose.WEIGHTS, 1)
        self._counters: Indices = np.zeros((count, outputs), np.int8)
        self.is_slow = self._counters.nbytes + self.addresses.blocks.nbytes > _MOST_BYTES_COPIED
        words = words_for(bits)
        self._written = _Rows(np.empty((0, words), np.uint64))
        self._known: set[bytes] = set()
        self._log = _Rows(np.empty((0, words + 2 * words_for(outputs)), np.uint64))
        self._applied = 0
        work = count * (words + self.addresses.share * (outputs + 16))
        self.updates_per_call = int(
            np.clip(_WORDS_COMPARED_PER_CALL / work, 1, _MOST_CUES_PER_CALL)
        )

    @property
    def state(self) -> State:  # type: ignore[override]
        store = {"log": self._log.rows} if self.is_slow else {"counters": self._counters}
        return {"written": self._written.rows, **store}

    @property
    def counters(self) -> Indices:
        """[location, output bit]"""
        self._catch_up()
        return self._counters

    def learn(self, inputs: Floats, target: Floats) -> None:
        self.write(inputs[None], target[None])

    def learn_rows(self, inputs: Floats, targets: Floats, order: Indices) -> None:
        self.write(inputs[order], targets[order])

    def write(self, inputs: Floats, targets: Floats) -> None:
        """Store each row, in order."""
        if targets.shape != (len(inputs), self._outputs):
            raise ValueError(f"Expected targets of {self._outputs} values, not {targets.shape}.")
        counters = self.counters
        for piece in self._pieces(len(inputs)):
            cues = self._pack(inputs[piece])
            again = np.zeros(len(cues), bool)
            for row, key in enumerate(keys_of(cues)):
                again[row] = key in self._known
                self._known.add(key)
            self._written.add(cues[~again])
            changes = 2 * (targets[piece] > 0.5).astype(np.int8, order="C") - 1
            again &= self.settings.rewriting == "wrong-bits"
            kernel.write(counters, *self._active(cues), changes, again)
            if self.is_slow:
                self._log.add(np.hstack([cues, pack(changes), pack(-changes)])[changes.any(axis=1)])
                self._applied = len(self._log.rows)

    def respond(self, inputs: Floats) -> Floats:
        counters = self.counters
        answers: Floats = np.empty((len(inputs), self._outputs), self.dtype)
        for piece in self._pieces(len(inputs)):
            cues = self._pack(inputs[piece])
            kernel.read(counters, *self._active(cues), cues, self._coin, answers[piece])
        return answers

    def votes(self, inputs: Floats) -> Indices:
        """For each row and output bit, the sum of the active locations' counters."""
        counters, sums = self.counters, np.empty((len(inputs), self._outputs), np.int32)
        for piece in self._pieces(len(inputs)):
            kernel.count_votes(counters, *self._active(self._pack(inputs[piece])), sums[piece])
        return sums

    def leanings(self, inputs: Floats) -> Floats:
        # One write at the cue itself gives as many votes as there are active locations.
        writes = self.votes(inputs) / (self.addresses.share * self.addresses.count)
        return np.asarray(0.5 + 0.5 * np.tanh(writes))

    def cues(self, inputs: Floats) -> Floats:
        """The bits of each row's address. Bit k of n is on above (k + 1/2) / n."""
        rows, bits = checked_rows(inputs, self._inputs, self.dtype), self.settings.input_bits
        if bits == 1:
            return rows
        on = rows[:, :, None] > (np.arange(bits) + 0.5) / bits
        return np.asarray(on.reshape(len(rows), self.addresses.bits), self.dtype)

    def codes(self, inputs: Floats) -> Floats:
        """1 for each active location, of the first ones only: being random, a fair sample."""
        among = min(self.addresses.count, MOST_CODE_UNITS)
        codes: Floats = np.zeros((len(inputs), among), self.dtype)
        for code, active in zip(
            codes, self.addresses.search(self._pack(inputs), among), strict=True
        ):
            code[active] = 1
        return codes

    def active_locations(self, inputs: Floats) -> list[Indices]:
        """For each row of inputs, among all the locations."""
        pieces = (self._pack(inputs[piece]) for piece in self._pieces(len(inputs)))
        return [active for cues in pieces for active in self.addresses.active(cues)]

    def stored(self) -> State:
        return {"counters": self.counters}

    def readings(self) -> dict[Measure, float]:
        addresses = self.addresses
        return {RADIUS: addresses.radius, ACTIVE_LOCATIONS: addresses.share * addresses.count}

    def predicted_bit_error(self, stored: int) -> float:
        return predicted_bit_error(self.addresses.count, self.addresses.share, stored)

    def check_health(self) -> None:
        """Counters saturate, so they cannot diverge."""

    def snapshot(self) -> State:
        return self.state if self.is_slow else super().snapshot()

    def restore(self, snapshot: State) -> None:
        self._written = _Rows(snapshot["written"])
        self._known = set(keys_of(self._written.rows))
        if not self.is_slow:
            self._counters[:] = snapshot["counters"]
            return
        if not np.array_equal(snapshot["log"][: self._applied], self._log.rows[: self._applied]):
            # Saturation cannot be undone, so start afresh. New zeros take no memory until used.
            self._counters, self._applied = np.zeros(self._counters.shape, np.int8), 0
        self._log = _Rows(snapshot["log"])

    def _catch_up(self) -> None:
        behind, words = self._log.rows[self._applied :], words_for(self.addresses.bits)
        for piece in self._pieces(len(behind)):
            cues, planes = behind[piece, :words].copy(), behind[piece, words:].copy()
            bits = np.unpackbits(planes.view(np.uint8), axis=1, bitorder="little").view(np.int8)
            raised, lowered = (half[:, : self._outputs] for half in np.hsplit(bits, 2))
            as_logged = np.zeros(len(cues), bool)
            kernel.write(self._counters, *self._active(cues), raised - lowered, as_logged)
            self._applied += len(cues)

    def _active(self, cues: Indices) -> tuple[Indices, Indices]:
        active = self.addresses.active(cues)
        return np.cumsum([0, *map(len, active)]), np.concatenate(active)

    def _pieces(self, count: int) -> Iterator[slice]:
        for start in range(0, count, self.updates_per_call):
            if self.poll:
                self.poll()
            yield slice(start, start + self.updates_per_call)

    def _pack(self, inputs: Floats) -> Indices:
        return pack(self.cues(inputs))
