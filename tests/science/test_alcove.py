"""ALCOVE against catlearn, against people, and against French's claims for it."""

import json

import numpy as np
import pandas as pd
import pytest

import forgetlab
from forgetlab_engine.errors import DivergenceError
from forgetlab_engine.models.alcove import Alcove, AlcoveNetwork
from forgetlab_engine.patterns import Slot
from forgetlab_engine.patterns.six_types import SixTypes
from forgetlab_engine.randomness import Streams
from oracles.small import finished, readings_of, simulation_of
from science.studies import results_of

TYPES = [f"type{number}" for number in range(1, 7)]
SLOTS = (Slot("category", 0, ("A", "B")),)


@pytest.mark.parametrize("slots", [SLOTS, ()])
def test_it_matches_catlearn(reference_data, slots):
    start = json.loads((reference_data / "reference/alcove_catlearn_state.json").read_bytes())
    trials = pd.read_csv(reference_data / "reference/alcove_catlearn_trials.csv")
    settings = Alcove(
        specificity=start["c"],
        decisiveness=start["phi"],
        attention_rate=start["la"],
        learning_rate=start["lw"],
        metric="euclidean",
    )
    model, chances = AlcoveNetwork(settings, np.array(start["hidden_positions"]), 2, slots), []
    for trial in trials.itertuples():
        stimulus = np.array([trial.x1, trial.x2, trial.x3, trial.x4])
        chances.append(model.respond(stimulus[None])[0, 0])
        if trial.ctrl != 2:
            model.learn(stimulus, (np.array([trial.t1, trial.t2]) + 1) / 2)
    assert len(chances) == 96
    assert abs(chances - trials.expected_p1).max() < 1e-9


@pytest.mark.parametrize(("metric", "r"), [("city-block", 1), ("euclidean", 2)])
@pytest.mark.parametrize(("fall_off", "q"), [("exponential", 1), ("gaussian", 2)])
def test_activations_follow_the_formula(metric, r, fall_off, q):
    places, inputs = np.random.default_rng(0).random((2, 7, 5))
    model = AlcoveNetwork(Alcove(metric=metric, fall_off=fall_off), places, 2)
    distances = (abs(inputs[:, None] - places) ** r).mean(axis=2)
    np.testing.assert_allclose(model.codes(inputs), np.exp(-6.5 * distances ** (q / r)))


def test_the_six_types_are_shepards(reference_data):
    table = pd.read_csv(reference_data / "reference/shj_six_types.csv")
    for number, name in enumerate(TYPES, 1):
        patterns = SixTypes(type=number).build(Streams(1, 1))
        assert patterns.inputs.tolist() == table[["x1", "x2", "x3"]].to_numpy().tolist()
        assert patterns.answers(patterns.targets) == table[name].tolist()


def test_errors_are_taken_before_the_feedback():
    experiment = forgetlab.load("alcove-six-types", {"protocol.blocks": 3}, only="type4")
    run, errors = simulation_of(experiment), []
    for item in run.plan.phases[0].items:
        inputs, target = run.learner.inputs[item], run.learner.desired[item]
        errors.append(1 - run.model.respond(inputs[None])[0] @ target)
        run.model.learn(inputs, target)
    readings = readings_of(finished(experiment))
    by_block = [readings[f"block_{number}"] for number in (1, 2, 3)]
    assert by_block == pytest.approx(np.reshape(errors, (3, 16)).mean(axis=1))


def test_the_types_are_as_hard_as_for_people():
    results = results_of("alcove-six-types", 3)
    one, two, *middle, six = (results.mean("mean_error", name) for name in TYPES)
    assert one < two < min(middle) <= max(middle) < six
    assert results.published("mean_error", "type6") == 0.195


def test_the_fitted_parameters_follow_peoples_curves(reference_data):
    people = pd.read_csv(reference_data / "reference/nosofsky1994_human.csv")
    results = forgetlab.run("alcove-six-types-fitted", {"curve_points": 2}, runs=25, workers=1)
    ours = [results.mean(f"block_{row.block}", f"type{row.type}") for row in people.itertuples()]
    assert len(ours) == 96
    assert ((ours - people.error) ** 2).sum() < 0.15


@pytest.mark.parametrize("placement", ["exemplars", "covering"])
def test_attention_goes_to_the_feature_that_matters(placement):
    changes = {"model.placement": placement, "model.nodes": 16}
    run = finished(forgetlab.load("alcove-six-types", changes, only="type1"))
    relevant, *others = run.model.state["attention"]
    assert relevant > 1 / 3 > max(others)


def test_wider_fields_overlap_and_interfere_more():
    results = results_of("alcove-field-width", 10, ["c2", "c10"])
    assert results.difference("overlap", "c2", "c10").low > 0.2
    assert results.difference("retention", "c2", "c10").mean < -0.15


def test_divergence_is_reported():
    changes = {"model.learning_rate": 100, "model.attention_rate": 0, "model.specificity": 0.1}
    with pytest.raises(DivergenceError, match="Lower the learning rate"):
        finished(forgetlab.load("alcove-six-types", changes, only="type6"))


def test_semi_distributed_memories_both_keep_and_generalise():
    results = results_of("trade-off", 10, ["plain", "kwta", "sdm", "alcove", "lookup"])
    for name in "sdm", "alcove", "kwta":
        assert results.mean("retention", name) > 0.9
        assert results.mean("generalisation", name) > 0.8
    assert results.mean("first_learning", "plain") > 0.95
    assert results.mean("retention", "plain") < 0.7
    assert (results.mean("retention", "lookup"), results.mean("generalisation", "lookup")) == (1, 0)
