"""Models and schemes that a user wrote cannot spoil a result or reach outside an array."""

from dataclasses import replace

import numpy as np
import pytest

import forgetlab
from forgetlab import Bout, Experiment, ForgetlabError, SettingError
from forgetlab_engine.simulation import Simulation, Stopped
from oracles.small import finished, readings_of


class Delta(forgetlab.Model):
    def __init__(self, shape, keeps_reference):
        self.state = {"weights": np.zeros(shape, self.dtype)}
        self.reference = self.state["weights"] if keeps_reference else None

    @property
    def own(self):
        return self.state["weights"] if self.reference is None else self.reference

    def learn(self, inputs, target):
        self.own[:] += 0.3 * np.outer(inputs, target - self.respond(inputs[None])[0])

    def respond(self, inputs):
        return 0.5 + 0.5 * np.tanh(inputs @ self.own)

    def codes(self, inputs):
        return inputs


class DeltaRule(forgetlab.ModelSettings):
    kind, label = "delta", "Delta rule"
    keeps_reference: bool

    def build(self, patterns, streams):
        return Delta((patterns.inputs.shape[1], patterns.targets.shape[1]), self.keeps_reference)


def run_with(**parts):
    table = {"patterns": {"lists": [4, 4], "inputs": 16}, "protocol": {"savings_cycles": 200}}
    run = Simulation(replace(Experiment.parse(table).base, **parts), 1, 1)
    run.run_until()
    return run


def test_a_model_that_keeps_a_reference_to_its_state_is_rewound():
    with_reference, without = (
        readings_of(run_with(model=DeltaRule(keeps_reference=keeps))) for keeps in (True, False)
    )
    assert without["untrained_cycles"] > 0
    assert with_reference == without


@pytest.mark.parametrize(
    "spoilt",
    [
        {"pseudo_inputs": np.zeros((50, 16)), "pseudo_targets": np.zeros((2, 8)), "draws": 9},
        {"pseudo_inputs": np.zeros((5, 3)), "pseudo_targets": np.zeros((5, 8)), "draws": 1},
        {"pseudo_inputs": np.zeros((5, 16)), "draws": 1},
        {"pool": np.arange(2), "draws": 3},
        {"draws": -1},
    ],
)
def test_a_bout_that_does_not_fit_is_refused(spoilt):
    class Careless(forgetlab.Rehearsal):
        kind, label = "careless", "Careless"

        def plan(self, new, memory, learner, random):
            return Bout(new, **spoilt)

    with pytest.raises(ForgetlabError, match="The rehearsal scheme planned a bout that"):
        run_with(rehearsal=Careless())


@pytest.mark.parametrize("kind", ["backprop", "alcove"])
@pytest.mark.parametrize("row", [-1, 10**6])
def test_no_kernel_is_sent_to_a_row_that_is_not_there(kind, row):
    run = finished(Experiment.parse({"model": {"kind": kind}, "protocol": {"max_epochs": 1}}))
    with pytest.raises(ValueError, match="rows beyond"):
        run.model.train(*run.learner.rows(np.arange(2)), np.array([[row]]), 0, 0.0)


def test_best_match_scoring_can_be_stopped_and_too_large_a_one_is_refused():
    def table(items):
        patterns = {"lists": [items, 1], "inputs": 32, "outputs": 32}
        return {"patterns": patterns, "scoring": {"rule": "best-match"}}

    polls = iter([False, True])
    run = Simulation(Experiment.parse(table(10_000)).base, 1, 1, lambda: next(polls))
    with pytest.raises(Stopped):
        run.scores()
    with pytest.raises(SettingError, match="compares every item with every answer"):
        Experiment.parse(table(200_000))
