"""Play, pause, step and seek. Lives on the window's thread, and paces the worker."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from PySide6.QtCore import QObject, Qt, QThread, QTimer, Signal

from forgetlab.window.watch.worker import Command, Reply, Request, Worker, failure_in
from forgetlab.window.widgets.jobs import Job
from forgetlab_engine.experiment import Experiment
from forgetlab_engine.playback import spread
from forgetlab_engine.playback.playback import Paused, StepSize
from forgetlab_engine.study import Study
from forgetlab_engine.views.watcher import Frame, Watcher

_FRAME_SECONDS = 1 / 40
_SECONDS_PER_PHASE = 4.0
# Long enough to read how a phase ended.
_REST_SECONDS = 1.0


class Speed(NamedTuple):
    """Either so many single patterns a second, or a multiple of the usual pace."""

    label: str
    patterns: float = 0
    pace: float = 0


SPEEDS = (
    Speed("1 pattern/s", patterns=1),
    Speed("5 patterns/s", patterns=5),
    Speed("25 patterns/s", patterns=25),
    Speed("¼ speed", pace=0.25),
    Speed("½ speed", pace=0.5),
    Speed("Normal speed", pace=1),
    Speed("2× speed", pace=2),
    Speed("4× speed", pace=4),
    Speed("Flat out"),
)
USUAL_SPEED = 5


@dataclass
class _Order:
    """A `needed` order is carried out on the run that it was given for, whatever is loaded next."""

    command: Command
    then: Callable[[Any], None] | None = None
    on_error: Callable[[Exception], None] | None = None
    needed: bool = False
    overtaken: bool = False


class Player(QObject):
    """One request is with the worker at a time. Orders given meanwhile go with the next.

    Only the window's thread calls its methods, and all callbacks are called there.
    """

    framed = Signal(object)
    playing_changed = Signal(bool)
    loading = Signal()
    failed = Signal(object)
    _requested = Signal(object)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.frame: Frame | None = None
        self.playing, self.speed = False, SPEEDS[USUAL_SPEED]
        self.selected: int | None = None
        self._views: dict[QObject, Sequence[str]] = {}
        self._queue: list[_Order] = []
        self._sent: list[_Order] | None = None
        self._stale = self._closed = self._is_sketch = False
        self._stop_at: int | None = None
        self._last_tick = 0.0
        self._sampling: Job | None = None
        self._timer = QTimer(self, singleShot=True, timerType=Qt.TimerType.PreciseTimer)
        self._timer.timeout.connect(self._tick)
        self._thread, self._worker = QThread(self), Worker()
        self._worker.moveToThread(self._thread)
        self._requested.connect(self._worker.serve)
        self._worker.replied.connect(self._receive)
        self._thread.start()

    @property
    def is_idle(self) -> bool:
        return self._sent is None and not self.playing

    def load(self, experiment: Experiment, *, keep_place: bool = False) -> None:
        self._replace_run(Command(Watcher.load, experiment, keep_place=keep_place))

    def sketch(self, experiment: Experiment) -> None:
        """A quick look at the same moment of an experiment that is about to change again."""
        self._replace_run(Command(Watcher.load, experiment, keep_place=True, sketch=True))
        self._is_sketch = True

    def resume(self, experiment: Experiment, saved: Paused) -> None:
        self._replace_run(
            Command(Watcher.load, experiment.changed({"watch.run": saved.run}), paused=saved)
        )

    def play(self, *, one_phase: bool = False) -> None:
        at_end = self.frame and self.frame.finished and not self._queue and not self._stale
        if at_end and not one_phase:
            self.seek(0)
        self._stop_at = -1 if one_phase else None
        if one_phase:
            # A frame from before the first step settles which phase is to be played.
            self.do(Command(Watcher.idle))
        self._last_tick = time.perf_counter()
        self._set_playing(True)
        self._timer.start(0)

    def pause(self) -> None:
        self._timer.stop()
        if self.playing:
            self._set_playing(False)
            self.do(Command(Watcher.halt))

    def replay(self) -> None:
        self.seek(0)
        self.play()

    def step(self, size: StepSize) -> None:
        self.pause()
        self.do(Command(Watcher.step, size))

    def seek(self, x: float) -> None:
        self.do(Command(Watcher.seek, x))

    def select(self, item: int | None) -> None:
        self.selected = item
        self.do(Command(Watcher.idle))

    def select_named(self, name: str, on_error: Callable[[Exception], None]) -> None:
        self._queue.append(_Order(Command(Watcher.find_item, name), self.select, on_error))
        self._send()

    def show_views(self, owner: QObject, views: Sequence[str]) -> None:
        """Only views that someone shows are built."""
        if self._views.get(owner, []) != views:
            self._views[owner] = views
            self.do(Command(Watcher.idle))

    def play_act(self, number: int, *, then_on: bool = False) -> None:
        """Play the experiment's intervention of this number, and stop unless `then_on`."""
        self.do(Command(Watcher.go_to_act, number))
        self.play(one_phase=not then_on)

    def do(
        self,
        command: Command,
        then: Callable[[Any], None] | None = None,
        on_error: Callable[[Exception], None] | None = None,
    ) -> None:
        """Run `command` on the worker, and `then` here with what it returned.

        A failure stops the playing, and goes to `on_error` or else out through `failed`.
        Loading another run drops the commands that have no `then`.
        """
        self._queue.append(_Order(command, then, on_error, needed=then is not None))
        self._send()

    def close(self) -> None:
        self._closed = True
        self._timer.stop()
        self._worker.interrupted.set()
        self._thread.quit()
        self._thread.wait()

    def _replace_run(self, command: Command) -> None:
        if self._sampling:
            self._sampling.abandon()
        self._sampling, self._stale, self._is_sketch = None, self._sent is not None, False
        # A needed order also needs those before it, which load its run.
        while self._queue and not self._queue[-1].needed:
            self._queue.pop()
        earlier = [*(self._sent or []), *self._queue]
        for order in earlier:
            order.overtaken = True
        if not any(order.needed for order in earlier):
            self._worker.interrupted.set()
        self.loading.emit()
        self.do(command)

    def _set_playing(self, playing: bool) -> None:
        if playing != self.playing:
            self.playing = playing
            self.playing_changed.emit(playing)

    def _send(self) -> None:
        if self._sent is None and self._queue and not self._closed:
            self._sent, self._queue = self._queue, []
            self._worker.interrupted.clear()
            commands = [order.command for order in self._sent]
            views = {view for shown in self._views.values() for view in shown}
            self._requested.emit(Request(commands, sorted(views), self.selected))

    def _tick(self) -> None:
        if self._sent is not None or not self.playing:
            return
        now = time.perf_counter()
        seconds, self._last_tick = min(now - self._last_tick, 0.1), now
        speed = self.speed
        if self.frame and self.frame.busy:
            self.do(Command(Watcher.idle))
        elif speed.patterns:
            self.do(Command(Watcher.step, "pattern"))
        elif speed.pace:
            self.do(Command(Watcher.advance, seconds * speed.pace / _SECONDS_PER_PHASE))
        else:
            self.do(Command(Watcher.step, "phase"))

    def _receive(self, reply: Reply) -> None:
        outcomes = list(zip(self._sent or [], reply.results, strict=True))
        is_stale, self._sent, self._stale = self._stale, None, False
        if self._closed:
            return
        if is_stale:
            self._send()
        else:
            current = [(order, failure_in(got)) for order, got in outcomes if not order.overtaken]
            if reply.error or not reply.frame or any(error for _, error in current):
                self._set_playing(False)
            unclaimed = (error for order, error in current if error and not order.on_error)
            self._show(reply.frame, next(unclaimed, reply.error))
        for order, result in outcomes:
            if order.overtaken and not order.needed:
                continue
            if order.then and not isinstance(result, Exception):
                order.then(result)
            elif order.on_error and (error := failure_in(result)):
                order.on_error(error)

    def _show(self, frame: Frame | None, error: Exception | None) -> None:
        before, self.frame = self.frame, frame
        if frame:
            self._sample_other_runs(frame)
            self._pace(before, frame)
        # Sent first, so that the worker is busy while this frame is drawn.
        self._send()
        if frame:
            self.framed.emit(frame)
        if error:
            self.failed.emit(error)

    def _pace(self, before: Frame | None, frame: Frame) -> None:
        if self._stop_at == -1 and not frame.busy and not self._queue:
            self._stop_at = frame.moment.segment + 1
        arrived = self._stop_at is not None and 0 <= self._stop_at <= frame.moment.segment
        if (frame.finished or arrived) and not frame.busy and not self._queue:
            self._set_playing(False)
        if not self.playing:
            if frame.busy:
                self._queue.append(_Order(Command(Watcher.idle)))
            return
        wait = 1 / self.speed.patterns if self.speed.patterns else _FRAME_SECONDS
        if self.speed.pace and before and frame.moment.segment == before.moment.segment + 1:
            wait = _REST_SECONDS / max(self.speed.pace, 1)
        self._timer.start(max(0, round(1000 * (self._last_tick + wait - time.perf_counter()))))

    def _sample_other_runs(self, frame: Frame) -> None:
        experiment, is_wanted = frame.experiment, not (frame.has_spread or self._is_sketch)
        if self._sampling is None and is_wanted and spread.is_affordable(experiment):
            self._sampling = Job(
                self,
                lambda job: spread.other_runs(experiment, job.should_stop),
                self._show_other_runs,
                self.failed.emit,
            )

    def _show_other_runs(self, sample: Study) -> None:
        self.do(Command(Watcher.show_other_runs, sample))
