"""Using the main window as a user would."""

from PySide6.QtCore import QPointF, Qt, QUrl
from PySide6.QtWidgets import QMessageBox, QToolButton

from forgetlab.window.watch.player import SPEEDS
from forgetlab.window.watch.worker import Command
from forgetlab.window.widgets.jobs import Job

PATIENCE = 60_000


def settle(qtbot, window):
    qtbot.waitUntil(
        lambda: window.player.is_idle and not window.findChildren(Job), timeout=PATIENCE
    )


def press(qtbot, window, action):
    button = next(b for b in window.findChildren(QToolButton) if b.defaultAction() is action)
    qtbot.mouseClick(button, Qt.MouseButton.LeftButton)


def play_to_the_end(qtbot, window):
    window.controls.speed.setValue(len(SPEEDS) - 1)
    press(qtbot, window, window.controls.run)
    settle(qtbot, window)
    assert window.player.frame.finished


def ask_worker(qtbot, window, question):
    answers = []
    window.player.do(Command(question), answers.append)
    qtbot.waitUntil(lambda: bool(answers), timeout=PATIENCE)
    return answers[0]


def messages(window):
    return [box.text() for box in window.findChildren(QMessageBox)]


def choose_view(pane, view):
    pane.chooser.setCurrentIndex(pane.chooser.findData(view))
    pane.chooser.activated.emit(pane.chooser.currentIndex())


def position_of(canvas, panel, x, y):
    """Where a point of a panel lies in the widget."""
    return canvas.mapFromScene(canvas._panels[panel].area.mapViewToScene(QPointF(x, y)))


def follow_link(window, link, folder):
    """Clicks it in a lesson of its own."""
    folder.mkdir(exist_ok=True)
    (folder / "link.md").write_text(f"[Go](forgetlab:{link})", encoding="utf-8")
    window.lessons.open(folder / "link.md")
    text = window.lessons.views[0].text
    # Held in a name, as Qt frees a format along with its range.
    first = text.document().firstBlock().textFormats()[0]
    text.anchorClicked.emit(QUrl(first.format.anchorHref()))
