"""Any design that can be stated as phases, each of which mixes lists in some shares and order."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from pydantic import field_validator

from forgetlab_engine.arrays import Indices
from forgetlab_engine.errors import SettingError
from forgetlab_engine.measures.measure import Measure, mean_or_missing, savings, slugs
from forgetlab_engine.measures.transfer import AVERAGE_ACCURACY
from forgetlab_engine.patterns import PatternSet, Shape
from forgetlab_engine.protocols import lists
from forgetlab_engine.protocols.phases import Epochs, Mix, Phase, Test, Trials
from forgetlab_engine.protocols.protocol import (
    Conclusion,
    Outcome,
    Plan,
    Readings,
    Run,
    Track,
    TrainingProtocol,
)
from forgetlab_engine.protocols.readings import (
    RETENTION,
    SAVINGS,
    SAVINGS_CAPPED,
    regularisation,
    storage_costs,
    training_effort,
)
from forgetlab_engine.protocols.schedule_phase import SchedulePhase, teachable
from forgetlab_engine.protocols.tracks import in_list_order
from forgetlab_engine.randomness import Streams
from forgetlab_engine.rehearsal import Rehearsal
from forgetlab_engine.settings import setting
from forgetlab_engine.wording import capitalised, counted, first_few, named

MOST_PHASES = 10_000
# A longer schedule has its phases' results in the curves alone.
_MOST_PHASES_MEASURED = 50


class Schedule(TrainingProtocol):
    """Phases of your own, each of which mixes lists in given shares and order.

    All lists are tested throughout.
    """

    kind = "schedule"
    label = "A schedule of phases"
    names_items = True

    phases: tuple[SchedulePhase, ...] = setting(
        (SchedulePhase(),),
        "Phases",
        "What is taught, for how long and in which order.",
        main=True,
        min_length=1,
        max_length=MOST_PHASES,
    )

    @field_validator("phases", mode="before")
    @classmethod
    def _each_phase(cls, given: Any) -> Any:
        listed = given if isinstance(given, list | tuple) else [given]
        return [
            SchedulePhase.parse(one, f"phases.{n}")
            for n, one in enumerate(listed[: MOST_PHASES + 1], 1)
        ]

    def uses_criterion(self) -> bool:
        return self.stop_when_learned and any(phase.has_criterion for phase in self.phases)

    def most_phases(self, shape: Shape) -> int:
        return sum(len(shape.lists) if _takes_turns(phase) else 1 for phase in self.phases)

    def as_schedule(self, patterns: PatternSet) -> list[SchedulePhase]:
        return [phase for phase, _ in self._stated(patterns, teachable(patterns))]

    def plan(self, patterns: PatternSet, rehearsal: Rehearsal, streams: Streams) -> Plan:
        tracks, known = lists.list_tracks(patterns), teachable(patterns)
        stated = list(self._stated(patterns, known))
        names = [phase.name.strip() or f"phase {n}" for n, (phase, _) in enumerate(stated, 1)]
        if len(set(names)) < len(names):
            raise SettingError("protocol.phases", "two phases have the same name. Rename one.")
        phases, taught = [], np.zeros(len(patterns), bool)
        opening = next((parts for phase, parts in stated if not phase.test_only), stated[0][1])
        first = tracks[patterns.lists[next(iter(opening.values()))[0]]]
        for (phase, parts), name in zip(stated, slugs(names).values(), strict=True):
            phases.append(self._phase(phase, name, parts, patterns, taught, first))
            taught[phases[-1].items] |= phases[-1].trains
        return Plan(tuple(phases), tracks, in_list_order(patterns))

    def _stated(
        self, patterns: PatternSet, known: dict[str, Indices]
    ) -> Iterator[tuple[SchedulePhase, dict[str, Indices]]]:
        for number, phase in enumerate(self.phases, 1):
            try:
                parts, limit = phase.parts(patterns, known), phase.length or self.max_epochs
                if max(phase.tests, default=0) > limit:
                    problem = (
                        f"goes past the phase's {limit:,} {phase.unit}s. Remove the later ones."
                    )
                    raise SettingError("tests", problem)
            except SettingError as error:
                raise error.at("protocol.phases", str(number)) from None
            if not _takes_turns(phase):
                yield phase, parts
                continue
            for name, items in parts.items():
                changes = {
                    "shares": (),
                    "lists": (name,),
                    "order": "shuffled",
                    "name": phase.name and f"{phase.name} {name}",
                }
                yield phase.model_copy(update=changes), {name: items}

    def _phase(
        self,
        stated: SchedulePhase,
        name: str,
        parts: dict[str, Indices],
        patterns: PatternSet,
        taught: np.ndarray,
        first: Track,
    ) -> Phase:
        items = np.sort(np.concatenate(list(parts.values())))
        if stated.test_only:
            story = "Nothing is taught, and every item is tested."
            title = stated.name or "Test"
            return Test(name, title, story, items, 1, None, batch="alone", new_task=False)
        what = first_few([named("list", n) if n in patterns.list_names else n for n in parts])
        if stated.first:
            what = f"{len(items):,} items"
        verb = "relearn" if taught[items].all() else "learn"
        story = f"Now teaching {what}{' again' * (verb == 'relearn')}."
        if taught[first.items].any() and not np.isin(first.items, items).any():
            story += f" Watch what that does to {named('list', patterns.list_of(first.items[0]))}."
        is_open = stated.has_criterion and not stated.trials
        blocks = stated.blocks * (stated.order == "blocked")
        return (Phase if is_open else Trials if stated.trials else Epochs)(
            name,
            stated.name or capitalised(f"{verb} {what}"),
            story,
            items,
            stated.length or self.max_epochs,
            self.stop_at if stated.has_criterion else None,
            goal=f"{verb}ed {what}" * is_open,
            at_stake=first.name,
            unit=stated.unit,
            mix=Mix(tuple(parts.values()), stated.shares, blocks, stated.order != "file"),
            tests=stated.tests,
        )

    def measure(self, run: Run, phase: Phase, outcome: Outcome) -> Readings:
        phases, readings = run.plan.phases, dict[Measure, float]()
        if phase is phases[0]:
            run.notes["landmarks"] = np.array(_landmarks(run.patterns, phases))
        marks, every = (
            _Landmarks(*run.notes["landmarks"].tolist()),
            range(len(run.patterns.list_names)),
        )
        if len(phases) <= _MOST_PHASES_MEASURED:
            what = phase.name.replace("_", " ")
            if phase.criterion is not None:
                readings |= training_effort(phase.name, what, phase, outcome, named_by_user=True)
            if phase is not phases[-1]:
                ending = f"after_{phase.name}"
                readings |= lists.accuracy_of_lists(run, every, ending, f"after {what}")
        if phase is phases[marks.learning]:
            readings[lists.FIRST_LEARNING] = lists.list_accuracies(run)[marks.first_list]
        if phase is phases[marks.retention]:
            main = marks.retention != marks.learning
            readings |= lists.retention(run, marks.first_list, main=main)
        if marks.relearning and phase is phases[marks.relearning]:
            learning = run.outcome_of(phases[marks.learning])
            readings[SAVINGS._replace(main=True)] = savings(outcome.epochs, learning.epochs)
            readings[SAVINGS_CAPPED] = bool(outcome.capped or learning.capped)
        if phase is phases[-1]:
            taught = np.unique(run.patterns.lists[run.memory.seen])
            accuracies = np.array(lists.list_accuracies(run))[taught]
            readings[AVERAGE_ACCURACY._replace(main=True)] = mean_or_missing(accuracies)
            readings |= lists.accuracy_of_lists(run, every, "accuracy", "")
            readings |= lists.generalisation(run, "final_generalisation", "at the end")
            readings |= {**regularisation(run), **storage_costs(run)}
        return readings

    def conclude(self, run: Run) -> Conclusion:
        phases, marks = run.plan.phases, _Landmarks(*run.notes["landmarks"].tolist())
        if not marks.relearning or marks.relearning < len(phases) - 1:
            tracks = run.plan.tracks[: len(run.patterns.list_names)]
            scores = [
                f"{run.correct_after(phases[-1], track):,} of {len(track.items):,} ({track.label})"
                for track in tracks
            ]
            sentence = f"now gets {first_few(scores)}."
            return Conclusion(sentence, "ended up knowing the most", AVERAGE_ACCURACY.name)
        first, learning = run.plan.tracks[marks.first_list], phases[marks.learning]
        before, after = (
            run.outcome_of(phases[n]).epochs for n in (marks.learning, marks.relearning)
        )
        saving = f": a saving of {savings(after, before):.0%}" * (0 < after < before)
        return Conclusion(
            f"kept {first.score(run.correct_after(phases[marks.retention], first))}, and "
            + (
                f"relearned them in {counted(after, learning.unit)}, against {before:,} at first"
                if after
                else "needed no relearning"
            )
            + f"{saving}.",
            "forgot the least",
            RETENTION.name,
        )


def _takes_turns(phase: SchedulePhase) -> bool:
    """Blocks that last until each is learned are phases of their own."""
    return phase.order == "blocked" and not phase.length


class _Landmarks(NamedTuple):
    """The list that is taught first, and the phases that tell its story.

    `retention` is the last to leave it out before it is relearned, or else the very last.
    `relearning` repeats `learning` after another, and is 0 if none does.
    """

    first_list: int
    learning: int
    retention: int
    relearning: int


def _landmarks(patterns: PatternSet, phases: tuple[Phase, ...]) -> _Landmarks:
    trained = {n: phase for n, phase in enumerate(phases) if phase.trains}
    if not trained:
        return _Landmarks(0, 0, 0, 0)
    learning, start = next(iter(trained.items()))
    first = int(patterns.lists[start.mix.parts[0][0]])
    without = [n for n, phase in trained.items() if first not in patterns.lists[phase.items]]
    again = (
        n
        for n, phase in trained.items()
        if without
        and n > without[0]
        and start.criterion is not None
        and (phase.criterion, phase.unit) == (start.criterion, start.unit)
        and np.array_equal(phase.items, start.items)
    )
    relearning = next(again, 0)
    before = [n for n in without if n < relearning or not relearning]
    return _Landmarks(first, learning, before[-1] if before else len(phases) - 1, relearning)
