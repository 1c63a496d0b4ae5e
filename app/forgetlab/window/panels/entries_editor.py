"""The control for a setting that is a list of groups of settings, such as a schedule's phases."""

from collections.abc import Callable
from typing import Any, get_args

from pydantic.fields import FieldInfo
from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import (
    QDialog,
    QDialogButtonBox,
    QGridLayout,
    QListWidget,
    QPushButton,
    QVBoxLayout,
    QWidget,
)

from forgetlab.window.widgets.basic import IconButton, discard, heading
from forgetlab_engine.settings import Settings

_Button = QDialogButtonBox.StandardButton


def entry_class(declared: FieldInfo) -> type[Settings] | None:
    inner = next(iter(get_args(declared.annotation)), None)
    return inner if isinstance(inner, type) and issubclass(inner, Settings) else None


class EntriesEditor(QPushButton):
    """`make_form` gives a SettingsForm for one entry."""

    committed = Signal(object)

    def __init__(self, declared: FieldInfo, make_form: Callable[[Settings], Any]) -> None:
        super().__init__()
        self._declared, self._make_form = declared, make_form
        self._entries: list[Settings] = []
        self.clicked.connect(self._open)

    def show_value(self, value: Any) -> None:
        kind = entry_class(self._declared)
        assert kind
        self._entries = [kind.parse(entry) for entry in value]
        self.setText(f"Edit {len(self._entries):,}…")

    def _open(self) -> None:
        dialog = EntriesDialog(self, self._declared.title or "", self._entries, self._make_form)
        dialog.chosen.connect(self.committed)
        dialog.open()


class EntriesDialog(QDialog):
    chosen = Signal(object)

    def __init__(
        self,
        parent: QWidget,
        title: str,
        entries: list[Settings],
        make_form: Callable[[Settings], Any],
    ) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._entries, self._make_form = list(entries), make_form
        self.list, self.form = QListWidget(), make_form(entries[0])
        self.list.setWordWrap(True)
        self.list.setAccessibleName(title)
        self.add, self.remove = IconButton("plus", "Add a copy"), IconButton("minus", "Remove")
        self.up, self.down = IconButton("arrow-up", "Earlier"), IconButton("arrow-down", "Later")
        self.buttons, self._side = QDialogButtonBox(_Button.Ok | _Button.Cancel), QVBoxLayout()
        grid, em = QGridLayout(self), self.fontMetrics().height()
        grid.addLayout(heading(title, self.add, self.remove, self.up, self.down), 0, 0)
        grid.addWidget(self.list, 1, 0)
        grid.addLayout(self._side, 1, 1, Qt.AlignmentFlag.AlignTop)
        grid.addWidget(self.buttons, 2, 0, 1, 2)
        grid.setColumnMinimumWidth(0, 22 * em)
        grid.setColumnMinimumWidth(1, 20 * em)
        grid.setColumnStretch(0, 1)
        self.list.currentRowChanged.connect(self._show_entry)
        self.add.clicked.connect(self._add)
        self.remove.clicked.connect(self._remove)
        self.up.clicked.connect(lambda: self._move(-1))
        self.down.clicked.connect(lambda: self._move(1))
        self.buttons.accepted.connect(self._confirm)
        self.buttons.rejected.connect(self.reject)
        self._show_list(0)

    def _show_list(self, current: int) -> None:
        self.list.clear()
        self.list.addItems([_line(n, entry) for n, entry in enumerate(self._entries)])
        self.list.setCurrentRow(current)

    def _show_entry(self, row: int) -> None:
        if row < 0:
            return
        discard(self.form)
        self.form = self._make_form(self._entries[row])
        self._side.addWidget(self.form)
        self.form.edited.connect(self._take)
        self.form.validity_changed.connect(self.buttons.button(_Button.Ok).setEnabled)
        self.buttons.button(_Button.Ok).setEnabled(True)
        self.remove.setEnabled(len(self._entries) > 1)
        self.up.setEnabled(row > 0)
        self.down.setEnabled(row < len(self._entries) - 1)

    def _take(self, entry: Settings) -> None:
        self._entries[row := self.list.currentRow()] = entry
        self.list.item(row).setText(_line(row, entry))

    def _add(self) -> None:
        row = self.list.currentRow()
        self._entries.insert(row, self._entries[row])
        self._show_list(row + 1)

    def _remove(self) -> None:
        del self._entries[row := self.list.currentRow()]
        self._show_list(min(row, len(self._entries) - 1))

    def _move(self, step: int) -> None:
        row = self.list.currentRow()
        self._entries.insert(row + step, self._entries.pop(row))
        self._show_list(row + step)

    def _confirm(self) -> None:
        self.chosen.emit(
            [one.model_dump(mode="json", exclude_defaults=True) for one in self._entries]
        )
        self.accept()


def _line(row: int, entry: Settings) -> str:
    return f"{row + 1}. {entry}"
