"""How items are laid out in views that give each one a row."""

from typing import NamedTuple

import numpy as np

from forgetlab_engine.arrays import Floats, Indices, spread_sample
from forgetlab_engine.patterns.pattern_set import UNGROUPED
from forgetlab_engine.simulation import Simulation

_GAP = 0.03
_MOST_BLOCKS = 10
_MOST_ROWS = 250
_LONGEST_NAME = 14


class ItemBlock(NamedTuple):
    """Items that lie together on an axis from 0 to 1, and share the colour `role`.

    `rows` index the items that were laid out, and are a sample where `members` are many.
    """

    name: str
    role: str
    members: Indices
    rows: Indices
    top: float
    bottom: float
    names: tuple[str, ...]
    """Of the rows, if the items are words. Names such as “old 3” say no more than the block's."""

    def centres(self) -> Floats:
        edges = np.linspace(self.top, self.bottom, len(self.rows) + 1)
        return (edges[1:] + edges[:-1]) / 2


def item_blocks(run: Simulation, items: Indices) -> list[ItemBlock]:
    """By list, or by group where one list is taught. A small block gets taller rows, to be seen."""
    patterns = run.patterns
    by_group = len(run.setup.patterns.shape().lists) == 1
    of_lists = {
        int(patterns.lists[track.items[0]]): (track.label, track.role)
        for track in run.plan.tracks
        if track.role in ("old", "new") and not by_group
    }

    def key(item: int) -> tuple[int, int]:
        """Held-out items come last."""
        number = int(patterns.lists[item]) % (len(patterns.list_names) + 1)
        return number, int(patterns.groups[item]) if by_group and number == 0 else UNGROUPED

    def name_and_role(number: int, group: int) -> tuple[str, str]:
        if number == len(patterns.list_names):
            # With a fourth list, the usual green is taken.
            return "unseen", "muted" if number > 3 else "unseen"
        if group != UNGROUPED:
            return patterns.group_names[group], f"group{group}"
        return of_lists.get(number, (patterns.list_names[number], f"list{number}"))

    rows: dict[tuple[int, int], list[int]] = {}
    for row, item in enumerate(items):
        rows.setdefault(key(item), []).append(row)
    named = {name_and_role(*one): np.array(rows[one]) for one in sorted(rows)}
    if len(named) > _MOST_BLOCKS:
        named = {("all", "all"): np.arange(len(items))}
    weights = np.sqrt([len(members) for members in named.values()])
    weights = np.maximum(weights, weights.max() / 2.5 * (len(items) > 50))
    heights = weights / weights.sum() * (1 - _GAP * (len(named) - 1))
    bottoms = np.cumsum(heights + _GAP) - _GAP
    return [
        ItemBlock(
            *name,
            items[members],
            members[spread_sample(len(members), _MOST_ROWS)],
            bottom - height,
            bottom,
            tuple(
                patterns.names[item][:_LONGEST_NAME]
                for item in items[members[:_MOST_ROWS]]
                if patterns.input_slots
            ),
        )
        for (name, members), height, bottom in zip(named.items(), heights, bottoms, strict=True)
    ]
