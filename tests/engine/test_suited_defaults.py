"""Settings that are left out give right results on material unlike the papers'."""

import tomllib

import numpy as np
import pytest

import forgetlab
from forgetlab import Experiment, SettingError
from forgetlab_engine.experiment.files import load_experiment
from forgetlab_engine.tables.methods import methods_paragraph
from oracles.small import finished, readings_of, simulation_of, to_toml


def bits(items, units, seed=0):
    return np.random.default_rng(seed).integers(2, size=(items, units))


def two_lists(inputs, targets, **tables):
    lists = np.repeat(["A", "B"], len(inputs) // 2)
    patterns = forgetlab.patterns_from_arrays(inputs, targets, lists=lists)
    return Experiment.parse({"patterns": patterns, **tables})


def sparse_words(tmp_path):
    """120 words in a grid of 4,000, of which a fifth change their vowel."""
    random, rows = np.random.default_rng(3), ["in_onset,in_vowel,in_coda,out_vowel,out_end,group"]
    for number, word in enumerate(random.choice(4000, 120, replace=False)):
        onset, vowel, coda = np.unravel_index(word, (20, 10, 20))
        answer = f"v{(vowel + 3) % 10},none,odd" if number % 5 == 0 else f"v{vowel},ed,usual"
        rows.append(f"o{onset},v{vowel},c{coda},{answer}")
    (tmp_path / "words.csv").write_text("\n".join(rows))
    return forgetlab.read_patterns(tmp_path / "words.csv")


def test_consolidation_remembers_inputs_where_words_are_sparse_and_says_so(tmp_path):
    table = {
        "patterns": sparse_words(tmp_path),
        "rehearsal": {"kind": "consolidation", "size": 15},
        "protocol": {"kind": "stream", "criterion": 0.2, "first_items": 30},
        "scoring": {"rule": "slots"},
    }
    results = forgetlab.run(Experiment.parse(table), runs=3)
    error = forgetlab.run(Experiment.parse(table), {"rehearsal.kind": "error"}, runs=3)
    assert results.mean("domain") > error.mean("domain") + 0.05
    assert results.mean("stored_inputs") == 105
    assert "remembered 105 further inputs" in str(results)
    dense = Experiment.parse(table | {"patterns": {"kind": "syllables"}})
    assert dense.rehearsal.pseudo_inputs == "combined"


def test_consolidation_keeps_real_verbs_with_no_setting_changed(reference_data):
    results = forgetlab.run(reference_data / "cases/experiments/verbs.toml", runs=2, only="cons")
    assert results.mean("domain") >= 0.95


@pytest.mark.parametrize(("lists", "first"), [([20, 10], 20), ([30], 15), ([200], 50)])
def test_every_scheme_and_size_starts_on_the_same_first_batch(lists, first):
    experiment = Experiment.parse(
        {
            "patterns": {"lists": lists, "inputs": 32},
            "protocol": {"kind": "stream"},
            "conditions": {
                "none": {},
                "few": {"rehearsal.kind": "recency", "rehearsal.size": 4},
                "more": {"rehearsal.kind": "error", "rehearsal.size": 9},
            },
        }
    )
    runs = [simulation_of(experiment.only([name])) for name in experiment.conditions]
    batches = [run.plan.phases[0].items.tolist() for run in runs]
    assert batches == [batches[0]] * 3
    assert len(batches[0]) == first
    assert experiment.notes == [f"The first batch had {first} items."]


def test_the_paper_ties_its_first_batch_to_the_buffer():
    for size in 8, 108:
        tied = forgetlab.load("gray-wiles-1996", only=f"recency-{size}")
        assert len(simulation_of(tied).plan.phases[0].items) == size


@pytest.mark.parametrize(
    "tables",
    [
        {"model": {"kind": "sdm"}},
        {"model": {"kind": "matrix"}},
        {"rehearsal": {"kind": "sweep-pseudo", "size": 8}, "protocol": {"max_epochs": 60}},
    ],
)
def test_two_valued_inputs_give_the_same_result_however_they_are_coded(tables):
    inputs, targets = bits(16, 24), bits(16, 8, 1)
    found = [
        readings_of(finished(two_lists(coded, targets, **tables)))
        for coded in (inputs, inputs + 1, 255 * inputs)
    ]
    assert found[0]["first_learning"] > 0 or tables["model"]["kind"] == "matrix"
    for other in found[1:]:
        np.testing.assert_equal(other, found[0])


def test_pseudo_inputs_take_the_values_that_real_ones_do():
    tables = {"rehearsal": {"kind": "sweep-pseudo", "size": 4}, "protocol": {"max_epochs": 2}}
    run = finished(two_lists(2 * bits(16, 24) - 1, bits(16, 8, 1), **tables))
    assert set(run.state.planned.pseudo_inputs.flat) == {-1, 1}


@pytest.mark.parametrize("activation", ["logistic", "tanh", "relu"])
@pytest.mark.parametrize("coding", ["bits", "grey", "wide"])
def test_own_patterns_are_learned_with_no_setting_given(activation, coding):
    random = np.random.default_rng(5)
    inputs, targets = {
        "bits": (bits(20, 12), bits(20, 6, 1)),
        "grey": (random.integers(256, size=(30, 64)), np.eye(5)[np.arange(30) % 5]),
        "wide": (bits(60, 200), bits(60, 50, 1)),
    }[coding]
    experiment = two_lists(inputs, targets, model={"activation": activation})
    found = readings_of(finished(experiment))
    assert (found["first_learning"], found["b_accuracy"]) == (1, 1)
    assert ("scaled to run from 0 to 1" in " ".join(experiment.notes)) == (coding == "grey")


def test_what_the_user_gives_is_kept_and_what_was_suited_is_saved(tmp_path):
    experiment = two_lists(bits(60, 200), bits(60, 50), model={"hidden_units": 3})
    assert experiment.model.hidden_units == 3
    assert experiment.model.learning_rate < 0.2
    forgetlab.save(experiment, tmp_path / "mine.toml")
    written = tomllib.loads((tmp_path / "mine.toml").read_text())
    assert written["model"]["learning_rate"] == experiment.model.learning_rate
    assert load_experiment(tmp_path / "mine.toml") == experiment


@pytest.mark.parametrize("change", [{"model.learning_rate": 0.05}, {"model.activation": "relu"}])
def test_conditions_differ_only_in_what_they_name_and_the_rate_that_it_needs(change):
    conditions = {"usual": {}, "changed": change}
    own = two_lists(bits(60, 200), bits(60, 50), conditions=conditions)
    for experiment in own, Experiment.parse({"conditions": conditions}):
        usual, changed = (dict(variant.setup.model) for variant in experiment.variants)
        differing = {f"model.{name}" for name in usual if usual[name] != changed[name]}
        assert differing == {*change, "model.learning_rate"}


def test_generated_lists_far_larger_than_the_papers_are_learned():
    experiment = Experiment.parse({"patterns": {"lists": [30, 30], "inputs": 40, "outputs": 20}})
    assert readings_of(finished(experiment))["first_learning"] == 1


def test_a_setting_that_is_suited_to_each_condition_stays_so_in_a_saved_file(tmp_path):
    conditions = {"usual": {}, "relu": {"model.activation": "relu"}}
    experiment = Experiment.parse({"conditions": conditions})
    (tmp_path / "mine.toml").write_text(to_toml(experiment))
    for one in experiment, load_experiment(tmp_path / "mine.toml"):
        assert [variant.setup.model.learning_rate for variant in one.variants] == [0.2, 0.02]


@pytest.mark.parametrize(
    ("model", "scale"),
    [
        ({"activation": "relu", "learning_rate": 3.0, "loss": "cross-entropy"}, 1),
        ({"scale_inputs": False, "learning_rate": 0.5, "hidden_units": 8}, 255),
    ],
)
def test_a_dead_or_saturated_network_is_a_failed_run(model, scale):
    random = np.random.default_rng(5)
    inputs, targets = scale * random.random((40, 64)), np.eye(4)[np.arange(40) % 4]
    experiment = two_lists(inputs, targets, model=model, protocol={"max_epochs": 100})
    with pytest.raises(forgetlab.ForgetlabError, match=r"The network (died|diverged)"):
        forgetlab.run(experiment, runs=3)


def test_targets_beyond_the_outputs_reach_are_refused():
    with (
        pytest.warns(UserWarning, match="targets"),
        pytest.raises(SettingError, match="the targets run from 0 to 5"),
    ):
        two_lists(bits(4, 6), [0, 5, 2, 1])


@pytest.mark.parametrize(
    "tables",
    [
        {"sweep": {"model.penalty_strength": [1, 10]}},
        {"sweep": {"patterns.distance": [1, 2]}},
        {"conditions": {"a": {}, "b": {"model.sharpening_factor": 0.5}}},
    ],
)
def test_a_setting_that_does_not_apply_cannot_be_varied(tables):
    with pytest.raises(SettingError, match="would change nothing, as it applies only when"):
        Experiment.parse(tables)


def test_a_sweep_needs_only_one_condition_that_it_applies_to():
    conditions = {"plain": {}, "ewc": {"model.penalty": "ewc"}}
    swept = Experiment.parse(
        {"conditions": conditions, "sweep": {"model.penalty_strength": [1, 9]}}
    )
    assert len(swept.variants) == 4


def test_the_methods_name_only_the_settings_that_apply():
    def methods(settings):
        return methods_paragraph(forgetlab.run(Experiment(), settings, runs=1).study)

    assert "penalty strength" not in methods({})
    assert "Schwarz et al., 2018) and a penalty strength of 1" in methods({"model.penalty": "ewc"})


def test_set_and_only_can_mend_a_file_that_is_refused(tmp_path):
    path = tmp_path / "mine.toml"
    path.write_text("[conditions.fine]\n[conditions.bad]\nmodel.sharpened_nodes = 9\n")
    with pytest.raises(forgetlab.ForgetlabError, match="cannot be sharpened"):
        forgetlab.load(path)
    assert forgetlab.load(path, {"model.hidden_units": 9}).condition_names == ("fine", "bad")
    assert forgetlab.load(path, only="fine").condition_names == ("fine",)
