"""The rehearsal batch, and the items that have left it."""

import math

import numpy as np

from forgetlab_engine.arrays import Floats, Indices
from forgetlab_engine.charts.chart import Axis, Chart, Layer, Panel, Points, Span, Table
from forgetlab_engine.playback.scene import Scene
from forgetlab_engine.playback.watched_run import WatchedRun
from forgetlab_engine.views.parts import item_points, ring
from forgetlab_engine.wording import counted

_ASPECT = 3.2


def rehearsal_batch(scene: Scene) -> Chart:
    runs, panels, rows = scene.playback.runs, [], []
    for watched in runs:
        run, patterns = watched.run, watched.patterns
        stored, correct = run.memory.batch, run.scores().correct > 0
        dropped = run.memory.seen[~patterns.mask(stored)[run.memory.seen]]
        panels.append(_panel(scene, watched, stored, dropped))
        rows += [
            (
                watched.condition,
                patterns.names[item],
                patterns.group_of(item),
                where,
                int(correct[item]),
            )
            for where, items in (("batch", stored), ("left", dropped))
            for item in _followed(watched, items)
        ]
    caption = (
        "On the left are the items now trained together; on the right, those that have left the "
        "batch. Both fill from the bottom, exceptions first. An item that has left and is still "
        "correct is shielded."
    )
    table = Table(("condition", "item", "group", "where", "correct"), rows)
    return Chart(
        "batch", "Rehearsal batch", caption, panels, lambda: table, 1 if len(runs) <= 2 else 2
    )


def _followed(watched: WatchedRun, items: Indices) -> Indices:
    return items[watched.patterns.mask(watched.followed)[items]]


def _panel(scene: Scene, watched: WatchedRun, stored: Indices, dropped: Indices) -> Panel:
    run, patterns = watched.run, watched.patterns
    irregular, correct = patterns.exceptions, run.scores().correct > 0
    first = len(_followed(watched, run.plan.phases[0].items))
    zones = [_followed(watched, items) for items in (stored, dropped)]
    zones = [items[np.argsort(~irregular[items], kind="stable")] for items in zones]
    room = max(first, len(watched.followed) - first, *map(len, zones))
    x, y = np.concatenate(
        [_seats(len(items), room, left) for left, items in enumerate(zones)], axis=1
    )
    items = np.concatenate(zones)

    in_batch = f"In the batch: {len(stored):,}"
    shielded = f"Left: {len(dropped):,}, of which {correct[dropped].sum():,} still correct"
    if irregular.any():
        in_batch += f", with {counted(irregular[stored].sum(), 'exception')}"
        out = dropped[irregular[dropped]]
        tally = f"{correct[out].sum()} of {counted(len(out), 'exception')} shielded"
        shielded = f"Left: {len(dropped):,}; {tally if len(out) else 'no exception'}"
    layers: list[Layer] = [Span(0, 1, in_batch), Span(1, 2, shielded, shaded=False)]
    layers += item_points(watched, items, x, y, correct[items])
    moved = [run.memory.seen[-1], *run.memory.left] if _swapped_one(watched) else []
    just = np.isin(items, moved)
    if any(phase.bouts > 1 for phase in run.phases):
        layers.append(Points(x[just], y[just], "ink", "Just moved", "square", 2.1, hollow=True))
    layers += ring(watched, items, x, y, scene.selected)
    title = f"{watched.label}{_last_swap(watched)}"
    return Panel(title, Axis("", (0, 2), ()), Axis("", (0, 1), ()), layers)


def _seats(count: int, room: int, left: float) -> Floats:
    across = math.ceil(math.sqrt(room * _ASPECT))
    row, seat = np.divmod(np.arange(count), across)
    return np.array(
        [left + (seat + 1) / (across + 1), (row + 0.7) / (math.ceil(room / across) + 0.4)]
    )


def _swapped_one(watched: WatchedRun) -> bool:
    return len(watched.run.memory.left) == 1


def _last_swap(watched: WatchedRun) -> str:
    run, names = watched.run, watched.patterns.names
    if not _swapped_one(watched):
        return "\n "
    entered, left = names[run.memory.seen[-1]], names[run.memory.left[0]]
    reason = run.setup.rehearsal.reason_for_leaving()
    return f"\n“{entered}” entered, and “{left}” left because {reason}"
