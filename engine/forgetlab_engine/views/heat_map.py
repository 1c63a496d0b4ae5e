"""Every item's error over the whole run."""

import numpy as np

from forgetlab_engine.charts.chart import Chart, Image, Layer, Panel, Rule, Table
from forgetlab_engine.playback.scene import Scene
from forgetlab_engine.playback.watched_run import UNTAUGHT, WatchedRun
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
        "error, so a row that turns strong again is an item forgotten. It is grey until "
        "the item is first taught."
    )
    return Chart(
        "items", "Every item over time", caption, sharing_axes(panels, columns), table, columns
    )


def _layers(scene: Scene, watched: WatchedRun) -> list[Layer]:
    playback, shown = scene.playback, scene.playback.columns_shown
    width = float(playback.column_xs[1])
    errors = watched.followed_errors(shown).T
    is_untaught = (watched.history["standing"][:shown].T & UNTAUGHT) > 0
    images: list[Layer] = [
        Image(
            np.where(is_untaught[block.rows] == untaught, errors[block.rows], np.nan),
            (0, min(shown * width, max(playback.x, width / 2))),
            (block.top, block.bottom),
            "grey" if untaught else "error",
            label="Not yet taught" if untaught else "Error",
            items=watched.followed[block.rows, None],
        )
        for untaught in (False, True)
        for block in watched.blocks
    ]
    return [
        *phase_spans(playback, named=watched is playback.runs[0] and len(playback.runs) <= 2),
        *images,
        *(
            Rule(stretch.left, "muted", vertical=True, style="solid")
            for stretch in playback.axis.drawn[1 : len(phase_spans(playback))]
        ),
        *selection_rule(watched, scene.selected),
    ]
