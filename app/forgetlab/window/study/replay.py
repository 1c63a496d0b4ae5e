"""Watching one run of a study."""

from contextlib import suppress

from PySide6.QtCore import QObject, Signal

from forgetlab.window.document import Document, essence
from forgetlab.window.watch.player import Player
from forgetlab_engine.errors import SettingError
from forgetlab_engine.experiment import Experiment, Variant
from forgetlab_engine.experiment.identity import identity
from forgetlab_engine.study.entries import Entry


def watching(experiment: Experiment, variant: Variant, run: int, partner: str = "") -> Experiment:
    """The experiment that shows this run in Watch, beside the same run of another condition."""
    names = experiment.condition_names
    partners = [partner, *experiment.watch.conditions, *names]
    other = next((name for name in partners if name in names and name != variant.condition), "")
    pair = [name for name in names if name in (other, variant.condition)]
    chosen = experiment.changed({"watch.conditions": pair, "watch.run": run})
    if not variant.swept:
        return chosen
    # Watch shows the settings beneath the sweep, so the sweep itself can stay.
    with suppress(SettingError):
        moved = chosen.changed({"sweep": {}, **variant.swept}).changed({"sweep": chosen.sweep})
        if moved.watched()[pair.index(variant.condition)].setup == variant.setup:
            return moved
    # The swept setting belongs to a kind that only the conditions have.
    conditions = {name: {**chosen.conditions.get(name, {}), **variant.swept} for name in names}
    return chosen.changed({"sweep": {}, "conditions": conditions})


class Replays(QObject):
    """A replay is an edit, so Undo takes it back. So does going back to Study."""

    started = Signal()
    noted = Signal(str)

    def __init__(self, parent: QObject, document: Document, player: Player) -> None:
        super().__init__(parent)
        self._document, self._player = document, player
        self._swap: tuple[Experiment, Experiment] | None = None

    def show(self, entry: Entry, run: int, partner: str = "") -> None:
        own, studied = self._document.experiment, entry.study.experiment
        replay = watching(studied, entry.variant, run, partner)
        # The user's own experiment serves if it differs only by conditions that did not run.
        with suppress(SettingError):
            if identity(own.only(studied.condition_names)) == identity(studied):
                replay = watching(own, entry.variant, run, partner or _other(replay, entry))
        self._swap = own, replay
        self._document.edit(replay, f"Watch run {run}")
        self.started.emit()
        self._player.replay()
        note = f"Run {run} of {entry.variant.title}."
        if essence(own) != essence(replay):
            note += " Study or Undo brings back your own settings."
        self.noted.emit(note)

    def end(self) -> None:
        """If the replayed settings have been edited since, they are the user's own now."""
        if self._swap:
            (own, replay), self._swap = self._swap, None
            if essence(own) != essence(replay) == essence(self._document.experiment):
                self._document.edit(own, "Leave the replay")


def _other(replay: Experiment, entry: Entry) -> str:
    return next((name for name in replay.watch.conditions if name != entry.variant.condition), "")
