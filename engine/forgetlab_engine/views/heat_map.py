"""Every item's error over the whole run."""

import numpy as np

from forgetlab_engine.charts.chart import Chart, Image, Layer, Panel, Rule, Table
from forgetlab_engine.playback.scene import Scene
from forgetlab_engine.playback.watched_run import WatchedRun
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
        Panel(
            watched.label, time_axis(playback), block_axis(watched.blocks), _layers(scene, watched)
        )
        for watched in playback.runs
    ]

    def table() -> Table:
        places = {place: column for column, place in enumerate(column_places(playback, shown))}
        rows = (
            (watched.condition, playback.run_number, *place, watched.patterns.names[item], error)
            for watched in playback.runs
            for errors in [watched.followed_errors(shown)]
            for place, column in places.items()
            for item, error in zip(watched.followed, errors[column], strict=True)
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


def _layers(scene: Scene, watched: WatchedRun) -> list[Layer]:
    playback, shown = scene.playback, scene.playback.columns_shown
    width = float(playback.column_xs[1])
    errors = watched.followed_errors(shown)
    images: list[Layer] = [
        Image(
            np.ascontiguousarray(errors[:, block.rows].T),
            (0, shown * width),
            (block.top, block.bottom),
            "error",
            label="Error",
            items=watched.followed[block.rows, None],
        )
        for block in watched.blocks
    ]
    return [
        *phase_spans(playback, named=watched is playback.runs[0] and len(playback.runs) <= 2),
        *images,
        *(
            Rule(stretch.left, "muted", vertical=True, style="solid")
            for stretch in playback.axis.drawn[1:]
        ),
        *selection_rule(watched, scene.selected),
    ]
