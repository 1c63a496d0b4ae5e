"""The list of presets, showing the current experiment's name and description."""

from functools import partial
from itertools import groupby

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QAction
from PySide6.QtWidgets import (
    QDialog,
    QDialogButtonBox,
    QFormLayout,
    QHBoxLayout,
    QLineEdit,
    QMenu,
    QPlainTextEdit,
    QWidget,
)

from forgetlab.window.panels.editors import ChoiceEditor
from forgetlab.window.widgets.basic import IconButton, Note, column
from forgetlab.window.widgets.text import menu_text, tooltip
from forgetlab_engine.experiment import Experiment
from forgetlab_engine.experiment.presets import preset_summaries


class PresetBox(ChoiceEditor):
    """Shows one name, and opens a menu with a submenu for each group of presets."""

    def __init__(self) -> None:
        super().__init__({"": ""})
        self.menu = QMenu(self, toolTipsVisible=True)
        self.entries: dict[str, QAction] = {}

    def showPopup(self) -> None:
        if not self.entries:
            self._fill_menu()
        for preset in preset_summaries():
            entry = self.entries[preset.key]
            entry.setCheckable(preset.name == self.currentText())
            entry.setChecked(True)
        self.menu.setMinimumWidth(self.width())
        self.menu.popup(self.mapToGlobal(self.rect().bottomLeft()))

    def _fill_menu(self) -> None:
        for group, members in groupby(preset_summaries(), lambda preset: preset.group):
            menu = self.menu.addMenu(menu_text(group))
            menu.setToolTipsVisible(True)
            for preset in members:
                entry = self.entries[preset.key] = menu.addAction(menu_text(preset.name))
                entry.setToolTip(tooltip(preset.description))
                entry.triggered.connect(partial(self._pick, preset.key))

    def _pick(self, key: str) -> None:
        self.committed.emit(key)


class NameDialog(QDialog):
    def __init__(self, parent: QWidget, name: str, description: str) -> None:
        super().__init__(parent)
        self.setWindowTitle("Name and description")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.name, self.description = QLineEdit(name), QPlainTextEdit(description)
        self.name.setMinimumWidth(24 * self.fontMetrics().height())
        self.description.setTabChangesFocus(True)
        buttons = QDialogButtonBox(
            QDialogButtonBox.StandardButton.Ok | QDialogButtonBox.StandardButton.Cancel
        )
        buttons.accepted.connect(self.accept)
        buttons.rejected.connect(self.reject)
        form = QFormLayout(self)
        form.addRow("&Name", self.name)
        form.addRow("&Description", self.description)
        form.addRow(buttons)


class PresetChooser(QWidget):
    """`described` carries a new name and description."""

    chosen = Signal(object)
    described = Signal(str, str)

    def __init__(self) -> None:
        super().__init__()
        self.box = PresetBox()
        self.box.setAccessibleName("Preset")
        self.rename = IconButton("pencil-outline", "Edit the name and description")
        self.description = Note(tone="muted")
        self._name = ""
        layout, row = column(self, 4), QHBoxLayout()
        layout.addLayout(row)
        row.addWidget(self.box, 1)
        row.addWidget(self.rename)
        layout.addWidget(self.description)
        self.box.committed.connect(self.chosen)
        self.rename.clicked.connect(self._ask_name)

    def show_experiment(self, experiment: Experiment) -> None:
        self._name = experiment.name
        self.description.say(experiment.description)
        self.box.setItemText(0, self._name)
        self.box.setToolTip(tooltip(self._name, "Choose a ready experiment."))

    def _ask_name(self) -> None:
        dialog = NameDialog(self, self._name, self.description.text())
        dialog.accepted.connect(
            lambda: self.described.emit(
                dialog.name.text().strip() or self._name, dialog.description.toPlainText().strip()
            )
        )
        dialog.open()
