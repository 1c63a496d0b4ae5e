"""Every lesson's links work, and what its text says happens does."""

import pytest
from PySide6.QtCore import QUrl

from forgetlab_engine.lessons.lesson import built_in_lessons
from forgetlab_engine.playback import spread
from window_driving import ask_worker, messages, settle

LESSONS = {lesson.title: lesson for lesson in built_in_lessons()}


def links(panel):
    """As the browser shows them, by their text."""
    found, block = {}, panel.text.document().firstBlock()
    while block.isValid():
        for piece in block.textFormats():
            if piece.format.isAnchor():
                found[block.text()[piece.start : piece.start + piece.length]] = (
                    piece.format.anchorHref()
                )
        block = block.next()
    return found


@pytest.mark.parametrize("title", LESSONS)
def test_every_link_of_a_lesson_works(qtbot, open_window, monkeypatch, title):
    # Each link loads an experiment, and nothing here looks at the band behind its run.
    monkeypatch.setattr(spread, "RUNS", 1)
    window = open_window(watch__run=1)
    window.controls.speed.setValue(window.controls.speed.maximum())
    window.lessons.chooser.setCurrentText(title)
    assert LESSONS[title].markdown.rstrip().rpartition("\n## ")[2].startswith("Questions")
    assert len(links(window.lessons)) >= len(LESSONS[title].cues) > 2
    failures = []
    window.player.failed.connect(failures.append)
    for text, cue in LESSONS[title].cues:
        window.lessons.text.anchorClicked.emit(QUrl(links(window.lessons)[text]))
        if cue.play == "study":
            assert window.modes.is_study and window.study_list.progress
            window.study_list.cancel()
        settle(qtbot, window)
        assert not messages(window) and not failures
        assert window.player.frame.finished or cue.play != "run"
        assert [pane.view for pane in window.watch.panes][: len(cue.views)] == list(cue.views)


def test_links_go_to_the_phase_and_item_that_they_name(qtbot, open_window, tmp_path):
    window = open_window(watch__run=1)
    (tmp_path / "mine.toml").write_text("[protocol]\nkind = 'relearning'\n")
    link = "forgetlab:load=mine.toml&set=model.hidden_units=5&to=overtrain&select=A4"
    (tmp_path / "mine.md").write_text(f"# <b>Mine</b>\n[Go]({link})")
    window.lessons.open(tmp_path / "mine.md")
    assert window.lessons.text.toPlainText().startswith("<b>Mine</b>")
    window.lessons.text.anchorClicked.emit(QUrl(links(window.lessons)["Go"]))
    settle(qtbot, window)
    assert window.document.experiment.model.hidden_units == 5
    assert ask_worker(qtbot, window, lambda watcher: watcher.playback.moment) == (2, 0, 0)
    assert window.player.selected == 3


def test_a_lesson_with_a_bad_link_names_it(open_window, tmp_path):
    window = open_window(watch__run=1)
    (tmp_path / "bad.md").write_text("[Look here](forgetlab:views=netwrk)")
    window.lessons.open(tmp_path / "bad.md")
    assert "“Look here”" in messages(window)[0] and "'network'" in messages(window)[0]


@pytest.mark.parametrize("link", ["to=nowhere", "select=nowhere"])
def test_a_link_that_the_run_cannot_follow_says_so_in_a_dialog(qtbot, open_window, link):
    window = open_window(watch__run=1)
    window.lessons.text.anchorClicked.emit(QUrl(f"forgetlab:{link}"))
    settle(qtbot, window)
    assert "'nowhere'" in messages(window)[0]
    assert "nowhere" not in window.watch.narrator.text()
