"""Giving one condition its own files or its own sweep, through the real window."""

from app.panel_driving import choose
from app.test_study_mode import run, sweep
from forgetlab.window.widgets import dialogs
from import_driving import BRIEF, LEFT, confirm, written
from window_driving import messages, play_to_the_end, press, settle

WORDS = "name,set,in_cue,out_answer\nb1,B,dog,cat\nb2,B,sun,moon\nc1,C,dog,bone\n"
PAIR = {"plain": {}, "other": {"label": "Other"}}


def test_a_condition_gets_its_own_file_and_gives_it_up(qtbot, open_window, tmp_path, monkeypatch):
    window = open_window(conditions=PAIR, watch={}, figures=[], **BRIEF)
    before, editor = window.document.experiment, window.panel.conditions
    path = written(tmp_path, "words.csv", WORDS)
    monkeypatch.setattr(dialogs, "ask_files_to_open", lambda *_: [path])
    editor.list.setCurrentRow(1)
    editor.fold.set_open(True)
    qtbot.mouseClick(editor.patterns_button, LEFT)
    confirm(qtbot, window)
    variants = window.document.experiment.variants
    assert [one.setup.patterns.shape().items for one in variants] == [12, 3]
    assert editor.patterns_note.text().startswith("words.csv: 3 patterns")
    play_to_the_end(qtbot, window)
    qtbot.mouseClick(editor.drop_patterns, LEFT)
    settle(qtbot, window)
    assert (window.document.experiment, messages(window)) == (before, [])


def test_study_sweeps_one_condition_and_then_files(qtbot, open_window, tmp_path, monkeypatch):
    window = open_window(conditions=PAIR, watch={}, figures=[], runs=3, **BRIEF)
    press(qtbot, window, window.modes.study_action)
    first, second = window.study.plan.sweeps
    choose(first.condition, "other")
    sweep(qtbot, window, 0, "model.sharpened_nodes", "1 to 3")
    assert [one.condition for one in run(qtbot, window).experiment.variants] == [
        "plain",
        *["other"] * 3,
    ]
    choose(first.condition, "")
    assert window.document.experiment.sweep == {"model.sharpened_nodes": [1, 2, 3]}
    paths = [written(tmp_path, f"{word}.csv", WORDS.replace("bone", word)) for word in "xy"]
    monkeypatch.setattr(dialogs, "ask_files_to_open", lambda *_: paths)
    choose(second.setting, "patterns.files")
    assert second.values.text() == "x.csv; y.csv"
    assert run(qtbot, window).finished == 2 * 3 * 2 * 3
