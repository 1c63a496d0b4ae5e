"""Studies on real worker processes and a real Dask cluster, all on loopback, and their deaths."""

import json
import multiprocessing
import os
import signal
import socket
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from types import SimpleNamespace

import numpy as np
import pytest

from forgetlab_engine.errors import ForgetlabError
from forgetlab_engine.experiment.own_patterns import OwnPatterns
from forgetlab_engine.randomness import Streams
from forgetlab_engine.study import Study, cluster, run_study, runner
from oracles.small import RELEARNING

EXPERIMENT = RELEARNING.changed(
    {"conditions": {"sharp": {}, "plain": {"model.sharpened_nodes": 0}}, "runs": 150}
)
# Dask serves health checks over HTTP even with no dashboard, by default on every interface.
LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


class Cluster:
    def __init__(self, folder):
        self.folder, self.processes = folder, []

    def start(self, workers):
        file = self.folder / "scheduler.json"
        self.scheduler = self._dask("scheduler", "--port", "0", "--scheduler-file", file)
        alone = ["--no-nanny", "--nthreads", "1", "--local-directory", self.folder]
        self.workers = [
            self._dask("worker", "--scheduler-file", file, *alone) for _ in range(workers)
        ]
        wait_until(lambda: file.exists() and file.read_text().endswith("}"))
        self.address = json.loads(file.read_text())["address"]
        wait_until(lambda: self.log().count("Registered to") == workers)

    def log(self):
        return (self.folder / "log").read_text()

    def _dask(self, *arguments):
        with (self.folder / "log").open("a") as log:
            command = [sys.executable, "-m", "dask", *arguments, *LOOPBACK]
            self.processes.append(subprocess.Popen(command, stdout=log, stderr=log))
        return self.processes[-1]


def wait_until(condition):
    deadline = time.monotonic() + 90
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


@pytest.fixture
def dask(tmp_path):
    pytest.importorskip("distributed")
    started = Cluster(tmp_path)
    yield started
    for process in started.processes:
        process.kill()
        process.wait()


@pytest.fixture(scope="module")
def alone():
    return run_study(Study(EXPERIMENT), workers=1)


def assert_same_runs(study, alone):
    assert study.finished and not study.failures
    for variant in (0, 1):
        if records := study.records(variant):
            wanted = alone.records(variant).select(records.runs - 1)
            np.testing.assert_equal(records.arrays(), wanted.arrays())


def once_under_way(study, act):
    """A progress callback that acts once, when the study has grown but is not complete."""
    before, acted = study.finished, []

    def on_progress(progress):
        if study.finished >= before + 4 and not acted:
            assert not study.is_complete
            acted.append(act())

    return on_progress


def test_a_cluster_outlives_one_worker_and_reports_losing_the_last(dask, alone, monkeypatch):
    dask.start(workers=2)
    study = Study(EXPERIMENT)
    run_study(
        study, scheduler=dask.address, on_progress=once_under_way(study, dask.workers[0].kill)
    )
    assert dask.workers[0].wait(5) and study.is_complete
    assert_same_runs(study, alone)

    def kill_the_last():
        dask.workers[1].kill()
        monkeypatch.setattr(cluster, "_PATIENCE_SECONDS", 1.5)

    study = Study(EXPERIMENT)
    with pytest.raises(ForgetlabError, match="has no workers"):
        run_study(study, scheduler=dask.address, on_progress=once_under_way(study, kill_the_last))
    assert_same_runs(study, alone)
    with pytest.raises(ForgetlabError, match="has no workers"):
        run_study(Study(EXPERIMENT), scheduler=dask.address)


def test_a_stop_or_a_lost_scheduler_keeps_the_finished_runs(dask, alone, monkeypatch):
    dask.start(workers=1)
    study = Study(EXPERIMENT)
    run_study(study, scheduler=dask.address, should_stop=lambda: study.finished > 0)
    assert 0 < study.finished < study.total
    monkeypatch.setattr(cluster, "_PATIENCE_SECONDS", 3)
    kill = once_under_way(study, dask.scheduler.kill)
    with pytest.raises(ForgetlabError, match="Lost the Dask scheduler"):
        run_study(study, scheduler=dask.address, on_progress=kill)
    assert not study.is_complete
    assert_same_runs(run_study(study), alone)


@pytest.mark.parametrize("address", ["tcp://127.0.0.1:{port}", "tcp://127.0.0.1:port"])
def test_an_address_with_no_scheduler_is_named(address, monkeypatch):
    pytest.importorskip("distributed")
    monkeypatch.setattr(cluster, "_PATIENCE_SECONDS", 0.3)
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        address = address.format(port=held.getsockname()[1])
        with pytest.raises(ForgetlabError, match=f"Could not reach a Dask scheduler at {address}"):
            run_study(Study(EXPERIMENT), scheduler=address)


def test_another_version_is_refused_and_the_cluster_lives_on(dask, monkeypatch):
    dask.start(workers=1)
    monkeypatch.setattr(cluster, "__version__", "9.9")
    with pytest.raises(ForgetlabError, match=r"has Forgetlab .* Install 9\.9"):
        run_study(Study(EXPERIMENT), scheduler=dask.address)
    monkeypatch.setattr(cluster, "sys", SimpleNamespace(version_info=(3, 99)))
    with pytest.raises(ForgetlabError, match=r"Start it with Python 3\.99"):
        run_study(Study(EXPERIMENT), scheduler=dask.address)
    assert [one.poll() for one in dask.processes] == [None, None]


def test_tls_without_certificates_is_explained():
    with socket.socket() as held, pytest.raises(ForgetlabError, match="needs certificates"):
        held.bind(("127.0.0.1", 0))
        run_study(Study(EXPERIMENT), scheduler=f"tls://127.0.0.1:{held.getsockname()[1]}")


def test_without_dask_the_mend_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(ForgetlabError, match=r"pip install '\.\[dask\]'"):
        run_study(Study(EXPERIMENT), scheduler="unused")


@pytest.mark.skipif(sys.platform == "win32", reason="sends POSIX signals")
def test_local_processes_ignore_ctrl_c_agree_and_are_missed_if_killed(alone, monkeypatch):
    sent, submit = [], ProcessPoolExecutor.submit
    others = set(multiprocessing.active_children())

    def recording(pool, *task):
        sent.append(submit(pool, *task))
        return sent[-1]

    def on_progress(progress):
        # The first Ctrl+C comes while the processes are still starting.
        batches_done = sum(future.done() for future in sent[2:])
        for child in set(multiprocessing.active_children()) - others:
            os.kill(child.pid, signal.SIGINT if batches_done < 12 else signal.SIGKILL)
        wait_until(lambda: all(future.done() for future in sent[:2]))

    monkeypatch.setattr(ProcessPoolExecutor, "submit", recording)
    monkeypatch.setattr(runner, "_SECONDS_WORTH_PROCESSES", 0)
    monkeypatch.setattr(runner, "_BATCH_SECONDS", 0)
    study = Study(EXPERIMENT)
    with pytest.raises(ForgetlabError, match="A worker process was killed"):
        run_study(study, workers=2, processes=True, on_progress=on_progress)
    assert sum(not future.cancelled() and not future.exception() for future in sent[2:]) >= 12
    assert set(multiprocessing.active_children()) <= others
    assert_same_runs(study, alone)
    assert_same_runs(run_study(study, workers=2), alone)
    assert study.is_complete


def test_a_cluster_gets_own_patterns_once_and_keeps_them_past_a_worker(dask, monkeypatch):
    dask.start(workers=2)
    source = OwnPatterns.of(EXPERIMENT.patterns.build(Streams(1, 1)))
    experiment, sent = EXPERIMENT.changed({"patterns": source, "runs": 25}), []
    usual = OwnPatterns.__getstate__
    monkeypatch.setattr(OwnPatterns, "__getstate__", lambda one: sent.append(1) or usual(one))
    monkeypatch.setattr(runner, "_BATCH_SECONDS", 0)
    study = Study(experiment)
    kill = once_under_way(study, dask.workers[0].kill)
    run_study(study, scheduler=dask.address, on_progress=kill)
    # Dask may pickle one task a few times, but there are 50 batches.
    assert study.is_complete and 0 < len(sent) < 10
    assert_same_runs(study, run_study(Study(experiment), workers=1))
