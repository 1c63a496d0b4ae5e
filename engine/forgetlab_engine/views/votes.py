"""One read of a sparse distributed memory, step by step."""

import math

import numpy as np

from forgetlab_engine.arrays import Floats, Indices, spread_sample
from forgetlab_engine.charts.chart import Axis, Chart, Image, Layer, Panel, Points, plotted_numbers
from forgetlab_engine.models.sdm import SparseMemory
from forgetlab_engine.playback.scene import Scene
from forgetlab_engine.playback.watched_run import WatchedRun

_MOST_POINTS = 1500
_CAPTION = (
    "One read of the selected item, or else of the first to be stored. Its cue activates the "
    "locations whose addresses are near it; they are laid out in no special order. Each output bit "
    "adds up those locations' counters, and is on if that vote is above 0. Other items that share "
    "the locations add noise to the votes. Bits are shown row by row."
)


def cue_to_answer(scene: Scene) -> Chart:
    runs = [watched for watched in scene.playback.runs if watched.run.model.inside == "locations"]
    panels = [panel for watched in runs for panel in _steps(scene, watched)]
    caption = _CAPTION if runs else "This view is for a sparse distributed memory."
    title = "Cue, locations, votes and answer"
    return Chart("votes", title, caption, panels, lambda: plotted_numbers(panels), 4)


def _steps(scene: Scene, watched: WatchedRun) -> list[Panel]:
    run, memory = watched.run, watched.run.model
    assert isinstance(memory, SparseMemory)
    item = int(run.plan.order[0]) if scene.selected is None else scene.selected
    row = run.learner.inputs[item : item + 1]
    (active,), (votes,) = memory.active_locations(row), memory.votes(row)
    (cue,), (answer,) = memory.cues(row) > 0.5, memory.respond(row)
    wrong = np.flatnonzero((answer > 0.5) != (run.learner.desired[item] > 0.5))
    largest, columns = int(abs(votes).max()), _columns(len(votes))
    rows, size = -(-len(votes) // columns), min(1.6, 16 / columns)
    x, y = (wrong % columns + 0.5) / columns, (wrong // columns + 0.5) / rows
    marks = [
        Points(x, y, "paper", size=1.35 * size),
        Points(x, y, "positive", "Wrong bit", size=size),
    ]
    verdict = f"{len(wrong):,} of {len(votes):,} bits wrong" if len(wrong) else "every bit right"
    shares = Image(
        _folded(votes / (largest or 1)), (0, 1), (0, 1), "activation", (-1, 1), "Relative vote"
    )
    whose = watched.label if len(scene.playback.runs) > 1 else f"{len(cue):,} bits"
    steps: dict[str, list[Layer]] = {
        f"1. Cue for {run.patterns.names[item]}\n{whose}": [_bits(cue)],
        f"2. Locations\n{len(active):,} of {memory.addresses.count:,} active": _locations(
            active, memory.addresses.count
        ),
        f"3. Votes\n{f'up to ±{largest:,}' if largest else 'none yet'}": [shares],
        f"4. Answer\n{verdict if largest else 'a guess'}": [_bits(answer), *marks],
    }
    across, down = Axis("", (0, 1), ()), Axis("", (1, 0), ())
    return [Panel(title, across, down, layers, True) for title, layers in steps.items()]


def _columns(count: int) -> int:
    """Of a full rectangle, if there is one that is nearly square."""
    side = math.ceil(math.sqrt(count))
    return next((n for n in range(side, 3 * side // 2 + 1) if count % n == 0), side)


def _folded(values: Floats) -> Floats:
    columns = _columns(len(values))
    return np.append(values, np.full(-len(values) % columns, np.nan)).reshape(-1, columns)


def _bits(bits: Floats) -> Image:
    return Image(_folded(0.06 + 0.8 * bits), (0, 1), (0, 1), "activation")


def _locations(active: Indices, count: int) -> list[Layer]:
    side = math.ceil(math.sqrt(count))
    y, x = (
        np.array(np.divmod(active[spread_sample(len(active), _MOST_POINTS)], side)) + 0.5
    ) / side
    return [
        Image(np.full((1, 1), 0.06), (0, 1), (0, 1), "activation"),
        Points(x, y, "old", "Active location", size=0.75 if len(active) < 150 else 0.35),
    ]
