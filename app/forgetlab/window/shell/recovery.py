"""Unsaved work, copied aside as it changes and offered back after a crash."""

import time
import uuid
from datetime import datetime
from pathlib import Path

from PySide6.QtCore import QLockFile, QObject, QTimer
from PySide6.QtWidgets import QMessageBox, QWidget

from forgetlab.window.document import Document
from forgetlab.window.shell.files import Files
from forgetlab.window.study.study_list import StudyList
from forgetlab.window.widgets import dialogs
from forgetlab.window.widgets.dialogs import Button
from forgetlab.window.widgets.jobs import Job
from forgetlab_engine.disk import reporting, state_folder
from forgetlab_engine.storage.archive import SUFFIX, SavedResult, load_result, save_result

_MILLISECONDS = 2000
# A large copy is made less often, so that making it takes about this share of the time.
_SHARE_OF_TIME = 0.05


class Recovery(QObject):
    """Each window locks its own copy, so one with no live lock was left by a crash."""

    def __init__(
        self, window: QWidget, document: Document, study_list: StudyList, files: Files
    ) -> None:
        super().__init__(window)
        self._window, self._document, self._study_list, self._files = (
            window,
            document,
            study_list,
            files,
        )
        self._path = state_folder() / "unsaved" / f"{uuid.uuid4().hex}{SUFFIX}"
        self._lock = _lock_for(self._path)
        self._copied: object = None
        self._job: Job | None = None
        self._complained = False
        self._timer = QTimer(self, interval=_MILLISECONDS)
        self._timer.timeout.connect(self.copy_now)
        self._timer.start()

    def copy_now(self) -> None:
        has_work = self._document.is_modified or self._study_list.unsaved()
        state = (self._document.experiment, self._study_list.states()) if has_work else None
        if self._job or state == self._copied:
            return
        self._copied, began = state, time.perf_counter()
        result = SavedResult.of(self._document.experiment, self._study_list.copies(), None)

        def finish(error: Exception | None) -> None:
            self._job = None
            spent = 1000 * (time.perf_counter() - began)
            self._timer.setInterval(max(_MILLISECONDS, round(spent / _SHARE_OF_TIME)))
            if error:
                # So that it is tried again, though nothing changes.
                self._copied = None
            if error and not self._complained:
                self._complained = True
                self._files.noted.emit(f"No safety copy of your work is being kept. {error}")

        self._job = Job(self, lambda job: self._write(result if has_work else None), finish, finish)

    def offer(self) -> None:
        """The latest copy that a crash left."""
        for path in sorted(self._path.parent.glob(f"*{SUFFIX}"), key=_written_at, reverse=True):
            lock = _lock_for(path)
            if path != self._path and lock.tryLock(0):
                self._ask(path, lock)
                return

    def end(self) -> None:
        """After a close in which the user saved or gave up the work, once no job runs."""
        self._timer.stop()
        self._write(None)

    def _write(self, result: SavedResult | None) -> None:
        if result is None:
            if self._lock.isLocked():
                self._path.unlink(missing_ok=True)
                self._lock.unlock()
            return
        with reporting("write to", self._path.parent):
            self._path.parent.mkdir(parents=True, exist_ok=True)
        if not self._lock.isLocked():
            self._lock.tryLock(0)
        save_result(result, self._path)

    def _ask(self, path: Path, lock: QLockFile) -> None:
        when = datetime.fromtimestamp(_written_at(path))
        text = f"Forgetlab ended on {when:%d %B at %H:%M} with work that was not saved. Restore it?"
        box = dialogs.message(
            self._window,
            text,
            QMessageBox.Icon.Question,
            Button.Open | Button.Discard | Button.Cancel,
        )
        box.button(Button.Open).setText("Restore")
        box.button(Button.Cancel).setText("Ask next time")

        def restore(saved: SavedResult) -> None:
            if not self._files.may_replace():
                lock.unlock()
                return
            self._files.show_unsaved(saved)
            # The file becomes this window's own copy, so the work is never without one.
            if self._job:
                self._job.wait()
            self._write(None)
            self._path, self._lock, self._copied = path, lock, None

        def answered(button: int) -> None:
            if button == Button.Open:
                Job(
                    self,
                    lambda job: load_result(path),
                    restore,
                    lambda error: dialogs.show_error(self._window, error),
                )
                return
            if button == Button.Discard:
                path.unlink(missing_ok=True)
            lock.unlock()

        box.finished.connect(answered)
        box.open()


def _written_at(path: Path) -> float:
    try:
        return path.stat().st_mtime
    except FileNotFoundError:
        # Another window has just removed its own.
        return 0.0


def _lock_for(path: Path) -> QLockFile:
    lock = QLockFile(str(path.with_suffix(".lock")))
    # Stale only when its process is gone, however old it is.
    lock.setStaleLockTime(0)
    return lock
