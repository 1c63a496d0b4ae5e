"""What a model keeps inside, in its own terms."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from forgetlab_engine.arrays import Floats
from forgetlab_engine.charts.chart import Chart, Image, Panel, plotted_numbers
from forgetlab_engine.playback.scene import Scene
from forgetlab_engine.playback.watched_run import Lane
from forgetlab_engine.views.inside_alcove import alcove_panels
from forgetlab_engine.views.inside_sdm import sdm_panels
from forgetlab_engine.views.parts import block_axis, block_images, thinned, unit_axis

# By the model's kind: two panels, and a caption for them.
_OWN_VIEWS: dict[str, Callable[[Scene, Lane], tuple[Panel, Panel, str]]] = {
    "sdm": sdm_panels,
    "alcove": alcove_panels,
}


def inside_the_model(scene: Scene) -> Chart:
    lanes, panels, captions = scene.playback.lanes, [], []
    for lane in lanes:
        *pair, caption = _OWN_VIEWS.get(lane.run.setup.model.kind, _any_model)(scene, lane)
        panels += [replace(panel, title=f"{lane.label}\n{panel.title}") for panel in pair]
        captions.append(caption)
    caption, columns = " ".join(dict.fromkeys(captions)), 2 if len(lanes) <= 2 else 4
    return Chart(
        "inside", "Inside the model", caption, panels, lambda: plotted_numbers(panels), columns
    )


def _any_model(scene: Scene, lane: Lane) -> tuple[Panel, Panel, str]:
    run = lane.run
    if len(weights := run.model.weights()) >= 2:
        first, last = _matrix("from the inputs", weights[0]), _matrix("to the outputs", weights[-1])
        return first, last, "Each cell is one weight, as a share of its layer's largest."
    inputs = run.learner.inputs[lane.followed]
    codes = _rows(lane, "codes", "Unit", run.model.codes(inputs))
    answers = _rows(lane, "answers", "Output unit", run.model.respond(inputs))
    return codes, answers, "Each row is one item's code, or the answer to it; blank is no answer."


def _matrix(title: str, weights: Floats) -> Panel:
    across, down = unit_axis("From unit", len(weights) - 1), unit_axis("To unit", weights.shape[1])
    shown = thinned(thinned(weights[:-1]).T)
    shares = shown / (np.abs(weights[:-1]).max() or 1)
    image = Image(shares, across.limits, down.limits, "signed", (-1, 1), "Relative weight")
    return Panel(f"weights {title}", across, down, [image])


def _rows(lane: Lane, title: str, unit: str, values: Floats) -> Panel:
    across = unit_axis(unit, values.shape[1])
    return Panel(title, across, block_axis(lane.blocks), block_images(lane, values, across))
