import signal
import subprocess
import sys
from types import SimpleNamespace

import pandas as pd
import pytest
from click.testing import CliRunner

from forgetlab.cli import commands
from forgetlab_engine.errors import ForgetlabError
from forgetlab_engine.experiment.files import from_toml, load_experiment
from forgetlab_engine.study import Study, runner

RUN = "run french-1991 --only k0 --only k2 --runs 3 --no-figures --out"


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def forgetlab(line):
    return CliRunner().invoke(commands, line, catch_exceptions=False)


def test_help_loads_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "forgetlab", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "presets" in done.stdout
    assert not [name for name in ("numpy", "pydantic", "PySide6") if name in done.stderr]


def test_presets_are_listed_and_printed():
    assert "gray-wiles-1996" in forgetlab("presets").stdout
    assert from_toml(forgetlab("presets french-1991").stdout) == load_experiment("french-1991")


def test_the_window_gets_the_target_and_its_refusal_is_shown(monkeypatch):
    def open_window(target):
        if target:
            raise ForgetlabError(f"No display for {target}.")
        return 7

    monkeypatch.setitem(
        sys.modules, "forgetlab.window.launch", SimpleNamespace(open_window=open_window)
    )
    assert forgetlab("").exit_code == 7
    refused = forgetlab("open mine.toml")
    assert (refused.exit_code, refused.stderr) == (2, "Error: No display for mine.toml.\n")


def test_a_run_prints_published_values_and_can_be_repeated_from_its_folder(tmp_path):
    done = forgetlab(f"{RUN} a --seed 5 --set protocol.overtraining=10")
    assert (done.exit_code, done.stderr) == (0, "")
    k0 = next(line for line in done.stdout.splitlines() if line.startswith("  k0")).split()
    mean = pd.read_csv("a/summary.csv").query("measure == 'relearn_cycles'")["mean"].iloc[0]
    assert (float(k0[1]), k0[6:8]) == (pytest.approx(mean, abs=0.5), ["3", "330"])
    experiment = load_experiment("a/experiment.toml")
    assert (experiment.seed, experiment.protocol.overtraining) == (5, 10)
    forgetlab("run a/experiment.toml --out b --workers 1 --no-figures")
    assert (tmp_path / "a/runs.csv").read_text() == (tmp_path / "b/runs.csv").read_text()


def test_a_setting_need_only_suit_the_chosen_conditions():
    assert forgetlab(f"{RUN} a --set model.hidden_units=4").exit_code == 0
    assert pd.read_csv("a/summary.csv").published.isna().all()


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("presets french", "no preset named 'french'"),
        ("run french-1919 --out a", "Did you mean 'french-1991'"),
        ("run mine.toml --out a", "Could not read mine.toml"),
        (f"{RUN} a --set model.lerning_rate=1", "Did you mean 'learning_rate'"),
        (f"{RUN} a --set model.momentum", "needs a value"),
        (f"{RUN} a --set model.sharpened_nodes=1", "conditions override it"),
        (f"{RUN} a --only k9", "no condition 'k9'"),
        (f"{RUN} a --runs 0", "runs: must be"),
    ],
)
def test_bad_input_gives_one_message_and_writes_nothing(tmp_path, line, message):
    done = forgetlab(line)
    assert (done.exit_code, len(done.output.splitlines())) == (2, 1)
    assert message in done.stderr
    assert not list(tmp_path.iterdir())


def test_other_results_are_refused_before_any_run(monkeypatch):
    forgetlab(f"{RUN} a")
    with monkeypatch.context() as patch:
        patch.delattr("forgetlab_engine.study.run_study")
        assert forgetlab(f"{RUN} a --seed 2").exit_code == 2
    assert forgetlab(f"{RUN} a --seed 2 --overwrite").exit_code == 0
    assert load_experiment("a/experiment.toml").seed == 2


def test_a_failed_run_is_named_and_the_rest_are_kept(monkeypatch):
    class Fragile(runner.Simulation):
        def run_until(self):
            if (self.streams.run, self.setup.model.sharpened_nodes) == (2, 2):
                raise ForgetlabError("It broke.")
            super().run_until()

    monkeypatch.setattr(runner, "Simulation", Fragile)
    done = forgetlab(f"{RUN} a")
    assert done.exit_code == 1
    assert "Run 2 of k2 (seed 1): It broke." in done.stderr
    assert pd.read_csv("a/summary.csv").query("measure == 'updates'").n.tolist() == [3, 2]


def test_diverging_in_every_run_gives_one_message(tmp_path):
    done = forgetlab(f"{RUN} a --set model.learning_rate=100 --set model.momentum=0.9999")
    assert done.exit_code == 1
    assert "6 of 6 runs failed" in done.stderr
    assert done.output.count("diverged") == 1
    assert not list(tmp_path.iterdir())


def test_ctrl_c_keeps_finished_runs_and_the_same_command_does_the_rest(tmp_path, monkeypatch):
    def add_then_interrupt(study, variant, records, add=Study.add):
        add(study, variant, records)
        signal.raise_signal(signal.SIGINT)

    with monkeypatch.context() as patch:
        patch.setattr(Study, "add", add_then_interrupt)
        assert forgetlab(f"{RUN} a --workers 1").exit_code == 130
    assert 0 < len(pd.read_csv("a/runs.csv").query("measure == 'updates'")) < 6
    assert "already holds" in forgetlab(f"{RUN} a").stderr
    forgetlab(f"{RUN} b")
    assert (tmp_path / "a/curves.csv").read_text() == (tmp_path / "b/curves.csv").read_text()
