"""How other runs of the watched conditions go, so that one run is not taken for all."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from forgetlab_engine.arrays import Floats
from forgetlab_engine.errors import SettingError, suggest
from forgetlab_engine.experiment import Experiment
from forgetlab_engine.playback.time_axis import TimeAxis
from forgetlab_engine.study import Records, Study, run_study
from forgetlab_engine.study.records import UPDATES

RUNS = 25
TYPICAL_RULE = (
    f"Of those of the first {RUNS} runs that learned every list in each condition shown, the one "
    "that ranks nearest their middle on the experiment's chosen measures, in each condition and in "
    "its difference from the first (least squares). If none learned all, those that came nearest."
)
_CURVE_POINTS = 32
_MOST_BYTES = 100e6


class Spread(NamedTuple):
    """`quartiles` is [lower or upper, x, kind of curve, track]."""

    runs: int
    x: Floats
    quartiles: Floats


def is_affordable(experiment: Experiment) -> bool:
    return all(variant.setup.bytes_needed() < _MOST_BYTES for variant in experiment.watched())


def other_runs(experiment: Experiment, should_stop: Callable[[], bool], workers: int = 1) -> Study:
    unswept = experiment.changed({"sweep": {}, "runs": RUNS, "curve_points": _CURVE_POINTS})
    sample = unswept.only(variant.condition for variant in experiment.watched())
    return run_study(Study(sample), workers=workers, should_stop=should_stop)


def run_by_run(study: Study, measure: str) -> Floats:
    """[condition, run]"""
    values = np.full((len(study.experiment.variants), RUNS), np.nan)
    for variant, row in enumerate(values):
        row[study.runs(variant) - 1] = study.values(variant, measure)
    return values


def typical_run(study: Study) -> int:
    """See TYPICAL_RULE. With no measures chosen, the protocol's main ones serve."""
    known = study.measures()
    names = study.experiment.watch.typical_by or [name for name in known if known[name].main]
    if known and not known.keys() & set(names):
        advice = suggest(names[0] if names else "", known)
        raise SettingError("watch.typical_by", f"these runs have no such measure. {advice}")
    premises = [name for name in known if known[name].premise]
    # A run that failed has no count of updates, and is worse than one that missed every premise.
    missed = np.isnan(run_by_run(study, UPDATES.name)).sum(axis=0) * RUNS * (len(premises) + 1)
    for name in premises:
        missed += (run_by_run(study, name) == 1).sum(axis=0)
    fit = np.flatnonzero(missed == missed.min())
    distance = np.zeros(len(fit))
    for name in names:
        by_condition = run_by_run(study, name)[:, fit]
        for values in [*by_condition, *(by_condition[1:] - by_condition[0])]:
            # Tied runs share a rank, and one without a value is as far off as can be.
            off_middle = (values[:, None] > values).sum(1) - (values[:, None] < values).sum(1)
            distance += np.where(np.isnan(values), RUNS, off_middle) ** 2
    return int(fit[distance.argmin()]) + 1


def spreads(study: Study, axis: TimeAxis) -> dict[str, Spread]:
    """By condition."""
    return {
        variant.condition: _spread(records, axis)
        for number, variant in enumerate(study.experiment.variants)
        if (records := study.records(number))
    }


def _spread(records: Records, axis: TimeAxis) -> Spread:
    ranked = np.sort(records.curves, axis=0)
    last = np.maximum((~np.isnan(ranked)).sum(axis=0) - 1, 0)
    places = np.multiply.outer([0.25, 0.75], last).round().astype(int)
    quartiles = np.take_along_axis(ranked, places, axis=0)
    numbers = {phase.name: number for number, phase in enumerate(records.layout.phases)}
    xs, points = [], []
    for stretch in axis.drawn:
        if stretch.phase and (number := numbers.get(stretch.phase.name)) is not None:
            x = stretch.x_of_steps(np.array(records.layout.phases[number].steps))
            inside = np.flatnonzero((x > stretch.left - 1e-9) & (x < stretch.right + 1e-9))
            xs.append(x[inside])
            points.append(inside + records.layout.points_of(number).start)
    return Spread(len(records), np.concatenate(xs), quartiles[:, np.concatenate(points)])
