"""Training in any order, asking, and the panes."""

import numpy as np
from PySide6.QtCore import Qt

import forgetlab
from window_driving import settle


def press(qtbot, window, button):
    qtbot.mouseClick(window.free_play.buttons[button], Qt.MouseButton.LeftButton)
    settle(qtbot, window)


def open_play(open_window, target="first-look", **changes):
    window = open_window(target, **changes)
    window.workspace.show_page(window.free_play)
    window.controls.speed.setValue(window.controls.speed.maximum())
    return window


def phases(window):
    return [span.title for span in window.player.frame.phases]


def test_buttons_record_a_schedule_that_rewinds_saves_and_runs_as_a_study(
    qtbot, open_window, tmp_path
):
    window = open_play(open_window)
    press(qtbot, window, "Reset")
    window.free_play.lists.setCurrentText("Asia")
    press(qtbot, window, "Train this list")
    window.free_play.lists.setCurrentText("Europe")
    for button in "Train this list", "Test", "Relearn", "Train all":
        press(qtbot, window, button)
    assert phases(window) == [
        "Learn Asia",
        "Learn Europe",
        "Test",
        "Relearn Asia",
        "Relearn Europe, Asia",
    ]
    assert window.player.frame.finished
    forgetlab.save(window.document.experiment, tmp_path / "played.toml")
    study = forgetlab.run(tmp_path / "played.toml", runs=3).study
    assert study.estimate(0, "savings").mean > 0.5 > study.estimate(0, "asia_after_phase_3").mean
    # From an earlier moment, play takes another way.
    window.player.seek(window.player.frame.phases[0].stop)
    settle(qtbot, window)
    press(qtbot, window, "Test")
    assert phases(window) == ["Learn Asia", "Test"]
    window.document.history.undo()
    settle(qtbot, window)
    assert len(phases(window)) == 5


def test_any_protocol_can_be_played_in_every_condition(qtbot, open_window):
    window = open_play(open_window, "french-1991", watch__run=1)
    press(qtbot, window, "Train this list")
    assert {one.setup.protocol.kind for one in window.document.experiment.variants} == {"schedule"}
    assert len(window.document.experiment.conditions) == 8


def test_asking_follows_the_timeline_and_teaches_nothing(qtbot, open_window):
    window = open_play(open_window)
    qtbot.keyClicks(window.free_play.asking.cues[0], "france")
    said = []
    for phase in window.player.frame.phases[:2]:
        window.player.seek(phase.stop)
        settle(qtbot, window)
        said.append([reply.answer == "Paris" for reply in window.player.frame.replies])
    assert said == [[True, True], [False, True]]
    assert not window.document.is_modified


def test_a_new_word_gets_units_and_is_taught(qtbot, open_window):
    window = open_play(open_window)
    asking = window.free_play.asking
    qtbot.keyClicks(asking.cues[0], "<b>Peru")
    assert "no unit for “<b>Peru”" in asking.problem.text()
    qtbot.keyClicks(asking.answers[0], "=Lima")
    qtbot.mouseClick(asking.teach, Qt.MouseButton.LeftButton)
    settle(qtbot, window)
    assert [reply.answer for reply in window.player.frame.replies] == ["=Lima", "=Lima"]


def test_a_drawn_digit_is_answered(qtbot, open_window):
    window = open_play(open_window, "split-digits")
    window.player.seek(window.player.frame.phases[0].stop)
    pad = window.free_play.asking.pad
    for row in range(8):
        qtbot.mouseClick(pad, Qt.MouseButton.LeftButton, pos=pad.box_of(row, 4).center().toPoint())
    settle(qtbot, window)
    assert np.count_nonzero(pad.values) > 8
    assert [reply.answer for reply in window.player.frame.replies] == ["1", "1"]


def test_panes_are_maximised_closed_and_kept_with_the_experiment(qtbot, open_window):
    window = open_window("first-look")
    top, lower, _ = window.watch.panes
    card, box = top.board.cards_in_view()[3]
    qtbot.mouseClick(top.board.viewport(), Qt.MouseButton.LeftButton, pos=box.center().toPoint())
    assert window.player.selected == card.item
    qtbot.mouseClick(lower.maximise, Qt.MouseButton.LeftButton)
    assert (top.isVisible(), lower.isVisible()) == (False, True)
    qtbot.mouseClick(lower.add, Qt.MouseButton.LeftButton)
    qtbot.mouseClick(top.shut, Qt.MouseButton.LeftButton)
    assert window.document.experiment.watch.views == ("accuracy", "items")
    assert not window.document.is_modified
