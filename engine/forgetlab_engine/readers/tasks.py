"""A column of classes, dealt into tasks that are taught in turn."""

from dataclasses import replace

import numpy as np

from forgetlab_engine import limits
from forgetlab_engine.patterns.coding import WHOLE
from forgetlab_engine.patterns.pattern_set import HELD_OUT, PatternSet
from forgetlab_engine.patterns.source import lettered
from forgetlab_engine.readers.bounds import Reading

_NAMED = 5
_ITEMS_A_CLASS = 10


def classes_of(patterns: PatternSet) -> tuple[str, ...]:
    """Empty unless the targets are one column of whole words."""
    slots = patterns.target_slots
    is_one = len(slots) == 1 and len(slots[0].words) == patterns.targets.shape[1]
    return slots[0].words if is_one and slots[0].coding == WHOLE else ()


def suits_tasks(patterns: PatternSet) -> bool:
    """One list, with many items of each class: there is nothing yet to forget it for."""
    classes = len(classes_of(patterns))
    return len(patterns.list_names) == 1 and 2 < classes <= len(patterns) / _ITEMS_A_CLASS


def dealt(patterns: PatternSet, tasks: int, reading: Reading) -> PatternSet:
    """Neighbouring classes share a task. Held-out items join their task's group, to test it."""
    if not (classes := classes_of(patterns)):
        problem = "only classes can be dealt into tasks. Make one column the target, coded 'whole'."
        raise reading.error(problem)
    is_taught, of_item = patterns.lists != HELD_OUT, patterns.targets.argmax(axis=1)
    taught = np.unique(of_item[is_taught])
    if not 1 <= tasks <= (most := min(len(taught), limits.MAX_LISTS)):
        raise reading.error(f"these classes can be dealt into 1 to {most} tasks, not {tasks:,}.")
    task_of, names = np.full(len(classes), HELD_OUT), []
    for task, share in enumerate(np.array_split(taught, tasks)):
        task_of[share] = task
        words = [classes[n] for n in share]
        held = ", ".join(words) if len(words) <= _NAMED else f"{words[0]} to {words[-1]}"
        names.append(f"{lettered(tasks)[task]} ({held})")
    if not patterns.group_names:
        patterns = replace(patterns, groups=task_of[of_item], group_names=tuple(names))
    lists = np.where(is_taught, task_of[of_item], HELD_OUT)
    return replace(patterns, lists=lists, list_names=tuple(names))
