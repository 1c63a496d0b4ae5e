"""The frame of the window: panels, modes, themes and the space bar."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication

from window_driving import choose_view, settle

Key, LEFT = Qt.Key, Qt.MouseButton.LeftButton


def space_runs(qtbot, window):
    """Presses Space, as the keyboard would, and says whether that started the run."""
    qtbot.keyClick(QApplication.focusWidget(), Key.Key_Space)
    playing = window.player.playing
    window.player.pause()
    return playing


def test_views_belong_to_the_experiment(qtbot, open_window):
    window = open_window(watch__run=1)
    choose_view(window.watch.panes[0], "map")
    chosen = window.document.experiment
    assert chosen.watch.views == ("map", "codes")
    window.document.replace(chosen.changed({"watch.views": ["network"]}), None)
    assert window.watch.views == ["network"]
    window.document.history.undo()
    assert window.watch.views == ["map", "codes"]


def test_item_and_teach_step_aside_in_study_and_a_lesson_stays(open_window):
    window = open_window(watch__run=1)
    workspace, modes = window.workspace, window.modes
    workspace.show_page(window.by_hand)
    modes.study_action.trigger()
    assert not window.by_hand.isVisible() and window.panel.isVisible()
    assert [action.isEnabled() for action in workspace.page_actions.values()] == [0, 0, 1, 0]
    modes.watch_action.trigger()
    assert window.by_hand.isVisible()
    workspace.show_page(window.lessons)
    modes.study_action.trigger()
    assert window.lessons.isVisible()


def test_leaving_presentation_mode_gives_the_plots_their_room_back(qtbot, open_window):
    window = open_window(watch__run=1)
    window.showNormal()
    window.resize(1280, 720)
    window.workspace.show_page(window.lessons)
    qtbot.wait(20)
    before = window.watch.width(), window.panel.isVisible()
    for _ in range(2):
        window.appearance.presenting.toggle()
        qtbot.wait(20)
        assert window.watch.width() > 0.7 * window.width()
    assert (window.watch.width(), window.panel.isVisible()) == before


def test_a_new_theme_recolours_the_narrator_and_keeps_the_place_in_a_lesson(qtbot, open_window):
    window = open_window(watch__run=1)
    window.workspace.show_page(window.lessons)
    bar = window.lessons.scroller.verticalScrollBar()
    window.lessons.scroller.setFixedHeight(200)
    qtbot.waitUntil(lambda: bar.maximum() > 150)
    qtbot.wait(20)
    bar.setValue(150)
    window.appearance.dark.toggle()
    qtbot.wait(20)
    assert window.palette().accent().color().name() in window.watch.narrator.text()
    assert abs(bar.value() - 150) <= 2


def test_space_runs_from_number_fields_and_clicked_controls(qtbot, open_window):
    window = open_window(watch__run=1)
    assert space_runs(qtbot, window)
    window.controls.speed.setFocus()
    assert space_runs(qtbot, window)
    window.panel.everything.set_open(True)
    window.panel.reveal("model.hidden_units")
    assert space_runs(qtbot, window)
    assert QApplication.focusWidget().text() == "8"
    fold = window.panel.sections["model"].fold
    qtbot.mouseClick(fold.button, LEFT)
    assert fold.button.hasFocus() and space_runs(qtbot, window) and fold.body.isVisible()
    window.workspace.show_page(window.by_hand)
    window.by_hand.item.setFocus()
    qtbot.keyClicks(window.by_hand.item, "A3")
    qtbot.keyClick(window.by_hand.item, Key.Key_Return)
    settle(qtbot, window)
    assert space_runs(qtbot, window)


def test_space_belongs_to_typing_and_to_a_control_reached_by_tab(qtbot, open_window):
    window = open_window(watch__run=1)
    window.panel.reveal("patterns.lists")
    field = QApplication.focusWidget()
    field.selectAll()
    qtbot.keyClicks(field, "11,")
    assert not space_runs(qtbot, window)
    qtbot.keyClicks(field, "1")
    assert field.text() == "11, 1"
    qtbot.keyClick(field, Key.Key_Tab)
    qtbot.keyClick(window.panel.sections["patterns"].rows["patterns.lists"].compare, Key.Key_Tab)
    fold = window.panel.sections["patterns"].fold
    assert fold.button.hasFocus()
    assert not space_runs(qtbot, window) and fold.body.isVisible()
