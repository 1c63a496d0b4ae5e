"""The kinds of figure that show means with their intervals."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from itertools import cycle

import numpy as np

from forgetlab_engine.charts.axes import value_axis
from forgetlab_engine.charts.chart import (
    Band,
    Chart,
    Layer,
    Line,
    Marker,
    Panel,
    Points,
    Rule,
    Table,
    empty_chart,
    grid_columns,
)
from forgetlab_engine.experiment.figure_choice import FigureChoice
from forgetlab_engine.measures.measure import Measure
from forgetlab_engine.results.count_notes import with_notes
from forgetlab_engine.results.estimate_panels import (
    MEAN_KEY,
    Group,
    Plot,
    Series,
    along_setting,
    over_measures,
    points_each,
    side_by_side,
    spread_along,
)
from forgetlab_engine.results.heat_maps import heat_maps
from forgetlab_engine.study.cells import Cell, cell_of, describe_shortfalls, difference_cell
from forgetlab_engine.study.entries import Entry, describe_runs
from forgetlab_engine.study.statistics import median_estimate

_WITH_RUNS = "Large points are {}s, with 95% intervals, and small ones single runs"
_HOW_TO_READ = {
    "spread": "Each thin line joins the means of one series, and the thick line is their mean.",
    "profile": "Points are means, with 95% intervals.",
    "relation": "Each point is a mean, with the 95% interval of the measure on the y axis.",
    "heatmap": "Each cell is a {}.",
}
_MARKERS: tuple[Marker, ...] = ("circle", "square", "triangle", "diamond")


def estimates_chart(
    figure: FigureChoice,
    measures: Sequence[Measure],
    parts: Mapping[str, Sequence[Group]],
    baselines: dict[Entry, Entry],
    table: Callable[[], Table],
) -> Chart:
    """`parts` has the groups of each panel, by its title.

    With `baselines` for the entries, it shows paired differences."""

    def cell(entry: Entry, measure: Measure) -> Cell:
        found = _cell(entry, baselines.get(entry), measure.name, figure.statistic)
        return found if figure.published else found._replace(published=math.nan)

    def series_of(groups: Sequence[Group], measure: Measure) -> list[Series]:
        return [Series(*one[:2], [cell(entry, measure) for entry in one.entries]) for one in groups]

    series = {
        title: {measure.name: series_of(groups, measure) for measure in measures}
        for title, groups in parts.items()
    }
    by_measure = [
        [cell for part in series.values() for one in part[measure.name] for cell in one.cells]
        for measure in measures
    ]
    cells = by_measure[-1]
    if not any(cell.estimate.n for its in by_measure for cell in its):
        return empty_chart("", measures[0].label, "No finished run has a value for this measure.")
    if figure.kind == "heatmap":
        panels = heat_maps(cells, measures[0], figure)
    else:
        rows = zip(*(_plots(figure, measures, part) for part in series.values()), strict=True)
        plots = [plot for row in rows for plot in row]
        panels = _panels(figure, plots, signed=bool(baselines))
        if figure.panels:
            panels = [replace(one, title=title) for one, title in zip(panels, cycle(parts))]
    most = points_each(len(cells))
    thinned = f" (the first {most:,})" * any(len(cell.runs) > most for cell in cells)
    runs = describe_runs(cell.estimate.n for cell in cells)
    caption = [
        *(
            measure.definition
            for measure in (measures[:1] if figure.kind == "profile" else measures)
        ),
        *["Each run is compared with the baseline's run of the same number."] * bool(baselines),
        _HOW_TO_READ.get(figure.kind, f"{_WITH_RUNS}{thinned}.").format(figure.statistic),
        *["A level line and its band stand for a condition that was not swept."]
        * (figure.kind == "lines" and any(cell.entry.is_flat(figure.across) for cell in cells)),
        f"Each {figure.statistic} is of {runs}.",
        *describe_shortfalls(cells),
    ]
    if figure.statistic == "median":
        panels = [replace(one, layers=[*map(_as_median, one.layers)]) for one in panels]
    columns = grid_columns(len(parts) if figure.panels else len(panels), 3)
    return Chart(
        "", measures[0].label, " ".join(caption), panels, table, columns, basis=f"{runs} each"
    )


def _cell(entry: Entry, baseline: Entry | None, name: str, statistic: str) -> Cell:
    cell = difference_cell(entry, baseline, name) if baseline else cell_of(entry, name)
    if statistic == "mean":
        return cell
    return cell._replace(estimate=median_estimate(cell.values), median=math.nan)


def _as_median(layer: Layer) -> Layer:
    return replace(MEAN_KEY, label="Median and 95% interval") if layer is MEAN_KEY else layer


def medians_table(
    entries: Sequence[Entry], names: Sequence[str], baselines: dict[Entry, Entry]
) -> Table:
    keys = list(dict.fromkeys(key for entry in entries for key in entry.swept))
    rows = [
        (
            one.variant.condition,
            *map(one.swept.get, keys),
            name,
            *_cell(one, baselines.get(one), name, "median").estimate,
        )
        for name in names
        for one in entries
    ]
    return Table(("condition", *keys, "measure", "median", "ci_low", "ci_high", "n"), rows)


def _plots(
    figure: FigureChoice, measures: Sequence[Measure], series: dict[str, list[Series]]
) -> list[tuple[Measure, Plot]]:
    first = series[measures[0].name]
    if figure.kind == "relation":
        return [(measures[1], _relation(measures[0], first, series[measures[1].name]))]
    if figure.kind == "spread":
        return [(measures[0], spread_along(first, figure.across, figure.series_label))]
    if figure.kind == "grouped" and len(figure.measures) == 1 and not figure.across:
        return [(measures[0], side_by_side([cell for one in first for cell in one.cells]))]
    if figure.kind in ("grouped", "profile"):
        joined = figure.kind == "profile"
        by_measure = [
            one._replace(cells=[by_group[number].cells[0] for by_group in series.values()])
            for number, one in enumerate(first)
        ]
        names = [str(n) if joined else measure.label for n, measure in enumerate(measures, 1)]
        return [(measures[0], over_measures(by_measure, names, joined=joined))]
    theories = {
        measure.predicts: [one._replace(label=measure.label) for one in series[measure.name]]
        for measure in measures
        if measure.predicts in series
    }
    return [
        (
            measure,
            along_setting(series[measure.name], figure.across, theories.get(measure.name, ())),
        )
        for measure in measures
        if measure.predicts not in series
    ]


def _relation(across: Measure, xs: Sequence[Series], ys: Sequence[Series]) -> Plot:
    points = []
    for number, (on_x, (label, color, cells)) in enumerate(zip(xs, ys, strict=True)):
        x = np.array([cell.estimate.mean for cell in on_x.cells])
        mean, low, high, _ = np.array([cell.estimate for cell in cells], float).T
        marker = _MARKERS[number % len(_MARKERS)]
        points.append(Points(x, mean, color, label, marker, size=1.4, low=low, high=high))
    return Plot(
        value_axis(across.label, [one.x for one in points], across.is_percentage), [*points]
    )


def _panels(
    figure: FigureChoice, plots: Sequence[tuple[Measure, Plot]], *, signed: bool
) -> list[Panel]:
    reach = [[np.array([figure.reference], float), *_heights(plot)] for _, plot in plots]
    is_one_scale = len({measure.scale for measure, _ in plots}) == 1
    reach = [
        [
            values
            for (other, _), own in zip(plots, reach, strict=True)
            if is_one_scale or other == measure
            for values in own
        ]
        for measure, _ in plots
    ]
    panels = []
    for (measure, (x, layers, _)), drawn in zip(plots, reach, strict=True):
        label = figure.y_label or measure.label
        y = value_axis(label, drawn, measure.is_percentage)
        if not signed and measure.cap is not None and measure.cap <= y.limits[1]:
            layers = [
                Rule(measure.cap, "muted", f"Cap ({measure.cap:,g})", style="dotted"),
                *layers,
            ]
        title = measure.label if plots[1:] and figure.y_label else ""
        panels.append(Panel(title, replace(x, label=figure.x_label or x.label), y, layers))
    return with_notes(panels, [plot.notes for _, plot in plots]) if figure.counts else panels


def _heights(plot: Plot) -> list[np.ndarray]:
    drawn = [layer.y for layer in plot.layers if isinstance(layer, Line | Points)]
    points = (layer for layer in plot.layers if isinstance(layer, Points | Band))
    return drawn + [ends for one in points for ends in (one.low, one.high) if ends is not None]
