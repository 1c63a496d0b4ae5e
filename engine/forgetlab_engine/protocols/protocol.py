"""The base of every protocol. A protocol describes phases as data; the simulation runs them."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, ClassVar, Literal, NamedTuple, Protocol

import numpy as np
from pydantic import Field

from forgetlab_engine import limits
from forgetlab_engine.arrays import Floats, Indices, State
from forgetlab_engine.measures.measure import Measure
from forgetlab_engine.measures.scoring import Scores
from forgetlab_engine.models.sizing import affordable_epochs
from forgetlab_engine.patterns import PatternSet, Shape
from forgetlab_engine.patterns.frequency import compressed
from forgetlab_engine.patterns.pattern_set import HELD_OUT
from forgetlab_engine.protocols.phases import Phase
from forgetlab_engine.protocols.schedule_phase import SchedulePhase
from forgetlab_engine.randomness import Streams
from forgetlab_engine.rehearsal import Learner, Memory, Rehearsal
from forgetlab_engine.settings import Part, When, setting
from forgetlab_engine.wording import counted


class Track(NamedTuple):
    """Items that share a curve. `role` picks its colour, which is the same in every view."""

    name: str
    label: str
    items: Indices
    role: str
    noun: str = "item"

    def score(self, correct: int) -> str:
        return f"{correct:,} of {counted(len(self.items), self.noun)}"


class Plan(NamedTuple):
    """One run's phases and curves. `order` lists every item, in the order that views show them."""

    phases: tuple[Phase, ...]
    tracks: tuple[Track, ...]
    order: Indices


class Outcome(NamedTuple):
    """How a phase went. `capped` counts its bouts that ended short of their criterion."""

    steps: int
    epochs: int
    capped: int


class Conclusion(NamedTuple):
    """`sentence` follows a condition's name, and `claim` that of the one that did best.

    That is the one with the highest `measure`, times `sign`.
    """

    sentence: str
    claim: str
    measure: str
    sign: int = 1


class Run(Protocol):
    """A run, as protocols see it when they measure it."""

    patterns: PatternSet
    streams: Streams
    learner: Learner
    plan: Plan

    @property
    def memory(self) -> Memory: ...
    @property
    def notes(self) -> State:
        """Arrays that the protocol keeps from one call to the next."""

    def scores(self) -> Scores: ...
    def reading(self, measure: str) -> float: ...

    def accuracy_before(self, phase: Phase) -> Floats:
        """Of each track."""

    def outcome_of(self, phase: Phase) -> Outcome: ...

    def correct_after(self, phase: Phase, track: Track) -> int:
        """How many of the track's items were correct as the phase ended."""

    def error_of(self, item: int) -> float:
        """The same as `scores().error[item]`, without the cost of scoring every item."""

    def codes(self, items: Indices) -> Floats: ...
    def try_phase(self, phase: Phase, *, untrained: bool = False) -> Outcome:
        """Train a copy of the model, as it is now or as it began, on the phase's items alone."""


Readings = Mapping[Measure, float]


class TrainingProtocol(Part):
    epoch_limits: ClassVar[tuple[str, ...]] = ("max_epochs",)
    """The settings that count epochs on a whole list."""
    follows_frequencies: ClassVar[bool] = True
    names_items: ClassVar[bool] = False
    """Whether its settings name lists or items, so that checking them takes a plan."""

    stop_when_learned: bool = setting(
        True,
        "Stop when learned",
        "End training on reaching the criterion. Switched off, every epoch allowed is used.",
    )
    criterion: float = setting(
        0.1,
        "Learned within",
        "Items count as learned when every output is within this distance of its target.",
        applies_when=When(
            "training, or relearning by hand, stops on learning",
            lambda setup: setup.uses_criterion(),
        ),
        gt=0,
        lt=1,
    )
    max_epochs: int = setting(
        2000,
        "Most epochs",
        "Training on a list stops here, learned or not. An epoch presents each item once.",
        ge=1,
        le=limits.MAX_EPOCHS,
    )

    frequency: Literal["raw", "sqrt", "log", "equal"] = setting(
        "raw",
        "Present items by",
        "How an item's frequency decides its share of an epoch's trials. Word frequencies are "
        "usually compressed, or the rare words would hardly ever be seen. An item of frequency 0 "
        "is scored but never taught.",
        main=True,
        choices={
            "raw": "Frequency",
            "sqrt": "Root of frequency",
            "log": "Log of frequency",
            "equal": "Equal shares",
        },
        applies_when=When(
            "the items have frequencies, and are presented more than once",
            lambda setup: (
                setup.patterns.shape().has_frequencies and setup.protocol.follows_frequencies
            ),
        ),
    )

    @property
    def stop_at(self) -> float | None:
        return self.criterion if self.stop_when_learned else None

    def uses_criterion(self) -> bool:
        return self.stop_when_learned

    def presented(self, patterns: PatternSet) -> PatternSet:
        """With the frequencies by which they are presented, if any."""
        given = patterns.frequencies
        if given is None:
            return patterns
        if self.frequency == "equal" or not self.follows_frequencies:
            return replace(patterns, frequencies=None)
        lists = np.where(given > 0, patterns.lists, HELD_OUT)
        return replace(patterns, frequencies=compressed(given, self.frequency), lists=lists)

    def as_schedule(self, patterns: PatternSet) -> Sequence[SchedulePhase]:
        """Its phases as a user would state them, if they can be, for free play to go on from."""
        return ()

    def most_phases(self, shape: Shape) -> int:
        return len(shape.lists) + 3

    def defaults_for(self, setup: Any) -> dict[str, Any]:
        if not setup.patterns.needs_sizing:
            return {}
        most = affordable_epochs(setup.patterns.shape())
        return {name: most for name in self.epoch_limits if getattr(self, name) > most}

    @abstractmethod
    def plan(self, patterns: PatternSet, rehearsal: Rehearsal, streams: Streams) -> Plan:
        """The names and limits of the phases, and the tracks, must be the same in every run."""

    @abstractmethod
    def measure(self, run: Run, phase: Phase, outcome: Outcome) -> Readings:
        """The measures that are taken as `phase` ends."""

    @abstractmethod
    def conclude(self, run: Run) -> Conclusion:
        """What a finished run comes to."""

    def check(self, shape: Shape, rehearsal: Rehearsal) -> None:
        """Raise a SettingError, with the reason, if the protocol makes no sense for these."""

    def before_arrival(self, run: Run, item: int) -> None:
        """Called before each of the `Arrivals` is trained."""

    def after_arrival(self, run: Run, item: int) -> None:
        """Called after it."""


class SinglePassProtocol(TrainingProtocol):
    """Each presentation is one update, so only teaching by hand has a criterion to reach."""

    epoch_limits = ()
    follows_frequencies = False

    # Without effect, and so in no form. They remain because files of format 1 hold them.
    stop_when_learned: bool = True
    max_epochs: int = Field(2000, ge=1, le=limits.MAX_EPOCHS)

    def uses_criterion(self) -> bool:
        return False
