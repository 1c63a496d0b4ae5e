"""How much hidden codes share: pair by pair, and as sorted profiles."""

from itertools import product

import numpy as np

from forgetlab_engine.arrays import Floats, Indices, spread_sample
from forgetlab_engine.charts.chart import Axis, Bars, Chart, Image, Layer, Panel, Points, Table
from forgetlab_engine.measures.overlap import overlap_between
from forgetlab_engine.playback.scene import Scene
from forgetlab_engine.playback.watched_run import WatchedRun
from forgetlab_engine.views.parts import (
    block_axis,
    selection_rule,
    side_by_side,
    thinned,
    unit_axis,
    with_activation_notes,
)

_MOST_IN_MATRIX = 120
_CELLS = 240
_MOST_RANKS = 100


def overlap_matrix(scene: Scene) -> Chart:
    runs = scene.playback.runs
    matrices = [_matrix(watched) for watched in runs]
    top = float(max(0.1, np.ceil(10 * max(overlaps.max() for _, overlaps, _ in matrices)) / 10))
    panels = []
    for watched, (items, overlaps, cells) in zip(runs, matrices, strict=True):
        values = np.where((cells < 0) | (cells[:, None] < 0), np.nan, overlaps[cells][:, cells])
        picks = np.where(cells < 0, -1, items[cells])[:, None]
        image = Image(values, (0, 1), (0, 1), "overlap", (0, top), "Overlap", picks)
        down = block_axis(watched.blocks)
        across = Axis("Items", (0, 1), down.ticks)
        panels.append(
            Panel(watched.label, across, down, [image, *selection_rule(watched, scene.selected)])
        )

    def table() -> Table:
        rows = (
            (watched.condition, watched.patterns.names[item], watched.patterns.names[other], value)
            for watched, (items, overlaps, _) in zip(runs, matrices, strict=True)
            for (item, other), value in zip(product(items, items), overlaps.flat, strict=True)
        )
        return Table(("condition", "item", "other", "overlap"), rows)

    caption = with_activation_notes(
        "Each cell is the overlap of two items' hidden codes: the activity that they share, per "
        "unit. The stronger it is, the more learning one item disturbs the other. Of a "
        f"large list or group, {_MOST_IN_MATRIX} items are shown.",
        runs,
    )
    return side_by_side("overlap-matrix", "Overlap matrix", caption, panels, table)


def _matrix(watched: WatchedRun) -> tuple[Indices, Floats, Indices]:
    """The items shown, their overlaps, and which of them each cell along the axis is (-1: none)."""
    items: list[int] = []
    cells = np.full(_CELLS, -1)
    for block in watched.blocks:
        first, last = round(block.top * _CELLS), round(block.bottom * _CELLS)
        rows = block.rows[spread_sample(len(block.rows), min(_MOST_IN_MATRIX, last - first))]
        cells[first:last] = len(items) + np.arange(last - first) * len(rows) // max(last - first, 1)
        items += watched.followed[rows].tolist()
    codes = watched.run.codes(np.array(items))
    return np.array(items), overlap_between(codes, codes), cells


def activation_profiles(scene: Scene) -> Chart:
    runs = scene.playback.runs
    means = [_ranked(watched.run.codes(watched.taught_first)).mean(axis=0) for watched in runs]
    panels = []
    for watched, mean in zip(runs, means, strict=True):
        ranks = thinned(np.arange(1.0, len(mean) + 1)[None], _MOST_RANKS)[0]
        at, width = ranks.astype(int) - 1, 0.8 * len(mean) / len(ranks)
        layers: list[Layer] = [Bars(ranks, mean[at], "old", "Mean of the first items", width)]
        if scene.selected is not None:
            profile = _ranked(watched.run.codes(np.array([scene.selected])))[0]
            layers.append(
                Points(ranks, profile[at], "selected", watched.patterns.names[scene.selected])
            )
        units = watched.run.model.code_units.capitalize()
        across = unit_axis(f"{units} units, most active first", len(mean))
        panels.append(Panel(watched.label, across, Axis("Activation", (0, 1.04)), layers))
    rows = [
        (watched.condition, rank, activation)
        for watched, mean in zip(runs, means, strict=True)
        for rank, activation in enumerate(mean.tolist(), 1)
    ]
    caption = with_activation_notes(
        "Each item's hidden activations in falling order, as a mean over the items taught first. "
        "A steep profile means that few units carry an item, which leaves less to overlap.",
        runs,
    )
    table = Table(("condition", "rank", "activation"), rows)
    return side_by_side("profiles", "Activation profiles", caption, panels, table)


def _ranked(codes: Floats) -> Floats:
    return np.sort(codes, axis=1)[:, ::-1]
