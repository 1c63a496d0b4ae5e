"""Focused and interleaved learning in Rumelhart's network."""

from dataclasses import replace

from forgetlab_engine.experiment.own_patterns import OwnPatterns
from forgetlab_engine.reproduction.claims import load_sources
from forgetlab_engine.reproduction.findings import examine
from forgetlab_engine.reproduction.verdicts import Verdict
from science.studies import completed

(SOURCE,) = (one for one in load_sources() if "penguin" in one.studies)
PENGUIN = SOURCE.experiments(runs=300)["penguin"]


def test_interleaving_keeps_far_more_and_the_claims_agree():
    study = completed(PENGUIN)
    focused, interleaved = (study.estimate(number, "retention").mean for number in (0, 1))
    assert interleaved - focused > 0.2
    claims = [one for one in SOURCE.claims if one.preset == "penguin"]
    assert {examine(one, study, None).verdict for one in claims} == {Verdict.AGREES}


def test_the_same_bird_does_less_harm_if_it_flies():
    focused, facts = PENGUIN.only(["focused"]), PENGUIN.base.sample
    targets = facts.targets.copy()
    targets[facts.names.index("penguin can")] = targets[facts.names.index("pigeon can")]
    flying = focused.changed({"patterns": OwnPatterns.of(replace(facts, targets=targets))})
    swims, flies = (completed(one).estimate(0, "retention_birds_can") for one in (focused, flying))
    assert flies.mean > swims.mean + 0.2
