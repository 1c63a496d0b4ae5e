"""Categories of noisy copies, with exceptions: a task that rewards both blending and separating."""

import math

import numpy as np

from forgetlab_engine import limits
from forgetlab_engine.arrays import Mask
from forgetlab_engine.errors import SettingError
from forgetlab_engine.patterns.pattern_set import HELD_OUT, PatternSet
from forgetlab_engine.patterns.source import DrawnPatterns, Shape, lettered
from forgetlab_engine.randomness import Streams
from forgetlab_engine.settings import setting

_TRIES_FOR_A_NEW_INPUT = 1000


class Prototypes(DrawnPatterns):
    """Each category is a random input with a random target, and its items are noisy copies.

    An exception looks like its category but has a target of its own. Each list brings new
    categories. Further copies from the first list's categories are never taught.
    """

    kind = "prototypes"
    label = "Prototypes with noise"

    list_count: int = setting(
        2, "Lists", "Each list has categories of its own.", ge=1, le=limits.MAX_LISTS
    )
    categories: int = setting(
        4, "Categories in a list", "Prototypes in each list.", main=True, ge=1, le=10_000
    )
    examples: int = setting(
        4, "Regular items each", "Taught copies with their category's target.", ge=1, le=10_000
    )
    exceptions: int = setting(
        1, "Exceptions each", "Taught copies with a target of their own.", ge=0, le=10_000
    )
    unseen: int = setting(
        5,
        "Unseen items each",
        "Regular copies from each of the first list's categories that are tested but never taught.",
        ge=0,
        le=10_000,
    )
    flipped: int = setting(
        10,
        "Bits flipped",
        "The number of bits in which each item differs from its prototype.",
        main=True,
        ge=1,
        le=limits.MAX_UNITS,
    )
    inputs: int = setting(64, "Input units", "Bits in each input.", ge=2, le=limits.MAX_UNITS)
    outputs: int = setting(32, "Output units", "Bits in each target.", ge=1, le=limits.MAX_UNITS)

    def shape(self) -> Shape:
        taught = self.examples + self.exceptions
        if self.flipped >= self.inputs:
            raise SettingError("patterns.flipped", f"must be less than the {self.inputs} inputs.")
        if math.comb(self.inputs, self.flipped) < taught + self.unseen:
            raise self._too_few_inputs()
        lists = (self.categories * taught,) * self.list_count
        return Shape(lists, self.inputs, self.outputs, self.categories * self.unseen)

    def build(self, streams: Streams) -> PatternSet:
        random, count = self.generator(streams), self.list_count * self.categories
        prototypes = random.integers(2, size=(count, self.inputs), dtype=bool)
        answers = random.integers(2, size=(count, self.outputs), dtype=bool)
        each = self.examples + self.exceptions
        taught, unseen = np.arange(count * each), np.arange(self.categories * self.unseen)
        category = np.append(taught // each, unseen // max(1, self.unseen))
        member = np.append(taught % each, each + unseen % max(1, self.unseen))
        irregular = (self.examples <= member) & (member < each)
        targets = answers[category]
        targets[irregular] = random.integers(2, size=(irregular.sum(), self.outputs), dtype=bool)
        list_names = lettered(self.list_count)
        return PatternSet(
            self._distinct_copies(random, prototypes[category]).astype(np.float32),
            targets.astype(np.float32),
            names=[
                f"{list_names[of // self.categories]}-{of % self.categories + 1}.{number + 1}"
                for of, number in zip(category, member, strict=True)
            ],
            lists=np.where(member < each, category // self.categories, HELD_OUT),
            list_names=list_names,
            groups=irregular.astype(np.int64),
            group_names=("regular", "irregular"),
            rule_group=0,
        )

    def _distinct_copies(self, random: np.random.Generator, prototypes: Mask) -> Mask:
        copies, taken = prototypes.copy(), set()
        for copy, prototype in zip(copies, prototypes, strict=True):
            for _ in range(_TRIES_FOR_A_NEW_INPUT):
                copy[:] = prototype
                copy[random.choice(self.inputs, self.flipped, replace=False)] ^= True
                if copy.tobytes() not in taken:
                    break
            else:
                raise self._too_few_inputs()
            taken.add(copy.tobytes())
        return copies

    def _too_few_inputs(self) -> SettingError:
        return SettingError(
            "patterns.flipped",
            f"flipping {self.flipped} of {self.inputs} bits makes too few distinct items. Use "
            "more input units or fewer items.",
        )
