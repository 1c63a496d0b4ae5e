"""Counts of the runs that fell short, written above a panel's data."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from forgetlab_engine.charts.axes import round_steps
from forgetlab_engine.charts.chart import Panel, Text, grid_columns
from forgetlab_engine.study.cells import Cell, unmet
from forgetlab_engine.study.entries import describe_runs
from forgetlab_engine.study.shortfalls import FINISHED

_MOST_NOTES_ACROSS = 14
_MOST_NOTE_LINES = 8
# As a share of the height that the data take.
_LINE_HEIGHT = 0.075
# As a share of a figure's width.
_LETTER_WIDTH = 0.012


class NoteRow(NamedTuple):
    """The cells of one series, each at its place on the x axis."""

    color: str
    cells: list[tuple[float, Cell]]


def with_notes(panels: Sequence[Panel], rows: Sequence[Sequence[NoteRow]]) -> list[Panel]:
    """Each panel with its counts above the data, unless an earlier panel shows the same."""
    lines = [
        _note_lines(panel, of_panel, grid_columns(len(panels), 3))
        for panel, of_panel in zip(panels, rows, strict=True)
    ]
    lines = [
        of_panel if of_panel not in lines[:number] else [] for number, of_panel in enumerate(lines)
    ]
    most = max(map(len, lines))
    return [_headed(panel, of_panel, most) for panel, of_panel in zip(panels, lines, strict=True)]


def _note_lines(panel: Panel, rows: Sequence[NoteRow], columns: int) -> list[list[Text]]:
    cells = [cell for row in rows for _, cell in row.cells]
    labels, left = unmet(cells), np.interp(0.01, (0, 1), panel.x.limits)
    if max((len(row.cells) for row in rows), default=0) > _MOST_NOTES_ACROSS:
        return []
    if len(labels) * (1 + len(rows)) > _MOST_NOTE_LINES:
        # The caption has the rest. A mean of survivors must never pass for one of all runs.
        labels = [label for label in labels if label == FINISHED]
    lines = []
    for label in labels:
        sizes = [cell.shortfalls[label].of for cell in cells if label in cell.shortfalls]
        out_of = f" (of {describe_runs(sizes)})" * (any(sizes) and label != FINISHED)
        lines.append([Text(float(left), 0, f"{label}{out_of}", "muted", (0, 0))])
        for color, placed in rows:
            texts = [Text(x, 0, cell.note(label), color, (0.5, 0)) for x, cell in placed]
            lines += _staggered(texts, _LETTER_WIDTH * columns * np.ptp(panel.x.limits))
    return lines


def _staggered(texts: Sequence[Text], letter: float) -> list[list[Text]]:
    """On as few lines as keep them apart."""

    def clear(left: Text, right: Text) -> bool:
        return right.x - left.x >= letter * (len(left.text) + len(right.text)) / 2

    lines: list[list[Text]] = []
    for text in (one for one in texts if one.text):
        if line := next((line for line in lines if clear(line[-1], text)), None):
            line.append(text)
        else:
            lines.append([text])
    return lines


def _headed(panel: Panel, lines: Sequence[Sequence[Text]], room: int) -> Panel:
    if not room:
        return panel
    low, high = panel.y.limits
    step = _LINE_HEIGHT * (1 + 0.04 * room) * (high - low)
    top = high + room * step
    texts = [replace(one, y=top - n * step) for n, line in enumerate(lines) for one in line]
    ticks = tuple(
        (tick, f"{100 * tick:g}%" if panel.y.percent else f"{tick:,g}")
        for tick in round_steps(low, high, 7)
    )
    y = replace(panel.y, limits=(low, top), ticks=ticks)
    return replace(panel, y=y, layers=[*panel.layers, *texts])
