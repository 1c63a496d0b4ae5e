"""Doing a recorded run again, and whether it then comes out as it was recorded.

Processors round differently, and learning magnifies the smallest difference.
"""

from collections.abc import Callable
from contextlib import suppress

import numpy as np

from forgetlab_engine.arrays import by_name
from forgetlab_engine.errors import SettingError
from forgetlab_engine.experiment import Experiment, Variant
from forgetlab_engine.experiment.sweeps import points_of
from forgetlab_engine.playback.playback import Paused, Playback
from forgetlab_engine.simulation import Simulation
from forgetlab_engine.study import Records, Study

ShouldStop = Callable[[], bool]
WHY_REPLAYS_DIFFER = (
    "Another processor, or another version of Forgetlab, NumPy or Numba, can round or draw "
    "patterns differently, and learning magnifies that."
)


def watched_run_differs(experiment: Experiment, saved: Paused, should_stop: ShouldStop) -> bool:
    replay = Playback(experiment, saved.run, should_stop)
    for watched, recorded in zip(replay.runs, saved.conditions, strict=True):
        watched.go_to(saved.moment)
        theirs, ours = recorded.state.model, watched.run.model.snapshot()
        if not all(
            np.array_equal(ours.get(name, ()), theirs[name], equal_nan=True) for name in theirs
        ):
            return True
    return False


def study_run_differs(study: Study, variant: int, run: int, should_stop: ShouldStop) -> bool:
    replay = Simulation(
        study.experiment.variants[variant].setup, study.experiment.seed, run, should_stop
    )
    replay.run_until()
    return differs_from_record(study, variant, replay)


def differs_from_record(study: Study, variant: int, replay: Simulation) -> bool:
    """Of a replay that has finished. A run that the study lacks has no record to differ from."""
    records = study.records(variant)
    if records is None or replay.streams.run not in records.runs:
        return False
    theirs, ours = records.select(records.runs == replay.streams.run), Records.of(replay)
    shared = [name for name in theirs.layout.columns if name in ours.layout.columns]
    recorded, replayed = (
        by_name(one.values, list(one.layout.columns), shared) for one in (theirs, ours)
    )
    # A blank may be a measure that the run's version did not take.
    is_same = (recorded == replayed) | np.isnan(recorded)
    return not (is_same.all() and np.array_equal(theirs.errors, ours.errors, equal_nan=True))


def watching(experiment: Experiment, variant: Variant, run: int, partner: str = "") -> Experiment:
    """The experiment that shows this run in Watch, beside the same run of another condition."""
    names = experiment.condition_names
    partners = [partner, *experiment.watch.conditions, *names]
    other = next((name for name in partners if name in names and name != variant.condition), "")
    pair = [name for name in names if name in (other, variant.condition)]
    chosen = experiment.changed({"watch.conditions": pair, "watch.run": run})
    point = next(
        point
        for one, point in zip(
            experiment.by_condition()[variant.condition],
            points_of(experiment.sweep_of(variant.condition)),
            strict=True,
        )
        if one.swept == variant.swept
    )
    # Watch shows the settings beneath a sweep, so the sweep itself can stay.
    shared = {key: point.pop(key) for key in chosen.sweep}
    if point:
        its_own = chosen.conditions[variant.condition] | point
        chosen = chosen.changed({"conditions": chosen.conditions | {variant.condition: its_own}})
    if not shared:
        return chosen
    with suppress(SettingError):
        moved = chosen.changed({"sweep": {}, **shared}).changed({"sweep": chosen.sweep})
        if moved.watched()[pair.index(variant.condition)].setup == variant.setup:
            return moved
    # The swept setting belongs to a kind that only the conditions have.
    conditions = {name: {**chosen.conditions.get(name, {}), **shared} for name in names}
    return chosen.changed({"sweep": {}, "conditions": conditions})
