"""What is shown for one variant's measure, and the counts that go with it."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from forgetlab_engine.arrays import Floats, Indices
from forgetlab_engine.study.entries import Entry
from forgetlab_engine.study.records import UPDATES
from forgetlab_engine.study.shortfalls import FINISHED, Shortfall, shortfalls
from forgetlab_engine.study.statistics import Estimate

_MOST_NAMED = 12


class Cell(NamedTuple):
    """`median` is missing but for a capped count. A difference has its `baseline`'s cell."""

    entry: Entry
    estimate: Estimate
    runs: Indices
    values: Floats
    published: float
    median: float
    shortfalls: dict[str, Shortfall]
    baseline: "Cell | None" = None

    def falls_short(self, label: str) -> bool:
        sides = (side.shortfalls.get(label) for side in (self, self.baseline) if side)
        return any(one and not one.is_met for one in sides)

    def note(self, label: str) -> str:
        sides = [side.shortfalls.get(label) for side in (self, self.baseline) if side]
        if label == FINISHED:
            return " v ".join(map(str, sides)) if self.falls_short(label) else ""
        return " v ".join(one.brief if one else "–" for one in sides) if any(sides) else ""


def cell_of(entry: Entry, name: str = UPDATES.name) -> Cell:
    """By default for a measure of the whole run, on which every premise bears."""
    study, place = entry.study, entry.place
    measure = study.measure(place, name)
    return Cell(
        entry,
        study.estimate(place, name),
        study.runs(place),
        study.values(place, name),
        study.published(place).get(name, math.nan),
        study.median(place, name) if measure and measure.is_capped_count else math.nan,
        {one.label: one for one in shortfalls(study, place, name)},
    )


def difference_cell(entry: Entry, baseline: Entry, name: str) -> Cell:
    cell, base, pair = cell_of(entry, name), cell_of(baseline, name), (entry.place, baseline.place)
    runs, values, others = entry.study.paired(*pair, name)
    estimate, published = entry.study.difference(*pair, name), cell.published - base.published
    return Cell(entry, estimate, runs, values - others, published, np.nan, cell.shortfalls, base)


def unmet(cells: Sequence[Cell]) -> list[str]:
    """The labels of what some cell falls short of."""
    sides = (side for cell in cells for side in (cell, cell.baseline) if side)
    labels = dict.fromkeys(label for side in sides for label in side.shortfalls)
    return [label for label in labels if any(cell.falls_short(label) for cell in cells)]


def describe_shortfalls(cells: Sequence[Cell]) -> list[str]:
    """A sentence for each, with every condition's own count."""
    sentences = ["Only the runs that learned every list are in the means."] * any(
        cell.entry.study.only_learned for cell in cells
    )
    sides = [side for cell in cells for side in (cell.baseline, cell) if side]
    for label in unmet(cells):
        short = (side for side in sides if side._replace(baseline=None).falls_short(label))
        parts = list(dict.fromkeys(f"{one.entry.title}, {one.shortfalls[label]}" for one in short))
        more = f"; and {len(parts) - _MOST_NAMED} more, in the table" * (len(parts) > _MOST_NAMED)
        sentences.append(f"{label}: {'; '.join(parts[:_MOST_NAMED])}{more}.")
    return sentences
