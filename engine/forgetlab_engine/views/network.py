"""The network itself: activations for one item, with its weights, their changes or their use."""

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
    Text,
    grid_columns,
)
from forgetlab_engine.playback.scene import Scene
from forgetlab_engine.playback.watched_run import WatchedRun
from forgetlab_engine.views.diagram import LATE_GAP, STRIP_WIDTH, Column, Diagram
from forgetlab_engine.views.parts import with_activation_notes

_MANY_WEIGHTS = 3000
# The least share of the largest weight that each kind of line stands for, with its width.
_STRENGTHS = ((0.04, 0.35), (0.25, 0.6), (0.6, 1.2))
# Past these, circles run together, and names do.
_MOST_CIRCLES, _MOST_NAMES = 24, 16
_LONGEST_NAME = 14


def network(scene: Scene) -> Chart:
    weights = [[layer.copy() for layer in one.run.model.weights()] for one in scene.playback.runs]
    keys = {"positive": "Positive", "negative": "Negative"}
    return _chart(scene, "network", "Network", weights, "weight", keys, "the size of a weight")


def weight_changes(scene: Scene) -> Chart:
    name, runs = "weight-changes", scene.playback.runs
    weights = [[layer.copy() for layer in watched.run.model.weights()] for watched in runs]
    if not any(weights):
        return Chart(name, "Weight changes", "This model has no layers of weights to compare.", ())
    since, when = scene.reference()
    changes = [
        [now - then for now, then in zip(layers, watched.weights_at(since), strict=True)]
        for watched, layers in zip(runs, weights, strict=True)
    ]
    keys, meaning = {"positive": "Rose", "negative": "Fell"}, "the size of a weight’s change"
    title = f"Weight changes since {when}"
    return _chart(scene, name, title, changes, "change", keys, meaning, f"since {when}")


def reliance(scene: Scene) -> Chart:
    shares, title = [], "Weights an item relies on"
    for watched in scene.playback.runs:
        learner, item = watched.run.learner, scene.item_in_focus(watched)
        shares.append(watched.run.model.reliance(learner.inputs[item], learner.desired[item]))
    if not any(shares):
        return Chart("reliance", title, "This view is for backpropagation networks.", ())
    meaning = "how much cutting that weight would change the lead of the item’s right outputs"
    keys = {"unseen": "Helps", "positive": "Hinders"}
    return _chart(scene, "reliance", title, shares, "reliance", keys, meaning, gain=2.5)


def _chart(
    scene: Scene,
    name: str,
    title: str,
    values: Sequence[Sequence[Floats]],
    quantity: str,
    keys: dict[str, str],
    meaning: str,
    note: str = "",
    gain: float = 1.0,
) -> Chart:
    """`values` are each condition's, laid out like its weights. `keys` name the signs' colours.

    `gain` thickens the lines, for values of which a few dwarf the rest.
    """
    runs, panels = scene.playback.runs, []
    largest = max((float(abs(layer[:-1]).max()) for own in values for layer in own), default=0.0)
    largest /= gain
    for watched, own in zip(runs, values, strict=True):
        item = scene.item_in_focus(watched)
        diagram = Diagram(watched, item, own, quantity, _STRENGTHS[0][0] * largest)
        thinning = 0.45 if any(layer.size > _MANY_WEIGHTS for layer in own) else 1
        links = list(_links(diagram, largest or 1.0, keys, thinning)) if own else []
        heading = f"{watched.label}\n{note or watched.patterns.names[item]}"
        panels.append(_panel(heading, diagram, links))
    caption = with_activation_notes(
        "Units are coloured by their activation for the selected item, or else the one presented "
        f"last. A line's width shows {meaning}, on one scale for all conditions; only the largest "
        "of each layer are drawn, and no biases. A large layer is a strip with a row for each "
        "unit. Point at a unit or a line for its value, and click a hidden unit to lesion it.",
        runs,
    )
    return Chart(
        name, title, caption, panels, lambda: _table(runs, values), grid_columns(len(runs), 3)
    )


def _panel(title: str, diagram: Diagram, links: Sequence[Layer]) -> Panel:
    layers, (inputs, *hidden, outputs, targets) = [*links], diagram.columns
    for column in diagram.columns:
        layers += _units(column, "square" if column is targets else "circle")
    layers += _names(inputs, inputs.values, -1)
    layers += _names(targets, np.maximum(outputs.values, targets.values), 1)
    ticks = [(0, "Input"), *((column.x, "Hidden") for column in hidden)]
    ticks.append(((3 * outputs.x + targets.x) / 4, "Output, target"))
    # Room for names grows with the network, whose columns are then closer together.
    left, right = (0.25 + 0.24 * targets.x * any(one.words) for one in (inputs, targets))
    across = Axis("", (-left, targets.x + right), tuple(ticks))
    return Panel(title, across, Axis("", (1, 0), ()), layers, probe=diagram.probe)


def _is_strip(column: Column) -> bool:
    return column.step < 1 / _MOST_CIRCLES


def _units(column: Column, marker: Any) -> Iterator[Layer]:
    x, step, size = column.x, column.step, min(2.0, 20 * column.step)
    for part in slice(column.own), slice(column.own, None):
        y, values = column.y[part], column.values[part]
        if not len(y):
            continue
        # With no cells, it still gives the chart its colour bar.
        cells = values[: len(values) * _is_strip(column), None]
        across, down = (x - STRIP_WIDTH, x + STRIP_WIDTH), (y[0] - step / 2, y[-1] + step / 2)
        yield Image(cells, across, down, "activation", label="Activation")
        if not _is_strip(column):
            yield Points(np.full(len(y), x), y, "activation", "", marker, size, values=values)
        if part.start:
            yield Text(x, y[0] - (step + LATE_GAP) / 2, "Late input", "ink")
    if len(y := column.y[column.sharpened]):
        yield Points(np.full(len(y), x), y, "ink", "Sharpened", size=size + 0.9, hollow=True)
    if len(y := column.y[column.lesioned]):
        yield Points(np.full(len(y), x), y, "paper", size=max(size, 1) + 0.3)
        yield Points(np.full(len(y), x), y, "positive", "Lesioned", size=max(size, 1), hollow=True)
        yield from (Text(x, at, "×", "positive") for at in y[:_MOST_CIRCLES].tolist())


def _names(column: Column, salience: Floats, side: int) -> Iterator[Text]:
    """Of all the units if there is room, and otherwise of those that are on."""
    x, taken = column.x + side * (STRIP_WIDTH + 0.03), list[float]()
    for unit in np.argsort(-salience, kind="stable")[:_MOST_NAMES].tolist():
        y, word, is_on = float(column.y[unit]), column.words[unit], salience[unit] > 0.5
        is_clear = all(abs(y - other) > 0.99 / _MOST_NAMES for other in taken)
        if word and is_clear and (is_on or len(salience) <= _MOST_NAMES):
            taken.append(y)
            text = word if len(word) <= _LONGEST_NAME else f"{word[: _LONGEST_NAME - 1]}…"
            y = min(max(y, 0.5 / _MOST_NAMES), 1 - 0.5 / _MOST_NAMES)
            yield Text(x, y, text, "ink" if is_on else "muted", (float(side < 0), 0.5))


def _links(
    diagram: Diagram, largest: float, keys: dict[str, str], thinning: float
) -> Iterator[Links]:
    """Of a large layer only the strongest are drawn, and without `thinning` all would be thick."""
    strength = diagram.link_values / largest
    for (least, width), (most, _) in pairwise([*_STRENGTHS, (np.inf, 0)]):
        for sign, (color, label) in zip((1, -1), keys.items(), strict=True):
            in_band = (least <= sign * strength) & (sign * strength < most)
            yield Links(
                diagram.link_xs[in_band],
                diagram.link_ys[in_band],
                color,
                label if most == np.inf else "",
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
