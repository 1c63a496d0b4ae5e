import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QColor, QPalette
from PySide6.QtWidgets import QApplication, QWidget

from app.panel_driving import Session, choose, enter
from forgetlab.window.panels.marks import CHANGED, OURS, STATED
from forgetlab_engine.experiment.files import load_experiment
from forgetlab_engine.experiment.variants import setting_keys
from forgetlab_engine.models import MODELS
from forgetlab_engine.models.network.backprop import Backprop
from forgetlab_engine.settings import setting
from forgetlab_resources import presets

PAPERS = ["french-1991", "gray-wiles-1996"]


@pytest.fixture
def french(qtbot):
    return Session(qtbot, "french-1991")


def test_an_edit_gives_a_new_experiment_and_undo_shows_the_old(french):
    before, row = french.experiment, french.row("model.learning_rate")
    french.panel.reveal("model.learning_rate")
    enter(row, "1e-4")
    assert french.experiment == before.changed({"model.learning_rate": 0.0001})
    assert row.editor.text() == "1e-4"
    french.panel.set_experiment(before)
    assert row.editor.text() == "0.2" and row.editor.hasFocus()
    assert french.words == ["Learning rate"]


def test_edits_that_are_valid_only_together(french):
    choose(french.row("patterns.kind").editor, "syllables")
    assert "“Items in each list”" in french.row("patterns.kind").message.text()
    enter(french.row("patterns.onsets"), "5")
    assert not french.words and not french.panel.commit_typing()
    choose(french.row("protocol.kind").editor, "sequence")
    patterns = french.experiment.patterns
    assert (patterns.kind, patterns.onsets) == ("syllables", 5)
    assert french.words == ["Patterns, Protocol"]
    assert not french.row("patterns.kind").message.isVisible()


def test_a_clash_with_a_condition_is_told_where_it_was_typed(french):
    enter(french.row("model.hidden_units"), "6")
    message = french.row("model.hidden_units").message.text()
    assert message.startswith("Nodes sharpened in “Sharpened, 7 nodes”: 7 nodes cannot")
    assert not french.words


def test_another_experiment_clears_refused_edits(french):
    enter(french.row("seed"), "-1")
    french.panel.set_experiment(load_experiment("french-1991"))
    assert french.row("seed").editor.text() == "-1"
    french.panel.set_experiment(load_experiment("gray-wiles-1996"))
    assert french.row("seed").editor.text() == "1" and not french.row("seed").message.isVisible()


def test_half_typed_text_can_be_committed(french, qtbot):
    french.panel.reveal("seed")
    french.row("seed").editor.selectAll()
    qtbot.keyClicks(french.row("seed").editor, "42")
    assert french.panel.commit_typing() and french.experiment.seed == 42


def test_marks_tell_the_paper_from_our_choices(french):
    assert french.row("model.weight_range").mark.text() == OURS
    row = french.row("model.learning_rate")
    assert row.mark.text() == STATED
    enter(row, "0,3")
    assert row.mark.text() == CHANGED and "states 0.2" in row.mark.toolTip()
    french.panel.set_experiment(french.experiment.changed({"paper": ""}))
    assert not row.mark.isVisible() and not french.panel.legend.isVisible()


def test_presets_show_by_name_beside_an_experiment_that_is_none(qtbot):
    panel = Session(qtbot, "french-1991", {"name": "<b>Mine</b>"}).panel
    assert panel.presets.box.currentText() == "<b>Mine</b>"
    with qtbot.waitSignal(panel.preset_chosen) as signal:
        panel.presets.box.showPopup()
        panel.presets.box.entries["gray-wiles-1996"].trigger()
        panel.presets.box.menu.close()
    chosen = load_experiment(signal.args[0])
    panel.set_experiment(chosen)
    assert panel.presets.box.currentText() == chosen.name
    assert panel.presets.description.text() == chosen.description
    assert panel.presets.box.findText("<b>Mine</b>") < 0


def test_the_preset_menu_leads_with_the_two_papers_and_offers_every_preset(french):
    box = french.panel.presets.box
    box.showPopup()
    box.menu.close()
    papers = box.menu.actions()[1].menu().actions()
    assert papers == [box.entries["french-1991"], box.entries["gray-wiles-1996"]]
    assert box.entries.keys() == presets().keys()


def test_a_newly_registered_kind_gets_its_form(qtbot, monkeypatch):
    class Leaky(Backprop):
        kind, label = "leaky", "Leaky network"
        leak: float = setting(..., "Leak", "What is lost.", main=True, ge=0)

    monkeypatch.setitem(MODELS._kinds, "leaky", Leaky)
    session = Session(qtbot, "french-1991")
    choose(session.row("model.kind").editor, "leaky")
    enter(session.row("model.leak"), "1/4")
    assert (session.experiment.model.leak, session.words) == (0.25, ["Model"])


@pytest.mark.parametrize("points", [9, 14])
@pytest.mark.parametrize("preset", PAPERS)
def test_every_control_can_be_revealed_whole_and_has_a_name(qtbot, preset, points):
    session = Session(qtbot, preset)
    panel, font = session.panel, session.panel.font()
    font.setPointSize(points)
    panel.setFont(font)
    view = panel.scroll_area.viewport()
    for key in [*setting_keys(session.experiment.base), "model", "seed", "conditions", "preset"]:
        assert panel.reveal(key), key
        QApplication.processEvents()
        control = QApplication.focusWidget()
        assert control.accessibleName(), key
        assert view.rect().contains(control.rect().translated(control.mapTo(view, QPoint()))), key
    assert panel.width() == 290 and not panel.reveal("model.nothing") and not session.words


def test_tab_runs_down_the_panel_after_a_kind_changes(french, qtbot):
    choose(french.row("protocol.kind").editor, "sequence")
    french.panel.reveal("conditions.k2.model.sharpened_nodes")
    french.panel.reveal("protocol.criterion")
    french.panel.reveal("preset")
    heights = []
    while not french.row("seed").editor.hasFocus() and len(heights) < 99:
        control = QApplication.focusWidget()
        heights.append(control.mapTo(french.panel.page, control.rect().center()).y())
        qtbot.keyClick(control, Qt.Key.Key_Tab)
    controls = [
        child
        for child in french.panel.findChildren(QWidget)
        if child.isVisible() and child.focusPolicy() & Qt.FocusPolicy.TabFocus
    ]
    assert len(heights) == len(controls) - 1
    assert heights == pytest.approx(sorted(heights), abs=3)


def test_colours_follow_the_palette(french):
    description = french.panel.presets.description
    assert description.palette().windowText().color().lightness() < 100
    french.panel.setPalette(QPalette(QColor("#303030"), QColor("#202020")))
    assert description.palette().windowText().color().lightness() > 200
