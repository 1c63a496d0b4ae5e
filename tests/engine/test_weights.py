import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import forgetlab
from forgetlab_engine import limits
from forgetlab_engine.errors import ForgetlabError
from forgetlab_engine.experiment import Experiment
from forgetlab_engine.models import MODELS
from forgetlab_engine.storage.weights import export_activations, export_weights, replayed

SMALL = Experiment.parse({"runs": 2, "protocol": {"max_epochs": 5}})


def test_exported_weights_give_the_exported_activations_and_recorded_errors(tmp_path):
    results = forgetlab.run(SMALL)
    results.export_weights(tmp_path / "w.npz", run=2)
    results.export_activations(tmp_path / "a.npz", run=2)
    weights, activations = np.load(tmp_path / "w.npz"), np.load(tmp_path / "a.npz")
    run = replayed(SMALL, 2)["main"]
    hidden = expit(run.patterns.inputs @ weights["main.weights_1"] + weights["main.biases_1"])
    output = expit(hidden @ weights["main.weights_2"] + weights["main.biases_2"])
    np.testing.assert_allclose(activations["main.hidden_1"], hidden, atol=1e-5)
    np.testing.assert_allclose(activations["main.output"], output, atol=1e-5)
    assert activations["main.item"].tolist() == list(run.patterns.names)
    np.testing.assert_allclose(run.scores().error, results.study.records(0).errors[1, -1], 1e-6)


@pytest.mark.parametrize("model", [kind.kind for kind in MODELS])
@pytest.mark.parametrize("export", [export_weights, export_activations])
def test_both_formats_hold_the_same_numbers(tmp_path, model, export):
    patterns = {"kind": "prototypes", "examples": 2, "inputs": 16, "outputs": 6, "flipped": 3}
    runs = replayed(SMALL.changed({"model.kind": model, "patterns": patterns}), 1)
    for name in ("x.csv", "x.NPZ"):
        export(runs, tmp_path / name)
    table, arrays = pd.read_csv(tmp_path / "x.csv"), np.load(tmp_path / "x.NPZ")
    assert len(table)
    for key, rows in table.groupby(table.columns[1]):
        np.testing.assert_allclose(rows.value, arrays[f"main.{key}"].ravel(), 1e-6)


def test_what_cannot_be_exported_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_EXPORTED_ROWS", 10)
    for name, message in [("w.txt", r"must end in \.csv or \.npz"), ("w.csv", "the limit is 10")]:
        with pytest.raises(ForgetlabError, match=message):
            export_weights(replayed(SMALL, 1), tmp_path / name)
    with pytest.raises(ForgetlabError, match="from 1 to 2, not 3"):
        replayed(SMALL, 3)
    assert not list(tmp_path.iterdir())
