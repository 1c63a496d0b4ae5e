"""Items drawn as pictures, each with the answer that it gets now."""

import math

import numpy as np

from forgetlab_engine.arrays import Floats, spread_sample
from forgetlab_engine.charts.chart import Axis, Chart, Image, Layer, Panel, Table, Text
from forgetlab_engine.patterns import PatternSet
from forgetlab_engine.playback.scene import Scene
from forgetlab_engine.playback.watched_run import WatchedRun
from forgetlab_engine.views.parts import side_by_side

_MOST_ROWS = 5
_IN_A_ROW = 4
# A picture is one unit square, and its answer stands to its right.
_CELL_WIDTH, _CELL_HEIGHT = 1.8, 1.1


def picture_of(patterns: PatternSet, item: int) -> Floats:
    """In the inputs' own shape or, if they have none, wrapped into a square."""
    values = patterns.inputs[item]
    side = math.ceil(math.sqrt(len(values)))
    rows, columns = patterns.input_shape or (-(-len(values) // side), side)
    return np.append(values, np.full(rows * columns - len(values), np.nan)).reshape(rows, columns)


def item_pictures(scene: Scene) -> Chart:
    runs = scene.playback.runs
    rows: list[tuple[str, str, str, int]] = []
    panels = [_panel(watched, rows) for watched in runs]
    caption = (
        "A few of the items behind each curve, with their inputs drawn as pictures. Beside each is "
        "the answer that it gets now, where that is one short word, and otherwise a tick or cross."
    )
    table = Table(("condition", "item", "answer", "correct"), rows)
    return side_by_side("pictures", "Items and answers", caption, panels, table)


def _panel(watched: WatchedRun, rows: list[tuple[str, str, str, int]]) -> Panel:
    run, patterns = watched.run, watched.patterns
    tracks = [track for track in run.plan.tracks if len(track.items)][:_MOST_ROWS]
    layers: list[Layer] = []
    for row, track in enumerate(tracks):
        items = track.items[spread_sample(len(track.items), _IN_A_ROW)]
        for column, (item, output) in enumerate(
            zip(items, run.model.respond(run.learner.inputs[items]), strict=True)
        ):
            x, y, correct = (
                column * _CELL_WIDTH,
                row * _CELL_HEIGHT,
                bool(run.scores().correct[item]),
            )
            said = patterns.answers(output[None], np.array([item]))[0]
            text = said if 0 < len(said) <= 2 else "✓" if correct else "✗"
            picture, picks = picture_of(patterns, item), np.array([[item]])
            layers.append(
                Image(picture, (x, x + 1), (y, y + 1), "activation", label="Input", items=picks)
            )
            layers.append(Text(x + 1.4, y + 0.5, text, "ink" if correct else "positive"))
            rows.append((watched.condition, patterns.names[item], said, int(correct)))
    ticks = tuple((row * _CELL_HEIGHT + 0.5, track.label) for row, track in enumerate(tracks))
    across = Axis("", (-0.1, _IN_A_ROW * _CELL_WIDTH), ())
    down = Axis("", (len(tracks) * _CELL_HEIGHT, 0), ticks)
    return Panel(f"{watched.label}\nwrong answers are red", across, down, layers, keeps_shape=True)
