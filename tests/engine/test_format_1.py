"""Files of format 1, which every later version must open. Never save these samples again."""

import json
import runpy
import shutil
from pathlib import Path

import numpy as np
import pytest

from engine.test_archive import rewrite
from forgetlab_engine.errors import ForgetlabError
from forgetlab_engine.experiment.files import load_experiment
from forgetlab_engine.playback.playback import Playback
from forgetlab_engine.storage.archive import load_result, save_result
from forgetlab_engine.study import Records, Study, run_study
from oracles.small import readings_of

SAMPLES = Path(__file__).parents[1] / "samples" / "format-1"


@pytest.fixture
def path(tmp_path):
    return Path(shutil.copy(SAMPLES / "result.forgetlab", tmp_path))


def test_both_files_hold_the_same_experiment_and_patterns(path):
    experiment = load_result(path).experiment
    assert experiment == load_experiment(SAMPLES / "experiment.toml")
    patterns = experiment.patterns.patterns
    assert patterns.names == ("bat", "hat", "bit", "has", "hit")
    assert patterns.lists.tolist() == [0, 0, 1, 1, -1]
    assert patterns.inputs[1].tolist() == [0, 1, 1, 0, 1.25]
    assert patterns.answers(patterns.targets)[3] == "long-a"
    assert experiment.interventions[0].describe() == "Teach bat for 3 cycles"


def test_the_studies_hold_their_numbers_and_the_unfinished_one_goes_on(path):
    (first, whole), (second, unfinished) = load_result(path).studies
    assert (first, whole.finished, whole.total) == ("Untouched", 4, 4)
    assert (second, unfinished.finished, unfinished.total) == ("Taught", 4, 8)
    assert whole.values(1, "overlap").tolist() == [0.21377402357757092, 0.2863033292815089]
    assert run_study(unfinished).finished == 8
    overlaps = unfinished.values(1, "overlap")
    assert overlaps[:2].tolist() == [0.2600964084267616, 0.302464259788394]
    assert ((overlaps[2:] > 0) & (overlaps[2:] < 1)).all()
    assert unfinished.values(1, "updates").tolist() == [83] * 4


def test_the_paused_run_holds_its_weights_and_goes_on_to_what_the_study_recorded(path):
    saved = load_result(path)
    playback = Playback.resumed(saved.experiment, saved.watch)
    watched = playback.runs[1]
    assert (playback.moment, watched.run.state.updates) == ((2, 9, 1), 22)
    weights = [0.49383848905563354, -0.19428282976150513, -0.4080387353897095, -0.06905051320791245]
    assert watched.run.model.weights()[1][0].tolist() == weights
    playback.go_to(playback.axis.end)
    # Another processor may round differently.
    assert readings_of(watched.run)["overlap"] == pytest.approx(0.302464259788394, rel=1e-3)


def test_a_study_goes_on_although_this_version_takes_other_measures(path):
    def rename(text):
        return text.replace(b'"name": "overlap"', b'"name": "bygone", "added_later": 1')

    recorded = load_result(path).study
    rewrite(path, "manifest.json", rename)
    study = run_study(load_result(path).study)
    np.testing.assert_equal(
        study.values(1, "bygone"), [*recorded.values(1, "overlap"), *[np.nan] * 2]
    )
    assert np.isnan(study.values(1, "overlap")).tolist() == [True, True, False, False]
    assert study.values(1, "updates").tolist() == [83] * 4


def test_an_unknown_setting_names_the_version_that_knows_it(path):
    def add_setting(text):
        manifest = json.loads(text) | {"version": "9.0"}
        manifest["experiment"]["model"]["dropout"] = 0.5
        return json.dumps(manifest)

    rewrite(path, "manifest.json", add_setting)
    with pytest.raises(ForgetlabError, match=r"model\.dropout: no such .* Forgetlab 9\.0"):
        load_result(path)


def test_no_declared_default_has_changed():
    """A file that leaves a key out means the default of its format. New settings are welcome."""
    now = runpy.run_path(str(SAMPLES / "record_defaults.py"))["defaults"]()
    recorded = json.loads((SAMPLES / "defaults.json").read_text())
    del recorded["experiment.format"]
    assert {key: now.get(key, "gone") for key in recorded} == recorded


@pytest.mark.parametrize("name", ["sdm", "alcove", "ewc", "stream", "coded", "idle"])
def test_a_paused_run_of_each_kind_goes_on_to_what_its_study_recorded(name, tmp_path):
    saved = load_result(SAMPLES / "paused" / f"{name}.forgetlab")
    save_result(saved, tmp_path / "again.forgetlab")
    for result in saved, load_result(tmp_path / "again.forgetlab"):
        playback = Playback.resumed(result.experiment, result.watch)
        assert 0 < playback.x < playback.axis.length
        playback.go_to(playback.axis.end)
        for watched in playback.runs:
            variant = result.experiment.condition_names.index(watched.condition)
            if not result.experiment.sweep:
                recorded = result.study.records(variant)
                ours = Records.of(watched.run)
                np.testing.assert_allclose(ours.errors[0], recorded.errors[1], atol=1e-3)
        result.study.extend_to(3)
        assert run_study(result.study).finished == 3 * len(result.experiment.variants)


@pytest.mark.parametrize("name", ["stream", "coded", "idle"])
def test_a_saved_experiment_keeps_its_meaning(name):
    experiment = load_experiment(SAMPLES / "paused" / f"{name}.toml")
    recorded = load_result(SAMPLES / "paused" / f"{name}.forgetlab").study
    again = run_study(Study(experiment))
    for variant in range(len(experiment.variants)):
        errors = [study.records(variant).errors for study in (again, recorded)]
        np.testing.assert_allclose(*errors, atol=1e-3)
