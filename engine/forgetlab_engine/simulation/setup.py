"""Everything that decides a run, apart from the seed and the run's number."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import psutil

from forgetlab_engine import limits
from forgetlab_engine.errors import SettingError
from forgetlab_engine.measures.scoring import Scoring
from forgetlab_engine.models import ModelSettings
from forgetlab_engine.patterns import PatternSet, PatternSource
from forgetlab_engine.patterns.source import sample_of
from forgetlab_engine.protocols import TrainingProtocol
from forgetlab_engine.protocols.protocol import Plan
from forgetlab_engine.randomness import ANY_RUN
from forgetlab_engine.rehearsal import Rehearsal
from forgetlab_engine.simulation.interventions import Intervention, with_drawn_items
from forgetlab_engine.simulation.segments import schedule, tasks

# A run holds its patterns, a bout's copy of them, and outputs while it scores them.
_BYTES_PER_PATTERN_VALUE = 12


@dataclass(frozen=True)
class Setup:
    patterns: PatternSource
    model: ModelSettings
    rehearsal: Rehearsal
    protocol: TrainingProtocol
    scoring: Scoring
    interventions: tuple[Intervention, ...] = ()
    curve_points: int = 16
    recorded: tuple[tuple[str, int], ...] = ()
    """Further steps at which curves are recorded, by phase. No name means the last phase."""

    @property
    def sample(self) -> PatternSet:
        """Phases and items have the same names in every run, so any one run shows them."""
        return sample_of(self.patterns)

    def sample_plan(self) -> Plan:
        return self.protocol.plan(self.protocol.presented(self.sample), self.rehearsal, ANY_RUN)

    def uses_criterion(self) -> bool:
        by_hand = any(act.until_learned for act in self.interventions)
        return by_hand or self.protocol.uses_criterion()

    def stages(self) -> Iterator["Setup"]:
        """The settings at the start, and after each change in mid-run."""
        yield self
        model = self.model
        for act in (act for act in self.interventions if act.change):
            model = act.applied_to(model)
            yield replace(self, model=model)

    def check(self) -> None:
        """Raise a SettingError, with the reason, if the parts do not fit together."""
        shape = self.patterns.shape()
        shape.check()
        for stage in self.stages():
            stage.model.check(shape)
        self.rehearsal.check(shape)
        self.protocol.check(shape, self.rehearsal)
        self.scoring.check(shape)
        for act in self.interventions:
            act.check(shape)
        if not self.patterns.reads_late:
            self._check_against_patterns()

    def check_files(self) -> None:
        """The checks that need files which the settings can be opened without."""
        if self.patterns.reads_late:
            self._check_against_patterns()
        if self.patterns.reads_late or self.model.files_read():
            self.model.check_files(self.protocol.presented(self.sample))

    def _check_against_patterns(self) -> None:
        if not (self.interventions or self.model.checks_run or self.protocol.checks_patterns):
            return
        given = self.protocol.presented(self.sample)
        if given.heads is not None and not self.model.takes_task_numbers:
            problem = f"the model '{self.model.kind}' cannot be told the task."
            raise SettingError(
                "protocol.scenario", f"{problem} Choose a network, or another scenario."
            )
        phases = self.sample_plan().phases
        self.model.check_run(given, len(tasks(phases)))
        patterns = with_drawn_items(given, self.interventions)
        schedule(phases, self.interventions, patterns, self.protocol.criterion)

    def check_worth_running(self) -> None:
        """Refuse what would run, but to no purpose or without end."""
        if self.patterns.from_user:
            low, high = self.sample.target_range
            if low < 0 or high > 1:
                raise SettingError(
                    "patterns",
                    f"the targets run from {low:g} to {high:g}, but outputs reach only 0 to 1. Set "
                    "patterns.rescale = true to map them onto that range or, if they are classes, "
                    'patterns.coding = "COLUMN:whole" to give each a unit.',
                )
        self.scoring.check_cost(self.patterns)

    def bytes_needed(self) -> int:
        shape = self.patterns.shape()
        values = shape.items * (shape.inputs + shape.outputs)
        return self.model.bytes_needed(shape) + _BYTES_PER_PATTERN_VALUE * values


def check_memory(needed: int) -> int:
    """Refuse what cannot fit, before it is allocated. Returns how many times it fits."""
    free = psutil.virtual_memory().available
    if needed > free:
        raise SettingError(
            "model",
            f"this needs about {limits.describe_bytes(needed)} of memory, and "
            f"{limits.describe_bytes(free)} are free. Make the model or the patterns smaller.",
        )
    return int(free // max(needed, 1))
