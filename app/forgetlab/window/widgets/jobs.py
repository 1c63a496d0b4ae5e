"""Work that would freeze the window, done on a thread of its own."""

import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any

from PySide6.QtCore import QObject, QThread, Signal


class Job(QThread):
    """Calls `work(job)` on its thread, and the callbacks on the window's.

    After `cancel`, `on_done` is still called, with whatever the work then returns; after
    `abandon`, nothing is.
    """

    _reported = Signal(object)

    def __init__(
        self,
        parent: QObject,
        work: Callable[["Job"], Any],
        on_done: Callable[[Any], None],
        on_error: Callable[[Exception], None],
        on_progress: Callable[[Any], None] = lambda progress: None,
    ) -> None:
        super().__init__(parent)
        self._work, self._on_done, self._on_error = work, on_done, on_error
        self._on_progress = on_progress
        self._cancelled, self._abandoned = threading.Event(), False
        self._result: Any = None
        self._error: Exception | None = None
        self._reported.connect(self._deliver_progress)
        self.finished.connect(self._deliver_result)
        self.start()

    def should_stop(self) -> bool:
        """Called by the work. All other methods but `report` are for the window's thread."""
        return self._cancelled.is_set()

    def report(self, progress: Any) -> None:
        """Called by the work, no more than a few times a second."""
        self._reported.emit(progress)

    def cancel(self) -> None:
        self._cancelled.set()

    def abandon(self) -> None:
        self._abandoned = True
        self.cancel()

    def run(self) -> None:
        try:
            self._result = self._work(self)
        except Exception as error:
            self._error = error

    def _deliver_progress(self, progress: Any) -> None:
        if not self._abandoned:
            self._on_progress(progress)

    def _deliver_result(self) -> None:
        self.wait()
        self.setParent(None)
        if self._abandoned:
            return
        if self._error:
            self._on_error(self._error)
        else:
            self._on_done(self._result)


class Writing(QObject):
    """Marks a file or folder as under way, for as long as this has a parent in the window."""

    def __init__(self, parent: QObject, path: Path) -> None:
        super().__init__(parent)
        self.path = path

    def ending(self, then: Callable[[Any], object]) -> Callable[[Any], None]:
        """`then`, as a callback that first takes the mark away."""

        def end(outcome: Any) -> None:
            self.setParent(None)
            then(outcome)

        return end


def end_jobs(owner: QObject) -> None:
    """Quitting with a thread still running would abort. A file being written is finished first."""
    jobs = owner.findChildren(Job)
    for job in jobs:
        job.abandon()
    for job in jobs:
        job.wait()
