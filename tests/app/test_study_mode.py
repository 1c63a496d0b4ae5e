"""Study mode, through the real window."""

import pandas as pd
import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QMessageBox

from forgetlab.window.panels.preset_chooser import NameDialog
from forgetlab.window.plots.canvas import ChartCanvas
from forgetlab.window.study import reproducing
from forgetlab.window.widgets import dialogs
from forgetlab_engine import reproduction
from forgetlab_engine.charts.chart import Axis, Chart, Image, Panel, Points
from forgetlab_engine.results import study_views as views
from forgetlab_engine.storage import folder
from forgetlab_engine.storage.archive import load_result
from forgetlab_engine.study import Study, run_study
from forgetlab_engine.views import VIEWS
from window_driving import PATIENCE, ask_worker, position_of, press, settle

CYCLES = "relearn_cycles"


def rest(qtbot, window):
    results = window.study.results
    qtbot.waitUntil(
        lambda: not (results._is_stale or results._is_building) and not window.study_list.running,
        timeout=PATIENCE,
    )
    settle(qtbot, window)


@pytest.fixture
def window(qtbot, open_window):
    window = open_window(watch__run=1, runs=3)
    press(qtbot, window, window.modes.study_action)
    for row in 1, 3, 4, 5, 6, 7:
        window.study.plan.conditions.item(row).setCheckState(Qt.CheckState.Unchecked)
    return window


def run(qtbot, window):
    window.study_controls.run.trigger()
    rest(qtbot, window)
    return window.study_list.current.study


def sweep(qtbot, window, at, key, text):
    row = window.study.plan.sweeps[at]
    row.setting.show_value(key)
    row.setting.activated.emit(row.setting.currentIndex())
    row.values.selectAll()
    qtbot.keyClicks(row.values, text)
    qtbot.keyClick(row.values, Qt.Key.Key_Return)
    return row


def show(qtbot, window, **choice):
    window.study.results.choose(**choice)
    rest(qtbot, window)
    return window.study.results.shown


def change(window, changes):
    window.document.edit(window.document.experiment.changed(changes), "Edit")


def test_study_pauses_watch_and_takes_over_the_controls(qtbot, open_window):
    window = open_window(watch__run=1)
    press(qtbot, window, window.controls.run)
    press(qtbot, window, window.modes.study_action)
    assert not window.player.playing
    assert (window.controls.run.isVisible(), window.study_controls.run.isVisible()) == (False, True)


def test_every_view_shows_the_ticked_conditions(qtbot, window):
    study = run(qtbot, window)
    assert (study.experiment.condition_names, study.finished) == (("k0", "k2"), 6)
    assert "Figure 1a" in window.study.results.choosers["view"].currentText()
    for view in views.VIEWS.keys() - {views.TABLE}:
        assert show(qtbot, window, view=view).chart.panels
    first = show(qtbot, window, view=views.TABLE).rows[0]
    cycles = study.values(0, CYCLES)
    assert first.cells[1:3] == ("Plain", first.measure.format(cycles.mean()))
    assert (first.cells[5], first.cells[8]) == ("3", str((cycles == 500).sum() or ""))


def test_a_clicked_run_replays_with_its_own_numbers(qtbot, window):
    sweep(qtbot, window, 0, "model.hidden_units", "8, 12")
    study = run(qtbot, window)
    change(window, {"model.learning_rate": 0.3})
    own = window.document.experiment
    chart = show(qtbot, window, view=views.MEASURE, measure="overlap").chart
    dots = next(
        one for one in chart.panels[0].layers if isinstance(one, Points) and one.variant == 3
    )
    canvas = window.study.results.pane.canvas
    where = position_of(canvas, 0, dots.x[1], dots.y[1])
    qtbot.mouseClick(canvas.viewport(), Qt.MouseButton.LeftButton, pos=where)
    assert not window.modes.is_study
    window.controls.speed.setValue(window.controls.speed.maximum())
    settle(qtbot, window)
    runs = ask_worker(qtbot, window, lambda watcher: watcher.playback.runs)
    assert [watched.condition for watched in runs] == ["k0", "k2"]
    replayed = {measure.name: value for measure, value in runs[1].run.state.readings.items()}
    assert replayed["overlap"] == dots.y[1]
    recorded = {name: study.values(3, name)[1] for name in replayed}
    assert replayed == pytest.approx(recorded, rel=0, abs=0, nan_ok=True)
    assert window.document.experiment.sweep == own.sweep
    window.modes.study_action.trigger()
    assert window.document.experiment == own


def test_sweeps_are_checked_inline_and_undone(qtbot, window):
    assert "whole number" in sweep(qtbot, window, 0, "model.hidden_units", "8, x").problem.text()
    assert window.study.plan.experiment is None
    sweep(qtbot, window, 0, "model.hidden_units", "8 to 9")
    row = sweep(qtbot, window, 1, "model.learning_rate", "0.001 to 1 by 0.001")
    assert "16,000 combinations" in row.problem.text()
    sweep(qtbot, window, 1, "model.learning_rate", "0.2 0.3")
    run(qtbot, window)
    assert isinstance(show(qtbot, window, view=views.MEASURE).chart.panels[0].layers[0], Image)
    window.document.history.undo()
    assert row.values.text() == "0.1, 0.2, 0.4"
    change(window, {"runs": 10**6})
    assert "GB" in window.study.plan.size_note.text()


def test_a_cancelled_study_is_saved_opened_and_continued(
    qtbot, window, open_window, monkeypatch, tmp_path
):
    run(qtbot, window)
    change(window, {"model.hidden_units": 9, "runs": 5000})
    window.study_controls.run.trigger()
    qtbot.waitUntil(lambda: window.study_list.current.study.finished > 0, timeout=PATIENCE)
    window.study_controls.cancel.trigger()
    rest(qtbot, window)
    finished = window.study_list.current.study.finished
    assert 0 < finished < 10_000
    path = tmp_path / "both.forgetlab"
    monkeypatch.setattr(dialogs, "ask_file_to_save", lambda *_: path)
    monkeypatch.setattr(QMessageBox, "exec", lambda box: QMessageBox.StandardButton.Save)
    window.close()
    qtbot.waitUntil(window.isHidden, timeout=PATIENCE)
    assert [one.study.finished for one in load_result(path).studies] == [6, finished]

    reopened = open_window(path)
    assert reopened.modes.is_study
    assert (reopened.study_list.current.label, reopened.study_list.unsaved()) == (
        "Hidden units 9",
        [],
    )
    reopened.study_controls.resume.trigger()
    qtbot.waitUntil(lambda: reopened.study_list.current.study.finished > finished, timeout=PATIENCE)
    monkeypatch.setattr(QMessageBox, "exec", lambda box: QMessageBox.StandardButton.Discard)
    assert reopened.close()


def test_more_runs_join_their_study_and_studies_overlay(qtbot, window):
    run(qtbot, window)
    change(window, {"runs": 4})
    study = run(qtbot, window)
    whole = run_study(Study(study.experiment))
    assert study.values(1, CYCLES).tolist() == whole.values(1, CYCLES).tolist()
    change(window, {"seed": 2})
    run(qtbot, window)
    earlier = window.study.listing.list.item(1)
    earlier.setText("<b>Before</b>")
    earlier.setCheckState(Qt.CheckState.Checked)
    labels = [entry.label for entry in show(qtbot, window).entries]
    assert labels[::2] == ["<b>Before</b>: Plain", "Seed 2: Plain"]


def test_failed_runs_are_named(qtbot, window):
    sweep(qtbot, window, 0, "model.learning_rate", "0.2, 100000")
    study = run(qtbot, window)
    assert study.finished >= 6
    assert "model.learning_rate=100000 (seed 1)" in window.study.results.failures.text()


def test_everything_is_exported_beside_what_is_there(qtbot, window, monkeypatch, tmp_path):
    study = run(qtbot, window)
    monkeypatch.setattr(dialogs, "ask_folder", lambda *_: tmp_path)
    monkeypatch.setattr(folder, "standard_charts", lambda study: [])
    (tmp_path / "summary.csv").write_text("mine")
    window.exports.export_everything()
    rest(qtbot, window)
    out = tmp_path / dialogs.file_stem(study.experiment.name)
    assert pd.read_csv(out / "summary.csv")["mean"].notna().any()
    assert len(list((out / "figures").glob("*.pdf"))) == 1
    window.exports.copy_methods()
    assert (out / "methods.txt").read_text("utf-8").strip() == QGuiApplication.clipboard().text()
    assert (tmp_path / "summary.csv").read_text() == "mine"


def test_watchs_views_are_exported_together(qtbot, open_window, monkeypatch, tmp_path):
    window = open_window(watch__run=1)
    monkeypatch.setattr(dialogs, "ask_folder", lambda *_: tmp_path / "out")
    monkeypatch.setattr(
        "forgetlab_engine.views.watcher.VIEWS", {view: VIEWS[view] for view in window.watch.views}
    )
    window.exports.export_everything()
    settle(qtbot, window)
    assert load_result(tmp_path / "out" / "result.forgetlab").watch.run == 1
    assert len(list((tmp_path / "out" / "figures").glob("*.svg"))) == len(window.watch.views)


def test_the_report_is_opened_when_it_is_made(qtbot, window, monkeypatch, tmp_path):
    opened = []
    monkeypatch.setattr(dialogs, "ask_folder", lambda *_: tmp_path / "out")
    monkeypatch.setattr(reproduction, "reproduce", lambda folder, **_: folder / "report.html")
    monkeypatch.setattr(reproducing.QDesktopServices, "openUrl", lambda url: not opened.append(url))
    reproducing.reproduce_papers(window)
    settle(qtbot, window)
    assert [url.fileName() for url in opened] == ["report.html"]


def test_the_name_is_edited(qtbot, window):
    window.panel.presets.rename.click()
    dialog = window.findChild(NameDialog)
    dialog.name.setText("Mine")
    dialog.accept()
    assert window.document.experiment.name == window.panel.presets.box.currentText() == "Mine"


def test_a_study_with_no_chosen_figure_opens_on_forgetting(qtbot, open_window, tmp_path):
    (tmp_path / "mine.toml").write_text("runs = 2\n[protocol]\nkind = 'sequence'\n")
    window = open_window(tmp_path / "mine.toml", patterns__lists=[3, 3])
    window.modes.study_action.trigger()
    run(qtbot, window)
    shown = window.study.results.shown
    assert shown.chart.name == shown.choice.measure == "retention"
    assert "overlap" in shown.measures


def test_a_study_of_another_experiment_says_whose_it_is(qtbot, window):
    run(qtbot, window)
    origin = window.study.results.origin
    assert not origin.isVisible()
    window.files.open("french-unrelated")
    rest(qtbot, window)
    assert origin.isVisible() and "are of “French 1991" in origin.text()


def test_crowded_conditions_keep_some_names_readable(qtbot):
    ticks = tuple((at, f"Condition {at}") for at in range(40))
    panel = Panel("", x=Axis("", (-0.5, 39.5), ticks=ticks), y=Axis("Error", (0, 1)), layers=())
    canvas = ChartCanvas()
    qtbot.addWidget(canvas)
    canvas.resize(700, 300)
    canvas.show()
    canvas.show_chart(Chart("crowded", "Crowded", "", (panel,)))
    shown = canvas._panels[0]._axes[0]._tickLevels[0]
    assert len(shown) >= 5
    assert all(text.split() == ["Condition", str(at)] for at, text in shown)
