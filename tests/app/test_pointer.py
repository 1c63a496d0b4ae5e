"""Dragging and placing points, and probing and lesioning a network, with the pointer."""

import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QContextMenuEvent
from PySide6.QtWidgets import QApplication, QMenu

from forgetlab_engine.storage.archive import open_target
from window_driving import ask_worker, play_to_the_end, position_of, settle

LEFT = Qt.MouseButton.LeftButton


def choose(qtbot, window, text):
    (menu,) = (menu for menu in window.findChildren(QMenu) if menu.isVisible())
    (action,) = (action for action in menu.actions() if action.text() == text)
    qtbot.mouseClick(menu, LEFT, pos=menu.actionGeometry(action).center())
    settle(qtbot, window)


def test_a_drag_is_shown_as_it_goes_and_is_one_edit(qtbot, open_window):
    window = open_window("plane")
    window.player.seek(0.8 * window.player.frame.phases[-1].stop)
    settle(qtbot, window)
    canvas, before = window.watch.panes[0].canvas, window.document.experiment
    moment, point = window.player.frame.moment, before.patterns.points[0]
    qtbot.mousePress(canvas.viewport(), LEFT, pos=position_of(canvas, 1, point.x, point.y))
    for place in (0.6, -0.4), (-0.5, 0.9):
        qtbot.mouseMove(canvas.viewport(), position_of(canvas, 1, *place))
        settle(qtbot, window)
        assert window.player.frame.patterns.inputs[0] == pytest.approx(place, abs=0.02)
    assert window.document.experiment is before
    qtbot.mouseRelease(canvas.viewport(), LEFT, pos=position_of(canvas, 1, -0.5, 0.9))
    settle(qtbot, window)
    frame = window.player.frame
    assert frame.experiment is window.document.experiment and frame.moment == moment
    assert frame.experiment.patterns.points[0].y == pytest.approx(0.9, abs=0.02)
    assert window.document.history.undoText() == "Move A1"
    window.document.history.undo()
    assert window.document.experiment is before


def test_points_are_added_and_removed_and_a_click_only_selects(qtbot, open_window):
    window = open_window("plane")
    canvas, points = window.watch.panes[0].canvas, window.document.experiment.patterns.points
    qtbot.mouseClick(canvas.viewport(), LEFT, pos=position_of(canvas, 0, 0, -0.9))
    choose(qtbot, window, "Add a green point to task A")
    assert window.player.frame.patterns.names[-1] == "A11"
    at = position_of(canvas, 0, points[0].x, points[0].y)
    event = QContextMenuEvent(QContextMenuEvent.Reason.Mouse, at, canvas.mapToGlobal(at))
    QApplication.sendEvent(canvas.viewport(), event)
    choose(qtbot, window, "Remove the point")
    assert window.document.experiment.patterns.points[:-1] == points[1:]
    qtbot.mouseClick(canvas.viewport(), LEFT, pos=position_of(canvas, 0, points[3].x, points[3].y))
    assert window.player.selected == 2 and window.document.history.count() == 2


def test_a_unit_is_probed_lesioned_restored_and_undone(qtbot, open_window):
    window = open_window("plane", watch__views=["network"])
    play_to_the_end(qtbot, window)
    canvas = window.watch.panes[0].canvas

    def lesions():
        return ask_worker(qtbot, window, lambda w: [r.run.model.lesioned for r in w.playback.runs])

    weights = ask_worker(qtbot, window, lambda w: w.playback.runs[0].run.model.weights()[1].copy())
    sender = int(abs(weights[:-1, 0]).argmax())
    link = canvas.pick_at(position_of(canvas, 0, 1.15, 0.85 * (sender + 0.5) / 8 + 0.15 * 0.25))
    start = f"From hidden unit {sender + 1} to output 1 (purple)"
    assert link.note == f"{start}: weight {weights[sender, 0]:+.3g}"
    for verb, left in ("Lesion", (3,)), ("Restore", ()):
        qtbot.mouseClick(canvas.viewport(), LEFT, pos=position_of(canvas, 0, 1, 2.5 / 8))
        choose(qtbot, window, f"{verb} hidden unit 3")
        assert lesions() == [left, left]
    window.document.history.undo()
    settle(qtbot, window)
    assert lesions() == [(3,), (3,)]
    window.document.history.undo()
    assert window.document.experiment.interventions == open_target("plane").experiment.interventions
