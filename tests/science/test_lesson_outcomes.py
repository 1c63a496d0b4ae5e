"""What each lesson tells the reader to expect, over many runs of the set-up that its link loads."""

from functools import cache

import numpy as np
import pytest

from forgetlab_engine.lessons.lesson import built_in_lessons, read_lesson
from forgetlab_engine.simulation import Moment, Simulation
from science.studies import results_of


@cache
def set_up_by(text):
    paths = [path for path in built_in_lessons() if f"[{text}]" in path.read_text("utf-8")]
    links = (link for part in read_lesson(*paths).parts for link in part.links)
    return next(link.stage.experiment for link in links if link.text == text)


def studied(link, runs=40, *, curves=False):
    experiment = set_up_by(link)
    return results_of(experiment, runs, experiment.watch.conditions, curves=curves)


def median(results, measure, condition=None):
    return np.nanmedian(results.values(measure, condition))


def test_europe_is_lost_to_asian_capitals_and_relearned_sooner():
    results = studied("Teach it Asia")
    records = results.study.records(0)
    europe, asia = (records.lists[0] == number for number in (0, 1))
    assert records.correct[:, 0, europe].all() and results.mean("retention") < 0.25
    assert np.isin(records.answers[:, 1, europe], records.answers[0, 1, asia]).mean() > 0.7
    assert results.estimate("savings").low > 0
    assert studied("Add a second network that keeps practising").mean("retention", "rehearsal") == 1


def test_asia_changes_the_weights_that_europe_uses():
    run = Simulation(set_up_by("Teach Asia, and watch the weights").watched()[0].setup, 1, 1)
    run.run_until(Moment(1))
    before = run.model.weights()[1].copy()
    assert ((run.codes(run.phases[0].items) > 0.5).sum(axis=0) > 1).mean() > 0.5
    run.run_until(Moment(2))
    assert (abs(run.model.weights()[1] - before).max(axis=1) > 0.2).all()


@pytest.mark.parametrize(
    ("link", "harmed", "spared"),
    [
        ("See it on a plane", "plain", "rehearsal"),
        ("Teach the penguin in two ways", "focused", "interleaved"),
    ],
)
def test_mixing_in_the_old_items_spares_them(link, harmed, spared):
    results = results_of(set_up_by(link), 12, [harmed, spared])
    assert results.mean("retention", harmed) < 0.8 and results.mean("retention", spared) > 0.99


def test_no_scoring_brings_the_network_near_people():
    results = studied("Score it both ways", 20, curves=True)
    assert (
        results.mean("retention", "strict") < 0.1 and results.mean("retention", "best-match") < 0.3
    )
    records = results.study.records(0)
    old, new = records.curves[:, records.layout.points_of(1), 1].mean(axis=0).T
    assert new[np.argmax(old < 0.1)] < 0.3


def test_more_exceptions_than_regular_verbs_are_lost():
    results = studied("Let the other verbs arrive", 2)
    assert results.mean("dropped_regular") > 0.7
    assert results.mean("dropped_regular") > results.mean("dropped_irregular") + 0.2
    assert results.mean("regularised") > 0.05


def test_a_lesion_spares_the_oldest_capitals():
    results = studied("Test it with and without its store", 10)
    assert results.mean("remote", "lesioned") > 0.85 and results.mean("recent", "lesioned") < 0.5


def test_sharpening_lowers_overlap_but_does_not_prevent_errors():
    results = studied("Put a plain network beside a sharpened one")
    assert results.difference("overlap", "k2", "k0").high < 0
    assert results.difference("activation_3", "k2", "k0").high < 0
    assert median(results, "retention", "k2") < 0.5


def test_too_much_sharpening_raises_overlap():
    assert studied("Sharpen seven units").difference("overlap", "k7", "k0").low > 0


def test_exceptions_pile_up_and_are_shielded_under_error_rehearsal():
    results = studied("Fill two batches with 108 syllables")
    assert results.mean("irregular_in_batch", "error-108") > 0.75
    assert results.mean("dropped_irregular", "error-108") > results.mean(
        "dropped_irregular", "recency-108"
    )


@pytest.mark.parametrize("condition", ["recency-8", "error-8"])
def test_a_batch_of_eight_saves_few_exceptions(condition):
    assert studied("Shrink both batches to eight").mean("domain_irregular", condition) < 0.5


def test_the_ends_of_the_trade_off_and_its_middle():
    ends = studied("Try a memory that shares nothing", 20)
    assert (ends.mean("retention", "lookup"), ends.mean("generalisation", "lookup")) == (1, 0)
    assert ends.mean("retention", "plain") < 0.6 and ends.mean("generalisation", "plain") > 0.8
    middle = results_of(set_up_by("Compare seven kinds of memory"), 20, ["sdm", "alcove"])
    for condition in "sdm", "alcove":
        assert middle.mean("retention", condition) > 0.9
        assert middle.mean("generalisation", condition) > 0.8
        assert middle.mean("similarity", condition) < ends.mean("similarity", "plain")


def test_a_full_memory_loses_old_and_new_items_alike():
    experiment = set_up_by("Fill it up")
    run = Simulation(experiment.watched()[0].setup, 1, 1)
    run.run_until(Moment(0, 50))
    assert run.scores().correct[:50].mean() > 0.9
    run.run_until()
    oldest, newest = run.scores().mean_error[:200].mean(), run.scores().mean_error[-200:].mean()
    assert oldest == pytest.approx(newest, rel=0.3)
    assert run.scores().correct.mean() < 0.5


def test_wide_fields_overlap_and_forget_more():
    results = studied("Compare wide fields with narrow ones", 20)
    assert results.difference("overlap", "c2", "c10").low > 0
    assert results.difference("retention", "c2", "c10").high < 0


def test_on_digits_protecting_weights_sometimes_helps_and_replay_does():
    def accuracy(link, condition):
        # Savings are measured on copies, after the accuracies.
        experiment = set_up_by(link).changed({"protocol.savings_cycles": 0})
        assert condition in experiment.watch.conditions
        return results_of(experiment, 3, [condition]).mean("average_accuracy")

    assert accuracy("Teach digits two at a time", "plain") < 0.3
    assert accuracy("Try EWC", "ewc") < 0.3
    assert accuracy("Try replay", "replay") > 0.8
    assert accuracy("Tell the plain network which task each image is from", "plain") > 0.8
    shuffled = "Try it on tasks that each shuffle the pixels"
    assert accuracy(shuffled, "ewc") > accuracy(shuffled, "plain") + 0.05


def test_consolidation_shields_most_exceptions_with_more_updates():
    results = studied("Let a network rehearse its own answers too", 10)
    assert results.mean("dropped_irregular", "consolidation-50") > 0.6
    assert results.mean("dropped_irregular", "error-50") < 0.5
    assert results.difference("updates", "consolidation-50", "error-50").low > 0
