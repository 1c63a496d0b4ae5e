"""How far a study has got, also within the runs that are under way."""

import math
import time
import weakref
from typing import NamedTuple, Protocol

from forgetlab_engine.simulation import Simulation
from forgetlab_engine.study.executors import is_cancelled, post

_SECONDS_BETWEEN_READINGS = 0.5


class Progress(Protocol):
    """What a bar shows of any long work."""

    @property
    def share(self) -> float: ...

    @property
    def seconds_left(self) -> float | None: ...

    def describe(self) -> str: ...


class StudyProgress(NamedTuple):
    """`under_way` adds up the shares done of running runs.

    `at_most` means that `seconds_left` supposes every phase to go on to its cap.
    """

    done: int
    total: int
    seconds_left: float | None
    under_way: float = 0.0
    at_most: bool = False

    @property
    def share(self) -> float:
        return (self.done + self.under_way) / self.total

    def describe(self) -> str:
        text, seconds = f"{self.done:,} of {self.total:,} runs", self.seconds_left
        if self.under_way:
            text += f" ({self.share:.1%} done)"
        if seconds is None:
            return text
        size, unit = (3600, "h") if seconds > 7200 else (60, "min") if seconds > 90 else (1, "s")
        about = "at most" if self.at_most else "about"
        return f"{text}, {about} {math.ceil(seconds / size):,} {unit} left"


class Work(NamedTuple):
    """In epochs times new items. `behind` includes what a phase was spared by ending early."""

    trained: float
    behind: float
    most: float


def work_of(run: Simulation) -> Work:
    trained = behind = most = 0.0
    for phase in run.phases:
        items = phase.ticks_for(phase.limit, len(phase.items)) / phase.limit
        most += phase.limit * items
        if progress := run.state.progress.get(phase.name):
            each, bout = items / phase.bouts, progress.bout
            ticks = phase.ticks_for(phase.limit, bout.epoch_length) if bout else 1
            epochs = phase.limit * progress.tick / ticks
            trained += (progress.epochs + epochs) * each
            behind += (progress.bouts * phase.limit + epochs) * each
    return Work(trained, behind, most)


class Meter:
    """A run's `should_stop`, which also posts its share done and the most seconds it can take."""

    def __init__(self) -> None:
        self._due = math.inf
        self._first: tuple[float, float] | None = None

    def follow(self, run: Simulation) -> None:
        # The run holds this meter, and a cycle would keep a large model alive.
        self._run = weakref.ref(run)
        self._due = time.monotonic() + _SECONDS_BETWEEN_READINGS

    def __call__(self) -> bool:
        if (now := time.monotonic()) >= self._due and (run := self._run()):
            self._due = now + _SECONDS_BETWEEN_READINGS
            self._read(work_of(run), now)
        return is_cancelled()

    def _read(self, work: Work, now: float) -> None:
        # The pace counts from after the first training, which may have had to compile.
        if self._first is None:
            self._first = (now, work.trained) if work.trained else None
        elif work.trained > self._first[1]:
            pace = (now - self._first[0]) / (work.trained - self._first[1])
            post(work.behind / work.most, pace * work.most)
