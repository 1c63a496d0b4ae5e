"""What lies under the pointer in a panel."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from forgetlab_engine.arrays import Floats
from forgetlab_engine.charts.chart import Bars, Image, Panel, Points

_REACH_IN_PIXELS = 9


class Offer(NamedTuple):
    """A `change` of dotted keys: an edit of the experiment, or with `from_now` an intervention."""

    label: str
    change: dict[str, Any]
    from_now: bool = False


class Pick(NamedTuple):
    """An item, or a run of a variant, with the value that is drawn for it.

    `note` says in words what is there. `offers` are what can be done to it, and `drag` gives the
    edit that would take it to another place in the panel.
    """

    item: int | None = None
    run: int | None = None
    variant: int = 0
    value: float = math.nan
    note: str = ""
    offers: tuple[Offer, ...] = ()
    drag: Callable[[float, float], Offer] | None = None


def pick(panel: Panel, x: float, y: float, pixel: tuple[float, float]) -> Pick | None:
    """`pixel` is the width and height of one pixel in the panel's units."""
    if panel.probe:
        probed: Pick | None = panel.probe(x, y, pixel)
        return probed
    nearest, found = float(_REACH_IN_PIXELS), None
    for layer in panel.layers:
        if isinstance(layer, Points) and len(layer.x) and layer.items is not layer.runs:
            distances = np.hypot((layer.x - x) / pixel[0], (layer.y - y) / pixel[1])
            at = int(np.nan_to_num(distances, nan=np.inf).argmin())
            if distances[at] <= nearest:
                nearest, found = distances[at], _point(layer, at)
    areas = (_area(layer, x, y) for layer in panel.layers if isinstance(layer, Image | Bars))
    return found or next(filter(None, areas), None)


def nearest_line(
    xs: Floats, ys: Floats, x: float, y: float, pixel: tuple[float, float], reach: float
) -> int | None:
    """Of lines given as [line, end], if any is within `reach` pixels. A point has one end."""
    ends = (xs - x) / pixel[0] + 1j * (ys - y) / pixel[1]
    start, along = ends[:, 0], ends[:, -1] - ends[:, 0]
    shares = -(start * along.conj()).real / np.maximum(abs(along) ** 2, 1e-12)
    distances = abs(start + shares.clip(0, 1) * along)
    return int(distances.argmin()) if distances.min(initial=np.inf) <= reach else None


def _point(layer: Points, at: int) -> Pick:
    if layer.items is not None:
        return Pick(item=int(layer.items[at]))
    assert layer.runs is not None
    return Pick(run=int(layer.runs[at]), variant=layer.variant, value=float(layer.y[at]))


def _area(layer: Image | Bars, x: float, y: float) -> Pick | None:
    if isinstance(layer, Bars):
        under = np.flatnonzero(abs(layer.x - x) <= layer.width / 2)
        if layer.items is None or not len(under):
            return None
        return Pick(item=int(layer.items[under[0]]), value=float(layer.heights[under[0]]))
    shares = [(at - start) / (stop - start) for at, (start, stop) in ((y, layer.y), (x, layer.x))]
    if not (layer.values.size and all(0 <= share < 1 for share in shares)):
        return None
    cell = tuple(int(share * size) for share, size in zip(shares, layer.values.shape, strict=True))
    item = (
        -1 if layer.items is None else int(np.broadcast_to(layer.items, layer.values.shape)[cell])
    )
    return Pick(item=None if item < 0 else item, value=float(layer.values[cell]))
