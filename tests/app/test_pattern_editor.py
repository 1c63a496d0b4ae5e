import numpy as np
import pytest
from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QApplication, QLineEdit, QMessageBox

from forgetlab.window.importing.sheet import Sheet
from forgetlab_engine import readers
from forgetlab_engine.experiment.files import load_experiment
from forgetlab_engine.experiment.own_patterns import OwnPatterns
from forgetlab_engine.randomness import Streams
from import_driving import BRIEF, LEFT, confirm, ready, remarks


def type_in(qtbot, editor, row, column, text):
    index = editor.model.index(row, column)
    editor.grid.setCurrentIndex(index)
    editor.grid.edit(index)
    field = editor.grid.indexWidget(index)
    assert isinstance(field, QLineEdit)
    qtbot.keyClicks(field, text)
    qtbot.keyClick(field, Qt.Key.Key_Return)
    qtbot.waitUntil(lambda: editor.grid.indexWidget(index) is None)


@pytest.mark.parametrize("preset", ["french-1991", "gray-wiles-1996", "mccloskey-cohen-arithmetic"])
def test_an_untouched_table_gives_the_same_patterns(preset):
    patterns = load_experiment(preset).patterns.build(Streams(1, 1))
    again = readers.assemble([Sheet.of(patterns).choice(lambda: False)]).patterns
    assert OwnPatterns.of(again) == OwnPatterns.of(patterns)


def test_the_patterns_of_the_run_in_view_are_edited(qtbot, open_window):
    window = open_window(**BRIEF | {"watch__run": 3})
    shown = window.player.frame.patterns
    qtbot.mouseClick(window.panel.pattern_buttons.editing, LEFT)
    editor = ready(qtbot, window)
    type_in(qtbot, editor, 1, 3, "oops")
    assert "row 2, column 'in_1': 'oops' is not a number" in remarks(qtbot, window)
    assert not editor.verdict.go.isEnabled()
    editor.commands["Undo"].trigger()
    type_in(qtbot, editor, 1, 3, "0,25")
    editor.grid.selectRow(0)
    editor.commands["Remove rows"].trigger()
    editor.commands["Add input"].trigger()
    expected = np.pad(shown.inputs[1:], [(0, 0), (0, 1)])
    expected[0, 0] = 0.25
    patterns = confirm(qtbot, window)
    assert (patterns.inputs == expected).all()
    assert (patterns.targets == shown.targets[1:]).all()


def test_patterns_are_made_from_nothing_by_pasting_words(qtbot, open_window):
    window = open_window(**BRIEF)
    window.importer.new_action.trigger()
    editor = ready(qtbot, window)
    assert not editor.verdict.go.isEnabled()
    text = "".join(f"cue{n}\t{'yes' if n % 2 else 'no'}\n" for n in range(10))
    QApplication.clipboard().setText(text)
    editor.grid.setCurrentIndex(editor.model.index(0, 4))
    editor.commands["Paste"].trigger()
    assert "past the last column" in editor.hint.text()
    editor.grid.setCurrentIndex(editor.model.index(0, 3))
    editor.commands["Paste"].trigger()
    editor.grid.selectColumn(4)
    editor.commands["Copy"].trigger()
    assert QApplication.clipboard().text() == "no\nyes\n" * 5
    editor.commands["Add row"].trigger()
    patterns = confirm(qtbot, window)
    assert (patterns.inputs == np.eye(10)).all()
    assert patterns.target_slots[0].words == ("no", "yes")
    assert window.document.experiment.protocol.kind == "sequence"


def test_edits_are_not_discarded_unasked(qtbot, open_window):
    window = open_window(**BRIEF)
    window.importer.edit_action.trigger()
    editor = ready(qtbot, window)
    type_in(qtbot, editor, 0, 0, "renamed")
    for answer, stays in (QMessageBox.Cancel, True), (QMessageBox.Discard, False):
        QTimer.singleShot(0, lambda a=answer: QApplication.activeModalWidget().button(a).click())
        editor.close()
        assert editor.isVisible() == stays
    assert not window.document.history.canUndo()
