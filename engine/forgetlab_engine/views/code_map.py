"""Hidden codes as points on a plane, near each other where they are alike.

Principal components flip and swap from frame to frame. A fixed number of steps toward them from a
fixed start cannot: the map is a smooth function of the codes, and the same however a moment was
reached.
"""

from typing import NamedTuple

import numpy as np

from forgetlab_engine.arrays import Floats, Indices, Mask
from forgetlab_engine.charts.chart import Axis, Chart, Layer, Links, Panel, Table, Text
from forgetlab_engine.playback.scene import Scene
from forgetlab_engine.playback.watched_run import WatchedRun
from forgetlab_engine.views.parts import item_points, ring, side_by_side, with_activation_notes

_TURNS = 12
_STEPS = 5
_LIMITS = (-1.9, 1.9)
_LEAN_LIMITS = (-3.0, 6.0)
_MOST_NAMED = 16


class _Anchor(NamedTuple):
    """`neighbours` is [item, item]: those whose inputs are the nearest to each one's."""

    items: Indices
    start: Floats
    neighbours: Mask


def code_map(scene: Scene) -> Chart:
    runs, panels, rows = scene.playback.runs, [], []
    for watched in runs:
        key = f"map {watched.condition}"
        anchor = scene.cache[key] = scene.cache.get(key) or _anchor(watched)
        codes = watched.run.codes(anchor.items)
        places, down = lay_out(codes, anchor.start), Axis("", _LIMITS, ())
        across = Axis("Nearer is more alike", _LIMITS, ())
        if (lean := _lean_to_exceptions(watched, codes)) is not None:
            places[:, 1], down = lean, Axis("Toward an exception's answer", _LEAN_LIMITS, ())
        x, y = places[:, 0].clip(*_inside(across)), places[:, 1].clip(*_inside(down))
        panels.append(Panel(watched.label, across, down, _layers(scene, watched, anchor, x, y)))
        rows += [
            (watched.condition, watched.patterns.names[item], *place)
            for item, place in zip(anchor.items, places.tolist(), strict=True)
        ]
    caption = with_activation_notes(
        "Each point is an item's hidden code, placed by multidimensional scaling; directions and "
        "overall size have no meaning. Exceptions differ from the rest in too few directions to "
        "show that way. So where there are any, height is the code's position along the direction "
        "that drives the outputs which only they use, and a line joins each to the middle of the "
        "items whose inputs are nearest its own.",
        runs,
    )
    table = Table(("condition", "item", "x", "y"), rows)
    return side_by_side("code-map", "Map of hidden codes", caption, panels, table)


def _inside(axis: Axis) -> tuple[float, float]:
    return axis.limits[0] + 0.1, axis.limits[1] - 0.1


def _lean_to_exceptions(watched: WatchedRun, codes: Floats) -> Floats | None:
    """Each code's net input to the exceptions' own outputs, less that of the median item."""
    patterns, weights = watched.patterns, watched.run.model.weights()
    odd = patterns.exceptions
    if not odd.any() or len(weights) != 2:
        return None
    theirs = patterns.targets[odd].any(axis=0) & ~patterns.targets[~odd].any(axis=0)
    lean = codes @ weights[1][: codes.shape[1], theirs].sum(axis=1)
    return lean - np.median(lean) if theirs.any() else None


def lay_out(codes: Floats, start: Floats) -> Floats:
    """Subspace iteration, then SMACOF toward the codes' distances, scaled to a radius of 1."""
    centred, places = (codes - codes.mean(axis=0)).astype(np.float32), start
    for _ in range(_TURNS):
        left, _, right = np.linalg.svd(centred @ (centred.T @ places), full_matrices=False)
        places = left @ right * (len(codes) / 2) ** 0.5
    wanted = _distances(codes)
    for _ in range(_STEPS):
        # The small constant keeps points that pass through each other from jumping.
        pulls = wanted / (_distances(places) + np.float32(0.05))
        places = pulls.sum(axis=1, keepdims=True) * places - pulls @ places
        places /= np.sqrt((places**2).sum(axis=1).mean()) or 1
    return places


def _distances(points: Floats) -> Floats:
    centred = (points - points.mean(axis=0)).astype(np.float32)
    lengths = (centred**2).sum(axis=1)
    return np.sqrt(np.maximum(lengths[:, None] + lengths - 2 * centred @ centred.T, 0))


def _anchor(watched: WatchedRun) -> _Anchor:
    items = np.concatenate([watched.followed[block.rows] for block in watched.blocks])[:400]
    apart = _distances(watched.patterns.inputs[items])
    start = np.random.default_rng(0).normal(size=(len(items), 2)).astype(np.float32)
    np.fill_diagonal(apart, np.inf)
    return _Anchor(
        items, start, np.isfinite(apart) & (apart <= apart.min(axis=1, keepdims=True) + 1e-3)
    )


def _layers(
    scene: Scene, watched: WatchedRun, anchor: _Anchor, x: Floats, y: Floats
) -> list[Layer]:
    patterns = watched.patterns
    layers: list[Layer] = []
    if (odd := patterns.exceptions[anchor.items] & anchor.neighbours.any(axis=1)).any():
        near = anchor.neighbours[odd]
        ends = [np.c_[at[odd], near @ at / near.sum(axis=1)] for at in (x, y)]
        layers.append(Links(ends[0], ends[1], "group1", "To its neighbours", 0.5, 0.7))
    layers += item_points(watched, anchor.items, x, y)
    if len(anchor.items) <= _MOST_NAMED:
        crowded = (abs(x[:, None] - x) < 0.55) & (abs(y[:, None] - y) < 0.22)
        layers += [
            Text(x[n], y[n], f"  {patterns.names[item]}  ", "muted", (float(x[n] > 1), 0.5))
            for n, item in enumerate(anchor.items)
            if crowded[n].sum() == 1
        ]
    return layers + ring(watched, anchor.items, x, y, scene.selected)
