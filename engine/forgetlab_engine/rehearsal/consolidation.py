"""Consolidation: our combination of error rehearsal with cleaned, prioritised pseudo-items.

The batch is that of Gray & Wiles 1996, and rehearsing the model's own answers is Robins's (1995).
No true target outside the batch is read.
"""

import math
from typing import Any, Literal

import numpy as np

from forgetlab_engine import limits
from forgetlab_engine.arrays import Floats, Indices
from forgetlab_engine.errors import SettingError
from forgetlab_engine.patterns import Shape
from forgetlab_engine.patterns.coding import are_neighbours
from forgetlab_engine.rehearsal.error import ErrorRehearsal
from forgetlab_engine.rehearsal.pseudo import check_pool
from forgetlab_engine.rehearsal.recency import RecencyRehearsal
from forgetlab_engine.rehearsal.scheme import Bout, Learner, Memory
from forgetlab_engine.rehearsal.slot_items import (
    Answers,
    combinations,
    distinct_outside,
    read_answers,
    typicality,
)
from forgetlab_engine.settings import When, setting

# A bout draws its rows evenly, so a favoured pseudo-item is given several of them.
_ROWS_PER_PSEUDO_ITEM = 4
# Neighbours are found for this many of a new list's items, to bound the time and memory.
_MOST_COMPARED = 256
# In a domain that fills less of its grid than this, rehearsing non-words costs more than it saves.
_DENSE = 0.75


class Consolidation(ErrorRehearsal):
    """A batch is rehearsed with pseudo-items: the model's own answers, cleaned, to other inputs.

    It takes more updates than error rehearsal, and needs patterns made of slots of words.
    """

    kind = "consolidation"
    label = "Consolidation"

    draw_share: float = setting(
        0.35,
        "Pseudo-items per epoch",
        "How many pseudo-items are drawn anew for each epoch and mixed with the batch, as a share "
        "of all there are. A smaller share saves updates and protects less. Left out, it is 1 "
        "for real words.",
        main=True,
        gt=0,
        le=1,
    )
    pool: int = setting(
        2000,
        "Most pseudo-items",
        "Before each new item or list, the model answers every input outside the batch, or a "
        "sample of this size if there are more. The answers are dropped once it has been taught.",
        ge=1,
        le=limits.MAX_PATTERNS,
    )
    pseudo_inputs: Literal["combined", "seen"] = setting(
        "combined",
        "Pseudo-inputs",
        "Combining the slots' words needs no storage. Remembering the inputs taught so far does, "
        "but suits real words, where most combinations never occur. Left out, inputs are "
        "remembered unless the items fill three quarters of all combinations.",
        choices={"combined": "All combinations of words", "seen": "Remembered inputs"},
    )
    remembered: int = setting(
        0,
        "Most inputs remembered",
        "Past this many, the input whose answer is most typical of the others is forgotten, as the "
        "rule can stand in for it. 0 remembers all.",
        main=True,
        applies_when=When(
            "inputs are remembered", lambda setup: setup.rehearsal.pseudo_inputs == "seen"
        ),
        ge=0,
        le=limits.MAX_PATTERNS,
    )
    snap: bool = setting(
        True,
        "Snap answers",
        "Where a slot has a clear winner, rehearse clean targets for it, not the raw outputs.",
    )
    clear_above: float = setting(
        0.5,
        "Clear winner above",
        "A slot's strongest output is a clear winner when it is above this level.",
        applies_when=When(
            "answers are snapped, or rare or fading ones favoured",
            lambda setup: (own := setup.rehearsal).snap or own.favour_rare or own.favour_fading,
        ),
        ge=0,
        lt=1,
    )
    favour_rare: bool = setting(
        True,
        "Favour rare answers",
        "Draw more of the pseudo-items whose answer has a word that few others have.",
    )
    favour_near: bool = setting(
        True,
        "Favour neighbours",
        "Draw more of the pseudo-items whose input differs from a new item's in only one slot.",
    )
    favour_fading: bool = setting(
        True,
        "Favour fading answers",
        "Draw more of the pseudo-items whose raw outputs have drifted far from clean ones.",
    )
    leaver: Literal["best", "oldest"] = setting(
        "best",
        "Item that leaves",
        "Which item leaves the batch when a new one enters.",
        choices={"best": "The best learned", "oldest": "The oldest"},
    )

    @property
    def uses_scores(self) -> bool:
        return self.leaver == "best"

    def defaults_for(self, setup: Any) -> dict[str, Any]:
        slots = setup.sample.input_slots
        grid = math.prod(len(slot.words) for slot in slots)
        is_chosen = "pseudo_inputs" in self.model_fields_set and self.pseudo_inputs == "combined"
        is_dense = len(setup.sample) / grid >= _DENSE and all(slot.is_one_of for slot in slots)
        if is_chosen or is_dense:
            return {}
        return {"pseudo_inputs": "seen", "draw_share": 1.0}

    def check(self, shape: Shape) -> None:
        if not (shape.has_target_slots and shape.inputs_are_slots):
            side = "inputs" if shape.has_target_slots else "targets"
            raise SettingError(
                "rehearsal.kind",
                "consolidation makes its pseudo-items from slots that each hold one word, and "
                f"these patterns' {side} are not made of such slots. Use syllables or a table of "
                "words, or another scheme, such as 'sweep-pseudo' or 'reservoir'.",
            )
        if self.pseudo_inputs == "combined" and shape.has_input_features:
            problem = "sets of features cannot be combined as words can. Choose 'seen'."
            raise SettingError("rehearsal.pseudo_inputs", problem)
        check_pool(self.pool, shape, _ROWS_PER_PSEUDO_ITEM)

    def keep(self, count: int, memory: Memory, random: np.random.Generator) -> Indices:
        if self.leaver == "oldest":
            return RecencyRehearsal().keep(count, memory, random)
        return super().keep(count, memory, random)

    def reason_for_leaving(self) -> str:
        if self.leaver == "oldest":
            return RecencyRehearsal().reason_for_leaving()
        return super().reason_for_leaving()

    def plan(
        self, new: Indices, memory: Memory, learner: Learner, random: np.random.Generator
    ) -> Bout:
        held = np.concatenate([memory.remembered, memory.batch])
        real = super().plan(new, memory, learner, random)
        if self.pseudo_inputs == "seen" and self.remembered:
            memory.remembered = self._least_typical(held, memory.batch, learner)
        if not len(memory.seen):
            # An untrained model has nothing worth keeping.
            return real
        inputs = self._inputs(new, memory, learner, random)
        raw = learner.model.respond(inputs) if len(inputs) else inputs
        answered = ~np.isnan(raw).any(axis=1)
        if not answered.any():
            return real
        inputs, slots = inputs[answered], learner.patterns.target_slots
        memory.note_pseudo_items(len(inputs))
        answers = read_answers(learner.model, slots, raw[answered], self.clear_above)
        targets = answers.snapped if self.snap else answers.raw
        rows = _rows_by_share(self._priorities(inputs, answers, new, learner), len(inputs), random)
        draws = math.ceil(self.draw_share * len(inputs))
        return Bout(real.items, None, inputs[rows], targets[rows], draws)

    def _least_typical(self, held: Indices, batch: Indices, learner: Learner) -> Indices:
        """Of the `held` items outside the batch, judged by the model's own answers."""
        patterns = learner.patterns
        left = held[~patterns.mask(batch)[held]]
        if len(left) <= self.remembered:
            return left
        inputs = learner.inputs[np.concatenate([left, batch])]
        outputs = learner.model.respond(inputs)
        typical = typicality(patterns.input_slots, inputs, patterns.target_slots, outputs)
        return left[typical[: len(left)].argsort(kind="stable")[: self.remembered]]

    def _inputs(
        self, new: Indices, memory: Memory, learner: Learner, random: np.random.Generator
    ) -> Floats:
        if self.pseudo_inputs == "seen":
            left = memory.seen[~learner.patterns.mask(memory.batch)[memory.seen]]
            left = memory.remembered if self.remembered else left
            memory.stored_inputs = len(left)
            inputs = learner.inputs[random.permutation(left)[: self.pool]]
        else:
            slots = learner.patterns.input_slots
            inputs = combinations(slots, learner.inputs[new], self.pool, random)
        stored = learner.inputs[memory.batch]
        return distinct_outside(inputs.astype(stored.dtype, copy=False), stored)

    def _priorities(
        self, inputs: Floats, answers: Answers, new: Indices, learner: Learner
    ) -> list[Floats]:
        """For each reason to favour some pseudo-items, a weight for every one."""
        weights: list[Floats] = []
        if self.favour_rare:
            weights.append(answers.sharers**-2)
        if self.favour_near:
            weights.append(1.0 * are_neighbours(inputs, learner.inputs[new[:_MOST_COMPARED]]))
        if self.favour_fading:
            weights.append(np.abs(answers.snapped - answers.raw).max(axis=1) ** 2)
        return [weight for weight in weights if weight.any()]


def _rows_by_share(priorities: list[Floats], count: int, random: np.random.Generator) -> Indices:
    """Each priority gets an equal share of the rows, and one more share is spread evenly."""
    if not priorities:
        return np.arange(count)
    shares = np.cumsum([weight / weight.sum() for weight in (np.ones(count), *priorities)], axis=1)
    edges, rows = shares.sum(axis=0), _ROWS_PER_PSEUDO_ITEM * count
    # Evenly spaced picks give every pseudo-item its due, to within one row.
    return edges.searchsorted((np.arange(rows) + random.random()) / rows * edges[-1])
