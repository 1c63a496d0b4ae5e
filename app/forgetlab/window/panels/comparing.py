"""“Compare with…”: the button beside a setting, and asking for the other value."""

from collections.abc import Callable
from functools import partial
from typing import Any

from pydantic.fields import FieldInfo
from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QMenu, QVBoxLayout, QWidget

from forgetlab.window.panels.editors import TextEditor
from forgetlab.window.panels.entries_editor import entry_class
from forgetlab.window.panels.form import FieldList
from forgetlab.window.panels.row import FieldRow
from forgetlab.window.panels.values import Unreadable, name_value, read_value
from forgetlab.window.widgets.basic import Note
from forgetlab.window.widgets.text import menu_text
from forgetlab_engine.experiment.variants import SECTIONS
from forgetlab_engine.wording import capitalised


class ComparableList(FieldList):
    """Each setting that a condition could override has a button, which emits `compared`.

    A short list stands without headings, so each row has room for words and its kind a label.
    """

    compared = Signal(object)

    def __init__(self, name: str, *, is_short: bool = False) -> None:
        super().__init__(name, folded=not is_short)
        self._is_short = is_short

    def make_row(self, key: str, declared: FieldInfo) -> FieldRow:
        labelled = self._is_short or not key.endswith(".kind")
        row = FieldRow(key, declared, self.make_editor(declared), labelled=labelled)
        if key.partition(".")[0] in SECTIONS and not entry_class(declared):
            row.offer_comparing(in_words=self._is_short)
            row.compared.connect(self._compare)
        return row

    def _compare(self, key: str) -> None:
        self.compared.emit(self.rows[key])


Button = QDialogButtonBox.StandardButton
# Adds the condition, or else returns why not.
Compare = Callable[[Any], str]


class ValueDialog(QDialog):
    def __init__(self, parent: QWidget, row: FieldRow, now: Any, compare: Compare) -> None:
        super().__init__(parent)
        self.setWindowTitle("Compare with")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._declared, self._compare = row.declared, compare
        self.editor, self.problem = TextEditor(row.declared), Note(tone="alert")
        self.editor.setAccessibleName(row.title)
        self.editor.show_value(now)
        self.editor.selectAll()
        self.problem.hide()
        buttons = QDialogButtonBox(Button.Ok | Button.Cancel)
        buttons.button(Button.Ok).setText("Compare")
        buttons.accepted.connect(self._confirm)
        buttons.rejected.connect(self.reject)
        layout = QVBoxLayout(self)
        question = Note(f"{row.title}: compare {name_value(now, row.declared)} with")
        for widget in question, self.editor, self.problem, buttons:
            layout.addWidget(widget)
        self.setMinimumWidth(20 * self.fontMetrics().height())

    def _confirm(self) -> None:
        value = read_value(self.editor.text(), self._declared)
        problem = value.problem if isinstance(value, Unreadable) else self._compare(value)
        if problem:
            self.problem.say(capitalised(problem))
            self.adjustSize()
        else:
            self.accept()


def offer_choices(button: QWidget, choices: dict[Any, str], pick: Callable[[Any], object]) -> None:
    menu = QMenu(button)
    menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    for value, label in choices.items():
        menu.addAction(menu_text(label), partial(pick, value))
    menu.popup(button.mapToGlobal(button.rect().bottomLeft()))
