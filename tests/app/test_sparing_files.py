"""What `run` and the API may write over, and two writers at once."""

import os
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

import forgetlab
from forgetlab.cli import commands
from forgetlab_engine.disk import replacing
from forgetlab_engine.results.study_charts import measure_chart
from forgetlab_engine.storage import folder

PATTERNS = "name,set,in_1,in_2,out_1\na,A,0,1,1\nb,B,1,0,0\n"
SMALL = "runs = 2\n[protocol]\nmax_epochs = 5\n"
FIGURE = '[[figures]]\nname = "mine"\nkind = "curves"\npoints = "points.csv"\n'
OWN = f'{SMALL}[patterns]\nfiles = "items.csv"\n{FIGURE}'


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("own").mkdir()
    Path("own/items.csv").write_text(PATTERNS)
    Path("own/points.csv").write_text("x,y\n1,0.5\n")
    Path("own/experiment.toml").write_text(OWN)
    Path("small.toml").write_text(SMALL)


def run(line):
    return CliRunner().invoke(commands, f"run {line} --no-figures", catch_exceptions=False)


def contents():
    return {path: path.is_file() and path.read_bytes() for path in Path().rglob("*")}


def assert_refused_unrun(line, message, monkeypatch):
    before = contents()
    with monkeypatch.context() as patch:
        patch.delattr("forgetlab_engine.study.run_study")
        for ending in ("", " --overwrite"):
            done = run(line + ending)
            assert (done.exit_code, "--overwrite" in done.stderr) == (2, False)
            assert message in done.stderr
    assert contents() == before


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--out own", "The experiment reads"),
        ("--out a --weights own/items.csv", "The experiment reads"),
        ("--out a --activations own/../own/points.csv", "The experiment reads"),
        ("--out a --weights a/runs.csv", "already"),
        ("--out a --weights w.npz --activations ./w.npz", "already"),
        ("--out a --weights nowhere/w.csv", "Could not write"),
        ("--out a --weights notes.csv", "not its own work"),
    ],
)
def test_clashes_are_found_before_any_run(options, message, monkeypatch):
    Path("notes.csv").write_text("mine")
    assert_refused_unrun(f"own/experiment.toml {options}", message, monkeypatch)


@pytest.mark.parametrize("name", [path.as_posix() for path in folder.folder_files(Path("a"))])
def test_a_users_file_is_spared_even_among_results(name, monkeypatch):
    run("small.toml --out a")
    Path("a/figures").mkdir()
    Path(name).write_text("condition,mean\nmine,1\n")
    assert_refused_unrun("small.toml --out a", "not its own work", monkeypatch)


def test_a_users_picture_keeps_its_name(monkeypatch):
    monkeypatch.setattr(folder, "standard_charts", lambda one: [measure_chart(one, "updates")])
    Path("a/figures").mkdir(parents=True)
    Path("a/figures/updates.png").write_text("mine")
    results = forgetlab.run("small.toml")
    for _ in range(2):
        results.write("a", overwrite=True)
    assert Path("a/figures/updates.png").read_text() == "mine"
    assert {path.stem for path in Path("a/figures").iterdir()} == {
        "captions",
        "updates",
        "updates-2",
    }


def test_a_folder_goes_on_from_its_own_files_but_never_replaces_them_with_others(monkeypatch):
    for target, runs in (
        ("own/experiment.toml", 2),
        ("a/experiment.toml", 3),
        ("a/result.forgetlab", 4),
    ):
        assert (
            run(f"{target} --out a --runs {runs} --weights w.npz --activations a.csv").exit_code
            == 0
        )
        assert forgetlab.load("a/experiment.toml").runs == runs
    for name in ("experiment.toml", "result.forgetlab"):
        assert_refused_unrun(f"a/{name} --out a --seed 2", "Choose another folder.", monkeypatch)
    edited = Path("a/experiment.toml").read_text().replace("Untitled", "Mine") + "# A note\n"
    Path("a/experiment.toml").write_text(edited)
    assert "already holds 4" in run("a/experiment.toml --out a --runs 5").stderr
    assert Path("a/experiment.toml").read_text() == edited
    assert forgetlab.open_results("a/result.forgetlab").experiment.name == "Mine"


def test_the_api_spares_what_it_reads():
    results, before = forgetlab.run("own/experiment.toml"), contents()
    for write in (
        lambda: results.write("own", overwrite=True),
        lambda: results.export_weights("own/items.csv"),
        lambda: results.export_activations("own/points.csv"),
        lambda: results.save("own/experiment.toml"),
        lambda: forgetlab.save(results.experiment, "own/items.csv"),
    ):
        with pytest.raises(forgetlab.ForgetlabError, match="The experiment reads"):
            write()
    assert contents() == before


def child(script):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    return subprocess.Popen([sys.executable, "-uc", script], **pipes, text=True)


def test_a_folder_has_one_writer_and_a_kill_frees_it(monkeypatch):
    with child(
        "import pathlib; from forgetlab_engine.storage.locking import locked\n"
        "with locked(pathlib.Path('a')): input('held\\n')"
    ) as holder:
        assert holder.stdout.readline() == "held\n"
        assert_refused_unrun("small.toml --out a", "already writing", monkeypatch)
        with pytest.raises(forgetlab.ForgetlabError, match="already writing"):
            forgetlab.run("small.toml").write("a")
        holder.kill()
    assert run("small.toml --out a").exit_code == 0
    assert not list(Path("a").glob(".*"))


def test_a_folder_is_locked_against_other_threads_too():
    results = forgetlab.run("small.toml")
    with folder.locked(Path("a")), ThreadPoolExecutor() as pool:
        assert "already writing" in str(pool.submit(results.write, "a").exception())


def test_of_two_saves_at_once_one_wins_whole():
    both = threading.Barrier(2)

    def save(content):
        with replacing(Path("one")) as file:
            file.write(content)
            file.flush()
            both.wait()

    with ThreadPoolExecutor(2) as pool:
        list(pool.map(save, [b"long" * 9, b"short"]))
    assert Path("one").read_bytes() in (b"long" * 9, b"short")


@pytest.mark.skipif(os.name == "nt", reason="SIGINT cannot be sent there")
def test_a_second_ctrl_c_ends_work_that_cannot_be_stopped():
    with child(
        "import hashlib, signal; from forgetlab import cli\n"
        "def stuck(**_):\n"
        "    signal.signal(signal.SIGINT, lambda *_: print('heard'))\n"
        "    input('ready\\n'); print('busy'); hashlib.pbkdf2_hmac('sha256', b'', b'', 10**9)\n"
        "cli.commands = stuck; cli.main()"
    ) as process:
        try:
            assert process.stdout.readline() == "ready\n"
            process.send_signal(signal.SIGINT)
            print(file=process.stdin, flush=True)
            assert {process.stdout.readline() for _ in "12"} == {"heard\n", "busy\n"}
            process.send_signal(signal.SIGINT)
            assert process.wait(30) == 130
        finally:
            process.kill()


def test_an_export_that_differs_from_the_record_says_so(recwarn):
    results = forgetlab.run("small.toml")
    results.study.records(0).errors[1] += np.float32(1e-3)
    results.export_weights("w.npz", run=1)
    assert not recwarn
    for export in (results.export_weights, results.export_activations):
        with pytest.warns(UserWarning, match="differs from what the study recorded for main"):
            export("w.npz", run=2)
    results.write("a", figures=False)
    assert "differs" not in run("small.toml --out a --weights w.npz").stderr
    assert "differs" in run("small.toml --out a --weights w.npz --of-run 2").stderr
