"""What a model keeps inside, in its own terms."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from forgetlab_engine.arrays import Floats
from forgetlab_engine.charts.chart import Chart, Image, Panel, plotted_numbers
from forgetlab_engine.playback.scene import Scene
from forgetlab_engine.playback.watched_run import WatchedRun
from forgetlab_engine.views.inside_alcove import alcove_panels
from forgetlab_engine.views.inside_sdm import sdm_panels
from forgetlab_engine.views.parts import block_axis, block_images, thinned, unit_axis


def inside_the_model(scene: Scene) -> Chart:
    watched_runs, panels, captions = scene.playback.watched_runs, [], []
    for watched in watched_runs:
        *pair, caption = _DRAWINGS[watched.run.model.inside](scene, watched)
        panels += [replace(panel, title=f"{watched.label}\n{panel.title}") for panel in pair]
        captions.append(caption)
    caption, columns = " ".join(dict.fromkeys(captions)), 2 if len(watched_runs) <= 2 else 4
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


# By `Model.inside`: two panels, and a caption for them.
_DRAWINGS: dict[str, Callable[[Scene, WatchedRun], tuple[Panel, Panel, str]]] = {
    "layers": _any_model,
    "locations": sdm_panels,
    "fields": alcove_panels,
}
