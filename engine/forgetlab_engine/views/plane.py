"""Items with two inputs as points, over the answer that each model gives at every place."""

from collections.abc import Iterator
from itertools import cycle
from typing import Any, NamedTuple

import numpy as np
from contourpy import contour_generator

from forgetlab_engine.arrays import Floats, Indices
from forgetlab_engine.charts.chart import (
    Axis,
    Bars,
    Chart,
    Image,
    Layer,
    Line,
    Marker,
    Panel,
    Points,
    Table,
    grid_columns,
)
from forgetlab_engine.charts.palette import CLASS_COLORS, class_shades
from forgetlab_engine.charts.picking import Offer, Pick, nearest_line
from forgetlab_engine.patterns import PatternSet
from forgetlab_engine.patterns.pattern_set import HELD_OUT
from forgetlab_engine.playback.scene import Scene
from forgetlab_engine.playback.watched_run import WatchedRun
from forgetlab_engine.simulation import START
from forgetlab_engine.views.parts import ring, sharing_axes
from forgetlab_engine.wording import capitalised, named

# The model is asked at so many places each way, and the picture is interpolated between them.
_ASKED, _PAINTED, _SKETCHED = 41, 208, 112
_MARGIN = 0.08
_REACH_IN_PIXELS = 12
_MARKERS: tuple[Marker, ...] = ("circle", "square", "diamond", "triangle")
_CAPTION = (
    "Each point is an item, placed by its two inputs. Its colour is its right answer, and its "
    "shape shows when it is taught; it is faint until then. The background is the answer that the "
    "model gives at each place, paler where it is less sure."
)


class _Sheet(NamedTuple):
    """What stays the same throughout a run. A class is a distinct target."""

    xs: Floats
    ys: Floats
    inputs: Floats
    targets: Floats
    names: list[str]
    classes: Indices

    def leads(self, watched: WatchedRun) -> Floats:
        """[class, y, x]: how much nearer the answer is to that class than to any other, up to 1."""
        answers = np.nan_to_num(watched.run.model.leanings(self.inputs), nan=0.5)
        nearness = 2 * self.targets @ answers.T - self.targets.sum(axis=1)[:, None]
        apart = np.abs(self.targets[:, None] - self.targets).sum(axis=2)
        ahead = (nearness[:, None] - nearness) / np.maximum(apart, 1)[:, :, None]
        ahead[apart == 0] = 1
        return np.asarray(ahead.min(axis=1).reshape(-1, _ASKED, _ASKED))

    def boundary(self, leads: Floats) -> tuple[Floats, Floats]:
        # Just above 0, so that a model with no opinion has no boundary.
        lines: list[Any] = [np.empty((0, 2))]
        for lead in leads[: 1 if len(leads) == 2 else None]:
            for line in contour_generator(self.xs, self.ys, lead).lines(1e-6):
                lines += [line, [[np.nan, np.nan]]]
        x, y = np.vstack(lines).T
        return x, y


def plane(scene: Scene) -> Chart:
    runs = scene.playback.runs
    if "plane" not in scene.cache:
        scene.cache["plane"] = [_sheet(watched) for watched in runs]
    sheets = scene.cache["plane"]
    if None in sheets:
        why = f"This view needs items with two numbers as inputs, and up to {CLASS_COLORS} answers."
        return Chart("plane", "Plane", f"{why} The preset 'Two tasks on a plane' has such.", ())
    shown = [(one, sheet, sheet.leads(one)) for one, sheet in zip(runs, sheets, strict=True)]
    panels = [_panel(scene, *one) for one in shown]

    def rows() -> Iterator[tuple[Any, ...]]:
        for watched, sheet, leads in shown:
            for (row, column), best in np.ndenumerate(leads.argmax(axis=0)):
                place = sheet.xs[column], sheet.ys[row]
                yield watched.condition, *place, sheet.names[best], leads[best, row, column]

    columns = grid_columns(len(panels), 3)
    return Chart(
        "plane",
        "Answers on the plane",
        _CAPTION,
        sharing_axes(panels, columns),
        lambda: Table(("condition", "x", "y", "answer", "lead"), rows()),
        columns,
    )


def _sheet(watched: WatchedRun) -> _Sheet | None:
    run, patterns = watched.run, watched.patterns
    if patterns.inputs.shape[1] != 2 or patterns.input_slots:
        return None
    rounded = patterns.targets > 0.5
    for slot in patterns.target_slots:
        rounded[:, slot.units] = slot.clean(patterns.targets)
    # Negated, so that classes come in the order of their units.
    others, classes = np.unique(~rounded, axis=0, return_inverse=True)
    targets, classes = 1.0 - others, classes.ravel()
    if [slot.is_one_of for slot in patterns.target_slots] == [True]:
        # A class keeps its colour while it has no items.
        targets, classes = np.eye(rounded.shape[1]), rounded.argmax(axis=1)
    if len(targets) > CLASS_COLORS:
        return None
    extent = run.setup.patterns.extent
    low, high = np.c_[extent, extent] if extent else np.array(patterns.input_range, float)
    margin = np.where(high > low, (high - low) * _MARGIN / (3 if extent else 1), 0.5)
    xs, ys = np.linspace(low - margin, high + margin, _ASKED).T.copy()
    places = np.stack(np.meshgrid(xs, ys), axis=-1).reshape(-1, 2)
    inputs: Floats = run.setup.model.scaled(places, run.given).astype(run.model.dtype)
    return _Sheet(xs, ys, inputs, targets, _class_names(patterns, targets), classes)


def _class_names(patterns: PatternSet, targets: Floats) -> list[str]:
    if patterns.target_slots:
        return patterns.answers(targets)
    if targets.shape[1] == 1:
        return ["output above 0.5" if on else "output below 0.5" for on in targets[:, 0]]
    return ["outputs " + " ".join(f"{bit:.0f}" for bit in row) for row in targets]


def _refined(values: Floats, cells: int) -> Floats:
    """Along the middle axis, which then comes last. A matrix product would wake idle threads."""
    at = (np.arange(cells) + 0.5) / cells * (_ASKED - 1)
    below, share = at.astype(int), (at % 1).astype(np.float32)[:, None]
    return np.asarray(values[:, below] * (1 - share) + values[:, below + 1] * share).swapaxes(1, 2)


def _panel(scene: Scene, watched: WatchedRun, sheet: _Sheet, leads: Floats) -> Panel:
    across, up = (sheet.xs[0], sheet.xs[-1]), (sheet.ys[0], sheet.ys[-1])
    cells = _SKETCHED if scene.playback.is_sketch else _PAINTED
    painted = _refined(_refined(leads.astype(np.float32), cells), cells)
    best, lead = np.zeros(painted.shape[1:], int), painted[0]
    for number in range(1, len(painted)):
        best[painted[number] > lead], lead = number, np.maximum(lead, painted[number])
    layers: list[Layer] = [Image(class_shades(best, lead.clip(0, 1)), across, up, "classes")]
    frame = np.array(across)[[0, 1, 1, 0, 0]], np.array(up)[[0, 0, 1, 1, 0]]
    layers += [Line(*frame, "muted", width=0.4), Line(*sheet.boundary(leads), "ink", "Boundary")]
    layers += [*_earlier(scene, watched, sheet), *_items(scene, watched, sheet)]
    if watched is scene.playback.runs[0] or sheet.names != scene.cache["plane"][0].names:
        layers[:0] = _keys(watched, sheet)
    is_placed = watched.run.setup.patterns.extent is not None
    x, y = (
        # A little wider, so that the frame is not cut off.
        Axis("", (low - 0.01, high + 0.01), ()) if is_placed else Axis(f"Input {n}", (low, high))
        for n, (low, high) in ((1, across), (2, up))
    )
    probe = _Probe(scene, watched, sheet, leads)
    return Panel(f"{watched.label}\n{_scores(watched)}", x, y, layers, is_placed, probe)


def _keys(watched: WatchedRun, sheet: _Sheet) -> Iterator[Layer]:
    """Empty layers, for the legend."""
    none = sheet.xs[:0]
    for number, name in enumerate(sheet.names):
        yield Bars(none, none, f"class{number}", capitalised(name))
    for (name, _), marker in zip(_lists(watched), cycle(_MARKERS)):
        yield Points(none, none, "muted", name, marker, 1.4)
    yield Points(none, none, "positive", "Wrong", size=1.8, hollow=True)


def _earlier(scene: Scene, watched: WatchedRun, sheet: _Sheet) -> list[Line]:
    since, when = scene.reference()
    if since == START:
        return []
    key = f"plane {watched.condition}"
    if scene.playback.is_sketch:
        # Going back for it would take a fifth of a frame's time.
        scene.cache[key] = since, (sheet.xs[:0], sheet.xs[:0])
    if scene.cache.get(key, [None])[0] != since:
        with watched.visiting(since):
            scene.cache[key] = since, sheet.boundary(sheet.leads(watched))
    label = "Boundary at the mark" if scene.mark else f"Boundary when {when}"
    _, (x, y) = scene.cache[key]
    return [Line(x, y, "muted", label, "dashed", 0.8)]


def _lists(watched: WatchedRun) -> Iterator[tuple[str, Indices]]:
    patterns = watched.patterns
    for number, name in [*enumerate(patterns.list_names), (HELD_OUT, "")]:
        if len(items := patterns.in_list(number)):
            yield capitalised(named(patterns.list_noun, name)) if name else "Unseen", items


def _scores(watched: WatchedRun) -> str:
    correct, taught = watched.run.scores().correct, watched.patterns.mask(watched.run.memory.seen)
    scores = [
        f"{name}: {correct[items].sum():,.0f} of {len(items):,}"
        for name, items in _lists(watched)
        if taught[items].any()
    ]
    return " · ".join(scores[:3]) or "Nothing taught yet"


def _items(scene: Scene, watched: WatchedRun, sheet: _Sheet) -> list[Layer]:
    patterns, followed = watched.patterns, watched.patterns.mask(watched.followed)
    (x, y), taught = patterns.inputs.T, patterns.mask(watched.run.memory.seen)
    size = 1.7 if len(watched.followed) < 60 else 1.1 if len(watched.followed) < 400 else 0.6
    size *= 1.2 if len(scene.playback.runs) <= 2 else 0.85
    layers: list[Layer] = []
    for number, (_, items) in enumerate(_lists(watched)):
        marker, items = _MARKERS[number % len(_MARKERS)], items[followed[items]]
        scale = size * (0.92 if marker == "square" else 1)
        faint = items[~taught[items]]
        layers.append(Points(x[faint], y[faint], "paper", "", marker, scale + 0.35))
        for kind in range(len(sheet.names)):
            own = items[sheet.classes[items] == kind]
            for shown, opacity in (own[taught[own]], 1.0), (own[~taught[own]], 0.55):
                if len(shown):
                    place = x[shown], y[shown]
                    layers.append(
                        Points(*place, f"class{kind}", "", marker, scale, opacity=opacity)
                    )
    wrong = followed & taught & (watched.run.scores().correct == 0)
    layers.append(Points(x[wrong], y[wrong], "positive", size=1.8 * size, hollow=True))
    return layers + ring(watched, np.arange(len(x)), x, y, scene.selected)


class _Probe:
    """Keeps no run, as the window's thread calls it."""

    def __init__(self, scene: Scene, watched: WatchedRun, sheet: _Sheet, leads: Floats) -> None:
        self._sheet, self._leads, self._items = sheet, leads, watched.followed
        self._patterns, self._source = watched.patterns, watched.run.setup.patterns
        # Edits go to the experiment's own points, and not to a condition's or to drawn items.
        self._is_shared = self._source == scene.playback.experiment.patterns
        self._given = len(watched.run.given)

    def __call__(self, x: float, y: float, pixel: tuple[float, float]) -> Pick:
        sheet, places = self._sheet, self._patterns.inputs[self._items]
        near = nearest_line(places[:, :1], places[:, 1:], x, y, pixel, _REACH_IN_PIXELS)
        item = None if near is None else int(self._items[near])
        x, y = (x, y) if near is None else places[near].tolist()
        leads = self._leads[:, abs(sheet.ys - y).argmin(), abs(sheet.xs - x).argmin()]
        answer = sheet.names[leads.argmax()] if leads.max() > 0 else "undecided"
        note = f"At {x:.3g}, {y:.3g} the answer is {answer}."
        if item is not None:
            note = f"{self._patterns.names[item]} should be {sheet.names[sheet.classes[item]]}."
        if not (self._is_shared and self._source.extent and (item or 0) < self._given):
            return Pick(item, note=note)
        offers = tuple(_offer(*edit) for edit in self._source.edits_at(item, x, y).items())
        if item is None:
            return Pick(note=f"{note} Click to add a point.", offers=offers)
        label = f"Move {self._patterns.names[item]}"
        return Pick(
            item,
            note=f"{note} Drag it, or right-click to change or remove it.",
            offers=offers,
            drag=lambda x, y: _offer(label, self._source.moved(item, x, y)),
        )


def _offer(label: str, settings: dict[str, Any]) -> Offer:
    return Offer(label, {f"patterns.{name}": value for name, value in settings.items()})
