"""Studies and watched runs that go on later, reworded or under another version."""

import shutil
from itertools import count
from pathlib import Path
from types import SimpleNamespace

import numba
import numpy as np
import pytest

import forgetlab
from engine.test_archive import fingerprint, rewrite
from forgetlab_engine import __version__, limits
from forgetlab_engine.experiment.identity import identity
from forgetlab_engine.patterns.random_associations import RandomAssociations
from forgetlab_engine.playback.playback import Playback
from forgetlab_engine.playback.replays import watched_run_differs
from forgetlab_engine.randomness import Streams
from forgetlab_engine.simulation import Moment, Simulation
from forgetlab_engine.storage.archive import SavedResult, load_result, save_result
from forgetlab_engine.storage.folder import PROGRESS, RESULT, check_folder
from forgetlab_engine.storage.journal import Journal
from forgetlab_engine.study import Study, StudyProgress, progress, run_study
from forgetlab_engine.study.provenance import INSTALLED
from forgetlab_engine.tables.methods import describe_versions

SAMPLE = Path(__file__).parents[1] / "samples" / "format-1" / RESULT
SMALL = forgetlab.load("french-1991", {"protocol.overtraining": 20}, runs=2, only=["k0", "k2"])
REWORDED = SMALL.changed(
    {
        "name": "Mine",
        "description": "Mended",
        "paper": "",
        "conditions.k0.label": "Ordinary",
        "figures": [{"name": "mine", "kind": "curves"}],
        "runs": 3,
    }
)


@pytest.mark.parametrize(
    "change",
    [
        {"seed": 2},
        {"curve_points": 5},
        {"model.momentum": 0.123},
        {"conditions.k2.model.sharpened_nodes": 3},
        {"sweep.model.hidden_units": [8, 9]},
        {"interventions": [{"phase": "overtrain", "change": {"model.momentum": 0}}]},
    ],
)
def test_what_changes_the_numbers_changes_the_identity(change):
    assert identity(SMALL.changed(change)) != identity(SMALL) == identity(REWORDED)


def test_a_reworded_experiment_takes_up_a_journal_and_a_result(tmp_path):
    journal = Journal(tmp_path / "killed" / PROGRESS, SMALL)
    study = run_study(Study(SMALL), on_records=journal.add)
    journal.write()
    forgetlab.Results(study).write(tmp_path / "whole", figures=False)
    for name in ("killed", "whole"):
        found = check_folder(tmp_path / name, REWORDED)
        assert (found.experiment, found.finished, found.total) == (REWORDED, 4, 6)
        assert {credit.versions for credit in found.made_by()} == {INSTALLED}


def test_an_old_file_goes_on_whole_and_each_run_keeps_its_versions(tmp_path):
    before, results = load_result(SAMPLE), forgetlab.open_results(SAMPLE)
    assert describe_versions(results.study) == "Simulations were run in Forgetlab 0.1.0."
    results.run().save(tmp_path / RESULT)
    after = load_result(tmp_path / RESULT)
    assert [(label, one.finished) for label, one in after.studies] == [
        ("Untouched", 4),
        ("Taught", 8),
    ]
    assert fingerprint(after.watch) == fingerprint(before.watch)
    assert describe_versions(after.study) == (
        f"Simulations were run in Forgetlab 0.1.0 (4 runs) and in Forgetlab {__version__} "
        f"with NumPy {np.__version__} and Numba {numba.__version__} (4 runs)."
    )
    made = [(one.versions.forgetlab, one.runs.tolist()) for one in after.study.made_by()]
    assert made == [("0.1.0", [1, 2]), (__version__, [3, 4])] * 2


def test_a_folder_is_not_written_over_the_larger_file_that_it_came_from(tmp_path):
    results = forgetlab.open_results(shutil.copy(SAMPLE, tmp_path))
    with pytest.raises(forgetlab.ForgetlabError, match="cannot be written over"):
        results.write(tmp_path, overwrite=True)


@pytest.mark.parametrize("is_old", [False, True])
def test_only_a_failure_from_outside_the_setup_is_tried_again(tmp_path, monkeypatch, is_old):
    def fail(run):
        raise MemoryError if run.streams.run == 1 else forgetlab.ForgetlabError("It diverged.")

    with monkeypatch.context() as patch:
        patch.setattr(Simulation, "run_until", fail)
        save_result(SavedResult(SMALL, run_study(Study(SMALL))), path := tmp_path / RESULT)
    if is_old:
        rewrite(path, "manifest.json", lambda text: text.replace(b"to_retry", b"unknown"))
    study = check_folder(tmp_path, SMALL)
    assert (len(study.failures), study.can_go_on) == (4, True)
    run_study(study)
    assert (study.runs(0).tolist(), study.can_go_on) == ([1], False)
    assert study.failures == [(0, 2, "It diverged."), (1, 2, "It diverged.")]


def test_a_watched_run_keeps_its_patterns_when_they_are_drawn_differently(tmp_path, monkeypatch):
    first, build = Playback(SMALL, 1), RandomAssociations.build
    first.go_to(Moment(1, 5))
    save_result(SavedResult(SMALL, None, first.paused()), tmp_path / RESULT)
    first.go_to(first.axis.end)
    monkeypatch.setattr(RandomAssociations, "build", lambda own, _: build(own, Streams(9, 9)))
    saved = load_result(tmp_path / RESULT).watch
    assert watched_run_differs(SMALL, saved, lambda: False)
    for _ in range(2):
        second = Playback.resumed(SMALL, saved)
        saved = second.paused()
    second.go_to(Moment(0))
    second.go_to(second.axis.end)
    np.testing.assert_equal(second.runs[1].patterns.inputs, first.runs[1].patterns.inputs)
    np.testing.assert_equal(second.runs[1].run.model.weights(), first.runs[1].run.model.weights())


def test_a_runs_share_counts_epochs_against_their_caps():
    run = Simulation(SMALL.variants[0].setup, 1, 1)
    caps = [phase.limit * len(phase.items) for phase in run.phases]
    items = len(run.phases[0].items)
    run.run_until(Moment(1, 5))
    learned = run.position_in(run.phases[0])[0]
    assert progress.work_of(run) == ((learned + 5) * items, caps[0] + 5 * items, sum(caps))
    run.run_until()
    assert progress.work_of(run).behind == sum(caps)


def test_a_long_run_has_a_share_and_an_estimate_before_it_ends(monkeypatch):
    monkeypatch.setattr(progress, "time", SimpleNamespace(monotonic=count().__next__))
    long = SMALL.changed({"protocol.overtraining": limits.MAX_EPOCHS})
    seen = []
    run_study(Study(long), workers=1, on_progress=seen.append, should_stop=lambda: seen[-1].at_most)
    assert seen[-1].done == 0 < seen[-1].under_way < 1
    assert seen[-1].seconds_left > 0


def test_progress_in_words():
    assert (
        StudyProgress(0, 4, 9000, 0.5, True).describe()
        == "0 of 4 runs (12.5% done), at most 3 h left"
    )
    assert StudyProgress(3, 4, 20).describe() == "3 of 4 runs, about 20 s left"
