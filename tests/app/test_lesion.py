"""Making a lesion by hand in Watch."""

from PySide6.QtCore import Qt

from window_driving import play_to_the_end, settle


def test_one_click_removes_the_store_and_can_be_undone(qtbot, open_window):
    window = open_window("two-memories")
    window.workspace.show_page(window.by_hand)
    play_to_the_end(qtbot, window)
    before = window.player.frame.narration
    intact, lesioned = (sentence for _, sentence in before.reports)
    assert intact != lesioned
    qtbot.mouseClick(window.by_hand.shortcuts["Remove the store"], Qt.MouseButton.LeftButton)
    settle(qtbot, window)
    after = window.player.frame.narration
    assert [sentence for _, sentence in after.reports] == [lesioned, lesioned]
    assert "did best" in before.story and "did best" not in after.story
    window.document.history.undo()
    settle(qtbot, window)
    assert window.player.frame.narration.reports == before.reports


def test_a_model_without_a_store_has_no_such_button(open_window):
    window = open_window(watch__run=1)
    window.workspace.show_page(window.by_hand)
    assert not window.by_hand.shortcuts["Remove the store"].isVisible()
