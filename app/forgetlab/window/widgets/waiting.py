"""Showing how far a long job has got."""

import math
import time
from collections.abc import Callable
from typing import Any

from PySide6.QtCore import QEventLoop
from PySide6.QtWidgets import QProgressBar, QProgressDialog, QWidget

from forgetlab.window.widgets import dialogs
from forgetlab.window.widgets.jobs import Job
from forgetlab_engine.study.progress import Progress

_SECONDS_PER_REPORT = 0.25
_MILLISECONDS_UNANNOUNCED = 400
_BAR_STEPS = 1000


def sparingly(report: Callable[[Any], None]) -> Callable[[Any], None]:
    """Passes on a few calls a second, and drops the rest."""
    last = -math.inf

    def pass_on(progress: Any) -> None:
        nonlocal last
        if time.monotonic() - last >= _SECONDS_PER_REPORT:
            last = time.monotonic()
            report(progress)

    return pass_on


def show_share(bar: QProgressBar | QProgressDialog, progress: Progress) -> None:
    bar.setMaximum(_BAR_STEPS)
    bar.setValue(int(progress.share * _BAR_STEPS))


def wait_for(window: QWidget, text: str, work: Callable[[], object]) -> None:
    """Returns or raises as `work` does. Meanwhile the window paints, and input is held back."""
    loop, errors = QEventLoop(), list[Exception]()
    notice = QProgressDialog(text, "", 0, 0, window, minimumDuration=_MILLISECONDS_UNANNOUNCED)
    notice.setCancelButton(None)
    notice.setWindowTitle("Forgetlab")
    notice.setValue(0)

    def fail(error: Exception) -> None:
        errors.append(error)
        loop.quit()

    Job(window, lambda job: work(), lambda _: loop.quit(), fail)
    loop.exec(QEventLoop.ProcessEventsFlag.ExcludeUserInputEvents)
    notice.reset()
    notice.deleteLater()
    if errors:
        raise errors[0]


class Waiting(QProgressDialog):
    """Runs a Job, which may report a Progress. `on_done` is not called after Cancel."""

    def __init__(
        self, window: QWidget, text: str, work: Callable[[Job], Any], on_done: Callable[[Any], Any]
    ) -> None:
        super().__init__(text, "Cancel", 0, 0, window)
        self._window, self._text, self._on_done = window, text, on_done
        self.setWindowTitle("Forgetlab")
        self.setAutoReset(False)
        self.setMinimumWidth(22 * self.fontMetrics().height())
        self._job = Job(window, work, self._finish, self._fail, self._show_progress)
        self.canceled.connect(self._job.cancel)
        self.rejected.connect(self._job.cancel)
        self.show()

    def _show_progress(self, progress: Progress) -> None:
        if not self._job.should_stop():
            self.setLabelText(f"{self._text}\n{progress.describe()}")
            show_share(self, progress)

    def _finish(self, result: Any) -> None:
        self.hide()
        self.deleteLater()
        if not self._job.should_stop():
            self._on_done(result)

    def _fail(self, error: Exception) -> None:
        self.hide()
        self.deleteLater()
        dialogs.show_error(self._window, error)
