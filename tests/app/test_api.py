import subprocess
import sys

import pandas as pd
import pytest

import forgetlab
from forgetlab_engine.storage.archive import SavedResult, save_result
from forgetlab_engine.study.entries import LabelledStudy

HIDDEN = "model.hidden_units"


@pytest.fixture(scope="module")
def results():
    return forgetlab.run("french-1991", {f"sweep.{HIDDEN}": [8, 12]}, runs=3, only=["k0", "k2"])


def test_the_api_needs_neither_qt_nor_matplotlib():
    code = "import sys, forgetlab; print(forgetlab.run, *sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "forgetlab.api" in loaded
    assert not {"PySide6", "pyqtgraph", "matplotlib"} & set(loaded)


def test_a_point_of_a_sweep_equals_that_setting_run_alone(results):
    alone = forgetlab.run(forgetlab.load("french-1991", {HIDDEN: 12}, only="k2"), runs=2).run(3)
    at = {HIDDEN: 12}
    assert results.values("overlap", "k2", at).tolist() == alone.values("overlap").tolist()
    gap = alone.mean("overlap") - results.mean("overlap", "k0", at)
    assert results.difference("overlap", "k2", "k0", at).mean == pytest.approx(gap)
    assert results.published("relearn_cycles", "k2", at) is None
    assert results.published("relearn_cycles", "k2", {HIDDEN: 8}) == 53


def test_tables_equal_the_written_files_and_the_saved_result(results, tmp_path):
    results.write(tmp_path / "out", figures=False)
    results.save(tmp_path / "mine.forgetlab")
    reopened = forgetlab.open_results(tmp_path / "mine.forgetlab")
    assert repr(reopened) == repr(results)
    for name in "summary", "runs", "curves":
        written = pd.read_csv(tmp_path / "out" / f"{name}.csv")
        pd.testing.assert_frame_equal(pd.DataFrame(reopened.table(name)), written)


def test_a_figure_takes_its_style(results, tmp_path):
    results.figure("overlap", tmp_path / "a.svg", width=12.7)
    assert 'width="360pt"' in (tmp_path / "a.svg").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("overlap",), "Name a condition"),
        (("overlap", "k22"), "Did you mean 'k2'"),
        (("overlap", "k2"), r"one value of model\.hidden_units \(8, 12\)"),
        (("overlapp", "k2", {HIDDEN: 8}), "Did you mean 'overlap'"),
    ],
)
def test_a_wrong_name_gets_the_mend(results, arguments, message):
    with pytest.raises(forgetlab.ForgetlabError, match=message):
        results.mean(*arguments)


def test_every_study_of_a_saved_result_is_reached_and_none_replaces_the_file(tmp_path):
    studies = [
        LabelledStudy(f"Seed {n}", forgetlab.run("first-look", runs=2, seed=n).study)
        for n in (4, 5)
    ]
    save_result(
        SavedResult.of(studies[1].study.experiment, studies, None), path := tmp_path / "a.forgetlab"
    )
    found = forgetlab.open_results(path).studies
    assert {label: one.experiment.seed for label, one in found.items()} == {
        "Seed 4": 4,
        "Seed 5": 5,
    }
    with pytest.raises(forgetlab.ForgetlabError, match="cannot be written over"):
        found["Seed 4"].save(path)
