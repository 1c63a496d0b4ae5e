"""Sparse distributed memory against its theory. Bounds are wide enough for any seed."""

import numpy as np
import pytest

from forgetlab_engine.experiment.files import load_experiment
from forgetlab_engine.models.sdm import SparseDistributedMemory, SparseMemory
from forgetlab_engine.models.sdm_addresses import predicted_bit_error, shares_within
from forgetlab_engine.randomness import Streams
from forgetlab_engine.reproduction.claims import load_sources
from forgetlab_engine.reproduction.findings import examine
from forgetlab_engine.reproduction.verdicts import Verdict
from forgetlab_resources import presets
from science.studies import completed

PAIRS = 4


def test_active_and_shared_locations_match_the_reference_at_full_size(reference_data):
    path = reference_data / "reference" / "sdm_circle_intersection.csv"
    distances, expected = np.loadtxt(path, delimiter=",", skiprows=1).T
    settings = SparseDistributedMemory(locations=10**6, active_share=0.001)
    memory = SparseMemory(settings, 1000, 1, Streams(1, 1))
    assert memory.addresses.share * 10**6 == pytest.approx(expected[0])
    random = np.random.default_rng(1)
    for distance, mean in zip(distances, expected, strict=True):
        cues = random.integers(2, size=(PAIRS, 1000))
        flips = random.permuted(np.tile(np.arange(1000) < distance, (PAIRS, 1)), axis=1)
        pairs = zip(*map(memory.active_locations, (cues, cues ^ flips)), strict=True)
        shared = sum(len(np.intersect1d(*pair)) for pair in pairs)
        # The count is close to Poisson.
        assert abs(shared - PAIRS * mean) <= 4.5 * np.sqrt(PAIRS * mean) + 2, distance


@pytest.mark.parametrize(("stored", "error"), [(50_000, 0.0012), (100_000, 0.016)])
def test_the_formula_gives_the_quoted_errors(stored, error):
    share = shares_within(1000)[451]
    assert predicted_bit_error(10**6, share, stored) == pytest.approx(error, rel=0.3)


def test_bit_error_follows_the_theory_curve():
    capacity = load_experiment(presets()["sdm-capacity"]).only(["hetero"])
    loads = {"sweep": {"protocol.items": [400, 600, 800]}, "runs": 6, "curve_points": 2}
    study = completed(capacity.changed(loads))
    for variant in range(3):
        ours, theory = (study.values(variant, one) for one in ("bit_error", "bit_error_theory"))
        # The formula is an approximation, and runs about 0.001 high at this size.
        assert ours.mean() == pytest.approx(theory.mean(), abs=0.0025)


def test_the_claims_agree():
    source = next(one for one in load_sources() if one.paper == "kanerva-1988")
    loads = {"sweep": {"protocol.items": [100, 400, 800]}, "runs": 40}
    study = completed(source.experiments()["sdm-capacity"].changed(loads))
    verdicts = {examine(claim, study, source.paper_runs).verdict for claim in source.claims}
    assert verdicts == {Verdict.AGREES}
