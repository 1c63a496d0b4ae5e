"""Store once, then recall from exact and from noisy cues: a test of capacity."""

from typing import Annotated

import numpy as np
from pydantic import Field

from forgetlab_engine import limits
from forgetlab_engine.arrays import Floats, Indices, spread_sample
from forgetlab_engine.errors import SettingError
from forgetlab_engine.measures.measure import Measure, mean_or_missing
from forgetlab_engine.models import Model
from forgetlab_engine.patterns import PatternSet, Shape
from forgetlab_engine.protocols.phases import Arrivals, Phase
from forgetlab_engine.protocols.protocol import (
    Conclusion,
    Outcome,
    Plan,
    Readings,
    Run,
    SinglePassProtocol,
    Track,
)
from forgetlab_engine.protocols.readings import code_overlap, unseen_accuracy
from forgetlab_engine.protocols.tracks import in_list_order, pattern_tracks
from forgetlab_engine.randomness import Purpose, Streams
from forgetlab_engine.rehearsal import Rehearsal
from forgetlab_engine.settings import When, setting

_MOST_ITEMS_READ = 2000
_WITH_NOISE = When("there are noisy cues", lambda setup: setup.protocol.cue_noise)
RECALL = Measure(
    "recall",
    "Recalled from an exact cue",
    "The share of the stored items that are correct once all have been stored.",
    "proportion",
    main=True,
)
BIT_ERROR = Measure(
    "bit_error",
    "Bits wrong",
    "The share of output bits that are not on their target's side of 0.5, from exact cues, over "
    f"up to {_MOST_ITEMS_READ:,} of the stored items.",
    "proportion",
    main=True,
)
BIT_ERROR_THEORY = Measure(
    "bit_error_theory",
    "Bits wrong, in theory",
    "Kanerva's approximation for one read of a sparse distributed memory, with random inputs and "
    "targets that are independent of them. Missing where the targets are the inputs.",
    "proportion",
    predicts=BIT_ERROR.name,
)


class Storage(SinglePassProtocol):
    """Each item is presented once. All are then recalled, from exact cues and from noisy ones."""

    kind = "storage"
    label = "Store once, then recall"

    items: int = setting(
        0,
        "Items stored",
        "How many of the items are stored, from the first on. 0 stores them all.",
        main=True,
        ge=0,
        le=limits.MAX_PATTERNS,
    )
    cue_noise: tuple[Annotated[int, Field(ge=1, le=50)], ...] = setting(
        (10, 20),
        "Noise in cues, %",
        "Recall is also tested from cues with each of these percentages of their bits flipped, "
        "to the nearest bit and at least one.",
        main=True,
        max_length=50,
    )
    reads: int = setting(
        1,
        "Most reads",
        "Above 1, the answer to a noisy cue is the cue for another read, until it stops changing. "
        "This cleans up noise where the targets are the inputs themselves.",
        applies_when=_WITH_NOISE,
        ge=1,
        le=limits.MAX_READS,
    )
    noisy_cues: int = setting(
        50,
        "Noisy cues",
        "How many of the stored items are tested at each level of noise.",
        applies_when=_WITH_NOISE,
        ge=1,
        le=_MOST_ITEMS_READ,
    )

    def check(self, shape: Shape, rehearsal: Rehearsal) -> None:
        if self.reads > 1 and shape.inputs != shape.outputs:
            raise SettingError(
                "protocol.reads",
                f"an answer of {shape.outputs:,} bits cannot be the next cue where inputs have "
                f"{shape.inputs:,}. Read once, or use patterns whose targets are their inputs.",
            )
        if self.items > sum(shape.lists):
            raise SettingError(
                "protocol.items",
                f"{self.items:,} items cannot be stored, as the patterns have "
                f"{sum(shape.lists):,}. Store fewer, or raise patterns.lists.",
            )

    def plan(self, patterns: PatternSet, rehearsal: Rehearsal, streams: Streams) -> Plan:
        order = in_list_order(patterns)
        stored = order[: self.items or np.count_nonzero(patterns.lists >= 0)]
        tracks = (
            Track("first", "First tenth stored", stored[: -(-len(stored) // 10)], "old"),
            Track("stored", "All items to store", stored, "all"),
            *pattern_tracks(patterns),
        )
        phase = Arrivals(
            "store",
            "Store each item once",
            "Each item is presented once. Watch what a growing load does to the first ones.",
            stored,
            1,
            None,
            goal="stored",
            at_stake="first",
            unit="item",
        )
        return Plan((phase,), tracks, order)

    def conclude(self, run: Run) -> Conclusion:
        (phase,), (first, stored, *_) = run.plan.phases, run.plan.tracks
        return Conclusion(
            f"recalls {stored.score(run.correct_after(phase, stored))}, among them "
            f"{run.correct_after(phase, first):,} of the first {len(first.items):,} stored.",
            "recalled the most",
            RECALL.name,
        )

    def measure(self, run: Run, phase: Phase, outcome: Outcome) -> Readings:
        learner, streams = run.learner, run.streams
        stored, patterns = phase.items, run.patterns

        # What an input unit is when it is off: 0, or -1 in a signed coding.
        off = min(float(learner.inputs.min()), 0.0)

        def wrong_bits(items: Indices, cues: Floats, reads: int = 1) -> Floats:
            sides = (read_repeatedly(learner.model, cues, reads, off) - 0.5) * (
                patterns.targets[items] - 0.5
            )
            return np.asarray(1 - (sides > 0).mean(axis=1))

        read = stored[spread_sample(len(stored), _MOST_ITEMS_READ)]
        readings = {
            RECALL: mean_or_missing(run.scores().correct[stored]),
            BIT_ERROR: mean_or_missing(wrong_bits(read, learner.inputs[read])),
        }
        if (theory := learner.model.predicted_bit_error(len(stored))) is not None:
            is_auto = np.array_equal(patterns.inputs, patterns.targets)
            readings[BIT_ERROR_THEORY] = np.nan if is_auto else theory
        cued = stored[spread_sample(len(stored), self.noisy_cues)]
        for percent in sorted(set(self.cue_noise)):
            random = streams.generator(Purpose.ARRIVALS, percent)
            noisy = _with_noise(learner.inputs[cued], percent, random, off)
            wrong = wrong_bits(cued, noisy, self.reads)
            measure = Measure(
                f"recall_noise_{percent}",
                f"Recalled at {percent}% noise",
                f"The share of items with every output bit right, from a cue with {percent}% of "
                "its bits flipped.",
                "proportion",
            )
            readings[measure] = float((wrong == 0).mean())
        return {
            **readings,
            **code_overlap(run, stored, main=False),
            **unseen_accuracy(run, "generalisation", "at the end"),
        }


def read_repeatedly(model: Model, cues: Floats, most: int, off: float = 0.0) -> Floats:
    """Each answer is the next cue, until it stops changing, there is none, or after `most`."""
    answers, moving = model.respond(cues), np.arange(len(cues))
    for _ in range(most - 1):
        echoes = off + (1 - off) * answers[moving]
        changed = np.abs(echoes - cues).max(axis=1) > 0
        moving, cues = moving[changed], echoes[changed]
        if not len(moving):
            break
        answers[moving] = model.respond(cues)
    return answers


def _with_noise(cues: Floats, percent: int, random: np.random.Generator, off: float) -> Floats:
    bits = cues.shape[1]
    flips = np.arange(bits) < max(1, round(bits * percent / 100))
    flipped = random.permuted(np.tile(flips, (len(cues), 1)), axis=1)
    return np.where(flipped, 1 + off - cues, cues)
