"""The script that docs/extending.md builds, run as a user would run it."""

import re
import subprocess
import sys
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pytest

import forgetlab
from forgetlab_engine.models import MODELS
from forgetlab_engine.models.network.batch.methods import METHODS
from forgetlab_engine.models.network.batch.settings import METHOD_LABELS
from forgetlab_engine.patterns import PATTERN_SOURCES
from forgetlab_engine.rehearsal import REHEARSALS
from forgetlab_engine.simulation import Moment
from forgetlab_engine.simulation.own_measures import OWN_MEASURES
from oracles.small import simulation_of
from window_driving import messages, play_to_the_end

PAGE = (Path(__file__).parents[2] / "docs" / "extending.md").read_text(encoding="utf-8")
*PARTS, TORCH = re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL)
SCRIPT = "\n".join(PARTS)
# Stands in for the user, who closes the window once it is up.
CLOSER = """
from PySide6.QtCore import QTimer
from forgetlab.window.main_window import MainWindow

def show(window, show=MainWindow.show):
    show(window)
    print("shown", window.document.experiment.model.label)
    QTimer.singleShot(100, window.close)

MainWindow.show = show
"""


@pytest.fixture
def script(monkeypatch):
    for registry in MODELS, REHEARSALS, PATTERN_SOURCES:
        monkeypatch.setattr(registry, "_kinds", dict(registry._kinds))
    names = {"__name__": "mine"}
    with patch.dict(OWN_MEASURES), patch.dict(METHODS), patch.dict(METHOD_LABELS):
        exec(SCRIPT, names)
        yield names


def test_the_script_runs_and_opens_the_window(tmp_path, monkeypatch):
    for folder in "CONFIG", "DATA", "STATE":
        monkeypatch.setenv(f"XDG_{folder}_HOME", str(tmp_path / folder))
    (tmp_path / "mine.py").write_text(CLOSER + SCRIPT, encoding="utf-8")
    shown = subprocess.check_output(
        [sys.executable, "mine.py"], cwd=tmp_path, text=True, timeout=120
    )
    assert "primacy" in shown
    assert "shown Delta rule" in shown
    with pytest.raises(forgetlab.ForgetlabError, match="no kind 'delta'"):
        forgetlab.open_results(tmp_path / "mine.forgetlab")


def test_the_scheme_protects_the_items_that_it_rehearses(script):
    results = forgetlab.run(forgetlab.Experiment.parse(script["EXPERIMENT"]), runs=10)
    assert results.values("retention", "primacy").min() >= 0.5
    assert results.difference("retention", "primacy", "alone").low > 0


def test_the_window_plays_it(script, open_window, qtbot, tmp_path):
    results = forgetlab.run(forgetlab.Experiment.parse(script["EXPERIMENT"]), runs=2)
    results.write(tmp_path / "out", figures=False)
    window = open_window(str(tmp_path / "out" / "experiment.toml"))
    play_to_the_end(qtbot, window)
    assert not messages(window)


def test_a_notebook_can_define_its_class_again(script):
    earlier = MODELS["delta"]
    exec(SCRIPT, script)
    assert MODELS["delta"] is script["DeltaRule"] is not earlier


@pytest.mark.parametrize(
    ("base", "members", "message"),
    [
        ("DeltaLearner", {}, "subclass of ModelSettings"),
        ("DeltaRule", {}, "needs a name"),
        ("DeltaRule", {"kind": "My Rule", "label": "Mine"}, "small letters"),
        ("DeltaRule", {"kind": "backprop", "label": "Mine"}, "taken by Backprop"),
        ("Rehearsal", {"kind": "mine", "label": "Mine"}, "must define plan"),
    ],
)
def test_a_faulty_class_gets_the_mend(script, base, members, message):
    parent = script.get(base) or getattr(forgetlab, base)
    with pytest.raises(forgetlab.ForgetlabError, match=message):
        forgetlab.register(type("Mine", (parent,), {"__module__": __name__, **members}))


MIRRORS = {"patterns": {"kind": "mirrors"}, "protocol": {"max_epochs": 3}}


def test_a_generator_a_method_and_a_measure_work_together(script):
    model = {"method": "clip", "momentum": 0, "learning_rate": 1}
    sweep = {"patterns.units": [4, 6]}
    results = forgetlab.run(
        forgetlab.Experiment.parse(MIRRORS | {"model": model, "sweep": sweep}), runs=2
    )
    at = {"patterns.units": 6}
    hidden = results.activations(at=at, run=2, phase="learn_a")["hidden_1"]
    assert results.values("code_size_learn_a", at=at)[1] == pytest.approx(hidden.mean())
    assert "code_size" in results.table()["measure"] and "code_size" in results.figures
    first, last = (results.weights(at=at, phase=one)["weights_1"] for one in ("start", None))
    assert first.shape[0] == 6 and 0 < abs(last - first).max() <= 24 * 0.01


def test_a_measure_that_raises_is_named_and_the_other_runs_are_kept(script):
    @forgetlab.measure
    def fragile(model, patterns):
        model.state["weights"][:] = np.nan
        return 1 / int(patterns.inputs[0, 0] > 0.5)

    with pytest.warns(match="'fragile' failed after the phase 'learn_a': ZeroDivisionError"):
        results = forgetlab.run(
            forgetlab.Experiment.parse(MIRRORS | {"model": {"kind": "delta"}}), runs=30
        )
    assert 0 < len(results.values("fragile")) < 30
    del OWN_MEASURES["fragile"]
    assert len(results.run().values("code_size")) == 30


def test_the_command_loads_a_plugin_only_when_asked(tmp_path):
    (tmp_path / "my parts.py").write_text(SCRIPT, encoding="utf-8")
    (tmp_path / "e.toml").write_text("patterns.kind = 'mirrors'\nruns = 2")
    command = [sys.executable, "-m", "forgetlab", "run", "e.toml", "--out", "out", "--no-figures"]
    without, done = (
        subprocess.run(command + more, cwd=tmp_path, text=True, capture_output=True, timeout=120)
        for more in ([], ["--plugin", "my parts.py"])
    )
    assert "no kind 'mirrors'" in without.stderr and "code_size" in done.stdout


def test_the_pytorch_model_learns_and_rewinds(script):
    pytest.importorskip("torch")
    exec(TORCH, script)
    small = {
        "patterns": {"lists": [3, 2]},
        "model": {"kind": "torch"},
        "protocol": {"max_epochs": 300},
    }
    run = simulation_of(forgetlab.Experiment.parse(small))
    run.run_until(Moment(1))
    saved, outputs = run.snapshot(), run.outputs()
    assert run.scores().correct[:3].all()
    run.run_until()
    run.restore(saved)
    np.testing.assert_equal(run.outputs(), outputs)
