"""The short list of settings, and “Compare with…”."""

from dataclasses import replace

import pytest
from PySide6.QtCore import QEvent, Qt
from PySide6.QtWidgets import QApplication, QMenu

from app.panel_driving import Session, enter
from forgetlab.window.panels.comparing import ValueDialog
from forgetlab.window.panels.row import FieldRow


def short(qtbot, preset, changes=None):
    session = Session(qtbot, preset, changes)
    session.panel.everything.set_open(False)
    return session


def typed(qtbot, session, key, text):
    session.panel.short.rows[key].compare.click()
    dialog = session.panel.findChildren(ValueDialog)[-1]
    qtbot.keyClicks(dialog.editor, text)
    qtbot.keyClick(dialog.editor, Qt.Key.Key_Return)
    return dialog


def picked(session, key, label):
    row = session.panel.short.rows[key]
    row.compare.click()
    menu = row.findChildren(QMenu)[-1]
    next(action for action in menu.actions() if action.text() == label).trigger()
    menu.close()
    # The menu must go before the panel, which no window keeps alive here.
    QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)


def labels(session):
    return [one.label for one in session.experiment.watched()]


def test_an_experiment_names_the_few_settings_in_view(qtbot):
    session = short(qtbot, "first-look")
    panel = session.panel
    in_view = {row.key for row in panel.findChildren(FieldRow) if row.isVisible()}
    assert in_view == set(session.experiment.watch.settings) and len(in_view) <= 5
    assert panel.short.rows["rehearsal.kind"].link.text() == "No rehearsal\nJoint training"
    enter(panel.short.rows["model.hidden_units"], "7")
    panel.everything.button.click()
    assert session.row("model.hidden_units").editor.text() == "7" and not panel.short.isVisible()
    assert session.row("seed").isVisible()


def test_comparing_adds_a_named_condition_that_differs_in_one_setting(qtbot):
    session = short(qtbot, "first-look", {"model.hidden_units": 12})
    before = [one.setup for one in session.experiment.watched()]
    typed(qtbot, session, "model.hidden_units", "40")
    *same, new = (one.setup for one in session.experiment.watched())
    assert same == before and labels(session)[-1] == "No rehearsal · Hidden units: 40"
    assert new == replace(before[0], model=before[0].model.model_copy(update={"hidden_units": 40}))
    assert session.panel.short.rows["model.hidden_units"].link.text() == "12 · 40"
    assert session.words == ["Compare Hidden units"]


def test_an_experiment_without_conditions_gains_two(qtbot):
    session = short(qtbot, "french-1991", {"conditions": {}, "watch": {}, "figures": []})
    picked(session, "model.kind", "ALCOVE")
    assert labels(session) == ["Backpropagation network", "ALCOVE"]


def test_a_condition_that_has_the_value_is_watched_and_not_made_again(qtbot):
    session = short(qtbot, "french-1991")
    before = session.experiment.conditions
    typed(qtbot, session, "model.sharpened_nodes", "5")
    assert session.experiment.conditions == before and labels(session)[-1] == "Sharpened, 5 nodes"


@pytest.mark.parametrize(
    ("text", "why"), [("many", "whole number"), ("8", "already"), ("0", "equal to 1")]
)
def test_a_refused_value_says_why_and_changes_nothing(qtbot, text, why):
    session = short(qtbot, "french-1991")
    dialog = typed(qtbot, session, "model.hidden_units", text)
    assert dialog.isVisible() and why in dialog.problem.text() and not session.words
