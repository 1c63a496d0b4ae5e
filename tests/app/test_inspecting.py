"""Selecting, teaching by hand, filming and the look of the window."""

import numpy as np
import pytest
from PIL import Image, ImageSequence
from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractSlider,
    QAbstractSpinBox,
    QComboBox,
    QLineEdit,
    QTabBar,
)

import forgetlab
from forgetlab.window.exporting.animation import film as write_film
from forgetlab.window.watch.drawing import DrawingDialog
from forgetlab.window.widgets import dialogs
from forgetlab_engine.charts.chart import Rule
from forgetlab_engine.experiment.files import save_experiment
from forgetlab_engine.storage.weights import export_weights
from oracles.small import GENERAL_VIEWS
from window_driving import ask_worker, choose_view, messages, play_to_the_end, position_of, settle

LEFT = Qt.MouseButton.LeftButton


@pytest.fixture
def taught(qtbot, open_window):
    """Paused once the old items are well learned, with A3 selected."""
    window = open_window(watch__run=1)
    window.controls.speed.setValue(window.controls.speed.maximum())
    for _ in range(2):
        window.controls.steps[2].trigger()
        settle(qtbot, window)
    window.workspace.show_page(window.by_hand)
    qtbot.keyClicks(window.by_hand.item, "A3")
    qtbot.keyClick(window.by_hand.item, Qt.Key.Key_Return)
    settle(qtbot, window)
    return window


def old_error(watcher):
    return watcher.playback.runs[0].run.scores().error[:11].mean()


def test_an_item_clicked_in_one_view_is_selected_in_all(qtbot, open_window):
    window = open_window(watch__run=1, watch__views=["curves", "items", "codes"])
    canvas = window.watch.panes[2].canvas
    y = ask_worker(qtbot, window, lambda watcher: watcher.playback.runs[0].blocks[0].centres()[4])
    qtbot.mouseClick(canvas.viewport(), LEFT, pos=position_of(canvas, 1, 3, y))
    settle(qtbot, window)
    assert window.inspector.isVisible()
    assert window.inspector.chart.title == "Item A5"
    assert window.by_hand.item.currentText() == "A5"
    for pane in window.watch.panes[1:]:
        assert [key.label for key in pane.chart.legend() if isinstance(key, Rule)] == ["A5"]


def test_hidden_views_are_not_built(qtbot, open_window):
    window = open_window(watch__run=1)
    assert set(window.player.frame.charts) == {"race", "codes"}
    choose_view(window.watch.panes[1], "map")
    window.workspace.show_page(window.inspector)
    settle(qtbot, window)
    assert set(window.player.frame.charts) == {"race", "map", "item"}
    window.workspace.reset()
    window.modes.study_action.trigger()
    settle(qtbot, window)
    assert not window.player.frame.charts


@pytest.mark.parametrize("preset", ["french-1991", "gray-wiles-1996"])
def test_every_view_paints_before_during_and_after_in_both_themes(qtbot, open_window, preset):
    window = open_window(preset, watch__run=1)
    window.player.select(2)
    for share in 0, 0.6, 1:
        window.appearance.dark.toggle()
        window.player.seek(share * window.player.frame.phases[-1].stop)
        for start in range(0, len(GENERAL_VIEWS), 3):
            window.watch.show_views(GENERAL_VIEWS[start : start + 3])
            settle(qtbot, window)
            for pane in window.watch.panes[: len(window.watch.views)]:
                assert pane.chart is window.player.frame.charts[pane.view]
                picture = Image.fromqpixmap(pane.grab()).convert("L")
                assert (
                    np.median(picture) < 128
                ) == window.appearance.dark.isChecked() or pane.view in (
                    "items",
                    "codes",
                    "matrix",
                    "item",
                )
                assert np.std(picture) > 5


def test_teaching_by_hand_harms_the_rest_and_replays_from_the_file(qtbot, taught, tmp_path):
    window, hand = taught, taught.by_hand
    before = ask_worker(qtbot, window, old_error)
    qtbot.mouseClick(hand.draw, LEFT)
    dialog = hand.findChild(DrawingDialog)
    for unit in range(8):
        qtbot.mouseClick(
            dialog.targets, LEFT, pos=dialog.targets.box_of(0, unit).center().toPoint()
        )
    hand.cycles.setValue(5000)
    qtbot.mouseClick(dialog.teach, LEFT)
    settle(qtbot, window)
    assert window.player.frame.narration.when == "Teach drawn 1: cycle 5,000"
    assert ask_worker(qtbot, window, old_error) > before

    window.player.select(2)
    settle(qtbot, window)
    qtbot.mouseClick(hand.relearn, LEFT)
    settle(qtbot, window)
    assert window.player.frame.narration.when.startswith("Relearn A3")
    assert "afresh" in window.watch.narrator.text() or "not quite" in window.watch.narrator.text()
    cycles = ask_worker(qtbot, window, lambda w: w.playback.runs[0].run.reading("hand2_cycles"))

    save_experiment(window.document.experiment, tmp_path / "by-hand.toml")
    replayed = forgetlab.run(tmp_path / "by-hand.toml", runs=1, only="k0")
    assert replayed.mean("hand2_cycles") == cycles

    window.document.history.undo()
    window.document.history.undo()
    settle(qtbot, window)
    assert ask_worker(qtbot, window, old_error) == before


def test_a_setting_changes_from_the_moment_on(qtbot, taught):
    window, hand = taught, taught.by_hand
    before = ask_worker(qtbot, window, old_error)
    hand.setting.setCurrentText("Learning rate")
    qtbot.keyClicks(hand.value, "0")
    qtbot.mouseClick(hand.apply, LEFT)
    settle(qtbot, window)
    assert window.player.frame.finished
    assert ask_worker(qtbot, window, old_error) == before
    qtbot.mouseClick(hand.remove, LEFT)
    settle(qtbot, window)
    assert ask_worker(qtbot, window, old_error) > before


def test_a_bad_value_in_mid_run_is_refused_with_the_reason(qtbot, taught):
    hand = taught.by_hand
    hand.setting.setCurrentText("Nodes sharpened")
    qtbot.keyClicks(hand.value, "9")
    qtbot.mouseClick(hand.apply, LEFT)
    settle(qtbot, taught)
    assert "among 8 hidden units" in hand.problem.text()
    assert not taught.document.experiment.interventions


def test_a_run_is_filmed(qtbot, open_window, tmp_path):
    window = open_window(watch__run=1, protocol__kind="sequence", patterns__lists=[3])
    experiment = window.document.experiment
    write_film(experiment, tmp_path / "run.gif", ["items", "codes"], seconds=2, width=640)
    with Image.open(tmp_path / "run.gif") as film:
        first = np.array(film.convert("L"))
        film.seek(film.n_frames - 1)
        assert film.size == (640, 360) and film.n_frames > 10
        assert (np.array(film.convert("L")) != first).mean() > 0.05
        film.seek(0)
        # The run, and the rest at its end.
        assert sum(one.info["duration"] for one in ImageSequence.Iterator(film)) == 2000 + 3000
        film.seek(0)
        assert film.convert("RGB").getpixel((0, 0)) == (255, 255, 255)


def test_the_layout_is_remembered_and_can_be_reset(qtbot, open_window):
    window = open_window(watch__run=1)
    window.workspace.show_page(window.lessons)
    assert window.close()
    again = open_window(watch__run=1)
    assert again.lessons.isVisible()
    again.workspace.reset()
    assert not again.lessons.isVisible()


def test_presentation_mode_enlarges_the_text(qtbot, open_window):
    window = open_window(watch__run=1)
    usual = window.watch.narrator.font().pointSizeF()
    window.appearance.presenting.toggle()
    play_to_the_end(qtbot, window)
    assert window.watch.narrator.font().pointSizeF() > 1.3 * usual
    assert not window.panel.isVisible()


def test_every_control_has_a_name_and_no_shortcut_is_used_twice(open_window):
    window = open_window(watch__run=1)
    for page in window.watch, window.workspace.side:
        for kind in QAbstractButton, QAbstractSpinBox, QComboBox, QLineEdit, QAbstractSlider:
            for control in page.findChildren(kind):
                is_part = isinstance(
                    control.parent(), QComboBox | QTabBar | QAbstractSpinBox
                ) or control.inherits("QScrollBar")
                text = control.text() if isinstance(control, QAbstractButton) else ""
                assert is_part or control.accessibleName() or text, control
    actions = {a for menu in window.menuBar().actions() for a in menu.menu().actions()}
    keys = [action.shortcut().toString() for action in actions if not action.shortcut().isEmpty()]
    assert len(keys) == len(set(keys)) > 15


def test_the_weights_of_the_moment_shown_are_exported(qtbot, taught, monkeypatch, tmp_path):
    monkeypatch.setattr(dialogs, "ask_file_to_save", lambda *_: tmp_path / "weights.npz")
    taught.exports.aboutToShow.emit()
    next(one for one in taught.exports.actions() if one.text() == "The &weights…").trigger()
    settle(qtbot, taught)
    shown = ask_worker(qtbot, taught, lambda w: w.playback.runs[1].run.model.weights()[0][:-1])
    with np.load(tmp_path / "weights.npz") as saved:
        assert any(np.array_equal(array[: len(shown)], shown) for array in saved.values())


def test_weights_that_cannot_be_written_say_so_in_a_dialog(qtbot, taught, monkeypatch, tmp_path):
    (tmp_path / "taken.csv").mkdir()
    monkeypatch.setattr(dialogs, "ask_file_to_save", lambda *_: tmp_path / "taken.csv")
    taught.exports.export_arrays("weights", export_weights)
    settle(qtbot, taught)
    assert "taken.csv" in messages(taught)[0]
    assert "taken.csv" not in taught.watch.narrator.text()


def test_closing_the_side_panel_leaves_the_focus_on_the_timeline(qtbot, open_window):
    window = open_window(watch__run=1)
    window.workspace.page_actions[window.lessons].trigger()
    window.lessons.chooser.setFocus()
    window.workspace.page_actions[window.lessons].trigger()
    assert window.focusWidget() is window.watch.timeline
