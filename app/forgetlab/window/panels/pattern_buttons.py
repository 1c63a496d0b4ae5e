"""The foot of the Patterns section: what is loaded, and the ways to patterns of one's own."""

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QHBoxLayout, QMenu, QPushButton, QWidget

from forgetlab.window.widgets.basic import Note, column
from forgetlab.window.widgets.text import tooltip
from forgetlab_engine.patterns import PatternSource


class PatternButtons(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.loaded, self.menu = Note(tone="muted"), QMenu(self)
        self.importing, self.editing = QPushButton("Import…"), QPushButton("Edit…")
        self.importing.setToolTip(tooltip("Import pattern files, or drop them on the window."))
        self.editing.setToolTip(tooltip("Change the patterns of the run in view, in a table."))
        layout, line = column(self, 4), QHBoxLayout()
        layout.addWidget(self.loaded)
        layout.addLayout(line)
        for button in self.importing, self.editing:
            button.setAccessibleName(f"{button.text().rstrip('…')} patterns")
            line.addWidget(button)

    def offer(self, importing: QAction, editing: QAction, *others: QAction) -> None:
        self.menu.addActions([importing, editing, *others])
        self.importing.clicked.connect(importing.trigger)
        self.editing.clicked.connect(editing.trigger)

    def show_source(self, source: PatternSource) -> None:
        self.loaded.say(source.describe() if source.from_user else "")
