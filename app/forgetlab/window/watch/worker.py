"""The thread on which watched runs are trained and their charts are built."""

import threading
from collections.abc import Callable, Sequence
from typing import Concatenate, NamedTuple, ParamSpec

from PySide6.QtCore import QObject, Signal, Slot

from forgetlab_engine.simulation import Stopped
from forgetlab_engine.views.watcher import Frame, Watcher

P = ParamSpec("P")


class Command:
    """A method of Watcher and its arguments, made on the window's thread for the worker's."""

    def __init__(
        self, method: Callable[Concatenate[Watcher, P], object], *args: P.args, **keys: P.kwargs
    ) -> None:
        self.method, self.args, self.keys = method, args, keys


class Request(NamedTuple):
    commands: Sequence[Command]
    views: Sequence[str]
    selected: int | None


class Reply(NamedTuple):
    """`results` has what each command returned or raised. `error` is from making the frame."""

    results: Sequence[object]
    frame: Frame | None
    error: Exception | None


def failure_in(result: object) -> Exception | None:
    """Being interrupted is no failure."""
    return result if isinstance(result, Exception) and not isinstance(result, Stopped) else None


class Worker(QObject):
    """Answers each request with one reply, so that frames can never pile up.

    Its methods run on its own thread. Setting `interrupted`, from any, cuts a request short.
    """

    replied = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self.interrupted = threading.Event()
        self._watcher = Watcher(self.interrupted.is_set)

    @Slot(object)
    def serve(self, request: Request) -> None:
        results = [self._attempt(command) for command in request.commands]
        frame = self._frame(request)
        if error := failure_in(frame):
            # A run that diverged has gone back to its last healthy moment, which can be drawn.
            frame = self._frame(request)
        self.replied.emit(Reply(results, frame if isinstance(frame, Frame) else None, error))

    def _frame(self, request: Request) -> object:
        command = Command(Watcher.frame, request.views, request.selected)
        return self._attempt(command) if self._watcher.is_loaded else None

    def _attempt(self, command: Command) -> object:
        try:
            return command.method(self._watcher, *command.args, **command.keys)
        except Exception as error:
            return error
