"""Who gets the space bar: Run, or the control that has the focus."""

from typing import cast

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractItemView,
    QAbstractSpinBox,
    QApplication,
    QComboBox,
    QWidget,
)

from forgetlab.window.panels.editors import TextEditor

_TABS = Qt.Key.Key_Tab, Qt.Key.Key_Backtab
_WORKED_BY_SPACE = QAbstractButton | QAbstractItemView | QComboBox


class SpaceBar(QObject):
    """Space runs and pauses, unless words are being typed or Tab has led to a control that it
    works. Left to Qt, it would never tick a box, and any number field would swallow it.
    """

    def __init__(self, window: QWidget) -> None:
        super().__init__(window)
        self._window, self._is_tabbing = window, False
        self._tabbed_to: QWidget | None = None
        cast(QApplication, QApplication.instance()).focusChanged.connect(self._follow_focus)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.MouseButtonPress:
            self._tabbed_to = None
        if not isinstance(event, QKeyEvent):
            return False
        self._is_tabbing = event.type() == QEvent.Type.KeyPress and event.key() in _TABS
        if event.type() != QEvent.Type.ShortcutOverride or event.key() != Qt.Key.Key_Space:
            return False
        if _has_no_use_for_spaces(watched):
            event.ignore()
        elif watched is self._tabbed_to and isinstance(watched, _WORKED_BY_SPACE):
            event.accept()
        else:
            return False
        return True

    def _follow_focus(self, old: QWidget | None, new: QWidget | None) -> None:
        """Only the focused widget is watched, as a filter on all would slow every frame."""
        if old:
            old.removeEventFilter(self)
        if new and new.window() is self._window:
            new.installEventFilter(self)
            # A list that drops down, or another window, takes the focus and gives it back.
            if new is not self._tabbed_to:
                self._tabbed_to = new if self._is_tabbing else None
        self._is_tabbing = False


def _has_no_use_for_spaces(control: QObject) -> bool:
    if isinstance(control, QComboBox) and (field := control.lineEdit()):
        return not field.isModified() or control.findText(field.text()) >= 0
    if isinstance(control, TextEditor):
        return not (control.holds_words or control.isModified())
    return isinstance(control, QAbstractSpinBox)
