"""The list of studies."""

from PySide6.QtCore import QSignalBlocker, QSize, Qt
from PySide6.QtWidgets import QListWidgetItem, QMessageBox, QWidget

from forgetlab.window.study.study_list import StudyList
from forgetlab.window.widgets import dialogs
from forgetlab.window.widgets.basic import IconButton, Note, TickList, column, heading
from forgetlab.window.widgets.dialogs import Button
from forgetlab.window.widgets.text import tooltip


class Listing(QWidget):
    """The latest study is at the top."""

    def __init__(self, study_list: StudyList) -> None:
        super().__init__()
        self._study_list = study_list
        self.list = TickList("Studies")
        self.list.setMinimumSize(QSize(1, 4 * self.fontMetrics().height()))
        self.rename = IconButton("pencil-outline", "Rename this study")
        self.remove = IconButton("trash-can-outline", "Remove this study")
        self._hint = Note(tone="muted")
        layout = column(self, 3)
        layout.addLayout(heading("Studies", self.rename, self.remove))
        layout.addWidget(self.list, 1)
        layout.addWidget(self._hint)
        self.list.currentRowChanged.connect(self._choose)
        self.list.itemChanged.connect(self._take)
        self.rename.clicked.connect(self._rename)
        self.remove.clicked.connect(self._remove)
        study_list.changed.connect(self._show)
        self._show()

    def sizeHint(self) -> QSize:
        return self.minimumSizeHint()

    def _show(self) -> None:
        every = self._study_list.studies[::-1]
        with QSignalBlocker(self.list):
            if self.list.count() != len(every):
                self.list.clear()
                self.list.addItems([listed.label for listed in every])
            for row, listed in enumerate(every):
                item, study = self.list.item(row), listed.study
                item.setFlags(item.flags() | Qt.ItemFlag.ItemIsEditable)
                item.setText(listed.label)
                item.setCheckState(
                    Qt.CheckState.Checked if listed.overlaid else Qt.CheckState.Unchecked
                )
                # Changing a row would wipe a name that is being typed into it.
                if listed is not self._study_list.running:
                    runs = f"{study.finished:,} of {study.total:,} runs"
                    item.setToolTip(tooltip(listed.label, f"{runs}, seed {study.experiment.seed}"))
                if listed is self._study_list.current:
                    self.list.setCurrentRow(row)
        for button in self.rename, self.remove:
            button.setEnabled(bool(every))
        self._hint.say("Tick others to overlay them." if every[1:] else "Every study is kept here.")

    def _choose(self, row: int) -> None:
        if row >= 0:
            self._study_list.choose(self._study_list.studies[-1 - row])

    def _take(self, item: QListWidgetItem) -> None:
        listed = self._study_list.studies[-1 - self.list.row(item)]
        listed.label = item.text().strip() or listed.label
        listed.overlaid = item.checkState() == Qt.CheckState.Checked
        self._study_list.changed.emit()

    def _rename(self) -> None:
        self.list.editItem(self.list.currentItem())

    def _remove(self) -> None:
        listed = self._study_list.current
        if listed in self._study_list.unsaved():
            question = f"“{listed.label}” has not been saved. Discard its runs?"
            buttons = Button.Discard | Button.Cancel
            box = dialogs.message(self, question, QMessageBox.Icon.Question, buttons)
            if box.exec() != Button.Discard:
                return
        if listed:
            self._study_list.remove(listed)
