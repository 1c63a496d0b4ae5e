"""Pseudo-items for slot-coded patterns: making their inputs, and cleaning the model's answers."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from forgetlab_engine.arrays import Floats, Indices
from forgetlab_engine.models import Model
from forgetlab_engine.patterns.coding import Slot, encode


class Answers(NamedTuple):
    """`snapped` is `raw` with clean targets in each slot that has a clear winner.

    `sharers` counts, for each answer, the answers that give the rarest of its clear words. It is
    infinite where no word is clear.
    """

    raw: Floats
    snapped: Floats
    sharers: Floats


def combinations(
    slots: Sequence[Slot], near: Floats, most: int, random: np.random.Generator
) -> Floats:
    """Every input that the slots can spell or, if there are over `most`, that many draws.

    Up to half of the draws are one of the inputs `near` with one slot drawn anew, since a uniform
    sample of a large domain would hold hardly any of its neighbours.
    """
    sizes = np.array([len(slot.words) for slot in slots])
    if math.prod(sizes.tolist()) <= most:
        return encode(slots, np.column_stack(np.unravel_index(np.arange(sizes.prod()), sizes)))
    choices = random.integers(sizes, size=(most, len(slots)))
    # Three draws for each neighbour find nearly all of them.
    count = min(most // 2, 3 * len(near) * int(sizes.sum()))
    models = _words(slots, near)[random.integers(len(near), size=count)]
    redrawn = random.choice(len(slots), count, p=sizes / sizes.sum())
    unchanged = np.arange(len(slots)) != redrawn[:, None]
    choices[:count][unchanged] = models[unchanged]
    return encode(slots, choices)


def distinct_outside(inputs: Floats, stored: Floats) -> Floats:
    """One of each row of `inputs` that is not among the rows of `stored`."""
    places = {row.tobytes(): place for place, row in enumerate(inputs)}
    for row in stored:
        places.pop(row.tobytes(), None)
    return inputs[list(places.values())]


def read_answers(model: Model, slots: Sequence[Slot], raw: Floats, threshold: float) -> Answers:
    clean = np.zeros_like(raw)
    for slot in slots:
        clean[:, slot.units] = slot.clean(raw)
    # A word or feature is clear where it was chosen, and its output is above the threshold.
    clear, desired, snapped = (
        (clean > 0) & (raw > threshold),
        model.desired_outputs(clean),
        raw.copy(),
    )
    for slot in slots:
        is_clear = clear[:, slot.units].any(axis=1)
        snapped[is_clear, slot.units] = desired[is_clear, slot.units]
    return Answers(raw, snapped, np.where(clear, clear.sum(axis=0), np.inf).min(axis=1))


def typicality(
    input_slots: Sequence[Slot], inputs: Floats, target_slots: Sequence[Slot], outputs: Floats
) -> Floats:
    """How well each row's answer could be told from the other rows, from 0 to 1.

    For one slot of the answer, that is the share of the rows with the same word in some input slot
    that agree with it, for the best such slot. An answer is as typical as its least typical slot.
    """
    least = np.ones(len(inputs))
    for target in target_slots:
        answers, best = target.clean(outputs), np.zeros(len(inputs))
        together = inputs.T @ answers
        for source in input_slots:
            rivals = inputs[:, source.units] @ together[source.units]
            agreeing = (rivals * answers).sum(axis=1) - 1
            best = np.maximum(best, agreeing / np.maximum(rivals.sum(axis=1), 1))
        least = np.minimum(least, best)
    return least


def _words(slots: Sequence[Slot], patterns: Floats) -> Indices:
    """The strongest unit of each slot, as [pattern, slot]."""
    return np.hstack([slot.choices(patterns) for slot in slots])
