from dataclasses import replace
from itertools import product

import numpy as np
import pytest

from forgetlab_engine.errors import SettingError
from forgetlab_engine.experiment.own_patterns import OwnPatterns
from forgetlab_engine.patterns.coding import slots_for
from forgetlab_engine.rehearsal import Memory
from forgetlab_engine.rehearsal.slot_items import combinations, distinct_outside, read_answers
from forgetlab_engine.simulation import Moment
from forgetlab_engine.storage.paused import state_entry, state_from
from oracles.network import PlainNetwork
from oracles.small import SEQUENCE, STREAM, all_weights, finished, readings_of, simulation_of

SMALL = STREAM.changed({"rehearsal.kind": "consolidation", "rehearsal.draw_share": 0.45})
EVEN = {f"rehearsal.favour_{reason}": False for reason in ("rare", "near", "fading")}
VARIANTS = [
    {},
    EVEN,
    {"rehearsal.pool": 12},
    {"rehearsal.pseudo_inputs": "seen"},
    {"rehearsal.leaver": "oldest", "rehearsal.snap": False},
]


def planned(changes):
    """The bout for item 12, when items 0 to 11 were seen and the last ten are stored."""
    run, memory = finished(STREAM), Memory.empty(27)
    memory.seen, memory.batch = np.arange(12), np.arange(2, 12)
    memory.scores[:] = 1
    memory.scores[5] = 0
    scheme = SMALL.changed(changes).rehearsal
    return scheme.plan(np.array([12]), memory, run.learner, np.random.default_rng(0)), memory, run


def items_of(inputs, run):
    return [run.learner.inputs.tolist().index(row) for row in inputs.tolist()]


def weights_when_spoilt(experiment, spared):
    """Each arrival is taught with every target and input spoilt but those `spared`."""
    run, clean = simulation_of(experiment), simulation_of(experiment)
    for step in range(len(run.phases[1].items) + 1):
        moment = Moment(1, step) if step < len(run.phases[1].items) else Moment(2)
        clean.run_until(moment)
        outside = ~run.patterns.mask(spared(clean.memory))
        run.learner.desired[:] = np.where(outside[:, None], 0.37, clean.learner.desired)
        run.patterns.targets[:] = np.where(outside[:, None], 0.37, clean.patterns.targets)
        if experiment.rehearsal.pseudo_inputs == "combined":
            run.learner.inputs[:] = np.where(outside[:, None], 0.37, clean.learner.inputs)
        run.run_until(moment)
    assert run.finished
    return all_weights(run.model)


@pytest.mark.parametrize("changes", VARIANTS, ids=str)
def test_no_true_target_outside_the_batch_is_read(changes):
    experiment = SMALL.changed(changes)
    expected = all_weights(finished(experiment).model)
    assert np.array_equal(weights_when_spoilt(experiment, lambda one: one.batch), expected)
    assert not np.array_equal(weights_when_spoilt(experiment, lambda one: one.batch[1:]), expected)


@pytest.mark.parametrize("snap", [True, False])
def test_the_pool_holds_the_networks_answers_to_all_inputs_outside_the_batch(snap):
    bout, memory, run = planned({**EVEN, "rehearsal.snap": snap, "rehearsal.clear_above": 0.8})
    assert bout.items.tolist() == memory.batch.tolist() == [2, 3, 4, *range(6, 13)]
    assert sorted(items_of(bout.pseudo_inputs, run)) == [0, 1, 5, *range(13, 27)]
    assert (bout.draws, bout.tests_all, memory.pseudo_items) == (8, False, 17)
    expected = PlainNetwork(run.model.weights(), run.setup.model).respond(bout.pseudo_inputs)
    clear = []
    for row, slot in product(expected, run.patterns.target_slots):
        outputs = row[slot.units]
        clear.append(outputs.max() > 0.8)
        if snap and clear[-1]:
            outputs[:] = np.where(outputs == outputs.max(), 0.9, 0.1)
    assert set(clear) == {True, False}
    np.testing.assert_allclose(bout.pseudo_targets, expected, atol=1e-5)


def test_the_oldest_can_leave_instead():
    assert planned({"rehearsal.leaver": "oldest"})[1].batch.tolist() == list(range(3, 13))


def test_favoured_neighbours_get_half_of_the_rows_and_their_part_of_the_rest():
    bout, _, run = planned({**EVEN, "rehearsal.favour_near": True})
    spelt = np.array(list(product(range(3), repeat=3)))
    rows = np.bincount(items_of(bout.pseudo_inputs, run), minlength=27)
    outside = ~run.patterns.mask(bout.items)
    near = outside & ((spelt != spelt[12]).sum(axis=1) == 1)
    due = rows.sum() * (outside / outside.sum() + near / near.sum()) / 2
    assert np.abs(rows - due).max() <= 1


def test_sharers_count_the_rarest_clear_word():
    slots = slots_for({"a": ("x", "y"), "b": ("x", "y")})
    raw = np.array([[8, 1, 8, 1], [8, 1, 8, 1], [8, 1, 1, 8], [4, 1, 1, 4]], np.float32) / 10
    answers = read_answers(simulation_of(STREAM).model, slots, raw, 0.5)
    assert answers.sharers.tolist() == [2, 2, 1, np.inf]


def test_a_vast_domain_is_sampled_with_the_new_items_neighbours():
    slots = slots_for({f"slot{n}": tuple("abcde") for n in range(40)})
    new = np.tile(np.eye(5, dtype=np.float32)[2], 40)[None]
    inputs = distinct_outside(combinations(slots, new, 2000, np.random.default_rng(0)), new)
    assert len(np.unique(inputs, axis=0)) == len(inputs) <= 2000
    assert (inputs.reshape(-1, 40, 5).sum(axis=2) == 1).all()
    shared = inputs @ new[0]
    assert shared.max() == 39
    assert (shared == 39).sum() > 0.85 * 160
    assert (shared < 25).sum() >= 1000


@pytest.mark.parametrize(
    ("changes", "storage"),
    [
        ({}, [10, 0, 17]),
        ({"rehearsal.pseudo_inputs": "seen"}, [10, 17, 17]),
        ({"rehearsal.kind": "error"}, [10, 0, 0]),
        ({"rehearsal.kind": "sweep"}, [27, 0, 0]),
        ({"rehearsal.kind": "sweep-pseudo"}, [1, 0, 128]),
        ({"rehearsal.kind": "random-pseudo"}, [1, 0, 9]),
    ],
    ids=str,
)
def test_all_storage_is_reported(changes, storage):
    readings = readings_of(finished(SMALL.changed(changes)))
    assert [readings[name] for name in ("stored_items", "stored_inputs", "pseudo_items")] == storage


@pytest.mark.parametrize("changes", VARIANTS, ids=str)
def test_a_saved_half_run_ends_as_a_whole_one(changes):
    experiment = SMALL.changed(changes)
    first, second, whole = (make(experiment) for make in (simulation_of, simulation_of, finished))
    first.run_until(Moment(1, 5, 3))
    second.restore(state_from(state_entry(first.snapshot())))
    second.run_until()
    np.testing.assert_equal(second.model.state, whole.model.state)
    np.testing.assert_equal(readings_of(second), readings_of(whole))


@pytest.mark.parametrize("model", ["backprop", "lookup", "matrix", "alcove"])
@pytest.mark.parametrize("size", [3, 20])
def test_whole_lists_and_other_models_can_consolidate(model, size):
    lists = {"patterns.lists": [14, 13], "protocol": {"kind": "sequence", "max_epochs": 20}}
    run = finished(SMALL.changed({**lists, "model": {"kind": model}, "rehearsal.size": size}))
    assert run.memory.pseudo_items == max(0, 14 - size)
    assert all(np.isfinite(array).all() for array in run.model.state.values())


def test_patterns_without_slots_are_refused_before_any_run():
    with pytest.raises(SettingError, match="targets are not made of such slots"):
        SEQUENCE.changed({"rehearsal.kind": "consolidation"})
    whole = simulation_of(SMALL).patterns
    partly = replace(whole, input_slots=whole.input_slots[:2])
    assert finished(SMALL.changed({"patterns": OwnPatterns.of(whole)})).memory.pseudo_items
    for patterns in {"kind": "digits"}, OwnPatterns.of(partly):
        with pytest.raises(SettingError, match="inputs are not made of such slots"):
            SMALL.changed({"patterns": patterns})
