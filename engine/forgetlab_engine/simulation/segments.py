"""A run's phases, cut wherever the user stepped in, and the moments within them."""

import sys
from dataclasses import replace
from functools import lru_cache
from itertools import zip_longest
from typing import NamedTuple

import numpy as np

from forgetlab_engine.arrays import Indices
from forgetlab_engine.errors import SettingError, suggest
from forgetlab_engine.patterns import PatternSet
from forgetlab_engine.protocols import Phase
from forgetlab_engine.simulation.interventions import Intervention

NEVER = (sys.maxsize, 0)


class Moment(NamedTuple):
    """`tick` patterns after `step` whole steps of a segment's phase."""

    segment: int
    step: int = 0
    tick: int = 0


START = Moment(0)
END = Moment(sys.maxsize)


class Segment(NamedTuple):
    """A stretch of a phase, from `start` to `stop` as (step, tick), or a change of settings."""

    phase: Phase | None
    start: tuple[int, int] = (0, 0)
    stop: tuple[int, int] = NEVER
    act: Intervention | None = None


def schedule(
    phases: tuple[Phase, ...],
    acts: tuple[Intervention, ...],
    patterns: PatternSet,
    criterion: float,
) -> tuple[Segment, ...]:
    names = dict.fromkeys(phase.name for phase in phases)
    for act in acts:
        if act.phase not in names:
            problem = f"there is no phase '{act.phase}'. {suggest(act.phase, names)}"
            raise SettingError("interventions.phase", problem)
    segments, taught = [], 0
    for phase in phases:
        start = (0, 0)
        own = [(_when(act, phase), act) for act in acts if act.phase == phase.name]
        for when, act in sorted(own, key=lambda timed: timed[0]):
            if when > start:
                segments.append(Segment(phase, start, when))
                start = when
            taught += not act.change
            by_hand = None if act.change else act.as_phase(taught, patterns, criterion)
            segments.append(Segment(by_hand, act=act))
        if start < NEVER:
            segments.append(Segment(phase, start))
    return tuple(segments)


def tasks(phases: tuple[Phase, ...]) -> dict[str, Indices]:
    """Each task's items, by the name of the phase that ends it.

    A task goes on through phases that train its items further. Items that arrive one at a time
    have no boundaries between them, so together they are one task.
    """
    phases = tuple(phase for phase in phases if phase.trains)
    return {
        phase.name: phase.items
        for phase, following in zip_longest(phases, phases[1:])
        if following is None or following.ends_task
    }


def _when(act: Intervention, phase: Phase) -> tuple[int, int]:
    return NEVER if act.step is None or act.step >= phase.most_steps else (act.step, act.tick)


def curve_steps(phase: Phase, points: int) -> tuple[int, ...]:
    """The steps at which curves are recorded: from 0 to the cap, closer at first for epochs."""
    return _spaced(phase.most_steps, points, phase.even_steps, phase.tests)


@lru_cache(maxsize=256)
def _spaced(most: int, points: int, evenly: bool, tests: tuple[int, ...]) -> tuple[int, ...]:
    if points > most:
        return tuple(range(most + 1))
    steps = np.linspace(0, most, points) if evenly else np.geomspace(1, most + 1, points) - 1
    spaced = np.maximum(steps.round(), np.arange(points)).astype(int).tolist()
    return tuple(sorted({*spaced, *tests}))


def recording(phases: tuple[Phase, ...], steps: tuple[tuple[str, int], ...]) -> tuple[Phase, ...]:
    """With tests at these steps, where a phase can get so far."""

    def tested(phase: Phase) -> Phase:
        names = phase.name, "" if phase is phases[-1] else phase.name
        more = [step for name, step in steps if name in names and step <= phase.most_steps]
        return replace(phase, tests=(*phase.tests, *more)) if more else phase

    return tuple(map(tested, phases)) if steps else phases
