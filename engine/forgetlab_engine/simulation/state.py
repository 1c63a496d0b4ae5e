"""A run's state as plain data, which can be copied, saved and continued."""

from copy import deepcopy
from dataclasses import asdict, dataclass, field
from typing import Any

from forgetlab_engine.arrays import State
from forgetlab_engine.measures.measure import Measure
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

    def steps(self, one_at_a_time: bool) -> int:
        return self.bouts if one_at_a_time else self.epochs

    def outcome(self, one_at_a_time: bool) -> Outcome:
        return Outcome(self.steps(one_at_a_time), self.epochs, self.capped)


@dataclass
class RunState:
    """`curves` has [point, kind of curve, track] for each phase that has begun, and `items`
    [error or correct, item] for each that has ended. `model` is filled only in a snapshot.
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
    model: State = field(default_factory=dict)

    def copy(self) -> "RunState":
        return deepcopy(self)

    def to_plain(self) -> dict[str, Any]:
        """Nested dicts and lists of numbers, strings and arrays."""
        readings = [
            {"measure": key._asdict(), "value": value} for key, value in self.readings.items()
        ]
        return asdict(self) | {"readings": readings}

    @classmethod
    def from_plain(cls, plain: dict[str, Any]) -> "RunState":
        def bout(values: dict[str, Any] | None) -> Bout | None:
            return None if values is None else Bout(**values)

        rebuilt: dict[str, Any] = {
            "memory": Memory(**plain["memory"]),
            "planned": bout(plain["planned"]),
            "progress": {
                name: Progress(**progress | {"bout": bout(progress["bout"])})
                for name, progress in plain["progress"].items()
            },
            "readings": {Measure(**one["measure"]): one["value"] for one in plain["readings"]},
        }
        return cls(**plain | rebuilt)
