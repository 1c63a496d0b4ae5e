"""One axis for a whole run, shared by the conditions that are shown together.

A short phase gets more than its share of the width, so that it does not vanish beside a long one.
"""

import math
from bisect import bisect_right
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from forgetlab_engine.arrays import merged_order
from forgetlab_engine.charts.axes import StepScale
from forgetlab_engine.protocols import Phase
from forgetlab_engine.simulation import Intervention, Moment
from forgetlab_engine.simulation.segments import NEVER, Segment

_STREAM_WIDTH = 2.5
_BY_HAND_WIDTH = 0.8
_TEST_WIDTH = 0.25
_OVERTRAINING_WIDTH = 0.5
_LEAST_WIDTH = 0.55
# Forgetting that is half done within this share of a long phase would be drawn as a cliff.
_CLIFF, _LONG = 0.05, 30
_NO_STEPS = StepScale(1, even=True)


class Length(NamedTuple):
    """Of a phase. `half_lost` is the step by which half of any forgetting in it is over."""

    steps: int
    half_lost: float = math.inf


@dataclass(frozen=True)
class Stretch:
    """One segment's place on the axis. `phase` is that of the condition with the highest cap."""

    key: Hashable
    phase: Phase | None
    act: Intervention | None
    start: tuple[int, int]
    stop: tuple[int, int]
    left: float
    width: float
    """Of the whole phase, which may be split over several stretches."""
    scale: StepScale
    interferes: bool
    """Whether it teaches new items on top of others."""

    @property
    def right(self) -> float:
        return self.x_of(*self.stop)

    def x_of(self, step: int, tick: int = 0) -> float:
        return float(self.x_of_steps(self._steps(*min(max((step, tick), self.start), self.stop))))

    def x_of_steps(self, steps: Any) -> Any:
        before = self.scale.share(self._steps(*self.start))
        return self.left + self.width * (self.scale.share(steps) - before)

    def position_at(self, x: float) -> tuple[int, int]:
        assert self.phase
        share = (x - self.left) / self.width + self.scale.share(self._steps(*self.start))
        return max(self.start, self.phase.position_at(self.scale.steps_at(share)))

    def _steps(self, step: int, tick: int) -> float:
        return min(self.phase.steps_at(step, tick), self.scale.most) if self.phase else 0.0


def _usual_width(phase: Phase) -> float:
    if phase.bouts > 1:
        return _STREAM_WIDTH
    return _BY_HAND_WIDTH if phase.by_hand else 1.0 if phase.trains else _TEST_WIDTH


def _interfering(schedule: dict[Hashable, Segment]) -> set[str]:
    names, taught = set(), set[int]()
    for phase in (one.phase for one in schedule.values() if one.phase and one.phase.trains):
        if taught and not taught.issuperset(phase.items.tolist()):
            names.add(phase.name)
        taught.update(phase.items.tolist())
    return names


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
    """Its moments count stretches. A condition that lacks a stretch's phase waits through it.

    `lengths` says, by name, how many steps the phases take, where that is known. Without it, each
    runs to its cap. That form of the axis places the history in saved files, and must not change.
    """

    def __init__(
        self,
        schedules: Sequence[dict[Hashable, Segment]],
        lengths: Mapping[str, Length] | None = None,
    ) -> None:
        self.stretches: list[Stretch] = []
        phases = [one.phase for schedule in schedules for one in schedule.values() if one.phase]
        interfering = set().union(*map(_interfering, schedules))
        longest: dict[str, int] = {}
        for one in (one for one in phases if one.criterion is not None):
            steps = (lengths or {}).get(one.name, Length(1)).steps
            longest[one.unit] = max(longest.get(one.unit, 1), steps)
        for key in merged_order(schedules):
            segments = [schedule[key] for schedule in schedules if key in schedule]
            phase, start, stop, act = max(
                segments, key=lambda s: s.phase.most_steps if s.phase else 0
            )
            width, scale, interferes = 0.0, _NO_STEPS, False
            if phase:
                width, scale = _usual_width(phase), StepScale(phase.most_steps, phase.even_steps)
                interferes = phase.name in interfering
            if phase and lengths and phase.name in lengths and not phase.even_steps:
                steps, half_lost = max(1, lengths[phase.name].steps), lengths[phase.name].half_lost
                scale = StepScale(steps, even=steps <= _LONG or half_lost > _CLIFF * steps)
                if not interferes:
                    width *= max(_LEAST_WIDTH, min(1, steps / longest.get(phase.unit, 1)) ** 0.5)
                if phase.criterion is None and not phase.new_task:
                    width = _OVERTRAINING_WIDTH
            self.stretches.append(
                Stretch(key, phase, act, start, stop, self.length, width, scale, interferes)
            )
        self.end = Moment(len(self.stretches))
        self.drawn = [stretch for stretch in self.stretches if stretch.right > stretch.left]
        self._rights = [stretch.right for stretch in self.stretches]
        self.ticks = tuple(
            (stretch.x_of(step), text)
            for stretch in self.drawn
            for step, text in stretch.scale.ticks(gaps=round(5 * min(stretch.width, 1.2))).items()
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
