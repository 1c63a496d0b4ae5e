"""Curves over the whole run, with its phases shaded and named."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from forgetlab_engine.arrays import Floats
from forgetlab_engine.charts.chart import Axis, Band, Chart, Layer, Line, Panel, Table, grid_columns
from forgetlab_engine.measures.overlap import OVERLAP, SIMILARITY
from forgetlab_engine.measures.scoring import CURVE_KINDS, CURVE_LABELS
from forgetlab_engine.playback.playback import Playback
from forgetlab_engine.playback.scene import Scene
from forgetlab_engine.playback.watched_run import WatchedRun
from forgetlab_engine.protocols import Phase, Track
from forgetlab_engine.views.parts import (
    column_places,
    phase_spans,
    setting_changes,
    sharing_axes,
    time_axis,
)
from forgetlab_engine.wording import counted

ERROR_AXIS = Axis("Largest error", (-0.05, 1.05), ((0, "0"), (0.5, "0.5"), (1, "1")))
_AXES = {
    "accuracy": Axis("Correct", (-0.05, 1.05), ((0, "0%"), (0.5, "50%"), (1, "100%"))),
    "error": ERROR_AXIS,
    "mean-error": replace(ERROR_AXIS, label="Mean error"),
}
_AXIS_NOTE = (
    "Each phase runs to its cap, with epochs on a logarithmic scale; a curve stays level once its "
    "condition has finished the phase."
)
_MOST_SIDE_BY_SIDE = 4
_WIDTHS = {"all": 0.6, "new": 0.8, "probed": 0.8}


def curves(scene: Scene, kinds: Sequence[str]) -> Chart:
    playback, runs = scene.playback, scene.playback.runs
    kinds = kinds if len(runs) <= _MOST_SIDE_BY_SIDE else kinds[:1]
    pasts = [
        so_far(playback, watched.history["means"], watched.run.track_means()) for watched in runs
    ]
    x, means = pasts[0][0], [values for _, values in pasts]
    panels = [
        Panel(
            watched.label if kind == kinds[0] else "",
            time_axis(playback),
            _AXES[kind],
            [
                *(phase_spans(playback) if kind == kinds[0] else _durations(playback, watched)),
                *_bands(scene, watched, kind),
                *_lines(watched, kind, x, means_of),
                *setting_changes(playback),
            ],
        )
        for kind in kinds
        for watched, means_of in zip(runs, means, strict=True)
    ]
    series = {
        (watched.condition, f"{track.name}_{kind}"): means_of[:, CURVE_KINDS.index(kind), number]
        for watched, means_of in zip(runs, means, strict=True)
        for kind in kinds
        for number, track in enumerate(watched.run.plan.tracks)
    }
    columns = grid_columns(len(runs))
    return Chart(
        "-and-".join(kinds),
        f"{' and '.join(CURVE_LABELS[kind] for kind in kinds).capitalize()} over time",
        f"An item is correct when {runs[0].run.setup.scoring.describe()}. Its largest "
        "error is that of its worst output, and its mean error that of all. A curve is the "
        f"mean over its items. {_AXIS_NOTE}",
        sharing_axes(panels, columns),
        _numbers(playback, series),
        columns,
    )


def overlap_over_time(scene: Scene) -> Chart:
    playback, runs = scene.playback, scene.playback.runs
    pasts = [
        so_far(playback, watched.history["overlap"], watched.code_overlap()) for watched in runs
    ]
    x, overlaps = pasts[0][0], [values for _, values in pasts]
    measures = OVERLAP, SIMILARITY
    panels = [
        Panel(
            measure.label,
            time_axis(playback),
            Axis("Mean over pairs", (-0.03, 1.03)),
            [
                *phase_spans(playback),
                *(
                    Line(x, likeness[:, column], watched.role, watched.label)
                    for watched, likeness in zip(runs, overlaps, strict=True)
                ),
                *setting_changes(playback),
            ],
        )
        for column, measure in enumerate(measures)
    ]
    series = {
        (watched.condition, measure.name): likeness[:, column]
        for watched, likeness in zip(runs, overlaps, strict=True)
        for column, measure in enumerate(measures)
    }
    caption = (
        "How alike the hidden codes of the items taught first are. Overlap is the mean over units "
        f"of the smaller activation, and similarity is the cosine. {_AXIS_NOTE}"
    )
    numbers = _numbers(playback, series)
    return Chart("overlap", "Overlap over time", caption, sharing_axes(panels, 2), numbers, 2)


def so_far(playback: Playback, history: Floats, now: Any) -> tuple[Floats, Floats]:
    """The past columns of a history with the present after them, and their places on the axis."""
    shown = playback.columns_shown
    x = np.append(playback.moment_xs[:shown], playback.axis.x_of(playback.moment))
    return x, np.concatenate([history[:shown], [now]])


def _tracks(watched: WatchedRun, kind: str) -> list[tuple[int, Track]]:
    """The probed item counts among the old ones, and alone would only flip from 0 to 100%."""
    return [
        (number, track)
        for number, track in enumerate(watched.run.plan.tracks)
        if len(track.items) and (kind, track.role) != ("accuracy", "probed")
    ]


def _lines(watched: WatchedRun, kind: str, x: Floats, means: Floats) -> list[Layer]:
    return [
        Line(
            x,
            means[:, CURVE_KINDS.index(kind), n],
            track.role,
            track.label,
            width=_WIDTHS.get(track.role, 1.2),
        )
        for n, track in _tracks(watched, kind)
    ]


def _bands(scene: Scene, watched: WatchedRun, kind: str) -> list[Layer]:
    spread = scene.spreads.get(watched.condition)
    if spread is None:
        return []
    low, high = spread.quartiles[:, :, CURVE_KINDS.index(kind)]
    # A line's thickness, or the band would vanish wherever the runs agree.
    low, high = low - 0.008, high + 0.008
    return [
        Band(spread.x, low[:, n], high[:, n], track.role, f"Middle half of {spread.runs} runs")
        for n, track in _tracks(watched, kind)
        # Bands on every curve would hide each other, so the items at risk have them alone.
        if track.role not in ("all", "new")
    ]


def _durations(playback: Playback, watched: WatchedRun) -> list[Layer]:
    """The phases, headed by how long each one with a criterion took."""

    def duration(phase: Phase | None) -> str:
        progress = watched.run.state.progress.get(phase.name) if phase else None
        if not (phase and progress and progress.done and phase.criterion) or phase.even_steps:
            return ""
        return "not learned" if progress.capped else counted(progress.epochs, phase.unit)

    # A space keeps the heading's room, so that the plot does not jump when the first phase ends.
    return [
        replace(span, title=duration(stretch.phase) or " ")
        for span, stretch in zip(phase_spans(playback), playback.axis.drawn, strict=True)
    ]


def _numbers(playback: Playback, series: dict[tuple[str, str], Floats]) -> Callable[[], Table]:
    """The table of curves, fixed at the moment shown but put together only when asked for."""
    shown = playback.columns_shown

    def rows() -> Iterator[Sequence[Any]]:
        places = column_places(playback, shown)
        for (condition, measure), values in series.items():
            for place, value in dict(zip(places, values.tolist(), strict=False)).items():
                yield condition, playback.run_number, *place, measure, value

    columns = "condition", "run", "phase", "step", "patterns", "measure", "value"
    return lambda: Table(columns, rows())
