"""A run's state as plain data, which can be copied, saved and continued."""

from copy import deepcopy
from dataclasses import dataclass, field

from forgetlab_engine.arrays import State
from forgetlab_engine.measures.measure import Measure
from forgetlab_engine.protocols.phases import Phase
from forgetlab_engine.protocols.protocol import Outcome
from forgetlab_engine.rehearsal import Bout, Memory


@dataclass
class Progress:
    """How far a phase has got. `tick` counts the patterns presented in the bout under way."""

    bout: Bout | None = None
    tick: int = 0
    bouts: int = 0
    epochs: int = 0
    capped: int = 0
    done: bool = False
    recorded: int = 0
    task_ended: bool = False

    def position(self, phase: Phase) -> tuple[int, int]:
        length = self.bout.epoch_length if self.bout else 1
        return phase.position(self.bouts, self.epochs, self.tick, length)

    def outcome(self, phase: Phase) -> Outcome:
        return Outcome(self.position(phase)[0], self.epochs, self.capped)


@dataclass
class RunState:
    """`curves` has [point, kind of curve, track] for each phase that has begun, and `items`
    [error or correct, item] for each that has ended, as `answers` has any words, in UTF-8.
    `model` is filled only in a snapshot.
    """

    memory: Memory
    segment: int = 0
    entered: bool = False
    updates: int = 0
    progress: dict[str, Progress] = field(default_factory=dict)
    planned: Bout | None = None
    notes: State = field(default_factory=dict)
    readings: dict[Measure, float] = field(default_factory=dict)
    curves: State = field(default_factory=dict)
    items: State = field(default_factory=dict)
    answers: State = field(default_factory=dict)
    model: State = field(default_factory=dict)

    def copy(self) -> "RunState":
        return deepcopy(self)
