"""Each claim measured in its study."""

import math
from typing import NamedTuple

import numpy as np

from forgetlab_engine.arrays import Floats
from forgetlab_engine.errors import ForgetlabError
from forgetlab_engine.measures.measure import Measure
from forgetlab_engine.measures.scoring import CURVE_KINDS
from forgetlab_engine.reproduction.claims import Claim, Quantity
from forgetlab_engine.reproduction.verdicts import Verdict, holds, judge, margin, predicted_reach
from forgetlab_engine.settings import flatten
from forgetlab_engine.study import Study
from forgetlab_engine.study.entries import find_measure
from forgetlab_engine.study.records import UPDATES
from forgetlab_engine.study.shortfalls import Shortfall, shortfalls
from forgetlab_engine.study.statistics import Estimate, estimate, paired_difference
from forgetlab_engine.wording import counted


class Finding(NamedTuple):
    """`difference` is ours minus `baseline`, the comparison that favours the claim least.

    `matching` is the range in which the published value would match.
    """

    claim: Claim
    measure: Measure
    ours: Estimate
    published: float | None
    matching: tuple[float, float] | None
    baseline: str
    difference: Estimate | None
    verdict: Verdict
    shortfalls: list[Shortfall]


class _Sample(NamedTuple):
    """`values` has a place for every run, so that samples pair up even if some runs failed."""

    variant: int
    measure: Measure
    values: Floats


def examine(claim: Claim, study: Study, paper_runs: int | None) -> Finding:
    sample = _slopes(claim, study) if claim.along else _sample(claim, claim, study)
    published = study.published(sample.variant).get(sample.measure.name) if claim.sized else None
    if claim.minus:
        less = _sample(claim.minus, claim, study)
        theirs = study.published(less.variant).get(less.measure.name)
        published = None if published is None or theirs is None else published - theirs
        label = f"{sample.measure.label}, minus {study.experiment.variants[less.variant].title}"
        sample = _Sample(
            sample.variant, Measure("gap", label, "", "unbounded"), sample.values - less.values
        )
    ours, measure = estimate(sample.values, sample.measure), sample.measure
    differences = {}
    for reading in claim.against:
        other = _sample(reading, claim, study)
        title = study.experiment.variants[other.variant].title
        name = other.measure.label if other.variant == sample.variant else title
        differences[name] = paired_difference(sample.values, other.values, measure)
    if (level := claim.level) is not None:
        above = Estimate(ours.mean - level, ours.low - level, ours.high - level, ours.n)
        differences[measure.format(level) if level else "zero"] = above

    baseline, directions = "", []
    if expect := claim.expect:
        baseline = min(differences, key=lambda name: margin(differences[name], expect))
        directions = [holds(difference, expect) for difference in differences.values()]
    matching = matches = None
    if published is not None:
        present = sample.values[~np.isnan(sample.values)]
        deviation = float(present.std(ddof=1)) if ours.n > 1 else math.nan
        # A measure that some runs lack would have been missing as often from the paper's.
        with_value = (paper_runs or math.inf) * ours.n / len(sample.values)
        reach = claim.tolerance or predicted_reach(deviation, ours.n, with_value)
        low, high = measure.bounds
        matching = max(ours.mean - reach, low), min(ours.mean + reach, high)
        matches = matching[0] <= published <= matching[1]
    verdict = Verdict.NONE if claim.unjudged else judge(directions, matches)
    difference = differences.get(baseline)
    behind = [] if claim.along else shortfalls(study, sample.variant, claim.measure or UPDATES.name)
    return Finding(claim, measure, ours, published, matching, baseline, difference, verdict, behind)


def _sample(reading: Quantity, claim: Claim, study: Study) -> _Sample:
    condition = reading.condition or claim.condition
    given = flatten((claim.at or {}) if reading.at is None else reading.at)
    at = {key: tuple(value) if isinstance(value, list) else value for key, value in given.items()}
    fitting = [
        number
        for number, variant in enumerate(study.experiment.variants)
        if condition in ("", variant.condition) and variant.is_at(at)
    ]
    if len(fitting) != 1:
        raise ForgetlabError(f"'{claim.says}' must name one variant of {claim.preset}.")
    source = reading if reading.measure or reading.track else claim
    if source.track:
        return _curve_point(source, study, fitting[0])
    return _measured(study, fitting[0], source.measure)


def _measured(study: Study, variant: int, name: str) -> _Sample:
    measure = find_measure(study, name)
    if measure is None:
        raise ForgetlabError(f"No run of {study.experiment.name} has the measure '{name}'.")
    return _Sample(variant, measure, _by_run(study, variant, study.values(variant, name)))


def _curve_point(reading: Quantity, study: Study, variant: int) -> _Sample:
    records = study.records(variant)
    if records is None:
        raise ForgetlabError(f"No run of {study.experiment.name} has finished.")
    layout = records.layout
    track = [one.name for one in layout.tracks].index(reading.track)
    number = [one.name for one in layout.phases].index(reading.phase)
    phase = layout.phases[number]
    point = min(int(np.searchsorted(phase.steps, reading.step)), len(phase.steps) - 1)
    curves = records.curves[:, layout.points_of(number), CURVE_KINDS.index("accuracy"), track]
    label = f"{layout.tracks[track].label} after {counted(phase.steps[point], phase.unit)}"
    name = f"{reading.track}_at_{reading.phase}_{phase.steps[point]}"
    measure = Measure(name, label, "", "proportion")
    return _Sample(variant, measure, _by_run(study, variant, curves[:, point]))


def _slopes(claim: Claim, study: Study) -> _Sample:
    """A least-squares slope for each run, against the variants' means of the other measure."""
    variants = range(len(study.experiment.variants))
    across = [_measured(study, variant, claim.along) for variant in variants]
    up = [_measured(study, variant, claim.measure) for variant in variants]
    x = np.array([np.nanmean(sample.values) for sample in across])
    x -= x.mean()
    label = f"{up[0].measure.label} per unit of {across[0].measure.label.lower()}"
    slopes = x @ np.array([sample.values for sample in up]) / (x @ x)
    return _Sample(0, Measure("slope", label, "", "unbounded"), slopes)


def _by_run(study: Study, variant: int, values: Floats) -> Floats:
    placed = np.full(study.experiment.runs, np.nan)
    placed[study.runs(variant) - 1] = values
    return placed
