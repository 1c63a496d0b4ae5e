"""Each item's hidden code, as it is now."""

import math

from forgetlab_engine.arrays import Floats
from forgetlab_engine.charts.chart import Chart, Panel, Table
from forgetlab_engine.playback.scene import Scene
from forgetlab_engine.playback.watched_run import WatchedRun
from forgetlab_engine.views.parts import (
    block_axis,
    block_images,
    selection_rule,
    side_by_side,
    unit_axis,
    with_activation_notes,
)


def hidden_codes(scene: Scene) -> Chart:
    runs = scene.playback.runs
    codes = [watched.run.codes(watched.followed) for watched in runs]
    panels = [_panel(scene, watched, own) for watched, own in zip(runs, codes, strict=True)]

    def table() -> Table:
        rows = (
            (watched.condition, watched.patterns.names[item], unit, activation)
            for watched, own in zip(runs, codes, strict=True)
            for item, code in zip(watched.followed, own, strict=True)
            for unit, activation in enumerate(code, 1)
        )
        return Table(("condition", "item", "unit", "activation"), rows)

    caption = with_activation_notes(
        "One row for each item: the hidden units that it switches on. Items that use the same "
        "units overlap, and learning one disturbs the other. Overlap is the activity that two "
        "codes share per unit, as a mean over all pairs of the items taught first. "
        "Similarity is the cosine between codes, which is fairer between different models.",
        runs,
    )
    return side_by_side("codes", "Hidden codes", caption, panels, table)


def _panel(scene: Scene, watched: WatchedRun, codes: Floats) -> Panel:
    axis = unit_axis(f"{watched.run.model.code_units.capitalize()} unit", codes.shape[1])
    images = block_images(watched, codes, axis)
    overlap, similarity = watched.code_overlap()
    digits = 2 if overlap >= 0.01 else 3
    below = f"\noverlap {overlap:.{digits}f}, similarity {similarity:.2f}"
    title = watched.label + below * (not math.isnan(overlap))
    return Panel(
        title, axis, block_axis(watched.blocks), [*images, *selection_rule(watched, scene.selected)]
    )
