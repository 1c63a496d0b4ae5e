"""What each lesson tells the reader to expect, over many runs of the set-up that its link loads."""

import numpy as np
import pytest

from forgetlab_engine.lessons.lesson import built_in_lessons
from forgetlab_engine.simulation import Moment, Simulation
from science.studies import results_of

LINKS = {text: (cue, lesson) for lesson in built_in_lessons() for text, cue in lesson.cues}


def set_up_by(link):
    cue, lesson = LINKS[link]
    return cue.experiment(None, lesson.path.parent)


def studied(link, runs=40, *, curves=False):
    experiment = set_up_by(link)
    return results_of(experiment, runs, experiment.watch.conditions, curves=curves)


def median(results, measure, condition=None):
    return np.nanmedian(results.values(measure, condition))


def test_one_new_item_wrecks_most_old_ones_quickly():
    results = studied("Set up one small network", curves=True)
    assert median(results, "retention") < 0.5
    records = results.study.records(0)
    steps = np.array(records.layout.phases[2].steps)
    accuracy = np.median(records.curves[:, records.layout.points_of(2), 1, 0], axis=0)
    assert accuracy[0] > 0.9
    assert steps[accuracy < 0.5][0] < 0.1 * 11 * median(results, "old_epochs")


def test_old_items_survive_when_trained_with_the_new_one():
    assert median(studied("Train the new item among all the old ones"), "retention") > 0.9


def test_an_unrelated_input_is_relearned_sooner():
    results = studied("Compare that with an unrelated new input", 200)
    assert results.mean("relearn_cycles", "unrelated-k0") < 0.8 * results.mean(
        "relearn_cycles", "k0"
    )


def test_sharpening_lowers_overlap_but_does_not_prevent_errors():
    results = studied("Put a plain network beside a sharpened one")
    assert results.difference("overlap", "k2", "k0").high < 0
    assert results.difference("activation_3", "k2", "k0").high < 0
    assert median(results, "retention", "k2") < 0.5


def test_too_much_sharpening_raises_overlap():
    assert studied("Sharpen seven of the eight units").difference("overlap", "k7", "k0").low > 0


def test_the_rule_generalises_and_exceptions_do_not():
    results = studied("Set it up", curves=True)
    records = results.study.records(0)
    assert median(results, "generalisation") > 0.5
    assert median(results, "dropped_regular") > 0.85
    assert results.mean("dropped_irregular") < 0.5
    for run in 1, 2, 3:
        simulation = Simulation(results.experiment.variants[0].setup, 1, run)
        simulation.run_until(Moment(1))
        later, patterns = simulation.plan.phases[1].items, simulation.patterns
        assert (
            simulation.scores().correct[later[patterns.in_group("irregular")[later]]].mean() < 0.5
        )
    first_batch, irregular = np.nanmean(
        records.curves[:, records.layout.points_of(0), 1], axis=0
    ).T[[0, 3]]
    assert np.argmax(first_batch > 0.5) < np.argmax(irregular > 0.5)


def test_exceptions_pile_up_and_are_shielded_under_error_rehearsal():
    results = studied("Compare two rules for what leaves")
    assert results.mean("irregular_in_batch", "error-108") > 0.75
    assert results.mean("dropped_irregular", "error-108") > results.mean(
        "dropped_irregular", "recency-108"
    )


@pytest.mark.parametrize("condition", ["recency-8", "error-8"])
def test_a_batch_of_eight_saves_few_exceptions(condition):
    assert studied("Shrink the batch to eight").mean("domain_irregular", condition) < 0.5


def test_the_ends_of_the_trade_off_and_its_middle():
    ends = studied("Put a network beside a look-up table", 20)
    assert (ends.mean("retention", "lookup"), ends.mean("generalisation", "lookup")) == (1, 0)
    assert ends.mean("retention", "plain") < 0.6 and ends.mean("generalisation", "plain") > 0.8
    middle = studied("Try two of them", 20)
    for condition in "sdm", "alcove":
        assert middle.mean("retention", condition) > 0.9
        assert middle.mean("generalisation", condition) > 0.8
        assert middle.mean("similarity", condition) < ends.mean("similarity", "plain")


def test_a_full_memory_loses_old_and_new_items_alike():
    experiment = set_up_by("Fill one with 800 words")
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
    assert accuracy("Now on the pairs of digits", "ewc") < 0.3
    assert accuracy("Keep 200 old images and replay them", "replay") > 0.8
    shuffled = "Try it where each task shuffles the pixels"
    assert accuracy(shuffled, "ewc") > accuracy(shuffled, "plain") + 0.05


def test_consolidation_shields_most_exceptions_with_more_updates():
    results = studied("Compare it with error rehearsal", 10)
    assert results.mean("dropped_irregular", "consolidation-50") > 0.6
    assert results.mean("dropped_irregular", "error-50") < 0.5
    assert results.difference("updates", "consolidation-50", "error-50").low > 0
