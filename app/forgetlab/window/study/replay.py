"""Watching one run of a study."""

from contextlib import suppress

from PySide6.QtCore import QObject, Signal

from forgetlab.window.document import Document, essence
from forgetlab.window.watch.player import Player
from forgetlab_engine.errors import SettingError
from forgetlab_engine.experiment import Experiment
from forgetlab_engine.experiment.identity import identity
from forgetlab_engine.playback.replays import watching
from forgetlab_engine.study.entries import Entry


class Replays(QObject):
    """A replay is an edit, so Undo takes it back. So does going back to Study."""

    started = Signal()
    noted = Signal(str)

    def __init__(self, parent: QObject, document: Document, player: Player) -> None:
        super().__init__(parent)
        self._document, self._player = document, player
        self._swap: tuple[Experiment, Experiment] | None = None

    def show(self, entry: Entry, run: int, partner: str = "") -> None:
        original, studied = self._document.experiment, entry.study.experiment
        replay = watching(studied, entry.variant, run, partner)
        # The user's own experiment serves if it differs only by conditions that did not run.
        with suppress(SettingError):
            if identity(original.only(studied.condition_names)) == identity(studied):
                replay = watching(original, entry.variant, run, partner or _other(replay, entry))
        self._swap = original, replay
        self._document.edit(replay, f"Watch run {run}")
        self.started.emit()
        self._player.replay()
        note = f"Run {run} of {entry.variant.title}."
        if essence(original) != essence(replay):
            note += " Study or Undo brings back your own settings."
        self.noted.emit(note)

    def end(self) -> None:
        """If the replayed settings have been edited since, they are the user's own now."""
        if self._swap:
            (original, replay), self._swap = self._swap, None
            if essence(original) != essence(replay) == essence(self._document.experiment):
                self._document.edit(original, "Leave the replay")


def _other(replay: Experiment, entry: Entry) -> str:
    return next((name for name in replay.watch.conditions if name != entry.variant.condition), "")
