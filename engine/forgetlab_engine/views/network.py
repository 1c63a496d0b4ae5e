"""The network itself: activations for one item, with its weights or their recent changes."""

from collections.abc import Iterator, Sequence
from itertools import pairwise, zip_longest
from typing import Any

import numpy as np

from forgetlab_engine.arrays import Floats
from forgetlab_engine.charts.chart import (
    Axis,
    Chart,
    Image,
    Layer,
    Links,
    Panel,
    Points,
    Table,
    Text,
    grid_columns,
)
from forgetlab_engine.playback.scene import Scene
from forgetlab_engine.playback.watched_run import WatchedRun
from forgetlab_engine.views.parts import with_activation_notes

# Past these, circles run together and lines become a haze.
_MOST_CIRCLES = 24
_MOST_LINKS = 80
_MANY_WEIGHTS = 3000
_STRIP_WIDTH = 0.11
_TARGET_OFFSET = 0.4
_LATE_GAP = 0.14
# The least share of the largest weight that each kind of line stands for, with its width.
_STRENGTHS = ((0.04, 0.35), (0.25, 0.6), (0.6, 1.2))


def network(scene: Scene, *, changes: bool = False) -> Chart:
    runs = scene.playback.runs
    name, title = ("weight-changes", "Weight changes") if changes else ("network", "Network")
    weights = [[layer.copy() for layer in watched.run.model.weights()] for watched in runs]
    if changes:
        if not any(weights):
            return Chart(name, title, "This model has no layers of weights to compare.", ())
        since, when = scene.reference()
        title = f"{title} since {when}"
        weights = [
            [now - then for now, then in zip(weight_layers, watched.weights_at(since), strict=True)]
            for watched, weight_layers in zip(runs, weights, strict=True)
        ]
    largest = max(
        (float(abs(layer[:-1]).max()) for weight_layers in weights for layer in weight_layers),
        default=0.0,
    )
    signs = ("Rose", "Fell") if changes else ("Positive", "Negative")
    note = f"since {when}" if changes else ""
    panels = [
        _panel(scene, watched, list(_links(weight_layers, largest or 1.0, signs)), note)
        for watched, weight_layers in zip(runs, weights, strict=True)
    ]
    caption = with_activation_notes(
        "Units are coloured by their activation for the selected item, or else the one presented "
        f"last. A line's width shows the size of a weight{'’s change' if changes else ''}, on one "
        f"scale for all conditions; at most the {_MOST_LINKS} largest of each layer are drawn, and "
        "no biases. A large layer is a strip with a row for each unit.",
        runs,
    )
    return Chart(
        name, title, caption, panels, lambda: _table(runs, weights), grid_columns(len(runs), 3)
    )


def _panel(scene: Scene, watched: WatchedRun, links: Sequence[Layer], note: str) -> Panel:
    run, item = watched.run, scene.item_in_focus(watched)
    row = run.learner.inputs[item : item + 1]
    first, *later = [row[0, units] for units in run.model.entering()] or [row[0]]
    activations = [first, *(layer[0] for layer in run.model.activations(row))]
    # Late inputs stand under the layer beside which they send.
    columns = list(zip_longest(activations, [first[:0], *later], fillvalue=first[:0]))
    columns.append((run.learner.desired[item], first[:0]))
    places = [*range(len(activations)), len(activations) - 1 + _TARGET_OFFSET]
    layers, sharpened = [*links], dict(enumerate(run.model.sharpened_units(row), 1))
    for column, (x, (own, late)) in enumerate(zip(places, columns, strict=True)):
        y, step = _heights(len(own), len(late))
        marker, size = "square" if x == places[-1] else "circle", min(2.0, 20 * step)
        layers += _units(x, y[: len(own)], step, own, marker, size)
        if len(late):
            layers += _units(x, y[len(own) :], step, late, marker, size)
            layers.append(Text(x, y[len(own)] - (step + _LATE_GAP) / 2, "Late input", "ink"))
        if column in sharpened:
            ringed = y[sharpened[column]]
            at, label = np.full(len(ringed), float(x)), "Sharpened" * bool(len(ringed))
            layers.append(Points(at, ringed, "ink", label, size=size + 0.9, hollow=True))
    names = ["Input", *["Hidden"] * (len(activations) - 2), "Output, target"]
    ticks = tuple(zip([*places[:-2], places[-2] + _TARGET_OFFSET / 4], names, strict=True))
    title = f"{watched.label}\n{note or f'item {run.patterns.names[item]}'}"
    return Panel(title, Axis("", (-0.25, places[-1] + 0.25), ticks), Axis("", (1, 0), ()), layers)


def _heights(own: int, late: int) -> tuple[Floats, float]:
    """Of a column's own units and the late inputs under them, and the step between units."""
    gap, units = _LATE_GAP * bool(late), np.arange(own + late)
    step = (1 - gap) / len(units)
    return (units + 0.5) * step + gap * (units >= own), step


def _units(
    x: float, y: Floats, step: float, values: Floats, marker: Any, size: float
) -> list[Layer]:
    is_strip = step < 1 / _MOST_CIRCLES
    # With no cells, it still gives the chart its colour bar.
    cells = values[: len(values) * is_strip, None]
    across, down = (x - _STRIP_WIDTH, x + _STRIP_WIDTH), (y[0] - step / 2, y[-1] + step / 2)
    strip = Image(cells, across, down, "activation", label="Activation")
    if is_strip:
        return [strip]
    at = np.full(len(values), float(x))
    return [strip, Points(at, y, "activation", "", marker, size, values=values)]


def _links(weights: Sequence[Floats], largest: float, signs: tuple[str, str]) -> Iterator[Links]:
    if not weights:
        return
    xs, ys, strengths = [], [], []
    # A layer's senders beyond the units of the layer below are late inputs.
    own = [len(weights[0]) - 1, *(layer.shape[1] for layer in weights)]
    totals = [*(len(layer) - 1 for layer in weights), own[-1]]
    heights = [_heights(units, total - units)[0] for units, total in zip(own, totals, strict=True)]
    for x, layer in enumerate(weights):
        flat = layer[:-1].ravel()
        drawn = np.argpartition(-abs(flat), min(_MOST_LINKS, len(flat)) - 1)[:_MOST_LINKS]
        senders, receivers = np.divmod(np.sort(drawn), layer.shape[1])
        xs.append(np.tile([x, x + 1.0], (len(drawn), 1)))
        ys.append(np.c_[heights[x][senders], heights[x + 1][receivers]])
        strengths.append(layer[senders, receivers] / largest)
    x_ends, y_ends, strength = np.vstack(xs), np.vstack(ys), np.hstack(strengths)
    # Of a large layer only the strongest are drawn, and they would all be thick.
    thinning = 0.45 if max(layer.size for layer in weights) > _MANY_WEIGHTS else 1
    for (least, width), (most, _) in pairwise([*_STRENGTHS, (np.inf, 0)]):
        for sign, color, label in zip((1, -1), ("positive", "negative"), signs, strict=True):
            in_band = (least <= sign * strength) & (sign * strength < most)
            named = label if most == np.inf else ""
            yield Links(
                x_ends[in_band],
                y_ends[in_band],
                color,
                named,
                width * thinning,
                min(0.9, 0.15 + width / 1.7),
            )


def _table(runs: Sequence[WatchedRun], weights: Sequence[Sequence[Floats]]) -> Table:
    def rows() -> Iterator[tuple[Any, ...]]:
        for watched, weight_layers in zip(runs, weights, strict=True):
            pairs = zip(weight_layers, watched.run.model.entering(), strict=True)
            for number, (layer, entering) in enumerate(pairs, 1):
                inputs = [f"input {n}" if number > 1 else n for n in (entering + 1).tolist()]
                senders = [*range(1, len(layer) - len(inputs)), *inputs, "bias"]
                for (sender, to), value in np.ndenumerate(layer):
                    yield watched.condition, number, senders[sender], to + 1, value

    return Table(("condition", "layer", "from", "to", "value"), rows())
