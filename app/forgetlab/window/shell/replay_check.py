"""Replays recorded runs in the background, and says so if they come out differently here."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QMessageBox, QWidget

from forgetlab.window.widgets import dialogs
from forgetlab.window.widgets.jobs import Job
from forgetlab_engine.errors import SettingError
from forgetlab_engine.playback.replays import (
    WHY_REPLAYS_DIFFER,
    ShouldStop,
    study_run_differs,
    watched_run_differs,
)
from forgetlab_engine.storage.archive import SavedResult
from forgetlab_engine.study.entries import Entry

Differs = Callable[[ShouldStop], bool]


class ReplayCheck(QObject):
    def __init__(self, window: QWidget) -> None:
        super().__init__(window)
        self._window = window
        self._job: Job | None = None

    def check_opened(self, saved: SavedResult) -> None:
        checks: dict[Differs, str] = {}
        if saved.watch:
            checks[partial(watched_run_differs, saved.experiment, saved.watch)] = (
                "A replay here differs from the saved run. You are seeing the record, and Run goes "
                "on from its weights; going back in time shows this machine's replay."
            )
        if saved.study and (credits := saved.study.made_by()):
            _, variant, runs = credits[0]
            checks[partial(study_run_differs, saved.study.copy(), variant, int(runs[0]))] = (
                "A replay here differs from the saved study. You are seeing the recorded numbers; "
                "a run that you watch or add is computed here."
            )
        self._check(checks)

    def check_picked(self, entry: Entry, run: int) -> None:
        differs = partial(study_run_differs, entry.study.copy(), entry.place, run)
        notice = f"This replay of run {run} differs from what the study recorded for it."
        self._check({differs: notice})

    def _check(self, checks: dict[Differs, str]) -> None:
        """Gives the notice of the first check that finds a difference."""

        def work(job: Job) -> str:
            for differs, notice in checks.items():
                if differs(job.should_stop):
                    return f"{notice}\n\n{WHY_REPLAYS_DIFFER}"
            return ""

        # Large replays must not pile up behind a run that is no longer shown.
        if self._job:
            self._job.abandon()
        self._job = Job(self, work, self._tell, self._fail) if checks else None

    def _fail(self, error: Exception) -> None:
        if isinstance(error, MemoryError | SettingError):
            self._tell(f"A replay could not be checked against the record. {error}")
        else:
            self._tell(f"A replay here differs from the record, as it fails. {error}")

    def _tell(self, notice: str) -> None:
        if notice:
            dialogs.message(self._window, notice, QMessageBox.Icon.Information).open()
