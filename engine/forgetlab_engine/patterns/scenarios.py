"""The three scenarios of continual learning (van de Ven & Tolias 2019), for lists of classes.

class: all classes compete, and the model is not told the task.
domain: the first class of every task has the first output, the second the second, and so on.
task: each task has outputs of its own, and only they compete.
"""

from dataclasses import replace

import numpy as np

from forgetlab_engine.errors import SettingError
from forgetlab_engine.patterns.coding import Slot, encode
from forgetlab_engine.patterns.pattern_set import HELD_OUT, PatternSet

_KEY = "protocol.scenario"


def in_scenario(patterns: PatternSet, scenario: str) -> PatternSet:
    if scenario == "class":
        return patterns
    classes, outputs = patterns.targets.argmax(axis=1), patterns.targets.shape[1]
    if len(
        odd := np.flatnonzero((patterns.targets != (classes[:, None] == range(outputs))).any(1))
    ):
        problem = (
            f"needs items that each belong to one class, and {patterns.names[odd[0]]} does not."
        )
        raise SettingError(
            _KEY, f"{problem} Choose 'class', or give one target unit to each class."
        )
    has = np.array(
        [
            np.isin(range(outputs), classes[patterns.lists == n])
            for n in range(len(patterns.list_names))
        ]
    )
    # A held-out item is of the list that names its group, or else of the first with its class.
    tasks = np.where(patterns.lists == HELD_OUT, has.argmax(axis=0)[classes], patterns.lists)
    for number, name in enumerate(patterns.list_names):
        tasks[patterns.in_group(name) & (patterns.lists == HELD_OUT)] = number
    if len(strays := np.flatnonzero(~has[tasks, classes])):
        problem = f"{patterns.names[strays[0]]} is held out, and its task never teaches its class."
        raise SettingError(_KEY, f"{problem} Choose 'class', or remove such items.")
    slot = next(
        iter(patterns.target_slots), Slot("class", 0, tuple(map(str, range(1, outputs + 1))))
    )
    words = [[slot.words[unit] for unit in np.flatnonzero(row)] for row in has]
    places, sizes = (has.cumsum(axis=1) - 1)[tasks, classes], has.sum(axis=1)
    heads = None
    if scenario == "domain":
        shared = (
            dict.fromkeys(one[n] for one in words if n < len(one)) for n in range(sizes.max())
        )
        slot = slot._replace(words=tuple(map("/".join, shared)))
    else:
        slot = slot._replace(words=tuple(word for one in words for word in one))
        places += (sizes.cumsum() - sizes)[tasks]
        heads = np.repeat(np.eye(len(has), dtype=bool), sizes, axis=1)
    return replace(
        patterns,
        targets=encode([slot], places[:, None]),
        target_slots=(slot,),
        target_shape=None,
        heads=heads,
        tasks=None if heads is None else tasks,
    )
