"""Guess, then learn the answer: the trials of a category-learning experiment."""

import numpy as np

from forgetlab_engine.arrays import Indices
from forgetlab_engine.errors import SettingError
from forgetlab_engine.measures.measure import Measure, mean_or_missing
from forgetlab_engine.patterns import PatternSet, Shape
from forgetlab_engine.patterns.frequency import by_weight
from forgetlab_engine.patterns.pattern_set import HELD_OUT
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
from forgetlab_engine.rehearsal.scheme import NoRehearsal
from forgetlab_engine.settings import setting

_MOST_TRIALS = 100_000
_ERROR = (
    "the largest output error on a trial, taken before its feedback. Where outputs are choice "
    "probabilities, this is the chance of a wrong choice."
)
MEAN_ERROR = Measure(
    "mean_error", "Error per trial", f"The mean over all trials of {_ERROR}", "level", main=True
)


class CategoryLearning(SinglePassProtocol):
    """On each trial the model answers one item, and then learns its target once.

    All lists are mixed, in blocks that hold every item equally often.
    """

    kind = "categories"
    label = "Category learning"
    follows_frequencies = True

    blocks: int = setting(
        16, "Blocks", "Errors are averaged over each block of trials.", main=True, ge=1, le=200
    )
    repeats: int = setting(
        2,
        "Rounds in a block",
        "A round shows every item once, in a new random order.",
        main=True,
        ge=1,
        le=_MOST_TRIALS,
    )

    def check(self, shape: Shape, rehearsal: Rehearsal) -> None:
        if not isinstance(rehearsal, NoRehearsal):
            raise SettingError(
                "rehearsal.kind",
                "category learning shows every item in every block, so nothing is left to "
                "rehearse. Choose no rehearsal, or another protocol.",
            )
        if (trials := self.blocks * self.repeats * sum(shape.lists)) > _MOST_TRIALS:
            raise SettingError(
                "protocol.blocks",
                f"these settings make {trials:,} trials, and the limit is {_MOST_TRIALS:,}. Use "
                "fewer blocks, rounds or items.",
            )

    def plan(self, patterns: PatternSet, rehearsal: Rehearsal, streams: Streams) -> Plan:
        taught = np.flatnonzero(patterns.lists != HELD_OUT)
        random = streams.generator(Purpose.ARRIVALS)
        rounds: Indices = np.tile(np.arange(len(taught)), (self.blocks * self.repeats, 1))
        if patterns.frequencies is not None:
            rounds = by_weight(patterns.frequencies[taught], rounds, random.random(len(rounds)))
        phase = Arrivals(
            "trials",
            "Learn the categories",
            "On each trial the model answers one item, and is then told the right answer.",
            random.permuted(taught[rounds], axis=1).ravel(),
            1,
            None,
            goal="had",
            at_stake="taught",
            unit="trial",
        )
        tracks = Track("taught", "All items taught", taught, "all"), *pattern_tracks(patterns)
        return Plan((phase,), tracks, in_list_order(patterns))

    def conclude(self, run: Run) -> Conclusion:
        return Conclusion(
            f"had a mean error of {run.reading(MEAN_ERROR.name):.2f} over all trials, and "
            f"{run.reading(f'block_{self.blocks}'):.2f} in the last block.",
            "made the fewest errors",
            MEAN_ERROR.name,
            -1,
        )

    def before_arrival(self, run: Run, item: int) -> None:
        # The item is about to be listed as the latest seen, and must not be listed twice.
        run.memory.seen = run.memory.seen[run.memory.seen != item]
        trials, done = len(run.plan.phases[0].items), run.notes.setdefault("done", np.zeros(1, int))
        sums = run.notes.setdefault("block_errors", np.zeros(self.blocks))
        sums[done[0] * self.blocks // trials] += run.error_of(item)
        done += 1

    def measure(self, run: Run, phase: Phase, outcome: Outcome) -> Readings:
        errors = run.notes["block_errors"] * self.blocks / len(phase.items)
        by_block = {
            Measure(
                f"block_{number}",
                f"Error in block {number}",
                f"The mean over a block of {_ERROR}",
                "level",
            ): float(error)
            for number, error in enumerate(errors, 1)
        }
        return {
            MEAN_ERROR: mean_or_missing(errors),
            **unseen_accuracy(run, "generalisation", "at the end"),
            **code_overlap(run, run.plan.tracks[0].items, main=False),
            **by_block,
        }
