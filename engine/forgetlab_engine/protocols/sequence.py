"""Lists taught one after another: the A-B task, and sequences of any number of tasks."""

from dataclasses import replace

import numpy as np

from forgetlab_engine import limits
from forgetlab_engine.measures.measure import slugs
from forgetlab_engine.measures.transfer import (
    AVERAGE_ACCURACY,
    FORGETTING,
    matrix_cell,
    transfer_measures,
)
from forgetlab_engine.patterns import PatternSet
from forgetlab_engine.protocols.lists import (
    FIRST_LEARNING,
    accuracy_of_lists,
    generalisation,
    held_out_by_list,
    list_accuracies,
    list_noun,
    list_tracks,
    retention,
)
from forgetlab_engine.protocols.phases import Phase
from forgetlab_engine.protocols.protocol import (
    Conclusion,
    Outcome,
    Plan,
    Readings,
    Run,
    TrainingProtocol,
)
from forgetlab_engine.protocols.readings import (
    RETENTION,
    code_overlap,
    regularisation,
    relearning_readings,
    storage_costs,
    training_effort,
)
from forgetlab_engine.protocols.schedule_phase import SchedulePhase
from forgetlab_engine.protocols.tracks import in_list_order, unseen_tracks
from forgetlab_engine.randomness import Streams
from forgetlab_engine.rehearsal import Rehearsal
from forgetlab_engine.settings import When, setting
from forgetlab_engine.wording import capitalised, named


class ListSequence(TrainingProtocol):
    """Each list is taught in turn, and all of them are tested throughout.

    Held-out items whose group has a list's name are that list's test, and it is scored on them.
    """

    kind = "sequence"
    label = "Lists in sequence"

    savings_cycles: int = setting(
        0,
        "Most cycles to relearn",
        "To measure savings, a copy of the model relearns the first list at the end, for up to "
        "this many cycles. 0 leaves that out.",
        ge=0,
        le=limits.MAX_EPOCHS,
    )
    savings_criterion: float = setting(
        0.1,
        "Relearned within",
        "For savings, the first list counts as relearned when every output for its taught items "
        "is within this distance of its target.",
        applies_when=When("savings are measured", lambda setup: setup.protocol.savings_cycles),
        gt=0,
        lt=1,
    )

    def as_schedule(self, patterns: PatternSet) -> list[SchedulePhase]:
        return [SchedulePhase(lists=(name,)) for name in patterns.list_names]

    def plan(self, patterns: PatternSet, rehearsal: Rehearsal, streams: Streams) -> Plan:
        names, noun, tracks = patterns.list_names, list_noun(patterns), list_tracks(patterns)
        slug, called = slugs(names), {name: named(noun, name) for name in names}
        phases = [
            Phase(
                f"learn_{slug[name]}",
                f"Learn {called[name] if noun == 'list' else name}",
                f"{capitalised(called[name])} is being taught."
                + (f" Watch what that does to {called[names[0]]}." if number else ""),
                patterns.in_list(number),
                self.max_epochs,
                self.stop_at,
                goal=f"learned {called[name]}",
                at_stake=tracks[0].name,
            )
            for number, name in enumerate(names)
        ]
        return Plan(tuple(phases), tracks, in_list_order(patterns))

    def measure(self, run: Run, phase: Phase, outcome: Outcome) -> Readings:
        phases, row = run.plan.phases, list_accuracies(run)
        number = next(number for number, taught in enumerate(phases) if taught is phase)
        name = run.patterns.list_names[number]
        prefix = run.plan.tracks[number].name
        readings = dict(
            training_effort(prefix, named("list", name), phase, outcome, named_by_user=True)
        )
        if phase is phases[0]:
            readings[FIRST_LEARNING] = row[0]
            readings |= code_overlap(run, phase.items, main=not _is_task_sequence(run))
            readings |= generalisation(run, "generalisation", "after the first list")
        if len(phases) > 1:
            run.notes["matrix"] = np.array([*run.notes.get("matrix", ()), row])
        if phase is phases[-1]:
            readings |= _at_the_end(run)
            readings |= storage_costs(run)
            readings |= _transfer(run) if len(phases) > 1 else {}
            readings |= self._savings(run) if self.savings_cycles else {}
        return readings

    def conclude(self, run: Run) -> Conclusion:
        first, phases = run.plan.tracks[0], run.plan.phases
        then, now = (run.correct_after(phase, first) for phase in (phases[0], phases[-1]))
        if len(phases) > 2:
            was, is_now = (f"{count / len(first.items):.0%}" for count in (then, now))
            change = f"stayed at {is_now}" if then == now else f"went from {was} to {is_now}"
            average = run.reading(AVERAGE_ACCURACY.name)
            return Conclusion(
                f"ended with {average:.0%} correct over all {len(phases)} tasks. The first "
                f"{change}.",
                "ended up knowing the most",
                AVERAGE_ACCURACY.name,
            )
        if len(phases) > 1:
            return Conclusion(
                f"knew {first.score(then)} after learning the first list, and {now:,} of them at "
                "the end.",
                "forgot the least",
                RETENTION.name,
            )
        beyond = "".join(
            f", and {track.score(run.correct_after(phases[0], track))} that it was never taught"
            for track in unseen_tracks(run.patterns)
        )
        sentence = f"ended with {first.score(now)} correct{beyond}."
        return Conclusion(sentence, "generalised best", "generalisation")

    def _savings(self, run: Run) -> Readings:
        probe = replace(
            run.plan.phases[0], limit=self.savings_cycles, criterion=self.savings_criterion
        )
        outcomes = [run.try_phase(probe)]
        return relearning_readings(run, [probe], outcomes, "the first list", main=False)


def _is_task_sequence(run: Run) -> bool:
    """Whether the measures over all tasks say more than those of the first list."""
    tasks = len(run.plan.phases)
    return tasks > 2 or (tasks == 2 and any(map(len, held_out_by_list(run.patterns))))


def _at_the_end(run: Run) -> Readings:
    lists = len(run.plan.phases)
    return {
        **retention(run, 0, main=not _is_task_sequence(run)),
        **accuracy_of_lists(run, range(1, lists), "accuracy", ""),
        **(generalisation(run, "final_generalisation", "at the end") if lists > 1 else {}),
        **regularisation(run),
    }


def _transfer(run: Run) -> Readings:
    matrix = run.notes["matrix"]
    untrained = run.accuracy_before(run.plan.phases[0])[: len(matrix)]
    leading = (AVERAGE_ACCURACY, FORGETTING) if _is_task_sequence(run) else ()
    return {
        measure._replace(main=measure in leading): value
        for measure, value in transfer_measures(matrix, untrained).items()
    } | {matrix_cell(*place): float(value) for place, value in np.ndenumerate(matrix)}
