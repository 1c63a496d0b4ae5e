"""Nothing replaces, overwrites or drops the user's work unasked."""

import threading
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest
from PySide6.QtCore import QSettings
from PySide6.QtWidgets import QDialog, QMessageBox

import forgetlab
from forgetlab.window.exporting.animation import Filming
from forgetlab.window.exporting.film_dialog import FilmDialog
from forgetlab.window.study.reproducing import reproduce_papers
from forgetlab.window.watch.worker import Command
from forgetlab.window.widgets import dialogs
from forgetlab.window.widgets.jobs import Writing
from forgetlab_engine.errors import ForgetlabError
from forgetlab_engine.experiment.files import load_experiment
from forgetlab_engine.storage.archive import SavedResult, load_result, save_result
from forgetlab_engine.storage.paused import paused_entry
from forgetlab_engine.storage.weights import export_weights
from forgetlab_engine.views import watcher
from window_driving import PATIENCE, follow_link, messages, settle

Button = QMessageBox.StandardButton
LOAD = "load=french-1991&set=watch.run=1"
OWN = forgetlab.patterns_from_arrays(np.eye(4), np.eye(4), lists="AAAB")
WORK = {
    "patterns": {"patterns": OWN},
    "act": {"interventions": [{"phase": "overtrain", "teach": "A1"}]},
    "condition": {"conditions": {"k0": {}, "k2": {}, "mine": {}}, "figures": []},
    "sweep": {"sweep.model.momentum": [0, 0.5]},
}


@pytest.fixture
def window(open_window):
    return open_window(watch__run=1)


@pytest.fixture
def user(monkeypatch, tmp_path):
    class User:
        answer, path = Button.Cancel, tmp_path / "out.forgetlab"

    User.asked = []
    monkeypatch.setattr(
        QMessageBox, "exec", lambda box: User.asked.append(box.text()) or User.answer
    )
    monkeypatch.setattr(dialogs, "ask_file_to_save", lambda *_: User.path)
    monkeypatch.setattr(dialogs, "ask_new_folder", lambda *_: tmp_path / "folder")
    return User


def click(window, link):
    follow_link(window, link, Path(QSettings().fileName()).parents[1])


def edit(window, changes):
    window.edit(window.document.experiment.changed(changes), "Edit")


@contextmanager
def busy_worker(window):
    free = threading.Event()
    window.player.do(Command(lambda _: free.wait(30)))
    try:
        yield
    finally:
        free.set()


@pytest.mark.parametrize("work", WORK)
def test_a_lesson_asks_before_replacing_work(qtbot, window, user, tmp_path, work):
    click(window, LOAD)
    edit(window, WORK[work])
    mine = window.document.experiment
    click(window, LOAD)
    window.recovery.copy_now()
    settle(qtbot, window)
    assert len(user.asked) == 1 and window.document.experiment == mine
    (copy,) = tmp_path.glob("state/unsaved/*.forgetlab")
    assert load_result(copy).experiment == mine


def test_a_step_asks_only_if_it_would_drop_work(window, user):
    edit(window, WORK["patterns"])
    click(window, "set=model.momentum=0")
    assert not user.asked
    click(window, "set=patterns.kind=random")
    assert user.asked and window.document.experiment.patterns == OWN


def test_playing_with_a_lesson_is_not_asked_about(window, user):
    click(window, f"{LOAD}&set=sweep.model.momentum=[0,0.5]")
    edit(window, {"seed": 5, "model.hidden_units": 9, "conditions.k2.model.sharpened_nodes": 3})
    click(window, LOAD)
    assert not user.asked and window.document.experiment.seed == 1


def test_work_done_while_a_file_is_read_is_asked_about(qtbot, window, user):
    window.files.open("french-unrelated")
    edit(window, {"seed": 5})
    settle(qtbot, window)
    assert user.asked and window.document.experiment.seed == 5


def test_a_half_typed_setting_is_asked_about(qtbot, window, user):
    window.panel.reveal("model.learning_rate")
    qtbot.keyClicks(window.focusWidget(), "5")
    window.files.open("french-unrelated")
    assert user.asked


@pytest.mark.parametrize(
    ("answer", "there", "beside"),
    [(Button.Cancel, 2, False), (Button.Save, 2, True), (Button.Discard, 5, False)],
)
def test_a_file_changed_on_disk_is_asked_about(open_window, user, tmp_path, answer, there, beside):
    (path := tmp_path / "e.toml").write_text("seed = 1  # Mine\n")
    window = open_window(path)
    for seed in 4, 5:
        edit(window, {"seed": seed})
        assert window.files.save_experiment() and not user.asked
    path.write_text("seed = 2  # Theirs\n")
    user.answer, user.path = answer, tmp_path / "other.toml"
    window.files.save_experiment()
    assert "changed on disk" in user.asked[0]
    assert f"seed = {there}  # Theirs" in path.read_text()
    assert user.path.exists() == beside


def test_saving_never_mixes_up_the_two_kinds_of_file(qtbot, open_window, user, tmp_path):
    save_result(SavedResult(load_experiment("french-1991").changed({"watch.run": 1})), user.path)
    window = open_window(user.path)
    assert window.document.path is None
    assert not window.files.save_experiment() and load_result(user.path)
    user.path = tmp_path / "e.toml"
    assert window.files.save_experiment()
    window.files.save_result()
    settle(qtbot, window)
    assert len(messages(window)) == 2 and load_experiment(user.path)


WRITERS = {
    "forgetlab.window.shell.files.save_result": lambda window: window.files.save_result(),
    "forgetlab.window.exporting.menu.write_views": lambda window: (
        window.exports.export_everything()
    ),
    "forgetlab_engine.reproduction.reproduce": reproduce_papers,
    "forgetlab.window.exporting.animation.Filming._film": lambda window: (
        window.exports.export_animation() or window.findChild(FilmDialog).go.click()
    ),
}


@pytest.mark.parametrize("writer", WRITERS)
def test_closing_asks_about_what_is_being_written(qtbot, window, user, monkeypatch, writer):
    begun, free = threading.Event(), threading.Event()

    def write(*_, **__):
        begun.set()
        if threading.current_thread() is not threading.main_thread():
            free.wait(30)
            raise ForgetlabError("Ended.")

    monkeypatch.setattr(writer, write)
    WRITERS[writer](window)
    assert not window.close()
    qtbot.waitUntil(begun.is_set, timeout=PATIENCE)
    assert not window.close()
    assert len(user.asked) == 2 and str(user.path.parent) in user.asked[1]
    free.set()
    if "Filming" in writer:
        window.findChild(Filming).reject()
    qtbot.waitUntil(lambda: not window.findChildren(Writing))
    assert window.close() and len(user.asked) == 2


def test_closing_asks_about_arrays_and_can_go_ahead(window, user):
    with busy_worker(window):
        window.exports.export_arrays("weights", export_weights)
        assert not window.close()
    user.answer = Button.Discard
    assert window.close()


def test_a_figures_dialog_stays_until_it_is_written(qtbot, window, user, tmp_path):
    window.watch.panes[0].export_button.click()
    dialog, user.path = window.findChild(QDialog), tmp_path / "a.csv"
    with qtbot.waitSignal(dialog.exported, timeout=PATIENCE):
        dialog.buttons[".csv"].click()
        assert not dialog.close()


def test_overtaken_orders_are_done_on_the_run_they_were_given_for(qtbot, window, user, tmp_path):
    with busy_worker(window):
        edit(window, {"seed": 2})
        window.files.save_result()
        window.by_hand.act(teach="A1")
        edit(window, {"seed": 3})
        click(window, "select=A1&to=end")
        edit(window, {"seed": 4})
    settle(qtbot, window)
    assert not messages(window)
    experiment = window.player.frame.experiment
    assert (experiment.seed, len(experiment.interventions)) == (4, 1)
    saved = load_result(user.path)
    (fresh := watcher.Watcher()).load(saved.experiment)
    assert saved.experiment.seed == 2
    np.testing.assert_equal(paused_entry(saved.watch), paused_entry(fresh.playback.paused()))


def test_an_act_is_not_added_to_the_next_experiment(qtbot, window):
    with busy_worker(window):
        window.by_hand.act(teach="A1")
        click(window, LOAD)
    settle(qtbot, window)
    assert not window.document.experiment.interventions


def test_after_a_failed_load_each_order_gives_the_cause(qtbot, window, user, monkeypatch):
    def refuse(*_, **__):
        raise ForgetlabError("It is too large.")

    monkeypatch.setattr(watcher, "Playback", refuse)
    edit(window, {"seed": 2})
    window.exports.export_everything()
    click(window, "to=end&select=A1")
    window.by_hand.act(teach="A1")
    settle(qtbot, window)
    window.controls.mark.trigger()
    settle(qtbot, window)
    told = [*messages(window), window.watch.narrator.text()]
    assert len(told) == 4 and all("It is too large." in text for text in told)
