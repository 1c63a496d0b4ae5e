"""The figure editor, data on a curve and fitting, in the window."""

import numpy as np
import pytest
from scipy.stats import binom

import forgetlab
from forgetlab.window.study.data_dialog import DataDialog
from forgetlab.window.study.fit_dialog import FitDialog
from forgetlab_engine.charts.chart import Points
from forgetlab_engine.results.declared_charts import declared_chart
from forgetlab_engine.study.statistics import median_estimate
from window_driving import PATIENCE, messages, play_to_the_end, settle

UNITS, RATE = "model.hidden_units", "model.learning_rate"


def pick(box, value):
    box.show_value(value)
    box.activated.emit(box.currentIndex())


def test_the_editor_changes_the_figure_that_the_experiment_declares(qtbot, open_window):
    window = open_window("first-look", runs=6, sweep={UNITS: [8, 16, 32], RATE: [0.1, 0.4]})
    window.modes.study_action.trigger()
    window.study_controls.run.trigger()
    results, editor = window.study.results, window.study.editor
    qtbot.waitUntil(lambda: not window.study_list.running and bool(results.shown), timeout=PATIENCE)
    results.edit_figure.click()
    for key, value in ("measure", "savings"), ("panels", RATE), ("statistic", "median"):
        pick(editor.boxes[key], value)
    qtbot.keyClicks(editor.texts["y_label"], "$Saved")
    qtbot.waitUntil(lambda: results.shown.chart.panels[0].y.label == "$Saved")
    left, right = results.shown.chart.panels
    assert (left.title, right.title) == ("A  Learning rate: 0.1", "B  Learning rate: 0.4")
    assert left.y == right.y
    again = forgetlab.run(window.document.experiment)
    chart = declared_chart(again.study, again.experiment.figures[-1])
    medians = [again.median("savings", "plain", {UNITS: n, RATE: 0.4}) for n in (8, 16, 32)]
    for panel in right, chart.panels[1]:
        drawn = next(one for one in panel.layers if isinstance(one, Points) and one.low is not None)
        assert drawn.y == pytest.approx(medians)
    pick(editor.boxes["kind"], "heatmap")
    pick(editor.boxes["across"], RATE)
    qtbot.waitUntil(lambda: results.shown.chart.panels[0].y.label == "Hidden units")
    assert window.study_list.unsaved() and not messages(window)


@pytest.mark.parametrize("count", [6, 9, 40, 1500])
def test_a_medians_interval_is_the_sign_tests(count):
    _, low, high, _ = median_estimate(np.arange(1.0, count + 1))
    assert binom.cdf(low - 1, count, 0.5) <= 0.025 < binom.cdf(low, count, 0.5)
    assert high == count + 1 - low


def test_dropped_data_are_drawn_and_fitted(qtbot, open_window, tmp_path):
    window = open_window("first-look", runs=3)
    (tmp_path / "people.csv").write_text("x,y,error\n10,0.9,0.1\n40,0.7,0.1\n70,0.3,0.1\n")
    window.importer.take_files([tmp_path / "people.csv"])
    dialog = window.findChild(DataDialog)
    pick(dialog.boxes["phase"], "phase_2")
    dialog.accept()
    play_to_the_end(qtbot, window)
    drawn = next(one for one in window.watch.charts()[1].legend() if one.label == "people")
    assert drawn.high == pytest.approx([1, 0.8, 0.4])
    window.data_tools.fit.trigger()
    fitting = window.findChild(FitDialog)
    pick(fitting.rows[0][0], RATE)
    fitting.start.click()
    qtbot.waitUntil(fitting.use.isEnabled, timeout=PATIENCE)
    assert "95% interval" in fitting.status.text()
    fitting.use.click()
    settle(qtbot, window)
    plain, rehearsal = (
        one.setup.model.learning_rate for one in window.document.experiment.variants
    )
    assert (plain, rehearsal) == (fitting.found.settings[0].value, 0.15)
