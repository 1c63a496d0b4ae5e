"""Opening and saving experiments and results."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import QObject, QSettings, Signal
from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QMenu, QMessageBox, QWidget

from forgetlab.window.document import Document, Origin
from forgetlab.window.study.study_list import StudyList
from forgetlab.window.watch.player import Player
from forgetlab.window.watch.worker import Command
from forgetlab.window.widgets import dialogs
from forgetlab.window.widgets.actions import Action
from forgetlab.window.widgets.dialogs import Button
from forgetlab.window.widgets.jobs import Job, Writing
from forgetlab.window.widgets.text import menu_text
from forgetlab.window.widgets.waiting import wait_for
from forgetlab_engine.disk import stamp
from forgetlab_engine.errors import ForgetlabError
from forgetlab_engine.experiment import Experiment
from forgetlab_engine.experiment.files import check_result_path, is_result, save_experiment
from forgetlab_engine.lessons.folder import LAB_SUFFIX, LESSON_SUFFIXES
from forgetlab_engine.playback.playback import Paused
from forgetlab_engine.storage.archive import SUFFIX, SavedResult, open_target, save_result
from forgetlab_engine.views.watcher import Watcher

_MOST_RECENT = 8


class Files(QObject):
    opened = Signal(object)
    lesson_chosen = Signal(object)
    noted = Signal(str)
    saving = Signal()
    leaving = Signal()
    """The experiment may be given up, so all of the user's own work should be in it."""

    def __init__(
        self, window: QWidget, document: Document, player: Player, study_list: StudyList
    ) -> None:
        super().__init__(window)
        self._study_list = study_list
        self._window, self._document, self._player = window, document, player
        self._opening: Job | None = None
        self._recent = QMenu("Open &recent", window)
        self._recent.aboutToShow.connect(self._list_recent)

    def fill_menu(self, menu: QMenu) -> None:
        menu.addAction(Action(self, "&New", self.new, "Ctrl+Shift+N"))
        menu.addAction(Action(self, "&Open…", self._ask_and_open, QKeySequence.StandardKey.Open))
        menu.addMenu(self._recent)
        menu.addSeparator()
        menu.addAction(Action(self, "&Save experiment", self.save_experiment, "Ctrl+S"))
        menu.addAction(Action(self, "Save experiment &as…", lambda: self.save_experiment(ask=True)))
        menu.addAction(Action(self, "Save resu&lt…", self.save_result, "Ctrl+Shift+S"))

    def new(self) -> None:
        if self.may_replace():
            self.show(SavedResult(Experiment()), "")

    def open(self, target: str | Path, then: Callable[[], object] = lambda: None) -> None:
        if Path(target).suffix.lower() in LESSON_SUFFIXES:
            self.lesson_chosen.emit(Path(target))
            return
        if not self.may_replace():
            return
        # A slow file must not arrive on top of one that was asked for later.
        if self._opening:
            self._opening.abandon()
        asked_about = self._document.experiment

        def read(job: Job) -> tuple[str, SavedResult]:
            return _stamp(Path(target)), open_target(target)

        def arrive(found: tuple[str, SavedResult]) -> None:
            # The window was in use while the file was read.
            if self._document.experiment is asked_about or self.may_replace():
                self.show(found[1], target, found[0])
                then()

        self._opening = Job(self, read, arrive, self._fail)

    def show(self, saved: SavedResult, target: str | Path, stamped: str = "") -> None:
        """`stamped` is the file's stamp from before it was read."""
        path = Path(target).resolve() if Path(target).is_file() else None
        origin = Origin(saved.experiment)
        if path and not is_result(path):
            origin = Origin(saved.experiment, path, stamped or stamp(path))
        self._document.replace(saved.experiment, origin)
        if saved.watch:
            self._player.resume(saved.experiment, saved.watch)
        self._study_list.adopt(saved.studies)
        if target:
            self._remember(path or str(target))
        self.opened.emit(saved)

    def show_unsaved(self, saved: SavedResult) -> None:
        self._document.replace(saved.experiment, Origin(None))
        self._study_list.adopt(saved.studies, are_saved=False)
        self.opened.emit(saved)

    def save_experiment(self, *, ask: bool = False) -> bool:
        self.saving.emit()
        document, experiment = self._document, self._document.experiment
        path = None if ask else document.path
        if path and stamp(path) not in ("", document.origin.stamp):
            answer = dialogs.choose(
                self._window,
                f"{path} has changed on disk since it was opened or saved here.",
                {Button.Save: "Save as…", Button.Discard: "Replace its settings"},
            )
            if answer == Button.Cancel:
                return False
            path = path if answer == Button.Discard else None
        path = path or self._ask_path("Save experiment", {".toml": "Experiment"})
        if path is None:
            return False
        try:
            # Own patterns are written beside it, which can take seconds.
            wait_for(self._window, "Saving…", partial(save_experiment, experiment, path))
        except ForgetlabError as error:
            self._fail(error)
            return False
        document.origin = Origin(experiment, path, stamp(path))
        self._saved(path)
        return True

    def save_result(self, then: Callable[[], object] = lambda: None) -> None:
        self.saving.emit()
        path = self._ask_path("Save result", {SUFFIX: "Forgetlab result"})
        if path is None:
            return
        try:
            check_result_path(path)
        except ForgetlabError as error:
            self._fail(error)
            return
        experiment, writing = self._document.experiment, Writing(self, path)

        def write(watch: Paused | None) -> None:
            self._write(SavedResult.of(experiment, self._study_list.copies(), watch), path, then)

        self._player.do(Command(Watcher.paused), writing.ending(write), writing.ending(self._fail))

    def may_close(self) -> bool:
        """If the user chooses to save studies, the window closes itself once they are written."""
        if paths := [str(one.path) for one in self._window.findChildren(Writing)]:
            question = "\n".join(["Closing now would stop the writing of:", *paths])
            choices = {Button.Cancel: "Keep writing", Button.Discard: "Stop and close"}
            if dialogs.choose(self._window, question, choices) != Button.Discard:
                return False
        self.leaving.emit()
        if unsaved := self._study_list.unsaved():
            what = "the study" if len(unsaved) == 1 else f"the {len(unsaved)} unsaved studies"
            answer = self._ask(f"Save {what} and the experiment as a result?")
            if answer == Button.Save:
                self._study_list.freeze()
                self.save_result(partial(self._close_saved, self._document.experiment))
            return answer == Button.Discard
        return self.may_replace()

    def may_replace(self) -> bool:
        """Whether the experiment has no unsaved changes, or the user has dealt with them."""
        self.leaving.emit()
        if not self._document.is_modified:
            return True
        answer = self._ask(f"Save the changes to “{self._document.experiment.name}”?")
        return answer == Button.Discard or (answer == Button.Save and self.save_experiment())

    def _ask(self, question: str) -> int:
        buttons = Button.Save | Button.Discard | Button.Cancel
        return dialogs.message(self._window, question, QMessageBox.Icon.Question, buttons).exec()

    def _close_saved(self, saved: Experiment) -> None:
        """What was changed while the result was being written is still asked about."""
        self._document.origin = self._document.origin._replace(experiment=saved)
        self._window.close()

    def _write(self, result: SavedResult, path: Path, then: Callable[[], object]) -> None:
        states = self._study_list.states()

        def written(_: None) -> None:
            self._study_list.mark_saved(states)
            # The result holds the experiment, but a file of the experiment's own is still behind.
            if self._document.path is None and self._document.experiment == result.experiment:
                self._document.origin = Origin(result.experiment)
            self._saved(path)
            then()

        Writing(Job(self, lambda job: save_result(result, path), written, self._fail), path)

    def _saved(self, path: Path) -> None:
        self._remember(path)
        self.noted.emit(f"Saved {path}")

    def _ask_path(self, title: str, kinds: dict[str, str]) -> Path | None:
        name = dialogs.file_stem(self._document.experiment.name)
        return dialogs.ask_file_to_save(self._window, title, name, kinds)

    def _ask_and_open(self) -> None:
        kinds = f"Experiments, results and labs (*.toml *{SUFFIX} *{LAB_SUFFIX})"
        if path := dialogs.ask_file_to_open(self._window, "Open", kinds):
            self.open(path)

    def _fail(self, error: Exception) -> None:
        dialogs.show_error(self._window, error)

    def _remember(self, target: Path | str) -> None:
        """A file, or a preset's name."""
        QSettings().setValue("last", [str(target), self._document.experiment.name])
        if isinstance(target, Path):
            paths = dict.fromkeys([str(target), *recent_files()])
            QSettings().setValue("recent", list(paths)[:_MOST_RECENT])

    def _list_recent(self) -> None:
        self._recent.clear()
        for path in recent_files():
            self._recent.addAction(menu_text(path), partial(self.open, path))
        if self._recent.isEmpty():
            self._recent.addAction("No files yet").setEnabled(False)


def _stamp(path: Path) -> str:
    """A result is large, and Save experiment never writes to it."""
    return "" if is_result(path) else stamp(path)


def last_opened() -> tuple[str, str]:
    """The preset or file that was last opened or saved, and its experiment's name."""
    last: Any = QSettings().value("last", ["", ""], list)
    return last[0], last[1]


def recent_files() -> list[str]:
    paths: Any = QSettings().value("recent", [], list)
    return list(paths)
