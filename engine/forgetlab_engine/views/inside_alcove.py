"""ALCOVE's receptive fields and attention."""

import numpy as np

from forgetlab_engine.charts.chart import Axis, Bars, Layer, Panel, Rule
from forgetlab_engine.playback.scene import Scene
from forgetlab_engine.playback.watched_run import WatchedRun
from forgetlab_engine.views.parts import block_axis, block_images, selection_rule, unit_axis

_CAPTION = (
    "Each column is one node's receptive field: how strongly it answers to each item. Wider "
    "fields share more items. Attention stretches the space along an input, so that items which "
    "differ there share fewer nodes."
)


def alcove_panels(scene: Scene, watched: WatchedRun) -> tuple[Panel, Panel, str]:
    return _fields(scene, watched), _attention(watched), _CAPTION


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
