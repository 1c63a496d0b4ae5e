import numpy as np
import pytest

from forgetlab_engine.errors import SettingError
from forgetlab_engine.rehearsal import Memory
from forgetlab_engine.simulation import Moment
from forgetlab_engine.storage.paused import state_entry, state_from
from oracles.network import PlainNetwork
from oracles.small import (
    RELEARNING,
    SEQUENCE,
    STREAM,
    all_weights,
    finished,
    readings_of,
    simulation_of,
)

KINDS = ["random", "sweep", "random-pseudo", "sweep-pseudo"]


def planned(kind, **settings):
    """The bout for item 12, after items 0 to 9."""
    run = finished(STREAM)
    memory = Memory.empty(len(run.patterns))
    memory.seen, memory.batch = np.arange(10), np.arange(7, 10)
    changes = {f"rehearsal.{key}": value for key, value in settings.items()}
    scheme = STREAM.changed({"rehearsal.kind": kind, "rehearsal.size": 4, **changes}).rehearsal
    return scheme.plan(np.array([12]), memory, run.learner, np.random.default_rng(0)), memory, run


def test_random_rehearsal_draws_from_all_that_was_seen():
    run = simulation_of(STREAM.changed({"rehearsal.kind": "random"}))
    run.run_until(Moment(1))
    returned = set()
    for step in range(1, 15):
        before, seen = set(run.memory.batch), set(run.memory.seen)
        run.run_until(Moment(1, step))
        *old, new = run.memory.batch
        assert (len(set(old)), new) == (9, run.memory.seen[-1])
        assert set(old) <= seen
        assert set(run.memory.left) == before - set(old)
        returned |= set(old) - before
    assert returned


def test_a_sweep_keeps_every_item_and_tests_the_new_one():
    bout, memory, _ = planned("sweep")
    assert (bout.items.tolist(), bout.pool.tolist()) == ([12], list(range(10)))
    assert (bout.draws, bout.tests_all) == (3, False)
    assert memory.batch.tolist() == [*range(10), 12]


@pytest.mark.parametrize(("kind", "pool"), [("random-pseudo", 3), ("sweep-pseudo", 20)])
def test_pseudo_items_are_the_networks_raw_answers_to_random_bits(kind, pool):
    bout, memory, run = planned(kind, pool=20)
    assert (bout.items.tolist(), memory.batch.tolist(), bout.pool) == ([12], [12], None)
    assert (len(bout.pseudo_inputs), bout.draws, bout.tests_all) == (pool, 3, pool == 3)
    assert set(bout.pseudo_inputs.flat) == {0, 1}
    oracle = PlainNetwork(run.model.weights(), run.setup.model)
    np.testing.assert_allclose(bout.pseudo_targets, oracle.respond(bout.pseudo_inputs), atol=1e-5)


@pytest.mark.parametrize("kind", ["random-pseudo", "sweep-pseudo"])
@pytest.mark.parametrize(("inputs", "tables"), [("bits", 2), ("like-inputs", 1)])
def test_pseudorehearsal_never_reads_an_old_target(kind, inputs, tables):
    experiment = STREAM.changed({"rehearsal.kind": kind, "rehearsal.pseudo_inputs": inputs})
    spoilt = simulation_of(experiment)
    spoilt.run_until(Moment(1))
    for table in (spoilt.learner.desired, spoilt.learner.inputs)[:tables]:
        table[spoilt.memory.seen] = 0.5
    spoilt.run_until()
    expected = all_weights(finished(experiment).model)
    np.testing.assert_array_equal(all_weights(spoilt.model), expected)


def test_a_pool_too_small_for_the_batch_is_refused():
    with pytest.raises(SettingError, match="cannot fill a batch of 4"):
        planned("sweep-pseudo", pool=2)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("bias", [0, 0.5])
@pytest.mark.parametrize("base", [RELEARNING, SEQUENCE, STREAM], ids=lambda one: one.protocol.kind)
def test_a_saved_half_run_ends_as_a_whole_one(base, bias, kind):
    experiment = base.changed(
        {"rehearsal.kind": kind, "rehearsal.size": 3, "model.context_bias": bias}
    )
    first, second, whole = (
        simulation_of(experiment),
        simulation_of(experiment),
        finished(experiment),
    )
    first.run_until(Moment(2 if base is RELEARNING else 1, 2, 1))
    second.restore(state_from(state_entry(first.snapshot())))
    second.run_until()
    np.testing.assert_equal(second.model.state, whole.model.state)
    np.testing.assert_equal(readings_of(second), readings_of(whole))


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("model", ["lookup", "matrix"])
def test_other_models_can_rehearse(model, kind):
    run = finished(SEQUENCE.changed({"model": {"kind": model}, "rehearsal.kind": kind}))
    assert all(np.isfinite(array).all() for array in run.model.state.values())
    assert sorted(run.memory.seen) == list(range(8))
