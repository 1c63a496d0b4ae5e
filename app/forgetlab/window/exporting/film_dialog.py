"""Choosing an animation's panes, length and size."""

from collections.abc import Sequence

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QComboBox, QDialog, QDialogButtonBox, QFormLayout, QWidget

from forgetlab.window.exporting.animation import Film
from forgetlab.window.panels.form import SettingsForm
from forgetlab_engine.views import VIEWS


class FilmDialog(QDialog):
    def __init__(self, parent: QWidget, views: Sequence[str]) -> None:
        super().__init__(parent)
        self.setWindowTitle("Export animation")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.top, self.bottom, layout = QComboBox(), QComboBox(), QFormLayout(self)
        self.bottom.addItem("None", "")
        for box, view in zip((self.top, self.bottom), [*views, ""], strict=False):
            for key, one in VIEWS.items():
                box.addItem(one.label, key)
            box.setCurrentIndex(box.findData(view))
        self.form = SettingsForm(Film(), folded=False)
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel)
        self.go = buttons.addButton("&Save as GIF…", QDialogButtonBox.ButtonRole.AcceptRole)
        layout.addRow("&Upper pane", self.top)
        layout.addRow("&Lower pane", self.bottom)
        layout.addRow(self.form)
        layout.addRow(buttons)
        self.form.validity_changed.connect(self.go.setEnabled)
        buttons.accepted.connect(self.accept)
        buttons.rejected.connect(self.reject)

    @property
    def views(self) -> list[str]:
        return [view for box in (self.top, self.bottom) if (view := box.currentData())]
