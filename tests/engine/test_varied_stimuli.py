"""Conditions and sweeps that give their own pattern files."""

import csv
import shutil

import numpy as np
import pytest

import forgetlab
from forgetlab_engine import readers
from forgetlab_engine.errors import ForgetlabError
from forgetlab_engine.experiment.files import load_experiment, save_experiment
from forgetlab_engine.experiment.identity import identity
from forgetlab_engine.playback.replays import watching
from forgetlab_engine.results.study_charts import measure_chart
from forgetlab_engine.storage.archive import load_result
from forgetlab_engine.storage.folder import check_folder, write_folder
from forgetlab_engine.study import Study
from forgetlab_engine.study.executors import process_pool
from forgetlab_engine.study.runner import run_study
from forgetlab_engine.views import VIEWS
from forgetlab_engine.views.watcher import Watcher

LISTS = {
    "first": ["cat", "dog", "hen"],
    "near": ["cow", "pig"],
    "far": ["oak", "elm", "ash", "yew", "fir"],
}
START = 'runs = 3\n[protocol]\nmax_epochs = 30\n[patterns]\ninputs = "cue"\ntargets = "answer"\n'
BASE = START + 'files = ["in/first.csv", "in/near.csv"]\n'
FAR = '["in/first.csv", "in/far.csv"]'
DESIGNS = {
    "conditions": f"{BASE}[conditions.near]\n[conditions.far]\npatterns.files = {FAR}\n",
    "sweep": f'{START}kind = "own"\n[sweep]\n'
    f'patterns.files = [["in/first.csv", "in/near.csv"], {FAR}]\n',
    "own sweep": f"{BASE}[conditions.a]\n[conditions.b]\nsweep.patterns.files = [{FAR}]\n",
    "reading": f'{BASE}[sweep]\npatterns.targets = ["answer", "kind"]\n',
}


@pytest.fixture
def load(tmp_path):
    (tmp_path / "in").mkdir()
    for name, words in LISTS.items():
        rows = [f"{word},{word},{word[::-1]},{name}" for word in words]
        (tmp_path / f"in/{name}.csv").write_text("\n".join(["name,cue,answer,kind", *rows]))

    def loaded(text):
        (tmp_path / "mine.toml").write_text(text)
        return load_experiment(tmp_path / "mine.toml")

    return loaded


def finished(experiment):
    return run_study(Study(experiment), workers=1)


def test_a_condition_runs_as_its_files_would_alone(load):
    fixed = {"model.hidden_units": 8, "model.loss": "squared"}
    both = finished(load(DESIGNS["conditions"]).changed(fixed))
    files = '["in/first.csv", { path = "in/far.csv", list = "B" }]'
    alone = finished(load(f"{START}files = {files}").changed(fixed))
    assert np.array_equal(both.records(1).errors, alone.records(0).errors)
    # Lists in the same place share a name, and so their measures are compared.
    assert both.difference(1, 0, "b_epochs").n == 3


def test_each_file_is_read_once(load, monkeypatch, tmp_path):
    read, reader = [], readers.read_file
    monkeypatch.setattr(
        readers.requests,
        "read_file",
        lambda path, **how: read.append(path.stem) or reader(path, **how),
    )
    experiment = load(DESIGNS["conditions"] + "[sweep]\nmodel.momentum = [0.1, 0.5]")
    assert sorted(read) == sorted(LISTS)
    shutil.rmtree(tmp_path / "in")
    assert finished(experiment.changed({"seed": 4}).only(["far"])).finished == 6


@pytest.mark.parametrize("design", DESIGNS)
def test_everything_saved_outlives_the_files(load, tmp_path, design):
    experiment, out = load(DESIGNS[design]), tmp_path / "out"
    assert len({one.setup.patterns.digest for one in experiment.variants}) == 2
    save_experiment(experiment, tmp_path / "mine.toml")
    assert load_experiment(tmp_path / "mine.toml") == experiment
    assert not list(tmp_path.glob("*.csv"))
    write_folder(finished(experiment), out, figures=False)
    shutil.rmtree(tmp_path / "in")
    names = [one.name for one in experiment.variants]
    for again in load_experiment(out / "experiment.toml"), load_result(out / "result.forgetlab")[0]:
        assert identity(again) == identity(experiment)
        assert [one.name for one in again.variants] == names
        assert check_folder(out, again.changed({"runs": 5})).finished == 6
        replay = watching(again, again.variants[-1], 2)
        assert replay.watched()[-1].setup == again.variants[-1].setup


def test_tables_and_figures_name_the_files(load, tmp_path):
    study = finished(load(DESIGNS["sweep"]))
    write_folder(study, tmp_path / "out", figures=False)
    items = {}
    for row in csv.DictReader((tmp_path / "out/items.csv").read_text("utf-8-sig").splitlines()):
        items.setdefault(row["patterns.files"], set()).add(row["item"])
    assert items == {f"first.csv, {n}.csv": {*LISTS["first"], *LISTS[n]} for n in ("near", "far")}
    assert [text for _, text in measure_chart(study, "retention").panels[0].x.ticks] == list(items)


def test_processes_get_each_set(load):
    experiment = load(DESIGNS["conditions"])
    with process_pool(1) as pool:
        there = run_study(Study(experiment), executor=pool, workers=1)
    assert np.array_equal(there.records(1).errors, finished(experiment).records(1).errors)


def test_a_changed_file_is_another_experiment_and_none_is_written_over(load, tmp_path):
    experiment = load(DESIGNS["conditions"])
    with pytest.raises(ForgetlabError, match="reads"):
        forgetlab.save(experiment, tmp_path / "in/far.csv")
    (tmp_path / "in/far.csv").write_text("name,cue,answer,kind\nbay,bay,yab,far")
    assert identity(load(DESIGNS["conditions"])) != identity(experiment)


def test_a_later_change_to_the_reading_reaches_the_conditions(load):
    changed = load(DESIGNS["conditions"]).changed({"patterns.targets": "kind"})
    assert changed == load(DESIGNS["conditions"].replace('"answer"', '"kind"'))


def test_files_of_one_name_are_told_apart(load, tmp_path):
    (tmp_path / "other").mkdir()
    shutil.copy(tmp_path / "in/far.csv", tmp_path / "other/near.csv")
    swept = load(
        f'{START}kind = "own"\n[sweep]\npatterns.files = ["in/near.csv", "other/near.csv"]'
    )
    assert [one.swept["patterns.files"] for one in swept.variants] == ["near.csv", "other/near.csv"]


def test_a_missing_file_names_its_condition(load):
    with pytest.raises(ForgetlabError, match=r"conditions\.far\.patterns\.files.*gone\.csv"):
        load(DESIGNS["conditions"].replace("far.csv", "gone.csv"))


@pytest.mark.parametrize("order", [["near", "far"], ["far", "near"]])
def test_watch_draws_every_view_of_different_items(load, order):
    watcher = Watcher()
    watcher.load(load(DESIGNS["conditions"]).changed({"watch.conditions": order}))
    assert len(watcher.playback.axis.drawn) == 2
    for moment in watcher.playback.axis.moment_at(1.3), watcher.playback.axis.end:
        watcher.playback.go_to(moment)
        for item in None, 4, 7:
            assert watcher.frame(VIEWS, item).charts.keys() == VIEWS.keys()
