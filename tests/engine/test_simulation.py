from dataclasses import replace
from itertools import count

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from forgetlab_engine.errors import DivergenceError
from forgetlab_engine.experiment import Experiment
from forgetlab_engine.experiment.files import load_experiment
from forgetlab_engine.protocols.phases import Arrivals, Phase
from forgetlab_engine.rehearsal import Bout, Rehearsal
from forgetlab_engine.simulation import END, Intervention, Moment, Simulation, Stopped
from forgetlab_engine.simulation.segments import curve_steps
from forgetlab_engine.storage.paused import state_entry, state_from
from oracles.small import (
    RELEARNING,
    SEQUENCE,
    STREAM,
    all_weights,
    finished,
    readings_of,
    simulation_of,
)


class Sweep(Rehearsal):
    """Uses all that a scheme may: the random stream, a pool and pseudo-items."""

    def plan(self, new, memory, learner, random):
        made_up = random.random((3, learner.inputs.shape[1]), np.float32)
        return Bout(new, memory.seen, made_up, learner.model.respond(made_up), draws=2)


SETUPS = {
    "relearning": RELEARNING.base,
    "each": RELEARNING.changed({"protocol.probe": "each"}).base,
    "stream": STREAM.base,
    "sequence": SEQUENCE.base,
    "sweep": replace(STREAM.changed({"protocol.first_items": 20}).base, rehearsal=Sweep()),
}
steps, ticks = st.integers(0, 5) | st.integers(0, 70), st.integers(0, 3) | st.integers(0, 40)
moves = st.tuples(
    st.sampled_from(["on", "on", "next segment", "stop", "rewind", "reload"]), steps, ticks
)


@st.composite
def interventions(draw, setup):
    run, acts = Simulation(setup, 1, 1), []
    shape = setup.patterns.shape()
    for number in range(draw(st.integers(0, 3))):
        teach = {"cycles": draw(st.integers(1, 30)), "until_learned": draw(st.booleans())}
        drawn = {"inputs": [0.5] * shape.inputs, "targets": [1] * shape.outputs}
        deeds = [
            teach | {"teach": run.patterns.names[number]},
            teach | drawn | {"teach": f"drawn {number}"},
            {"change": {"model.learning_rate": 0.1 * (number + 1)}},
            {"change": {"model.sharpened_nodes": number, "model.momentum": 0.5}},
        ]
        phase = draw(st.sampled_from([phase.name for phase in run.phases]))
        when = {"phase": phase, "step": draw(st.none() | steps), "tick": draw(ticks)}
        acts.append(when | draw(st.sampled_from(deeds)))
    return tuple(map(Intervention.parse, acts))


def everything_in(simulation):
    return state_entry(simulation.snapshot())


@pytest.mark.parametrize("name", SETUPS)
@given(data=st.data(), run=st.integers(1, 50), path=st.lists(moves, min_size=3, max_size=14))
def test_however_a_run_is_advanced_its_numbers_are_the_same(name, data, run, path):
    acts = data.draw(interventions(SETUPS[name]))
    setup = replace(SETUPS[name], interventions=acts)
    straight, wandering = Simulation(setup, 1, run), Simulation(setup, 1, run)
    straight.run_until()
    past = [wandering.snapshot()]
    for move, step, tick in path:
        now = wandering.moment
        if move == "on":
            wandering.run_until(Moment(now.segment, now.step + step, tick))
        elif move == "next segment":
            wandering.run_until(Moment(now.segment + 1, step, tick))
        elif move == "stop":
            stop_after(wandering, step)
        elif move == "rewind":
            wandering.restore(past[step % len(past)])
        else:
            plain, wandering = everything_in(wandering), Simulation(setup, 1, run)
            wandering.restore(state_from(plain))
            assert wandering.moment == now
        wandering.track_means()
        wandering.last_item()
        past.append(wandering.snapshot())
    wandering.run_until()
    np.testing.assert_equal(everything_in(wandering), everything_in(straight))


def stop_after(simulation, polls):
    """Returns whether it stopped short of the end."""
    asked = count()
    simulation.should_stop = lambda: next(asked) >= polls
    try:
        simulation.run_until()
    except Stopped:
        return True
    finally:
        simulation.should_stop = lambda: False
    return False


def test_a_run_can_be_stopped_at_every_point_where_it_asks():
    experiment = RELEARNING.changed({"protocol.probe": "each", "curve_points": 3})
    expected = everything_in(finished(experiment))
    for polls in count():
        run = simulation_of(experiment)
        if not stop_after(run, polls):
            break
        run.run_until()
        np.testing.assert_equal(everything_in(run), expected)
    phases, probes = len(run.phases), 2 * len(run.phases[0].items)
    assert polls >= phases + probes


@pytest.mark.parametrize("name", ["relearning", "stream"])
def test_stepping_one_pattern_at_a_time_trains_one_and_changes_nothing(name):
    straight, stepped = Simulation(SETUPS[name], 1, 1), Simulation(SETUPS[name], 1, 1)
    straight.run_until()
    while not stepped.finished:
        before, now = stepped.state.updates, stepped.moment
        stepped.run_until(now._replace(tick=now.tick + 1))
        assert stepped.state.updates - before <= 1
    np.testing.assert_equal(everything_in(stepped), everything_in(straight))


@pytest.mark.parametrize("name", SETUPS)
@pytest.mark.parametrize("points", [2, 500])
def test_curve_points_change_no_result(name, points):
    results = []
    for setup in SETUPS[name], replace(SETUPS[name], curve_points=points):
        run = Simulation(setup, 1, 1)
        run.run_until()
        results.append([readings_of(run), run.state.items, run.state.updates, run.model.state])
    np.testing.assert_equal(*results)


@given(limit=st.integers(1, 3000), points=st.integers(2, 400), evenly=st.booleans())
def test_curve_steps_rise_from_zero_to_the_cap(limit, points, evenly):
    phase = (Arrivals if evenly else Phase)("", "", "", np.arange(limit), limit, None)
    found = curve_steps(phase, points)
    assert (found[0], found[-1], len(found)) == (0, limit, min(points, limit + 1))
    assert (np.diff(found) > 0).all()


def test_a_curve_holds_what_a_paused_run_shows():
    whole, paused = finished(STREAM), simulation_of(STREAM)
    for point, step in enumerate(curve_steps(whole.phases[1], STREAM.curve_points)):
        paused.run_until(Moment(1, step))
        means = [[of[t.items].mean() for t in paused.plan.tracks] for of in paused.scores()[:3]]
        np.testing.assert_allclose(whole.state.curves["stream"][point], means)


def test_an_intervention_changes_only_what_follows_it():
    act = {"phase": "overtrain", "step": 3, "teach": "x", "inputs": [1] * 5, "targets": [0, 1, 0]}
    plain, handled = finished(RELEARNING), finished(RELEARNING.changed({"interventions": [act]}))
    np.testing.assert_equal(handled.state.items["learn"][:, :-1], plain.state.items["learn"])
    assert handled.state.items["hand1"][0, -1] < handled.state.items["learn"][0, -1]
    assert readings_of(handled)["overlap"] != readings_of(plain)["overlap"]


def test_a_drawn_item_is_no_rival_for_the_best_match():
    # An untrained network's outputs are nearer to this target than to any real one.
    act = {"phase": "relearn", "teach": "x", "inputs": [1] * 5, "targets": [0.5] * 3}
    matched = RELEARNING.changed({"scoring.rule": "best-match"})
    plain = simulation_of(matched).scores().correct
    assert plain.any()
    drawn = simulation_of(matched.changed({"interventions": [act]})).scores().correct
    assert drawn.tolist() == [*plain, 1]


def test_a_change_of_setting_takes_effect_at_its_moment():
    act = {"phase": "learn", "step": 4, "tick": 2}
    act["change"] = {"model.learning_rate": 0, "model.momentum": 0}
    frozen, paused = (
        finished(RELEARNING.changed({"interventions": [act]})),
        simulation_of(RELEARNING),
    )
    paused.run_until(Moment(0, 4, 2))
    np.testing.assert_equal(frozen.model.weights(), paused.model.weights())


@pytest.mark.parametrize("preset", ["french-1991", "gray-wiles-1996"])
def test_conditions_share_patterns_and_weights_run_for_run(preset):
    def start(variant, seed, run):
        simulation = Simulation(variant.setup, seed, run)
        patterns = simulation.patterns
        drawn = np.hstack([patterns.inputs, patterns.targets])[simulation.plan.order]
        return drawn.tobytes(), all_weights(simulation.model).tobytes()

    variants = load_experiment(preset).variants
    assert len({start(variant, 1, 1) for variant in variants}) == 1
    others = [start(variants[0], seed, run) for seed in (1, 2) for run in (1, 2)]
    assert [len(set(part)) for part in zip(*others, strict=True)] == [4, 4]


def test_a_diverging_network_says_what_to_lower():
    with pytest.raises(DivergenceError, match=r"diverged.*learning rate \(now 100000\)"):
        simulation_of(RELEARNING.changed({"model.learning_rate": 1e5})).run_until(END)


def test_a_trial_asks_for_one_answer_however_many_items_there_are():
    trials = {"kind": "categories", "blocks": 1, "repeats": 1}
    table = {"patterns": {"lists": [200]}, "protocol": trials, "curve_points": 2}
    run, answered = simulation_of(Experiment.parse(table)), []
    assert [run.error_of(item) for item in range(200)] == run.scores().error.tolist()

    def counting(inputs, respond=run.model.respond):
        answered.append(len(inputs))
        return respond(inputs)

    run.model.respond = counting
    run.run_until()
    assert sum(answered) <= 3 * 200
