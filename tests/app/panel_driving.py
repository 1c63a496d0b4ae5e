"""Using the forms as a person does."""

from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from forgetlab.window.panels.experiment_panel import ExperimentPanel
from forgetlab_engine.experiment.files import load_experiment


def enter(row, text):
    row.editor.selectAll()
    QTest.keyClick(row.editor, Qt.Key.Key_Delete)
    QTest.keyClicks(row.editor, text)
    QTest.keyClick(row.editor, Qt.Key.Key_Return)


def choose(box, value):
    box.setCurrentIndex(box.findData(value))
    box.activated.emit(box.currentIndex())


def show(qtbot, widget):
    qtbot.addWidget(widget)
    widget.resize(290, 640)
    with qtbot.waitActive(widget):
        widget.show()
        widget.activateWindow()
    return widget


class Session:
    """A panel whose edits come back to it, as they do in the window."""

    def __init__(self, qtbot, preset, changes=None):
        self.panel = ExperimentPanel()
        self.experiment = load_experiment(preset).changed(changes or {})
        self.words = []
        self.panel.edited.connect(self._edited)
        self.panel.set_experiment(self.experiment)
        self.panel.everything.set_open(True)
        show(qtbot, self.panel)

    def _edited(self, experiment, words):
        self.experiment = experiment
        self.words.append(words)
        self.panel.set_experiment(experiment)

    def row(self, key):
        return next(part.rows[key] for part in self.panel.sections.values() if key in part.rows)
