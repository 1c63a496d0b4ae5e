"""A study's mean learning curves."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from forgetlab_engine.arrays import Floats, merged_order, spread_sample
from forgetlab_engine.charts.axes import MOST_PHASES_MARKED, StepScale, time_label, value_axis
from forgetlab_engine.charts.chart import (
    Axis,
    Band,
    Chart,
    Layer,
    Line,
    Marker,
    Panel,
    Points,
    Span,
    Table,
    empty_chart,
)
from forgetlab_engine.experiment.reference_points import ReferencePoint
from forgetlab_engine.measures.measure import Measure, Scale
from forgetlab_engine.measures.scoring import CURVE_KINDS, CURVE_LABELS
from forgetlab_engine.study import Records
from forgetlab_engine.study.cells import cell_of, describe_shortfalls
from forgetlab_engine.study.entries import Entry, Studies, describe_runs, entries_of
from forgetlab_engine.study.records import PhaseLayout, TrackLayout
from forgetlab_engine.study.statistics import intervals

_MOST_VARIANTS = 9
_MOST_TRACKS = 6
# More intervals than this would blur into one.
_MOST_BANDS = 4
_MARKERS: tuple[Marker, ...] = ("diamond", "square", "triangle", "circle")
_MEANINGS = {
    "error": "An item's error is that of its worst output, and a curve is the mean over items. ",
    "mean-error": "A curve is the mean error over all outputs of its items. ",
}


class _Stretch(NamedTuple):
    """A phase's share of the x axis, which runs from `start` to `start + 1`."""

    phase: PhaseLayout
    start: int
    last_step: int

    @property
    def scale(self) -> StepScale:
        return StepScale(self.last_step, self.phase.even_steps)

    def place(self, steps: Sequence[float] | np.ndarray) -> Floats:
        return np.asarray(self.start + self.scale.share(np.asarray(steps)))


class _Curve(NamedTuple):
    """One track of one variant, with a value for each point of each phase."""

    entry: Entry
    track: TrackLayout
    phases: list[str]
    steps: np.ndarray
    x: Floats
    mean: Floats
    low: Floats
    high: Floats
    n: int


def curves_chart(
    studies: Studies,
    kind: str = "accuracy",
    variants: Sequence[int] | None = None,
    only_tracks: Sequence[str] = (),
    only_phases: Sequence[str] = (),
    points: Sequence[ReferencePoint] = (),
) -> Chart:
    """A panel for each kind of item, with a line for each variant; one panel for one variant."""
    name, title = f"curves-{kind}", f"{CURVE_LABELS[kind]} over time"
    entries = entries_of(studies)
    chosen = spread_sample(len(entries), _MOST_VARIANTS).tolist() if variants is None else variants
    found = [(entries[n], entries[n].study.counted(entries[n].place)) for n in chosen]
    shown = [(entry, records) for entry, records in found if records]
    if not shown:
        return empty_chart(name, title)
    stretches = _stretches([records for _, records in shown], only_phases)
    if not stretches:
        return empty_chart(name, title, "No finished run has these phases.")
    points = _placed(points, stretches, only_tracks)
    for point in points:
        stretch = stretches[point.phase]
        last = next((step for step in stretch.phase.steps if step >= point.x), math.ceil(point.x))
        stretches[point.phase] = stretch._replace(last_step=max(stretch.last_step, last))
    curves = [c for entry, records in shown for c in _curves(entry, records, kind, stretches)]
    curves = [curve for curve in curves if not only_tracks or curve.track.name in only_tracks]
    if not curves:
        return empty_chart(name, title, "No finished run has these items.")
    marked = list(stretches.values()) * (len(stretches) <= MOST_PHASES_MARKED)
    ticks = tuple(
        (stretch.start + float(stretch.scale.share(step)), text)
        for stretch in marked
        for step, text in stretch.scale.ticks(has_room=len(stretches) == 1).items()
    )
    units = ((one.phase.unit, one.phase.even_steps) for one in stretches.values())
    x = Axis(time_label(units), (0, len(stretches)), ticks)
    x = x if marked else Axis("Phases", x.limits)
    reach = [np.array([0, kind == "accuracy"], float), *(np.fmax(c.mean, c.high) for c in curves)]
    reach.append(np.array([point.y + point.error for point in points]))
    y = value_axis(CURVE_LABELS[kind], reach, kind == "accuracy")

    panels: list[Panel] = []
    tracks = list({curve.track.name: curve.track for curve in curves}.values())
    if only_tracks:
        tracks.sort(key=lambda track: only_tracks.index(track.name))
    banded = len(shown) <= _MOST_BANDS
    groups = [None] if len(chosen) == 1 else tracks[:_MOST_TRACKS]
    for track in groups:
        bands: list[Layer] = [
            Span(one.start, one.start + 1, "" if panels else one.phase.title, one.start % 2 == 1)
            for one in marked
        ]
        lines: list[Layer] = []
        for curve in (c for c in curves if track is None or c.track.name == track.name):
            color, label = curve.track.role, curve.track.label
            if track:
                swept = f"condition{chosen.index(curve.entry.number)}"
                color = swept if curve.entry.study.experiment.swept_keys else curve.entry.color
                label = curve.entry.title
            if banded:
                bands.append(Band(curve.x, curve.low, curve.high, color))
            lines.append(Line(curve.x, curve.mean, color, label))
        lines += _reference_layers(points, stretches, [track] if track else tracks)
        across = x if track is groups[-1] else Axis("", x.limits, x.ticks)
        panels.append(Panel(track.label if track else shown[0][0].title, across, y, bands + lines))

    caption = (
        f"{_MEANINGS.get(kind, '')}Means of {describe_runs(len(records) for _, records in shown)}"
        f"{', with 95% intervals' if banded else ''}. "
        "Each phase has the same width, and a run that ends one early keeps its last value."
    )
    if variants is None and len(chosen) < len(entries):
        caption += f" {len(chosen)} of the {len(entries):,} combinations are shown."
    if len(chosen) > 1 and len(tracks) > _MOST_TRACKS:
        caption += f" The first {_MOST_TRACKS} of {len(tracks)} sets of items are shown."
    if points:
        caption += " Open symbols are reference values, and no results of ours."
    caption = " ".join([caption, *describe_shortfalls([cell_of(entries[n]) for n in chosen])])
    return Chart(name, title, caption, panels, lambda: _table(curves, kind, points))


def _placed(
    points: Sequence[ReferencePoint], stretches: dict[str, _Stretch], only_tracks: Sequence[str]
) -> list[ReferencePoint]:
    """The points that belong on the chart, each with its phase named."""
    last = list(stretches)[-1]
    return [
        point.model_copy(update={"phase": point.phase or last})
        for point in points
        if point.phase in ("", *stretches)
        and not point.measure
        and (not only_tracks or point.track in ("", *only_tracks))
    ]


def _reference_layers(
    points: Sequence[ReferencePoint], stretches: dict[str, _Stretch], tracks: Sequence[TrackLayout]
) -> list[Layer]:
    """One panel's points. Where it holds several tracks, points take their own track's colour."""
    labels = list(dict.fromkeys(point.label for point in points))
    series: dict[tuple[str, str], list[tuple[float, float, float]]] = {}
    for point in points:
        place = float(stretches[point.phase].place([point.x])[0])
        series.setdefault((point.label, point.track), []).append(
            (place, point.y, point.error or np.nan)
        )
    shown = {track.name: track for track in tracks}
    layers: list[Layer] = []
    for (label, name), pairs in series.items():
        if name and name not in shown:
            continue
        (x, y, error), color = np.array(sorted(pairs)).T, "published"
        marker, legend = _MARKERS[labels.index(label) % len(_MARKERS)], label
        if name and len(shown) > 1:
            color, legend = shown[name].role, f"{label}: {shown[name].label}"
        layers += [
            Line(x, y, color, style="dashed", width=0.7),
            Points(
                x, y, color, legend, marker, size=1.1, hollow=True, low=y - error, high=y + error
            ),
        ]
    return layers


def _stretches(every: Sequence[Records], only: Sequence[str]) -> dict[str, _Stretch]:
    """By phase name. A phase is shown up to the first record after its slowest run's end."""
    longest: dict[str, tuple[int, PhaseLayout]] = {}
    for records in every:
        for phase, end in zip(records.layout.phases, records.ends.max(axis=0), strict=True):
            last = next(step for step in phase.steps if step >= max(end, 1))
            if last > longest.get(phase.name, (0,))[0]:
                longest[phase.name] = last, phase
    names = merged_order((phase.name for phase in records.layout.phases) for records in every)
    order = [name for name in names if not only or name in only]
    return {name: _Stretch(longest[name][1], n, longest[name][0]) for n, name in enumerate(order)}


def _curves(
    entry: Entry, records: Records, kind: str, stretches: dict[str, _Stretch]
) -> list[_Curve]:
    layout = records.layout
    phases = [phase.name for phase in layout.phases for _ in phase.steps]
    steps = np.concatenate([phase.steps for phase in layout.phases])
    lasts = [stretches[name].last_step if name in stretches else -1 for name in phases]
    points = np.flatnonzero(steps <= lasts)
    x = np.array([stretches[phases[point]].place(steps[point]) for point in points])
    values = records.curves[:, :, CURVE_KINDS.index(kind)]
    # A track can be empty in some runs, but then is so throughout them.
    present = ~np.isnan(values[:, 0])
    curves = []
    for number, track in enumerate(layout.tracks):
        own = values[present[:, number], :, number]
        if n := len(own):
            scale: Scale = "proportion" if kind == "accuracy" else "amount"
            mean, low, high = intervals(own[:, points], Measure(kind, "", "", scale))
            names = [phases[point] for point in points]
            curves.append(_Curve(entry, track, names, steps[points], x, mean, low, high, n))
    return curves


def _bar(point: ReferencePoint) -> tuple[float | None, ...]:
    return (point.y - point.error, point.y + point.error) if point.error else (None, None)


def _table(curves: Sequence[_Curve], kind: str, points: Sequence[ReferencePoint]) -> Table:
    keys = list(dict.fromkeys(key for curve in curves for key in curve.entry.variant.swept))
    several = any(curve.entry.study_label for curve in curves)
    rows = [
        (
            *[curve.entry.study_label] * several,
            curve.entry.variant.condition,
            *map(curve.entry.variant.swept.get, keys),
            *(phase, step, f"{curve.track.name}_{kind}", *estimate, curve.n),
        )
        for curve in curves
        for phase, step, *estimate in zip(
            curve.phases, curve.steps, curve.mean, curve.low, curve.high, strict=True
        )
    ]
    rows += [
        (
            *[None] * several,
            point.label,
            *[None] * len(keys),
            *(
                point.phase,
                point.x,
                f"{point.track or 'reference'}_{kind}",
                point.y,
                *_bar(point),
                None,
            ),
        )
        for point in points
    ]
    columns = ("phase", "step", "measure", "mean", "ci_low", "ci_high", "n")
    return Table((*["study"] * several, "condition", *keys, *columns), rows)
