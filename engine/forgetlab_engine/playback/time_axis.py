"""One axis for a whole run, shared by the conditions that are shown together.

Each phase has the same width, so that a short one does not vanish beside a long one.
"""

from bisect import bisect_right
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any

from forgetlab_engine.arrays import merged_order
from forgetlab_engine.charts.axes import StepScale
from forgetlab_engine.protocols import Phase
from forgetlab_engine.simulation import Intervention, Moment
from forgetlab_engine.simulation.segments import NEVER, Segment

_STREAM_WIDTH = 2.5
_BY_HAND_WIDTH = 0.8
_NO_STEPS = StepScale(1, even=True)


@dataclass(frozen=True)
class Stretch:
    """One segment's place on the axis. `phase` is that of the condition with the highest cap."""

    key: Hashable
    phase: Phase | None
    act: Intervention | None
    start: tuple[int, int]
    stop: tuple[int, int]
    left: float

    @property
    def right(self) -> float:
        return self.x_of(*self.stop)

    @property
    def width(self) -> float:
        """Of the whole phase, which may be split over several stretches."""
        if self.phase is None:
            return 0.0
        if self.phase.bouts > 1:
            return _STREAM_WIDTH
        return _BY_HAND_WIDTH if self.phase.by_hand else 1.0

    def x_of(self, step: int, tick: int = 0) -> float:
        return float(self.x_of_steps(self._steps(*min(max((step, tick), self.start), self.stop))))

    def x_of_steps(self, steps: Any) -> Any:
        before = self.scale.share(self._steps(*self.start))
        return self.left + self.width * (self.scale.share(steps) - before)

    def position_at(self, x: float) -> tuple[int, int]:
        assert self.phase
        share = (x - self.left) / self.width + self.scale.share(self._steps(*self.start))
        return max(self.start, self.phase.position_at(self.scale.steps_at(share)))

    @property
    def scale(self) -> StepScale:
        return StepScale(self.phase.most_steps, self.phase.even_steps) if self.phase else _NO_STEPS

    def _steps(self, step: int, tick: int) -> float:
        return min(self.phase.steps_at(step, tick), self.phase.most_steps) if self.phase else 0.0


def segment_keys(segments: Sequence[Segment], acts: Sequence[Intervention]) -> list[Hashable]:
    """What makes a segment of one condition the same as one of another."""
    numbers = {id(act): number for number, act in enumerate(acts)}
    return [
        numbers[id(segment.act)]
        if segment.act
        else (segment.phase and segment.phase.name, segment.start)
        for segment in segments
    ]


class TimeAxis:
    """Its moments count stretches. A condition that lacks a stretch's phase waits through it."""

    def __init__(self, schedules: Sequence[dict[Hashable, Segment]]) -> None:
        self.stretches: list[Stretch] = []
        for key in merged_order(schedules):
            segments = [schedule[key] for schedule in schedules if key in schedule]
            phase, start, stop, act = max(
                segments, key=lambda s: s.phase.most_steps if s.phase else 0
            )
            self.stretches.append(Stretch(key, phase, act, start, stop, self.length))
        self.end = Moment(len(self.stretches))
        self.drawn = [stretch for stretch in self.stretches if stretch.right > stretch.left]
        self._rights = [stretch.right for stretch in self.stretches]
        self.ticks = tuple(
            (stretch.x_of(step), text)
            for stretch in self.drawn
            for step, text in stretch.scale.ticks().items()
            if step and stretch.start <= (step, 0) < stretch.stop
        )

    @property
    def length(self) -> float:
        return self.stretches[-1].right if self.stretches else 0.0

    def x_of(self, moment: Moment) -> float:
        return (
            self.length if moment >= self.end else self.stretches[moment.segment].x_of(*moment[1:])
        )

    def moment_at(self, x: float) -> Moment:
        number = bisect_right(self._rights, max(x, 0.0) + 1e-12)
        if number == len(self.stretches):
            return self.end
        position = self.stretches[number].position_at(x)
        return Moment(number, *(() if position == self.stretches[number].start else position))

    def stretch_shown_at(self, moment: Moment) -> Stretch | None:
        """The stretch under way or, at a boundary, the one just ended. None before the run."""
        count = moment.segment + (moment < self.end and moment[1:] > (0, 0))
        return next((stretch for stretch in self.stretches[:count][::-1] if stretch.phase), None)

    def place_of(self, moment: Moment) -> dict[str, Any]:
        """Where an act done now belongs, as an Intervention's fields."""
        if moment < self.end and moment[1:] > (0, 0) and not self.stretches[moment.segment].act:
            stretch, position = self.stretches[moment.segment], moment[1:]
        elif shown := self.stretch_shown_at(moment):
            stretch, position = shown, shown.stop
        else:
            stretch, position = (
                next(stretch for stretch in self.stretches if not stretch.act),
                (0, 0),
            )
        if stretch.act:
            return stretch.act.model_dump(include={"phase", "step", "tick"})
        assert stretch.phase
        step, tick = (None, 0) if position == NEVER else position
        return {"phase": stretch.phase.name, "step": step, "tick": tick}

    def moment_of(self, place: dict[str, Any]) -> Moment:
        """The inverse of `place_of`, before any act done there. The start if there is no such."""
        position = NEVER if place["step"] is None else (place["step"], place["tick"])
        for number, stretch in enumerate(self.stretches):
            if stretch.phase and stretch.phase.name == place["phase"] and position <= stretch.stop:
                return Moment(number + 1) if position == stretch.stop else Moment(number, *position)
        return Moment(0)
