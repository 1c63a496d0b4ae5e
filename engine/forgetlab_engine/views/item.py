"""Everything about the selected item."""

from collections.abc import Sequence

import numpy as np

from forgetlab_engine.arrays import Floats, Indices
from forgetlab_engine.charts.chart import Axis, Bars, Chart, Image, Layer, Line, Panel, Table
from forgetlab_engine.measures.overlap import overlap_between
from forgetlab_engine.playback.scene import Scene
from forgetlab_engine.playback.watched_run import WatchedRun
from forgetlab_engine.views.answers import picture_of
from forgetlab_engine.views.curves import ERROR_AXIS, so_far
from forgetlab_engine.views.parts import phase_spans, thinned, time_axis, with_activation_notes

_RIVALS = 5
_MOST_CONDITIONS = 3


def selected_item(scene: Scene) -> Chart:
    item, runs = scene.selected, scene.playback.runs[:_MOST_CONDITIONS]
    if item is None:
        return Chart("item", "Selected item", "Click an item in any plot, or choose one above.", ())
    vectors = [_vectors(watched, item) for watched in runs]
    rivals = [_rivals(watched, item) for watched in runs]
    most = max((float(overlaps.max(initial=0)) for _, overlaps in rivals), default=0)
    pictures = _picture(runs[0], item)
    panels = [
        *pictures,
        *(_answer(watched, item, layers) for watched, layers in zip(runs, vectors, strict=True)),
        _history(scene, runs, item),
        *(_rival_bars(n, watched, *rivals[n], most) for n, watched in enumerate(runs)),
    ]
    rows = [
        (watched.condition, layer, unit, value)
        for watched, layers in zip(runs, vectors, strict=True)
        for layer, values in layers.items()
        for unit, value in enumerate(values.tolist(), 1)
    ]
    caption = with_activation_notes(
        "For each condition: the item's input, hidden code, output and target, with a cell for "
        "each unit. Then its error so far, and the items whose codes overlap its own the most.",
        runs,
    )
    return Chart(
        "item",
        f"Item {' beside '.join(dict.fromkeys(one.run.patterns.names[item] for one in runs))}",
        caption,
        panels,
        lambda: Table(("condition", "layer", "unit", "value"), rows),
        row_heights=(*[1.3] * len(pictures), *[1.5] * len(runs), 1.2, *[0.7] * len(runs)),
    )


def _picture(watched: WatchedRun, item: int) -> list[Panel]:
    if watched.patterns.input_shape is None:
        return []
    rows, columns = watched.patterns.input_shape
    image = Image(picture_of(watched.patterns, item), (0, columns), (0, rows), "activation")
    return [Panel("", Axis("", (0, columns), ()), Axis("", (rows, 0), ()), [image], True)]


def _vectors(watched: WatchedRun, item: int) -> dict[str, Floats]:
    run = watched.run
    row = run.learner.inputs[item : item + 1]
    code, output = run.model.codes(row)[0], run.model.respond(row)[0]
    vectors = {"input": row[0]}
    vectors.setdefault(run.model.code_units, code)
    return vectors | {"output": output, "target": run.learner.desired[item]}


def _answer(watched: WatchedRun, item: int, vectors: dict[str, Floats]) -> Panel:
    patterns, scores = watched.patterns, watched.run.scores()
    verdict = f"{'correct' if scores.correct[item] else 'wrong'}, error {scores.error[item]:.2f}"
    said, meant = patterns.answers(
        np.array([vectors["output"], vectors["target"]]), np.full(2, item)
    )
    if np.isnan(vectors["output"]).all():
        verdict = "no answer"
    elif said != meant:
        verdict = f"says {said}, not {meant}"
    elif said:
        verdict = f"says {said}; {verdict}"
    strips = [
        Image(
            thinned(values[None]),
            (0, 1),
            (row + 0.06, row + 0.94),
            "activation",
            label="Activation",
        )
        for row, values in enumerate(vectors.values())
    ]
    ticks = tuple((row + 0.5, layer) for row, layer in enumerate(vectors))
    return Panel(
        f"{watched.label}\n{verdict}",
        Axis("", (0, 1), ()),
        Axis("", (len(ticks), 0), ticks),
        strips,
    )


def _history(scene: Scene, runs: Sequence[WatchedRun], item: int) -> Panel:
    playback = scene.playback
    layers: list[Layer] = [*phase_spans(playback, named=False)]
    for watched in runs:
        x, errors = so_far(playback, watched.errors_of(item), watched.run.scores().error[item])
        layers.append(Line(x, errors, watched.role, watched.label))
    axis = Axis("Time, as on the timeline", time_axis(playback).limits, ())
    return Panel("Its history", axis, ERROR_AXIS, layers)


def _rivals(watched: WatchedRun, item: int) -> tuple[Indices, Floats]:
    others = watched.followed[watched.followed != item]
    if not len(others):
        return others, np.empty(0)
    overlaps = overlap_between(watched.run.codes(np.array([item])), watched.run.codes(others))[0]
    nearest = np.argsort(-overlaps, kind="stable")[:_RIVALS]
    return others[nearest], overlaps[nearest]


def _rival_bars(
    number: int, watched: WatchedRun, items: Indices, overlaps: Floats, most: float
) -> Panel:
    places, top = np.arange(len(items), dtype=float), max(0.1, np.ceil(most * 10) / 10)
    names = tuple((place, watched.patterns.names[item]) for place, item in enumerate(items))
    return Panel(
        "" if number else "Items that overlap it most",
        Axis("", (-0.5, _RIVALS - 0.5), names),
        Axis("", (0, top), ((0, "0"), (top, f"{top:g}"))),
        [Bars(places, overlaps, watched.role, width=0.6, items=items)],
    )
