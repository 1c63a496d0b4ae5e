"""Watch mode, through the real window."""

import threading

import pandas as pd
import pytest
from click.testing import CliRunner
from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import QApplication, QDialog, QMessageBox

from forgetlab.cli import commands
from forgetlab.window.watch.worker import Command
from forgetlab.window.widgets import dialogs
from forgetlab_engine.charts.chart import Text
from forgetlab_engine.experiment.files import load_experiment
from forgetlab_engine.playback import spread
from window_driving import ask_worker, messages, play_to_the_end, press, settle

ALL_OTHER_RUNS = spread.RUNS


@pytest.fixture
def save_as(monkeypatch, tmp_path):
    """Answers the dialog that asks where to save."""
    monkeypatch.setattr(
        dialogs,
        "ask_file_to_save",
        lambda _, __, name, kinds: tmp_path / f"saved{next(iter(kinds))}",
    )
    return tmp_path / "saved"


def type_setting(qtbot, window, key, text):
    window.panel.reveal(key)
    field = QApplication.focusWidget()
    field.selectAll()
    qtbot.keyClicks(field, text)
    qtbot.keyClick(field, Qt.Key.Key_Return)


def readings(watcher):
    return {
        (watched.condition, measure.name): value
        for watched in watcher.playback.runs
        for measure, value in watched.run.state.readings.items()
    }


@pytest.mark.parametrize(
    ("preset", "labels"),
    [
        ("french-1991", ["Plain", "Sharpened, 2 nodes"]),
        ("gray-wiles-1996", ["Recency, batch 108", "Error rehearsal, batch 108"]),
    ],
)
def test_one_click_plays_both_conditions_and_sums_up(
    qtbot, open_window, monkeypatch, preset, labels
):
    monkeypatch.setattr(spread, "RUNS", ALL_OTHER_RUNS)
    window = open_window(preset)
    assert window.controls.run_number.suffix() == " (typical)"
    play_to_the_end(qtbot, window)
    lines = window.watch.panes[0].chart.panels[0].layers
    assert {one.text.strip().split(":")[0] for one in lines if isinstance(one, Text)} == set(labels)
    assert all(words in window.watch.narrator.text() for words in ["Finished", *labels])
    assert window.controls.run.text() == "&Run"


def test_the_engine_runs_on_its_own_thread(qtbot, open_window):
    window = open_window(watch__run=1)
    assert ask_worker(qtbot, window, lambda _: threading.get_ident()) != threading.get_ident()


def test_pausing_holds_the_moment(qtbot, open_window):
    window = open_window(watch__run=1)
    press(qtbot, window, window.controls.run)
    qtbot.waitUntil(lambda: window.player.frame.moment.step > 0)
    press(qtbot, window, window.controls.run)
    settle(qtbot, window)
    paused = window.player.frame.moment
    qtbot.wait(100)
    assert window.player.frame.moment == paused
    assert not window.player.frame.finished


def test_paused_stepped_saved_and_restored_equals_the_command_line(qtbot, open_window, save_as):
    window = open_window(watch__run=2)
    for step in 2, 1, 1, 0, 0, 0:
        window.controls.steps[step].trigger()
    settle(qtbot, window)
    assert window.player.frame.moment == (1, 2, 3)
    window.files.save_result()
    settle(qtbot, window)

    reopened = open_window(save_as.with_suffix(".forgetlab"))
    assert reopened.player.frame.moment == (1, 2, 3)
    play_to_the_end(qtbot, reopened)

    options = f"--runs 2 --only k0 --only k2 --no-figures --out {save_as}".split()
    assert CliRunner().invoke(commands, ["run", "french-1991", *options]).exit_code == 0
    runs = pd.read_csv(save_as / "runs.csv", converters={"value": float})
    runs = runs[(runs.run == 2) & (runs.measure != "updates")].set_index(["condition", "measure"])
    assert ask_worker(qtbot, reopened, readings) == runs.value.to_dict()


def test_a_setting_changed_in_mid_run_carries_on_and_can_be_undone(qtbot, open_window):
    window = open_window()
    run = window.player.frame.run
    press(qtbot, window, window.controls.run)
    qtbot.waitUntil(lambda: window.player.frame.moment.step > 0)
    type_setting(qtbot, window, "model.hidden_units", "12")
    qtbot.waitUntil(lambda: window.player.frame.experiment.model.hidden_units == 12)
    assert window.player.playing
    assert window.player.frame.run == run
    assert window.isWindowModified()
    window.document.history.undo()
    qtbot.waitUntil(lambda: window.player.frame.experiment.model.hidden_units == 8)
    assert not window.isWindowModified()


def test_closing_in_the_middle_of_a_long_run_is_prompt_and_safe(qtbot, open_window):
    window = open_window(watch__run=1)
    endless = {"protocol.stop_when_learned": False, "protocol.max_epochs": 10**7}
    window.document.replace(
        window.document.experiment.changed(endless | {"model.hidden_units": 500}), None
    )
    window.controls.steps[2].trigger()
    qtbot.waitUntil(lambda: bool(window.player.frame and window.player.frame.busy))
    assert window.close()


def test_a_diverging_network_says_so_and_the_next_setting_works(qtbot, open_window):
    window = open_window(watch__run=1)
    type_setting(qtbot, window, "model.learning_rate", "100000")
    window.controls.steps[2].trigger()
    settle(qtbot, window)
    assert "diverged" in window.watch.narrator.text()
    type_setting(qtbot, window, "model.learning_rate", "0.3")
    play_to_the_end(qtbot, window)


def test_a_misspelt_key_is_named_and_the_experiment_stays(qtbot, open_window, tmp_path):
    window = open_window(watch__run=1)
    before = window.document.experiment
    (tmp_path / "typo.toml").write_text("[model]\nlerning_rate = 0.1\n")
    window.files.open(tmp_path / "typo.toml")
    settle(qtbot, window)
    assert "Did you mean 'learning_rate'" in messages(window)[0]
    assert window.document.experiment == before


def test_a_half_typed_setting_is_saved_too(qtbot, open_window, save_as):
    window = open_window(watch__run=1)
    window.panel.reveal("model.learning_rate")
    qtbot.keyClicks(QApplication.focusWidget(), "5")
    assert window.files.save_experiment()
    assert load_experiment(save_as.with_suffix(".toml")).model.learning_rate != 0.2
    assert not window.isWindowModified()


def test_unsaved_changes_are_asked_about(qtbot, open_window, monkeypatch):
    window = open_window(watch__run=1)
    type_setting(qtbot, window, "model.hidden_units", "9")
    monkeypatch.setattr(QMessageBox, "exec", lambda box: QMessageBox.StandardButton.Cancel)
    assert not window.close()
    play_to_the_end(qtbot, window)


def test_a_new_seed_plays_another_run(qtbot, open_window):
    window = open_window(watch__run=1)
    first = ask_worker(qtbot, window, lambda w: w.playback.runs[0].run.patterns.inputs)
    press(qtbot, window, window.controls.new_seed)
    qtbot.waitUntil(lambda: window.player.frame.experiment.seed != 1)
    assert window.player.playing
    second = ask_worker(qtbot, window, lambda w: w.playback.runs[0].run.patterns.inputs)
    assert (first != second).any()


def test_clicking_the_timeline_goes_back(qtbot, open_window):
    window = open_window(watch__run=1)
    play_to_the_end(qtbot, window)
    timeline = window.watch.timeline
    qtbot.mouseClick(
        timeline, Qt.MouseButton.LeftButton, pos=QPoint(round(timeline.width() * 0.3), 20)
    )
    settle(qtbot, window)
    assert window.player.frame.narration.when.startswith("Overtrain old")


@pytest.mark.parametrize(
    ("pane", "suffix", "start"),
    [
        (0, ".png", b"\x89PNG"),
        (1, ".svg", b"<?xml"),
        (1, ".pdf", b"%PDF"),
        (0, ".csv", b"condition"),
    ],
)
def test_a_plot_is_exported(qtbot, open_window, save_as, pane, suffix, start):
    window = open_window(watch__run=1)
    play_to_the_end(qtbot, window)
    qtbot.mouseClick(window.watch.panes[pane].export_button, Qt.MouseButton.LeftButton)
    dialog = window.findChild(QDialog)
    with qtbot.waitSignal(dialog.exported, timeout=30_000):
        qtbot.mouseClick(dialog.buttons[suffix], Qt.MouseButton.LeftButton)
    assert start in save_as.with_suffix(suffix).read_bytes()[:20]


def test_enter_takes_a_figures_width_and_leaves_the_dialog_open(qtbot, open_window):
    window = open_window(watch__run=1)
    window.watch.panes[0].export_button.click()
    dialog = window.findChild(QDialog)
    width = dialog.form.fields.rows["width"].editor
    width.selectAll()
    qtbot.keyClicks(width, "12")
    qtbot.keyClick(width, Qt.Key.Key_Return)
    assert dialog.isVisible() and dialog.form.settings.width == 12
    qtbot.keyClick(width, Qt.Key.Key_Escape)
    assert not dialog.isVisible()


def test_a_slow_load_says_that_it_is_under_way(qtbot, open_window):
    window, may_go_on = open_window(watch__run=1), threading.Event()
    window.player.do(Command(lambda watcher: may_go_on.wait(30)))
    window.edit(window.document.experiment.changed({"seed": 5}), "Seed")
    qtbot.waitUntil(lambda: "Getting the run ready" in window.watch.narrator.text())
    may_go_on.set()
    settle(qtbot, window)
    assert "Ready." in window.watch.narrator.text()


def test_a_saved_result_counts_as_saving_an_experiment_with_no_file(qtbot, open_window, save_as):
    window = open_window(watch__run=1)
    type_setting(qtbot, window, "model.hidden_units", "9")
    window.files.save_result()
    settle(qtbot, window)
    assert not window.isWindowModified()
    assert window.files.save_experiment()
    type_setting(qtbot, window, "model.hidden_units", "10")
    window.files.save_result()
    settle(qtbot, window)
    assert window.isWindowModified()
