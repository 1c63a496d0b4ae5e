"""One condition's run in a playback, with its history and the checkpoints to rewind it."""

from bisect import bisect_left
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from forgetlab_engine.arrays import Floats, Indices, State, spread_sample
from forgetlab_engine.errors import DivergenceError
from forgetlab_engine.experiment import Variant
from forgetlab_engine.measures.overlap import mean_overlap, mean_similarity
from forgetlab_engine.measures.scoring import CURVE_KINDS
from forgetlab_engine.patterns.pattern_set import HELD_OUT
from forgetlab_engine.playback.blocks import ItemBlock, item_blocks
from forgetlab_engine.playback.time_axis import Length, TimeAxis, segment_keys
from forgetlab_engine.protocols import Phase
from forgetlab_engine.simulation import START, Moment, RunState, Simulation
from forgetlab_engine.simulation.segments import curve_steps

_MOST_ITEMS_RECORDED = 20_000
_MOST_ITEMS_FOLLOWED = 1000
_MOST_CODES_COMPARED = 250
_MOST_CHECKPOINTS = 48
_CHECKPOINT_BYTES = 150e6
# Each is about 10 ms of work.
_CALLS_TO_SCOUT = 15
# A longer phase could not be played at an even pace.
_MOST_EVEN_STEPS = 10_000
_NOTABLE_LOSS = 0.3

# The bits of an item's `standing`.
UNTAUGHT, CORRECT, BEING_TAUGHT = 1, 2, 4


class WatchedRun:
    """`history` has a row for each column of the time axis. Views show the `followed` items."""

    def __init__(self, variant: Variant, number: int, run: Simulation) -> None:
        self.role = f"condition{number}"
        self.condition, self.label, self.run = variant.condition, variant.title, run
        self.patterns = run.patterns
        keys = segment_keys(run.segments, run.setup.interventions)
        self.schedule = dict(zip(keys, run.segments, strict=True))
        self.history: State = {}
        self._by_hand = [phase for phase in run.phases if phase.by_hand]
        self._recorded = run.plan.order[spread_sample(len(run.plan.order), _MOST_ITEMS_RECORDED)]
        self._followed_columns = spread_sample(len(self._recorded), _MOST_ITEMS_FOLLOWED)
        self._checkpoints: dict[Moment, RunState] = {START: run.snapshot()}
        self._asked = START
        self._earlier: tuple[Moment, list[Floats]] | None = None

    @cached_property
    def followed(self) -> Indices:
        return self._recorded[self._followed_columns]

    def followed_errors(self, columns: int) -> Floats:
        """[column of the time axis, followed item]"""
        return self.history["errors"][:columns, self._followed_columns]

    @cached_property
    def taught_first(self) -> Indices:
        first = np.unique(self.run.plan.phases[0].items)
        return first[spread_sample(len(first), _MOST_CODES_COMPARED)]

    @cached_property
    def blocks(self) -> list[ItemBlock]:
        return item_blocks(self.run, self.followed)

    def scout(self) -> dict[str, Length]:
        """How many steps each phase takes, for those whose length is set or is soon found out."""
        run, lengths = self.run, {}
        most = _CALLS_TO_SCOUT * run.model.updates_per_call * (not run.model.is_slow)
        open_ended = [
            number
            for number, (phase, *_) in enumerate(run.segments)
            if phase and phase.criterion is not None and not phase.even_steps
        ]
        with suppress(DivergenceError):
            while open_ended and run.state.segment <= open_ended[-1] and run.state.updates < most:
                segment, step, _ = run.moment
                phase = run.segments[segment].phase
                if phase and phase.criterion is None and phase.limit * len(phase.items) > most:
                    break
                run.run_until(Moment(segment, step + 1 + step // 2))
        for phase in run.phases:
            progress = run.state.progress.get(phase.name)
            if phase.criterion is None and phase.most_steps <= _MOST_EVEN_STEPS:
                lengths[phase.name] = Length(phase.most_steps)
            elif progress and progress.done and not phase.even_steps:
                lengths[phase.name] = Length(progress.epochs, self._half_lost(phase))
        run.restore(self._checkpoints[START])
        return lengths

    def _half_lost(self, phase: Phase) -> float:
        accuracy = self.run.state.curves[phase.name][:, CURVE_KINDS.index("accuracy")]
        losses = np.nan_to_num(accuracy[0] - accuracy).max(axis=1)
        steps = curve_steps(phase, self.run.setup.curve_points)
        return steps[(losses >= losses[-1] / 2).argmax()] if losses[-1] > _NOTABLE_LOSS else np.inf

    def standing(self) -> NDArray[np.int8]:
        """Of every item, now. Held-out items count as taught, as they never will be."""
        run = self.run
        taught = run.patterns.mask(run.memory.seen) | (run.patterns.lists == HELD_OUT)
        for phase in self._by_hand:
            taught[phase.items] |= phase.name in run.state.progress
        standing = np.asarray(UNTAUGHT * ~taught + CORRECT * run.scores().correct, np.int8)
        if run.state.entered and (phase := run.segments[run.state.segment].phase):
            standing[phase.new_items(run.state.progress[phase.name].bouts)] |= BEING_TAUGHT
        return standing

    def join(self, axis: TimeAxis, columns: int) -> None:
        places = {stretch.key: place for place, stretch in enumerate(axis.stretches)}
        self._stretches = [places[key] for key in self.schedule] + [len(places)]
        self.history = {
            name: np.zeros((columns, *np.shape(value)), np.asarray(value).dtype)
            for name, value in self.observe().items()
        }
        size = sum(array.nbytes for array in self._checkpoints[START].model.values())
        size += 50 * len(self.run.patterns)
        affordable = max(1, min(_MOST_CHECKPOINTS, int(_CHECKPOINT_BYTES / size)))
        self._checkpoint_every = -(-columns // affordable)

    @property
    def moment(self) -> Moment:
        """On the shared axis."""
        moment = self.run.moment
        return moment._replace(segment=self._stretches[moment.segment])

    def go_to(self, moment: Moment) -> None:
        if moment < self._asked or any(self.moment < at <= moment for at in self._checkpoints):
            self.run.restore(self._checkpoints[max(at for at in self._checkpoints if at <= moment)])
        self._asked = moment
        segment = bisect_left(self._stretches, moment.segment)
        waits = self._stretches[segment] != moment.segment
        self.run.run_until(Moment(segment) if waits else moment._replace(segment=segment))

    def resume(self, moment: Moment, state: RunState) -> None:
        self._checkpoints[moment] = state
        self.run.restore(state)
        self._asked = moment

    def release(self) -> None:
        """Charts still on screen refer to this, and must not keep a large model alive."""
        self._checkpoints.clear()
        del self.run

    def checkpoint(self, column: int) -> None:
        if column % self._checkpoint_every == 0 and self._asked not in self._checkpoints:
            self._checkpoints[self._asked] = self.run.snapshot()

    def observe(self) -> State:
        run = self.run
        return {
            "errors": run.scores().error[self._recorded].astype(np.float32),
            "standing": self.standing()[self.followed],
            "means": run.track_means(),
            "overlap": np.array(self.code_overlap()),
        }

    def errors_of(self, item: int) -> Floats:
        """Its column of the history; all NaN for an item beyond those kept."""
        column = np.flatnonzero(self._recorded == item)
        errors = self.history["errors"]
        return errors[:, column[0]] if len(column) else np.full(len(errors), np.nan)

    def weights_at(self, moment: Moment) -> list[Floats]:
        if self._earlier is None or self._earlier[0] != moment:
            with self.visiting(moment):
                self._earlier = moment, [layer.copy() for layer in self.run.model.weights()]
        return self._earlier[1]

    @contextmanager
    def visiting(self, moment: Moment) -> Iterator[None]:
        now, asked = self.run.snapshot(), self._asked
        try:
            self.go_to(moment)
            yield
        finally:
            self.run.restore(now)
            self._asked = asked

    def code_overlap(self) -> tuple[float, float]:
        """The mean overlap and similarity of the codes of the items that are taught first."""
        codes = self.run.codes(self.taught_first)
        return mean_overlap(codes), mean_similarity(codes)
