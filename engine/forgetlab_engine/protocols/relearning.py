"""Learn, interfere, relearn (French 1991, section 7)."""

from dataclasses import replace
from typing import Literal

import numpy as np

from forgetlab_engine import limits
from forgetlab_engine.errors import SettingError
from forgetlab_engine.measures.measure import Measure, mean_or_missing
from forgetlab_engine.patterns import PatternSet, Shape
from forgetlab_engine.protocols.phases import Phase
from forgetlab_engine.protocols.protocol import (
    Conclusion,
    Outcome,
    Plan,
    Readings,
    Run,
    Track,
    TrainingProtocol,
)
from forgetlab_engine.protocols.readings import (
    RETENTION,
    code_overlap,
    relearning_readings,
    storage_costs,
    training_effort,
    unseen_accuracy,
)
from forgetlab_engine.protocols.tracks import in_list_order, pattern_tracks
from forgetlab_engine.randomness import Streams
from forgetlab_engine.rehearsal import Rehearsal
from forgetlab_engine.settings import setting
from forgetlab_engine.wording import counted

MAX_ERROR = Measure(
    "max_error",
    "Largest error on first recall",
    "The probed item's largest output error, after the interference and before relearning.",
    "level",
    main=True,
)
MEAN_ERROR = Measure(
    "mean_error",
    "Mean error on first recall",
    "The probed item's mean output error, after the interference and before relearning.",
    "level",
    main=True,
)
_PROBED = "the probed old item"
_PROFILE_RANKS = 16


class Relearning(TrainingProtocol):
    """Old items are learned, new ones disturb them, and an old one is then learned again.

    The fewer cycles that takes, the less was really lost.
    """

    kind = "relearning"
    label = "Learn, interfere, relearn"
    epoch_limits = ("max_epochs", "overtraining", "new_overtraining")

    overtraining: int = setting(
        1000,
        "Overtraining, old",
        "Further epochs on the old items once they are learned.",
        main=True,
        ge=0,
        le=limits.MAX_EPOCHS,
    )
    new_overtraining: int = setting(
        300,
        "Overtraining, new",
        "Further cycles on the new items once they are learned.",
        ge=0,
        le=limits.MAX_EPOCHS,
    )
    max_relearning: int = setting(
        500,
        "Most cycles to relearn",
        "Relearning is cut off here, and the run is counted as capped.",
        ge=1,
        le=limits.MAX_EPOCHS,
    )
    probe: Literal["one", "each", "list"] = setting(
        "one",
        "Relearn",
        "The first old item alone; or each old item alone, from a copy of the same weights, for a "
        "mean; or the whole old list together.",
        choices={"one": "One old item", "each": "Each old item", "list": "The whole list"},
    )

    def uses_criterion(self) -> bool:
        return True

    def check(self, shape: Shape, rehearsal: Rehearsal) -> None:
        if len(shape.lists) != 2:
            raise SettingError(
                "protocol.kind",
                "relearning needs two lists, the old items and the new, and these patterns have "
                f"{len(shape.lists)}. Give two numbers for patterns.lists, or choose another "
                "protocol.",
            )

    def plan(self, patterns: PatternSet, rehearsal: Rehearsal, streams: Streams) -> Plan:
        old, new = patterns.in_list(0), patterns.in_list(1)
        whole_list = self.probe == "list"
        probed = old if whole_list else old[:1]
        the_new = "the new item" if len(new) == 1 else "the new items"
        # Which item comes first can differ from run to run, so it goes unnamed.
        the_probed = "the old items" if whole_list else "the probed old item"
        learn = Phase(
            "learn",
            "Learn old",
            f"The {len(old):,} old items are taught together.",
            old,
            self.max_epochs,
            self.stop_at,
            goal="learned them",
            at_stake="old",
        )
        interfere = replace(
            learn,
            name="interfere",
            title="Learn new",
            story=f"Now {the_new} {'is' if len(new) == 1 else 'are'} taught, which disturbs the "
            "old ones.",
            items=new,
            goal=f"learned {the_new}",
            unit="cycle",
        )
        phases = [
            learn,
            _overtraining(learn, "overtrain", "Overtrain old", "the old items", self.overtraining),
            interfere,
            _overtraining(
                interfere, "overtrain_new", "Overtrain new", the_new, self.new_overtraining
            ),
            Phase(
                "relearn",
                "Relearn",
                f"Teaching {the_probed} again shows what was kept: the faster, the less was lost.",
                probed,
                self.max_relearning,
                self.criterion,
                goal=f"relearned {'them' if whole_list else 'it'}",
                at_stake="old" if whole_list else "probed",
                unit="cycle",
                batch="alone",
            ),
        ]
        tracks = [
            Track("old", "Old items", old, "old"),
            Track("new", "New item" if len(new) == 1 else "New items", new, "new"),
            *([] if whole_list else [Track("probed", "Probed old item", probed, "probed")]),
            *pattern_tracks(patterns),
        ]
        kept = tuple(phase for phase in phases if phase.limit)
        return Plan(kept, tuple(tracks), in_list_order(patterns))

    def measure(self, run: Run, phase: Phase, outcome: Outcome) -> Readings:
        phases = run.plan.phases
        readings: dict[Measure, float] = {}
        if phase.name == "learn":
            readings |= training_effort("old", "the old items", phase, outcome)
        if phase.name == "interfere":
            readings |= training_effort("new", "the new items", phase, outcome)
        if phase.name == ("overtrain" if self.overtraining else "learn"):
            readings |= code_overlap(run, phase.items)
            readings |= _activation_profile(run, phase)
            readings |= unseen_accuracy(run, "generalisation", "after the old items")
        if phase is phases[-2]:
            readings |= self._first_recall(run)
            readings |= storage_costs(run)
        if phase is phases[-1] and self.probe != "each":
            readings |= relearning_readings(run, [phase], [outcome], _PROBED)
        return readings

    def conclude(self, run: Run) -> Conclusion:
        old, phases = run.plan.tracks[0], run.plan.phases
        taught = phases[1 if self.overtraining else 0]
        before, after = run.correct_after(taught, old), run.correct_after(phases[-2], old)
        what = "the list" if self.probe == "list" else "the probed one"
        _, epochs, capped = run.outcome_of(phases[-1])
        cycles, known = counted(epochs, "cycle"), counted(before, "old item")
        if capped:
            relearning = f"had not relearned {what} after {cycles}"
        else:
            relearning = f"relearned {what} in {cycles}" if epochs else f"still knew {what}"
        change = f"kept {known}" if before == after else f"fallen from {known} to {after:,}"
        return Conclusion(
            f"{relearning}, having {change}.", "relearned fastest", "relearn_cycles", -1
        )

    def _first_recall(self, run: Run) -> Readings:
        scores, old, relearn = run.scores(), run.plan.phases[0].items, run.plan.phases[-1]
        probed = old if self.probe == "each" else relearn.items
        readings = {
            MAX_ERROR: mean_or_missing(scores.error[probed]),
            MEAN_ERROR: mean_or_missing(scores.mean_error[probed]),
            RETENTION._replace(main=False): mean_or_missing(scores.correct[old]),
        }
        if self.probe == "each":
            probes = [replace(relearn, items=item) for item in old[:, None]]
            outcomes = [run.try_phase(probe) for probe in probes]
            readings |= relearning_readings(run, probes, outcomes, _PROBED)
        return readings


def _overtraining(learning: Phase, name: str, title: str, what: str, limit: int) -> Phase:
    return replace(
        learning,
        name=name,
        title=title,
        story=f"Training on {what} goes on past the point of learning.",
        limit=limit,
        criterion=None,
        batch="same",
        new_task=False,
    )


def _activation_profile(run: Run, phase: Phase) -> Readings:
    """French's Figure 2: one item's hidden activations, most active first."""
    profile = np.sort(run.codes(phase.items[:1])[0])[::-1][:_PROFILE_RANKS]
    return {
        Measure(
            f"activation_{rank}",
            f"Activation at rank {rank}",
            f"The activation of the hidden unit that ranks number {rank} for the first old item, "
            "once the old items have been taught.",
            "level",
        ): float(activation)
        for rank, activation in enumerate(profile, 1)
    }
