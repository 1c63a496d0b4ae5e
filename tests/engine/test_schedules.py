"""What schedules and frequencies present, as a model that keeps a log sees it."""

from collections import Counter
from itertools import groupby

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import forgetlab
from forgetlab import Experiment, ForgetlabError
from forgetlab_engine import readers
from forgetlab_engine.simulation import Moment
from forgetlab_engine.storage.paused import state_entry, state_from
from oracles.small import finished, readings_of, simulation_of, to_toml

LISTS = np.repeat(["A", "B"], [4, 2])


def schedule(*phases, frequencies=None, **tables):
    patterns = forgetlab.patterns_from_arrays(
        np.eye(6), np.eye(6), lists=LISTS, frequencies=frequencies
    )
    protocol = {"kind": "schedule", "phases": phases} | tables.pop("protocol", {})
    return Experiment.parse({"patterns": patterns, "protocol": protocol, **tables})


def presented(experiment):
    run, log = simulation_of(experiment), []
    train = run.model.train

    def logging(inputs, targets, orders, *criterion):
        epochs, learned = train(inputs, targets, orders, *criterion)
        log.extend(inputs.argmax(axis=1)[orders[:epochs].ravel()].tolist())
        return epochs, learned

    run.model.train = logging
    run.run_until()
    return log


def test_lists_get_their_shares_of_exactly_so_many_trials():
    log = presented(schedule({"shares": [1, 3], "trials": 10_001}))
    assert len(log) == 10_001
    assert np.bincount(log) / len(log) == pytest.approx([1 / 16] * 4 + [3 / 8] * 2, abs=0.002)


def test_blocks_alternate_and_show_each_item_equally_often():
    log = presented(schedule({"order": "blocked", "blocks": 3, "shares": [1, 1], "trials": 48}))
    assert [(name, len(list(run))) for name, run in groupby(LISTS[log])] == [("A", 8), ("B", 8)] * 3
    assert Counter(log[:8]) == {0: 2, 1: 2, 2: 2, 3: 2}
    assert log[:8] != log[16:24] or log[:8] != log[32:40]


def test_the_files_order_and_a_growing_vocabulary():
    phases = [{"lists": "a", "first": n, "epochs": 2, "order": "file"} for n in (1, 3)]
    assert presented(schedule(*phases, {"lists": ["no. 6"], "trials": 1})) == [
        *(0, 0, 0, 1, 2, 0, 1, 2, 5)
    ]


def test_an_aba_design_measures_retention_before_relearning_and_savings():
    run = finished(schedule("A", "B", "A", rehearsal={"kind": "none"}))
    found = readings_of(run)
    assert found["retention"] == found["a_after_phase_2"]
    assert found["savings"] == pytest.approx(1 - found["phase_3_epochs"] / found["phase_1_epochs"])
    assert [phase.title for phase in run.phases][::2] == ["Learn list A", "Relearn list A"]


@pytest.mark.parametrize("kind", ["joint", "recency", "reservoir", "sweep", "sweep-pseudo"])
def test_a_list_that_is_taught_again_is_held_once(kind):
    phases = "A", "B", {"lists": "A, B", "order": "blocked", "epochs": 3}
    memory = finished(schedule(*phases, rehearsal={"kind": kind})).memory
    assert sorted(memory.seen) == list(range(6))
    assert len(set(memory.batch)) == len(memory.batch)


def test_curves_have_the_chosen_steps_also_in_a_saved_result(tmp_path):
    results = forgetlab.run(schedule("A", {"trials": 5000, "tests": [7, 1234]}), runs=1)
    results.save(tmp_path / "mine.forgetlab")
    table = forgetlab.open_results(tmp_path / "mine.forgetlab").table("curves")
    assert {7, 1234, 5000} <= set(table["step"])


def test_a_long_schedule_has_no_more_measures_than_a_short_one():
    phases = [{"lists": LISTS[n % 6], "trials": 1} for n in range(600)]
    run = finished(schedule(*phases))
    assert run.state.updates == 600
    assert len(run.state.readings) < 15


@settings(max_examples=15, deadline=None)
@given(st.lists(st.integers(0, 60), max_size=4), st.sampled_from(["shuffled", "blocked", "file"]))
def test_pausing_and_saving_change_nothing(stops, order):
    experiment = schedule(
        "B",
        {"trials": 61, "order": order, "shares": [2, 1]},
        frequencies=[5, 1, 1, 2, 9, 1],
        rehearsal={"kind": "sweep-pseudo", "size": 2},
    )
    run = simulation_of(experiment)
    for stop in sorted(stops):
        run.run_until(Moment(1, stop))
        saved, run = state_entry(run.snapshot()), simulation_of(experiment)
        run.restore(state_from(saved))
    run.run_until()
    assert np.array_equal(run.model.weights()[0], finished(experiment).model.weights()[0])


def test_a_schedule_reads_back_from_its_file(tmp_path):
    phases = [
        {"lists": ["Europe"], "epochs": 2, "name": "First"},
        {"trials": 9, "order": "blocked"},
    ]
    protocol = {"kind": "schedule", "phases": phases}
    experiment = Experiment.parse({"patterns": {"kind": "words"}, "protocol": protocol})
    (tmp_path / "mine.toml").write_text(to_toml(experiment))
    assert forgetlab.load(tmp_path / "mine.toml") == experiment


@pytest.mark.parametrize(
    ("phase", "message"),
    [
        ({"lists": ["C"]}, r"phases\.2\.lists.*no list, or item to teach, named 'C'"),
        ({"lists": ["A", "no. 1"]}, "names some items twice"),
        ({"shares": [1]}, "one number for each of the 2 lists"),
        ({"shares": [1, 0]}, r"phases\.2\.shares"),
        ({"epochs": 1, "trials": 1}, "together with epochs"),
        ({"trials": 5, "tests": [6]}, "past the phase's 5 trials"),
        ({"blocks": 2}, "needs the blocked order"),
    ],
)
def test_a_faulty_phase_is_named(phase, message):
    with pytest.raises(ForgetlabError, match=message):
        schedule("A", phase)


FREQUENCIES = np.array([100, 9, 1, 0, 4, 4])


@pytest.mark.parametrize(
    ("how", "weights"),
    [
        ("raw", FREQUENCIES),
        ("sqrt", FREQUENCIES**0.5),
        ("log", np.log(1 + FREQUENCIES)),
        ("equal", np.ones(6)),
    ],
)
def test_items_are_presented_by_their_frequencies(how, weights):
    # As shares of a million, which must make no difference.
    experiment = schedule(
        {"trials": 6000}, frequencies=FREQUENCIES / 1e6, protocol={"frequency": how}
    )
    counts = np.bincount(presented(experiment), minlength=6)
    assert counts / 6000 == pytest.approx(weights / weights.sum(), abs=0.002)
    assert (counts[3] == 0) == (how != "equal")


@pytest.mark.parametrize(
    "protocol",
    [{"max_epochs": 400, "stop_when_learned": False}, {"kind": "categories", "blocks": 200}],
)
def test_the_other_protocols_follow_frequencies_too(protocol):
    patterns = forgetlab.patterns_from_arrays(np.eye(3), np.eye(3), frequencies=[6, 3, 1])
    log = presented(Experiment.parse({"patterns": patterns, "protocol": protocol}))
    assert np.bincount(log) / len(log) == pytest.approx([0.6, 0.3, 0.1], abs=0.04)


def read(text, source="words.csv"):
    return readers.assemble([readers.choose(readers.read_text(text, source))]).patterns


def test_frequencies_come_from_a_column_or_from_lens():
    assert read("Frequency,in_1\n50,0\n1,1\n").frequencies.tolist() == [50, 1]
    assert read("freq: 50 I: 0 T: 1; I: 1 T: 0;", "old.ex").frequencies.tolist() == [50, 1]
    assert read("frequency,in_1\nhigh,0\nlow,1\n").frequencies is None


@pytest.mark.parametrize("cell", ["-2", "", "often"])
def test_a_negative_or_missing_frequency_names_its_cell(cell):
    with pytest.raises(ForgetlabError, match=r"words\.csv, row 4, column 'frequency'"):
        read(f"frequency,in_1\n50,0\n3,1\n{cell},1\n")
