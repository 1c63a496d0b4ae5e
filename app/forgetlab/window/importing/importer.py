"""The ways in to importing and editing. The dialogs are imported on first use."""

from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtGui import QGuiApplication, QKeySequence
from PySide6.QtWidgets import QWidget

from forgetlab.window.document import Document
from forgetlab.window.importing.drops import Drops, files_in
from forgetlab.window.watch.player import Player
from forgetlab.window.widgets import dialogs
from forgetlab.window.widgets.actions import Action
from forgetlab.window.widgets.jobs import Job
from forgetlab_engine.errors import ForgetlabError
from forgetlab_engine.experiment import Experiment
from forgetlab_engine.experiment.reference_points import holds_points
from forgetlab_engine.lessons.folder import LESSON_SUFFIXES
from forgetlab_engine.patterns import PatternSet
from forgetlab_engine.randomness import Streams
from forgetlab_engine.storage.archive import SUFFIX

if TYPE_CHECKING:
    from forgetlab.window.importing.dialog import ImportDialog
    from forgetlab.window.importing.sheet import Sheet

_EXPERIMENTS = ".toml", SUFFIX


class Importer(QObject):
    """`starting` comes before the experiment is looked at, and `taken` after it has changed."""

    starting = Signal()
    taken = Signal()
    words_given = Signal(object, object)
    """A new experiment on two word lists, and the dialog that is still open on them."""
    noted = Signal(str)
    experiment_dropped = Signal(object)
    lesson_dropped = Signal(object)
    points_dropped = Signal(object)

    def __init__(self, window: QWidget, document: Document, player: Player) -> None:
        super().__init__(window)
        self._window, self._document, self._player = window, document, player
        self._preparing: Job | None = None
        self.import_action = Action(self, "&Import patterns…", self._ask_and_import, "Ctrl+I")
        self.paste_action = Action(
            self, "&Paste patterns…", self._paste, QKeySequence.StandardKey.Paste
        )
        self.edit_action = Action(self, "&Edit these patterns…", self._edit)
        self.new_action = Action(self, "&New patterns…", self._create)
        self.words_action = Action(self, "New from two &word lists…", self._ask_for_words)
        Drops(window).dropped.connect(self.take_files, Qt.ConnectionType.QueuedConnection)

    def take_files(self, paths: list[Path]) -> None:
        experiments = [path for path in paths if path.suffix.lower() in _EXPERIMENTS]
        lessons = [path for path in paths if path.suffix.lower() in LESSON_SUFFIXES]
        patterns = [path for path in paths if path not in experiments + lessons]
        if experiments and len(experiments + patterns) > 1:
            problem = "Drop one experiment or result at a time, and pattern files after it."
            dialogs.show_error(self._window, ForgetlabError(problem))
            return
        for path in lessons:
            self.lesson_dropped.emit(path)
        for path in experiments:
            self.experiment_dropped.emit(path)
        if len(paths) == len(patterns) == 1 and holds_points(patterns[0]):
            self.points_dropped.emit(patterns[0])
        elif patterns:
            self.import_files(patterns)

    def import_files(self, paths: list[Path]) -> None:
        self._dialog().add_files(paths)

    def _ask_and_import(self) -> None:
        self.import_for("")

    def import_for(self, condition: str) -> None:
        """For one condition or, with none, for the whole experiment."""
        from forgetlab.window.importing.dialog import ask_pattern_files

        if paths := ask_pattern_files(self._window):
            self._dialog(condition).add_files(paths)

    def _ask_for_words(self) -> None:
        from forgetlab.window.importing.word_lists import WordListsDialog

        self._player.pause()
        # It is kept, so that what was typed is still there after a slip on Escape.
        if (dialog := self._window.findChild(WordListsDialog)) is None:
            dialog = WordListsDialog(self._window)
            dialog.confirmed.connect(lambda experiment: self.words_given.emit(experiment, dialog))
            dialog.files.clicked.connect(self.import_action.trigger)
        dialog.open()

    def _paste(self) -> None:
        from forgetlab.window.importing.sources import ImportSource

        data = QGuiApplication.clipboard().mimeData()
        if data and (paths := files_in(data)):
            self.take_files(paths)
        elif data and (text := data.text()):
            self._dialog().add(ImportSource(text))
        else:
            self.noted.emit("There is nothing to paste. Copy some cells in a spreadsheet first.")

    def _begin(self) -> Experiment:
        self.starting.emit()
        self._player.pause()
        return self._document.experiment

    def _dialog(self, condition: str = "") -> "ImportDialog":
        from forgetlab.window.importing.dialog import ImportDialog

        dialog = ImportDialog(self._window, self._begin(), condition)
        dialog.verdict.confirmed.connect(lambda fitted: self._take(fitted, "Import patterns"))
        dialog.open()
        return dialog

    def _edit(self) -> None:
        from forgetlab.window.importing.sheet import Sheet

        experiment, frame = self._begin(), self._player.frame

        def in_view() -> PatternSet:
            # Built anew, as the run's own patterns also hold the items that were drawn by hand.
            streams = Streams(experiment.seed, frame.run if frame else 1)
            return experiment.watched()[0].setup.patterns.build(streams)

        if self._preparing:
            self._preparing.abandon()
        self._preparing = Job(
            self,
            lambda job: Sheet.of(in_view()),
            self._show_editor,
            lambda error: dialogs.show_error(self._window, error),
        )

    def _create(self) -> None:
        from forgetlab.window.importing.sheet import Sheet

        self._show_editor(Sheet.blank())

    def _show_editor(self, sheet: "Sheet") -> None:
        from forgetlab.window.importing.editor import PatternEditor

        self._preparing = None
        editor = PatternEditor(self._window, self._begin(), sheet)
        editor.verdict.confirmed.connect(lambda fitted: self._take(fitted, "Edit patterns"))
        editor.open()

    def _take(self, experiment: Experiment, what: str) -> None:
        self._player.selected = None
        self._document.edit(experiment, what)
        # An edit keeps its place in the run, but new patterns are watched from the start.
        self._player.load(experiment)
        self.taken.emit()
        self.noted.emit("Your patterns are in. Press Run to watch, or Undo to take it all back.")
