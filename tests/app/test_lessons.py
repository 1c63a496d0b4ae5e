"""The course in the window, and a lab from its writing to its hand-in."""

import random
import re

import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QInputDialog, QMenu

from forgetlab.window.widgets import dialogs
from forgetlab_engine.lessons.lesson import built_in_lessons, read_lesson
from forgetlab_engine.playback import spread
from window_driving import ask_worker, follow_link, messages, settle


def press(qtbot, window, button):
    qtbot.mouseClick(button, Qt.MouseButton.LeftButton)
    if window.study_list.running:
        window.study_list.freeze()
    settle(qtbot, window)


def state(window):
    frame = window.player.frame
    if window.modes.is_study:
        return window.document.experiment
    return frame.experiment, frame.moment, frame.selected, window.watch.views


@pytest.mark.parametrize("path", built_in_lessons(), ids=lambda path: path.stem)
def test_a_step_gives_the_same_state_in_any_order(qtbot, open_window, monkeypatch, path):
    # Nothing here looks at the band behind a run.
    monkeypatch.setattr(spread, "RUNS", 1)
    window, failures, seen = open_window("first-look"), [], {}
    window.player.failed.connect(failures.append)
    window.controls.speed.setValue(window.controls.speed.maximum())
    window.screens.show_lesson(path)
    panel = window.lessons
    steps = [view for view in panel.views if view.part.step]
    for view in panel.views:
        if view.part.asks == "predict":
            assert not view.isHidden() and panel.views[-1].isHidden()
            view.box.setPlainText("A guess")
        elif view.part.step:
            press(qtbot, window, panel.next)
            seen[view] = state(window)
            assert view.tick.accessibleDescription() == "Done"
    assert panel.next.text() == "Next lesson" and len(seen) == len(steps) > 1
    for view in random.Random(1).sample(steps, len(steps)):
        window.watch.show_views(["map"])
        window.player.select(0)
        press(qtbot, window, view.tick)
        assert state(window) == seen[view]
    for link in (link for view in panel.views for link in view.part.links if not link.is_step):
        assert panel.follow(link)
    assert not messages(window) and not failures


def test_links_go_to_the_phase_and_item_that_they_name(qtbot, open_window, tmp_path):
    window = open_window(watch__run=1)
    (tmp_path / "mine.toml").write_text("[protocol]\nkind = 'relearning'\n")
    link = "load=mine.toml&set=hidden Units=5&to=Overtrain old&select=A4"
    link += "&views=Cue, votes and answer,map"
    follow_link(window, link, tmp_path)
    settle(qtbot, window)
    assert window.document.experiment.model.hidden_units == 5
    assert ask_worker(qtbot, window, lambda watcher: watcher.playback.moment) == (2, 0, 0)
    assert (window.player.selected, window.watch.views) == (3, ["votes", "map"])


def test_every_broken_link_is_reported_with_its_line(open_window, tmp_path):
    window = open_window(watch__run=1)
    links = ["views=netwrk", "to=nowhere", "select=nobody", "point=nothing", "set=model.momentum=9"]
    lines = [
        "# <b>Mine</b>",
        "",
        *(f"[Look](forgetlab:load=plane&{link})" for link in links),
        "",
        "[a](glossary:b)",
    ]
    (tmp_path / "bad.md").write_text("\r\n".join([*lines, "`[Code](forgetlab:x=y)`"]))
    window.screens.show_lesson(tmp_path / "bad.md")
    assert re.findall(r"Line (\d+)", messages(window)[0]) == list("345679")
    assert "'network'" in messages(window)[0]
    assert window.lessons.views[0].text.toPlainText() == "<b>Mine</b>"


@pytest.mark.parametrize(
    "changes",
    [
        {"seed": 7, "model.hidden_units": 5, "name": "See a network forget"},
        {"conditions.x.label": "A & B (50%), c", "conditions": {"x": {}}, "patterns.items": 3},
        {"interventions": [{"phase": "phase_1", "teach": "France", "cycles": 2}]},
    ],
)
def test_a_copied_link_restores_the_state(qtbot, open_window, tmp_path, changes):
    window = open_window("first-look", **changes)
    window.player.seek(0.4)
    window.player.select(2)
    settle(qtbot, window)
    window.coursework.actions[1].trigger()
    settle(qtbot, window)
    (tmp_path / "a.md").write_text(QGuiApplication.clipboard().text())
    stage, frame = read_lesson(tmp_path / "a.md").parts[0].step.stage, window.player.frame
    assert stage.experiment == window.document.experiment
    assert (stage.to, stage.step) == ("phase_1", frame.moment.step)
    assert stage.select == frame.patterns.names[2]


def test_a_lab_is_written_done_and_handed_in(qtbot, open_window, monkeypatch, tmp_path):
    (tmp_path / "words.csv").write_text("set,in_a,out_b\nA,Hund,dog\nA,Katze,cat\nB,Maus,mouse\n")
    (tmp_path / "own.toml").write_text("seed = 77\npatterns.files = 'words.csv'\n")
    teacher, lab, page = (
        open_window(tmp_path / "own.toml"),
        tmp_path / "a.forgetlab-lab",
        tmp_path / "a.html",
    )
    monkeypatch.setattr(
        dialogs, "ask_file_to_save", lambda _, title, *__: page if title == "Hand in" else lab
    )
    monkeypatch.setattr(
        dialogs,
        "ask_file_to_open",
        lambda *_: next(iter(built_in_lessons())).with_name("network.png"),
    )
    monkeypatch.setattr(QInputDialog, "getText", lambda *_, **__: ("<i>Student</i>", True))
    teacher.player.step("phase")
    teacher.coursework.actions[0].trigger()
    for label in "Picture…", "Prediction", "Step", "Question", "Save as a lab…":
        press(qtbot, teacher, teacher.coursework.writer.buttons[label])
    for name in "words.csv", "own.toml":
        (tmp_path / name).unlink()
    monkeypatch.setattr("forgetlab_engine.disk.user_state_path", lambda *_, **__: tmp_path / "new")

    student = open_window("first-look")
    panel = student.lessons
    student.screens.show_lesson(next(iter(built_in_lessons())))
    next(view for view in panel.views if view.box).box.setPlainText("Another lesson's")
    student.files.open(lab)
    guess, step, question = panel.views[-3:]
    press(qtbot, student, panel.next)
    assert step.isHidden() and "prediction first" in panel.note.text()
    qtbot.keyClicks(guess.box, "<script>x</script> & so")
    press(qtbot, student, panel.next)
    assert guess.box.isReadOnly() and student.player.frame.patterns.names[0] == "Hund"
    assert student.player.frame.moment.segment == 1
    press(qtbot, student, question.add_figure)
    question.findChild(QMenu).actions()[0].trigger()
    qtbot.keyClicks(question.box, "It forgot")
    qtbot.waitUntil(lambda: "It forgot" in (panel.workbook.folder / "answers.json").read_text())

    # The first window never closes, as after a crash.
    again = open_window("first-look")
    again.files.open(lab)
    press(qtbot, again, again.lessons.hand_in)
    html = page.read_text("utf-8")
    for words in (
        "&lt;script&gt;x",
        "&lt;i&gt;Student",
        "It forgot",
        "Seed 77, run 1",
        "hidden units",
    ):
        assert words in html
    assert re.findall(r'src="(.{10})', html) == ["data:image"] and "Another lesson" not in html
    assert not messages(student) and not messages(again)


def test_a_lesson_stays_beside_each_tool_and_links_the_glossary(qtbot, open_window):
    window = open_window("first-look")
    window.screens.show_lesson(next(iter(built_in_lessons())))
    for page in window.inspector, window.by_hand, window.free_play:
        window.workspace.page_actions[page].trigger()
        assert page.isVisible() and window.lessons.isVisible()
    window.lessons.term_wanted.emit("Epoch")
    assert window.coursework.glossary.text.toPlainText().startswith("Epoch. One pass")


def test_one_phase_played_flat_out_is_one_phase(qtbot, open_window):
    window = open_window(watch__run=1, protocol__kind="relearning")
    window.controls.speed.setValue(window.controls.speed.maximum())
    settle(qtbot, window)
    window.player.play(one_phase=True)
    settle(qtbot, window)
    assert window.player.frame.moment == (1, 0, 0)
