"""Means over two swept settings, as a heat map for each condition."""

import math
from collections.abc import Iterable, Sequence
from itertools import groupby, product
from typing import Any

import numpy as np

from forgetlab_engine.charts.chart import Axis, Image, Layer, Panel, Points, Text, grid_columns
from forgetlab_engine.experiment.figure_choice import FigureChoice
from forgetlab_engine.experiment.variants import describe_value, label_of
from forgetlab_engine.measures.measure import Measure
from forgetlab_engine.results.estimate_panels import in_order
from forgetlab_engine.study.cells import Cell, unmet
from forgetlab_engine.study.entries import Entry
from forgetlab_engine.study.shortfalls import FINISHED

_MOST_NUMBERS_ACROSS = 14


def spans_two_settings(entries: Sequence[Entry]) -> bool:
    """Whether some of these sweep the same two settings, and the rest no others."""
    keys = {key for entry in entries for key in entry.swept}
    return len(keys) == 2 and any(len(entry.swept) == 2 for entry in entries)


def heat_maps(cells: Sequence[Cell], measure: Measure, figure: FigureChoice) -> list[Panel]:
    """A condition is level along a setting that it does not sweep."""
    widest = max((cell.entry for cell in cells), key=lambda entry: len(entry.swept))
    keys = sorted(widest.swept, key=lambda key: key != figure.across)
    label, signed = figure.y_label or measure.label, cells[0].baseline is not None
    points = [cell.entry.swept for cell in cells]
    across, up = (in_order(point[key] for point in points if key in point) for key in keys)
    x, y = (
        Axis(
            (key == keys[0] and figure.x_label) or label_of(widest.variant.setup, key),
            (-0.5, len(values) - 0.5),
            tuple((float(place), describe_value(value)) for place, value in enumerate(values)),
        )
        for key, values in zip(keys, (across, up), strict=True)
    )
    scale, unit = (100, " (%)") if measure.is_percentage else (1, "")
    means = [scale * cell.estimate.mean for cell in cells if cell.estimate.n] or [0.0]
    low, high = min(means), max(means)
    if signed:
        high = max(high, -low) or 1.0
        low = -high
    elif low == high:
        low, high = low - 0.5, high + 0.5
    series = [list(grid_cells) for _, grid_cells in groupby(cells, lambda cell: cell.entry.series)]
    numbered = max(len(across) * grid_columns(len(series), 3), len(up)) <= _MOST_NUMBERS_ACROSS
    panels = []
    for grid_cells in series:
        grid, marks = np.full((len(up), len(across)), np.nan), list[Layer]()
        placed = [(cell, at) for cell in grid_cells for at in _places(cell, keys, across, up)]
        for cell, (column, row) in placed:
            mean = grid[row, column] = scale * cell.estimate.mean
            depth = abs(mean) / high if signed else (mean - low) / (high - low)
            color = "paper" if depth > (0.7 if signed else 0.5) else "ink"
            text = _cell_text(cell, measure) if numbered else "×" * cell.falls_short(FINISHED)
            marks += [Text(column, row, text, color)] * bool(text)
        # These two maps run from the paper's colour towards the ink's in both themes, so that
        # the numbers on them can be read.
        colors = "signed" if signed else "activation"
        image = Image(grid, x.limits, y.limits, colors, (low, high), label + unit)
        panels.append(
            Panel(grid_cells[0].entry.label, x, y, [image, *marks, *_key(grid_cells, numbered)])
        )
    return panels


def _places(cell: Cell, keys: list[str], *axes: list[Any]) -> Iterable[tuple[int, ...]]:
    swept, pairs = cell.entry.swept, zip(keys, axes, strict=True)
    return product(*([on.index(swept[k])] if k in swept else range(len(on)) for k, on in pairs))


def _cell_text(cell: Cell, measure: Measure) -> str:
    star = "*" * any(label != FINISHED for label in unmet([cell]))
    published = "" if math.isnan(cell.published) else f"({measure.format(cell.published)})"
    mean = f"{measure.format(cell.estimate.mean)}{star}" if cell.estimate.n else ""
    return "\n".join(filter(None, [mean, published, cell.note(FINISHED)]))


def _key(cells: Sequence[Cell], numbered: bool) -> list[Points]:
    """Legend entries with no symbol, which explain the marks in the cells."""
    labels, has_published = unmet(cells), any(not math.isnan(cell.published) for cell in cells)
    failed = "“3 of 10”: the other runs failed" if numbered else "× Runs failed here"
    used = {
        "Published values are in brackets": numbered and has_published,
        "* Some runs hit a cap or never learned": numbered and set(labels) - {FINISHED},
        failed: FINISHED in labels,
    }
    return [Points(np.empty(0), np.empty(0), "paper", note) for note in used if used[note]]
