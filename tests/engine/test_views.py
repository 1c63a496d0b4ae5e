"""The views of a watched run."""

import numpy as np
import pytest

from forgetlab_engine.charts.chart import Bars, Image, Line, Links, Points, Span, Text
from forgetlab_engine.charts.figures import FigureStyle, figure_png
from forgetlab_engine.charts.picking import Pick, pick
from forgetlab_engine.errors import SettingError
from forgetlab_engine.experiment import Experiment
from forgetlab_engine.experiment.files import from_toml, load_experiment
from forgetlab_engine.simulation import END, Moment, Simulation
from forgetlab_engine.views import VIEWS, check_views
from forgetlab_engine.views.watcher import Watcher
from forgetlab_resources import presets
from oracles.small import GENERAL_VIEWS, to_toml

FRENCH = load_experiment("french-1991").changed({"watch.run": 2})
STREAM = load_experiment("gray-wiles-1996").changed({"watch.run": 2})
DRAWN = {"phase": "overtrain", "teach": "mine", "inputs": [1] * 8, "targets": [0] * 8}
EXPERIMENTS = {
    "french": FRENCH,
    "stream": STREAM.changed({"watch.conditions": ["recency-8", "error-50"]}),
    "all conditions": FRENCH.changed({"watch.conditions": list(FRENCH.conditions)}),
    "by hand": FRENCH.changed(
        {"interventions": [DRAWN, {"phase": "learn", "step": 0, "change": {"model.momentum": 0}}]}
    ),
    "one item": FRENCH.only(["k0"]).changed({"protocol.kind": "sequence", "patterns.lists": [1]}),
    "unseen": FRENCH.changed(
        {"protocol.kind": "sequence", "patterns.kind": "syllables", "patterns.lists": [9, 9, 9]}
    ),
    "wide": FRENCH.changed(
        {
            "patterns.inputs": 784,
            "patterns.outputs": 10,
            "model.hidden_units": 100,
            "protocol.max_epochs": 5,
            "protocol.overtraining": 0,
        }
    ),
}


def watching(experiment, share=0.0):
    watcher = Watcher()
    watcher.load(experiment)
    return seek(watcher, share)


def seek(watcher, share):
    watcher.seek(share * watcher.playback.axis.length)
    while watcher.frame([]).busy:
        pass
    return watcher


def chart_of(watcher, view, selected=None):
    return watcher.frame([view], selected).charts[view]


def layers(panel, kind):
    return [layer for layer in panel.layers if isinstance(layer, kind)]


def contents(chart):
    return [(panel.title, [vars(layer) for layer in panel.layers]) for panel in chart.panels]


@pytest.mark.parametrize("experiment", EXPERIMENTS.values(), ids=EXPERIMENTS)
def test_every_view_has_labels_and_numbers_before_during_and_after(experiment):
    watcher = watching(experiment)
    for share in 0, 0.55, 1:
        frame = seek(watcher, share).frame(GENERAL_VIEWS, selected=0)
        assert frame.narration.story
        for chart in frame.charts.values():
            assert chart.title and chart.caption and chart.panels
            is_named = not share or chart.cards or layers(chart.panels[0], Text)
            assert is_named or chart.legend() or chart.color_bars()
            columns, rows = chart.table()
            assert all(len(row) == len(columns) for row, _ in zip(rows, range(50), strict=False))


@pytest.mark.parametrize("experiment", [FRENCH, STREAM])
def test_after_rewinding_every_view_is_exactly_as_it_was(experiment):
    watcher = watching(experiment, 0.47)
    then = watcher.frame(VIEWS, selected=3)
    now = seek(seek(watcher, 1), 0.47).frame(VIEWS, selected=3)
    assert now.narration == then.narration
    for view in VIEWS:
        np.testing.assert_equal(contents(now.charts[view]), contents(then.charts[view]), view)


def test_every_view_can_be_drawn_to_a_file():
    for chart in watching(FRENCH, 0.5).frame(VIEWS, selected=3).charts.values():
        assert figure_png(chart, FigureStyle(dpi=50)).startswith(b"\x89PNG")


def test_curves_end_at_the_runs_own_errors():
    watcher = watching(FRENCH, 1)
    run = Simulation(FRENCH.watched()[1].setup, FRENCH.seed, 2)
    run.run_until(END)
    gaps = abs(run.model.respond(run.learner.inputs) - run.patterns.targets).max(axis=1)
    old, new, *_ = layers(chart_of(watcher, "error").panels[1], Line)
    assert [line.y[~np.isnan(line.y)][-1] for line in (old, new)] == pytest.approx(
        (gaps[:11].mean(), gaps[11])
    )


def test_weight_changes_count_from_the_mark():
    watcher = watching(FRENCH, 0.1)
    watcher.toggle_mark()
    before = watcher.playback.runs[0].run.model.weights()[0].copy()
    assert not any(len(links.x) for links in layers(chart_of(watcher, "changes").panels[0], Links))
    after = seek(watcher, 0.5).playback.runs[0].run.model.weights()[0]
    rows = [row for row in chart_of(watcher, "changes").table().rows if row[:2] == ("k0", 1)]
    np.testing.assert_array_equal([row[-1] for row in rows], (after - before).ravel())


def test_the_most_active_units_are_marked_as_sharpened():
    watcher = watching(FRENCH, 0.3)
    panels = chart_of(watcher, "network", selected=4).panels
    plain, (sharpened,) = ([p for p in layers(panel, Points) if p.hollow] for panel in panels)
    code = watcher.playback.runs[1].run.codes(np.array([4]))[0]
    assert not plain
    assert set((sharpened.y * 8).astype(int)) == set(code.argsort()[-2:])


def test_a_click_on_a_row_picks_its_item():
    watcher = watching(FRENCH, 0.3)
    panel = chart_of(watcher, "codes").panels[0]
    y = watcher.playback.runs[0].blocks[0].centres()[6]
    activation = watcher.playback.runs[0].run.codes(np.array([6]))[0, 2]
    assert pick(panel, 3, y, (0.01, 0.01)) == Pick(item=6, value=activation)


def test_an_exception_not_yet_taught_is_said_with_the_wrong_vowel():
    watcher = watching(STREAM)
    watcher.playback.go_to(Moment(1))
    run = watcher.playback.runs[0].run
    later = run.plan.phases[1].items
    item = int(later[run.patterns.in_group("irregular")[later]][0])
    chart = chart_of(watcher, "item", item)
    vowel = run.patterns.names[item][1]
    assert chart.panels[0].title.partition(", not ")[2].split()[1:3] == ["long", vowel]
    codes = run.codes(np.arange(216))
    overlaps = np.minimum(codes, codes[item]).mean(axis=1)
    overlaps[item] = 0
    assert layers(chart.panels[3], Bars)[0].items[0] == overlaps.argmax()


def test_the_batch_view_says_what_left_and_why():
    watcher = watching(STREAM, 1)
    recency, error = chart_of(watcher, "batch").panels
    assert recency.title.endswith("it was the oldest") and error.title.endswith("best learned")
    for panel, watched in zip((recency, error), watcher.playback.runs, strict=True):
        held = watched.run.patterns.in_group("irregular")[watched.run.memory.batch].sum()
        assert layers(panel, Span)[0].title == f"In the batch: 108, with {held} exceptions"


def test_the_map_is_steady_and_keeps_near_codes_near():
    watcher = watching(STREAM.changed({"patterns.exception_share": 0}), 0.6)

    def places():
        return np.array([row[2:] for row in chart_of(watcher, "map").table().rows][:216])

    before = places()
    watcher.step("pattern")
    assert abs(places() - before).max() < 0.1
    watched = watcher.playback.runs[0]
    codes = watched.run.codes(
        np.concatenate([watched.followed[block.rows] for block in watched.blocks])
    )
    left, sizes, _ = np.linalg.svd(codes - codes.mean(axis=0), full_matrices=False)
    layouts = codes, places(), (left * sizes)[:, :2]
    apart = [np.linalg.norm(at[:, None] - at, axis=2).ravel() for at in layouts]
    _, ours, principal_components = np.corrcoef(apart)[0]
    assert ours > 0.85 * principal_components


def test_taught_exceptions_move_away_on_the_map():
    watcher = watching(STREAM)
    run = watcher.playback.runs[0].run
    odd, first = run.patterns.in_group("irregular"), run.patterns.mask(run.plan.phases[0].items)

    def heights():
        by_name = {row[1]: row[3] for row in chart_of(watcher, "map").table().rows}
        return np.array([by_name[name] for name in run.patterns.names])

    assert abs(heights()).max() < 0.5
    watcher.playback.go_to(Moment(1))
    assert heights()[odd & first].mean() > np.quantile(heights()[~odd], 0.95) + 1


def test_a_wide_network_stays_readable():
    panel = chart_of(watching(EXPERIMENTS["wide"], 0.2), "network").panels[0]
    assert sum(len(links.x) for links in layers(panel, Links)) <= 160
    assert [len(strip.values) for strip in layers(panel, Image)] == [784, 100, 0, 0]


def test_an_experiment_names_up_to_three_known_views():
    chosen = FRENCH.changed({"watch.views": [" Batch", "map"]})
    assert from_toml(to_toml(chosen)).watch.views == ("batch", "map")
    assert FRENCH.changed({"watch.views": ["pictures"]}).watch.views == ("answers",)
    with pytest.raises(SettingError, match=r"watch\.views: must have at most 3"):
        FRENCH.changed({"watch.views": list(VIEWS)[:4]})
    with pytest.raises(SettingError, match=r"watch\.views: .* Did you mean 'answers'"):
        watching(FRENCH.changed({"watch.views": ["answer"]}))
    for name in presets():
        check_views(name, load_experiment(name).watch.views)


def test_captions_say_once_how_activations_were_scaled():
    views = ["codes", "network", "item", "map", "matrix", "profiles"]
    watcher = watching(FRENCH.changed({"conditions.k0.model.activation": "tanh"}))
    for chart in watcher.frame(views, selected=0).charts.values():
        assert chart.caption.endswith(". A tanh unit's activation a is shown as (1 + a) / 2.")


def test_an_item_with_no_answer_is_not_given_the_first_word():
    table = Experiment.parse({"patterns": {"kind": "six-types"}, "model": {"kind": "lookup"}})
    rows = chart_of(watching(table), "answers").table().rows
    assert {(answer, correct) for _, _, answer, correct in rows} == {("", 0)}
