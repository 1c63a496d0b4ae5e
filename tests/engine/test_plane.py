"""Points on a plane, and the views that look inside ALCOVE and an SDM."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from forgetlab_engine.charts.chart import Band, Image, Line, Points
from forgetlab_engine.charts.figures import FigureStyle, figure_png
from forgetlab_engine.charts.picking import pick
from forgetlab_engine.errors import SettingError
from forgetlab_engine.experiment import Experiment
from forgetlab_engine.models.sdm import SparseDistributedMemory
from forgetlab_engine.patterns.plane import Plane
from forgetlab_engine.randomness import ANY_RUN
from forgetlab_engine.storage.archive import open_target
from forgetlab_engine.study import Study
from forgetlab_engine.study.runner import run_study
from forgetlab_engine.views.watcher import Watcher

PIXEL = 0.004, 0.004


def preset(name="plane", **changes):
    changes = {key.replace("__", "."): value for key, value in changes.items()}
    return open_target(name).experiment.changed({"watch.run": 1} | changes)


def finished(experiment, view):
    watcher = Watcher()
    watcher.load(experiment)
    watcher.playback.go_to(watcher.playback.axis.end)
    return watcher.playback.runs, watcher.frame([view]).charts[view]


def layer(panel, kind, label=""):
    return next(one for one in panel.layers if isinstance(one, kind) and one.label == label)


def test_task_b_undoes_task_a_unless_it_is_rehearsed_or_stored_locally():
    study = run_study(Study(preset(runs=8)), workers=1)
    plain, rehearsal, _, alcove, sdm = (study.values(n, "retention").mean() for n in range(5))
    assert plain <= 0.6 and min(rehearsal, alcove, sdm) >= 0.9


def test_the_boundary_lies_where_the_network_is_undecided():
    runs, chart = finished(preset(), "plane")
    for watched, panel in zip(runs, chart.panels, strict=True):
        line = layer(panel, Line, "Boundary")
        places = np.c_[line.x, line.y][np.isfinite(line.x)]
        purple, green = watched.run.model.respond(places).T
        assert len(places) > 20 and abs(purple - green).max() < 0.05
    wrong = [len(panel.layers[-1].x) for panel in chart.panels]
    assert wrong == [sum(watched.run.scores().correct == 0) for watched in runs]


def test_a_pick_offers_edits_that_the_experiment_takes():
    experiment = preset()
    (panel, _), first = finished(experiment, "plane")[1].panels, experiment.patterns.points[0]
    found = pick(panel, first.x, first.y, PIXEL)
    moved = experiment.changed(found.drag(3, -0.25).change).patterns.points
    assert (moved[0].x, moved[0].y, moved[1:]) == (1, -0.25, experiment.patterns.points[1:])
    flipped, given_away, removed = (experiment.changed(o.change).patterns for o in found.offers)
    assert (flipped.points[0].colour, given_away.points[0].task) == ("green", "B")
    assert removed.points == experiment.patterns.points[1:]
    added = experiment.changed(pick(panel, 0, -0.9, PIXEL).offers[-1].change)
    assert str(added.patterns.points[-1]) == "task B green at (0, -0.9)"
    assert Experiment.parse(added.as_table()) == added


@pytest.mark.parametrize("view", ["plane", "fields", "votes"])
def test_views_rewind_export_and_say_when_they_do_not_apply(view):
    watcher, tables = Watcher(), []
    watcher.load(preset(watch__conditions=["plain", "alcove", "sdm"]))
    for share in 0.7, 1, 0, 0.7:
        watcher.seek(share * watcher.playback.axis.length)
        while (frame := watcher.frame([view], 3)).busy:
            pass
        tables.append(list(frame.charts[view].table().rows))
    np.testing.assert_equal(tables[0], tables[-1])
    assert tables[0] != tables[2] and figure_png(frame.charts[view], FigureStyle(dpi=50))
    watcher.load(Experiment())
    other = watcher.frame([view]).charts[view]
    assert not other.panels and other.caption.startswith("This view")


def test_a_task_cannot_be_emptied():
    with pytest.raises(SettingError, match="task B needs at least one point"):
        preset(patterns__points=[{"task": "A"}])


def test_a_table_on_other_scales_is_drawn_in_its_own_units(tmp_path):
    rows = [(39, 3700, "Adelie"), (47, 5100, "Gentoo"), (50, 3600, "Chinstrap")]
    lines = [f"{a + n / 2},{b + 40 * n},{name}" for a, b, name in rows for n in range(4)]
    (path := tmp_path / "birds.csv").write_text("\n".join(["bill,mass,species", *lines]))
    patterns = {"files": str(path), "inputs": "bill,mass", "targets": "species"}
    experiment = Experiment.parse({"patterns": patterns, "protocol": {"kind": "sequence"}})
    (panel,) = finished(experiment, "plane")[1].panels
    for bill, mass, name in rows:
        found = pick(panel, bill + 0.2, mass + 60, (0.001, 0.1))
        assert found.note.endswith(f"the answer is {name}.") and not found.offers


@given(st.lists(st.integers(0, 32), min_size=4, max_size=4))
def test_addresses_differ_by_the_city_block_distance(steps):
    memory = SparseDistributedMemory(input_bits=32, locations=10).build(
        Plane().build(ANY_RUN), ANY_RUN
    )
    places = np.reshape(steps, (2, 2))
    one, other = memory.cues(places / 32)
    assert np.sum(one != other) == abs(places[0] - places[1]).sum()


def test_votes_are_the_sums_of_the_active_counters():
    (watched,), chart = finished(preset("sdm-capacity", patterns__lists=[800]), "votes")
    memory, row = watched.run.model, watched.run.learner.inputs[:1]
    sums = memory.counters[memory.active_locations(row)[0]].sum(axis=0)
    shown = layer(chart.panels[2], Image, "Relative vote").values.ravel()
    assert shown == pytest.approx(sums / abs(sums).max())
    wrong = memory.respond(row)[0] != watched.patterns.targets[0]
    assert len(layer(chart.panels[3], Points, "Wrong bit").x) == wrong.sum()


@pytest.mark.parametrize("metric", ["city-block", "euclidean"])
def test_a_node_is_half_active_at_the_edge_of_its_field(metric):
    experiment = preset(watch__conditions=["alcove"]).changed(
        {"conditions.alcove.model.metric": metric, "conditions.alcove.model.fall_off": "gaussian"}
    )
    (watched,), chart = finished(experiment, "fields")
    model, field = watched.run.model, layer(chart.panels[0], Band, "Field, to half activation")
    edge = np.c_[field.x - field.x.mean(), (field.high - field.low) / 2]
    inputs = model.places[0] + edge / model.state["attention"] ** (1 / model.metric)
    assert model.codes(inputs)[:, 0] == pytest.approx(0.5)
