"""When an item counts as correct, and how wrong it is."""

from collections.abc import Callable
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np

from forgetlab_engine.arrays import Floats, Indices, Mask
from forgetlab_engine.errors import ForgetlabError, SettingError
from forgetlab_engine.measures.scoring_kernel import score_items
from forgetlab_engine.patterns import PatternSet, Shape
from forgetlab_engine.patterns.source import PatternSource, sample_of
from forgetlab_engine.settings import Settings, When, setting

_MOST_ITEMS_MATCHED_AT_ONCE = 1024
_MOST_DISTANCES_AT_ONCE = 8_000_000
# Some seconds for one test of all items, and a run takes dozens.
_MOST_DISTANCES = 10**9


class Scores(NamedTuple):
    """One value for each item. `error` is the largest over the output units."""

    error: Floats
    correct: Floats
    mean_error: Floats
    squared_error: Floats
    goodness: Floats


# What a curve can follow, in the order of `Scores`. No name of a track holds a hyphen.
CURVE_KINDS = ("error", "accuracy", "mean-error")
CURVE_LABELS = {"error": "Largest error", "accuracy": "Items correct", "mean-error": "Mean error"}


class Scoring(Settings):
    """When an answer counts as correct. Scoring never changes what the model learns."""

    rule: Literal["tolerance", "side", "slots", "best-match"] = setting(
        "tolerance",
        "Correct when",
        "An answer is correct when every output is near its target; or on the same side of 0.5 as "
        "its target; or when the strongest unit in each slot is the right one, and any features "
        "are on the right side; or when it is "
        "nearer to its own target than to any other of the task.",
        main=True,
        choices={
            "tolerance": "Near the target",
            "side": "Right side of 0.5",
            "slots": "Strongest in slot",
            "best-match": "Best match",
        },
    )
    tolerance: float = setting(
        0.2,
        "Within",
        "How far any one output may be from its target in a correct answer.",
        main=True,
        applies_when=When(
            "answers must be near their targets", lambda setup: setup.scoring.rule == "tolerance"
        ),
        gt=0,
        lt=1,
    )

    def check(self, shape: Shape) -> None:
        if self.rule == "slots" and not shape.has_target_slots:
            problem = "these patterns have no slots of words to pick the strongest unit from."
            raise SettingError("scoring.rule", f"{problem} Choose another rule.")

    def check_cost(self, source: PatternSource) -> None:
        items = source.shape().items
        if self.rule == "best-match" and items**2 > _MOST_DISTANCES:
            most, answers = _MOST_DISTANCES // items, set()
            for row in sample_of(source).targets:
                answers.add(row.tobytes())
                if len(answers) > most:
                    raise SettingError(
                        "scoring.rule",
                        f"the best match compares every item with every answer, so {items:,} items "
                        f"allow {most:,} different answers, and these have more. Choose another "
                        "rule, or fewer items.",
                    )

    def describe(self) -> str:
        return {
            "tolerance": f"every output is within {self.tolerance:g} of its target",
            "side": "every output is on the same side of 0.5 as its target",
            "slots": "the strongest unit in each slot is the right one",
            "best-match": "the output is nearer to its own target than to any other",
        }[self.rule]


class Scorer:
    """Scores outputs for one pattern set. `desired` are its targets as the model aims at them.

    For the best match, only the first `task_items` (by default all) are rivals to other items.
    While `is_slow`, it calls `poll` between short pieces of work.
    """

    def __init__(
        self,
        scoring: Scoring,
        patterns: PatternSet,
        desired: Floats,
        task_items: int | None = None,
        poll: Callable[[], None] = lambda: None,
    ) -> None:
        self._scoring, self._patterns, self._desired = scoring, patterns, desired
        self._task_items, self._poll = task_items, poll
        self.is_slow = scoring.rule == "best-match" and len(desired) ** 2 > _MOST_DISTANCES_AT_ONCE
        self._targets = patterns.targets.astype(desired.dtype, copy=False)

    def __call__(self, outputs: Floats) -> Scores:
        table = self._errors(outputs, slice(None))
        # Unpacking an array would iterate over it, which costs more than the scoring.
        scores = Scores(table[0], table[1], table[2], table[3], table[4])
        if self._scoring.rule != "tolerance":
            scores.correct[:] = self._judge(outputs) & ~np.isnan(outputs[:, 0])
        return scores

    def error_of(self, item: int, output: Floats) -> float:
        """One item's `Scores.error`, from its one row of outputs."""
        return float(self._errors(output, slice(item, item + 1))[0, 0])

    def _errors(self, outputs: Floats, rows: slice) -> Floats:
        desired, targets = self._desired[rows], self._targets[rows]
        if not np.shape(outputs) == desired.shape == targets.shape:
            raise ForgetlabError(
                f"The model gave outputs of shape {np.shape(outputs)} and aims at targets of shape "
                f"{desired.shape}, where both must be {targets.shape}."
            )
        table = np.empty((len(Scores._fields), len(outputs)))
        score_items(outputs, desired, targets, self._scoring.tolerance, table)
        return table

    def _judge(self, outputs: Floats) -> Mask:
        targets = self._targets
        if self._scoring.rule == "side":
            return np.all(np.sign(outputs - 0.5) == np.sign(targets - 0.5), axis=1)
        if self._scoring.rule == "slots":
            slots = self._patterns.target_slots
            right = [slot.choices(outputs) == slot.choices(targets) for slot in slots]
            return np.asarray(np.hstack(right).all(axis=1))
        answers, right_answer = self._answers
        lengths = (answers**2).sum(axis=1)
        outside_task = np.setdiff1d(right_answer, right_answer[: self._task_items])
        step = min(_MOST_ITEMS_MATCHED_AT_ONCE, _MOST_DISTANCES_AT_ONCE // len(answers))
        nearest = []
        for start in range(0, len(outputs), step):
            if self.is_slow:
                self._poll()
            rows = slice(start, start + step)
            distances = lengths - 2 * outputs[rows] @ answers.T
            distances[:, outside_task] += np.where(
                outside_task == right_answer[rows, None], 0, np.inf
            )
            nearest.append(distances.argmin(axis=1))
        return np.asarray(np.concatenate(nearest) == right_answer)

    @cached_property
    def _answers(self) -> tuple[Floats, Indices]:
        """The task's distinct answers, and which of them is each item's own."""
        answers, right_answer = np.unique(self._desired.astype(float), axis=0, return_inverse=True)
        return answers, right_answer.ravel()
