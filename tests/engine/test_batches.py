"""Mini-batches: each gradient against finite differences, and runs that nothing disturbs."""

import gzip
from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_equal

import forgetlab
from forgetlab import Experiment, ForgetlabError
from forgetlab_engine.models.network.architecture import Architecture
from forgetlab_engine.models.network.backprop import Backprop
from forgetlab_engine.models.network.batch.network import Batch, BatchNetwork
from forgetlab_engine.simulation import Moment
from forgetlab_engine.storage.paused import state_entry, state_from
from oracles.network import UNITS, PlainNetwork, softmax
from oracles.small import finished, readings_of, simulation_of

HEADS = np.repeat(np.eye(2, dtype=bool), 2, axis=1)


def network_with(heads=None, **changes):
    chosen = {"precision": "double", "loss": "softmax", "activation": "tanh", "batch_size": 3}
    chosen = Backprop(**chosen | {"momentum": 0, "learning_rate": 0.1} | changes)
    network, random = BatchNetwork(chosen, Architecture((3, 5, 4)), heads), np.random.default_rng(0)
    for layer in network.weights():
        layer[:] = random.normal(size=layer.shape)
    network.use(chosen.modifiers())
    return network, random


def task(random, number, heads=None):
    inputs, targets = random.normal(size=(3, 3)), np.eye(4)[2 * number + np.array([0, 1, 0])]
    return Batch(inputs if heads is None else np.c_[inputs, [number] * 3], targets)


def net_inputs(layers, inputs, activation="tanh"):
    hidden = UNITS[activation][0](inputs[:, :3] @ layers[0][:-1] + layers[0][-1])
    return hidden @ layers[1][:-1] + layers[1][-1]


def cross_entropy(targets, net, outputs=slice(None)):
    return -(targets[:, outputs] * np.log(softmax(net[:, outputs]))).sum(axis=1).mean()


def slopes(layers, loss):
    found = []
    for layer in layers:
        for at in np.ndindex(layer.shape):
            ends = []
            for shift in 1e-6, -2e-6, 1e-6:
                layer[at] += shift
                ends.append(loss())
            found.append((ends[0] - ends[1]) / 2e-6)
    return np.array(found)


def flat(layers):
    return np.concatenate([layer.ravel() for layer in layers])


def step_taken(network, batch):
    """As the gradient that plain descent followed."""
    before = flat(network.weights())
    network.train(*batch, np.arange(3)[None], 0, 0.0)
    return (before - flat(network.weights())) / 0.1


@pytest.mark.parametrize(
    ("activation", "loss"), list(product(UNITS, ["squared", "cross-entropy", "softmax"]))
)
def test_a_step_follows_the_mean_loss_and_the_decay(activation, loss):
    network, random = network_with(activation=activation, loss=loss, weight_decay=0.3)
    batch, layers = task(random, 0), [layer.copy() for layer in network.weights()]

    def total():
        net = net_inputs(layers, batch.inputs, activation)
        outputs, targets = 1 / (1 + np.exp(-net)), batch.targets
        return {
            "squared": ((outputs - targets) ** 2).sum() / 6,
            "cross-entropy": -np.log(np.where(targets, outputs, 1 - outputs)).sum() / 3,
            "softmax": cross_entropy(targets, net),
        }[loss] + 0.15 * (flat(layers) ** 2).sum()

    assert_allclose(step_taken(network, batch), slopes(layers, total), atol=1e-7)


@pytest.mark.parametrize("heads", [None, HEADS], ids=["class", "task"])
@pytest.mark.parametrize("method", ["replay", "agem", "lwf"])
def test_each_method_follows_its_equation(method, heads):
    network, random = network_with(heads, method=method)
    old, new = task(random, 0, heads), task(random, 1, heads)
    if method != "lwf":
        # One example, so that every stored batch is the same.
        old = Batch(old.inputs[:1], old.targets[:1])
    # Outputs 0 and 2 are left to compete, so that A-GEM has a conflict to resolve.
    network.weights()[1][-1] += [4, 0, 4, 0]
    network.end_task(*old, lambda: None)
    teacher = [layer.copy() for layer in network.weights()]
    network.weights()[0] += random.normal(size=(4, 5)) / 3
    new = Batch(
        np.c_[old.inputs[[0, 0, 0], :3] + new.inputs[:, :3] / 9, new.inputs[:, 3:]],
        np.eye(4)[[2, 2, 2]],
    )
    layers = [layer.copy() for layer in network.weights()]
    first, second = (slice(None),) * 2 if heads is None else (slice(2), slice(2, 4))
    soft = np.c_[softmax(net_inputs(teacher, new.inputs)[:, :2] / 2), np.zeros((3, 2))]
    g = slopes(layers, lambda: cross_entropy(new.targets, net_inputs(layers, new.inputs), second))
    r = slopes(layers, lambda: cross_entropy(old.targets, net_inputs(layers, old.inputs), first))
    taught = slopes(
        layers, lambda: 4 * cross_entropy(soft, net_inputs(layers, new.inputs) / 2, first)
    )
    assert heads is not None or g @ r < 0
    expected = {
        "replay": (g + r) / 2,
        "lwf": (g + taught) / 2,
        "agem": g - min(g @ r, 0) / (r @ r) * r,
    }
    assert_allclose(step_taken(network, new), expected[method], atol=1e-7)


def test_adam_takes_the_published_steps():
    network, random = network_with(optimiser="adam", learning_rate=0.01)
    layers, mean, square = [layer.copy() for layer in network.weights()], 0, 0
    for step in range(1, 21):
        batch = task(random, step % 2)
        network.train(*batch, np.arange(3)[None], 0, 0.0)
        g = slopes(layers, lambda: cross_entropy(batch.targets, net_inputs(layers, batch.inputs)))  # noqa: B023
        mean, square = 0.9 * mean + 0.1 * g, 0.999 * square + 0.001 * g**2
        change = 0.01 * mean / (1 - 0.9**step) / (np.sqrt(square / (1 - 0.999**step)) + 1e-8)
        for layer, part in zip(layers, np.split(change, [20]), strict=True):
            layer -= part.reshape(layer.shape)
    assert_allclose(flat(network.weights()), flat(layers), atol=1e-6)


def test_a_lesioned_unit_is_silent_in_both_executors():
    network, random = network_with(lesioned_units=(2,))
    before, batch = [layer.copy() for layer in network.weights()], task(random, 0)
    step_taken(network, batch)
    assert_equal(network.weights()[0][:, 1], before[0][:, 1])
    without = [np.delete(network.weights()[0], 1, 1), np.delete(network.weights()[1], 1, 0)]
    assert_allclose(
        network.respond(batch.inputs), PlainNetwork(without, network.settings).respond(batch.inputs)
    )


def digits(**changes):
    small = {"patterns.taught": 11, "patterns.held_out": 5, "patterns.task_count": 3}
    return forgetlab.load(
        "split-digits",
        small | {"conditions": {}, "watch": {}, "protocol.savings_cycles": 0} | changes,
    )


@settings(max_examples=12, deadline=None)
@given(
    st.lists(st.tuples(st.integers(0, 2), st.integers(0, 6), st.integers(0, 40)), max_size=4),
    st.sampled_from(["lwf", "agem", "replay"]),
    st.sampled_from([0, 7]),
)
def test_pausing_in_mid_batch_and_saving_change_nothing(stops, method, batches):
    changes = {"model.method": method, "model.penalty": "si", "protocol.scenario": "task"}
    experiment = digits(**changes, **{"protocol.batches": batches})
    run = simulation_of(experiment)
    for stop in sorted(stops):
        run.run_until(Moment(*stop))
        saved, run = state_entry(run.snapshot()), simulation_of(experiment)
        run.restore(state_from(saved))
    run.run_until()
    assert_equal(run.model.snapshot(), finished(experiment).model.snapshot())


def test_workers_change_nothing_and_batches_are_counted():
    experiment = digits(**{"model.method": "agem", "protocol.batches": 7})
    one, two = (forgetlab.run(experiment, runs=4, workers=n).study.records(0) for n in (1, 2))
    assert_equal(one.errors, two.errors)
    assert finished(experiment).model.state["steps"] == 3 * 7


def test_imported_classes_take_each_scenario():
    kinds = np.array(["ash", "oak", "elm", "cod", "eel"] * 8)
    inputs = (kinds[:, None] == kinds[:5]) + np.random.default_rng(0).normal(size=(40, 5)) / 9
    lists = np.where(
        np.arange(40) >= 30, "test", np.where(np.isin(kinds, ["cod", "eel"]), "fish", "trees")
    )
    patterns = forgetlab.patterns_from_arrays(inputs, kinds, lists=lists)

    def run(scenario, **model):
        tables = {"protocol": {"scenario": scenario}, "scoring": {"rule": "slots"}, "model": model}
        return finished(Experiment.parse({"patterns": patterns, **tables}))

    assert run("domain").patterns.target_slots[0].words == ("ash/cod", "oak/eel", "elm")
    told = run("task")
    assert not told.outputs()[np.isin(kinds, ["cod", "eel"]), :3].any()
    assert (
        readings_of(told)["final_generalisation"]
        > readings_of(run("class"))["final_generalisation"]
    )
    with pytest.raises(ForgetlabError, match="cannot be told the task"):
        run("task", kind="lookup")
    with pytest.raises(ForgetlabError, match="each belong to one class"):
        Experiment.parse({"protocol": {"scenario": "domain"}})


def test_a_run_starts_from_exported_weights_and_notices_another_file(tmp_path):
    earlier, path = forgetlab.run(digits(), runs=2), tmp_path / "weights.npz"
    earlier.export_weights(path, run=2)
    (tmp_path / "later.toml").write_text(
        '[patterns]\nkind = "digits"\n[model]\nhidden_units = 50\nstart_from = "weights.npz"\n'
    )
    later = forgetlab.load(tmp_path / "later.toml")
    assert_equal(simulation_of(later).model.weights(), finished(digits(), 2).model.weights())
    with pytest.raises(ForgetlabError, match="differs from this one at layer 1"):
        forgetlab.run(later, {"model.hidden_units": 9})
    earlier.export_weights(path, run=1)
    with pytest.raises(ForgetlabError, match="has changed since"):
        forgetlab.run(later)
    path.unlink()
    with pytest.raises(ForgetlabError, match=r"weights\.npz cannot be read"):
        forgetlab.run(later)


def write_idx(path, array):
    sizes = b"".join(size.to_bytes(4) for size in array.shape)
    path.write_bytes(
        gzip.compress(bytes([0, 0, 8, array.ndim]) + sizes + array.astype("u1").tobytes())
    )


@pytest.fixture
def folder(tmp_path):
    for part, count in ("train", 400), ("t10k", 30):
        labels, images = np.arange(count) % 10, np.zeros((count, 28, 28))
        images[range(count), labels] = 255
        write_idx(tmp_path / f"{part}-images-idx3-ubyte.gz", images)
        write_idx(tmp_path / f"{part}-labels-idx1-ubyte.gz", labels)
    return tmp_path


@pytest.mark.parametrize("preset", ["split-mnist", "permuted-mnist"])
def test_the_four_files_are_read_and_the_result_opens_without_them(folder, preset):
    small = {"patterns.folder": folder, "model.hidden_units": 16, "protocol.batches": 60}
    results = forgetlab.run(preset, small | {"model.learning_rate": 0.01}, only="replay", runs=1)
    assert results.mean("average_accuracy") > 0.9
    assert not np.isnan(results.table("items")["error"]).any()
    results.save(folder / "mine.forgetlab")
    for path in folder.glob("*.gz"):
        path.unlink()
    assert forgetlab.open_results(folder / "mine.forgetlab").mean("average_accuracy") > 0.9


def test_a_missing_or_mismatched_file_is_named(folder):
    with pytest.raises(ForgetlabError, match=r"patterns\.folder: is needed"):
        forgetlab.run("split-mnist")
    write_idx(folder / "t10k-labels-idx1-ubyte.gz", np.arange(20) % 10)
    with pytest.raises(ForgetlabError, match=r"t10k-labels-idx1-ubyte\.gz does not hold one label"):
        forgetlab.run("split-mnist", {"patterns.folder": folder})
    (folder / "train-images-idx3-ubyte.gz").unlink()
    with pytest.raises(ForgetlabError, match="no file train-images-idx3-ubyte"):
        forgetlab.run("split-mnist", {"patterns.folder": folder})
