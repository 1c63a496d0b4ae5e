"""Pseudorehearsal (Robins 1995): the model rehearses its own answers, and no old item is stored."""

from abc import abstractmethod
from typing import Literal

import numpy as np

from forgetlab_engine import limits
from forgetlab_engine.arrays import Floats, Indices
from forgetlab_engine.errors import SettingError
from forgetlab_engine.patterns import Shape
from forgetlab_engine.rehearsal.scheme import Bout, Learner, Memory, SizedRehearsal
from forgetlab_engine.settings import setting


def check_pool(pool: int, shape: Shape, copies: int = 1) -> None:
    most = limits.MAX_PATTERN_VALUES // (copies * (shape.inputs + shape.outputs))
    if pool > most:
        problem = f"patterns of this size allow at most {most:,} pseudo-items. Use fewer."
        raise SettingError("rehearsal.pool", problem)


class Pseudorehearsal(SizedRehearsal):
    pool: int = setting(
        128,
        "Pseudo-items",
        "Before each new item or list, the model is given this many random inputs. Each, with "
        "the model's own output, is a pseudo-item. The batch is filled from them.",
        main=True,
        ge=1,
        le=limits.MAX_PATTERNS,
    )

    pseudo_inputs: Literal["like-inputs", "bits"] = setting(
        "like-inputs",
        "Pseudo-inputs",
        "Each unit, or each slot of words, takes its value from a different random item of the "
        "domain, so that pseudo-inputs are coded like real ones. Or each unit is 0 or 1 by the "
        "toss of a coin, as for Robins.",
        choices={"like-inputs": "Like the real inputs", "bits": "Random 0/1 bits"},
    )

    @abstractmethod
    def mix(self, new: Indices, inputs: Floats, outputs: Floats, draws: int) -> Bout:
        """How `draws` of these pseudo-items are trained with the new items."""

    def check(self, shape: Shape) -> None:
        check_pool(self.pool, shape)
        if self.pool < self.size - 1:
            raise SettingError(
                "rehearsal.pool",
                f"{self.pool:,} pseudo-items cannot fill a batch of {self.size:,}. Make more of "
                "them, or the batch smaller.",
            )

    def plan(
        self, new: Indices, memory: Memory, learner: Learner, random: np.random.Generator
    ) -> Bout:
        memory.batch = new
        if not len(memory.seen):
            # An untrained model has nothing worth keeping.
            return Bout(new)
        inputs = self._inputs(learner, random)
        outputs = learner.model.respond(inputs)
        answered = ~np.isnan(outputs).any(axis=1)
        draws = min(self.places_for_old(new), int(answered.sum()))
        bout = self.mix(new, inputs[answered], outputs[answered], draws)
        memory.note_pseudo_items(0 if bout.pseudo_inputs is None else len(bout.pseudo_inputs))
        return bout

    def _inputs(self, learner: Learner, random: np.random.Generator) -> Floats:
        size = self.pool, learner.inputs.shape[1]
        if self.pseudo_inputs == "bits":
            return random.integers(2, size=size, dtype=bool).astype(learner.inputs.dtype)
        donors = random.choice(learner.domain, size)
        for slot in learner.patterns.input_slots:
            donors[:, slot.units] = donors[:, slot.start, None]
        return np.take_along_axis(learner.inputs, donors, axis=0)

    def reason_for_leaving(self) -> str:
        return "no real item is kept"


class RandomPseudorehearsal(Pseudorehearsal):
    """A new item is trained with a few of the model's answers to random inputs, until all hold."""

    kind = "random-pseudo"
    label = "Random pseudorehearsal"

    def mix(self, new: Indices, inputs: Floats, outputs: Floats, draws: int) -> Bout:
        # The pool is in random order already, so its start is a random draw.
        return Bout(new, None, inputs[:draws], outputs[:draws], draws, tests_all=True)


class SweepPseudorehearsal(Pseudorehearsal):
    """The model's answers to random inputs are drawn anew each epoch, until the new item holds."""

    kind = "sweep-pseudo"
    label = "Sweep pseudorehearsal"

    def mix(self, new: Indices, inputs: Floats, outputs: Floats, draws: int) -> Bout:
        return Bout(new, None, inputs, outputs, draws)
