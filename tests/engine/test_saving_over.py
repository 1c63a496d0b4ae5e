"""Saving an experiment over a file that is there."""

import re
import tomllib

import pytest

import forgetlab
from forgetlab_engine.errors import ForgetlabError
from forgetlab_engine.experiment.files import check_result_path, load_experiment, save_experiment
from forgetlab_engine.settings import flatten
from forgetlab_engine.storage.archive import SavedResult, save_result
from forgetlab_resources import presets

SPELLINGS = {
    "tables": """# Top
Runs = 3  # Few
[Protocol]  # When
Max-Epochs = 50
# About the network
[Model]
Learning-Rate = 0.3  # Fast
[conditions.A]  # First
Model.Momentum = 0  # None
[conditions."b.c"]
label = "No # comment"
""",
    "dotted": """# Top
protocol.max_epochs = 50  # When
Model.Learning-Rate = 0.3  # Fast
runs = 3  # Few
# About the network
Model.hidden_units = 8
conditions.A.model.momentum = 0  # None
conditions."b.c".label = "No # comment"
""",
    "inline": """# Top
protocol = {max_epochs = 50}  # When
model = { "Learning Rate" = 0.3 }  # Fast
runs = 3  # Few
conditions = {A = {model = {momentum = 0}}, "b.c" = {label = "No # comment"}}  # None
""",
    "scattered": """# Top
runs\u00a0= 3  # Few
[conditions.A.model]
momentum = 0  # None
[protocol]  # When
max_epochs = 50
[conditions."b.c"]
label = "No # comment"
[model]
learning_rate = 0.3  # Fast""",
}
ACTS = [{"phase": "learn_b", "teach": "A1"}, {"phase": "learn_b", "change": {"model.momentum": 0}}]
CHANGES = [
    {},
    {"runs": 7, "model.learning_rate": 0.05, "conditions.A.model.momentum": 0.5},
    {"conditions.A.model.weight_range": 4, "watch.run": 2, "interventions": ACTS},
    {"sweep": {"model.hidden_units": [2, 3], "protocol.max_epochs": [5, 6]}},
    {"sweep": {"protocol.max_epochs": [5], "model.hidden_units": [4]}, "interventions": ACTS[1:]},
    {"conditions": {"new": {}, "A": {"model.momentum": 0.1}, "a": {"label": "Small"}}},
    {"conditions": {}, "sweep": {}, "interventions": [], "model": {"kind": "sdm"}},
]


def comments(text):
    return re.findall(r"# [A-Z].*", text)


def check_saved(experiment, path):
    forgetlab.save(experiment, path)
    again = load_experiment(path)
    assert again == experiment
    assert (again.condition_names, [*again.sweep]) == (
        experiment.condition_names,
        [*experiment.sweep],
    )
    spelt = {key.lower(): value for key, value in tomllib.loads(path.read_text("utf-8")).items()}
    for section in "patterns", "model", "rehearsal", "protocol", "scoring":
        assert flatten(spelt[section]).keys() == flatten(experiment.as_table()[section]).keys()
    return path.read_text("utf-8")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
@pytest.mark.parametrize("spelling", SPELLINGS)
def test_comments_stay_in_place_through_a_series_of_changes(tmp_path, spelling, encoding):
    path, typed = tmp_path / "e.toml", SPELLINGS[spelling]
    path.write_text(typed, encoding, newline="\r\n" if encoding == "utf-16" else "\n")
    experiment = load_experiment(path)
    for number, changes in enumerate(CHANGES):
        experiment = experiment.changed(changes)
        text = check_saved(experiment, path)
        assert sorted(comments(text)) == sorted(comments(typed))
        assert text.startswith("# Top\n") and re.search(r"uns = \d  # Few", text)
        assert (b"\r\n" in path.read_bytes()) == (encoding == "utf-16")
        if number < 5:
            assert comments(text) == comments(typed)
            assert re.search(rf'ate"? = {experiment.model.learning_rate}\b.*# Fast', text)


@pytest.mark.parametrize("name", presets())
def test_a_copy_of_a_preset_keeps_every_line(tmp_path, name):
    typed = presets()[name].read_text("utf-8")
    (path := tmp_path / "e.toml").write_text(typed, "utf-8")
    text = check_saved(load_experiment(path), path)
    lines = iter(text.splitlines())
    assert all(line in lines for line in typed.splitlines() if re.match(r"#|\[", line))
    assert check_saved(load_experiment(path), path) == text


def test_own_patterns_are_still_found(tmp_path):
    (tmp_path / "a.csv").write_text("in1,in2,out1\n0,1,1\n1,0,0\n")
    (path := tmp_path / "e.toml").write_text("[patterns]\nfiles = 'a.csv'  # Mine\n[model]\n")
    experiment = load_experiment(path)
    for _ in range(2):
        save_experiment(experiment, path)
        assert load_experiment(path) == experiment
        assert 'files = [{path = "a.csv"}]  # Mine' in path.read_text()


def test_a_broken_file_gives_its_comments(tmp_path):
    (path := tmp_path / "e.toml").write_text("runs = = 3  # Why\n")
    assert check_saved(load_experiment("french-1991"), path).endswith("\n# Why\n")


def test_neither_kind_of_file_takes_the_others_place(tmp_path):
    experiment = load_experiment("french-1991")
    save_result(SavedResult(experiment), tmp_path / "a.forgetlab")
    (tmp_path / "a.forgetlab").rename(tmp_path / "result.toml")
    save_experiment(experiment, tmp_path / "experiment.txt")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    for name in "result.toml", "new.Forgetlab":
        with pytest.raises(ForgetlabError, match=r"ends in \.toml"):
            forgetlab.save(experiment, tmp_path / name)
    for name in "experiment.txt", "new.TOML":
        with pytest.raises(ForgetlabError, match=r"ends in \.forgetlab"):
            check_result_path(tmp_path / name)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before
