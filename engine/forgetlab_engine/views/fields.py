"""ALCOVE's receptive fields round its nodes, in the space that attention has stretched."""

from typing import NamedTuple

import numpy as np

from forgetlab_engine.arrays import Floats, Indices, spread_sample
from forgetlab_engine.charts.chart import (
    Axis,
    Band,
    Chart,
    Layer,
    Line,
    Links,
    Panel,
    Points,
    grid_columns,
    plotted_numbers,
)
from forgetlab_engine.models.alcove import AlcoveNetwork
from forgetlab_engine.playback.scene import Scene
from forgetlab_engine.playback.watched_run import WatchedRun
from forgetlab_engine.views.parts import item_points, ring

_MOST_NODES = 60
# Where each of up to three inputs points on the page.
_DIRECTIONS = np.array([[1, 0], [0, 1], [0.5, 0.35]])
_MAPPING_STEPS = 25
_CAPTION = (
    "Each hidden node lies at an exemplar, and is at least half active for any input inside its "
    "field. Fields that overlap learn together, and so interfere. Attention stretches the space "
    "along an input that matters. Up to three inputs are drawn as they are, the third in depth; "
    f"more are mapped so as to keep distances roughly. At most {_MOST_NODES} nodes are drawn, on "
    "one scale for all conditions."
)


class _Nodes(NamedTuple):
    """`items` has the item at which each lies, or -1, and `start` where its mapping begins."""

    places: Floats
    items: Indices
    start: Floats


def receptive_fields(scene: Scene) -> Chart:
    runs = [watched for watched in scene.playback.runs if watched.run.model.inside == "fields"]
    if not runs:
        return Chart("fields", "Receptive fields", "This view is for ALCOVE.", ())
    if "fields" not in scene.cache:
        scene.cache["fields"] = [_nodes(watched) for watched in runs]
    shown = [
        (watched, nodes, _on_the_page(_model(watched), nodes))
        for watched, nodes in zip(runs, scene.cache["fields"], strict=True)
    ]
    reach = np.max([abs(at).max(0) + _model(one).field_radius for one, _, at in shown], axis=0)
    # In steps, so that the stretching is seen against a scale that mostly holds still.
    reach = 1.3 ** np.ceil(np.log(1.03 * reach) / np.log(1.3))
    x, y = (Axis("", (-half, half), ()) for half in reach)
    panels = [Panel(_title(*one[:2]), x, y, _layers(scene, *one), True) for one in shown]
    columns = grid_columns(len(panels), 3)
    return Chart(
        "fields", "Receptive fields", _CAPTION, panels, lambda: plotted_numbers(panels), columns
    )


def _model(watched: WatchedRun) -> AlcoveNetwork:
    assert isinstance(watched.run.model, AlcoveNetwork)
    return watched.run.model


def _nodes(watched: WatchedRun) -> _Nodes:
    places, inputs = _model(watched).places, watched.run.learner.inputs
    places = places[spread_sample(len(places), _MOST_NODES)]
    # Compared at the precision of the patterns, and the first of equal items stands for them.
    owners = {inputs[item].astype(np.float32).tobytes(): item for item in watched.followed[::-1]}
    items = np.array([owners.get(place.astype(np.float32).tobytes(), -1) for place in places])
    components, sizes, _ = np.linalg.svd(places - places.mean(axis=0), full_matrices=False)
    return _Nodes(places, items, np.pad(components * sizes, ((0, 0), (0, 1)))[:, :2])


def _on_the_page(model: AlcoveNetwork, nodes: _Nodes) -> Floats:
    places = nodes.places * model.state["attention"] ** (1 / model.metric)
    if places.shape[1] <= len(_DIRECTIONS):
        at = places @ _DIRECTIONS[: places.shape[1]]
    else:
        # Multidimensional scaling by the Guttman transform.
        wanted = np.array([np.linalg.norm(places - one, model.metric, axis=1) for one in places])
        mapped = nodes.start @ [1, 1j]
        for _ in range(_MAPPING_STEPS):
            apart = mapped[:, None] - mapped
            mapped = (wanted * apart / np.maximum(abs(apart), 1e-12)).mean(axis=1)
        at = np.c_[mapped.real, mapped.imag]
    return np.asarray(at - (at.min(axis=0) + at.max(axis=0)) / 2)


def _title(watched: WatchedRun, nodes: _Nodes) -> str:
    attention = _model(watched).state["attention"]
    if len(attention) <= len(_DIRECTIONS):
        ways = zip(attention, ("across", "up", "in depth"), strict=False)
        return f"{watched.label}\nAttention {', '.join(f'{a:.2f} {way}' for a, way in ways)}"
    codes = _model(watched).codes(nodes.places)
    others = (codes.sum(axis=1) - codes.max(axis=1)).mean() / max(1, codes.shape[1] - 1)
    return f"{watched.label}\nAn exemplar makes the other nodes {others:.0%} active"


def _layers(scene: Scene, watched: WatchedRun, nodes: _Nodes, at: Floats) -> list[Layer]:
    model, (x, y), layers = _model(watched), at.T, list[Layer]()
    is_exact = nodes.places.shape[1] <= len(_DIRECTIONS)
    # Under the city-block metric a field is a diamond. A map has no axes, and keeps only distance.
    power, across = model.metric if is_exact else 2, np.cos(np.linspace(np.pi, 0, 25))
    radius = model.field_radius
    across, height = radius * across, radius * (1 - abs(across) ** power) ** (1 / power)
    roles = np.full(len(x), "muted", object)
    for block in watched.blocks:
        roles[np.isin(nodes.items, block.members)] = block.role
    # Paler where many lie on each other.
    depth = (np.hypot(x[:, None] - x, y[:, None] - y) < radius).sum(axis=1).mean()
    look = "Field, to half activation", min(1, 2.5 / depth)
    for role in dict.fromkeys(roles):
        xs, ys = x[roles == role, None], y[roles == role, None]
        layers += [
            Band(left + across, middle - height, middle + height, role, *look)
            for left, middle in zip(xs, ys, strict=True)
        ]
        outline = np.r_[across, across[::-1], np.nan], np.r_[height, -height, np.nan]
        layers.append(
            Line(
                (xs + outline[0]).ravel(), (ys + outline[1]).ravel(), role, width=0.35, opacity=0.7
            )
        )
    if is_exact and len(np.unique(nodes.places)) == 2:
        edges = np.argwhere(np.triu((nodes.places[:, None] != nodes.places).sum(axis=2) == 1))
        layers.append(Links(x[edges], y[edges], "muted", width=0.5))
    owned = nodes.items >= 0
    exemplars = watched, nodes.items[owned], x[owned], y[owned]
    correct = watched.run.scores().correct[nodes.items[owned]] > 0
    taught = np.isin(nodes.items[owned], watched.run.memory.seen)
    layers.append(Points(x[~owned], y[~owned], "muted", size=0.6))
    points = item_points(*exemplars, correct | ~taught)
    layers += [one for one in points if isinstance(one, Points) and (one.hollow or len(one.x))]
    return layers + ring(*exemplars, scene.selected)
