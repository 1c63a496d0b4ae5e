"""Rehearsal on real English."""

import numpy as np

import forgetlab
from oracles.small import finished, readings_of
from science.studies import completed


def test_the_tables_hold_real_words_with_their_rule():
    verbs = forgetlab.load("past-tense").base.sample
    go, walk = (verbs.names.index(name) for name in ("go", "walk"))
    items = np.array([go, walk])
    assert verbs.answers(verbs.targets[items], items) == ["went", "walked"]
    assert (len(verbs), verbs.rule_answers[go]) == (500, "goed")
    words = forgetlab.load("reading").base.sample
    assert words.rule_answers[words.names.index("have")] == "heɪv"


def test_regularised_counts_the_exceptions_that_get_the_rules_answer():
    run = finished(forgetlab.load("past-tense", only="recency"))
    patterns, outputs = run.patterns, run.model.respond(run.learner.inputs)
    # By the rule, a verb keeps its stem and takes the suffix that its last sound calls for.
    stems = np.array([slot.read(patterns.inputs) for slot in patterns.input_slots]).T
    said = np.array([slot.read(outputs) for slot in patterns.target_slots]).T
    last = np.array([coda[-1:] for coda in stems[:, 2]])
    suffix = np.where(
        np.isin(last, list("td")), "ɪd", np.where(np.isin(last, list("pkfsʃθ")), "t", "d")
    )
    by_rule = (said == np.c_[stems, suffix]).all(axis=1)[patterns.exceptions]
    assert by_rule.mean() > 0.1
    assert abs(readings_of(run)["regularised"] - by_rule.mean()) < 0.03


def test_consolidation_keeps_the_verbs_with_half_of_their_inputs():
    study = completed(forgetlab.load("past-tense", only="consolidation", runs=3))
    domain, shielded, items, inputs = (
        study.estimate(0, name).mean
        for name in ("domain", "dropped_irregular", "stored_items", "stored_inputs")
    )
    assert (items, inputs) == (50, 250)
    assert domain > 0.96
    assert shielded > 0.9
