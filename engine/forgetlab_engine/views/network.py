"""The network itself: activations for one item, with its weights or their recent changes."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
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
    activations = [row[0], *(layer[0] for layer in run.model.activations(row))]
    places = [*range(len(activations)), len(activations) - 1 + _TARGET_OFFSET]
    layers = [*links]
    for x, values in zip(places, [*activations, run.learner.desired[item]], strict=True):
        layers += _units(x, values, "square" if x == places[-1] else "circle")
    for x, units in enumerate(run.model.sharpened_units(row), 1):
        size = _circle_size(len(activations[x])) + 0.9
        y = _heights(len(activations[x]))[units]
        layers.append(
            Points(
                np.full(len(y), float(x)),
                y,
                "ink",
                "Sharpened" * bool(len(y)),
                size=size,
                hollow=True,
            )
        )
    names = ["Input", *["Hidden"] * (len(activations) - 2), "Output, target"]
    ticks = tuple(zip([*places[:-2], places[-2] + _TARGET_OFFSET / 4], names, strict=True))
    title = f"{watched.label}\n{note or f'item {run.patterns.names[item]}'}"
    return Panel(title, Axis("", (-0.25, places[-1] + 0.25), ticks), Axis("", (1, 0), ()), layers)


def _heights(units: int) -> Floats:
    return (np.arange(units) + 0.5) / units


def _circle_size(units: int) -> float:
    return min(2.0, 20 / units)


def _units(x: float, values: Floats, marker: Any) -> list[Layer]:
    is_strip = len(values) > _MOST_CIRCLES
    # With no cells, it still gives the chart its colour bar.
    cells = values[: len(values) * is_strip, None]
    strip = Image(
        cells, (x - _STRIP_WIDTH, x + _STRIP_WIDTH), (0, 1), "activation", label="Activation"
    )
    if is_strip:
        return [strip]
    at, size = np.full(len(values), float(x)), _circle_size(len(values))
    return [strip, Points(at, _heights(len(values)), "activation", "", marker, size, values=values)]


def _links(weights: Sequence[Floats], largest: float, signs: tuple[str, str]) -> Iterator[Links]:
    if not weights:
        return
    xs, ys, strengths = [], [], []
    for x, layer in enumerate(weights):
        flat = layer[:-1].ravel()
        drawn = np.argpartition(-abs(flat), min(_MOST_LINKS, len(flat)) - 1)[:_MOST_LINKS]
        senders, receivers = np.divmod(np.sort(drawn), layer.shape[1])
        xs.append(np.tile([x, x + 1.0], (len(drawn), 1)))
        ys.append(np.c_[_heights(len(layer) - 1)[senders], _heights(layer.shape[1])[receivers]])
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
    rows = (
        (
            watched.condition,
            number,
            "bias" if sender == len(layer) - 1 else sender + 1,
            to + 1,
            value,
        )
        for watched, weight_layers in zip(runs, weights, strict=True)
        for number, layer in enumerate(weight_layers, 1)
        for (sender, to), value in np.ndenumerate(layer)
    )
    return Table(("condition", "layer", "from", "to", "value"), rows)
