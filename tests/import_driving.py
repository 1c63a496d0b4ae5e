"""Importing and editing patterns as a user would."""

from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QApplication

from forgetlab.window.importing.grid import TableDialog
from forgetlab.window.widgets.jobs import Job
from window_driving import PATIENCE, settle

LEFT = Qt.MouseButton.LeftButton
# Short runs, as each change of patterns has many done in the background.
BRIEF = {"protocol": {"kind": "relearning", "max_epochs": 5, "max_relearning": 2}, "watch__run": 1}
BRIEF["protocol"] |= {"overtraining": 0, "new_overtraining": 0}


def drop(window, *paths):
    data = QMimeData()
    data.setUrls([QUrl.fromLocalFile(str(path)) for path in paths])
    for kind in QDragEnterEvent, QDropEvent:
        event = kind(QPointF(80, 300), Qt.DropAction.CopyAction, data, LEFT, Qt.NoModifier)
        QApplication.sendEvent(window.windowHandle(), event)
        assert event.isAccepted()


def ready(qtbot, window):
    """The dialog that is open, once it has checked what it holds."""

    def shown():
        return [one for one in window.findChildren(TableDialog) if one.isVisible()]

    qtbot.waitUntil(
        lambda: bool(shown()) and shown()[0].verdict.progress.isHidden(), timeout=PATIENCE
    )
    return shown()[0]


def remarks(qtbot, window):
    return ready(qtbot, window).verdict.remarks.toPlainText()


def confirm(qtbot, window):
    dialog = ready(qtbot, window)
    assert dialog.verdict.proposal, dialog.verdict.remarks.toPlainText()
    qtbot.mouseClick(dialog.verdict.go, LEFT)
    settle(qtbot, window)
    assert not window.findChildren(Job)
    return window.player.frame.patterns


def retype(qtbot, field, text):
    field.selectAll()
    qtbot.keyClicks(field, text)


def written(folder, name, text):
    (folder / name).write_text(text, encoding="utf-8")
    return folder / name
