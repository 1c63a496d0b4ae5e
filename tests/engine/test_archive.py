import io
import json
from dataclasses import replace
from zipfile import ZipFile

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as hnp

from forgetlab_engine import limits
from forgetlab_engine.errors import ForgetlabError
from forgetlab_engine.experiment.files import load_experiment, save_experiment
from forgetlab_engine.playback.playback import Playback
from forgetlab_engine.simulation.segments import Moment
from forgetlab_engine.storage.archive import SavedResult, load_result, open_target, save_result
from forgetlab_engine.study import Failure, Study, run_study

EXPERIMENT = load_experiment("french-1991").only(["k0", "k2"]).changed({"runs": 3})
PLAIN = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats()
    | st.text()
    | hnp.arrays(st.sampled_from(["f4", "f8", "u8", "?"]), hnp.array_shapes(min_dims=0, min_side=0))
    | st.sampled_from([np.float32(0.1), np.int64(3)]),
    lambda inner: (
        st.lists(inner)
        | st.tuples(inner, inner)
        | st.dictionaries(st.sampled_from(["array", "dict", "float", "é"]), inner)
    ),
    max_leaves=8,
)


@pytest.fixture(scope="module")
def study():
    return run_study(Study(EXPERIMENT, "0.0.7"))


@pytest.fixture
def saved(study, tmp_path):
    save_result(SavedResult(EXPERIMENT, study), tmp_path / "a.forgetlab")
    return tmp_path / "a.forgetlab"


def fingerprint(value):
    if isinstance(value, dict):
        return [(key, fingerprint(entry)) for key, entry in value.items()]
    if isinstance(value, list | tuple):
        return type(value), [fingerprint(entry) for entry in value]
    if isinstance(value, np.ndarray):
        return value.dtype, value.shape, value.tobytes()
    return repr(value)


def rewrite(path, name, change):
    with ZipFile(path) as archive:
        members = {one: archive.read(one) for one in archive.namelist()}
    with ZipFile(path, "w") as archive:
        for one, content in members.items():
            archive.writestr(one, change(content) if one == name else content)


def test_a_study_comes_back_whole(study, tmp_path):
    longer = study.copy()
    longer.extend_to(5)
    longer.failures.append(Failure(1, 4, "It diverged."))
    save_result(SavedResult(EXPERIMENT, longer), tmp_path / "a.forgetlab")
    experiment, loaded, watch, *_ = load_result(tmp_path / "a.forgetlab")
    assert (experiment, loaded.experiment, watch) == (EXPERIMENT, longer.experiment, None)
    assert (loaded.version, loaded.failures) == ("0.0.7", longer.failures)
    for variant in 0, 1:
        ours, theirs = study.records(variant), loaded.records(variant)
        assert fingerprint(theirs.arrays()) == fingerprint(ours.arrays())
        assert theirs.layout == replace(ours.layout, item_names=tuple(ours.layout.item_names))
    assert run_study(loaded).runs(1).tolist() == [1, 2, 3, 5]


def holding(value):
    paused = Playback(EXPERIMENT, 1).paused()
    paused.conditions[0].state.notes["value"] = value
    return SavedResult(EXPERIMENT, None, paused)


@given(PLAIN)
def test_watch_data_comes_back_exactly(tmp_path_factory, value):
    path = tmp_path_factory.getbasetemp() / "watch.forgetlab"
    save_result(holding(value), path)
    assert fingerprint(load_result(path).watch.conditions[0].state.notes) == fingerprint(
        {"value": value}
    )


def test_a_paused_run_continues_from_the_file(study, tmp_path):
    first = Playback(EXPERIMENT, 1)
    first.go_to(Moment(1, 7, 3))
    save_result(SavedResult(EXPERIMENT, None, first.paused()), tmp_path / "a")
    saved = load_result(tmp_path / "a").watch
    assert saved.conditions[1].state.model["weights_2"].shape == (9, 8)
    second = Playback.resumed(EXPERIMENT, saved).runs[1].run
    second.run_until()
    assert list(second.state.readings.values()) == study.records(1).values[0, :-1].tolist()


@pytest.mark.parametrize("share", [0.01, 0.5, 0.999])
def test_a_truncated_file_is_named_so(saved, share):
    whole = saved.read_bytes()
    saved.write_bytes(whole[: int(share * len(whole))])
    with pytest.raises(ForgetlabError, match=r"a\.forgetlab is damaged or cut short"):
        open_target(saved)


def test_foreign_files_are_named_so(tmp_path):
    (tmp_path / "text.forgetlab").write_text("runs = 3")
    np.savez(tmp_path / "arrays.npz", np.ones(3))
    for path in tmp_path.iterdir():
        with pytest.raises(ForgetlabError, match="is not a Forgetlab result"):
            open_target(path)


def test_a_newer_file_asks_for_a_newer_version(saved):
    newer = {"format": 99, "version": "9.0"}
    rewrite(saved, "manifest.json", lambda text: json.dumps(json.loads(text) | newer))
    with pytest.raises(ForgetlabError, match=r"Forgetlab 9\.0 .* newer Forgetlab"):
        load_result(saved)


@pytest.mark.parametrize("array", [np.array([{}, {}, {}]), np.ones((3, 2))])
def test_pickled_and_misshapen_arrays_are_refused(saved, array):
    content = io.BytesIO()
    np.save(content, array)
    rewrite(saved, "arrays/1.npy", lambda _: content.getvalue())
    with pytest.raises(ForgetlabError, match="damaged"):
        load_result(saved)


def test_too_much_is_neither_opened_nor_saved(saved, monkeypatch):
    huge = holding(np.zeros(500_000))
    save_result(huge, saved.with_stem("huge"))
    monkeypatch.setattr(limits, "MAX_ARCHIVE_BYTES", 10**6)
    with pytest.raises(ForgetlabError, match="unpacks to 4 MB, and the limit is 1 MB"):
        load_result(saved.with_stem("huge"))
    with pytest.raises(ForgetlabError, match="too large"):
        save_result(huge, saved)
    assert load_result(saved).study.finished == 6


def test_every_kind_of_target_opens(saved, tmp_path):
    save_experiment(EXPERIMENT, tmp_path / "mine.toml")
    assert open_target(tmp_path / "mine.toml") == SavedResult(EXPERIMENT)
    assert open_target("french-1991").experiment.runs == 20
    assert open_target(str(saved.rename(tmp_path / "renamed.zip"))).study.finished == 6
    with pytest.raises(ForgetlabError, match=r"Could not read .*a\.forgetlab"):
        open_target(saved)
