"""One control for each type of setting.

Each has `show_value`, which emits nothing, and emits `committed` when the user changes it.
"""

from collections.abc import Mapping
from typing import Any

from pydantic.fields import FieldInfo
from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtGui import QKeyEvent, QPaintEvent, QWheelEvent
from PySide6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QLineEdit,
    QStyle,
    QStyleOptionComboBox,
    QStylePainter,
)

from forgetlab.window.panels.entries_editor import EntriesEditor
from forgetlab.window.panels.values import choices_of, is_number, read_value, stepped, write_value
from forgetlab.window.widgets.dialogs import ask_file_to_open, ask_folder
from forgetlab.window.widgets.theme import icon
from forgetlab_engine.settings import presentation

_STEPS: dict[int, int] = {Qt.Key.Key_Up: 1, Qt.Key.Key_Down: -1}


class TextEditor(QLineEdit):
    """For numbers, lists and words. A spin box would clamp and round what is typed."""

    committed = Signal(object)

    def __init__(self, declared: FieldInfo) -> None:
        super().__init__()
        self._declared = declared
        self._shown: Any = None
        self.editingFinished.connect(self.commit)
        if (shown := presentation(declared)) and shown.path:
            browse = self.addAction(
                icon("folder-open-outline"), self.ActionPosition.TrailingPosition
            )
            browse.setText(f"Choose a {shown.path}…")
            browse.triggered.connect(lambda: self._browse(shown.path))

    def _browse(self, kind: str) -> None:
        title = self._declared.title or ""
        is_folder = kind == "folder"
        if (
            path := ask_folder(self, title)
            if is_folder
            else ask_file_to_open(self, title, "Arrays (*.npz)")
        ):
            self.committed.emit(str(path))

    @property
    def holds_words(self) -> bool:
        return self._declared.annotation is str

    def show_value(self, value: Any) -> None:
        being_typed = self.isModified() and value == self._shown
        self._shown = value
        if not being_typed and read_value(self.text(), self._declared) != value:
            self.setText(write_value(value))
            if not self.hasFocus():
                self.setCursorPosition(0)

    def commit(self) -> None:
        if self.isModified():
            self.setModified(False)
            self.committed.emit(read_value(self.text(), self._declared))

    def abandon(self) -> None:
        """Forget what is being typed."""
        self.setText(write_value(self._shown))

    def sizeHint(self) -> QSize:
        metrics = self.fontMetrics()
        usual = "0" * (24 if self.holds_words else 9)
        width = max(metrics.horizontalAdvance(text) for text in (usual, f"{self.text()}00"))
        return QSize(width, super().sizeHint().height())

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() not in _STEPS or not is_number(self._declared):
            super().keyPressEvent(event)
            return
        stride = 10 if event.modifiers() & Qt.KeyboardModifier.ShiftModifier else 1
        moved = stepped(self.text(), stride * _STEPS[event.key()], self._declared)
        if moved != self.text():
            self.setText(moved)
            self.setModified(True)
            self.commit()


class ChoiceEditor(QComboBox):
    committed = Signal(object)

    def __init__(self, choices: Mapping[Any, str]) -> None:
        super().__init__()
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
        self.setMinimumWidth(1)
        self.offer(choices)
        self.activated.connect(self._commit)

    def offer(self, choices: Mapping[Any, str]) -> None:
        self.clear()
        for value, label in choices.items():
            self.addItem(label, value)

    def show_value(self, value: Any) -> None:
        self.setCurrentIndex(self.findData(value))

    def _commit(self) -> None:
        self.committed.emit(self.currentData())

    def fitting_text(self) -> str:
        """As much of the current choice as there is room for."""
        option = QStyleOptionComboBox()
        self.initStyleOption(option)
        room = self.style().subControlRect(
            QStyle.ComplexControl.CC_ComboBox, option, QStyle.SubControl.SC_ComboBoxEditField, self
        )
        elide = Qt.TextElideMode.ElideRight
        return self.fontMetrics().elidedText(self.currentText(), elide, room.width() - 2)

    def paintEvent(self, event: QPaintEvent) -> None:
        option = QStyleOptionComboBox()
        self.initStyleOption(option)
        option.currentText = self.fitting_text()
        painter = QStylePainter(self)
        with painter:
            painter.drawComplexControl(QStyle.ComplexControl.CC_ComboBox, option)
            painter.drawControl(QStyle.ControlElement.CE_ComboBoxLabel, option)

    def showPopup(self) -> None:
        view = self.view()
        view.setMinimumWidth(view.sizeHintForColumn(0) + self.fontMetrics().height())
        super().showPopup()

    def wheelEvent(self, event: QWheelEvent) -> None:
        # The wheel scrolls the panel, whatever passes under the pointer.
        event.ignore()


class SwitchEditor(QCheckBox):
    committed = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self.clicked.connect(self._commit)

    def show_value(self, value: Any) -> None:
        self.setChecked(bool(value))

    def _commit(self) -> None:
        self.committed.emit(self.isChecked())


Editor = TextEditor | ChoiceEditor | SwitchEditor | EntriesEditor


def editor_for(declared: FieldInfo) -> Editor:
    if choices := choices_of(declared):
        return ChoiceEditor(choices)
    return SwitchEditor() if declared.annotation is bool else TextEditor(declared)
