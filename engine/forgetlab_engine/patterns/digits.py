"""Split and permuted tasks on real handwriting. The data's credit is in resources/data."""

from collections.abc import Sequence
from functools import cache
from typing import Literal

import numpy as np

from forgetlab_engine import limits
from forgetlab_engine.arrays import Floats, Indices
from forgetlab_engine.errors import SettingError
from forgetlab_engine.patterns.coding import encode, slots_for
from forgetlab_engine.patterns.pattern_set import HELD_OUT, PatternSet
from forgetlab_engine.patterns.source import DrawnPatterns, Shape, lettered
from forgetlab_engine.randomness import Streams
from forgetlab_engine.settings import setting
from forgetlab_resources import FOLDER

_DIGITS = 10
_SIDE = 8
_DARKEST = 16
_IMAGES_OF_RAREST_DIGIT = 174
DIGIT_SLOTS = slots_for({"digit": tuple(map(str, range(_DIGITS)))})


class Digits(DrawnPatterns):
    """Handwritten digits of 8 x 8 pixels (Alpaydin & Kaynak 1998, UCI; CC BY 4.0), as tasks.

    Each task is scored on images that are held out of training.
    """

    kind = "digits"
    label = "Handwritten digits"

    tasks: Literal["split", "permuted"] = setting(
        "split",
        "Tasks",
        "Split: each task brings new digits. Permuted: each task has all ten digits, and each "
        "after the first shuffles the pixels in a fixed way of its own.",
        main=True,
        choices={"split": "New digits", "permuted": "Shuffled pixels"},
    )
    task_count: int = setting(
        5,
        "Number of tasks",
        "Split tasks share out the ten digits in order, as evenly as they can.",
        main=True,
        ge=1,
        le=limits.MAX_LISTS,
    )
    taught: int = setting(
        100, "Images taught", "Training images of each digit.", ge=1, le=_IMAGES_OF_RAREST_DIGIT
    )
    held_out: int = setting(
        50,
        "Images held out",
        "Further images of each digit, which are tested but never taught in any task.",
        ge=0,
        le=_IMAGES_OF_RAREST_DIGIT - 1,
    )

    def shape(self) -> Shape:
        if self.tasks == "split" and self.task_count > _DIGITS:
            raise SettingError(
                "patterns.task_count",
                f"ten digits cannot be split into {self.task_count} tasks. Use up to {_DIGITS}, "
                "or permuted tasks.",
            )
        if self.taught + self.held_out > _IMAGES_OF_RAREST_DIGIT:
            raise SettingError(
                "patterns.taught",
                f"{self.taught} taught and {self.held_out} held-out images are more than the "
                f"{_IMAGES_OF_RAREST_DIGIT} that there are of the rarest digit. Use fewer.",
            )
        sizes = [len(digits) for digits in classes_by_task(self.tasks, self.task_count)]
        lists = tuple(size * self.taught for size in sizes)
        return Shape(lists, _SIDE**2, _DIGITS, sum(sizes) * self.held_out, has_target_slots=True)

    def build(self, streams: Streams) -> PatternSet:
        random, each = self.generator(streams), self.taught + self.held_out
        pixels, labels = handwritten_digits()
        # One draw serves all tasks, so that no image is taught in one and tested in another.
        drawn = np.array(
            [random.permutation(np.flatnonzero(labels == digit))[:each] for digit in range(_DIGITS)]
        )
        by_task, letters = classes_by_task(self.tasks, self.task_count), lettered(self.task_count)
        inputs = [pixels[drawn[digits].ravel()] for digits in by_task]
        if self.tasks == "permuted":
            inputs[1:] = [images[:, random.permutation(_SIDE**2)] for images in inputs[1:]]
        task = np.repeat(np.arange(self.task_count), [len(images) for images in inputs])
        list_names = task_names(self.tasks, by_task)
        return PatternSet(
            np.concatenate(inputs),
            encode(DIGIT_SLOTS, np.concatenate(by_task).repeat(each)[:, None]),
            names=[
                f"{letter}-{digit} #{number}"
                for letter, digits in zip(letters, by_task, strict=True)
                for digit in digits.tolist()
                for number in range(1, each + 1)
            ],
            lists=np.where(np.arange(len(task)) % each < self.taught, task, HELD_OUT),
            list_names=list_names,
            groups=task,
            group_names=list_names,
            target_slots=DIGIT_SLOTS,
            input_shape=(_SIDE, _SIDE),
        )


def classes_by_task(tasks: str, count: int) -> list[Indices]:
    digits = np.arange(_DIGITS)
    return np.array_split(digits, count) if tasks == "split" else [digits] * count


def task_names(tasks: str, by_task: Sequence[Indices]) -> tuple[str, ...]:
    return tuple(
        f"{letter} ({', '.join(map(str, digits))})" if tasks == "split" else letter
        for letter, digits in zip(lettered(len(by_task)), by_task, strict=True)
    )


@cache
def handwritten_digits() -> tuple[Floats, Indices]:
    """Each image's pixels, from 0 for blank to 1 for ink, and its digit."""
    table = np.loadtxt(FOLDER / "data" / "digits.csv.gz", np.int64, delimiter=",")
    return (table[:, :-1] / _DARKEST).astype(np.float32), table[:, -1]
