import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from forgetlab_engine.errors import SettingError
from forgetlab_engine.experiment.files import from_toml, load_experiment
from forgetlab_engine.experiment.published import paper_named
from forgetlab_engine.experiment.variants import setting_keys, value_of
from oracles.small import RELEARNING, STREAM, to_toml

FRENCH = load_experiment("french-1991")
ACT = '[[interventions]]\nphase = "learn_a"\n'


@pytest.mark.parametrize(
    ("text", "key", "words"),
    [
        ("modle.momentum = 0.5", "modle", "Did you mean 'model'?"),
        ("model.momentun = 0.5", "model.momentun", "Did you mean 'momentum'?"),
        ('model.kind = "bakprop"', "model.kind", "Did you mean 'backprop'?"),
        ("hidden_units = 3", "hidden_units", "belongs under [model]"),
        ("rehearsal.size = 3", "rehearsal.size", "The kind 'none' has none"),
        ('paper = "french-1990"', "paper", "Did you mean 'french-1991'?"),
        ("runs = 1\nRuns = 2", "runs", "twice"),
        ("format = 99\nnovelty = 1", "format", "newer Forgetlab"),
        ("model.momentum = 1", "model.momentum", "less than 1, not 1"),
        ("model.momentum = nan", "model.momentum", "finite"),
        ('model.momentum = "0,9"', "model.momentum", "a number, not '0,9'"),
        ("model.hidden_units = 2.5", "model.hidden_units", "whole number"),
        ('model.precision = "half"', "model.precision", "'single' or 'double'"),
        ("model.sharpening_uses_rate = 2", "model.sharpening_uses_rate", "true or false"),
        ("runs = true", "runs", "a number, not true"),
        ("patterns.lists = true", "patterns.lists", "a number, not true"),
        ("name = 3", "name", "text in quotes"),
        ("model = 3", "model", "a table"),
        ("conditions.a = 3", "conditions.a", "a table"),
        ('watch.run = "x"', "watch.run", "'typical' or from 1"),
        ('watch.conditions = ["z"]', "watch.conditions", "no condition 'z'"),
        ("model.sharpened_nodes = 9", "model.sharpened_nodes", "among 8 hidden units"),
        ("patterns.inputs = 3", "patterns.lists", "make only 7"),
        ('scoring.rule = "slots"', "scoring.rule", "no slots"),
        ('protocol.kind = "relearning"\npatterns.lists = [3]', "protocol.kind", "two lists"),
        ('protocol.kind = "stream"\nprotocol.first_items = 12', "protocol.first_items", "1 and 11"),
        ("patterns = {inputs = 30, lists = [2000000]}", "patterns", "limit is 1,000,000"),
        ("conditions.a.momentum = 0", "conditions.a.momentum", "'model.momentum'"),
        ("conditions.a.model.momentum = 2", "conditions.a.model.momentum", "less than 1"),
        ("conditions.a.model = {momentum = 0, Momentum = 0.1}", "model.momentum", "twice"),
        ("sweep.model.momentum = 0.5", "sweep.model.momentum", "list of values"),
        ("sweep.model.momentum = [0.5, 2]", "sweep.model.momentum", "less than 1, not 2"),
        ("sweep.model.momentum = [0.5, 0.50]", "sweep.model.momentum", "twice"),
        ("sweep = {a = [1], b = [1], c = [1]}", "sweep", "one or two settings"),
        (ACT, "interventions", "either 'teach' or 'change'"),
        (ACT.replace("_a", "a") + 'teach = "A1"', "interventions.phase", "'learn_a'?"),
        (ACT + 'teach = "Z1"', "interventions.teach", "no item 'Z1'"),
        (ACT + 'teach = "x"\ninputs = [1]', "interventions.inputs", "patterns have 8"),
        (ACT + "change.model.hidden_units = 2", "interventions.change", "mid-run"),
        (ACT + "change.model.momentum = 2", "interventions.change.model.momentum", "less than"),
    ],
)
def test_a_bad_file_names_the_key_and_the_mend(text, key, words):
    with pytest.raises(SettingError) as refusal:
        from_toml(text)
    assert refusal.value.key == key
    assert words in refusal.value.problem
    assert "\n" not in str(refusal.value)


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"run": 3}, "Did you mean 'runs'?"),
        ({"learning_rate": 0.1}, "Did you mean 'model.learning_rate'?"),
        ({"conditions.k22.model.momentum": 0}, "Did you mean 'k2'?"),
        ({"model.sharpened_nodes": 1}, "the conditions override it"),
        ({"sweep.model.sharpened_nodes": [1, 2]}, "cannot be swept"),
        ({"sweep.model.momentum": [0, 0.5], "model.momentum": 0}, "is swept"),
        ({"model.hidden_units": 4}, "conditions.k5.model.sharpened_nodes"),
        ({"sweep.model.hidden_units": range(8, 10**12)}, "the limit is 2,500"),
    ],
)
def test_a_bad_change_is_refused_and_leaves_the_experiment_alone(changes, words):
    with pytest.raises(SettingError) as refusal:
        FRENCH.changed(changes)
    assert words in str(refusal.value)
    assert load_experiment("french-1991") == FRENCH


@given(
    key=st.sampled_from(sorted({*setting_keys(RELEARNING.base), *setting_keys(STREAM.base)})),
    value=st.recursive(
        st.booleans() | st.integers(-2, 40) | st.floats() | st.text(max_size=4),
        lambda values: st.lists(values, max_size=3),
        max_leaves=3,
    ),
)
def test_any_value_is_refused_by_name_or_survives_a_file(key, value):
    for experiment in RELEARNING, STREAM:
        for changes in {key: value}, {f"conditions.a.{key}": value}, {f"sweep.{key}": [value]}:
            try:
                changed = experiment.changed(changes)
            except SettingError as error:
                assert error.key
            else:
                assert from_toml(to_toml(changed)).variants[0].setup == changed.variants[0].setup


def test_conditions_and_sweeps_multiply_and_overrides_come_last():
    experiment = FRENCH.only(["k0", "k2"]).changed(
        {"sweep.model.momentum": np.linspace(0, 0.5, 2), "conditions.k2.model.hidden_units": 12}
    )
    keys = ["model.sharpened_nodes", "model.hidden_units", "model.momentum"]
    found = [[value_of(variant.setup, key) for key in keys] for variant in experiment.variants]
    assert found == [[0, 8, 0], [0, 8, 0.5], [2, 12, 0], [2, 12, 0.5]]


def test_numpy_values_and_an_empty_name_survive_a_file():
    experiment = FRENCH.changed({"name": "", "conditions.k2.model.momentum": np.float32(0.5)})
    assert from_toml(to_toml(experiment)) == experiment


def test_dotted_keys_apply_to_a_table_given_with_them():
    model = RELEARNING.changed({"model": {"hidden_units": 20}, "model.momentum": 0.5}).model
    assert (model.hidden_units, model.momentum) == (20, 0.5)


def test_a_new_kind_keeps_the_settings_it_shares_with_the_old():
    assert STREAM.changed({"rehearsal.kind": "recency"}).rehearsal.size == 10
    assert STREAM.changed({"protocol.kind": "sequence"}).protocol.criterion == 0.2


def test_published_values_hold_only_while_the_stated_settings_do():
    def published(changes):
        return paper_named(FRENCH.paper).values_for(FRENCH.changed(changes).variants[2].setup)

    assert published({"model.weight_range": 0.3})["relearn_cycles"] == 53
    assert published({"model.learning_rate": 0.3}) == {}
