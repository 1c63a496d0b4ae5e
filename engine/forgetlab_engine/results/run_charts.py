"""Charts of single runs: one measure against another, and how long each run took."""

from collections.abc import Sequence

import numpy as np

from forgetlab_engine.charts.axes import value_axis
from forgetlab_engine.charts.chart import Axis, Chart, Line, Panel, Points, Table, empty_chart
from forgetlab_engine.measures.measure import Measure
from forgetlab_engine.results.estimate_panels import points_each
from forgetlab_engine.study.cells import cell_of, describe_shortfalls
from forgetlab_engine.study.entries import Entry
from forgetlab_engine.tables.study_tables import lead_cells
from forgetlab_engine.wording import uncapitalised


def scatter(entries: Sequence[Entry], x: Measure, y: Measure) -> Chart:
    most, runs, means = points_each(len(entries)), [], []
    cells = [cell_of(entry, y.name) for entry in entries]
    for entry, cell in zip(entries, cells, strict=True):
        values = np.array([entry.study.values(entry.place, x.name), cell.values])
        whole = ~np.isnan(values).any(axis=0)
        if whole.any():
            (xs, ys), numbers = values[:, whole][:, :most], cell.runs[whole][:most]
            runs.append(
                Points(
                    xs, ys, entry.color, size=0.6, opacity=0.45, runs=numbers, variant=entry.number
                )
            )
            mean_x, mean_y = values[:, whole].mean(axis=1, keepdims=True)
            means.append(Points(mean_x, mean_y, entry.color, entry.label, "square", size=1.4))
    if not runs:
        return empty_chart("", why="No finished run has both measures.")
    layers = [*runs, *means]
    panel = Panel(
        "",
        value_axis(x.label, [layer.x for layer in layers], x.is_percentage),
        value_axis(y.label, [layer.y for layer in layers], y.is_percentage),
        layers,
    )
    how = f"Each dot is one run (up to the first {most:,}), and each square the mean of all runs."
    return Chart(
        "",
        f"{y.label} against {uncapitalised(x.label)}",
        " ".join([how, *describe_shortfalls(cells)]),
        [panel],
        lambda: _run_by_run(entries, [x.name, y.name]),
    )


def survival(series: Sequence[tuple[str, str, Entry]], count: Measure) -> Chart:
    """For each label, colour and variant, the share of runs still training after each count."""
    lines, cells = [], [cell_of(entry, count.name) for _, _, entry in series]
    for (label, color, entry), cell in zip(series, cells, strict=True):
        of_variant, present = entry.study.measure(entry.place, count.name), ~np.isnan(cell.values)
        if of_variant is None or not present.any():
            continue
        cap = of_variant.cap or cell.values[present].max()
        # A run that was cut off had not got there, although its count stops at the cap.
        got_there = ~(entry.study.values(entry.place, of_variant.capped_by) > 0) | (
            cell.values < cap
        )
        steps, arrivals = np.unique(cell.values[present & got_there], return_counts=True)
        left = 1 - np.r_[0, arrivals.cumsum()] / present.sum()
        x = np.log1p(np.r_[0, steps.repeat(2), cap])
        lines.append(
            Line(x, left.repeat(2), color, f"{label} (median {of_variant.format(cell.median)})")
        )
    if not lines:
        return empty_chart("", why="No finished run has a value for this measure.")
    ticks = tuple((float(np.log1p(n)), f"{n:,}") for n in (0, *(10**power for power in range(8))))
    x_axis = Axis(
        f"{count.label} (logarithmic)", (0, max(1, *(line.x[-1] for line in lines))), ticks
    )
    how = "A line falls as runs reach the criterion, and ends at the share that hit the cap."
    return Chart(
        "",
        f"{count.label}: runs still to get there",
        " ".join([count.definition, how, *describe_shortfalls(cells)]),
        [Panel("", x_axis, Axis("Runs not yet there", (-0.02, 1.02), percent=True), lines)],
        lambda: _run_by_run([entry for _, _, entry in series], [count.name, count.capped_by]),
    )


def _run_by_run(entries: Sequence[Entry], measures: list[str]) -> Table:
    keys = list(dict.fromkeys(key for one in entries for key in one.study.experiment.varied_keys))
    names, several = list(filter(None, dict.fromkeys(measures))), bool(entries[0].study_label)
    rows = []
    for study, label, place, *_ in entries:
        lead = [*[label] * several, *lead_cells(study, place, keys)]
        columns = [study.runs(place), *(study.values(place, name) for name in names)]
        rows += [(*lead, *row) for row in zip(*(one.tolist() for one in columns), strict=True)]
    return Table((*["study"] * several, "condition", *keys, "run", *names), rows)
