import csv

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from forgetlab_engine.charts.chart import Table
from forgetlab_engine.errors import ForgetlabError
from forgetlab_engine.experiment.files import load_experiment
from forgetlab_engine.simulation import Simulation
from forgetlab_engine.study import Study, run_study
from forgetlab_engine.tables import study_tables as tables
from forgetlab_engine.tables.study_tables import STUDY_TABLES
from forgetlab_engine.tables.writing import write_csv

HIDDEN, NODES = "model.hidden_units", "model.sharpened_nodes"


@pytest.fixture(scope="module")
def study():
    experiment = load_experiment("french-1991").only(["k0", "k2"])
    return run_study(Study(experiment.changed({"runs": 4, f"sweep.{HIDDEN}": [8, 12]})))


@pytest.fixture(scope="module")
def frames(study, tmp_path_factory):
    folder = tmp_path_factory.mktemp("tables")
    for name, table_of in STUDY_TABLES.items():
        write_csv(table_of(study), folder / name)
    return {name: pd.read_csv(folder / name) for name in STUDY_TABLES}


def written(rows, folder):
    write_csv(Table(["a"] * len(rows[0]), rows), folder / "table.csv")
    with (folder / "table.csv").open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file))[1:]


def test_formulas_stay_text_and_numbers_stay_numbers(tmp_path):
    row = ["=1+1", "@x", "-a", " +b", -0.5, np.float32(-0.1), "-3", None, np.nan, True, (11, 1)]
    assert written([row], tmp_path) == [
        ["'=1+1", "'@x", "'-a", "' +b", "-0.5", "-0.1", "-3", "", "", "TRUE", "11 1"]
    ]


@given(st.lists(st.text("aé语,;\"\n\r\t '<$"), min_size=1, max_size=4))
def test_other_text_comes_back_as_it_was(tmp_path_factory, row):
    assert written([row], tmp_path_factory.getbasetemp()) == [row]


def test_a_failed_write_leaves_the_earlier_file(tmp_path):
    def rows():
        yield (1,)
        raise OSError(28, "No space left on device")

    path = tmp_path / "table.csv"
    path.write_text("earlier")
    with pytest.raises(ForgetlabError, match="No space left"):
        write_csv(Table(["a"], rows()), path)
    assert [one.read_text() for one in tmp_path.iterdir()] == ["earlier"]


def test_columns_are_the_promised_ones(frames):
    heads = {name: " ".join(frame.columns) for name, frame in frames.items()}
    assert heads["summary"] == (
        f"condition {NODES} {HIDDEN} measure mean ci_low ci_high n published median not_learned "
        "capped failed"
    )
    assert heads["runs"] == f"condition {NODES} {HIDDEN} run measure value"
    assert heads["curves"] == f"condition {HIDDEN} run phase step measure value"
    assert heads["items"] == f"condition {HIDDEN} run phase item set group error correct answer"


def test_summary_agrees_with_pandas_on_the_runs(frames):
    keys = ["condition", HIDDEN, "measure"]
    summary = frames["summary"].set_index(keys).sort_index()
    assert np.allclose(summary["mean"], frames["runs"].groupby(keys).value.mean(), equal_nan=True)
    assert summary.published.dropna().to_dict() == {
        ("k0", 8, "relearn_cycles"): 330,
        ("k2", 8, "relearn_cycles"): 53,
    }


def test_differences_are_paired_at_the_same_swept_value(frames):
    chosen = f"measure == 'overlap' and `{HIDDEN}` == 12"
    runs = frames["runs"].query(chosen).pivot(index="run", columns="condition", values="value")
    row = frames["differences"].query(chosen).squeeze()
    assert (row.condition, row.baseline) == ("k2", f"k0 {HIDDEN}=12")
    expected = stats.ttest_rel(runs.k2, runs.k0).confidence_interval()
    assert (row.ci_low, row.ci_high) == pytest.approx(expected, rel=1e-3)


def test_curves_stop_where_each_phase_ended(frames):
    keys = ["condition", HIDDEN, "run"]
    curves = frames["curves"]
    assert not curves.duplicated([*keys, "phase", "step", "measure"]).any()
    for phase, measure in ("learn", "old_epochs"), ("relearn", "relearn_cycles"):
        last = curves[curves.phase == phase].groupby(keys).step.max()
        runs = frames["runs"]
        assert last.tolist() == runs[runs.measure == measure].groupby(keys).value.max().tolist()


def test_last_rows_are_those_of_a_run_done_alone(study, frames):
    run = Simulation(study.experiment.variants[3].setup, study.experiment.seed, 2)
    run.run_until()
    chosen = f"condition == 'k2' and `{HIDDEN}` == 12 and run == 2 and phase == 'relearn'"
    items = frames["items"].query(chosen)
    assert items.item.tolist() == list(run.patterns.names)
    assert items["set"].tolist() == ["A"] * 11 + ["B"]
    assert items.error.tolist() == pytest.approx(run.scores().error, rel=1e-5)
    last = frames["curves"].query(chosen).groupby("measure").value.last()
    assert last.old_error == pytest.approx(items.error[:11].mean(), rel=1e-5)
    assert last.old_accuracy == pytest.approx(items.correct[:11].mean(), rel=1e-5)


@pytest.mark.parametrize("name", ["runs", "curves", "items"])
def test_small_blocks_and_single_rows_give_the_same(study, frames, name, monkeypatch, tmp_path):
    monkeypatch.setattr(tables, "BLOCK_ROWS", 100)
    columns, rows = STUDY_TABLES[name](study)
    write_csv(Table(columns, list(rows)), tmp_path / "rows.csv")
    pd.testing.assert_frame_equal(pd.read_csv(tmp_path / "rows.csv"), frames[name])
