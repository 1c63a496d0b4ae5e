"""Everything that the window's worker thread does for Watch, with no Qt in it."""

from collections import deque
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from forgetlab_engine.charts.chart import Chart, Span
from forgetlab_engine.errors import DivergenceError, ForgetlabError, suggest
from forgetlab_engine.experiment import Experiment
from forgetlab_engine.patterns import PatternSet
from forgetlab_engine.playback import spread
from forgetlab_engine.playback.asking import Cue, Reply, replies
from forgetlab_engine.playback.narration import Narration, narrate
from forgetlab_engine.playback.playback import Paused, Playback, StepSize
from forgetlab_engine.playback.scene import Scene
from forgetlab_engine.simulation import START, Moment, Simulation, Stopped
from forgetlab_engine.study import Study
from forgetlab_engine.study.executors import core_count
from forgetlab_engine.views import VIEWS, check_views
from forgetlab_engine.views.parts import phase_spans

# A long way is gone in stretches of this length, with a frame after each.
_SECONDS_PER_FRAME = 0.05
# After an edit, a short wait is better than the run flashing by from its start.
_SECONDS_TO_CATCH_UP = 0.5
_SLOWEST_PACE = 0.2


class Frame(NamedTuple):
    """One moment, complete in itself. `x` and `mark` lie on the axis that `phases` divide.

    `busy` means that a goal is still to be reached.
    """

    experiment: Experiment
    run: int
    charts: dict[str, Chart]
    narration: Narration
    phases: Sequence[Span]
    x: float
    mark: float | None
    moment: Moment
    patterns: PatternSet
    selected: int | None
    finished: bool
    busy: bool
    has_spread: bool
    replies: list[Reply]
    given: PatternSet
    """`patterns` without any that were drawn by hand."""


class Watcher:
    """Commands set a goal, and each frame moves toward it. Only the worker's thread calls it."""

    def __init__(self, should_stop: Callable[[], bool] = lambda: False) -> None:
        self._should_stop = should_stop
        self._scene: Scene | None = None
        self._why_empty: Exception = ForgetlabError("No run has been loaded yet.")
        self._goal: tuple[Moment, float] | None = None
        self._steps: deque[StepSize] = deque()
        self._seconds = _SECONDS_PER_FRAME
        self._cue: Cue | None = None
        self._place: dict[str, Any] | None = None

    @property
    def scene(self) -> Scene:
        """Without one, whatever stopped the last load stops the command too."""
        if self._scene is None:
            raise self._why_empty.with_traceback(None)
        return self._scene

    @property
    def playback(self) -> Playback:
        return self.scene.playback

    @property
    def is_loaded(self) -> bool:
        return self._scene is not None

    def load(
        self,
        experiment: Experiment,
        keep_place: bool = False,
        paused: Paused | None = None,
        sketch: bool = False,
    ) -> None:
        """With `keep_place`, the new run is taken to the moment that the old one had reached.

        A `sketch` is soon replaced. It passes that moment on, even if its own run ends sooner.
        """
        before = self._scene.playback if self._scene else None
        # A load that is overtaken or refused hands the place on to the next.
        was = self._whereabouts() if before and not before.is_sketch else self._place
        was = self._place = was if keep_place else None
        for watched in self.playback.runs if self._scene else ():
            watched.release()
        self._scene = None
        self.halt()
        try:
            self._build(experiment, paused, before if sketch else None)
        except Exception as error:
            self._why_empty = error
            raise
        if was is not None:
            axis = self.playback.axis
            self._head_for(axis.moment_of(was) if was else axis.end, seconds=_SECONDS_TO_CATCH_UP)

    def show_other_runs(self, sample: Study) -> None:
        self.scene.other_runs = sample
        self.scene.spreads = spread.spreads(sample, self.playback.axis)

    def seek(self, x: float) -> None:
        self._head_for(self.playback.axis.moment_at(x) if x > 0 else START, x)

    def advance(self, distance: float) -> None:
        """Along the axis, but no further than the end of the phase under way."""
        playback = self.playback
        stretch = playback.axis.stretches[
            min(playback.moment.segment, playback.axis.end.segment - 1)
        ]
        if stretch.interferes and stretch.scale.even and stretch.width == 1:
            # The collapse is over in the first few steps, and should be seen.
            distance *= min(1, _SLOWEST_PACE + 3 * (playback.x - stretch.left))
        x = playback.x + distance
        target = max(playback.moment, playback.axis.moment_at(x))
        boundary = playback.next_moment("phase")
        self._head_for(min(target, boundary), x if target < boundary else 0.0)

    def step(self, size: StepSize) -> None:
        """Taken from wherever the commands before it end, however long they take."""
        self._steps.append(size)

    def go_to_act(self, number: int, *, past: bool = False) -> None:
        """To just before, or just past, the experiment's intervention of this number."""
        stretch = [stretch.key for stretch in self.playback.axis.stretches].index(number)
        self._head_for(Moment(stretch + past), seconds=_SECONDS_TO_CATCH_UP)

    def go_to_end_of(self, phase: str, step: int | None = None, later: int = 0) -> None:
        """Or to a step of it, and then `later` phases on. `phase` may be "start" or "end"."""
        axis = self.playback.axis
        ends = {
            stretch.phase.name: Moment(n)
            for n, stretch in enumerate(axis.stretches, 1)
            if stretch.phase
        }
        moments = {"start": START, **ends, "end": axis.end}
        if phase not in moments:
            raise ForgetlabError(f"This run has no phase '{phase}'. {suggest(phase, moments)}")
        moment = moments[phase]
        if step is not None:
            moment = axis.moment_of({"phase": phase, "step": step, "tick": 0})
        if later:
            moment = min(Moment(moment.segment + later), axis.end)
        self._head_for(moment, seconds=_SECONDS_TO_CATCH_UP)

    def find_item(self, name: str) -> int:
        """By its name, or the first to be taught of a group."""
        run = self.playback.runs[0].run
        if name in run.patterns.names:
            return run.patterns.names.index(name)
        for item in run.plan.order[run.patterns.in_group(name)[run.plan.order]]:
            return int(item)
        raise ForgetlabError(f"This run has no item or group '{name}'.")

    def place(self) -> dict[str, Any]:
        """Where an act done now belongs."""
        return self.playback.axis.place_of(self.playback.moment)

    def paused(self) -> Paused | None:
        return self.playback.paused() if self.is_loaded else None

    def every_view(self) -> tuple[Experiment, Paused, list[Chart]]:
        drawn = self.frame(VIEWS, self.scene.selected).charts.values()
        charts = {chart.name: chart for chart in drawn if chart.panels}
        return self.playback.experiment, self.playback.paused(), list(charts.values())

    def export(self, write: Callable[[dict[str, Simulation], Path], None], path: Path) -> None:
        write({watched.condition: watched.run for watched in self.playback.runs}, path)

    def ask(self, cue: Cue | None) -> None:
        """Each frame then has every condition's reply to it."""
        self._cue = cue

    def go_to_last_phase(self) -> None:
        self._head_for(Moment(self.playback.axis.end.segment - 1), seconds=_SECONDS_TO_CATCH_UP)

    def phases_begun(self) -> list[str]:
        stretches, (segment, *position) = self.playback.axis.stretches, self.playback.moment
        begun = stretches[: segment + any(position)]
        return [stretch.phase.name for stretch in begun if stretch.phase and not stretch.act]

    def idle(self) -> None:
        """Asks for a frame and no more."""

    def toggle_mark(self) -> None:
        """Mark the present moment or, if it is the marked one, take the mark away."""
        now = self.playback.moment
        self.scene.mark = None if self.scene.mark == now else now

    def halt(self) -> None:
        self._goal = None
        self._steps.clear()

    def frame(self, views: Iterable[str], selected: int | None = None) -> Frame:
        self._pursue()
        scene, playback = self.scene, self.playback
        shared_items = min(len(watched.run.patterns) for watched in playback.runs)
        scene.selected = selected if selected is not None and selected < shared_items else None
        return Frame(
            playback.experiment,
            playback.run_number,
            {name: VIEWS[name].draw(scene) for name in views},
            narrate(scene),
            phase_spans(playback, plain=True),
            playback.x,
            None if scene.mark is None else playback.axis.x_of(scene.mark),
            playback.moment,
            playback.runs[0].run.patterns,
            scene.selected,
            playback.finished,
            self._goal is not None,
            scene.other_runs is not None,
            replies(playback, self._cue),
            playback.runs[0].run.given,
        )

    def _build(
        self, experiment: Experiment, paused: Paused | None, sketch_of: Playback | None
    ) -> None:
        check_views("watch.views", experiment.watch.views)
        run, sample = paused.run if paused else experiment.watch.run, None
        if run == "typical":
            sample = spread.other_runs(experiment, self._should_stop, core_count())
            if not sample.is_complete:
                raise Stopped
        number = spread.typical_run(sample) if sample else int(run)
        self._scene = Scene(
            Playback.resumed(experiment, paused, self._should_stop)
            if paused
            else Playback(experiment, number, self._should_stop, sketch_of=sketch_of)
        )
        if sample:
            self.show_other_runs(sample)

    def _head_for(
        self, moment: Moment, x: float = 0.0, seconds: float = _SECONDS_PER_FRAME
    ) -> None:
        self.halt()
        self._goal, self._seconds = (moment, x), seconds

    def _pursue(self) -> None:
        playback, seconds, self._seconds = self.playback, self._seconds, _SECONDS_PER_FRAME
        try:
            while self._goal or self._steps:
                self._goal = self._goal or (playback.next_moment(self._steps.popleft()), 0.0)
                if not playback.go_to(*self._goal, seconds):
                    break
                self._goal = None
        except DivergenceError:
            # Back to the last healthy moment, so that what led up to it can be looked at.
            self.halt()
            playback.go_to(playback.moment)
            raise

    def _whereabouts(self) -> dict[str, Any] | None:
        """None at the start, and empty at the end."""
        moment = self._goal[0] if self._goal else self.playback.moment
        if moment >= self.playback.axis.end:
            return {}
        return None if moment == START else self.playback.axis.place_of(moment)
