import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QMenu, QToolButton

from app.panel_driving import Session, choose, enter


@pytest.fixture
def gray(qtbot):
    return Session(qtbot, "gray-wiles-1996")


def tick(qtbot, editor, row):
    editor.list.setCurrentRow(row)
    qtbot.keyClick(editor.list, Qt.Key.Key_Space)


def override(editor, key):
    editor.override_button.click()
    menus = editor.override_menu.findChildren(QMenu)
    actions = [action for menu in menus for action in menu.actions() if action.data() == key]
    actions[-1].trigger()
    editor.override_menu.close()


def test_ticks_choose_what_is_watched_and_one_always_stays(gray, qtbot):
    editor = gray.panel.conditions
    tick(qtbot, editor, 0)
    assert gray.experiment.watch.conditions == ("recency-8", "recency-108", "error-108")
    for row in (2, 5, 0):
        tick(qtbot, editor, row)
    assert gray.experiment.watch.conditions == ("recency-8",)
    assert editor.list.item(0).checkState() == Qt.CheckState.Checked
    assert "at least one" in editor.message.text() and len(gray.words) == 3


def test_an_overridden_field_leads_to_the_condition(gray):
    row = gray.row("rehearsal.size")
    assert not row.editor.isVisible()
    row.link.click()
    own = gray.panel.conditions.overrides.rows["rehearsal.size"]
    assert own.editor.hasFocus() and own.editor.text() == "108"
    enter(own, "999")
    assert own.message.text().startswith("A first batch of 999") and not gray.words
    enter(own, "99")
    assert gray.experiment.overrides("recency-108")["rehearsal.size"] == 99


def test_a_new_kind_drops_the_overrides_that_it_lacks(gray):
    editor = gray.panel.conditions
    gray.panel.reveal("conditions.error-8.rehearsal.kind")
    choose(editor.overrides.rows["rehearsal.kind"].editor, "none")
    assert "rehearsal.size" not in editor.overrides.rows
    expected = {"rehearsal.kind": "none", "protocol.epochs_per_item": 18}
    assert gray.experiment.overrides("error-8") == expected
    assert gray.words == ["Rehearsal"]


def test_an_override_can_be_added_and_removed(gray):
    editor, before = gray.panel.conditions, gray.experiment
    override(editor, "model.momentum")
    assert gray.experiment.overrides("recency-108")["model.momentum"] == 0.9
    assert gray.row("model.momentum").editor.isHidden()
    editor.overrides.rows["model.momentum"].findChild(QToolButton).click()
    assert gray.experiment == before and not gray.row("model.momentum").editor.isHidden()


def test_overrides_that_block_a_kind_can_be_removed_while_it_waits(qtbot):
    conditions = {"a": {"protocol.overtraining": 5}}
    session = Session(qtbot, "french-1991", {"conditions": conditions, "watch.conditions": []})
    choose(session.row("protocol.kind").editor, "sequence")
    assert "Overtraining, old in “a”" in session.row("protocol.kind").message.text()
    session.panel.conditions.overrides.rows["protocol.overtraining"].findChild(QToolButton).click()
    assert session.experiment.protocol.kind == "sequence"


def test_duplicate_rename_and_remove(gray):
    editor, before = gray.panel.conditions, gray.experiment
    editor.duplicate_button.click()
    enter(editor.naming.rows["name"], "error-8")
    assert "Another condition" in editor.naming.rows["name"].message.text()
    enter(editor.naming.rows["name"], "Mine 0.5")
    enter(editor.naming.rows["label"], "<b>x</b>")
    enter(editor.overrides.rows["rehearsal.size"], "20")
    own = before.conditions["recency-108"] | {"label": "<b>x</b>", "rehearsal.size": 20}
    assert gray.experiment.conditions["Mine 0.5"] == own
    assert gray.experiment.watch.conditions[-1] == "Mine 0.5"
    assert "<b>" not in editor.list.currentItem().toolTip()
    editor.remove_button.click()
    assert gray.experiment == before


def test_a_first_condition_comes_with_a_baseline(qtbot):
    session = Session(qtbot, "french-1991", {"conditions": {}, "watch.conditions": []})
    editor = session.panel.conditions
    assert not editor.remove_button.isEnabled()
    editor.add_button.click()
    labels = [variant.label for variant in session.experiment.watched()]
    assert labels == ["Baseline", "Condition 2"]
    editor.remove_button.click()
    editor.remove_button.click()
    assert not session.experiment.conditions and editor.list.count() == 1
