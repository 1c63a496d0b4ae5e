"""The script that docs/extending.md builds, run as a user would run it."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

import forgetlab
from forgetlab_engine.models import MODELS
from forgetlab_engine.rehearsal import REHEARSALS
from window_driving import messages, play_to_the_end

PAGE = (Path(__file__).parents[2] / "docs" / "extending.md").read_text(encoding="utf-8")
SCRIPT = "\n".join(re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL))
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
    for registry in MODELS, REHEARSALS:
        monkeypatch.setattr(registry, "_kinds", dict(registry._kinds))
    names = {"__name__": "mine"}
    exec(SCRIPT, names)
    return names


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
