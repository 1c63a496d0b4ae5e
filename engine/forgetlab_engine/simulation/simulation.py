"""The one loop that trains and measures, for the window, the command line and the API."""

from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache, partial
from zlib import crc32

import numpy as np

from forgetlab_engine.arrays import Floats, Indices, State, copy_state
from forgetlab_engine.measures.measure import Measure, named_apart
from forgetlab_engine.measures.scoring import CURVE_KINDS, Scorer, Scores
from forgetlab_engine.patterns.pattern_set import HELD_OUT, PatternSet
from forgetlab_engine.protocols.phases import Phase
from forgetlab_engine.protocols.protocol import Outcome, Track
from forgetlab_engine.randomness import Purpose, Streams, Substreams
from forgetlab_engine.rehearsal import Bout, Learner, Memory
from forgetlab_engine.simulation.interventions import measure_by_hand, with_drawn_items
from forgetlab_engine.simulation.own_measures import own_readings, registered
from forgetlab_engine.simulation.segments import (
    END,
    NEVER,
    Moment,
    Segment,
    curve_steps,
    recording,
    schedule,
    tasks,
)
from forgetlab_engine.simulation.setup import Setup
from forgetlab_engine.simulation.state import Progress, RunState
from forgetlab_engine.simulation.training import Training


class Stopped(Exception):
    """`should_stop` said so. The run can be continued."""


class Simulation:
    """A run is a function of its setup, the seed and its number, however it is advanced.

    `given` are its patterns without any that were drawn by hand. By default the setup makes them.
    """

    def __init__(
        self,
        setup: Setup,
        seed: int,
        run: int,
        should_stop: Callable[[], bool] = lambda: False,
        given: PatternSet | None = None,
    ) -> None:
        self.own_measures = registered()
        self.setup, self.streams, self.should_stop = setup, Streams(seed, run), should_stop
        self.given = given or setup.patterns.build(self.streams)
        given = setup.protocol.presented(self.given)
        self.patterns = with_drawn_items(given, setup.interventions)
        # Drawn items join after planning and building, so that they change nothing before them.
        plan = setup.protocol.plan(given, setup.rehearsal, self.streams)
        inputs = setup.model.scaled(self.patterns.inputs, given)
        self.model = setup.model.build(replace(given, inputs=inputs[: len(given)]), self.streams)
        if self.model.batch_size > 1:
            phases = (replace(phase, batch_size=self.model.batch_size) for phase in plan.phases)
            plan = plan._replace(phases=tuple(phases))
        plan = plan._replace(phases=recording(plan.phases, setup.recorded))
        order = (
            plan.order if given.tested is None else plan.order[np.isin(plan.order, given.tested)]
        )
        self.plan = plan._replace(order=np.r_[order, len(given) : len(self.patterns)])
        if self.patterns.tasks is not None:
            inputs = np.column_stack([inputs, self.patterns.tasks.astype(inputs.dtype)])
        # Not a method: a reference cycle would keep a large model alive after its run.
        poll = partial(_stop_if, should_stop)
        inputs = np.ascontiguousarray(inputs, self.model.dtype)
        desired = self.model.desired_outputs(
            np.ascontiguousarray(self.patterns.targets, self.model.dtype)
        )
        domain = np.flatnonzero(given.lists != HELD_OUT)
        self.learner = Learner(
            self.model, self.patterns, inputs, desired, domain, self.patterns.frequencies
        )
        self.segments = schedule(
            plan.phases, setup.interventions, self.patterns, setup.protocol.criterion
        )
        self.phases = tuple({id(s.phase): s.phase for s in self.segments if s.phase}.values())
        self._tasks = tasks(plan.phases)
        self.state = RunState(Memory.empty(len(self.patterns)))
        self._scorer = Scorer(setup.scoring, self.patterns, desired, len(given), poll)
        self._stops_midway = self._scorer.is_slow
        if self.model.is_slow:
            self.model.poll, self._stops_midway = poll, True
        self._untrained = self.model.snapshot()
        self._track_weights = np.zeros((len(self.patterns), len(plan.tracks)))
        for column, track in zip(self._track_weights.T, plan.tracks, strict=True):
            column[track.items] = 1
            column /= len(track.items) or np.nan
        self._order_key = self.streams.key(Purpose.ORDER)
        self._rehearsal_streams = Substreams(self.streams, Purpose.REHEARSAL)
        self._training: Training | None = None
        self._scores: Scores | None = None

    @property
    def memory(self) -> Memory:
        return self.state.memory

    @property
    def notes(self) -> State:
        return self.state.notes

    @property
    def finished(self) -> bool:
        return self.state.segment == len(self.segments)

    @property
    def moment(self) -> Moment:
        """A segment is entered only to train in it, so its start shows the last one's end."""
        phase = self.segments[self.state.segment].phase if self.state.entered else None
        return Moment(self.state.segment, *(self.position_in(phase) if phase else ()))

    def position_in(self, phase: Phase) -> tuple[int, int]:
        """The whole steps done, and the patterns presented since."""
        progress = self.state.progress.get(phase.name)
        return progress.position(phase) if progress else (0, 0)

    def accuracy_before(self, phase: Phase) -> Floats:
        return self.state.curves[phase.name][0, CURVE_KINDS.index("accuracy")]

    def outcome_of(self, phase: Phase) -> Outcome:
        return self.state.progress[phase.name].outcome(phase)

    def correct_after(self, phase: Phase, track: Track) -> int:
        return int(self.state.items[phase.name][1, track.items].sum())

    def scores(self) -> Scores:
        if self._scores is None:
            self._outputs = self._respond()
            self._scores = self._scorer(self._outputs)
        return self._scores

    def outputs(self) -> Floats:
        """For every item, as they were scored."""
        self.scores()
        return self._outputs

    def score(self, outputs: Floats) -> Scores:
        """Other answers than the model's own, with a row for every item."""
        return self._scorer(outputs)

    def error_of(self, item: int) -> float:
        return self._scorer.error_of(item, self.model.respond(self.learner.inputs[item : item + 1]))

    def reading(self, measure: str) -> float:
        """NaN until it has been taken."""
        readings = self.state.readings.items()
        return next((value for taken, value in readings if taken.name == measure), np.nan)

    def track_means(self) -> Floats:
        """[kind in CURVE_KINDS, track]"""
        return np.array(self.scores()[: len(CURVE_KINDS)]).dot(self._track_weights)

    def codes(self, items: Indices) -> Floats:
        return self.model.codes(self.learner.inputs[items])

    def last_item(self) -> int | None:
        """The item just presented, if a bout is under way."""
        phase = self.segments[self.state.segment].phase if self.state.entered else None
        progress = self.state.progress[phase.name] if phase else None
        if phase and progress and progress.tick:
            return self._training_for(phase, progress).item_before(progress.tick)
        return None

    def run_until(self, target: Moment = END) -> None:
        """Advance to the first moment that is not before `target`."""
        while not self.finished and (self.state.segment < target.segment or self.moment < target):
            self._poll()
            before = self.snapshot() if self._stops_midway else None
            try:
                self._work_toward(target)
            except Stopped:
                if before:
                    self.restore(before)
                raise

    def try_phase(self, phase: Phase, *, untrained: bool = False) -> Outcome:
        before = self.model.snapshot()
        try:
            if untrained:
                self.model.restore(self._untrained)
            self.model.begin_task()
            training = self._new_training(phase, Bout(phase.items), 0)
            tick, learned = 0, training.is_learned()
            while not learned and tick < training.last_tick:
                self._poll()
                tick, learned = training.train(tick, training.last_tick)
        finally:
            self.model.restore(before)
        epochs = phase.steps_in(tick, len(phase.items))
        return Outcome(epochs, epochs, phase.criterion is not None and not learned)

    def snapshot(self) -> RunState:
        state = self.state.copy()
        state.model = self.model.snapshot()
        return state

    def restore(self, snapshot: RunState) -> None:
        self.model.restore(snapshot.model)
        self.state = snapshot.copy()
        self.state.model = {}
        self._training = self._scores = None
        self._adopt_changes(self.state.segment)

    def _respond(self) -> Floats:
        """An item that is not tested has no answer."""
        tested = self.patterns.tested
        if tested is None:
            return self.model.respond(self.learner.inputs)
        outputs = np.full_like(self.learner.desired, np.nan)
        outputs[tested] = self.model.respond(self.learner.inputs[tested])
        return outputs

    def _poll(self) -> None:
        _stop_if(self.should_stop)

    def _work_toward(self, target: Moment) -> None:
        segment = self.segments[self.state.segment]
        if not self.state.entered:
            self._enter(segment)
        wanted = target[1:] if target.segment == self.state.segment else NEVER
        if segment.phase is None or self._advance(segment.phase, wanted, segment.stop):
            self.state.segment += 1
            self.state.entered = False

    def _adopt_changes(self, segments_done: int) -> None:
        settings = self.setup.model
        for segment in self.segments[:segments_done]:
            if segment.act and segment.act.change:
                settings = segment.act.applied_to(settings)
        self.model.adopt(settings)
        self._scores = None

    def _enter(self, segment: Segment) -> None:
        state, phase = self.state, segment.phase
        state.entered = True
        if phase is None:
            self._adopt_changes(state.segment + 1)
            return
        earlier = (self.segments[number].phase for number in reversed(range(state.segment)))
        before = next(filter(None, earlier), None)
        if (phase.new_task and phase is not before) or (before and before.by_hand):
            self.model.begin_task()
        if phase.name not in state.progress:
            state.progress[phase.name] = Progress()
            points = len(curve_steps(phase, self.setup.curve_points))
            state.curves[phase.name] = np.full(
                (points, len(CURVE_KINDS), len(self.plan.tracks)), np.nan
            )

    def _advance(self, phase: Phase, wanted: tuple[int, ...], stop: tuple[int, int]) -> bool:
        """Do one short piece of work. Returns whether the segment is over."""
        progress = self.state.progress[phase.name]
        if not progress.done:
            steps = curve_steps(phase, self.setup.curve_points)
            position = self.position_in(phase)
            if position == (steps[progress.recorded], 0):
                self._record(phase, slice(progress.recorded, progress.recorded + 1))
                progress.recorded += 1
            goal = min(wanted, stop, (steps[progress.recorded], 0))
            if position < goal:
                self._train(phase, progress, *goal)
        if progress.done and phase.name not in self.state.items:
            self._finish(phase, progress)
        return progress.done or (stop != NEVER and self.position_in(phase) >= stop)

    def _train(self, phase: Phase, progress: Progress, step: int, tick: int) -> None:
        begins = progress.bout is None
        if begins:
            progress.bout = self._plan_bout(phase, progress.bouts)
        training = self._training_for(phase, progress)
        length = training.bout.epoch_length
        until = phase.tick_at(step, tick, progress.bouts, length)
        learned = not phase.trains or (begins and not phase.least_epochs and training.is_learned())
        if not learned:
            reached, learned = training.train(progress.tick, until)
            self.state.updates += reached - progress.tick
            progress.tick, self._scores = reached, None
        if learned or progress.tick == training.last_tick:
            progress.epochs += phase.steps_in(progress.tick, length)
            progress.capped += phase.criterion is not None and not learned
            self._end_bout(phase, progress)

    def _plan_bout(self, phase: Phase, number: int) -> Bout:
        state, memory = self.state, self.state.memory
        if phase.batch == "alone":
            return Bout(phase.items)
        if phase.batch == "same" and state.planned:
            return state.planned
        new = phase.new_items(number)
        for item in phase.arriving(number):
            self.setup.protocol.before_arrival(self, item)
        random = self._rehearsal_streams.generator(_address(phase), number)
        stored = memory.batch
        if phase.bouts == 1:
            # Items that are taught again arrive anew, and must not be held twice.
            is_old = ~self.patterns.mask(new)
            memory.seen, memory.batch = memory.seen[is_old[memory.seen]], stored[is_old[stored]]
        state.planned = self.setup.rehearsal.plan(new, memory, self.learner, random)
        memory.left = stored[~self.patterns.mask(memory.batch)[stored]]
        memory.seen = np.concatenate([memory.seen, new])
        return state.planned

    def _end_bout(self, phase: Phase, progress: Progress) -> None:
        if not phase.by_hand:
            self.model.rest()
            self._scores = None
        if phase.batch != "alone":
            self.setup.rehearsal.review(self.state.memory, self.learner)
        for item in phase.arriving(progress.bouts):
            self.setup.protocol.after_arrival(self, item)
        progress.bout, progress.tick, self._training = None, 0, None
        progress.bouts += 1
        progress.done = progress.bouts == phase.bouts

    def _finish(self, phase: Phase, progress: Progress) -> None:
        # A phase that ends early holds its last values, so that runs can be averaged.
        self._record(phase, slice(progress.recorded, None))
        # Before measuring, so that a probe meets the same model as the next phase does. A probe
        # can be stopped, and the phase is then finished again.
        if phase.name in self._tasks and not progress.task_ended:
            inputs, desired = self.learner.rows(self._tasks[phase.name])
            self.model.check_alive(inputs, desired, self.learner.inputs)
            self.model.end_task(inputs, desired, self._poll)
            progress.task_ended = True
        measure = measure_by_hand if phase.by_hand else self.setup.protocol.measure
        notes = copy_state(self.state.notes)
        try:
            readings = measure(self, phase, progress.outcome(phase))
        except Stopped:
            self.state.notes = notes
            raise
        if is_last := phase is self.plan.phases[-1]:
            readings = {**readings, **self.model.readings()}
        if self.own_measures:
            readings = {**readings, **own_readings(self.own_measures, self.learner, phase, is_last)}
        number = len(self.state.items)
        taken = [*self.state.readings, *(_in_phase(key, number) for key in readings)]
        values = [*self.state.readings.values(), *map(float, readings.values())]
        self.state.items[phase.name] = np.array(self.scores()[:2], np.float32)
        if self.patterns.tested is not None:
            self.state.items[phase.name][0, ~self.patterns.mask(self.patterns.tested)] = np.nan
        if self.patterns.target_slots:
            answers = self.patterns.answers(self.outputs())
            self.state.answers[phase.name] = np.array([answer.encode() for answer in answers])
        self.state.readings = dict(zip(named_apart(taken), values, strict=True))

    def _record(self, phase: Phase, points: slice) -> None:
        self.model.check_health()
        self.state.curves[phase.name][points] = self.track_means()

    def _training_for(self, phase: Phase, progress: Progress) -> Training:
        assert progress.bout
        if self._training is None or self._training.bout is not progress.bout:
            self._training = self._new_training(phase, progress.bout, progress.bouts)
        return self._training

    def _new_training(self, phase: Phase, bout: Bout, number: int) -> Training:
        return Training(
            self.learner, phase, bout, self._order_key ^ np.uint64(_address(phase)), number
        )


@lru_cache(maxsize=20_000)
def _in_phase(measure: Measure, number: int) -> Measure:
    return measure._replace(phase=number)


def _stop_if(should_stop: Callable[[], bool]) -> None:
    if should_stop():
        raise Stopped


def _address(phase: Phase) -> int:
    """By name, so that leaving out one phase does not change the random numbers of the others."""
    return crc32(phase.name.encode())
