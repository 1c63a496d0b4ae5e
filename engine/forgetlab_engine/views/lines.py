"""Lines over time that stop where training stopped, and carry their names."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from forgetlab_engine.arrays import Floats
from forgetlab_engine.charts.axes import MOST_PHASES_MARKED
from forgetlab_engine.charts.chart import Axis, Layer, Line, Points, Text
from forgetlab_engine.playback.playback import Playback
from forgetlab_engine.playback.watched_run import WatchedRun
from forgetlab_engine.protocols import Phase
from forgetlab_engine.wording import counted

# Names that need more of a plot's width than this go in the legend.
_MOST_NAMED, _MOST_ROOM = 5, 0.3
_LETTERS_ACROSS = 120
_NAME_HEIGHT = 0.13


class Curve(NamedTuple):
    watched: WatchedRun
    x: Floats
    y: Floats
    color: str
    label: str
    width: float = 1.3


def duration(watched: WatchedRun, phase: Phase | None) -> str:
    """Of a phase that ended on its criterion or its cap. Empty for any other."""
    progress = watched.run.state.progress.get(phase.name) if phase else None
    if not (phase and progress and progress.done and phase.criterion) or phase.even_steps:
        return ""
    if progress.capped:
        return "not learned"
    return counted(progress.epochs, phase.unit) if progress.epochs else "still known"


def room_for_names(labels: Collection[str], panels: int) -> float:
    """The share of a plot's width that they need beside the lines, or 0 if that is too much."""
    room = (max(map(len, labels), default=0) + 2) * panels / _LETTERS_ACROSS
    return room if room <= _MOST_ROOM and len(labels) <= _MOST_NAMED else 0.0


def widened(axis: Axis, room: float) -> Axis:
    return replace(axis, limits=(0, axis.limits[1] / (1 - room)))


def named_lines(playback: Playback, curves: Sequence[Curve], *, in_legend: bool) -> list[Layer]:
    """The first lies on top, as it is the one at stake."""
    layers: list[Layer] = []
    heads, reach = [], 0.0
    for curve in curves:
        x, y, ends = _without_waits(playback, curve)
        layers.append(Line(x, y, curve.color, curve.label * in_legend, width=curve.width))
        layers.append(Points(x[ends], y[ends], curve.color, size=0.8))
        if len(known := np.flatnonzero(~np.isnan(y))):
            heads.append((float(y[known[-1]]), curve))
            reach = max(reach, float(x[known[-1]]))
    on_top = [replace(line, label="") for line in layers[:1] if isinstance(line, Line)]
    return [*layers, *on_top] + _names(reach, heads) * (not in_legend and playback.x > 0)


def _without_waits(playback: Playback, curve: Curve) -> tuple[Floats, Floats, list[int]]:
    """With a gap wherever the condition waited for others, and the places of the points before."""
    x, y, ends = curve.x, curve.y, []
    for stretch in playback.axis.drawn[:MOST_PHASES_MARKED]:
        if not (stretch.phase and duration(curve.watched, stretch.phase)):
            continue
        end = stretch.x_of(*curve.watched.run.position_in(stretch.phase))
        first, last = x.searchsorted([end - 1e-9, stretch.right + 1e-9])
        if first < last and end < stretch.right - 1e-9:
            resumed = [stretch.right] * bool(x[-1] > stretch.right)
            x = np.r_[x[:first], end, end, resumed, x[last:]]
            y = np.r_[y[:first], y[last - 1], np.nan, [y[last - 1]] * len(resumed), y[last:]]
            ends.append(int(first))
    return x, y, ends


def _names(x: float, heads: list[tuple[float, Curve]]) -> list[Layer]:
    """Each is level with its line's head, unless another name is in the way."""
    names: list[Text] = []
    for y, curve in sorted(heads, key=lambda head: -head[0]):
        y = min(y, names[-1].y - _NAME_HEIGHT if names else 1)
        y = max(y, _NAME_HEIGHT * (len(heads) - len(names) - 1))
        names.append(Text(x, y, f"  {curve.label}", curve.color, (0, 0.5), is_bold=True))
    return [*names]


def reference_points(playback: Playback, kind: str, tracks: Sequence[str]) -> list[Layer]:
    """Other people's numbers from the experiment's figures, as far as the run has come."""
    stretches = {one.phase.name: one for one in playback.axis.drawn[::-1] if one.phase}
    roles = {track.name: track.role for track in playback.runs[0].run.plan.tracks}
    series: dict[tuple[str, str], list[tuple[float, float, float]]] = {}
    for figure in (one for one in playback.experiment.figures if one.quantity == kind):
        for point in (one for one in figure.curve_points if one.track in ("", *tracks)):
            last = next(iter(stretches))
            if (stretch := stretches.get(point.phase or last)) and point.x <= stretch.scale.most:
                x = float(stretch.x_of_steps(point.x))
                series.setdefault((point.label, point.track), []).append(
                    (x, point.y, point.error or np.nan)
                )
    layers: list[Layer] = []
    for (label, track), points in series.items():
        x, y, error = np.array(sorted(points)).T
        past = x <= playback.x + 1e-9
        color = roles[track] if track and len(tracks) > 1 else "published"
        layers.append(Line(x[past], y[past], color, style="dotted", width=0.8))
        low, high = (y - error)[past], (y + error)[past]
        layers.append(Points(x[past], y[past], color, label, "diamond", 1.5, low=low, high=high))
    return layers
