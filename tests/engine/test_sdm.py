import itertools
import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binom

from forgetlab_engine.errors import SettingError
from forgetlab_engine.experiment import Experiment
from forgetlab_engine.measures.overlap import mean_overlap
from forgetlab_engine.models import sdm
from forgetlab_engine.models.sdm import SparseDistributedMemory, SparseMemory
from forgetlab_engine.models.sdm_addresses import radius_for, shares_within
from forgetlab_engine.protocols.storage import read_repeatedly
from forgetlab_engine.randomness import Streams
from forgetlab_engine.simulation import Simulation, Stopped
from forgetlab_engine.study import Records, Study, run_study
from forgetlab_engine.views import VIEWS
from forgetlab_engine.views.watcher import Watcher

BASE = {
    "patterns": {"lists": [12, 6], "inputs": 70, "outputs": 70},
    "model": {"kind": "sdm", "locations": 300, "active_share": 0.2},
    "protocol": {"kind": "storage", "max_epochs": 4},
}


def experiment(changes=None):
    return Experiment.parse(BASE).changed(changes or {})


def memory_of(inputs, outputs, **settings):
    return SparseMemory(SparseDistributedMemory(**settings), inputs, outputs, Streams(1, 1))


def bits(seed, *shape):
    return np.random.default_rng(seed).integers(2, size=shape).astype(np.float32)


def finished(setup):
    run = Simulation(setup, 1, 1)
    run.run_until()
    return run


def assert_same_run(one, other):
    np.testing.assert_array_equal(one.model.counters, other.model.counters)
    np.testing.assert_equal(Records.of(one).arrays(), Records.of(other).arrays())


@pytest.fixture
def logged(monkeypatch):
    """Small memories behave as large ones do: from a log, and a few cues at a time."""
    monkeypatch.setattr(sdm, "_MOST_BYTES_COPIED", 0)
    monkeypatch.setattr(sdm, "_MOST_CUES_PER_CALL", 5)


@given(
    st.integers(3, 140),
    st.integers(1, 70),
    st.integers(1, 300),
    st.sampled_from(["all-bits", "wrong-bits"]),
    st.integers(0, 99),
)
def test_it_follows_the_rule_written_plainly(inputs, outputs, locations, rewriting, seed):
    memory = memory_of(inputs, outputs, locations=locations, active_share=0.2, rewriting=rewriting)
    words = memory.addresses.blocks.transpose(0, 2, 1).copy().view(np.uint8)
    addresses = np.unpackbits(words, axis=2, bitorder="little")
    addresses = addresses.reshape(-1, addresses.shape[2])[:locations, :inputs]
    cues, targets = np.tile(bits(seed, 8, inputs), (3, 1)), bits(seed + 1, 24, outputs)
    near = (cues[:, None] != addresses).sum(axis=2) <= memory.addresses.radius
    counters = np.zeros((locations, outputs))
    for number, change in enumerate(2 * targets - 1):
        if rewriting == "wrong-bits" and (cues[:number] == cues[number]).all(axis=1).any():
            change = change * (counters[near[number]].sum(axis=0) * change <= 0)
        counters[near[number]] += change
    memory.write(cues, targets)
    np.testing.assert_array_equal(memory.counters, counters)
    np.testing.assert_array_equal(memory.codes(cues), near)
    sums = near @ counters
    np.testing.assert_array_equal(memory.respond(cues)[sums != 0], sums[sums != 0] > 0)


def test_counters_saturate():
    memory, word = memory_of(8, 2, rewriting="all-bits"), np.float32([[1, 0]])
    memory.write(np.ones((300, 8), np.float32), word.repeat(300, axis=0))
    assert np.unique(memory.counters).tolist() == [-127, 0, 127]


def test_ties_fall_to_a_fair_coin_that_reading_does_not_move():
    memory, cues = memory_of(64, 100), bits(0, 200, 64)
    answers = memory.respond(cues)
    assert answers.mean() == pytest.approx(0.5, abs=0.02)
    assert len(np.unique(answers, axis=0)) == 200
    np.testing.assert_array_equal(memory.respond(cues[::-1]), answers[::-1])


def test_iterated_reads_are_single_reads_repeated():
    memory = memory_of(64, 64)
    memory.write(bits(0, 40, 64), bits(0, 40, 64))
    answers = cues = bits(1, 50, 64)
    for _ in range(4):
        answers = memory.respond(answers)
    assert (answers != memory.respond(cues)).any()
    np.testing.assert_array_equal(read_repeatedly(memory, cues, 4), answers)


def test_the_radius_is_the_nearest_that_works():
    np.testing.assert_allclose(shares_within(256), binom.cdf(range(257), 256, 0.5), rtol=1e-9)
    assert radius_for(1000, 10**6, 0.001) == 451
    assert [radius_for(8, locations, 1e-6) for locations in (2000, 100, 1)] == [0, 1, 8]


@pytest.mark.parametrize(
    ("changes", "key"),
    [
        ({"protocol.reads": 2, "patterns.outputs": 8}, "protocol.reads"),
        ({"model.radius_from": "given", "model.radius": 71}, "model.radius"),
        ({"model.radius_from": "given", "model.radius": 3}, "model.radius"),
        ({"protocol.items": 19}, "protocol.items"),
        ({"protocol.cue_noise": [80]}, "protocol.cue_noise"),
    ],
)
def test_settings_that_do_not_fit_are_refused(changes, key):
    with pytest.raises(SettingError) as refusal:
        experiment(changes)
    assert refusal.value.key == key


@pytest.mark.parametrize("start", [lambda one: run_study(Study(one)), Watcher().load])
def test_a_size_that_cannot_fit_is_refused_unallocated(start):
    huge = experiment({"model.locations": 10**8, "patterns.outputs": 20_000})
    tracemalloc.start()
    try:
        with pytest.raises(SettingError, match="GB of memory"):
            start(huge)
        assert tracemalloc.get_traced_memory()[1] < 10**7
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("protocol", ["storage", "sequence", "stream"])
def test_stopping_inside_a_call_changes_no_result(protocol, logged):
    setup = experiment({"protocol.kind": protocol, "rehearsal.kind": "error", "rehearsal.size": 7})
    random, stops = np.random.default_rng(0), 0
    run = Simulation(setup.base, 1, 1, lambda: random.random() < 0.07)
    while not run.finished:
        try:
            run.run_until()
        except Stopped:
            stops += 1
    assert stops
    run.model.poll = None
    assert_same_run(run, finished(setup.base))


def test_scoring_can_be_stopped(logged):
    polls = itertools.count()
    run = Simulation(experiment().base, 1, 1, lambda: next(polls) == 2)
    with pytest.raises(Stopped):
        run.scores()


def test_the_log_gives_what_copied_counters_give_even_past_saturation(request):
    changes = {"protocol.kind": "relearning", "model.rewriting": "all-bits"}
    setup = experiment(
        changes | {"protocol.overtraining": 140, "protocol.new_overtraining": 20}
    ).base
    copied = finished(setup)
    request.getfixturevalue("logged")
    replayed = finished(setup)
    assert "counters" not in replayed.snapshot().model
    assert replayed.model.counters.max() == 127
    assert_same_run(copied, replayed)


def test_watch_rewinds_and_resumes_from_the_log(logged):
    def counters_at(watcher, share):
        watcher.seek(share * watcher.playback.axis.length)
        while watcher.frame(VIEWS, 3).busy:
            pass
        return watcher.playback.runs[0].run.model.counters.copy()

    watcher, other = Watcher(), Watcher()
    watcher.load(experiment())
    middle, end = counters_at(watcher, 0.5), counters_at(watcher, 1)
    assert middle.any() and (middle != end).any()
    np.testing.assert_array_equal(counters_at(watcher, 0.5), middle)
    other.load(experiment(), paused=watcher.playback.paused())
    np.testing.assert_array_equal(counters_at(other, 1), end)


def test_the_view_and_the_measures_show_the_radius_used():
    watcher = Watcher()
    watcher.load(Experiment.parse({"model": {"kind": "sdm"}}))
    panel = watcher.frame(["inside"], 0).charts["inside"].panels[0]
    run = watcher.playback.runs[0].run
    assert "radius 1" in panel.title
    drawn = next(layer for layer in panel.layers if layer.label == "Active for the item")
    assert len(drawn.x) == run.codes(np.array([0])).sum()
    run.run_until()
    assert run.reading("radius") == 1


@pytest.mark.parametrize("patterns", [{"lists": [11]}, {"kind": "syllables", "lists": [50]}])
def test_the_defaults_learn_small_patterns(patterns):
    setup = Experiment.parse({"patterns": patterns, "model": {"kind": "sdm"}}).base
    run = finished(setup)
    assert run.scores().correct[run.plan.phases[0].items].all()


def test_storage_presents_each_item_once_to_any_model():
    run = finished(experiment({"model.kind": "backprop", "protocol.items": 15}).base)
    assert run.state.updates == 15
    assert "bit_error_theory" not in {measure.name for measure in run.state.readings}


def test_overlap_of_all_or_none_codes_is_the_mean_over_pairs():
    codes = bits(0, 9, 30)
    pairs = [np.minimum(*pair).mean() for pair in itertools.combinations(codes, 2)]
    assert mean_overlap(codes) == pytest.approx(np.mean(pairs))
