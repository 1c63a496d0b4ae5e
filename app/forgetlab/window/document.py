"""The experiment being worked on, with its file and its undo history."""

from pathlib import Path
from typing import Any, NamedTuple

from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QUndoCommand, QUndoStack

from forgetlab.window.widgets.text import menu_text
from forgetlab_engine.experiment import Experiment


class Origin(NamedTuple):
    """The experiment as it was last opened or saved, its file, and that file's stamp then."""

    experiment: Experiment | None
    path: Path | None = None
    stamp: str = ""


class Document(QObject):
    """`changed` carries the experiment as it was, or None if an unrelated one took its place.

    `openings` counts the times that one did.
    """

    changed = Signal(object)

    def __init__(self, parent: QObject, experiment: Experiment) -> None:
        super().__init__(parent)
        self.experiment, self.origin = experiment, Origin(experiment)
        self.openings = 0
        self.history = QUndoStack(self)

    @property
    def path(self) -> Path | None:
        return self.origin.path

    @property
    def is_modified(self) -> bool:
        """Looking at another run or condition is no work worth asking about."""
        saved = self.origin.experiment
        return saved is None or essence(self.experiment) != essence(saved)

    def edit(self, experiment: Experiment, what: str) -> None:
        if experiment != self.experiment:
            self.history.push(_Change(self, what, experiment, None))

    def replace(self, experiment: Experiment, origin: Origin | None = None) -> None:
        """Opening can be undone like any edit."""
        origin = origin or Origin(experiment)
        self.history.push(_Change(self, f"Open {experiment.name}", experiment, origin))


class _Change(QUndoCommand):
    def __init__(
        self, document: Document, what: str, experiment: Experiment, origin: Origin | None
    ) -> None:
        super().__init__(menu_text(what))
        self._document, self._experiment, self._origin = document, experiment, origin

    def redo(self) -> None:
        document = self._document
        document.experiment, self._experiment = self._experiment, document.experiment
        if self._origin:
            document.origin, self._origin = self._origin, document.origin
            document.openings += 1
        document.changed.emit(None if self._origin else self._experiment)

    undo = redo


def essence(experiment: Experiment) -> dict[str, Any]:
    """All but the choice of what to watch."""
    return {key: value for key, value in experiment.as_table().items() if key != "watch"}
