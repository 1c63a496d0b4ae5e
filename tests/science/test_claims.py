"""The report's claims that hold by a wide margin, so that the seed is arbitrary."""

import pytest

from forgetlab_engine.reproduction.claims import load_sources
from forgetlab_engine.reproduction.findings import examine
from forgetlab_engine.reproduction.verdicts import Verdict
from science.studies import completed

SOURCES = {source.paper: source for source in load_sources()}


@pytest.mark.parametrize(
    ("paper", "preset", "conditions", "runs", "about", "count"),
    [
        ("french-1991", "french-1991", ["k0", "k1", "k2"], 30, "active", 2),
        ("french-1991", "french-generalisation", ["k0", "k4"], 20, "generalisation", 1),
        ("french-1991", "french-readings", ["ours"], 40, "our reading", 1),
        ("osgood-1949", "osgood", ["main"], 20, "more similar", 5),
        ("gray-wiles-1996", "gray-wiles-small-batch", ["recency-8"], 10, "", 3),
        ("gray-wiles-1996", "gray-wiles-neighbours", ["recency-108"], 8, "", 1),
        ("gray-wiles-1996", "gray-wiles-a-b", ["regular", "quasi-regular"], 20, "of 50", 2),
        ("gray-wiles-1996", "gray-wiles-regular", ["recency-8"], 10, "", 1),
    ],
)
def test_the_claims_agree(paper, preset, conditions, runs, about, count):
    source = SOURCES[paper]
    study = completed(source.experiments(runs=runs)[preset].only(conditions))
    claims = [one for one in source.claims if one.preset == preset and about in one.says]
    verdicts = [examine(one, study, source.paper_runs).verdict for one in claims]
    assert verdicts == [Verdict.AGREES] * count
