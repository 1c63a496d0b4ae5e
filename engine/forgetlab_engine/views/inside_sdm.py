"""A sparse distributed memory's active locations."""

import numpy as np

from forgetlab_engine.arrays import Indices, spread_sample
from forgetlab_engine.charts.chart import Axis, Image, Layer, Panel, Points
from forgetlab_engine.models.sdm import SparseMemory
from forgetlab_engine.playback.scene import Scene
from forgetlab_engine.playback.watched_run import WatchedRun
from forgetlab_engine.views.parts import thinned, unit_axis

_MOST_OTHERS = 200
_MOST_POINTS = 1500
_MOST_ROWS = 120
_CAPTION = (
    "Left: the locations that one item activates, laid out in a square in no special order. The "
    "item is the selected one, or else the latest. Only where another item shares a location can "
    "either disturb the other; the rival shown shares the most, of up to "
    f"{_MOST_OTHERS} items. Right: the counters of those locations. A read adds up each column "
    "and takes the sign."
)


def sdm_panels(scene: Scene, watched: WatchedRun) -> tuple[Panel, Panel, str]:
    memory, item = watched.run.model, scene.item_in_focus(watched)
    assert isinstance(memory, SparseMemory)
    (active,) = memory.active_locations(watched.run.learner.inputs[item : item + 1])
    return _locations(watched, memory, item, active), _counters(memory, active), _CAPTION


def _locations(watched: WatchedRun, memory: SparseMemory, item: int, active: Indices) -> Panel:
    names, count = watched.patterns.names, memory.addresses.count
    side = int(np.ceil(np.sqrt(count)))
    size = 1.0 if len(active) < 150 else 0.3

    def points(locations: Indices, color: str, label: str, scale: float = 1.0) -> Points:
        y, x = np.divmod(locations[spread_sample(len(locations), _MOST_POINTS)], side)
        return Points(x + 0.5, y + 0.5, color, label, size=size * scale)

    layers: list[Layer] = [points(active, "old", "Active for the item")]
    title = f"radius {memory.addresses.radius}: {len(active):,} active for {names[item]}"
    others = watched.followed[spread_sample(len(watched.followed), _MOST_OTHERS)]
    if len(others := others[others != item]):
        theirs = memory.active_locations(watched.run.learner.inputs[others])
        is_active = np.zeros(count, bool)
        is_active[active] = True
        rival = int(np.argmax([np.count_nonzero(is_active[one]) for one in theirs]))
        shared = theirs[rival][is_active[theirs[rival]]]
        layers.insert(0, points(theirs[rival], "muted", "For its rival", 0.7))
        layers.append(points(shared, "new", "Shared", 1.4 if size == 1 else 4))
        below = f"{len(shared):,} shared with {names[others[rival]]}"
    else:
        below = ""
    limits = (-0.03 * side, 1.03 * side)
    return Panel(title, Axis(below, limits, ()), Axis(f"{count:,} locations", limits, ()), layers)


def _counters(memory: SparseMemory, active: Indices) -> Panel:
    rows = memory.counters[active[spread_sample(len(active), _MOST_ROWS)]].astype(np.float32)
    across, down = (
        unit_axis("Output bit", rows.shape[1]),
        unit_axis("Active location", max(1, len(active))),
    )
    if not len(active):
        return Panel("no location is active", across, down, [])
    largest = float(np.abs(rows).max())
    shares = thinned(rows) / (largest or 1)
    image = Image(shares, across.limits, down.limits, "signed", (-1, 1), "Relative count")
    return Panel(f"counters, up to ±{largest:.0f}", across, down, [image])
