"""Fits to data that a model with known settings made, on other seeds."""

import csv

import numpy as np
import pytest
from click.testing import CliRunner

import forgetlab
from forgetlab import Experiment, ForgetlabError
from forgetlab.cli import commands
from forgetlab_engine.experiment.reference_points import read_points
from forgetlab_engine.fitting import search
from forgetlab_engine.fitting.data import answers_to, with_data
from forgetlab_engine.simulation import Moment
from oracles.small import simulation_of

RATE = "model.learning_rate"
LISTS = Experiment.parse(
    {
        "patterns": {"lists": [6, 6], "inputs": 12},
        "protocol": {"stop_when_learned": False, "max_epochs": 60},
        "model": {"loss": "cross-entropy", "momentum": 0.5},
        "runs": 16,
    }
)
STEPS = [{"x": x, "y": 0, "track": "b"} for x in (2, 7, 13, 23, 37, 59)]


def simulated(truth, seed):
    """By a plain loop, so that the recording of the steps is tested too."""
    errors = []
    for run in range(1, 31):
        simulation = simulation_of(LISTS.changed(truth | {"seed": seed}), run)
        for point in STEPS:
            simulation.run_until(Moment(1, point["x"]))
            errors.append(simulation.scores().mean_error[6:].mean())
    means = np.reshape(errors, (30, -1)).mean(axis=0).tolist()
    return [point | {"y": y} for point, y in zip(STEPS, means, strict=True)]


def test_a_hidden_rate_is_recovered_and_an_idle_setting_is_marked(tmp_path):
    data = simulated({RATE: 0.13}, 99)
    rows = "".join(f"{one['x']};{one['y']:.5f};b\n".replace(".", ",") for one in data)
    (tmp_path / "data.csv").write_text(f"Our participants\n\nX;Y;Track\n{rows}")
    forgetlab.save(LISTS, tmp_path / "e.toml")
    words = ["fit", tmp_path / "e.toml", "--data", tmp_path / "data.csv", "--out", tmp_path / "out"]
    words += [
        "--free",
        f"{RATE}=0.01:0.25",
        "scoring.tolerance=0.1:0.4",
        "--quantity",
        "mean-error",
    ]
    done = CliRunner().invoke(commands, list(map(str, words)))
    assert done.exit_code == 0, done.output
    rate, idle = csv.DictReader((tmp_path / "out/fit.csv").read_text("utf-8-sig").splitlines())
    assert float(rate["value"]) == pytest.approx(0.13, rel=0.25)
    assert 0.01 < float(rate["ci_low"]) < float(rate["value"]) < float(rate["ci_high"]) <= 0.25
    assert not rate["note"] and "cannot tell" in idle["note"]
    assert forgetlab.load(tmp_path / "out/fit.toml").model.learning_rate == float(rate["value"])


def test_the_interval_spans_two_rates_that_give_the_same_curve():
    found = forgetlab.fit(
        LISTS, simulated({RATE: 0.13}, 99), {RATE: (0.01, 2)}, quantity="mean-error"
    )
    assert found.intervals[RATE][0] < 0.13 < 0.5 < found.intervals[RATE][1]


def test_a_value_on_a_bound_is_reported_with_the_error_of_fresh_runs():
    data = simulated({RATE: 0.4}, 98)
    found = forgetlab.fit(LISTS, data, {RATE: (0.001, 0.1)}, quantity="mean-error")
    assert "on a bound" in repr(found) and found.values[RATE] == pytest.approx(0.1, rel=0.05)
    assert found.results.experiment.seed != LISTS.seed
    means = answers_to(found.results.study, found.experiment.figures[0]).mean(axis=0)
    assert found.fresh_error == pytest.approx(((means - [one["y"] for one in data]) ** 2).sum())


@pytest.mark.parametrize(
    ("point", "free", "cause"),
    [
        ({"y": 52}, {}, "Write 52% as 0.52"),
        ({"x": 61}, {}, "whole epochs from 0 to 60"),
        ({"x": 1.5}, {}, "whole epochs"),
        ({"track": "c"}, {}, "track 'c'"),
        ({"phase": "sleep"}, {}, "phase 'sleep'"),
        ({"measure": "retention", "y": 7}, {}, "runs from 0 to 1"),
        ({}, {"model.momentum": (0.5, 0.1)}, "goes upwards"),
        ({}, {"model.momentum": (0.5, 7)}, "momentum: must be"),
        ({}, {"model.sharpening_factor": (0.1, 0.5)}, "no effect"),
        ({}, {"model.hiden_units": (2, 5)}, "hidden_units"),
    ],
)
def test_bad_data_and_ranges_name_the_cause(point, free, cause):
    with pytest.raises(ForgetlabError, match=cause):
        forgetlab.fit(LISTS, [*STEPS, STEPS[0] | point], {RATE: (0.1, 1)} | free)


def test_a_fit_stops_when_asked():
    experiment, seen = forgetlab.load("abac-fit", runs=2), []
    assert not search.fit(experiment, on_progress=seen.append, should_stop=lambda: len(seen) > 3)
    assert len(seen) < 9


def test_points_keep_their_error_bars_and_their_steps_are_recorded(tmp_path):
    (tmp_path / "a.tsv").write_text("x\ty\tSEM\n41\t52%\t4%\n")
    experiment = with_data(LISTS, read_points(tmp_path / "a.tsv"), "accuracy")
    results = forgetlab.run(experiment, runs=2)
    assert 41 in results.table("curves")["step"]
    assert 41 not in forgetlab.run(LISTS, runs=2).table("curves")["step"]
    bars = [
        one for one in results.figure("data").axes[0].collections if hasattr(one, "get_segments")
    ]
    assert bars[-1].get_segments()[0][:, 1] == pytest.approx([0.48, 0.56])
