"""A watched run, moved about in any way, is the run that a study makes."""

from functools import cache

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from forgetlab_engine.errors import DivergenceError
from forgetlab_engine.experiment.files import from_toml, load_experiment
from forgetlab_engine.playback import spread
from forgetlab_engine.playback.playback import Playback
from forgetlab_engine.simulation import END, START, Simulation
from forgetlab_engine.storage.archive import SavedResult, load_result, save_result
from forgetlab_engine.study import Records, Study, run_study
from forgetlab_engine.views.watcher import Watcher
from oracles.small import to_toml

SHORT = {"protocol.max_epochs": 150, "watch.run": 3, "runs": 3}
FRENCH = (
    load_experiment("french-1991")
    .only(["k0", "k2"])
    .changed(
        SHORT
        | {
            "protocol.overtraining": 20,
            "protocol.new_overtraining": 10,
            "protocol.max_relearning": 60,
        }
    )
)
STREAM = (
    load_experiment("gray-wiles-1996")
    .only(["recency-8", "error-8"])
    .changed(
        SHORT | {"patterns.onsets": 2, "patterns.codas": 2, "conditions.error-8.rehearsal.size": 5}
    )
)
BY_HAND = FRENCH.changed(
    {
        "interventions": [
            {"phase": "learn", "step": 7, "tick": 3, "teach": "B1", "cycles": 5},
            {"phase": "overtrain", "change": {"model.learning_rate": 0.05}},
            {"phase": "relearn", "teach": "A2", "until_learned": True},
        ]
    }
)
UNLIKE_PHASES = FRENCH.changed({"conditions.k0.protocol.overtraining": 0})
EXPERIMENTS = {"french": FRENCH, "stream": STREAM, "by hand": BY_HAND, "unlike": UNLIKE_PHASES}
every_experiment = pytest.mark.parametrize("experiment", EXPERIMENTS.values(), ids=EXPERIMENTS)
moves = st.lists(st.floats(0, 1) | st.sampled_from(["pattern", "epoch", "phase"]), max_size=8)


def move(playback, how):
    if isinstance(how, str):
        playback.go_to(playback.next_moment(how))
    else:
        playback.go_to(playback.axis.moment_at(how * playback.axis.length))


@cache
def undisturbed(toml):
    """The experiment's study, and its third run played straight through."""
    experiment = from_toml(toml)
    straight = Playback(experiment, 3)
    straight.go_to(END)
    return run_study(Study(experiment), workers=1), straight


def assert_matches_study(playback):
    playback.go_to(END)
    study, _ = undisturbed(to_toml(playback.experiment))
    for number, watched in enumerate(playback.runs):
        expected = study.records(number).select([playback.run_number - 1]).arrays()
        for name, array in Records.of(watched.run).arrays().items():
            np.testing.assert_array_equal(array, expected[name], err_msg=name)


@every_experiment
@settings(max_examples=8)
@given(moves)
def test_moving_about_changes_neither_results_nor_history(experiment, hows):
    playback, (_, straight) = Playback(experiment, 3), undisturbed(to_toml(experiment))
    for how in hows:
        move(playback, how)
    assert_matches_study(playback)
    for watched, other in zip(playback.runs, straight.runs, strict=True):
        np.testing.assert_equal(watched.history, other.history)


@pytest.mark.parametrize("experiment", [FRENCH, STREAM, BY_HAND])
@settings(max_examples=10)
@given(st.floats(0, 1))
def test_rewinding_gives_the_weights_of_that_moment(experiment, share):
    playback = Playback(experiment, 3)
    playback.go_to(END)
    move(playback, share)
    for watched in playback.runs:
        fresh = Simulation(watched.run.setup, experiment.seed, 3)
        fresh.run_until(playback.moment)
        np.testing.assert_equal(watched.run.model.state, fresh.model.state)


@every_experiment
def test_a_paused_run_is_saved_restored_and_continued_exactly(experiment, tmp_path):
    playback = Playback(experiment, 3)
    for how in 0.45, "epoch", "pattern", "pattern":
        move(playback, how)
    save_result(SavedResult(experiment, None, playback.paused()), tmp_path / "paused.forgetlab")
    saved, watcher = load_result(tmp_path / "paused.forgetlab"), Watcher()
    watcher.load(saved.experiment, paused=saved.watch)
    assert watcher.playback.moment == playback.moment
    assert_matches_study(watcher.playback)


def test_steps_are_one_pattern_one_epoch_and_one_phase():
    playback = Playback(FRENCH, 3)
    trained = []
    for how in "pattern", "pattern", "epoch", "epoch":
        move(playback, how)
        trained.append({watched.run.state.updates for watched in playback.runs})
    assert trained == [{1}, {2}, {11}, {22}]
    move(playback, "phase")
    assert all(list(watched.run.state.items) == ["learn"] for watched in playback.runs)


@every_experiment
def test_every_step_moves_on(experiment):
    playback = Playback(experiment, 3)
    for size in "pattern", "epoch", "phase":
        for share in np.linspace(0, 0.99, 12):
            move(playback, share)
            before = playback.moment
            move(playback, size)
            assert playback.moment > before or playback.finished


def test_conditions_start_from_the_same_weights():
    plain, sharpened = (watched.run.model.weights() for watched in Playback(FRENCH, 3).runs)
    np.testing.assert_equal(plain, sharpened)


def test_a_short_phase_is_at_least_half_as_wide_as_a_long_one():
    widths = [slot.right - slot.left for slot in Playback(FRENCH, 1).axis.stretches]
    assert min(widths) >= max(widths) / 2


@every_experiment
@settings(max_examples=10)
@given(st.floats(0, 1))
def test_the_axis_keeps_moments_in_order(experiment, share):
    axis = Playback(experiment, 3).axis
    x = share * axis.length
    assert axis.x_of(axis.moment_at(x)) <= x + 1e-6
    assert axis.moment_at(x) <= axis.moment_at(x + 0.01)


def test_the_typical_run_is_the_median_of_those_that_learned():
    experiment = FRENCH.only(["k0"]).changed({"watch.typical_by": ["overlap"]})
    sample = spread.other_runs(experiment, lambda: False)
    overlaps = sample.values(0, "overlap")
    learned = sample.values(0, "old_capped") + sample.values(0, "new_capped") == 0
    middle = np.sort(overlaps[learned])[(learned.sum() - 1) // 2 : learned.sum() // 2 + 1]
    assert overlaps[spread.typical_run(sample) - 1] in middle


def test_a_diverging_run_stops_at_a_healthy_moment():
    watcher = Watcher()
    watcher.load(FRENCH.changed({"model.learning_rate": 1e5}))
    watcher.step("phase")
    with pytest.raises(DivergenceError, match="Lower the learning rate"):
        watcher.frame([])
    assert START <= watcher.frame(["curves"]).moment < watcher.playback.axis.end


def test_no_step_is_lost_while_an_earlier_one_is_under_way(monkeypatch):
    monkeypatch.setattr("forgetlab_engine.views.watcher._SECONDS_PER_FRAME", 0)
    watcher = Watcher()
    watcher.load(FRENCH)
    for size in "phase", "phase", "epoch", "pattern":
        watcher.step(size)
    assert watcher.frame([]).busy
    while watcher.frame([]).busy:
        pass
    assert watcher.playback.moment == (2, 2, 0)
