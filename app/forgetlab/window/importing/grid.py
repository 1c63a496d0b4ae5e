"""What the preview's table and the editor's have in common."""

from PySide6.QtCore import QAbstractItemModel, QItemSelectionModel, QItemSelectionRange, Qt
from PySide6.QtGui import QColor, QKeyEvent
from PySide6.QtWidgets import QDialog, QHeaderView, QTableView, QWidget

from forgetlab_engine.readers import Role

ROLE_WORDS = {
    Role.INPUT: "Input",
    Role.TARGET: "Target",
    Role.NAME: "Name",
    Role.SET: "List",
    Role.GROUP: "Group",
    Role.FREQUENCY: "Frequency",
    Role.IGNORE: "Left out",
}
# Faint enough to lie under text in either theme.
TINTS = {Role.INPUT: QColor(0, 114, 178, 45), Role.TARGET: QColor(230, 159, 0, 50)}


class Grid(QTableView):
    """It sizes nothing by its contents, and asks about a selection only by its ranges."""

    def __init__(self, name: str, model: QAbstractItemModel) -> None:
        super().__init__()
        self.setModel(model)
        em = self.fontMetrics().height()
        self.setAccessibleName(name)
        self.setWordWrap(False)
        self.setTabKeyNavigation(False)
        self.horizontalHeader().setDefaultSectionSize(6 * em)
        self.verticalHeader().setDefaultSectionSize(em + 6)
        self.verticalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        for header in self.horizontalHeader(), self.verticalHeader():
            # To paint a selected column, a header would ask the model about each of its rows.
            header.setSelectionModel(QItemSelectionModel(model, header))

    def chosen_rows(self) -> list[range]:
        return [range(r.top(), r.bottom() + 1) for r in self._blocks()]

    def chosen_columns(self) -> list[range]:
        return [range(r.left(), r.right() + 1) for r in self._blocks()]

    def _blocks(self) -> list[QItemSelectionRange]:
        selection = self.selectionModel().selection()
        return [selection.at(number) for number in range(selection.count())]


class TableDialog(QDialog):
    def __init__(self, window: QWidget, title: str) -> None:
        super().__init__(window)
        self.setWindowTitle(title)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        em = self.fontMetrics().height()
        room = self.screen().availableSize() * 0.9
        self.resize(min(64 * em, room.width()), min(44 * em, room.height()))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        # Enter ends a cell or a range, and must not also end the dialog.
        if event.key() not in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            super().keyPressEvent(event)
