"""The same run of several conditions, at one shared moment that can move either way."""

import math
import time
from bisect import bisect_right
from collections.abc import Callable, Mapping, Sequence
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from forgetlab_engine.arrays import Floats, State
from forgetlab_engine.errors import DivergenceError
from forgetlab_engine.experiment import Experiment
from forgetlab_engine.patterns import PatternSet
from forgetlab_engine.playback.time_axis import Length, TimeAxis
from forgetlab_engine.playback.watched_run import WatchedRun
from forgetlab_engine.simulation import START, Moment, RunState, Simulation
from forgetlab_engine.simulation.setup import check_memory

StepSize: TypeAlias = Literal["pattern", "epoch", "phase"]

_COLUMNS_PER_PHASE = 64
_MOST_COLUMNS = 640
# Scoring every item at each column would slow a larger run than this too much.
_LARGE_BYTES = 60e6


class PausedRun(NamedTuple):
    """Generated `patterns` are kept, as another version may draw other ones."""

    condition: str
    patterns: PatternSet | None
    state: RunState
    history: State


class Paused(NamedTuple):
    run: int
    moment: Moment
    column_xs: Floats
    conditions: list[PausedRun]


class Playback:
    """`x` is the moment's place on the axis. History is kept at evenly spaced columns along it.

    The first `recorded` columns are filled, and the first `columns_shown` lie in the past. One
    that is a `sketch_of` another borrows its axis and keeps next to no history, to be quick.
    """

    def __init__(
        self,
        experiment: Experiment,
        run: int,
        should_stop: Callable[[], bool] = lambda: False,
        patterns: Sequence[PatternSet | None] = (),
        sketch_of: "Playback | None" = None,
    ) -> None:
        self.experiment, self.run_number = experiment, run
        variants = experiment.watched()
        size = sum(variant.setup.bytes_needed() for variant in variants)
        check_memory(size)
        self.runs = [
            WatchedRun(
                variant,
                experiment.condition_names.index(variant.condition),
                Simulation(variant.setup, experiment.seed, run, should_stop, given),
            )
            for variant, given in zip(variants, patterns or [None] * len(variants), strict=True)
        ]
        self.is_sketch = sketch_of is not None
        self.lengths: Mapping[str, Length] = sketch_of.lengths if sketch_of else _lengths(self.runs)
        self.axis = TimeAxis([watched.schedule for watched in self.runs], self.lengths)
        columns = min(round(self.axis.length * _COLUMNS_PER_PHASE), _MOST_COLUMNS)
        thinning = 16 if sketch_of else 8 if size > _LARGE_BYTES else 1
        self.column_xs = np.linspace(0, self.axis.length, columns // thinning + 1)
        self.column_moments = [START, *map(self.axis.moment_at, self.column_xs[1:])]
        self.moment_xs = np.array([self.axis.x_of(moment) for moment in self.column_moments])
        self.moment, self.x, self.recorded = START, 0.0, 0
        for watched in self.runs:
            watched.join(self.axis, len(self.column_xs))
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
            self._move_runs(moment)
            self._record_column()
            if time.perf_counter() > deadline and self.moment == moment < target:
                return False
        self._move_runs(target)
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
        while segment < len(self.axis.stretches) - 1 and self.axis.stretches[segment].phase is None:
            segment += 1
        stretch = self.axis.stretches[segment]
        step, tick = max((step, tick), stretch.start)
        if size == "phase" or stretch.phase is None:
            return Moment(segment + 1)
        if size == "pattern":
            return Moment(segment, step, tick + 1)
        bouts = [
            watched.run.state.planned for watched in self.runs if watched.moment <= self.moment
        ]
        length = min((bout.epoch_length for bout in bouts if bout), default=1)
        return Moment(segment, *stretch.phase.next_epoch(step, tick, length))

    def paused(self) -> Paused:
        conditions = [
            PausedRun(
                watched.condition,
                None if watched.run.setup.patterns.digest else watched.run.given,
                watched.run.snapshot(),
                {name: rows[: self.recorded].copy() for name, rows in watched.history.items()},
            )
            for watched in self.runs
        ]
        return Paused(self.run_number, self.moment, self._saved_xs()[: self.recorded], conditions)

    @classmethod
    def resumed(
        cls, experiment: Experiment, paused: Paused, should_stop: Callable[[], bool] = lambda: False
    ) -> "Playback":
        """Where it was paused, from the saved state."""
        run, moment, saved_xs, conditions = paused
        self = cls(experiment, run, should_stop, [one.patterns for one in conditions])
        # Another version may have spaced its columns differently.
        xs = self._saved_xs()
        past = int((xs <= saved_xs[-1] + 1e-9).sum())
        self.recorded = max(past, bisect_right(self.column_moments, moment))
        nearest = abs(xs[: self.recorded, None] - saved_xs).argmin(axis=1)
        for watched, saved in zip(self.runs, conditions, strict=True):
            watched.resume(moment, saved.state)
            for name, rows in saved.history.items():
                watched.history[name][: self.recorded] = rows[nearest]
        self.go_to(moment)
        return self

    def _saved_xs(self) -> Floats:
        """The columns' places on an axis that does not depend on how the run goes."""
        capped = TimeAxis([watched.schedule for watched in self.runs])
        return np.array([capped.x_of(moment) for moment in self.column_moments])

    def _move_runs(self, moment: Moment) -> None:
        for watched in self.runs:
            try:
                watched.go_to(moment)
            except DivergenceError as error:
                raise DivergenceError(f"{watched.label}: {error}") from None
        self.moment = min(watched.moment for watched in self.runs)
        self.x = self.axis.x_of(self.moment)

    def _record_column(self) -> None:
        for watched in self.runs:
            if not self.is_sketch:
                watched.checkpoint(self.recorded)
            for name, value in watched.observe().items():
                watched.history[name][self.recorded] = value
        self.recorded += 1


def _lengths(runs: Sequence[WatchedRun]) -> dict[str, Length]:
    """Of the phases whose length is known in every condition that has them."""
    found: dict[str, list[Length | None]] = {}
    for watched in runs:
        lengths = watched.scout()
        for phase in watched.run.phases:
            found.setdefault(phase.name, []).append(lengths.get(phase.name))
    return {
        name: Length(max(one.steps for one in known), min(one.half_lost for one in known))
        for name, every in found.items()
        if len(known := [one for one in every if one]) == len(every)
    }
