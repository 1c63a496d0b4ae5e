import numpy as np
import pytest

from forgetlab_engine.experiment.files import load_experiment
from oracles.runs import PlainRun
from oracles.small import RELEARNING, SEQUENCE, STREAM, finished, readings_of, simulation_of


def assert_reads(simulation, expected):
    ours = readings_of(simulation)
    assert {name: ours[name] for name in expected} == pytest.approx(expected, abs=1e-7, nan_ok=True)


@pytest.mark.parametrize("run", [1, 2])
@pytest.mark.parametrize(("nodes", "probe"), [(0, "one"), (2, "one"), (1, "each")])
def test_relearning_matches_the_plain_loop(nodes, probe, run):
    changes = {"model.precision": "double", "model.sharpened_nodes": nodes, "protocol.probe": probe}
    experiment = RELEARNING.changed(changes)
    assert_reads(finished(experiment, run), PlainRun(simulation_of(experiment, run)).relearning())


@pytest.mark.parametrize("run", [1, 2])
@pytest.mark.parametrize("kind", ["recency", "error"])
def test_the_stream_matches_the_plain_loop(kind, run):
    experiment = STREAM.changed({"model.precision": "double", "rehearsal.kind": kind})
    ours, oracle = finished(experiment, run), PlainRun(simulation_of(experiment, run))
    expected, batch = oracle.stream()
    assert_reads(ours, expected)
    assert (ours.memory.batch.tolist(), ours.state.updates) == (batch, oracle.updates)
    for found, layer in zip(ours.model.weights(), oracle.network.layers, strict=True):
        np.testing.assert_allclose(found, layer, atol=1e-8)


def test_lists_in_sequence_match_the_plain_loop():
    experiment = SEQUENCE.changed({"model.precision": "double"})
    oracle, expected = PlainRun(simulation_of(experiment)), {}
    for name, items in {"a": [0, 1, 2], "b": [1, 2, 3, 4, 5], "c": [4, 5, 6, 7]}.items():
        oracle.network.forget_momentum()
        expected[f"{name}_epochs"] = oracle.train(f"learn_{name}", items, 80)
    expected["retention_error"] = oracle.gaps([0, 1, 2]).max(axis=1).mean()
    assert_reads(finished(experiment), expected)


def test_recency_at_108_drops_exactly_the_first_batch():
    run = finished(load_experiment("gray-wiles-1996").only(["recency-108"]))
    assert set(range(216)) - set(run.memory.batch) == set(run.plan.phases[0].items)
    readings = readings_of(run)
    for group in "", "_regular", "_irregular":
        assert readings[f"dropped{group}"] == readings[f"first_batch{group}"]


def test_empty_groups_give_missing_values():
    run = finished(STREAM.changed({"patterns.exception_share": 0}))
    missing = {name for name, value in readings_of(run).items() if np.isnan(value)}
    assert missing == {
        *(f"{items}_irregular" for items in ("domain", "first_batch", "dropped")),
        *("regularised", "irregular_in_batch", "damage_to_neighbours", "damage_to_others"),
    }
    empty = [not len(track.items) for track in run.plan.tracks]
    assert any(empty)
    assert np.isnan(run.track_means()).tolist() == [empty] * 3


def test_a_run_that_hits_its_cap_is_counted_and_flagged():
    readings = readings_of(finished(RELEARNING.changed({"protocol.max_relearning": 1})))
    assert readings["relearn_cycles"] == readings["relearn_capped"] == 1
    assert readings["savings_capped"] == 1
