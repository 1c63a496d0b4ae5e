"""One axis for a whole run, shared by the conditions that are shown together.

Each phase has the same width, so that a short one does not vanish beside a long one. Within it
epochs are spaced logarithmically up to the phase's cap, which stretches the first few updates,
where forgetting happens.
"""

import math
from bisect import bisect_right
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from forgetlab_engine.arrays import merged_order
from forgetlab_engine.protocols import Phase
from forgetlab_engine.simulation import Intervention, Moment
from forgetlab_engine.simulation.segments import NEVER, Segment

_STREAM_WIDTH = 2.5
_BY_HAND_WIDTH = 0.8


@dataclass(frozen=True)
class Slot:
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
        """Of the whole phase, which may be split over several slots."""
        if self.phase is None:
            return 0.0
        if self.phase.one_at_a_time:
            return _STREAM_WIDTH
        return _BY_HAND_WIDTH if self.phase.by_hand else 1.0

    def x_of(self, step: int, tick: int = 0) -> float:
        return float(self.x_of_steps(self._steps(*min(max((step, tick), self.start), self.stop))))

    def x_of_steps(self, steps: Any) -> Any:
        before = self._share(self._steps(*self.start))
        return self.left + self.width * (self._share(steps) - before)

    def position_at(self, x: float) -> tuple[int, int]:
        assert self.phase
        share = (x - self.left) / self.width + self._share(self._steps(*self.start))
        most, length = self.phase.most_steps, len(self.phase.items)
        if self.phase.one_at_a_time:
            return max(self.start, (int(share * most + 1e-9), 0))
        return max(self.start, divmod(int(((1 + most) ** share - 1) * length + 1e-6), length))

    def _steps(self, step: int, tick: int) -> float:
        if self.phase is None:
            return 0.0
        # How many ticks a step will take is not known ahead for an arriving item.
        length = len(self.phase.items)
        part = tick / (tick + 500) if self.phase.one_at_a_time else min(tick / length, 0.999)
        return min(step + part, self.phase.most_steps)

    def _share(self, steps: Any) -> Any:
        if self.phase is None or self.phase.one_at_a_time:
            return steps / (self.phase.most_steps if self.phase else 1)
        return np.log1p(steps) / math.log1p(self.phase.most_steps)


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
    """Its moments count slots. A condition that lacks a slot's phase waits through it."""

    def __init__(self, schedules: Sequence[dict[Hashable, Segment]]) -> None:
        self.slots: list[Slot] = []
        for key in merged_order(schedules):
            segments = [schedule[key] for schedule in schedules if key in schedule]
            phase, start, stop, act = max(
                segments, key=lambda s: s.phase.most_steps if s.phase else 0
            )
            self.slots.append(Slot(key, phase, act, start, stop, self.length))
        self.end = Moment(len(self.slots))
        self.drawn = [slot for slot in self.slots if slot.right > slot.left]
        self._rights = [slot.right for slot in self.slots]
        self.ticks = tuple(tick for slot in self.drawn for tick in _ticks(slot))

    @property
    def length(self) -> float:
        return self.slots[-1].right if self.slots else 0.0

    def x_of(self, moment: Moment) -> float:
        return self.length if moment >= self.end else self.slots[moment.segment].x_of(*moment[1:])

    def moment_at(self, x: float) -> Moment:
        number = bisect_right(self._rights, max(x, 0.0) + 1e-12)
        if number == len(self.slots):
            return self.end
        position = self.slots[number].position_at(x)
        return Moment(number, *(() if position == self.slots[number].start else position))

    def slot_shown_at(self, moment: Moment) -> Slot | None:
        """The slot under way or, at a boundary, the one just ended. None before the run."""
        count = moment.segment + (moment < self.end and moment[1:] > (0, 0))
        return next((slot for slot in self.slots[:count][::-1] if slot.phase), None)

    def place_of(self, moment: Moment) -> dict[str, Any]:
        """Where an act done now belongs, as an Intervention's fields."""
        if moment < self.end and moment[1:] > (0, 0) and not self.slots[moment.segment].act:
            slot, position = self.slots[moment.segment], moment[1:]
        elif shown := self.slot_shown_at(moment):
            slot, position = shown, shown.stop
        else:
            slot, position = next(slot for slot in self.slots if not slot.act), (0, 0)
        if slot.act:
            return slot.act.model_dump(include={"phase", "step", "tick"})
        assert slot.phase
        step, tick = (None, 0) if position == NEVER else position
        return {"phase": slot.phase.name, "step": step, "tick": tick}

    def moment_of(self, place: dict[str, Any]) -> Moment:
        """The inverse of `place_of`, before any act done there. The start if there is no such."""
        position = NEVER if place["step"] is None else (place["step"], place["tick"])
        for number, slot in enumerate(self.slots):
            if slot.phase and slot.phase.name == place["phase"] and position <= slot.stop:
                return Moment(number + 1) if position == slot.stop else Moment(number, *position)
        return Moment(0)


def _ticks(slot: Slot) -> list[tuple[float, str]]:
    assert slot.phase
    most = slot.phase.most_steps
    if slot.phase.one_at_a_time:
        spacing = round_spacing(most, 6)
        steps = list(range(spacing, most, spacing))
    else:
        steps = [10**power for power in range(0 if most < 200 else 1, 8)]
    return [
        (slot.x_of(step), f"{step // 1000}k" if step % 1000 == 0 else str(step))
        for step in steps
        if slot.start <= (step, 0) < slot.stop and step <= most
    ]


def round_spacing(length: int, most_ticks: int) -> int:
    spacings = (digit * 10**power for power in range(12) for digit in (1, 2, 5))
    return next(spacing for spacing in spacings if length <= most_ticks * spacing)
