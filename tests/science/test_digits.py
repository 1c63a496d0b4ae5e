"""The published order of today's methods. Each gap is many standard errors, so any seed passes."""

from forgetlab_engine.experiment.files import load_experiment
from science.studies import results_of


def average_accuracies(preset, runs):
    study = results_of(load_experiment(preset).changed({"protocol.savings_cycles": 0}), runs).study
    names = study.experiment.condition_names
    return {name: study.estimate(n, "average_accuracy").mean for n, name in enumerate(names)}


def test_on_split_digits_only_replay_comes_near_joint_training():
    mean = average_accuracies("split-digits", 6)
    assert all(0.15 < mean[name] < 0.27 for name in ("plain", "ewc", "si", "lwf"))
    assert 0.88 < mean["replay"] < mean["joint"]


def test_on_permuted_digits_penalties_help_and_replay_helps_more():
    mean = average_accuracies("permuted-digits", 6)
    for penalty in ("ewc", "si"):
        assert mean["plain"] < mean[penalty] < mean["replay"] < mean["joint"]


def test_the_sweeps_use_none_of_the_presets_runs():
    seeds = {load_experiment(name).seed for name in ("digits-rates", "digits-strengths")}
    assert load_experiment("split-digits").seed not in seeds


def test_the_scenarios_grow_harder():
    study = results_of(load_experiment("digits-scenarios").only(["plain"]), 4).study
    task, domain, classes = (study.estimate(n, "average_accuracy").mean for n in range(3))
    assert task > 0.95 > domain > 0.7 > 0.25 > classes
