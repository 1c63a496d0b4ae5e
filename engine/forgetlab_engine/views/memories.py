"""Inside a model with two memories: what each part answers, and what was replayed."""

from typing import NamedTuple

import numpy as np

from forgetlab_engine.arrays import Floats, Indices, Mask, spread_sample
from forgetlab_engine.charts.chart import Axis, Bars, Layer, Panel, Points, Text
from forgetlab_engine.models.two_memories import StoreAndNetwork
from forgetlab_engine.playback.scene import Scene
from forgetlab_engine.playback.watched_run import WatchedRun

_MOST_ITEMS = 64
_ITEMS_IN_WORDS = 5
_LONGEST_WORD = 14
_CAPTION = (
    "Left: the items taught so far, and whether the store alone, the network alone and the whole "
    "model get each right. Bars show last night's replays, on a scale set by the most replayed. "
    "Right: the answers to a few items, with wrong ones crossed. A replay teaches the network "
    "the store's answer, right or wrong."
)
_STORE_TITLES = {"none": "Store", "tests": "(Store)", "complete": "No store"}
_LESIONS = {
    "none": "both parts answer",
    "tests": "the store teaches, but does not answer",
    "complete": "the store is gone",
}


class _Part(NamedTuple):
    """`answers` and `correct` have a row for every item."""

    name: str
    answers: Floats
    correct: Mask


def memory_panels(scene: Scene, watched: WatchedRun) -> tuple[Panel, Panel, str]:
    run, model = watched.run, watched.run.model
    assert isinstance(model, StoreAndNetwork)
    inputs, lesion = run.learner.inputs, model.settings.lesion
    recalled = model.recall(inputs) * (np.nan if lesion == "complete" else 1)
    parts = [
        _Part(name, answers, run.score(answers).correct > 0)
        for name, answers in (
            (_STORE_TITLES[lesion], recalled),
            ("Network", model.network_answer(inputs)),
            ("Answer", model.respond(inputs)),
        )
    ]
    order = run.plan.order[np.isin(run.plan.order, run.learner.domain)]
    order = order[spread_sample(len(order), _MOST_ITEMS)]
    places = np.flatnonzero(np.isin(order, run.memory.seen))
    items = order[places]
    replays = model.replays_of(*run.learner.rows(items)) * (lesion != "complete")
    across = Axis("Items, from the first taught to the last", (-1, len(order)), ())
    down = Axis("", (0, 4.5), ((0.6, "Replays"), *((4 - n, p.name) for n, p in enumerate(parts))))
    marks = Panel(_LESIONS[lesion], across, down, _marks(parts, items, places, replays))
    return marks, _in_words(watched, parts, items, scene.selected), _CAPTION


def _marks(parts: list[_Part], items: Indices, places: Indices, replays: Indices) -> list[Layer]:
    x, layers = places.astype(float), list[Layer]()
    for row, part in enumerate(parts):
        right, answered = part.correct[items], ~np.isnan(part.answers[items, 0])
        for at, color, label in (right, "old", "Right"), (answered & ~right, "positive", "Wrong"):
            y, hollow = np.full(at.sum(), 4.0 - row), at is not right
            layers.append(Points(x[at], y, color, label, hollow=hollow, items=items[at]))
    heights, right = 1.3 * replays / replays.max(initial=1), parts[0].correct[items]
    for at, color, label in (right, "muted", "Replayed"), (~right, "positive", "Replayed wrongly"):
        at = at & (replays > 0)
        layers.append(Bars(x[at], heights[at], color, label, items=items[at]))
    return layers


def _in_words(
    watched: WatchedRun, parts: list[_Part], items: Indices, selected: int | None
) -> Panel:
    patterns, layers = watched.patterns, list[Layer]()
    evenly = np.linspace(0, len(items) - 1, min(len(items), _ITEMS_IN_WORDS))
    shown = items[evenly.astype(int)].tolist()
    if selected is not None and selected not in shown:
        shown[1:2] = [selected]
    for column, heading in enumerate(["Item", *(part.name for part in parts)]):
        layers.append(Text(column, 0, heading, "muted", (0, 0.5)))
    for row, item in enumerate(shown, 1):
        name = _short(patterns.names[item])
        layers.append(Text(0, row, name, "selected" if item == selected else "ink", (0, 0.5)))
        for column, part in enumerate(parts, 1):
            said = _short(patterns.answers(part.answers[item][None], np.array([item]))[0])
            if np.isnan(part.answers[item, 0]):
                text, color = "–", "muted"
            else:
                text, color = (
                    (said or "✓", "ink") if part.correct[item] else (f"✗ {said}", "positive")
                )
            layers.append(Text(column, row, text, color, (0, 0.5)))
    across, down = Axis("", (-0.05, 4.1), ()), Axis("", (_ITEMS_IN_WORDS + 0.6, -0.6), ())
    return Panel("some answers, oldest item first", across, down, layers)


def _short(words: str) -> str:
    return words if len(words) <= _LONGEST_WORD else f"{words[: _LONGEST_WORD - 1]}…"
