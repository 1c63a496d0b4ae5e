"""The summary table."""

from typing import Any

from PySide6.QtCore import QAbstractTableModel, Qt
from PySide6.QtWidgets import QFrame, QHeaderView, QTableView

from forgetlab.window.widgets.basic import ROOT, Index
from forgetlab.window.widgets.text import tooltip
from forgetlab_engine.results.study_views import COLUMNS, Row

_Role = Qt.ItemDataRole
_WORDS = 2


class _Model(QAbstractTableModel):
    rows: tuple[Row, ...] = ()

    def rowCount(self, parent: Index = ROOT) -> int:
        return len(self.rows)

    def columnCount(self, parent: Index = ROOT) -> int:
        return len(COLUMNS)

    def headerData(self, at: int, side: Qt.Orientation, role: int = _Role.DisplayRole) -> Any:
        is_title = side == Qt.Orientation.Horizontal and role == _Role.DisplayRole
        return COLUMNS[at] if is_title else None

    def data(self, index: Index, role: int = _Role.DisplayRole) -> Any:
        measure, cells = self.rows[index.row()]
        if role == _Role.DisplayRole:
            return cells[index.column()]
        if role == _Role.ToolTipRole:
            return tooltip(f"{measure.label}: {cells[1]}", measure.definition)
        if role == _Role.TextAlignmentRole and index.column() >= _WORDS:
            return Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
        return None


class SummaryTable(QTableView):
    def __init__(self) -> None:
        super().__init__()
        self._model = _Model(self)
        self.setModel(self._model)
        self.setAccessibleName("Summary table")
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setShowGrid(False)
        self.setWordWrap(False)
        self.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.setTabKeyNavigation(False)
        self.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.verticalHeader().hide()
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 6)
        header = self.horizontalHeader()
        header.setResizeContentsPrecision(40)
        for at in range(_WORDS):
            header.setSectionResizeMode(at, QHeaderView.ResizeMode.Stretch)

    def show_rows(self, rows: list[Row]) -> None:
        self._model.beginResetModel()
        self._model.rows = tuple(rows)
        self._model.endResetModel()
        for at in range(_WORDS, len(COLUMNS)):
            longest = max([COLUMNS[at], *(row.cells[at] for row in rows)], key=len)
            self.setColumnWidth(at, self.fontMetrics().horizontalAdvance(f"{longest}00"))
