"""Where a network's units and links lie in its picture, and what each says when pointed at."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import chain, repeat
from typing import NamedTuple

import numpy as np

from forgetlab_engine.arrays import NO_ITEMS, Floats, Indices
from forgetlab_engine.charts.picking import Offer, Pick, nearest_line
from forgetlab_engine.models.model import LESIONED_UNITS
from forgetlab_engine.patterns import Slot
from forgetlab_engine.playback.watched_run import WatchedRun

STRIP_WIDTH = 0.11
LATE_GAP = 0.14
_TARGET_OFFSET = 0.3
# Past this many in a layer, lines become a haze.
_MOST_LINKS = 80
_UNIT_PIXELS, _LINK_PIXELS = 10, 4


class Column(NamedTuple):
    """A layer's `own` units, and under them any late inputs that send beside it."""

    kind: str
    x: float
    y: Floats
    step: float
    own: int
    values: Floats
    numbers: Indices
    words: Sequence[str]
    sharpened: Indices
    lesioned: Indices

    def name(self, unit: int) -> str:
        name = f"{self.kind if unit < self.own else 'input'} {self.numbers[unit]:,}"
        return f"{name} ({self.words[unit]})" if self.words[unit] else name


class Diagram:
    """For one item. `values` are laid out like the weights, and are each a `quantity`.

    It keeps no run, as the window's thread calls `probe`.
    """

    def __init__(
        self, watched: WatchedRun, item: int, values: Sequence[Floats], quantity: str, least: float
    ) -> None:
        self.columns, self._quantity = _columns(watched, item), quantity
        self._lesioned = watched.run.model.lesioned
        self._takes_lesions = watched.run.setup.model.takes_lesions
        links = [np.empty((0, 6))]
        for x, layer in enumerate(values):
            below, above, sizes = *self.columns[x : x + 2], abs(layer[:-1])
            sizes[below.lesioned] = sizes[:, above.lesioned] = 0
            drawn = np.argpartition(-sizes.ravel(), min(_MOST_LINKS, sizes.size) - 1)[:_MOST_LINKS]
            drawn = np.sort(drawn[sizes.ravel()[drawn] >= least])
            start, end = np.divmod(drawn, layer.shape[1])
            at = np.full(len(drawn), x)
            links.append(np.c_[at, start, end, below.y[start], above.y[end], layer[start, end]])
        table = np.vstack(links)
        self._ends, self.link_xs = table[:, :3].astype(int), table[:, :1] + np.arange(2)
        self.link_ys, self.link_values = table[:, 3:5], table[:, 5]

    def probe(self, x: float, y: float, pixel: tuple[float, float]) -> Pick | None:
        column = min(self.columns, key=lambda column: abs(column.x - x))
        unit = int(abs(column.y - y).argmin())
        # The units of a strip are wide and low.
        reach = _UNIT_PIXELS * pixel[0], _UNIT_PIXELS * pixel[1]
        width = max(reach[0], STRIP_WIDTH * (column.step < reach[1]))
        if abs(column.x - x) <= width and abs(column.y[unit] - y) <= reach[1]:
            return self._unit(column, unit)
        link = nearest_line(self.link_xs, self.link_ys, x, y, pixel, _LINK_PIXELS)
        if link is None:
            return None
        (layer, start, end), value = self._ends[link], float(self.link_values[link])
        ends = f"{self.columns[layer].name(start)} to {self.columns[layer + 1].name(end)}"
        return Pick(value=value, note=f"From {ends}: {self._quantity} {value:+.3g}")

    def _unit(self, column: Column, unit: int) -> Pick:
        value, name = float(column.values[unit]), column.name(unit)
        note = f"{name[0].upper()}{name[1:]}: "
        if not (column.kind == "hidden unit" and unit < column.own and self._takes_lesions):
            return Pick(value=value, note=f"{note}{value:.3g}")
        number = int(column.numbers[unit])
        verb, state = (
            ("Restore", "lesioned") if number in self._lesioned else ("Lesion", f"{value:.3g}")
        )
        change = {LESIONED_UNITS: sorted({*self._lesioned} ^ {number})}
        offer = Offer(f"{verb} {name}", change, from_now=True)
        return Pick(
            value=value, note=f"{note}{state}. Click to {verb.lower()} it.", offers=(offer,)
        )


@lru_cache(maxsize=8)
def _words(slots: tuple[Slot, ...], units: int) -> np.ndarray:
    words = np.full(units, "", object)
    for slot in slots:
        words[slot.units] = slot.words
    return words


def _columns(watched: WatchedRun, item: int) -> list[Column]:
    run, model, patterns = watched.run, watched.run.model, watched.patterns
    row, target = run.learner.inputs[item : item + 1], run.learner.desired[item]
    first, *later = model.entering() or [np.arange(row.shape[1])]
    *hidden, outputs = (layer[0] for layer in model.activations(row))
    cues, answers = (
        _words(patterns.input_slots, row.size),
        _words(patterns.target_slots, len(target)),
    )

    def column(
        kind: str,
        x: float,
        values: Floats,
        numbers: Indices,
        words: np.ndarray,
        late: Indices = NO_ITEMS,
    ) -> Column:
        gap, units = LATE_GAP * bool(len(late)), np.arange(len(values) + len(late))
        step = (1 - gap) / len(units)
        y = (units + 0.5) * step + gap * (units >= len(values))
        every = np.r_[values, row[0, late]], np.r_[numbers, late] + 1, [*words, *cues[late]]
        return Column(kind, x, y, step, len(values), *every, NO_ITEMS, NO_ITEMS)

    columns, before = [column("input", 0.0, row[0, first], first, cues[first])], 0
    extras = chain(later, repeat(NO_ITEMS)), chain(model.sharpened_units(row), repeat(NO_ITEMS))
    for depth, (values, late, sharpened) in enumerate(zip(hidden, *extras, strict=False), 1):
        numbers, before = before + np.arange(len(values)), before + len(values)
        lesioned = np.flatnonzero(np.isin(numbers + 1, model.lesioned))
        plain = column("hidden unit", float(depth), values, numbers, _words((), len(values)), late)
        columns.append(plain._replace(sharpened=sharpened, lesioned=lesioned))
    x, numbers = float(len(columns)), np.arange(len(target))
    return [
        *columns,
        column("output", x, outputs, numbers, answers),
        column("target", x + _TARGET_OFFSET, target, numbers, answers),
    ]
