import numpy as np
import pytest

from forgetlab_engine.charts.chart import Line, Rule
from forgetlab_engine.errors import SettingError
from forgetlab_engine.experiment import Experiment
from forgetlab_engine.experiment.files import load_experiment
from forgetlab_engine.measures.scoring import CURVE_KINDS
from forgetlab_engine.results.study_charts import declared_charts, standard_charts
from forgetlab_engine.study import Study, run_study
from forgetlab_engine.study.runner import run_batch
from forgetlab_resources import presets

NODES = "model.sharpened_nodes"


def studied(preset, only, **changes):
    experiment = load_experiment(preset).only(only).changed({"runs": 3, **changes})
    return run_study(Study(experiment))


def lines(chart):
    return [layer for layer in chart.panels[0].layers if isinstance(layer, Line)]


@pytest.mark.parametrize("name", presets())
def test_every_preset_runs_and_learns_in_the_conditions_that_watch_shows(name):
    experiment = load_experiment(name)
    assert experiment.description
    if experiment.patterns.missing_key:
        pytest.skip("It needs files, which test_batches.py makes.")
    for variant in experiment.watched():
        if variant.setup.model.bytes_needed(variant.setup.patterns.shape()) > 500e6:
            pytest.skip("Too large for the test suite.")
        batch = run_batch(variant.setup, experiment.seed, [1])
        assert not batch.failures
        taken = {measure.name for measure in batch.records.layout.measures}
        assert set(experiment.watch.typical_by) <= taken
        # Watch ignores the sweep, so a swept setting needs a sound value of its own.
        best = batch.records.curves[0, :, CURVE_KINDS.index("accuracy"), 0].max()
        # That one is there to be seen not learning.
        is_literal = (name, variant.condition) == ("french-readings", "literal")
        assert best < 0.3 if is_literal else best > 0.7


def test_the_papers_figure_comes_first_with_its_curve_beside_ours():
    study = studied("french-1991", ["k0", "k2", "k7"])
    chart = standard_charts(study)[0]
    ours, paper = lines(chart)
    assert (chart.name, ours.x.tolist()) == ("figure-1a", [0, 2, 7])
    assert ours.y == pytest.approx([study.values(n, "relearn_cycles").mean() for n in range(3)])
    assert (paper.x.tolist(), paper.y.tolist()) == ([0, 2], [330, 53])


def test_a_sweep_that_the_figure_does_not_know_adds_lines():
    study = studied("french-1991", ["k0", "k2"], sweep={"model.hidden_units": [4, 6]})
    labels = [line.label for line in lines(declared_charts(study)[0])]
    assert labels == ["Hidden units: 4", "Hidden units: 6"]


def test_the_spread_has_a_line_for_each_set_and_their_mean():
    study = studied("french-pattern-sets", ["k0", "k2"], sweep={"patterns.set_number": [1, 2]})
    first, second, mean, _ = lines(declared_charts(study)[0])
    assert first.y == pytest.approx([study.values(n, "relearn_cycles").mean() for n in (0, 2)])
    assert mean.y == pytest.approx((first.y + second.y) / 2)


def test_figures_that_no_longer_fit_are_left_out():
    study = studied("french-1991", ["k7"], **{"protocol.kind": "sequence"})
    assert [chart.name for chart in declared_charts(study)] == ["figure-1b"]
    assert declared_charts(Study(study.experiment)) == []


def test_curves_show_the_chosen_tracks_and_the_reference():
    figure = {"name": "a", "kind": "curves", "tracks": ["old"], "reference": 0.52}
    (chart,) = declared_charts(studied("french-1991", ["k0"], figures=[figure]))
    assert [line.label for line in lines(chart)] == ["Old items"]
    assert [one.position for one in chart.legend() if isinstance(one, Rule)] == [0.52]


def test_retention_by_group_adds_up_to_retention():
    study = studied("gray-wiles-a-b", ["quasi-regular"], sweep={})
    records = study.records(0)
    share = ((records.lists == 0) & (records.groups == 1)).sum(axis=1) / 50
    regular, irregular = (study.values(0, f"retention_{g}") for g in ("regular", "irregular"))
    expected = (1 - share) * regular + share * np.nan_to_num(irregular)
    assert study.values(0, "retention") == pytest.approx(expected)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"name": "../up"}, "figures.name"),
        ({"kind": "pie"}, "figures.kind"),
        ({"across": ""}, "figures.across: is needed"),
        ({"across": "model.sharpend_nodes"}, NODES),
        ({"kind": "relation"}, "takes 2, not 1"),
    ],
)
def test_a_bad_figure_is_refused(changes, message):
    figure = {"name": "a", "kind": "lines", "measures": ["overlap"], "across": NODES}
    with pytest.raises(SettingError, match=message):
        Experiment.parse({"figures": [figure | changes]})
