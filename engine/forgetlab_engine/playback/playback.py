"""The same run of several conditions, at one shared moment that can move either way."""

import math
import time
from bisect import bisect_right
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, Literal, TypeAlias

import numpy as np

from forgetlab_engine.errors import DivergenceError
from forgetlab_engine.experiment import Experiment, Variant
from forgetlab_engine.playback.saved_patterns import plain_patterns, with_saved_patterns
from forgetlab_engine.playback.time_axis import TimeAxis
from forgetlab_engine.playback.watched_run import Lane
from forgetlab_engine.simulation import START, Moment, RunState, Simulation
from forgetlab_engine.simulation.setup import check_memory

StepSize: TypeAlias = Literal["pattern", "epoch", "phase"]

_COLUMNS_PER_PHASE = 64
_MOST_COLUMNS = 640
# Scoring every item at each column would slow a larger run than this too much.
_LARGE_BYTES = 60e6


class Playback:
    """`x` is the moment's place on the axis. History is kept at evenly spaced columns along it.

    The first `recorded` columns are filled, and the first `columns_shown` lie in the past.
    """

    def __init__(
        self, experiment: Experiment, run: int, should_stop: Callable[[], bool] = lambda: False
    ) -> None:
        self.experiment, self.run, self._should_stop = experiment, run, should_stop
        self._begin(experiment.watched())

    def _begin(self, variants: Sequence[Variant]) -> None:
        experiment = self.experiment
        size = sum(variant.setup.bytes_needed() for variant in variants)
        check_memory(size)
        self.lanes = [
            Lane(
                variant,
                experiment.condition_names.index(variant.condition),
                Simulation(variant.setup, experiment.seed, self.run, self._should_stop),
            )
            for variant in variants
        ]
        self.axis = TimeAxis([lane.schedule for lane in self.lanes])
        columns = min(round(self.axis.length * _COLUMNS_PER_PHASE), _MOST_COLUMNS)
        self.column_xs = np.linspace(
            0, self.axis.length, columns // (8 if size > _LARGE_BYTES else 1) + 1
        )
        self.column_moments = [START, *map(self.axis.moment_at, self.column_xs[1:])]
        self.moment_xs = np.array([self.axis.x_of(moment) for moment in self.column_moments])
        self.moment, self.x, self.recorded = START, 0.0, 0
        for lane in self.lanes:
            lane.join(self.axis, len(self.column_xs))
        self.go_to(START)

    @property
    def finished(self) -> bool:
        return self.moment >= self.axis.end

    @property
    def columns_shown(self) -> int:
        passed = int(np.searchsorted(self.column_xs, self.x + 1e-9))
        return max(1, min(passed, bisect_right(self.column_moments, self.moment)))

    def go_to(self, target: Moment, x: float = 0.0, seconds: float = math.inf) -> bool:
        """Move to `target`, or as far as `seconds` allow. Returns whether it got there.

        `x` keeps a paced playback's place between two moments.
        """
        target, deadline = min(target, self.axis.end), time.perf_counter() + seconds
        while self.recorded < len(self.column_xs) and self.column_moments[self.recorded] <= target:
            moment = self.column_moments[self.recorded]
            self._move_lanes(moment)
            self._record_column()
            if time.perf_counter() > deadline and self.moment == moment < target:
                return False
        self._move_lanes(target)
        if self.moment > target:
            # Every condition ended the phase early, so the columns up to its cap are past too.
            return self.go_to(self.moment)
        self.x = max(self.x, min(x, self.axis.length))
        return True

    def next_moment(self, size: StepSize) -> Moment:
        """One step on, for the condition that is furthest behind."""
        segment, step, tick = self.moment
        if self.finished:
            return self.moment
        while segment < len(self.axis.slots) - 1 and self.axis.slots[segment].phase is None:
            segment += 1
        slot = self.axis.slots[segment]
        step, tick = max((step, tick), slot.start)
        if size == "phase":
            return Moment(segment + 1)
        if size == "pattern":
            return Moment(segment, step, tick + 1)
        if slot.phase and slot.phase.one_at_a_time:
            bouts = [lane.run.state.planned for lane in self.lanes if lane.moment <= self.moment]
            length = min((bout.epoch_length for bout in bouts if bout), default=1)
            return Moment(segment, step, (tick // length + 1) * length)
        return Moment(segment, step + 1)

    def to_plain(self) -> dict[str, Any]:
        return {
            "run": self.run,
            "moment": list(self.moment),
            "column_xs": self.column_xs[: self.recorded].copy(),
            "lanes": [
                {
                    "condition": lane.condition,
                    "patterns": plain_patterns(lane.run),
                    "state": lane.run.snapshot().to_plain(),
                    "history": {
                        name: rows[: self.recorded].copy() for name, rows in lane.history.items()
                    },
                }
                for lane in self.lanes
            ],
        }

    def resume(self, plain: dict[str, Any]) -> None:
        """Take up a saved playback where it was paused, without running anything."""
        kept = [
            with_saved_patterns(lane.run, saved.get("patterns"))
            for lane, saved in zip(self.lanes, plain["lanes"], strict=True)
        ]
        if any(setup is not lane.run.setup for setup, lane in zip(kept, self.lanes, strict=True)):
            variants = zip(self.experiment.watched(), kept, strict=True)
            self._begin([replace(variant, setup=setup) for variant, setup in variants])
        moment, saved_xs = Moment(*plain["moment"]), plain["column_xs"]
        # Another version may have spaced its columns differently.
        past = self.column_xs[self.column_xs <= saved_xs[-1] + 1e-9]
        self.recorded = max(len(past), bisect_right(self.column_moments, moment))
        nearest = abs(self.column_xs[: self.recorded, None] - saved_xs).argmin(axis=1)
        for lane, saved in zip(self.lanes, plain["lanes"], strict=True):
            lane.resume(moment, RunState.from_plain(saved["state"]))
            for name, rows in lane.history.items():
                rows[: self.recorded] = saved["history"][name][nearest]
        self.go_to(moment)

    def _move_lanes(self, moment: Moment) -> None:
        for lane in self.lanes:
            try:
                lane.go_to(moment)
            except DivergenceError as error:
                raise DivergenceError(f"{lane.label}: {error}") from None
        self.moment = min(lane.moment for lane in self.lanes)
        self.x = self.axis.x_of(self.moment)

    def _record_column(self) -> None:
        for lane in self.lanes:
            lane.checkpoint(self.recorded)
            for name, value in lane.observe().items():
                lane.history[name][self.recorded] = value
        self.recorded += 1
