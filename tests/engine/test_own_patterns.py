"""Users' patterns in experiments: named, changed, saved and run."""

import shutil
from concurrent.futures import wait
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as hnp

import forgetlab
from forgetlab_engine.errors import ForgetlabError, SettingError
from forgetlab_engine.experiment import Experiment
from forgetlab_engine.experiment.files import from_toml, load_experiment, save_experiment
from forgetlab_engine.experiment.own_patterns import OwnPatterns
from forgetlab_engine.models import MODELS
from forgetlab_engine.patterns import PATTERN_SOURCES
from forgetlab_engine.protocols import PROTOCOLS
from forgetlab_engine.randomness import Streams
from forgetlab_engine.rehearsal import REHEARSALS
from forgetlab_engine.storage.archive import SavedResult, load_result, save_result
from forgetlab_engine.study import Study, run_study, runner
from forgetlab_engine.study.executors import LocalExecutor

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

SHORT = {"max_epochs": 4, "overtraining": 2, "max_relearning": 4, "epochs_per_item": 2, "blocks": 2}
FILE = """
[patterns]
files = [{ path = "data/a.csv", list = "first" }, 'data\\b.pat']
inputs = 2
rescale = true
"""


@pytest.fixture
def mine(tmp_path):
    (tmp_path / "data").mkdir()
    (tmp_path / "data/a.csv").write_text("name,x,y,z\np,0,1,4\nq,1,0,0\n")
    (tmp_path / "data/b.pat").write_text("r 1 1 2\n")
    (tmp_path / "mine.toml").write_text(FILE)
    return tmp_path / "mine.toml"


def own(source):
    return Experiment.parse({"patterns": source})


def test_files_are_found_from_the_experiment_file(mine):
    source = load_experiment(mine).patterns
    patterns = source.patterns
    assert patterns.inputs.tolist() == [[0, 1], [1, 0], [1, 1]]
    assert patterns.targets.tolist() == [[1], [0], [0.5]]
    assert list(map(patterns.list_of, range(3))) == ["first", "first", "b"]
    assert source.describe() == "a.csv, b.pat: 3 patterns in 2 lists, 2 inputs, 1 output"


def test_a_key_reads_the_files_again_and_keeps_the_other_keys(mine):
    patterns = load_experiment(mine).changed({"patterns.inputs": 1}).patterns.patterns
    assert patterns.targets.tolist() == [[0.25, 1], [0, 0], [0.25, 0.5]]
    other = load_experiment(mine).changed({"patterns.files": mine.parent / "data/a.csv"})
    assert other.patterns.patterns.targets.tolist() == [[1], [0]]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"patterns": {"kind": "own"}}, "no patterns yet"),
        ({"patterns.files": "gone.csv"}, r"patterns\.files: gone\.csv: it cannot be read"),
        ({"patterns.input": 2}, "Did you mean 'inputs'"),
    ],
)
def test_mistakes_are_named(mine, changes, message):
    with pytest.raises(SettingError, match=message):
        load_experiment(mine).changed(changes)


def test_unchanged_files_are_referred_to_from_anywhere(mine, tmp_path):
    (tmp_path / "elsewhere").mkdir()
    save_experiment(load_experiment(mine), copy := tmp_path / "elsewhere/copy.toml")
    assert list(copy.parent.iterdir()) == [copy] and "../data/a.csv" in copy.read_text()
    assert load_experiment(copy) == load_experiment(mine)


@pytest.mark.parametrize("fate", ["changed", "removed"])
def test_patterns_outlive_their_files(mine, tmp_path, fate):
    experiment = load_experiment(mine)
    if fate == "changed":
        (tmp_path / "data/b.pat").write_text("r 1 0 2\n")
        assert load_experiment(mine) != experiment
    else:
        shutil.rmtree(tmp_path / "data")
    for _ in range(2):
        save_experiment(experiment, mine)
        assert load_experiment(mine) == experiment
    assert not list(tmp_path.glob("*.csv"))


def test_a_small_table_travels_in_the_experiment_and_its_file_still_counts(mine, tmp_path):
    experiment, sent = load_experiment(mine), tmp_path / "sent.toml"
    save_experiment(experiment, sent)
    (tmp_path / "data/b.pat").write_text("r 1 0 2\n")
    assert load_experiment(sent) == load_experiment(mine) != experiment
    shutil.rmtree(tmp_path / "data")
    assert load_experiment(sent) == experiment
    assert "own copy" in load_experiment(sent).patterns.reading_notes[0]


def test_a_large_table_goes_beside_it_and_replaces_nothing(mine, tmp_path, monkeypatch):
    monkeypatch.setattr("forgetlab_engine.experiment.saved_patterns._MOST_LETTERS_HELD", 9)
    experiment = load_experiment(mine)
    shutil.rmtree(tmp_path / "data")
    save_experiment(experiment, mine)
    (table,) = tmp_path.glob("*.csv")
    table.write_text("someone's own")
    save_experiment(experiment, mine)
    assert (load_experiment(mine), table.read_text()) == (experiment, "someone's own")


LABELS = st.text(st.characters(exclude_categories=["Cs", "Cc"]), max_size=6) | st.sampled_from(
    ["=1+1", "<b>x</b>", "$x_{", "'=a", "007", "a,b", "a;b", '"', "-1", "1,5", "NA", "a|b"]
)


@given(st.data(), st.integers(1, 5))
def test_any_patterns_come_back_from_both_kinds_of_file(tmp_path_factory, data, rows):
    numbers = st.floats(width=32, allow_nan=False, allow_infinity=False)
    layer = hnp.arrays("f4", st.tuples(st.just(rows), st.integers(1, 3)), elements=numbers)
    labels = st.lists(LABELS, min_size=rows, max_size=rows)
    source = forgetlab.patterns_from_arrays(
        data.draw(layer),
        data.draw(layer).clip(0, 1),
        names=data.draw(labels),
        lists=[f"{label}." for label in data.draw(labels)],
        groups=data.draw(labels),
    )
    path = tmp_path_factory.mktemp("any") / "e.toml"
    save_experiment(own(source), path)
    save_result(SavedResult(own(source)), path.with_suffix(".forgetlab"))
    for back in load_experiment(path), load_result(path.with_suffix(".forgetlab")).experiment:
        assert back == own(source)
        assert back.patterns.patterns.names == source.patterns.names
        np.testing.assert_array_equal(back.patterns.patterns.inputs, source.patterns.inputs)


@pytest.mark.parametrize(
    "kind", [k for k in PATTERN_SOURCES if k is not OwnPatterns and not k.reads_late]
)
def test_built_in_patterns_keep_their_numbers_as_ones_own(kind, tmp_path):
    built = kind().build(Streams(1, 1))
    source = OwnPatterns.of(built)
    assert source.shape()[:4] == kind().shape()[:4]
    save_experiment(own(source), tmp_path / "e.toml")
    back = load_experiment(tmp_path / "e.toml").patterns.patterns
    for name in ("inputs", "targets", "lists", "groups"):
        np.testing.assert_array_equal(getattr(back, name), getattr(source.patterns, name))


def test_patterns_that_could_not_be_kept_are_refused(mine):
    patterns = load_experiment(mine).patterns.patterns
    for change, message in [
        ({"inputs": np.full((3, 2), np.nan)}, "'p' has a missing"),
        ({"list_names": ("A", "test")}, "cannot be named 'test'"),
        ({"names": ("p",)}, "one name"),
    ]:
        with pytest.raises(SettingError, match=message):
            OwnPatterns.of(replace(patterns, **change))
    with pytest.raises(ForgetlabError, match="2 inputs but 1 targets"):
        forgetlab.patterns_from_arrays([[0], [1]], [[1]])


def pairings():
    yield from ((model.kind, one.kind, "none") for model in MODELS for one in PROTOCOLS)
    yield from (("backprop", "stream", scheme.kind) for scheme in REHEARSALS)


@pytest.mark.parametrize(("model", "protocol", "scheme"), list(pairings()))
def test_own_patterns_run_exactly_as_the_same_built_in_ones(model, protocol, scheme):
    short = {key: value for key, value in SHORT.items() if key in PROTOCOLS[protocol].model_fields}
    lists = {"first_items": 4} if protocol == "stream" else {}
    small = {"kind": "prototypes", "examples": 3, "inputs": 16, "outputs": 6, "flipped": 3}
    built_in = Experiment.parse(
        {
            "runs": 1,
            "patterns": {"kind": "syllables"} if scheme != "none" else small,
            "model": {"kind": model},
            "rehearsal": {"kind": scheme},
            "protocol": {"kind": protocol, **short, **lists},
        }
    )
    source = OwnPatterns.of(built_in.patterns.build(Streams(built_in.seed, 1)))
    # With every setting spelt out, as those left out would be suited to own patterns.
    copied = Experiment.parse(built_in.as_table() | {"patterns": source})
    ours, theirs = (run_study(Study(one), workers=1).records(0) for one in (copied, built_in))
    np.testing.assert_equal(ours.arrays(), theirs.arrays())


def test_a_sweep_runs_on_processes_that_get_the_patterns_once(mine, monkeypatch):
    changes = {"runs": 4, "protocol.max_epochs": 5, "sweep.model.hidden_units": [2, 3]}
    experiment = load_experiment(mine).changed(changes)
    with LocalExecutor(1) as pool:
        pool.share(experiment.variants[0].setup.patterns)
        pool.start_processes(runner.warm_up)
        wait(pool._warming)
        monkeypatch.setattr(OwnPatterns, "__getstate__", lambda _: pytest.fail("sent again"))
        monkeypatch.setattr(runner, "Simulation", None)  # So that no thread can do a run.
        study = run_study(Study(experiment), executor=pool)
    monkeypatch.undo()
    assert study.finished == 8
    alone = run_study(Study(experiment))
    np.testing.assert_equal(study.records(1).arrays(), alone.records(1).arrays())


@pytest.mark.parametrize(
    "text",
    [
        'name = "a\xa0b"\rruns = 3\r',
        'name\xa0=\xa0"a\xa0b"\xa0\n\xa0runs\u3000= 3 # it\'s\n\x1a',
        "name = '''a\xa0b'''\r\r\nruns\u200b = 3",
    ],
)
def test_odd_line_ends_and_spaces_count_only_within_text(text):
    assert from_toml(text) == Experiment.parse({"name": "a\xa0b", "runs": 3})
