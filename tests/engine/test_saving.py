"""Real failures while saving, and `forgetlab run` after a real kill."""

import io
import os
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import forgetlab
from engine.test_archive import rewrite
from forgetlab.cli import commands
from forgetlab_engine.disk import replacing
from forgetlab_engine.errors import ForgetlabError
from forgetlab_engine.experiment import Experiment
from forgetlab_engine.experiment.files import load_experiment, save_experiment
from forgetlab_engine.storage.archive import SavedResult, load_result, save_result
from forgetlab_engine.storage.folder import PROGRESS, check_folder
from forgetlab_engine.storage.journal import Journal
from forgetlab_engine.study import Study, run_study, runner
from forgetlab_engine.study.provenance import INSTALLED, Credit

resource = pytest.importorskip("resource")
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

SMALL = Experiment.parse({"runs": 6, "protocol": {"max_epochs": 5}})
SAVERS = {
    "e.toml": save_experiment,
    "r.forgetlab": lambda experiment, path: save_result(SavedResult(experiment), path),
}
every_saver = pytest.mark.parametrize(("name", "save"), SAVERS.items())
CREDIT = Credit(INSTALLED, 0, np.arange(1, 7))
ODD = ["=1+1", "<b>x</b>", "$x_{"]


def large():
    noise = np.random.default_rng(1).random((200, 100))
    return SMALL.changed({"patterns": forgetlab.patterns_from_arrays(noise, noise[:, :1])})


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def run(*arguments):
    return CliRunner().invoke(commands, ["run", *map(str, arguments)], catch_exceptions=False)


@contextmanager
def limited(size):
    usual = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, usual[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, usual)


@every_saver
def test_running_out_of_room_leaves_what_was_there(tmp_path, name, save):
    save(SMALL, tmp_path / name)
    before, experiment = contents(tmp_path), large()
    with pytest.raises(ForgetlabError, match=r"Could not write .* Free some"), limited(20_000):
        save(experiment, tmp_path / name)
    assert contents(tmp_path) == before


@every_saver
def test_a_read_only_folder_is_named(name, save):
    with tempfile.TemporaryDirectory() as place:
        folder, experiment, user = Path(place), large(), os.geteuid()
        save(SMALL, folder / name)
        before = contents(folder)
        folder.chmod(0o555)
        os.seteuid(user or 65534)  # Root may write anywhere.
        try:
            for path in (folder / name, folder / f"new-{name}"):
                with pytest.raises(ForgetlabError, match="place that you may write to"):
                    save(experiment, path)
            with pytest.raises(ForgetlabError, match="place that you may write to"):
                check_folder(folder / "out", SMALL)
        finally:
            os.seteuid(user)
        assert contents(folder) == before


def test_kills_during_saves_spare_the_file_and_leave_no_growing_litter(tmp_path):
    (path := tmp_path / "a").write_text("earlier")
    script = (
        "import os, pathlib, sys; from forgetlab_engine.disk import replacing\n"
        "with replacing(pathlib.Path(sys.argv[1])) as file:\n"
        "    file.write(b'half'); file.flush(); os.kill(os.getpid(), 9)"
    )
    for _ in range(2):
        assert subprocess.run([sys.executable, "-c", script, path], check=False).returncode == -9
        assert sorted(contents(tmp_path).values()) == [b"earlier", b"half"]
    with replacing(tmp_path / "b") as file:
        file.write(b"new")
    assert contents(tmp_path) == {"a": b"earlier", "b": b"new"}


def test_a_header_that_claims_a_huge_array_is_refused(tmp_path):
    save_result(SavedResult(large()), path := tmp_path / "a.forgetlab")
    header = {"descr": "<f8", "fortran_order": False, "shape": (10**6, 10**6)}
    np.lib.format.write_array_header_1_0(claim := io.BytesIO(), header)
    rewrite(path, "arrays/0.npy", lambda _: claim.getvalue())
    with pytest.raises(ForgetlabError, match="does not hold the array that its header claims"):
        load_result(path)


def test_a_journal_cut_anywhere_gives_its_whole_entries_and_can_go_on(tmp_path):
    records, path = run_study(Study(SMALL)).records(0), tmp_path / PROGRESS
    journal, ends = Journal(path, SMALL), []
    for rows in ([0, 1], [2, 3]):
        journal.add(CREDIT, records.select(np.array(rows)))
        journal.write()
        ends.append(path.stat().st_size)
    whole = path.read_bytes()
    for cut in [0, 9, *range(90, len(whole), 997), ends[0], ends[0] + 3, ends[1] - 1, ends[1]]:
        path.write_bytes(whole[:cut])
        journal = Journal(path, SMALL)
        journal.add(CREDIT, records.select(np.array([5])))
        journal.write()
        kept = np.array([*range(2 * sum(end <= cut for end in ends)), 5])
        found = check_folder(tmp_path, SMALL).records(0)
        np.testing.assert_equal(found.arrays(), records.select(kept).arrays())
    with pytest.raises(ForgetlabError, match="other results"):
        check_folder(tmp_path, SMALL.changed({"seed": 2}))
    with pytest.raises(ForgetlabError, match="more runs"):
        check_folder(tmp_path, SMALL.changed({"runs": 2}))


def test_a_killed_run_goes_on_and_more_runs_can_follow(tmp_path, monkeypatch):
    save_experiment(SMALL, file := tmp_path / "e.toml")
    out = tmp_path / "out"
    arguments = [file, "--out", out, "--no-figures", "--workers", "1", "--runs"]
    endless = SMALL.changed({"runs": 500_000})
    with subprocess.Popen(
        [sys.executable, "-m", "forgetlab", "run", *arguments, "500000"]
    ) as child:
        try:
            while child.poll() is None and not check_folder(out, endless):
                time.sleep(0.02)
        finally:
            child.kill()
    assert child.returncode == -signal.SIGKILL
    kept, done = set(check_folder(out, endless).runs(0).tolist()), []

    def counting(setup, seed, runs, *rest, run_batch=runner.run_batch):
        done.extend(runs)
        return run_batch(setup, seed, runs, *rest)

    monkeypatch.setattr(runner, "run_batch", counting)
    for runs in (max(kept) + 3, max(kept) + 6):
        assert run(*arguments, runs).exit_code == 0
    assert sorted([*done, *kept]) == list(range(1, runs + 1))
    assert not (out / PROGRESS).exists()
    fresh = run_study(Study(SMALL.changed({"runs": runs}))).records(0)
    resumed = load_result(out / "result.forgetlab").study.records(0)
    np.testing.assert_equal(resumed.arrays(), fresh.arrays())


def test_a_folder_stands_alone_and_odd_names_stay_text(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rows = [f"{name},{name},{name},{n % 2},{n // 2},{n % 2}" for n, name in enumerate(ODD)]
    Path("p.csv").write_text("\n".join(["name,set,group,in_1,in_2,out_1", *rows]))
    conditions = {name: {"model.hidden_units": n} for n, name in enumerate(ODD, 2)}
    odd = SMALL.changed({"runs": 2, "name": " ".join(ODD), "conditions": conditions})
    forgetlab.save(odd, "e.toml")
    exports = ["--weights", "out/w.csv", "--activations", "out/a.csv", "--of-run", 2]
    done = run("e.toml", "--out", "out", "--no-figures", "--set", "patterns.files=p.csv", *exports)
    assert done.exit_code == 0
    experiment = forgetlab.load("e.toml", {"patterns": forgetlab.read_patterns("p.csv")})
    Path("p.csv").unlink()
    moved = Path("out").rename("moved")
    results = forgetlab.open_results(moved / "result.forgetlab")
    assert load_experiment(moved / "experiment.toml") == results.experiment == experiment
    results.figure("updates", "f.svg")
    for text in (done.stdout, (moved / "methods.txt").read_text()):
        assert all(name in text for name in ODD)
    drawn = Path("f.svg").read_text()
    assert all(f">{name}</text>" in drawn for name in ("=1+1", "&lt;b&gt;x&lt;/b&gt;", "$x_{"))
    for path in moved.glob("*.csv"):
        cells = set(pd.read_csv(path, dtype=str, header=None).stack().dropna())
        assert "'=1+1" in cells or "'=1+1" in " ".join(cells), path.name
        assert not [cell for cell in cells if cell.startswith("=")], path.name
