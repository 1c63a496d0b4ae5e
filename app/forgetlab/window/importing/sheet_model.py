"""A Sheet for a table view, with its undo history."""

from typing import Any

from PySide6.QtCore import QAbstractTableModel, QObject, Qt, Signal
from PySide6.QtGui import QColor, QUndoCommand, QUndoStack

from forgetlab.window.importing.grid import ROLE_WORDS, TINTS
from forgetlab.window.importing.sheet import Sheet
from forgetlab.window.widgets.basic import ROOT, Index
from forgetlab.window.widgets.text import tooltip
from forgetlab_engine.readers.table import SINGLE_COLUMNS
from forgetlab_engine.wording import capitalised

_Item = Qt.ItemDataRole
_FAULTY = QColor(230, 40, 40, 130)
_FLAGS = Qt.ItemFlag.ItemIsEnabled | Qt.ItemFlag.ItemIsSelectable | Qt.ItemFlag.ItemIsEditable


class SheetModel(QAbstractTableModel):
    changed = Signal()

    def __init__(self, parent: QObject, sheet: Sheet) -> None:
        super().__init__(parent)
        self.sheet, self.history = sheet, QUndoStack(self)

    def edit(self, sheet: Sheet, what: str) -> None:
        self.history.push(_Edit(self, sheet, what))

    def swap(self, sheet: Sheet) -> Sheet:
        before = self.sheet
        if (len(sheet.ids), len(sheet.columns)) == (len(before.ids), len(before.columns)):
            self.sheet, last = sheet, len(sheet.columns) - 1
            self.dataChanged.emit(self.index(0, 0), self.index(len(sheet.ids) - 1, last))
            self.headerDataChanged.emit(Qt.Orientation.Horizontal, 0, last)
        else:
            self.beginResetModel()
            self.sheet = sheet
            self.endResetModel()
        self.changed.emit()
        return before

    def rowCount(self, parent: Index = ROOT) -> int:
        return len(self.sheet.ids)

    def columnCount(self, parent: Index = ROOT) -> int:
        return len(self.sheet.columns)

    def flags(self, index: Index) -> Qt.ItemFlag:
        return _FLAGS

    def headerData(self, at: int, side: Qt.Orientation, role: int = _Item.DisplayRole) -> Any:
        if role != _Item.DisplayRole:
            return None
        if side == Qt.Orientation.Vertical:
            return str(at + 1)
        column = self.sheet.columns[at]
        if column.role in SINGLE_COLUMNS:
            return ROLE_WORDS[column.role]
        words = f", {column.heading.coding}" * self.sheet.holds_words(at)
        return f"{column.heading.name}\n{ROLE_WORDS[column.role]}{words}"

    def data(self, index: Index, role: int = _Item.DisplayRole) -> Any:
        if role in (_Item.DisplayRole, _Item.EditRole):
            return self.sheet.text(index.row(), index.column())
        if role not in (_Item.BackgroundRole, _Item.ToolTipRole):
            return None
        fault = self.sheet.fault(index.row(), index.column())
        if role == _Item.ToolTipRole:
            return tooltip(capitalised(fault))
        return _FAULTY if fault else TINTS.get(self.sheet.columns[index.column()].role)

    def setData(self, index: Index, value: Any, role: int = _Item.EditRole) -> bool:
        if value != self.data(index):
            self.edit(self.sheet.written([index.row()], {index.column(): [value]}), "typing")
        return True


class _Edit(QUndoCommand):
    def __init__(self, model: SheetModel, sheet: Sheet, what: str) -> None:
        super().__init__(what)
        self._model, self._other = model, sheet

    def redo(self) -> None:
        self._other = self._model.swap(self._other)

    undo = redo
