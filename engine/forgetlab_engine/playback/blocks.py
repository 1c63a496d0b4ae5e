"""How items are laid out in views that give each one a row."""

from typing import NamedTuple

import numpy as np

from forgetlab_engine.arrays import Floats, Indices, spread_sample
from forgetlab_engine.simulation import Simulation

_GAP = 0.03
_MOST_BLOCKS = 10
_MOST_ROWS = 250


class Block(NamedTuple):
    """Items that lie together on an axis from 0 to 1, and share the colour `role`.

    `rows` index the items that were laid out, and are a sample where `members` are many.
    """

    name: str
    role: str
    members: Indices
    rows: Indices
    top: float
    bottom: float

    def centres(self) -> Floats:
        edges = np.linspace(self.top, self.bottom, len(self.rows) + 1)
        return (edges[1:] + edges[:-1]) / 2


def item_blocks(run: Simulation, items: Indices) -> list[Block]:
    """By list, or by group where one list is taught. A small block gets taller rows, to be seen."""
    patterns = run.patterns
    by_group = len(run.setup.patterns.shape().lists) == 1
    roles = {
        patterns.list_of(track.items[0]): track.name
        for track in run.plan.tracks
        if track.name in ("old", "new")
    }
    rows: dict[str, list[int]] = {group: [] for group in patterns.group_names if by_group}
    for row, item in enumerate(items):
        group = patterns.group_of(item) if by_group and patterns.lists[item] == 0 else ""
        name = group or roles.get(patterns.list_of(item), patterns.list_of(item))
        rows.setdefault(name, []).append(row)
    unseen_last = sorted(rows, key=lambda name: name == "unseen")
    named = {name: np.array(rows[name]) for name in unseen_last if rows[name]}
    if len(named) > _MOST_BLOCKS:
        named = {"all": np.arange(len(items))}
    weights = np.sqrt([len(own) for own in named.values()])
    weights = np.maximum(weights, weights.max() / 2.5 * (len(items) > 50))
    heights = weights / weights.sum() * (1 - _GAP * (len(named) - 1))
    bottoms = np.cumsum(heights + _GAP) - _GAP
    return [
        Block(
            name,
            _role(run, name),
            items[own],
            own[spread_sample(len(own), _MOST_ROWS)],
            bottom - height,
            bottom,
        )
        for (name, own), height, bottom in zip(named.items(), heights, bottoms, strict=True)
    ]


def _role(run: Simulation, block: str) -> str:
    patterns = run.patterns
    if block == "unseen" and len(patterns.list_names) > 3:
        # Its usual green is then the fourth list's.
        return "muted"
    if block in ("old", "new", "unseen", "all"):
        return block
    if block in patterns.list_names:
        return f"list{patterns.list_names.index(block)}"
    return f"group{patterns.group_names.index(block)}"
