"""What a model keeps inside, in its own terms."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from forgetlab_engine.arrays import Floats, Indices, spread_sample
from forgetlab_engine.charts.chart import (
    Axis,
    Bars,
    Chart,
    Image,
    Layer,
    Panel,
    Points,
    Rule,
    plotted_numbers,
)
from forgetlab_engine.models.sdm import SparseMemory
from forgetlab_engine.playback.scene import Scene
from forgetlab_engine.playback.watched_run import WatchedRun
from forgetlab_engine.views.memories import memory_panels
from forgetlab_engine.views.parts import (
    block_axis,
    block_images,
    selection_rule,
    thinned,
    unit_axis,
)

_MOST_OTHERS = 200
_MOST_POINTS = 1500
_MOST_ROWS = 120
_OF_LOCATIONS = (
    "Left: the locations that one item activates, laid out in a square in no special order. The "
    "item is the selected one, or else the latest. Only where another item shares a location can "
    "either disturb the other; the rival shown shares the most, of up to "
    f"{_MOST_OTHERS} items. Right: the counters of those locations. A read adds up each column "
    "and takes the sign."
)
_OF_FIELDS = (
    "Each column is one node's receptive field: how strongly it answers to each item. Wider "
    "fields share more items. Attention stretches the space along an input, so that items which "
    "differ there share fewer nodes."
)


def inside_the_model(scene: Scene) -> Chart:
    runs, panels, captions = scene.playback.runs, [], []
    for watched in runs:
        *pair, caption = _DRAWINGS[watched.run.model.inside](scene, watched)
        panels += [replace(panel, title=f"{watched.label}\n{panel.title}") for panel in pair]
        captions.append(caption)
    caption, columns = " ".join(dict.fromkeys(captions)), 2 if len(runs) <= 2 else 4
    return Chart(
        "inside", "Inside the model", caption, panels, lambda: plotted_numbers(panels), columns
    )


def _any_model(scene: Scene, watched: WatchedRun) -> tuple[Panel, Panel, str]:
    run = watched.run
    if len(weights := run.model.weights()) >= 2:
        first, last = _matrix("from the inputs", weights[0]), _matrix("to the outputs", weights[-1])
        return first, last, "Each cell is one weight, as a share of its layer's largest."
    inputs = run.learner.inputs[watched.followed]
    codes = _rows(watched, "codes", "Unit", run.model.codes(inputs))
    answers = _rows(watched, "answers", "Output unit", run.model.respond(inputs))
    return codes, answers, "Each row is one item's code, or the answer to it; blank is no answer."


def _matrix(title: str, weights: Floats) -> Panel:
    across, down = unit_axis("From unit", len(weights) - 1), unit_axis("To unit", weights.shape[1])
    shown = thinned(thinned(weights[:-1]).T)
    shares = shown / (np.abs(weights[:-1]).max() or 1)
    image = Image(shares, across.limits, down.limits, "signed", (-1, 1), "Relative weight")
    return Panel(f"weights {title}", across, down, [image])


def _rows(watched: WatchedRun, title: str, unit: str, values: Floats) -> Panel:
    across = unit_axis(unit, values.shape[1])
    return Panel(title, across, block_axis(watched.blocks), block_images(watched, values, across))


def alcove_panels(scene: Scene, watched: WatchedRun) -> tuple[Panel, Panel, str]:
    return _fields(scene, watched), _attention(watched), _OF_FIELDS


def _fields(scene: Scene, watched: WatchedRun) -> Panel:
    codes = watched.run.codes(watched.followed)
    across = unit_axis("Hidden node", codes.shape[1])
    layers = [*block_images(watched, codes, across), *selection_rule(watched, scene.selected)]
    return Panel("receptive fields", across, block_axis(watched.blocks), layers)


def _attention(watched: WatchedRun) -> Panel:
    attention = watched.run.model.state["attention"].copy()
    units = len(attention)
    # The scale doubles when it must, so that bars are seen to grow against it.
    top = 2 / units * 2 ** np.ceil(np.log2(max(1, 0.55 * units * attention.max())))
    layers: list[Layer] = [
        Bars(np.arange(1.0, units + 1), attention, watched.role),
        Rule(1 / units, "muted", "Attention at the start"),
    ]
    return Panel("attention", unit_axis("Input unit", units), Axis("Attention", (0, top)), layers)


def sdm_panels(scene: Scene, watched: WatchedRun) -> tuple[Panel, Panel, str]:
    memory, item = watched.run.model, scene.item_in_focus(watched)
    assert isinstance(memory, SparseMemory)
    (active,) = memory.active_locations(watched.run.learner.inputs[item : item + 1])
    return _locations(watched, memory, item, active), _counters(memory, active), _OF_LOCATIONS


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


# By `Model.inside`: two panels, and a caption for them.
_DRAWINGS: dict[str, Callable[[Scene, WatchedRun], tuple[Panel, Panel, str]]] = {
    "layers": _any_model,
    "locations": sdm_panels,
    "fields": alcove_panels,
    "memories": memory_panels,
}
