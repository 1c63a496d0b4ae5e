"""Home, the way to one's own word lists, and presenting."""

import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication, QMessageBox

from forgetlab.window.home.cards import Card
from forgetlab.window.importing.word_lists import WordListsDialog
from forgetlab.window.shell.screens import target_to_resume
from forgetlab_engine.experiment import Experiment
from forgetlab_engine.experiment.files import load_experiment, save_experiment
from forgetlab_resources import presets
from window_driving import PATIENCE, press, settle

Key, LEFT = Qt.Key, Qt.MouseButton.LeftButton


@pytest.fixture
def window(open_window):
    return open_window("first-look")


def at_home(qtbot, window):
    press(qtbot, window, window.screens.home_action)
    assert window.home.isVisible() and not window.panel.isVisible()
    return window.home


def cards_in_view(home):
    return {card.accessibleName(): card for card in home.findChildren(Card) if card.isVisible()}


def test_one_click_or_key_on_a_card_starts_it_playing(qtbot, window):
    home = at_home(qtbot, window)
    assert home.cards.keys() == presets().keys()
    qtbot.mouseClick(home.cards["schedules"], LEFT)
    qtbot.waitUntil(lambda: window.player.playing, timeout=PATIENCE)
    assert window.watch.isVisible() and window.document.experiment == load_experiment("schedules")
    at_home(qtbot, window)
    assert not window.player.playing
    qtbot.keyClick(QApplication.focusWidget(), Key.Key_Space)
    qtbot.waitUntil(lambda: window.player.playing, timeout=PATIENCE)
    assert window.document.experiment == load_experiment("first-look")


def test_a_search_brings_out_what_is_tucked_away(qtbot, window):
    home = at_home(qtbot, window)
    tuning = home.cards["digits-rates"]
    assert not tuning.isVisible()
    qtbot.keyClicks(home.search, "TUNING digits")
    assert tuning.isVisible() and not home.cards["penguin"].isVisible()
    home.search.setText("lessons sharpening")
    assert not tuning.isVisible()
    qtbot.keyClick(home.search, Key.Key_Return)
    assert window.lessons.isVisible() and window.lessons.lesson.title == "Sharpening"


def test_a_later_launch_can_return_to_the_last_experiment(qtbot, window, tmp_path):
    mine = window.document.experiment.changed({"name": "Mine & more", "seed": 5})
    save_experiment(mine, tmp_path / "mine.toml")
    window.files.open(tmp_path / "mine.toml")
    settle(qtbot, window)
    window.files.new()
    assert window.document.experiment == Experiment() and window.document.path is None
    window.screens.show_home(at_launch=True)
    assert "mine.toml" in cards_in_view(window.home) and not target_to_resume()
    window.home.skip.click()
    assert target_to_resume() == str(tmp_path / "mine.toml")
    qtbot.mouseClick(window.home.back, LEFT)
    settle(qtbot, window)
    assert window.document.experiment == mine and window.watch.isVisible()


def test_two_word_lists_play_at_once_and_are_never_lost(qtbot, window, monkeypatch):
    window.edit(window.document.experiment.changed({"seed": 9}), "Seed")
    qtbot.mouseClick(at_home(qtbot, window).own_items, LEFT)
    dialog = window.findChild(WordListsDialog)
    first, second = dialog.boxes.values()
    first.setPlainText("Hund - dog\nKatze - cat")

    def confirm(answer):
        monkeypatch.setattr(QMessageBox, "exec", lambda box: answer)
        dialog.go.click()
        qtbot.waitUntil(dialog.go.isEnabled, timeout=PATIENCE)

    confirm(None)
    assert dialog.problem.text().startswith("List 2 is empty")
    second.setPlainText("Brot\tbread\nMilch\tmilk")
    confirm(QMessageBox.StandardButton.Cancel)
    assert dialog.isVisible() and window.document.experiment.seed == 9
    confirm(QMessageBox.StandardButton.Discard)
    assert window.player.playing and window.watch.views == ["answers", "accuracy"]
    assert window.document.is_modified and not dialog.isVisible()
    assert window.document.experiment.base.sample.names == ("Hund", "Katze", "Brot", "Milch")
    assert window.panel.pattern_buttons.editing.isVisible()


def test_a_clicker_steps_through_phases_whatever_has_the_focus(qtbot, window):
    def click(*keys):
        for key in keys:
            qtbot.keyClick(QApplication.focusWidget(), key)
        settle(qtbot, window)
        return window.player.frame.moment

    before = window.document.experiment
    window.panel.reveal("rehearsal.kind")
    window.panel.reveal("model.kind")
    assert click(Key.Key_PageDown, Key.Key_PageDown).segment == 1
    click(Key.Key_F5)
    assert not window.panel.isVisible() and window.menuBar().height() == 0
    window.controls.speed.setValue(window.controls.speed.maximum())
    assert click(Key.Key_PageDown).segment == 2
    assert [click(Key.Key_PageUp).segment for _ in range(3)] == [1, 0, 0]
    click(Key.Key_Escape)
    assert window.panel.isVisible() and window.menuBar().height() > 0
    assert window.document.experiment == before
