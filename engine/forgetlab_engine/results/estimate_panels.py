"""Means with intervals, laid out by condition, along a setting, or over several measures."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np

from forgetlab_engine.arrays import Floats
from forgetlab_engine.charts.chart import Axis, Band, Layer, Line, Points
from forgetlab_engine.experiment.published import paper_named
from forgetlab_engine.experiment.variants import describe_value, label_of
from forgetlab_engine.results.count_notes import NoteRow
from forgetlab_engine.study.cells import Cell
from forgetlab_engine.study.entries import Entry

_MOST_POINTS = 3000
_MOST_POINTS_EACH = 200
_GOLDEN = (math.sqrt(5) - 1) / 2
MEAN_KEY = Points(np.empty(0), np.empty(0), "muted", "Mean and 95% interval", size=1.3)
_POINT_KEY = (
    MEAN_KEY,
    Points(np.empty(0), np.empty(0), "muted", "One run", size=0.55, opacity=0.4),
)


class Series(NamedTuple):
    """Cells that share a colour and a name in the legend."""

    label: str
    color: str
    cells: list[Cell]


class Plot(NamedTuple):
    """A panel but for its y axis. `notes` say where each cell's counts belong."""

    x: Axis
    layers: list[Layer]
    notes: Sequence[NoteRow] = ()


def side_by_side(cells: Sequence[Cell]) -> Plot:
    """A place for each variant. Overlaid studies share the places, and have a colour each."""
    studies = list(dict.fromkeys(cell.entry.study_label for cell in cells))
    groups: dict[tuple[str, str], list[Cell]] = {}
    for cell in cells:
        title = cell.entry._replace(study_label="").title
        groups.setdefault((cell.entry.variant.condition, title), []).append(cell)
    layers: list[Layer] = []
    rows = [NoteRow(f"condition{n}" if studies[1:] else "ink", []) for n in range(len(studies))]
    for place, group in enumerate(groups.values()):
        pitch = min(0.8 / len(group), 0.36)
        for number, cell in enumerate(group):
            at, study = place + (number - (len(group) - 1) / 2) * pitch, cell.entry.study_label
            row = rows[studies.index(study)]
            row.cells.append((place, cell))
            # With a place to itself, a variant spreads its runs, mean and published value over it.
            color, spread = (row.color, 0) if studies[1:] else (cell.entry.color, 1)
            layers += [
                _runs(cell, at - 0.19 * spread, 0.65 * pitch, len(cells), color),
                replace(_means([cell], [at + 0.04 * spread], color), label=study),
                *_medians([cell], [at + 0.04 * spread], color),
                *_published([cell], [at + 0.22 * spread]),
            ]
    ticks = tuple((float(place), title) for place, (_, title) in enumerate(groups))
    return Plot(Axis("", (-0.6, len(groups) - 0.4), ticks), [*_POINT_KEY, *layers], rows)


def along_setting(series: Sequence[Series], key: str, theory: Sequence[Series] = ()) -> Plot:
    """A line for each series, and a dashed one for each in `theory`."""
    x, placed, gap = _placed(series, key)
    sloped = [n for n, one in enumerate(series) if not one.cells[0].entry.is_flat(key)]
    pitch, among = min(0.45 / len(sloped), 0.16) * gap, sum(len(one.cells) for one in series)
    behind: list[Layer] = []
    before: list[Layer] = []
    published: dict[tuple[tuple[float, float], ...], tuple[list[Cell], list[float]]] = {}
    for number, ((label, color, _), row) in enumerate(zip(series, placed, strict=True)):
        cells, shift = [cell for _, cell in row], 0.0
        if number in sloped:
            shift = (sloped.index(number) - (len(sloped) - 1) / 2) * pitch
            at = [place + shift for place, _ in row]
            means = replace(_means(cells, at, color), size=1.0)
            behind += [_runs(cell, to + shift, 0.8 * pitch, among, color) for to, cell in row]
            before += [Line(means.x, means.y, color, label, width=1.3), means]
            before += _medians(cells, at, color)
        else:
            ends = np.array(x.limits)
            mean, low, high = (np.full(2, value) for value in cells[0].estimate[:3])
            behind.insert(0, Band(ends, low, high, color))
            before.append(Line(ends, mean, color, label, width=1.3))
            if not math.isnan(theirs := cells[0].published):
                before.append(
                    Line(ends, np.full(2, theirs), color, f"{label}, published", "dashed")
                )
            continue
        known = [(place, cell) for place, cell in row if not math.isnan(cell.published)]
        # Published values sit on their own series, and midway if several share them.
        points = tuple((place, cell.published) for place, cell in known)
        published.setdefault(points, ([cell for _, cell in known], []))[1].append(shift)
    for one, row in zip(theory, _placed(theory, key)[1] if theory else (), strict=True):
        xs, ys = np.array([(place, cell.estimate.mean) for place, cell in row]).T
        behind.append(Line(xs, ys, "published", one.label, "dashed"))
    for points, (cells, shifts) in published.items():
        before += _published(cells, [place + fmean(shifts) for place, _ in points], joined=True)
    colors = [one.color if series[1:] else "ink" for one in series]
    return Plot(x, [*behind, *before], list(map(NoteRow, colors, placed)))


def spread_along(series: Sequence[Series], key: str, label: str) -> Plot:
    """A thin line for each series, and a thick one for their mean."""
    x, placed, _ = _placed(series, key)
    layers: list[Layer] = []
    at_place: dict[float, list[Cell]] = {}
    for row in placed:
        xs, ys = np.array([(place, cell.estimate.mean) for place, cell in row]).T
        layers.append(Line(xs, ys, "muted", label, width=0.6, opacity=0.6))
        for place, cell in (pair for pair in row if pair[1].estimate.n):
            at_place.setdefault(place, []).append(cell)
    places = sorted(at_place)
    means = [fmean(cell.estimate.mean for cell in at_place[place]) for place in places]
    layers.append(Line(np.array(places), np.array(means), "condition0", "Their mean", width=1.8))
    return Plot(x, layers + _published([at_place[at][0] for at in places], places, joined=True))


def over_measures(series: Sequence[Series], names: Sequence[str], *, joined: bool) -> Plot:
    """Each series has a cell for each measure that `names` labels."""
    steps = np.arange(len(names), dtype=float)
    pitch = 0 if joined else min(0.7 / len(series), 0.25)
    layers: list[Layer] = []
    failures = []
    for number, (label, color, cells) in enumerate(series):
        at = (steps + (number - (len(series) - 1) / 2) * pitch).tolist()
        means = _means(cells, at, color)
        if joined:
            layers += [Line(means.x, means.y, color, label), replace(means, size=0.8)]
        else:
            placed = zip(cells, at, strict=True)
            layers += [
                _runs(cell, place, 0.6 * pitch, len(series), color) for cell, place in placed
            ]
            layers.append(replace(means, label=label))
        layers += _published(cells, at, joined=joined)
        failures.append(NoteRow(color, [((len(names) - 1) / 2, cells[-1])]))
    ticks = tuple(zip(steps.tolist(), names, strict=True))
    return Plot(Axis("", (-0.5, len(names) - 0.5), ticks), layers, failures)


def _placed(
    series: Sequence[Series], key: str
) -> tuple[Axis, list[list[tuple[float, Cell]]], float]:
    """The axis for a setting, each series' cells in order along it, and the usual gap.

    A condition that does not sweep the setting stands at every place.
    """
    entries = [c.entry for one in series for c in one.cells if not c.entry.is_flat(key)]
    values = in_order(entry.value(key) for entry in entries)
    label = label_of(entries[0].variant.setup, key)
    steps = np.arange(len(values), dtype=float)
    if all(map(_is_number, values)):
        steps = np.array(values, float)
        if len(values) > 2 and 0 < 20 * values[0] <= values[-1] and _is_closer_to_log(steps):
            label, steps = f"{label} (logarithmic)", np.log(steps)
    place_of = dict(zip(values, steps.tolist(), strict=True))
    gap = float(np.median(np.diff(steps))) if len(steps) > 1 else 1.0
    ticks = tuple((place, _tick(value)) for value, place in place_of.items())
    placed = [
        sorted(
            (
                (place_of[value], cell)
                for cell in one.cells
                for value in (values if cell.entry.is_flat(key) else [cell.entry.value(key)])
            ),
            key=lambda pair: pair[0],
        )
        for one in series
    ]
    return Axis(label, (steps[0] - 0.45 * gap, steps[-1] + 0.45 * gap), ticks), placed, gap


def in_order(taken: Iterable[Any]) -> list[Any]:
    values = list(dict.fromkeys(taken))
    return sorted(values) if all(map(_is_number, values)) else values


def _tick(value: Any) -> str:
    return " + ".join(map(describe_value, value if isinstance(value, tuple) else [value]))


def _is_closer_to_log(steps: Floats) -> bool:
    def unevenness(places: Floats) -> float:
        return float(np.diff(places).std() / np.diff(places).mean())

    return unevenness(np.log(steps)) < unevenness(steps)


def _is_number(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def _runs(cell: Cell, place: float, width: float, among: int, color: str) -> Points:
    """The first runs are a fair sample, and stay where they are while later ones come in."""
    runs = cell.runs[: points_each(among)]
    return Points(
        place + width * (runs * _GOLDEN % 1 - 0.5),
        cell.values[: len(runs)],
        color,
        size=0.55,
        opacity=0.4 if len(runs) <= 50 else 0.25,
        runs=runs,
        variant=cell.entry.number,
    )


def _means(cells: Sequence[Cell], places: Sequence[float], color: str) -> Points:
    mean, low, high, _ = np.array([cell.estimate for cell in cells], float).T
    return Points(np.array(places), mean, color, size=1.3, low=low, high=high)


def _medians(cells: Sequence[Cell], places: Sequence[float], color: str) -> list[Layer]:
    values = np.array([cell.median for cell in cells])
    if np.isnan(values).all():
        return []
    key = Points(np.empty(0), np.empty(0), "muted", "Median", "square", hollow=True)
    return [key, replace(key, x=np.array(places), y=values, color=color, label="")]


def _published(cells: Sequence[Cell], at: Sequence[float], *, joined: bool = False) -> list[Layer]:
    x, y = np.array(at), np.array([cell.published for cell in cells])
    if np.isnan(y).all():
        return []
    label = f"Published ({paper_named(cells[0].entry.study.experiment.paper).short})"
    line = [Line(x, y, "published", style="dashed", width=0.7)] * joined
    return [*line, Points(x, y, "published", label, "diamond", size=1.1, hollow=True)]


class Group(NamedTuple):
    """Variants that share a colour and a name in the legend."""

    label: str
    color: str
    entries: list[Entry]


def points_each(count: int) -> int:
    """How many single runs to draw of each of `count` variants."""
    return max(1, min(_MOST_POINTS_EACH, _MOST_POINTS // count))
