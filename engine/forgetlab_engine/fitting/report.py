"""A fit in words, as tables and as a figure."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from forgetlab_engine.charts.axes import value_axis
from forgetlab_engine.charts.chart import (
    Band,
    Chart,
    Layer,
    Line,
    Panel,
    Points,
    Table,
    grid_columns,
)
from forgetlab_engine.disk import check_writable_folder, reporting
from forgetlab_engine.experiment.files import save_experiment
from forgetlab_engine.fitting.data import answers_to
from forgetlab_engine.fitting.search import Fit, Fitted
from forgetlab_engine.measures.measure import Measure
from forgetlab_engine.measures.scoring import CURVE_LABELS
from forgetlab_engine.storage.ownership import is_our_result, not_ours, refuse_if_read
from forgetlab_engine.study.statistics import estimate
from forgetlab_engine.tables.summary import describe_failures
from forgetlab_engine.tables.writing import write_csv
from forgetlab_engine.wording import capitalised, counted, plural

_FILES = "fit.csv", "fit-points.csv", "fit.toml", "fit.png", "fit.pdf"


def _note(one: Fitted) -> str:
    if one.is_untold:
        return "The data cannot tell this value."
    return "It sits on a bound of its range." if one.is_at_bound else ""


def describe_fit(fit: Fit) -> str:
    lines = [
        f"{one.free.label}: {one.value:.4g} (95% interval {one.low:.3g} to {one.high:.3g}). "
        f"{_note(one)}".strip()
        for one in fit.settings
    ]
    runs, points = counted(fit.experiment.runs, "run"), len(fit.experiment.figures[0].points)
    lines.append(
        f"The summed squared error over {points:,} points is {fit.fresh_error:.3g} on {runs} from "
        f"a fresh seed, and {fit.error:.3g} on those that the {fit.trials} trials shared."
    )
    return "\n".join(lines + [describe_failures(fit.fresh)] * bool(fit.fresh.failures))


def fit_table(fit: Fit) -> Table:
    rows = [
        (one.free.key, one.value, one.low, one.high, _note(one), fit.error, fit.fresh_error)
        for one in fit.settings
    ]
    return Table(("setting", "value", "ci_low", "ci_high", "note", "sse", "sse_fresh"), rows)


def fit_chart(fit: Fit) -> Chart:
    """A panel for each condition and phase of the data, with the fresh runs."""
    experiment, figure = fit.experiment, fit.experiment.figures[0]
    is_share = figure.quantity == "accuracy" and not any(point.measure for point in figure.points)
    scale = Measure("", "", "", "proportion" if is_share else "amount")
    model = np.array([estimate(runs, scale)[:3] for runs in answers_to(fit.fresh, figure).T])
    x, y, bar = np.array([(one.x, one.y, one.error or np.nan) for one in figure.points]).T
    plan = experiment.variants[0].setup.sample_plan()
    phases, tracks = {one.name: one for one in plan.phases}, {one.name: one for one in plan.tracks}
    groups: dict[tuple[str, str], dict[str, list[int]]] = {}
    for number in np.argsort(x, kind="stable"):
        point = figure.points[number]
        groups.setdefault((point.condition, point.phase), {}).setdefault(point.track, []).append(
            number
        )
    up = CURVE_LABELS[figure.quantity] if figure.curve_points else "Value"
    labels, panels = {one.condition: one.label for one in experiment.variants}, []
    for (condition, name), series in groups.items():
        layers: list[Layer] = []
        for track, at in series.items():
            color, label = (
                (tracks[track].role, tracks[track].label) if track in tracks else ("old", "")
            )
            layers += [
                Band(x[at], model[at, 1], model[at, 2], color),
                Line(x[at], model[at, 0], color, f"Model: {label}" if label else "Model"),
                Points(
                    x[at],
                    y[at],
                    color,
                    f"Data: {label}" if label else "Data",
                    "diamond",
                    hollow=True,
                    low=(y - bar)[at],
                    high=(y + bar)[at],
                ),
            ]
        phase = phases.get(name)
        across = f"{capitalised(plural(phase.unit))} of “{phase.title}”" if phase else "Step"
        axes = value_axis(across, [x], False), value_axis(up, [y, y + bar, model.ravel()], is_share)
        panels.append(Panel(labels.get(condition, ""), *axes, layers))
    rows = [
        (one.condition, one.phase, one.track, one.measure, one.x, one.y, *found)
        for one, found in zip(figure.points, model.tolist(), strict=True)
    ]
    table = Table(
        ("condition", "phase", "track", "measure", "x", "y", "model", "ci_low", "ci_high"), rows
    )
    caption = "Lines and bands are means and 95% intervals of runs from a seed that was not fitted."
    return Chart(
        "fit",
        "The fitted model and the data",
        caption,
        panels,
        lambda: table,
        grid_columns(len(panels), 3),
    )


def check_fit_folder(folder: Path, reads: Sequence[Path]) -> None:
    """Only an earlier fit's files are replaced."""
    check_writable_folder(folder)
    for path in (folder / name for name in _FILES):
        refuse_if_read(path, reads, "Choose another folder.")
        if path.exists() and not is_our_result(folder / _FILES[0]):
            raise not_ours(path, "choose another folder")


def write_fit(fit: Fit, folder: Path, reads: Sequence[Path] = ()) -> None:
    from forgetlab_engine.charts.figures import save_figures

    check_fit_folder(folder, reads)
    with reporting("write to", folder):
        folder.mkdir(parents=True, exist_ok=True)
    values, points, experiment, *figures = (folder / name for name in _FILES)
    write_csv(fit_table(fit), values)
    write_csv((chart := fit_chart(fit)).table(), points)
    save_experiment(fit.experiment, experiment)
    save_figures(chart, figures)
