"""The base of every rehearsal scheme, and the plain data that schemes work on."""

from abc import abstractmethod
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from forgetlab_engine import limits
from forgetlab_engine.arrays import NO_ITEMS, Floats, Indices
from forgetlab_engine.models import Model
from forgetlab_engine.patterns import PatternSet, Shape
from forgetlab_engine.settings import Part, setting


class Learner(NamedTuple):
    """A model with its patterns. `inputs` and `desired` are in the form that the model takes.

    `domain` holds the items that the experiment itself teaches, sooner or later. Items are
    presented by their `frequencies`.
    """

    model: Model
    patterns: PatternSet
    inputs: Floats
    desired: Floats
    domain: Indices
    frequencies: Floats | None = None

    def rows(self, items: Indices) -> tuple[Floats, Floats]:
        """For a few short rows, `take` is faster than indexing."""
        return self.inputs.take(items, axis=0), self.desired.take(items, axis=0)


@dataclass(frozen=True)
class Bout:
    """A stretch of training on one choice of patterns.

    Each epoch trains all of `items`, and `draws` patterns drawn anew without replacement from
    `pool` and the pseudo-items. The criterion is tested on `items`, and with `tests_all` on the
    rest too.
    """

    items: Indices
    pool: Indices | None = None
    pseudo_inputs: Floats | None = None
    pseudo_targets: Floats | None = None
    draws: int = 0
    tests_all: bool = False

    @property
    def epoch_length(self) -> int:
        return len(self.items) + self.draws


@dataclass
class Memory:
    """What a scheme keeps between bouts.

    `batch` holds the stored items and `seen` all that were ever taught, both oldest first.
    `left` is what the latest bout pushed out. `scores` has a number for each item, for the
    scheme's own use; it starts as NaN. Two counts report any further storage: the most
    `pseudo_items` held at once, and the `stored_inputs` that are kept without their targets.
    A scheme that keeps only some such inputs lists their items in `remembered`.
    """

    batch: Indices
    seen: Indices
    left: Indices
    scores: Floats
    pseudo_items: int = 0
    stored_inputs: int = 0
    remembered: Indices = field(default_factory=lambda: NO_ITEMS)

    def note_pseudo_items(self, count: int) -> None:
        self.pseudo_items = max(self.pseudo_items, count)

    @classmethod
    def empty(cls, items: int) -> "Memory":
        return cls(NO_ITEMS, NO_ITEMS, NO_ITEMS, np.full(items, np.nan))


class Rehearsal(Part):
    """A scheme has no state of its own: all that it remembers is in the Memory."""

    @abstractmethod
    def plan(
        self, new: Indices, memory: Memory, learner: Learner, random: np.random.Generator
    ) -> Bout:
        """Choose what to train when `new` arrives, and set `memory.batch` to what is stored."""

    def review(self, memory: Memory, learner: Learner) -> None:
        """Called after each bout."""

    def check(self, shape: Shape) -> None:
        """Raise a SettingError if the scheme cannot work on these patterns."""

    def capacity(self) -> int | None:
        """The size of the batch, for a scheme that has one."""
        return None

    def reason_for_leaving(self) -> str:
        """Completes 'The item left because ...'."""
        return "it is not rehearsed"


class NoRehearsal(Rehearsal):
    """Only the new items are trained."""

    kind = "none"
    label = "No rehearsal"

    def plan(
        self, new: Indices, memory: Memory, learner: Learner, random: np.random.Generator
    ) -> Bout:
        memory.batch = new
        return Bout(new)


class SizedRehearsal(Rehearsal):
    """Each epoch trains the new items and a limited number of others."""

    size: int = setting(
        50,
        "Rehearsal buffer",
        "How many items are trained together when items arrive one at a time, the new one "
        "included. When a whole list arrives, this many others are trained with it.",
        main=True,
        ge=1,
        le=limits.MAX_PATTERNS,
    )

    def places_for_old(self, new: Indices) -> int:
        return self.size - 1 if len(new) == 1 else self.size

    def capacity(self) -> int:
        return self.size


class BatchRehearsal(SizedRehearsal):
    """New items are trained together with a finite batch of old ones."""

    @abstractmethod
    def keep(self, count: int, memory: Memory, random: np.random.Generator) -> Indices:
        """The old items to rehearse, at most `count` of them."""

    def plan(
        self, new: Indices, memory: Memory, learner: Learner, random: np.random.Generator
    ) -> Bout:
        memory.batch = np.concatenate([self.keep(self.places_for_old(new), memory, random), new])
        return Bout(memory.batch)
