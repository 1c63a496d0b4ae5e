"""Crashes, our own faults, and records that do not replay."""

import os
import subprocess
import sys
import threading

import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QMessageBox

from forgetlab.window.shell import files, recovery
from forgetlab.window.startup.faults import FaultReporter
from forgetlab_engine.errors import ForgetlabError
from forgetlab_engine.experiment.files import load_experiment
from forgetlab_engine.playback.playback import Playback
from forgetlab_engine.simulation import Moment
from forgetlab_engine.storage.archive import SavedResult, open_target, save_result
from forgetlab_engine.study import Study, run_study
from window_driving import ask_worker, messages, settle

Button = QMessageBox.StandardButton
SMALL = load_experiment("french-1991").only(["k0"]).changed({"runs": 2, "watch.run": 1})
CRASH = """
import os, sys, pathlib
import forgetlab_engine.disk, forgetlab.window.shell.recovery
from PySide6.QtCore import QTimer
from forgetlab.window.startup.application import create_application
from forgetlab.window.main_window import MainWindow
from forgetlab_engine.storage.archive import open_target

state = pathlib.Path(sys.argv[1])
forgetlab_engine.disk.user_state_path = lambda *_, **__: state
forgetlab.window.shell.recovery._MILLISECONDS = 50
application = create_application()
saved = open_target("french-1991")
window = MainWindow(saved._replace(experiment=saved.experiment.changed({"watch.run": 1})), "")
window.document.edit(window.document.experiment.changed({"model.hidden_units": 13}), "")
timer = QTimer(interval=20)
timer.timeout.connect(lambda: list(state.glob("unsaved/*.forgetlab")) and os._exit(9))
timer.start()
application.exec()
"""


def test_work_is_offered_back_after_a_crash(qtbot, open_window, tmp_path):
    crash = subprocess.run([sys.executable, "-c", CRASH, tmp_path / "state"], timeout=120)
    assert crash.returncode == 9
    window = open_window(watch__run=1)
    window.recovery.offer()
    window.findChild(QMessageBox).button(Button.Open).click()
    settle(qtbot, window)
    assert window.document.experiment.model.hidden_units == 13
    assert window.isWindowModified()
    assert len(list(tmp_path.glob("state/unsaved/*.forgetlab"))) == 1


def test_a_live_windows_copy_is_not_offered_and_goes_when_it_closes(
    qtbot, open_window, tmp_path, monkeypatch
):
    first, second = open_window(watch__run=1), open_window(watch__run=1)
    first.edit(first.document.experiment.changed({"seed": 5}), "Seed")
    first.recovery.copy_now()
    settle(qtbot, first)
    assert list(tmp_path.glob("state/unsaved/*.forgetlab"))
    second.recovery.offer()
    assert not messages(second)
    monkeypatch.setattr(QMessageBox, "exec", lambda box: Button.Discard)
    assert first.close()
    assert not list(tmp_path.glob("state/unsaved/*"))


def test_escape_keeps_what_a_crash_left_and_the_latest_is_offered(qtbot, open_window, tmp_path):
    (left := tmp_path / "state" / "unsaved").mkdir(parents=True)
    for name, seed in ("a", 11), ("b", 13), ("c", 12):
        save_result(SavedResult(SMALL.changed({"seed": seed})), left / f"{name}.forgetlab")
        os.utime(left / f"{name}.forgetlab", (seed * 10**8, seed * 10**8))
    window = open_window(watch__run=1)
    window.recovery.offer()
    qtbot.keyClick(window.findChild(QMessageBox), Qt.Key.Key_Escape)
    qtbot.waitUntil(lambda: not messages(window))
    assert len(list(left.iterdir())) == 3 and not window.isWindowModified()
    window.recovery.offer()
    window.findChild(QMessageBox).button(Button.Open).click()
    settle(qtbot, window)
    assert window.document.experiment.seed == 13


def test_a_safety_copy_that_failed_is_tried_again(qtbot, open_window, tmp_path, monkeypatch):
    def refuse(*_):
        raise ForgetlabError("The disk is full.")

    window = open_window(watch__run=1)
    window.edit(window.document.experiment.changed({"seed": 5}), "Seed")
    for save in refuse, save_result:
        monkeypatch.setattr(recovery, "save_result", save)
        window.recovery.copy_now()
        settle(qtbot, window)
    assert "The disk is full." in window.toast.text()
    assert list(tmp_path.glob("state/unsaved/*.forgetlab"))


def test_a_slow_file_does_not_replace_one_opened_after_it(qtbot, open_window, monkeypatch):
    window, may_arrive = open_window(watch__run=1), threading.Event()

    def open_slowly(target):
        if target == "french-overtraining":
            may_arrive.wait(30)
        return open_target(target)

    monkeypatch.setattr(files, "open_target", open_slowly)
    window.files.open("french-overtraining")
    with qtbot.waitSignal(window.files.opened, timeout=30_000):
        window.files.open("french-unrelated")
    may_arrive.set()
    settle(qtbot, window)
    assert window.document.experiment == load_experiment("french-unrelated")


def test_escape_on_a_fault_leaves_the_next_one_to_be_shown(qtbot, open_window):
    window = open_window(watch__run=1)
    reporter = FaultReporter(window, window.recovery.copy_now)
    for _ in range(2):
        reporter.report(KeyError, KeyError("lost"), None)
        qtbot.waitUntil(lambda: bool(messages(window)))
        qtbot.keyClick(window.findChild(QMessageBox), Qt.Key.Key_Escape)
        qtbot.waitUntil(lambda: not messages(window))
    assert window.isVisible()


def test_opening_something_else_asks_about_unsaved_changes(qtbot, open_window, monkeypatch):
    window = open_window(watch__run=1)
    window.edit(window.document.experiment.changed({"seed": 5}), "Seed")
    monkeypatch.setattr(QMessageBox, "exec", lambda box: Button.Cancel)
    window.files.open("gray-wiles-1996")
    settle(qtbot, window)
    assert window.document.experiment.seed == 5


def test_our_own_fault_is_logged_shown_once_and_keeps_the_work(qtbot, open_window, tmp_path):
    window = open_window(watch__run=1)
    window.edit(window.document.experiment.changed({"seed": 5}), "Seed")
    reporter = FaultReporter(window, window.recovery.copy_now)
    for _ in range(3):
        reporter.report(KeyError, KeyError("<b>lost</b>"), None)
    qtbot.waitUntil(lambda: bool(messages(window)))
    settle(qtbot, window)
    (box,) = window.findChildren(QMessageBox)
    next(button for button in box.buttons() if button.text() == "Copy the details").click()
    assert "KeyError: '<b>lost</b>'" in QGuiApplication.clipboard().text()
    assert reporter.log_path.read_text().count("KeyError") == 3
    assert list(tmp_path.glob("state/unsaved/*.forgetlab"))


@pytest.mark.parametrize("nudge", [0, 1e-3])
def test_a_saved_run_that_replays_differently_says_so(qtbot, open_window, tmp_path, nudge):
    playback = Playback(SMALL, 1)
    playback.go_to(Moment(1, 5))
    playback.runs[0].run.model.weights()[0][0, 0] += nudge
    save_result(SavedResult(SMALL, None, playback.paused()), tmp_path / "run.forgetlab")
    window = open_window(tmp_path / "run.forgetlab")
    assert any("differs" in text for text in messages(window)) == bool(nudge)
    shown = ask_worker(qtbot, window, lambda w: w.playback.runs[0].run.model.weights()[0][0, 0])
    assert shown == playback.runs[0].run.model.weights()[0][0, 0]


@pytest.mark.parametrize("nudge", [0, 1])
def test_a_saved_study_that_replays_differently_says_so(open_window, tmp_path, nudge):
    study = run_study(Study(SMALL), workers=1)
    study.records(0).values[0, 0] += nudge
    save_result(SavedResult(SMALL, study), tmp_path / "study.forgetlab")
    window = open_window(tmp_path / "study.forgetlab")
    assert any("differs" in text for text in messages(window)) == bool(nudge)
