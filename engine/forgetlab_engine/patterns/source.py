"""The base of every kind of patterns."""

from abc import abstractmethod
from functools import lru_cache
from string import ascii_uppercase
from typing import Any, ClassVar, NamedTuple

import numpy as np

from forgetlab_engine import limits
from forgetlab_engine.arrays import Mask
from forgetlab_engine.errors import SettingError
from forgetlab_engine.patterns.pattern_set import PatternSet
from forgetlab_engine.randomness import ANY_RUN, Purpose, Streams
from forgetlab_engine.settings import Part, setting

_ENUMERABLE_BITS = 24
# The declared defaults are French's, and learn lists up to about this long and wide.
_SMALL_LIST, _SMALL_WIDTH = 16, 32


class Shape(NamedTuple):
    """The size of a pattern set, known without building it.

    `has_target_slots` means that some targets are slots of words, and `inputs_are_slots` that all
    inputs are.
    """

    lists: tuple[int, ...]
    inputs: int
    outputs: int
    held_out: int = 0
    has_target_slots: bool = False
    inputs_are_slots: bool = False
    has_input_features: bool = False
    has_frequencies: bool = False

    @property
    def items(self) -> int:
        return sum(self.lists) + self.held_out

    def check(self) -> None:
        for size, limit, what in [
            (self.items, limits.MAX_PATTERNS, "patterns"),
            (max(self.inputs, self.outputs), limits.MAX_UNITS, "units in a layer"),
            (self.items * (self.inputs + self.outputs), limits.MAX_PATTERN_VALUES, "values"),
        ]:
            if size > limit:
                problem = f"these settings make {size:,} {what}, and the limit is {limit:,}."
                raise SettingError("patterns", f"{problem} Use fewer.")


class PatternSource(Part):
    from_user: ClassVar[bool] = False
    """Whether they are the same in every run, and may be coded in any way."""
    reads_late: ClassVar[bool] = False
    """Whether they are read only when a run needs them, so that settings open without them."""
    extent: ClassVar[tuple[float, float] | None] = None
    """If the items are points that the user can place, the range of each of their two inputs."""

    @property
    def needs_sizing(self) -> bool:
        shape = self.shape()
        is_large = max(shape.lists) > _SMALL_LIST or shape.inputs + shape.outputs > _SMALL_WIDTH
        return self.from_user or is_large

    @property
    def digest(self) -> str:
        """Names patterns that no settings can make again, so that files must hold them."""
        return ""

    @property
    def reading_notes(self) -> tuple[str, ...]:
        """What was assumed in reading them."""
        return ()

    @property
    def missing_key(self) -> str:
        """The setting that must name a folder before there are any patterns, if one does not."""
        return ""

    def moved(self, item: int, x: float, y: float) -> dict[str, Any]:
        """With an `extent`: the settings that would put this item there."""
        return {}

    def edits_at(self, item: int | None, x: float, y: float) -> dict[str, dict[str, Any]]:
        """With an `extent`: what can be done to this item, or at this empty place, by name."""
        return {}

    @abstractmethod
    def shape(self) -> Shape:
        """Raises a SettingError if the settings do not fit together."""

    @abstractmethod
    def build(self, streams: Streams) -> PatternSet:
        """One run's patterns."""


@lru_cache(maxsize=1)
def sample_of(source: PatternSource) -> PatternSet:
    """The patterns of some run. Kept, as every variant of a sweep asks for the same."""
    return source.build(ANY_RUN)


class DrawnPatterns(PatternSource):
    """Patterns that are drawn at random."""

    set_number: int = setting(
        0,
        "Keep one set",
        "0 draws new patterns for each run. Any other number names one set that all runs share.",
        ge=0,
        le=10**9,
    )

    def generator(self, streams: Streams) -> np.random.Generator:
        if self.set_number:
            return Streams(streams.seed, self.set_number).generator(Purpose.KEPT_PATTERNS)
        return streams.generator(Purpose.PATTERNS)


def lettered(count: int) -> tuple[str, ...]:
    """A, B, ... Z, A2, B2, ..."""
    return tuple(f"{ascii_uppercase[n % 26]}{n // 26 + 1 if n > 25 else ''}" for n in range(count))


def distinct_bits(
    random: np.random.Generator, count: int, units: int, *, never_blank: bool = False
) -> Mask:
    """Random rows that differ in their first bits already, which needs no search for repeats."""
    rows = random.integers(2, size=(count, units), dtype=bool)
    bits, lowest = min(units, _ENUMERABLE_BITS), int(never_blank)
    numbers = random.choice(2**bits - lowest, count, replace=False) + lowest
    rows[:, :bits] = numbers[:, None] >> np.arange(bits) & 1
    return rows
