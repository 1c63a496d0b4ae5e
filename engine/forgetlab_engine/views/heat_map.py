"""Every item's error over the whole run."""

import numpy as np

from forgetlab_engine.charts.chart import Chart, Image, Layer, Panel, Rule, Table
from forgetlab_engine.playback.scene import Scene
from forgetlab_engine.playback.watched_run import Lane
from forgetlab_engine.views.parts import (
    block_axis,
    column_places,
    phase_spans,
    selection_rule,
    sharing_axes,
    time_axis,
)


def heat_map(scene: Scene) -> Chart:
    playback, shown = scene.playback, scene.playback.columns_shown
    panels = [
        Panel(lane.label, time_axis(playback), block_axis(lane.blocks), _layers(scene, lane))
        for lane in playback.lanes
    ]

    def table() -> Table:
        places = {place: column for column, place in enumerate(column_places(playback, shown))}
        rows = (
            (lane.condition, playback.run, *place, lane.patterns.names[item], error)
            for lane in playback.lanes
            for errors in [lane.followed_errors(shown)]
            for place, column in places.items()
            for item, error in zip(lane.followed, errors[column], strict=True)
        )
        return Table(("condition", "run", "phase", "step", "patterns", "item", "error"), rows)

    columns = 1 if len(panels) <= 2 else 2
    caption = (
        "One row for each item, in the order taught. Its colour is the item's largest output "
        "error, so a row that turns strong again is an item forgotten."
    )
    return Chart(
        "items", "Every item over time", caption, sharing_axes(panels, columns), table, columns
    )


def _layers(scene: Scene, lane: Lane) -> list[Layer]:
    playback, shown = scene.playback, scene.playback.columns_shown
    width = float(playback.column_xs[1])
    errors = lane.followed_errors(shown)
    images: list[Layer] = [
        Image(
            np.ascontiguousarray(errors[:, block.rows].T),
            (0, shown * width),
            (block.top, block.bottom),
            "error",
            label="Error",
            items=lane.followed[block.rows, None],
        )
        for block in lane.blocks
    ]
    return [
        *phase_spans(playback, named=lane is playback.lanes[0] and len(playback.lanes) <= 2),
        *images,
        *(
            Rule(slot.left, "muted", vertical=True, style="solid")
            for slot in playback.axis.drawn[1:]
        ),
        *selection_rule(lane, scene.selected),
    ]
