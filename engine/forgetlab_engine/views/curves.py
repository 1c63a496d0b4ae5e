"""Curves over the whole run, with its phases shaded and named."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from forgetlab_engine.arrays import Floats
from forgetlab_engine.charts.chart import (
    Axis,
    Band,
    Chart,
    Layer,
    Line,
    Panel,
    Span,
    Table,
    grid_columns,
)
from forgetlab_engine.measures.overlap import OVERLAP, SIMILARITY
from forgetlab_engine.measures.scoring import CURVE_KINDS, CURVE_LABELS
from forgetlab_engine.playback.playback import Playback
from forgetlab_engine.playback.scene import Scene
from forgetlab_engine.playback.watched_run import WatchedRun
from forgetlab_engine.protocols import Track
from forgetlab_engine.views.lines import (
    Curve,
    duration,
    named_lines,
    reference_points,
    room_for_names,
    widened,
)
from forgetlab_engine.views.parts import (
    column_places,
    phase_spans,
    setting_changes,
    sharing_axes,
    time_axis,
)

ERROR_AXIS = Axis("Largest error", (-0.05, 1.05), ((0, "0"), (0.5, "0.5"), (1, "1")))
# With room for the name of a line that runs along the edge.
_LIMITS = -0.08, 1.08
AXES = {
    "accuracy": Axis("Correct", _LIMITS, ((0, "0%"), (0.5, "50%"), (1, "100%"))),
    "error": replace(ERROR_AXIS, limits=_LIMITS),
    "mean-error": replace(ERROR_AXIS, label="Mean error", limits=_LIMITS),
}
AXIS_NOTE = "A line stops where its condition finished a phase, and waits there for the others."
_MOST_SIDE_BY_SIDE = 4
_FAR, _DISTANT = 0.25, 0.08
_WIDTHS = {"all": 0.7, "probed": 0.8}


def curves(scene: Scene, kinds: Sequence[str]) -> Chart:
    playback, runs = scene.playback, scene.playback.runs
    kinds = kinds if len(runs) <= _MOST_SIDE_BY_SIDE else kinds[:1]
    pasts = [
        so_far(playback, watched.history["means"], watched.run.track_means()) for watched in runs
    ]
    x, means = pasts[0][0], [values for _, values in pasts]
    labels = {one.label for watched in runs for _, one in _tracks(watched, kinds[-1])}
    room = room_for_names(labels, grid_columns(len(runs)))
    panels = [
        Panel(
            watched.label if kind == kinds[0] else "",
            widened(time_axis(playback), room),
            AXES[kind],
            [
                *_durations(playback, watched, named=kind == kinds[0]),
                *_bands(scene, watched, kind),
                *_lines(playback, watched, kind, x, means_of, in_legend=not room),
                *reference_points(playback, kind, [one.name for _, one in _tracks(watched, kind)]),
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
        f"mean over its items. {AXIS_NOTE}",
        sharing_axes(panels, columns),
        curve_table(playback, series),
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
        f"of the smaller activation, and similarity is the cosine. {AXIS_NOTE}"
    )
    numbers = curve_table(playback, series)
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


def _lines(
    playback: Playback, watched: WatchedRun, kind: str, x: Floats, means: Floats, *, in_legend: bool
) -> list[Layer]:
    curves = [
        Curve(
            watched,
            x,
            means[:, CURVE_KINDS.index(kind), n],
            one.role,
            one.label,
            _WIDTHS.get(one.role, 1.3),
        )
        for n, one in _tracks(watched, kind)
    ]
    return named_lines(playback, curves, in_legend=in_legend)


def _bands(scene: Scene, watched: WatchedRun, kind: str) -> list[Layer]:
    spread = scene.spreads.get(watched.condition)
    if spread is None or not scene.playback.experiment.watch.bands:
        return []
    past = spread.x <= scene.playback.x + 1e-9
    x, (low, high) = spread.x[past], spread.quartiles[:, past, CURVE_KINDS.index(kind)]
    bands: list[Layer] = []
    # Bands on every curve would hide each other, so the items at risk have them alone.
    for n, track in (pair for pair in _tracks(watched, kind) if pair[1].role not in ("all", "new")):
        # Where a curve moved far between two distant records, nothing is known of its path.
        moves = np.maximum(abs(np.diff(low[:, n])), abs(np.diff(high[:, n])))
        gaps = np.flatnonzero((moves > _FAR) & (np.diff(x) > _DISTANT)) + 1
        bands += [
            Band(x[at], low[at, n], high[at, n], track.role, f"Middle half of {spread.runs} runs")
            for at in np.split(np.arange(len(x)), gaps)
        ]
    return bands


def _durations(playback: Playback, watched: WatchedRun, *, named: bool) -> list[Span]:
    """The phases, with how long each one took to reach its criterion."""
    spans = phase_spans(playback, named=named)
    if not named or len(spans) < len(playback.axis.drawn):
        return spans
    return [
        replace(span, title=f"{span.title}\n{duration(watched, stretch.phase)}")
        for span, stretch in zip(spans, playback.axis.drawn, strict=True)
    ]


def curve_table(playback: Playback, series: dict[tuple[str, str], Floats]) -> Callable[[], Table]:
    """The table of curves, fixed at the moment shown but put together only when asked for."""
    shown = playback.columns_shown

    def rows() -> Iterator[Sequence[Any]]:
        places = column_places(playback, shown)
        for (condition, measure), values in series.items():
            for place, value in dict(zip(places, values.tolist(), strict=False)).items():
                yield condition, playback.run_number, *place, measure, value

    columns = "condition", "run", "phase", "step", "patterns", "measure", "value"
    return lambda: Table(columns, rows())
