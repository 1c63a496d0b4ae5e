"""The rehearsal batch, and the items that have left it."""

import math

import numpy as np

from forgetlab_engine.arrays import Floats, Indices
from forgetlab_engine.charts.chart import Axis, Chart, Layer, Panel, Points, Span, Table
from forgetlab_engine.playback.scene import Scene
from forgetlab_engine.playback.watched_run import Lane
from forgetlab_engine.views.parts import item_points, ring

_ASPECT = 3.2


def rehearsal_batch(scene: Scene) -> Chart:
    lanes, panels, rows = scene.playback.lanes, [], []
    for lane in lanes:
        run, patterns = lane.run, lane.patterns
        stored, correct = run.memory.batch, run.scores().correct > 0
        dropped = run.memory.seen[~patterns.mask(stored)[run.memory.seen]]
        panels.append(_panel(scene, lane, stored, dropped))
        rows += [
            (
                lane.condition,
                patterns.names[item],
                patterns.group_of(item),
                where,
                int(correct[item]),
            )
            for where, items in (("batch", stored), ("left", dropped))
            for item in _followed(lane, items)
        ]
    caption = (
        "On the left are the items now trained together; on the right, those that have left the "
        "batch. Both fill from the bottom, exceptions first. An item that has left and is still "
        "correct is shielded."
    )
    table = Table(("condition", "item", "group", "where", "correct"), rows)
    return Chart(
        "batch", "Rehearsal batch", caption, panels, lambda: table, 1 if len(lanes) <= 2 else 2
    )


def _followed(lane: Lane, items: Indices) -> Indices:
    return items[lane.patterns.mask(lane.followed)[items]]


def _panel(scene: Scene, lane: Lane, stored: Indices, dropped: Indices) -> Panel:
    run, patterns = lane.run, lane.patterns
    irregular, correct = patterns.in_group("irregular"), run.scores().correct > 0
    first = len(_followed(lane, run.plan.phases[0].items))
    zones = [_followed(lane, items) for items in (stored, dropped)]
    zones = [items[np.argsort(~irregular[items], kind="stable")] for items in zones]
    room = max(first, len(lane.followed) - first, *map(len, zones))
    x, y = np.concatenate(
        [_seats(len(items), room, left) for left, items in enumerate(zones)], axis=1
    )
    items = np.concatenate(zones)

    in_batch = f"In the batch: {len(stored):,}"
    shielded = f"Left: {len(dropped):,}, of which {correct[dropped].sum():,} still correct"
    if irregular.any():
        in_batch += f", with {irregular[stored].sum():,} irregular"
        out = dropped[irregular[dropped]]
        tally = f"{correct[out].sum()} of {len(out)} irregular shielded"
        shielded = f"Left: {len(dropped):,}; {tally if len(out) else 'none irregular'}"
    layers: list[Layer] = [Span(0, 1, in_batch), Span(1, 2, shielded, shaded=False)]
    layers += item_points(lane, items, x, y, correct[items])
    moved = [run.memory.seen[-1], *run.memory.left] if _swapped_one(lane) else []
    just = np.isin(items, moved)
    if any(phase.one_at_a_time for phase in run.phases):
        layers.append(Points(x[just], y[just], "ink", "Just moved", "square", 2.1, hollow=True))
    layers += ring(lane, items, x, y, scene.selected)
    title = f"{lane.label}{_last_swap(lane)}"
    return Panel(title, Axis("", (0, 2), ()), Axis("", (0, 1), ()), layers)


def _seats(count: int, room: int, left: float) -> Floats:
    across = math.ceil(math.sqrt(room * _ASPECT))
    row, seat = np.divmod(np.arange(count), across)
    return np.array(
        [left + (seat + 1) / (across + 1), (row + 0.7) / (math.ceil(room / across) + 0.4)]
    )


def _swapped_one(lane: Lane) -> bool:
    return len(lane.run.memory.left) == 1


def _last_swap(lane: Lane) -> str:
    run, names = lane.run, lane.patterns.names
    if not _swapped_one(lane):
        return "\n "
    entered, left = names[run.memory.seen[-1]], names[run.memory.left[0]]
    reason = run.setup.rehearsal.reason_for_leaving()
    return f"\n“{entered}” entered, and “{left}” left because {reason}"
