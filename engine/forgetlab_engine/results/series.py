"""What the charts of studies share: the variants on show, and axes that fit a measure."""

import math
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from forgetlab_engine.arrays import Floats
from forgetlab_engine.charts.chart import Axis, Chart, Table
from forgetlab_engine.errors import ForgetlabError, suggest
from forgetlab_engine.experiment import Variant
from forgetlab_engine.measures.measure import Measure
from forgetlab_engine.study import Study

_MOST_POINTS = 3000
_MOST_POINTS_EACH = 200


class LabelledStudy(NamedTuple):
    label: str
    study: Study


Studies: TypeAlias = Study | Sequence[LabelledStudy]


class Entry(NamedTuple):
    """One variant on show. `number` and `series` count variants and conditions over all studies."""

    study: Study
    study_label: str
    place: int
    number: int
    series: int

    @property
    def variant(self) -> Variant:
        return self.study.experiment.variants[self.place]

    @property
    def label(self) -> str:
        return ": ".join(filter(None, [self.study_label, self.variant.label]))

    @property
    def title(self) -> str:
        return ": ".join(filter(None, [self.study_label, self.variant.title]))

    @property
    def color(self) -> str:
        return f"condition{self.series}"


class Group(NamedTuple):
    """Variants that share a colour and a name in the legend."""

    label: str
    color: str
    entries: list[Entry]


def labelled(studies: Studies) -> Sequence[LabelledStudy]:
    return [LabelledStudy("", studies)] if isinstance(studies, Study) else studies


def entries_of(studies: Studies) -> list[Entry]:
    """`Points.variant` in a chart of these studies is a place in this list."""
    shown, entries = labelled(studies), list[Entry]()
    series: dict[tuple[int, str], int] = {}
    for place, (label, study) in enumerate(shown):
        for index, variant in enumerate(study.experiment.variants):
            own = series.setdefault((place, variant.condition), len(series))
            entries.append(Entry(study, label if len(shown) > 1 else "", index, len(entries), own))
    return entries


def find_measure(studies: Studies, name: str) -> Measure | None:
    """None while a run that is yet to finish might still have this measure."""
    own = (entry.study.measure(entry.place, name) for entry in entries_of(studies))
    if found := list(filter(None, own)):
        return max(found, key=lambda measure: measure.bounds[1])
    every = [study.measures() for _, study in labelled(studies)]
    if any(every) and all(study.is_complete for _, study in labelled(studies)):
        known = dict.fromkeys(key for measures in every for key in measures)
        raise ForgetlabError(f"There is no measure '{name}'. {suggest(name, known)}")
    return None


def empty_chart(name: str, title: str = "", why: str = "No run has finished yet.") -> Chart:
    return Chart(name, title, why, ())


def points_each(count: int) -> int:
    """How many single runs to draw of each of `count` variants."""
    return max(1, min(_MOST_POINTS_EACH, _MOST_POINTS // count))


def describe_runs(counts: Iterable[int]) -> str:
    sizes = sorted(set(counts) - {0}) or [0]
    spread = f"{sizes[0]:,}" if len(sizes) == 1 else f"{sizes[0]:,} to {sizes[-1]:,}"
    return f"{spread} run{'' if sizes == [1] else 's'}"


def value_axis(label: str, values: Iterable[Floats], percent: bool) -> Axis:
    """Wide enough for all the values, with a margin, and from 0 if they come anywhere near it."""
    every = np.concatenate([np.empty(0), *values])
    every = every[np.isfinite(every)]
    low, high = (float(every.min()), float(every.max())) if len(every) else (0.0, 1.0)
    if low == high:
        low, high = min(low, 0), max(high, 0) or float(low == 0)
    if 0 < low < 0.4 * high:
        low = 0
    margin = 0.04 * (high - low)
    return Axis(label, (low - margin, high + margin), percent=percent)


def round_steps(low: float, high: float, most: int) -> list[float]:
    """Round numbers from `low` to `high`, with up to `most` gaps between them."""
    power = 10 ** math.floor(math.log10((high - low) / most))
    step = next(n * power for n in (1, 2, 5, 10) if n * power * most >= high - low)
    return [n * step for n in range(math.ceil(low / step), math.floor(high / step) + 1)]


def stacked(studies: Studies, table_of: Callable[[Study], Table]) -> Table:
    """One table for all the studies, led by a `study` column if there are several."""
    tables = [(label, table_of(study)) for label, study in labelled(studies)]
    if len(tables) == 1:
        return tables[0][1]
    columns = list(dict.fromkeys(column for _, table in tables for column in table.columns))

    def aligned(table: Table, row: Sequence[Any]) -> Iterable[Any]:
        return map(dict(zip(table.columns, row, strict=True)).get, columns)

    rows = [(label, *aligned(table, row)) for label, table in tables for row in table.rows]
    return Table(("study", *columns), rows)
