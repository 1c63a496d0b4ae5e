"""Errors that are our own fault: logged, shown with details to copy, and survived.

It imports next to nothing of ours, so that it can report a failure to import the rest.
"""

import faulthandler
import logging
import platform
import sys
import threading
import traceback
from collections.abc import Callable
from contextlib import suppress
from logging.handlers import RotatingFileHandler
from pathlib import Path
from types import TracebackType

from PySide6.QtCore import QObject, Qt, Signal, qVersion
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QApplication, QMessageBox, QWidget

from forgetlab.window.widgets import dialogs
from forgetlab_engine import __version__
from forgetlab_engine.disk import state_folder

_LOG_BYTES = 10**6


class FaultReporter(QObject):
    """Catches on any thread, and reports on the window's."""

    _caught = Signal(str)

    def __init__(self, window: QWidget, keep_work: Callable[[], None]) -> None:
        super().__init__(window)
        self._window, self._keep_work = window, keep_work
        self._is_showing = False
        self._log = _Log(state_folder())
        self.log_path = self._log.path
        self._caught.connect(self._show, Qt.ConnectionType.QueuedConnection)

    def install(self) -> None:
        sys.excepthook = self.report
        threading.excepthook = lambda fault: self.report(*fault[:3])
        with suppress(OSError):
            faulthandler.enable(self.log_path.with_name("crashes.log").open("a"))

    def report(
        self, kind: type[BaseException], error: BaseException | None, trace: TracebackType | None
    ) -> None:
        self._caught.emit(self._log.record(kind, error, trace))

    def _show(self, details: str) -> None:
        # An error in painting comes again with every frame.
        if self._is_showing:
            return
        self._is_showing = True
        self._keep_work()
        text = (
            "Something went wrong inside Forgetlab. Your work is still here, and you can save it."
        )
        box = _fault_box(self._window, text, details, self.log_path)
        box.finished.connect(self._closed)
        box.open()

    def _closed(self) -> None:
        self._is_showing = False


def report_failed_start(error: Exception) -> None:
    """For a fault before the window exists. Returns once the user has read about it."""
    log = _Log(state_folder())
    details = log.record(type(error), error, error.__traceback__)
    if _has_a_screen():
        _fault_box(None, "Forgetlab could not start.", details, log.path).exec()


def show_refusal(error: Exception) -> None:
    """For bad input before the window exists. Returns once the user has read about it."""
    if _has_a_screen():
        dialogs.message(None, str(error), QMessageBox.Icon.Warning).exec()


class _Log:
    def __init__(self, folder: Path) -> None:
        self.path = folder / "forgetlab.log"
        self._logger = logging.Logger("forgetlab")
        # With nowhere to write, the dialog still has the details.
        with suppress(OSError):
            self.path.parent.mkdir(parents=True, exist_ok=True)
            handler = RotatingFileHandler(self.path, "a", _LOG_BYTES, 1, "utf-8", delay=True)
            handler.setFormatter(logging.Formatter("%(asctime)s %(message)s"))
            self._logger.addHandler(handler)

    def record(
        self, kind: type[BaseException], error: BaseException | None, trace: TracebackType | None
    ) -> str:
        versions = f"Forgetlab {__version__}, Python {platform.python_version()}, Qt {qVersion()}"
        story = "".join(traceback.format_exception(kind, error, trace))
        details = f"{versions}, {platform.platform()}\n{story}"
        self._logger.error(details)
        return details


def _has_a_screen() -> bool:
    """Starts Qt if need be. Without a screen, a dialog would wait for ever."""
    if QApplication.instance() is None:
        QApplication(sys.argv[:1])
    return QApplication.platformName() != "offscreen"


def _fault_box(parent: QWidget | None, text: str, details: str, log: Path) -> QMessageBox:
    text += f"\n\n{details.splitlines()[-1][:300]}\n\nThe details are also in {log}"
    box = dialogs.message(parent, text, QMessageBox.Icon.Critical, dialogs.Button.Close)
    box.setDetailedText(details)
    copy = box.addButton("Copy the details", QMessageBox.ButtonRole.ActionRole)
    copy.clicked.connect(lambda: QGuiApplication.clipboard().setText(details))
    return box
