"""What confirmed tables would make of the experiment. Worked out off the window's thread."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from forgetlab_engine import readers
from forgetlab_engine.experiment import Experiment
from forgetlab_engine.experiment.importing import Fitted, fit, fit_condition
from forgetlab_engine.experiment.own_patterns import OwnPatterns
from forgetlab_engine.patterns import PatternSet
from forgetlab_engine.patterns.pattern_set import HELD_OUT
from forgetlab_engine.readers.bounds import Reading
from forgetlab_engine.readers.tasks import classes_of, dealt, suits_tasks

Stop = Callable[[], bool]


class Wishes(NamedTuple):
    """`order` names lists in the order of teaching; any others follow.

    `tasks` is how many lists the classes are dealt into, with 0 for none and None to be proposed.
    `keep` holds on to a preset's design, which would otherwise give way.
    """

    order: tuple[str, ...] = ()
    rescale: bool = False
    no_target: float | None = None
    tasks: int | None = None
    keep: bool = False


class Proposal(NamedTuple):
    """`fitted` is None while the targets are out of the outputs' reach.

    `tasks` are the lists that the classes were dealt into, of at most `classes`.
    """

    patterns: PatternSet
    fitted: Fitted | None
    warnings: list[str]
    notes: tuple[str, ...]
    sample: list[tuple[str, ...]]
    classes: int
    tasks: int


def propose(
    experiment: Experiment,
    choices: Sequence[readers.Choice],
    wishes: Wishes,
    origin: str,
    should_stop: Stop,
    condition: str = "",
) -> Proposal:
    """With a `condition`, the patterns are for that one alone."""
    patterns, notes = readers.assemble(
        choices, rescale=wishes.rescale, no_target=wishes.no_target, should_stop=should_stop
    )
    # Classes that hold one item each are pairs of words, and the editor's lists are as typed.
    classes = len(classes_of(patterns)) if origin else 0
    classes *= 2 * classes <= len(patterns)
    tasks = wishes.tasks if wishes.tasks is not None else 2 * suits_tasks(patterns)
    if tasks := min(tasks, classes):
        patterns = dealt(patterns, tasks, Reading(origin))
    patterns = _in_order(patterns, wishes.order)
    reach = readers.describe_target_range(patterns)
    warnings = [reach] * bool(reach) + readers.describe_conflicts(patterns)
    if should_stop():
        raise readers.ReadingStopped
    source = OwnPatterns.of(patterns, origin or "the table editor")
    if reach:
        fitted = None
    elif condition:
        fitted = fit_condition(experiment, source, condition)
    else:
        fitted = fit(experiment, source, origin, keep=wishes.keep)
    sample = readers.sample_rows(patterns)
    return Proposal(patterns, fitted, warnings, notes, sample, classes, tasks)


def _in_order(patterns: PatternSet, order: Sequence[str]) -> PatternSet:
    old = patterns.list_names
    new = tuple(name for name in dict.fromkeys([*order, *old]) if name in old)
    # HELD_OUT is -1, so it picks the last entry.
    numbers = np.array([*map(new.index, old), HELD_OUT])
    return replace(patterns, lists=numbers[patterns.lists], list_names=new)
