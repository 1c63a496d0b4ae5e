"""Free play: each button adds a phase to a schedule, in every condition."""

from collections.abc import Sequence
from itertools import dropwhile
from typing import Any

from forgetlab_engine.experiment import Experiment
from forgetlab_engine.experiment.own_patterns import OwnPatterns
from forgetlab_engine.protocols.schedule import Schedule
from forgetlab_engine.protocols.schedule_phase import SchedulePhase
from forgetlab_engine.randomness import ANY_RUN
from forgetlab_engine.simulation import Setup

TEST = SchedulePhase(test_only=True)


def playing(
    experiment: Experiment,
    begun: Sequence[str],
    phase: SchedulePhase,
    patterns: OwnPatterns | None = None,
) -> Experiment:
    """With `phase` after those that have `begun`, in place of any that were still to come.

    A run whose protocol cannot be stated as a schedule starts again from untrained networks.
    `patterns` take the place of the experiment's own, when the phase teaches a new item.
    """

    def after(setup: Setup) -> list[dict[str, Any]]:
        # A test of untrained networks only stands in for an empty schedule.
        phases = [*dropwhile(TEST.__eq__, _so_far(setup, begun)), phase]
        return [one.model_dump(mode="json", exclude_defaults=True) for one in phases]

    own = {"protocol.kind": Schedule.kind, "protocol.phases": after(experiment.base)}
    conditions = {}
    for name, keys in experiment.conditions.items():
        setup = experiment.by_condition()[name][0].setup
        conditions[name] = {key: to for key, to in keys.items() if "protocol." not in key}
        if (phases := after(setup)) != own["protocol.phases"]:
            conditions[name]["protocol.phases"] = phases
    goes_on = isinstance(experiment.protocol, Schedule)
    return experiment.changed(
        {
            "conditions": conditions,
            "sweep": {key: to for key, to in experiment.sweep.items() if "protocol." not in key},
            "interventions": [
                act for act in experiment.interventions if goes_on and act.phase in begun
            ],
            "figures": experiment.figures if goes_on else (),
            "paper": "",
            "patterns": patterns or experiment.patterns,
            "watch.typical_by": (),
            **own,
        }
    )


def _so_far(setup: Setup, begun: Sequence[str]) -> Sequence[SchedulePhase]:
    planned = setup.protocol.plan(setup.sample, setup.rehearsal, ANY_RUN).phases
    return setup.protocol.as_schedule(setup.sample)[: sum(one.name in begun for one in planned)]
