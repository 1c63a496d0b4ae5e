"""Actions whose icons follow the theme."""

from collections.abc import Callable
from typing import Any

from PySide6.QtCore import QObject
from PySide6.QtGui import QAction, QKeySequence

from forgetlab.window.widgets.theme import icon


class Action(QAction):
    def __init__(
        self,
        parent: QObject,
        text: str,
        slot: Callable[..., Any] | None = None,
        keys: str | QKeySequence.StandardKey = "",
        picture: str = "",
        tip: str = "",
    ) -> None:
        super().__init__(text, parent)
        self.setShortcut(QKeySequence(keys))
        shortcut = self.shortcut().toString(QKeySequence.SequenceFormat.NativeText)
        self.setToolTip(f"{tip or self.iconText()}{f' ({shortcut})' if shortcut else ''}")
        self.set_picture(picture)
        if slot:
            self.triggered.connect(lambda: slot())

    def set_picture(self, picture: str) -> None:
        self._picture = picture
        self.repaint()

    def repaint(self) -> None:
        if self._picture:
            self.setIcon(icon(self._picture))


def toggle(parent: QObject, text: str, slot: Callable[[bool], Any], keys: str = "") -> Action:
    action = Action(parent, text, keys=keys)
    action.setCheckable(True)
    action.toggled.connect(slot)
    return action
