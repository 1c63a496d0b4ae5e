"""Pieces that several views share, so that they look and read alike."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from forgetlab_engine.arrays import Floats, Indices, Mask, spread_sample
from forgetlab_engine.charts.chart import Axis, Image, Layer, Marker, Panel, Points, Rule, Span
from forgetlab_engine.playback.blocks import Block
from forgetlab_engine.playback.playback import Playback
from forgetlab_engine.playback.time_axis import round_spacing
from forgetlab_engine.playback.watched_run import Lane
from forgetlab_engine.wording import capitalised


def time_axis(playback: Playback) -> Axis:
    units = dict.fromkeys(f"{slot.phase.unit}s" for slot in playback.axis.drawn if slot.phase)
    label = f"{' or '.join(units)} into each phase".capitalize()
    return Axis(label, (0, playback.axis.length), playback.axis.ticks)


def phase_spans(playback: Playback, *, named: bool = True) -> list[Span]:
    return [
        Span(slot.left, slot.right, slot.phase.title if named else "", number % 2 == 1)
        for number, slot in enumerate(playback.axis.drawn)
        if slot.phase
    ]


def setting_changes(playback: Playback) -> list[Layer]:
    return [
        Rule(slot.left, "muted", "Setting changed", vertical=True, style="dotted")
        for slot in playback.axis.slots
        if slot.phase is None
    ]


def column_places(playback: Playback, count: int) -> list[tuple[str, int, int]]:
    """Phase, step and patterns since, for the first columns of the history."""
    places = []
    for moment in playback.column_moments[:count]:
        slot = playback.axis.slot_shown_at(moment) or playback.axis.drawn[0]
        assert slot.phase
        ended = min(slot.stop, (slot.phase.most_steps, 0))
        position = moment[1:] if moment[1:] > (0, 0) or not moment.segment else ended
        places.append((slot.phase.name, *position))
    return places


def sharing_axes(panels: Sequence[Panel], columns: int) -> list[Panel]:
    """Label only the outer axes of a grid, where the inner ones would repeat them."""

    def unless_like(axis: Axis, others: Sequence[Axis]) -> Axis:
        return Axis("", axis.limits, ()) if axis in others else axis

    return [
        replace(
            panel,
            x=unless_like(panel.x, [below.x for below in panels[n + columns : n + columns + 1]]),
            y=unless_like(panel.y, [panels[n - 1].y] if n % columns else []),
        )
        for n, panel in enumerate(panels)
    ]


def block_axis(blocks: Sequence[Block]) -> Axis:
    ticks = tuple(((block.top + block.bottom) / 2, block.name) for block in blocks)
    return Axis("Items", (1, 0), ticks)


def selection_rule(lane: Lane, item: int | None) -> list[Layer]:
    return [
        Rule(float(centre), "selected", lane.patterns.names[item], style="dotted")
        for block in lane.blocks
        if item is not None
        for centre in block.centres()[lane.followed[block.rows] == item]
    ]


def unit_axis(label: str, units: int) -> Axis:
    """Units numbered from 1."""
    spacing = round_spacing(units, 8 if units < 10 else 4)
    # A long number at the very end would hang off the plot.
    last = units if units < 100 else int(0.93 * units)
    ticks = tuple((unit, f"{unit:,}") for unit in range(spacing, last + 1, spacing))
    return Axis(label, (0.5, units + 0.5), ticks)


def thinned(rows: Floats, most: int = 250) -> Floats:
    """No more columns than there are pixels to show."""
    return rows[:, spread_sample(rows.shape[1], most)]


def item_points(
    lane: Lane, items: Indices, x: Floats, y: Floats, correct: Mask | None = None
) -> list[Layer]:
    """Items in their blocks' colours, hollow where not `correct`."""
    size = 1.5 if len(lane.followed) < 50 else 1.0 if len(lane.followed) < 400 else 0.6
    filled = np.ones(len(items), bool) if correct is None else correct
    layers: list[Layer] = []
    for block in lane.blocks:
        inside = np.isin(items, block.members)
        marker: Marker = "diamond" if block.name == "irregular" else "circle"
        scale = size * (1.35 if marker == "diamond" else 1)
        for hollow, shown in (False, inside & filled), (True, inside & ~filled):
            label = "" if hollow else capitalised(block.name)
            layers.append(
                Points(
                    x[shown], y[shown], block.role, label, marker, scale, hollow, items=items[shown]
                )
            )
    if correct is not None:
        layers.append(Points(x[:0], y[:0], "muted", "Wrong", hollow=True))
    return layers


def ring(lane: Lane, items: Indices, x: Floats, y: Floats, selected: int | None) -> list[Layer]:
    if selected is None:
        return []
    at = items == selected
    return [Points(x[at], y[at], "selected", lane.patterns.names[selected], size=2.4, hollow=True)]


def block_images(lane: Lane, activations: Floats, across: Axis) -> list[Layer]:
    """A row for each of the lane's followed items."""
    shown = thinned(activations)
    return [
        Image(
            shown[block.rows],
            across.limits,
            (block.top, block.bottom),
            "activation",
            label="Activation",
            items=lane.followed[block.rows, None],
        )
        for block in lane.blocks
    ]


def with_activation_notes(caption: str, lanes: Sequence[Lane]) -> str:
    """The caption, and how each model's activations were brought to between 0 and 1."""
    notes = dict.fromkeys(lane.run.model.activation_note for lane in lanes)
    return " ".join([caption, *filter(None, notes)])
