"""Whether this machine and version replay a saved run as it was recorded.

Processors round differently, and learning magnifies the smallest difference.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from forgetlab_engine.arrays import by_name
from forgetlab_engine.experiment import Experiment
from forgetlab_engine.playback.playback import Playback
from forgetlab_engine.simulation import Moment, RunState, Simulation
from forgetlab_engine.study import Records, Study

ShouldStop = Callable[[], bool]
WHY_REPLAYS_DIFFER = (
    "Another processor, or another version of Forgetlab, NumPy or Numba, can round or draw "
    "patterns differently, and learning magnifies that."
)


def watched_run_differs(
    experiment: Experiment, saved: dict[str, Any], should_stop: ShouldStop
) -> bool:
    replay = Playback(experiment, saved["run"], should_stop)
    for lane, recorded in zip(replay.lanes, saved["lanes"], strict=True):
        lane.go_to(Moment(*saved["moment"]))
        theirs, ours = RunState.from_plain(recorded["state"]).model, lane.run.model.snapshot()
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
