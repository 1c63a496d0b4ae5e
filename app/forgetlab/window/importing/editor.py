"""The table in which patterns are changed or made."""

import csv
import io
from collections.abc import Callable
from functools import partial
from itertools import chain, islice

from PySide6.QtCore import QItemSelectionModel, Qt
from PySide6.QtGui import QGuiApplication, QKeySequence
from PySide6.QtWidgets import (
    QAbstractItemDelegate,
    QInputDialog,
    QMenu,
    QMessageBox,
    QToolBar,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

from forgetlab.window.importing.grid import Grid, TableDialog
from forgetlab.window.importing.sheet import Sheet
from forgetlab.window.importing.sheet_model import SheetModel
from forgetlab.window.importing.verdict import ImportSummary
from forgetlab.window.widgets import dialogs
from forgetlab.window.widgets.actions import Action
from forgetlab.window.widgets.basic import Note
from forgetlab.window.widgets.dialogs import Button
from forgetlab_engine.experiment import Experiment
from forgetlab_engine.patterns.coding import CODINGS, WHOLE
from forgetlab_engine.readers import Role
from forgetlab_engine.readers.headings import Heading
from forgetlab_engine.readers.spelling import guarded
from forgetlab_engine.readers.table import LABELS

_Key = QKeySequence.StandardKey
# More would keep the window waiting for seconds.
_MOST_CELLS = 1_000_000
_HINT = (
    "A column of numbers is one unit, and a column of words has a unit for each word. Items in "
    "the list “unseen” are scored but never taught."
)


class _Cells(Grid):
    def closeEditor(self, editor: QWidget, hint: QAbstractItemDelegate.EndEditHint) -> None:
        """Enter moves down, as in a spreadsheet."""
        super().closeEditor(editor, hint)
        below = self.currentIndex().siblingAtRow(self.currentIndex().row() + 1)
        if hint == QAbstractItemDelegate.EndEditHint.SubmitModelCache and below.isValid():
            self.setCurrentIndex(below)


class PatternEditor(TableDialog):
    def __init__(self, window: QWidget, experiment: Experiment, sheet: Sheet) -> None:
        super().__init__(window, "Edit patterns")
        self.model = SheetModel(self, sheet)
        self.grid = _Cells("Patterns", self.model)
        self.grid.setTabKeyNavigation(True)
        self.grid.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)
        self.hint, self.verdict = (
            Note(tone="muted"),
            ImportSummary(window, experiment, "&Use these patterns"),
        )
        self.commands: dict[str, Action] = {}
        self._place = 0, 0
        layout = QVBoxLayout(self)
        layout.addWidget(self._toolbar())
        layout.addWidget(self.grid, 1)
        layout.addWidget(self.hint)
        layout.addWidget(self.verdict)
        self.model.changed.connect(self._check)
        self.model.modelAboutToBeReset.connect(self._note_place)
        self.model.modelReset.connect(lambda: self._go_to(*self._place))
        self.grid.horizontalHeader().sectionDoubleClicked.connect(self._rename)
        self.verdict.confirmed.connect(self.accept)
        self.verdict.cancelled.connect(self.reject)
        self.model.modelReset.connect(self._size_columns)
        self._size_columns()
        self.grid.setFocus()
        self._go_to(0, 0)
        self._check()

    def reject(self) -> None:
        self.grid.setFocus()  # Ends the typing in a cell.
        if self.model.history.isClean() or self._may_discard():
            super().reject()

    def done(self, result: int) -> None:
        self.verdict.stop()
        super().done(result)

    def _may_discard(self) -> bool:
        question, buttons = "Discard your edits to the patterns?", Button.Discard | Button.Cancel
        box = dialogs.message(self, question, QMessageBox.Icon.Question, buttons)
        box.setDefaultButton(Button.Cancel)
        return box.exec() == Button.Discard

    def _size_columns(self) -> None:
        """Numbers are kept narrow, so that inputs and targets are in view together."""
        sheet, metrics = self.model.sheet, self.fontMetrics()
        for at, column in enumerate(sheet.columns):
            ems = 7 if sheet.holds_words(at) or not len(column.cells) else 4
            named = metrics.horizontalAdvance(f"{column.heading.name[:20]}  ")
            self.grid.setColumnWidth(at, max(named, ems * metrics.height()))

    def _toolbar(self) -> QToolBar:
        def command(
            text: str, slot: Callable[[], object], keys: str | _Key = "", picture: str = ""
        ) -> Action:
            self.commands[text] = action = Action(self, text, slot, keys, picture)
            self.grid.addAction(action)
            return action

        bar, history, menu = QToolBar(), self.model.history, QMenu(self)
        bar.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        bar.addAction(command("Undo", history.undo, _Key.Undo, "undo"))
        bar.addAction(command("Redo", history.redo, _Key.Redo, "redo"))
        for name, signal in ("Undo", history.canUndoChanged), ("Redo", history.canRedoChanged):
            self.commands[name].setEnabled(False)
            signal.connect(self.commands[name].setEnabled)
        bar.addSeparator()
        bar.addAction(command("Copy", self._copy, _Key.Copy, "content-copy"))
        bar.addAction(command("Paste", self._paste, _Key.Paste, "content-paste"))
        command("Clear", lambda: self._fill(""), _Key.Delete)
        bar.addSeparator()
        bar.addAction(command("Add row", self._add_row, "Ctrl+Return", "table-row-plus-after"))
        bar.addAction(command("Remove rows", self._remove_rows, "Ctrl+-", "table-row-remove"))
        bar.addSeparator()
        picture = "table-column-plus-after"
        bar.addAction(command("Add input", lambda: self._add_column(Role.INPUT), "", picture))
        bar.addAction(command("Add target", lambda: self._add_column(Role.TARGET), "", picture))
        menu.addAction(command("Rename column…", self._rename))
        words = menu.addMenu("Holds words")
        for name, coding in CODINGS.items():
            words.addAction(command(coding.label, partial(self._declare, name)))
        menu.addAction(command("Holds numbers", partial(self._declare, None)))
        menu.addAction(command("Add frequencies", lambda: self._add_column(Role.FREQUENCY)))
        menu.addAction(command("Remove columns", self._remove_columns))
        button = QToolButton(popupMode=QToolButton.ToolButtonPopupMode.InstantPopup)
        button.setText("&Column ")
        button.setMenu(menu)
        bar.addWidget(button)
        return bar

    def _check(self) -> None:
        sheet = self.model.sheet
        self._say("")
        self.verdict.check(lambda should_stop: [sheet.choice(should_stop)])

    def _say(self, problem: str) -> None:
        self.hint.set_tone("alert" if problem else "muted")
        self.hint.setText(problem or _HINT)

    def _note_place(self) -> None:
        self._place = self.grid.currentIndex().row(), self.grid.currentIndex().column()

    def _go_to(self, row: int, at: int) -> None:
        model = self.model
        index = model.index(min(row, model.rowCount() - 1), min(at, model.columnCount() - 1))
        flag = QItemSelectionModel.SelectionFlag.ClearAndSelect
        self.grid.selectionModel().setCurrentIndex(index, flag)

    def _rows(self) -> list[int]:
        return sorted(set(chain(*self.grid.chosen_rows())))

    def _columns(self) -> list[int]:
        return sorted(set(chain(*self.grid.chosen_columns())))

    def _unit_columns(self) -> list[int]:
        chosen = [at for at in self._columns() if self.model.sheet.columns[at].role not in LABELS]
        self._say("" if chosen else "Select a cell in an input or a target column first.")
        return chosen

    def _can_handle(self, cells: int) -> bool:
        if cells > _MOST_CELLS:
            self._say(f"That is over {_MOST_CELLS:,} cells at once. Take fewer, or import a file.")
        return 0 < cells <= _MOST_CELLS

    def _copy(self) -> None:
        sheet, rows, columns = self.model.sheet, self._rows(), self._columns()
        if self._can_handle(len(rows) * len(columns)):
            text, ids = io.StringIO(), sheet.ids[rows]
            cells = [map(guarded, sheet.columns[at].texts(ids)) for at in columns]
            csv.writer(text, csv.excel_tab, lineterminator="\n").writerows(zip(*cells, strict=True))
            QGuiApplication.clipboard().setText(text.getvalue())

    def _fill(self, text: str) -> None:
        sheet = self.model.sheet
        blocks = list(zip(self.grid.chosen_rows(), self.grid.chosen_columns(), strict=True))
        if self._can_handle(sum(len(rows) * len(columns) for rows, columns in blocks)):
            for rows, columns in blocks:
                sheet = sheet.written(rows, dict.fromkeys(columns, [text] * len(rows)))
            self.model.edit(sheet, "fill")

    def _paste(self) -> None:
        """One cell fills the selection. A block adds the rows that it needs."""
        text, sheet = QGuiApplication.clipboard().text(), self.model.sheet
        if not text or not self._can_handle(text.count("\t") + text.count("\n") + 1):
            return
        try:
            block = list(csv.reader(io.StringIO(text, newline=None), csv.excel_tab))
        except csv.Error:
            self._say("The clipboard does not hold cells. Copy some from a spreadsheet.")
            return
        top, left = (next(iter(chosen), 0) for chosen in (self._rows(), self._columns()))
        width = max(map(len, block))
        if len(block) == width == 1:
            self._fill(block[0][0])
        elif (lacking := left + width - len(sheet.columns)) > 0:
            self._say(
                f"The cells reach {lacking:,} past the last column. Add inputs or targets first, "
                "or leave the editor and choose Edit > Paste patterns."
            )
        elif self._can_handle(width * len(block)):
            sheet = sheet.with_rows(len(sheet.ids), max(0, top + len(block) - len(sheet.ids)))
            full = (islice(chain(cells, [""] * width), width) for cells in block)
            cells = dict(enumerate(zip(*full, strict=True), left))
            self.model.edit(sheet.written(range(top, top + len(block)), cells), "paste")

    def _add_row(self) -> None:
        """Below the selection, and in the same list."""
        sheet = self.model.sheet
        at = max(self._rows(), default=len(sheet.ids) - 1) + 1
        sheet, lists = sheet.with_rows(at, 1), LABELS.index(Role.SET)
        if at:
            sheet = sheet.written([at], {lists: [sheet.text(at - 1, lists)]})
        self.model.edit(sheet, "add row")
        self._go_to(at, 0)

    def _remove_rows(self) -> None:
        if rows := self._rows():
            self.model.edit(self.model.sheet.without_rows(rows), "remove rows")

    def _add_column(self, role: Role) -> None:
        sheet = self.model.sheet.with_column(role)
        self.model.edit(sheet, "add column")
        self._go_to(0, max(at for at, column in enumerate(sheet.columns) if column.role == role))

    def _remove_columns(self) -> None:
        if columns := self._unit_columns():
            self.model.edit(self.model.sheet.without_columns(set(columns)), "remove columns")

    def _declare(self, coding: str | None) -> None:
        """None is for numbers."""
        sheet, columns = self.model.sheet, self._unit_columns()
        for at in columns:
            heading = sheet.columns[at].heading
            words = heading.vocabulary if coding == heading.coding else ()
            declared = Heading(
                heading.name, (words or ()) if coding else None, heading.shape, coding or WHOLE
            )
            sheet = sheet.with_heading(at, declared)
        if columns:
            self.model.edit(sheet, "kind of column")

    def _rename(self) -> None:
        for at in self._unit_columns()[:1]:
            heading = self.model.sheet.columns[at].heading
            name, agreed = QInputDialog.getText(self, "Rename column", "Name", text=heading.name)
            if agreed and name.strip():
                renamed = heading._replace(name=name.strip())
                self.model.edit(self.model.sheet.with_heading(at, renamed), "rename")
