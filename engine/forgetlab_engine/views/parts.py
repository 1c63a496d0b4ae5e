"""Pieces that several views share, so that they look and read alike."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import chain

import numpy as np

from forgetlab_engine.arrays import Floats, Indices, Mask, spread_sample
from forgetlab_engine.charts.axes import MOST_PHASES_MARKED, round_steps
from forgetlab_engine.charts.chart import (
    Axis,
    Chart,
    Image,
    Layer,
    Marker,
    Panel,
    Points,
    Rule,
    Span,
    Table,
    grid_columns,
)
from forgetlab_engine.playback.blocks import ItemBlock
from forgetlab_engine.playback.playback import Playback
from forgetlab_engine.playback.time_axis import Stretch
from forgetlab_engine.playback.watched_run import WatchedRun
from forgetlab_engine.wording import capitalised

_MOST_ROWS_NAMED = 16


def time_axis(playback: Playback) -> Axis:
    drawn = playback.axis.drawn
    units = dict.fromkeys(f"{one.phase.unit}s" for one in drawn if one.phase)
    label = " or ".join(units).capitalize() + " into each phase" * (len(drawn) > 1)
    ticks = playback.axis.ticks if len(drawn) <= MOST_PHASES_MARKED else ()
    return Axis(label, (0, playback.axis.length), ticks)


def phase_spans(playback: Playback, *, named: bool = True, plain: bool = False) -> list[Span]:
    """Unless they are `plain`, their titles say where steps are spaced logarithmically."""
    drawn = playback.axis.drawn
    if len(drawn) > MOST_PHASES_MARKED:
        return [Span(0, playback.axis.length, f"{len(drawn):,} phases" * named, False)]
    return [
        Span(
            stretch.left,
            stretch.right,
            (stretch.phase.title + " (log scale)" * (not plain and _is_log(stretch))) * named,
            number % 2 == 1,
        )
        for number, stretch in enumerate(drawn)
        if stretch.phase
    ]


def _is_log(stretch: Stretch) -> bool:
    return not stretch.scale.even and stretch.scale.most > 1


def setting_changes(playback: Playback) -> list[Layer]:
    return [
        Rule(stretch.left, "muted", "Setting changed", vertical=True, style="dotted")
        for stretch in playback.axis.stretches
        if stretch.phase is None
    ]


def column_places(playback: Playback, count: int) -> list[tuple[str, int, int]]:
    """Phase, step and patterns since, for the first columns of the history."""
    places = []
    for moment in playback.column_moments[:count]:
        stretch = playback.axis.stretch_shown_at(moment) or playback.axis.drawn[0]
        assert stretch.phase
        ended = min(stretch.stop, (stretch.scale.most, 0))
        position = moment[1:] if moment[1:] > (0, 0) or not moment.segment else ended
        places.append((stretch.phase.name, *position))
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


def block_axis(blocks: Sequence[ItemBlock]) -> Axis:
    """Each row has its item's name if they are few, and otherwise each block has its own."""
    if sum(len(block.rows) for block in blocks) <= _MOST_ROWS_NAMED and blocks[0].names:
        named = (zip(block.centres().tolist(), block.names, strict=True) for block in blocks)
        return Axis("", (1, 0), tuple(chain.from_iterable(named)))
    ticks = tuple(((block.top + block.bottom) / 2, block.name) for block in blocks)
    return Axis("Items", (1, 0), ticks)


def selection_rule(watched: WatchedRun, item: int | None) -> list[Layer]:
    return [
        Rule(float(centre), "selected", watched.patterns.names[item], style="dotted")
        for block in watched.blocks
        if item is not None
        for centre in block.centres()[watched.followed[block.rows] == item]
    ]


def unit_axis(label: str, units: int) -> Axis:
    """Units numbered from 1."""
    spacing = max(1, int(round_steps(0, units, 8 if units < 10 else 4)[1]))
    # A long number at the very end would hang off the plot.
    last = units if units < 100 else int(0.93 * units)
    ticks = tuple((unit, f"{unit:,}") for unit in range(spacing, last + 1, spacing))
    return Axis(label, (0.5, units + 0.5), ticks)


def thinned(rows: Floats, most: int = 250) -> Floats:
    """No more columns than there are pixels to show."""
    return rows[:, spread_sample(rows.shape[1], most)]


def item_points(
    watched: WatchedRun, items: Indices, x: Floats, y: Floats, correct: Mask | None = None
) -> list[Layer]:
    """Items in their blocks' colours, hollow where not `correct`."""
    size = 1.5 if len(watched.followed) < 50 else 1.0 if len(watched.followed) < 400 else 0.6
    filled = np.ones(len(items), bool) if correct is None else correct
    layers: list[Layer] = []
    for block in watched.blocks:
        inside = np.isin(items, block.members)
        marker: Marker = "diamond" if watched.patterns.exceptions[block.members].all() else "circle"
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


def ring(
    watched: WatchedRun, items: Indices, x: Floats, y: Floats, selected: int | None
) -> list[Layer]:
    if selected is None:
        return []
    at = items == selected
    return [
        Points(x[at], y[at], "selected", watched.patterns.names[selected], size=2.4, hollow=True)
    ]


def block_images(watched: WatchedRun, activations: Floats, across: Axis) -> list[Layer]:
    """A row for each of the run's followed items."""
    shown = thinned(activations)
    return [
        Image(
            shown[block.rows],
            across.limits,
            (block.top, block.bottom),
            "activation",
            label="Activation",
            items=watched.followed[block.rows, None],
        )
        for block in watched.blocks
    ]


def with_activation_notes(caption: str, runs: Sequence[WatchedRun]) -> str:
    """The caption, and how each model's activations were brought to between 0 and 1."""
    notes = dict.fromkeys(watched.run.model.activation_note for watched in runs)
    return " ".join([caption, *filter(None, notes)])


def side_by_side(
    name: str, title: str, caption: str, panels: Sequence[Panel], table: Table | Callable[[], Table]
) -> Chart:
    """A panel for each condition."""
    columns, numbers = grid_columns(len(panels), 3), table if callable(table) else lambda: table
    return Chart(name, title, caption, sharing_axes(panels, columns), numbers, columns)
