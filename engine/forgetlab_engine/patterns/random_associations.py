"""Random bit patterns paired with random bit patterns."""

from typing import Literal

import numpy as np
from pydantic import PositiveInt

from forgetlab_engine import limits
from forgetlab_engine.arrays import Mask
from forgetlab_engine.errors import SettingError
from forgetlab_engine.patterns.pattern_set import UNGROUPED, PatternSet
from forgetlab_engine.patterns.similarity import distinct_resembling, resembling
from forgetlab_engine.patterns.source import DrawnPatterns, Shape, distinct_bits, lettered
from forgetlab_engine.randomness import Streams
from forgetlab_engine.settings import When, setting

_TRIES_FOR_A_NEAR_INPUT = 1000


class RandomAssociations(DrawnPatterns):
    """Distinct random 0/1 inputs, never all zero, each with a random 0/1 target or its own."""

    kind = "random"
    label = "Random associations"

    lists: tuple[PositiveInt, ...] = setting(
        (11, 1),
        "Items in each list",
        "One number for each list, in the order in which the lists are taught.",
        main=True,
        min_length=1,
        max_length=limits.MAX_LISTS,
    )
    inputs: int = setting(8, "Input units", "Bits in each input.", ge=1, le=limits.MAX_UNITS)
    targets: Literal["random", "inputs"] = setting(
        "random",
        "Targets",
        "Random bits, or each input itself, for a memory that completes its cues.",
        choices={"random": "Random", "inputs": "Same as the inputs"},
    )
    outputs: int = setting(
        8,
        "Output units",
        "Bits in each target.",
        applies_when=When(
            "the targets are random", lambda setup: setup.patterns.targets == "random"
        ),
        ge=1,
        le=limits.MAX_UNITS,
    )
    new_inputs: Literal["near", "unrelated"] = setting(
        "unrelated",
        "New inputs",
        "Whether item n of a later list has an input near that of item n of the first list. "
        "Near inputs interfere more.",
        choices={"near": "Near old ones", "unrelated": "Unrelated"},
        applies_when=When("there are several lists", lambda setup: len(setup.patterns.lists) > 1),
    )
    distance: int = setting(
        2,
        "Bits apart",
        "The number of bits in which a new input differs from its old neighbour.",
        applies_when=When(
            "new inputs are near old ones",
            lambda setup: setup.patterns.new_inputs == "near" and len(setup.patterns.lists) > 1,
        ),
        ge=1,
        le=limits.MAX_UNITS,
    )
    input_similarity: float = setting(
        0.0,
        "Input similarity",
        "The share of its input that item n of a later list copies from item n of the first. At 0 "
        "the two are unrelated, and at 1 they are the same.",
        applies_when=When(
            "there are several lists, and new inputs are not near old ones",
            lambda setup: setup.patterns.new_inputs != "near" and len(setup.patterns.lists) > 1,
        ),
        ge=0,
        le=1,
    )
    target_similarity: float = setting(
        0.0,
        "Target similarity",
        "The share of its target that item n of a later list copies from item n of the first.",
        applies_when=When(
            "there are several lists, with random targets",
            lambda setup: setup.patterns.targets == "random" and len(setup.patterns.lists) > 1,
        ),
        ge=0,
        le=1,
    )

    def shape(self) -> Shape:
        if sum(self.lists) >= 2**self.inputs:
            raise SettingError(
                "patterns.lists",
                f"{sum(self.lists):,} items need distinct inputs, and {self.inputs} input units "
                f"make only {2**self.inputs - 1:,}. Use fewer items or more input units.",
            )
        if self.new_inputs == "near" and self.distance > self.inputs:
            problem = f"cannot be more than the {self.inputs} input units."
            raise SettingError("patterns.distance", problem)
        return Shape(
            self.lists, self.inputs, self.inputs if self.targets == "inputs" else self.outputs
        )

    def build(self, streams: Streams) -> PatternSet:
        random, count = self.generator(streams), sum(self.lists)
        # Targets come first, so that near and unrelated new inputs share them.
        targets = random.integers(2, size=(count, self.outputs), dtype=bool)
        inputs = distinct_bits(random, count, self.inputs, never_blank=True)
        if self.new_inputs == "near":
            self._move_near_first_list(random, inputs)
        if self.input_similarity or self.target_similarity:
            self._liken_to_first_list(random, inputs, targets)
        list_names = lettered(len(self.lists))
        cues = inputs.astype(np.float32)
        return PatternSet(
            cues,
            cues if self.targets == "inputs" else targets.astype(np.float32),
            names=[
                f"{name}{'.' if len(name) > 1 else ''}{number + 1}"
                for name, size in zip(list_names, self.lists, strict=True)
                for number in range(size)
            ],
            lists=np.repeat(np.arange(len(self.lists)), self.lists),
            list_names=list_names,
            groups=np.full(count, UNGROUPED),
        )

    def _liken_to_first_list(
        self, random: np.random.Generator, inputs: Mask, targets: Mask
    ) -> None:
        """An item beyond the length of the first list has no partner, and stays unrelated."""
        for_inputs, for_targets = random.spawn(2)
        blank = np.zeros((1, self.inputs), bool)
        for start, size in zip(np.cumsum(self.lists), self.lists[1:], strict=False):
            old = np.arange(min(size, self.lists[0]))
            new = start + old
            targets[new] = resembling(
                for_targets, targets[old], targets[new], self.target_similarity
            )
            if self.input_similarity and self.new_inputs != "near":
                others = np.vstack([blank, np.delete(inputs, new, axis=0)])
                inputs[new] = distinct_resembling(
                    for_inputs, inputs[old], inputs[new], self.input_similarity, others
                )

    def _move_near_first_list(self, random: np.random.Generator, inputs: Mask) -> None:
        old = self.lists[0]
        taken = {row.tobytes() for row in inputs[:old]} | {bytes(self.inputs)}
        neighbours = np.concatenate([np.arange(size) % old for size in self.lists])
        for item in range(old, len(inputs)):
            for _ in range(_TRIES_FOR_A_NEAR_INPUT):
                inputs[item] = inputs[neighbours[item]]
                inputs[item, random.choice(self.inputs, self.distance, replace=False)] ^= True
                if inputs[item].tobytes() not in taken:
                    break
            else:
                raise SettingError(
                    "patterns.distance",
                    f"no unused input lies {self.distance} bits from that of old item "
                    f"{neighbours[item] + 1}. Use another distance or more input units.",
                )
            taken.add(inputs[item].tobytes())
