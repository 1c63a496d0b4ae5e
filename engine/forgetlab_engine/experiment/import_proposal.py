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

Stop = Callable[[], bool]


class Wishes(NamedTuple):
    """`order` names lists in the order of teaching; any others follow.

    `keep` holds on to a preset's design, which would otherwise give way.
    """

    order: tuple[str, ...] = ()
    rescale: bool = False
    no_target: float | None = None
    keep: bool = False


class Proposal(NamedTuple):
    """`fitted` is None while the targets are out of the outputs' reach."""

    patterns: PatternSet
    fitted: Fitted | None
    warnings: list[str]
    notes: tuple[str, ...]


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
    patterns = _in_order(patterns, wishes.order)
    reach = readers.describe_target_range(patterns)
    warnings = [reach] * bool(reach) + readers.describe_conflicts(patterns)
    if should_stop():
        raise readers.ReadingStopped
    source = OwnPatterns.of(patterns, origin or "the table editor")
    if reach:
        return Proposal(patterns, None, warnings, notes)
    fitted = (
        fit_condition(experiment, source, condition)
        if condition
        else fit(experiment, source, origin, keep=wishes.keep)
    )
    return Proposal(patterns, fitted, warnings, notes)


def _in_order(patterns: PatternSet, order: Sequence[str]) -> PatternSet:
    old = patterns.list_names
    new = tuple(name for name in dict.fromkeys([*order, *old]) if name in old)
    # HELD_OUT is -1, so it picks the last entry.
    numbers = np.array([*map(new.index, old), HELD_OUT])
    return replace(patterns, lists=numbers[patterns.lists], list_names=new)
