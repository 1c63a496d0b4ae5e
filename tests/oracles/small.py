"""Experiments small enough for the oracles and for property tests."""

import numpy as np
import tomlkit

from forgetlab_engine.experiment import Experiment
from forgetlab_engine.simulation import Simulation
from forgetlab_engine.views import VIEWS

# The others need two inputs, ALCOVE or an SDM.
GENERAL_VIEWS = [view for view in VIEWS if view not in ("plane", "fields", "votes")]

RELEARNING = Experiment.parse(
    {
        "patterns": {"lists": [4, 1], "inputs": 5, "outputs": 3, "new_inputs": "near"},
        "model": {"hidden_units": 6, "learning_rate": 0.5, "sharpened_nodes": 2},
        "protocol": {
            "kind": "relearning",
            "criterion": 0.15,
            "max_epochs": 150,
            "overtraining": 12,
            "new_overtraining": 7,
            "max_relearning": 60,
        },
    }
)
STREAM = Experiment.parse(
    {
        "patterns": {
            "kind": "syllables",
            "onsets": 3,
            "vowels": 3,
            "codas": 3,
            "long_vowels": 2,
            "exception_share": 0.15,
        },
        "model": {"hidden_units": 12, "learning_rate": 0.3, "target_margin": 0.1},
        "rehearsal": {"kind": "error", "size": 10},
        "protocol": {
            "kind": "stream",
            "tie_first_batch": True,
            "criterion": 0.2,
            "max_epochs": 200,
            "epochs_per_item": 12,
        },
    }
)
SEQUENCE = Experiment.parse(
    {
        "patterns": {"lists": [3, 3, 2]},
        "rehearsal": {"kind": "recency", "size": 2},
        "protocol": {"kind": "sequence", "criterion": 0.25, "max_epochs": 80},
    }
)


def simulation_of(experiment, run=1):
    return Simulation(experiment.variants[0].setup, experiment.seed, run)


def finished(experiment, run=1):
    simulation = simulation_of(experiment, run)
    simulation.run_until()
    return simulation


def readings_of(simulation):
    return {measure.name: value for measure, value in simulation.state.readings.items()}


def to_toml(experiment):
    return tomlkit.dumps(experiment.as_table())


def all_weights(model):
    return np.concatenate([layer.ravel() for layer in model.weights()])
