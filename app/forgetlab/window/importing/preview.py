"""One source as it was read, with the controls that say what its columns and rows are."""

import math
from functools import partial
from typing import Any

import numpy as np
from PySide6.QtCore import QAbstractTableModel, QItemSelection, QItemSelectionModel, Qt, Signal
from PySide6.QtGui import QIcon, QImage, QPixmap
from PySide6.QtWidgets import QComboBox, QHBoxLayout, QLineEdit, QPushButton, QWidget

from forgetlab.window.importing.grid import ROLE_WORDS, TINTS, Grid
from forgetlab.window.importing.sources import ImportSource, describe_spans, parse_spans
from forgetlab.window.panels.editors import ChoiceEditor
from forgetlab.window.widgets.basic import ROOT, Index, Note, column
from forgetlab.window.widgets.text import plain_label, tooltip
from forgetlab_engine.patterns.coding import CODINGS, WHOLE
from forgetlab_engine.readers import Column, Role
from forgetlab_engine.readers.table import AS_NUMBERS, LAYERS, NUMBERS

_Item = Qt.ItemDataRole
_MOST_SIZED = 40
_HINT = "Select columns or rows, or type a range such as 2-9."
_GUESS = "Inputs and targets are a guess."


def _picture(column: Column, row: int) -> QIcon | None:
    if column.numbers is None or not column.shape or math.prod(column.shape) != column.width:
        return None
    values, (down, across) = np.nan_to_num(column.numbers[row].astype(float)), column.shape
    ink = (values - values.min()) / (np.ptp(values) or 1)
    grey = (255 * (1 - ink)).astype(np.uint8).tobytes()
    image = QImage(grey, across, down, across, QImage.Format.Format_Grayscale8)
    return QIcon(QPixmap.fromImage(image.scaled(56, 56, Qt.AspectRatioMode.KeepAspectRatio)))


class _PreviewModel(QAbstractTableModel):
    source = ImportSource("")
    _size = 0, 0

    def show(self, source: ImportSource) -> None:
        self.beginResetModel()
        self.source, table = source, source.table
        self._size = (len(table), len(table.columns)) if table else (0, 0)
        self.endResetModel()

    def rowCount(self, parent: Index = ROOT) -> int:
        return self._size[0]

    def columnCount(self, parent: Index = ROOT) -> int:
        return self._size[1]

    def headerData(self, at: int, side: Qt.Orientation, role: int = _Item.DisplayRole) -> Any:
        if role not in (_Item.DisplayRole, _Item.ToolTipRole) or self.source.table is None:
            return None
        if side == Qt.Orientation.Vertical:
            text = f"{at + 1}   {self.source.list_of(at)[:24]}"
        else:
            one = self.source.table.columns[at]
            size = f" ({one.width:,})" if one.width > 1 else ""
            if one.numbers is None and self.source.roles[at] in LAYERS:
                size = f", {one.coding}"
            text = f"{at + 1}. {one.name}\n{ROLE_WORDS[self.source.roles[at]]}{size}"
        return text if role == _Item.DisplayRole else tooltip(text)

    def data(self, index: Index, role: int = _Item.DisplayRole) -> Any:
        if role == _Item.DisplayRole and self.source.table:
            return self.source.table.columns[index.column()].cell(index.row())
        if role == _Item.DecorationRole and self.source.table:
            return _picture(self.source.table.columns[index.column()], index.row())
        if role == _Item.BackgroundRole and self.source.table:
            return TINTS.get(self.source.roles[index.column()])
        return None


class Preview(QWidget):
    """`role_given` carries ranges of columns and their Role, and `coding_given` their coding."""

    role_given = Signal(object, object)
    coding_given = Signal(object, str)
    lists_changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self._model = _PreviewModel(self)
        self.grid, self.hint = Grid("Preview", self._model), Note(tone="muted")
        self.columns, self.rows = QLineEdit(placeholderText="none"), QLineEdit("all")
        self.list_name = QComboBox(editable=True, insertPolicy=QComboBox.InsertPolicy.NoInsert)
        self.list_name.setCompleter(None)  # type: ignore[arg-type]
        self.list_name.setToolTip(tooltip("Type any name. “unseen” is scored but never taught."))
        self.roles = {role: QPushButton(words) for role, words in ROLE_WORDS.items()}
        labels = {name: coding.label for name, coding in CODINGS.items()}
        self.coding = ChoiceEditor(AS_NUMBERS | labels | {WHOLE: "Whole words or classes"})
        self.coding.setAccessibleName("Coding")
        self.coding.committed.connect(lambda name: self.coding_given.emit(self._spans()[0], name))
        self._is_selecting = False
        self._lay_out()
        for role, button in self.roles.items():
            button.setAutoDefault(False)
            button.clicked.connect(partial(self._give, role))
        self.grid.selectionModel().selectionChanged.connect(self._follow_selection)
        for edit in self.columns, self.rows:
            edit.textEdited.connect(self._follow_typing)
        self.list_name.textActivated.connect(self._put_in_list)
        if typed := self.list_name.lineEdit():
            typed.textEdited.connect(self._put_in_list)

    def show_source(self, source: ImportSource, lists: list[str]) -> None:
        """`lists` are names to offer."""
        self._model.show(source)
        self.setEnabled(source.table is not None)
        self.columns.clear()
        self.rows.setText("all")
        self.list_name.clear()
        self.list_name.addItems(list(dict.fromkeys([*lists, "A", "B", "unseen"])))
        metrics, em = self.fontMetrics(), self.fontMetrics().height()
        for at, one in enumerate(source.table.columns[:_MOST_SIZED] if source.table else ()):
            widest = max(map(metrics.horizontalAdvance, [f"{at}. {one.name}", one.cell(0)]))
            self.grid.setColumnWidth(at, min(max(widest + 2 * em, 6 * em), 14 * em))
        self._show_controls()

    def refresh(self) -> None:
        model = self._model
        model.headerDataChanged.emit(Qt.Orientation.Horizontal, 0, model.columnCount() - 1)
        model.headerDataChanged.emit(Qt.Orientation.Vertical, 0, model.rowCount() - 1)
        self.grid.updateGeometries()
        self.grid.viewport().update()

    def show_problem(self, problem: str) -> None:
        self._show_controls()
        self.hint.set_tone("alert")
        self.hint.setText(problem)

    def _lay_out(self) -> None:
        em, line = self.fontMetrics().height(), QHBoxLayout()
        for words, edit in ("Columns", self.columns), ("Rows", self.rows):
            edit.setAccessibleName(words)
            edit.setFixedWidth(5 * em)
        self.list_name.setAccessibleName("List of these rows")
        self.list_name.setMinimumWidth(7 * em)
        for widget in plain_label("Columns"), self.columns, plain_label("are"):
            line.addWidget(widget)
        for button in self.roles.values():
            button.setMinimumWidth(3 * em)
            line.addWidget(button)
        line.addWidget(plain_label("coded as"))
        line.addWidget(self.coding)
        line.addStretch()
        below = QHBoxLayout()
        for part in plain_label("Rows"), self.rows, plain_label("are in list"), self.list_name:
            below.addWidget(part)
        below.addSpacing(em)
        below.addWidget(self.hint, 1)
        layout = column(self, em // 3)
        layout.addLayout(line)
        layout.addLayout(below)
        layout.addWidget(self.grid, 1)

    def _spans(self) -> tuple[list[range], list[range]]:
        return (
            parse_spans(self.columns.text(), self._model.columnCount()),
            parse_spans(self.rows.text(), self._model.rowCount()),
        )

    def _follow_selection(self) -> None:
        if not self._is_selecting and (columns := self.grid.chosen_columns()):
            self.columns.setText(describe_spans(columns, self._model.columnCount()))
            self.rows.setText(describe_spans(self.grid.chosen_rows(), self._model.rowCount()))
            self._show_controls()

    def _follow_typing(self) -> None:
        (columns, rows), model, selection = self._spans(), self._model, QItemSelection()
        for across in columns or [range(model.columnCount())]:
            for down in rows:
                selection.select(model.index(down[0], across[0]), model.index(down[-1], across[-1]))
        self._is_selecting = True
        self.grid.selectionModel().select(
            selection, QItemSelectionModel.SelectionFlag.ClearAndSelect
        )
        self._is_selecting = False
        if columns and rows:
            self.grid.scrollTo(model.index(rows[0][0], columns[-1][-1]))
        self._show_controls()

    def _show_controls(self) -> None:
        (columns, rows), source = self._spans(), self._model.source
        for role, button in self.roles.items():
            takes_many = role in (Role.INPUT, Role.TARGET, Role.IGNORE)
            button.setEnabled(bool(columns) and (takes_many or sum(map(len, columns)) == 1))
        first = source.table.columns[columns[0][0]] if source.table and columns else None
        self.coding.setEnabled(first is not None and first.can_be_coded)
        is_plain = not first or (first.numbers is not None and first.coding not in AS_NUMBERS)
        self.coding.show_value(first.coding if first and not is_plain else NUMBERS)
        self.list_name.setEnabled(bool(rows))
        names = {source.list_of(row) for span in rows for row in (span[0], span[-1])}
        self.list_name.setEditText(names.pop() if len(names) == 1 else "")
        problem = ""
        if source.table and not rows:
            problem = f"Rows run from 1 to {self._model.rowCount()}. Type a range, or “all”."
        elif self.columns.text().strip() and not columns:
            problem = f"Columns run from 1 to {self._model.columnCount()}. Type a range, as in 2-5."
        is_guess = source.table is not None and not source.table.settled
        self.hint.set_tone("alert" if problem else "muted")
        self.hint.setText(problem or f"{_GUESS * is_guess} {_HINT}".strip())

    def _give(self, role: Role) -> None:
        self.role_given.emit(self._spans()[0], role)
        self.grid.clearSelection()

    def _put_in_list(self, name: str) -> None:
        if name.strip():
            self._model.source.put_in_list(self._spans()[1], name.strip())
            self.lists_changed.emit()
