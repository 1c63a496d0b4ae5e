"""What a chart shows, with nothing about how it is drawn.

Colours and colour maps are roles from `palette`. All text is plain, and is never read as markup.
A layer's `label` puts it in the chart's legend; layers with the same label share one entry.
Widths and sizes are multiples of the renderer's usual one. NaN leaves a gap.
"""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np

from forgetlab_engine.arrays import Floats, Indices
from forgetlab_engine.charts.cards import Cards

LineStyle: TypeAlias = Literal["solid", "dashed", "dotted"]
Marker: TypeAlias = Literal["circle", "square", "diamond", "triangle"]


class Table(NamedTuple):
    columns: Sequence[str]
    rows: Iterable[Sequence[Any]]


def no_table() -> Table:
    return Table((), ())


@dataclass(frozen=True)
class Axis:
    """Linear, from `limits[0]` at the left or bottom to `limits[1]`, which may be the lower.

    `ticks` replaces the automatic ones; an empty tuple with no label hides the axis. With
    `percent`, automatic ticks show proportions as percentages.
    """

    label: str
    limits: tuple[float, float]
    ticks: tuple[tuple[float, str], ...] | None = None
    percent: bool = False


@dataclass(frozen=True, eq=False)
class Line:
    x: Floats
    y: Floats
    color: str
    label: str = ""
    style: LineStyle = "solid"
    width: float = 1.0
    opacity: float = 1.0


@dataclass(frozen=True, eq=False)
class Band:
    x: Floats
    low: Floats
    high: Floats
    color: str
    label: str = ""
    opacity: float = 1.0


@dataclass(frozen=True, eq=False)
class Points:
    """`low` and `high` add error bars. With `values` from 0 to 1, `color` names a colour map.

    A click on a point picks its entry of `items`, or the run in `runs` of `variant`.
    """

    x: Floats
    y: Floats
    color: str
    label: str = ""
    marker: Marker = "circle"
    size: float = 1.0
    hollow: bool = False
    opacity: float = 1.0
    low: Floats | None = None
    high: Floats | None = None
    values: Floats | None = None
    items: Indices | None = None
    runs: Indices | None = None
    variant: int = 0


@dataclass(frozen=True, eq=False)
class Bars:
    """Upright from 0. `width` is in the units of x."""

    x: Floats
    heights: Floats
    color: str
    label: str = ""
    width: float = 0.8
    items: Indices | None = None


@dataclass(frozen=True, eq=False)
class Links:
    """Separate straight lines. `x` and `y` are [link, end]."""

    x: Floats
    y: Floats
    color: str
    label: str = ""
    width: float = 1.0
    opacity: float = 1.0


@dataclass(frozen=True, eq=False)
class Image:
    """`values` is [row, column], with the first row at y[0] and the first column at x[0].

    A `label` gives the chart a colour bar. `items` must broadcast to the shape of `values`, and
    holds the item that a click on each cell picks, or -1.
    """

    values: Floats
    x: tuple[float, float]
    y: tuple[float, float]
    colormap: str
    limits: tuple[float, float] = (0.0, 1.0)
    label: str = ""
    items: Indices | None = None


@dataclass(frozen=True)
class Span:
    """A stretch of the x axis, behind all else, with `title` written above the panel."""

    start: float
    stop: float
    title: str = ""
    shaded: bool = True


@dataclass(frozen=True)
class Rule:
    """A line right across the panel."""

    position: float
    color: str
    label: str = ""
    vertical: bool = False
    style: LineStyle = "dashed"


@dataclass(frozen=True)
class Text:
    """`anchor` is the point of the text's box that lies at (x, y): (0, 0) is its top left."""

    x: float
    y: float
    text: str
    color: str = "ink"
    anchor: tuple[float, float] = (0.5, 0.5)
    is_bold: bool = False


Layer: TypeAlias = Line | Band | Points | Bars | Links | Image | Span | Rule | Text | Cards
Keyed: TypeAlias = Line | Band | Points | Bars | Links | Rule


@dataclass(frozen=True, eq=False)
class Panel:
    """With `keeps_shape`, a unit is as long on both axes.

    `probe` answers for the panel in `picking.pick`, where its layers alone do not say enough.
    """

    title: str
    x: Axis
    y: Axis
    layers: Sequence[Layer]
    keeps_shape: bool = False
    probe: Callable[[float, float, tuple[float, float]], Any] | None = None


@dataclass(frozen=True, eq=False)
class Chart:
    """Panels fill a grid row by row, with `row_heights` as relative sizes if given.

    `name` serves as a file name, and `caption` says how to read the chart. With no panels, the
    caption says why there is nothing to show. `table` gives the numbers behind it, and `basis`
    how many runs, for the title of a figure that must stand alone.
    """

    name: str
    title: str
    caption: str
    panels: Sequence[Panel]
    table: Callable[[], Table] = no_table
    columns: int = 1
    row_heights: tuple[float, ...] = ()
    basis: str = ""

    @property
    def full_title(self) -> str:
        return f"{self.title} ({self.basis})" if self.basis else self.title

    @property
    def cards(self) -> list[Cards]:
        """A chart of cards has one such layer in each panel, and no other."""
        return [one for panel in self.panels for one in panel.layers if isinstance(one, Cards)]

    def legend(self) -> list[Keyed]:
        """The first layer with each label."""
        entries: dict[str, Keyed] = {}
        for layer in (layer for panel in self.panels for layer in panel.layers):
            if isinstance(layer, Keyed) and layer.label:
                entries.setdefault(layer.label, layer)
        return list(entries.values())

    def color_bars(self) -> list[Image]:
        layers = (layer for panel in self.panels for layer in panel.layers)
        return list(
            {one.label: one for one in layers if isinstance(one, Image) and one.label}.values()
        )


def grid_columns(count: int, most: int = 4) -> int:
    """As few rows as hold `count` panels, filled evenly."""
    return math.ceil(count / math.ceil(count / most))


def plotted_numbers(panels: Sequence[Panel]) -> Table:
    """Each point, bar and cell where it is drawn, for a chart with no more telling table."""

    def cells(layer: Layer) -> Iterable[tuple[Any, ...]]:
        if isinstance(layer, Image):
            return (
                (column + 1, row + 1, value)
                for (row, column), value in np.ndenumerate(layer.values)
            )
        if isinstance(layer, Line | Points | Bars):
            ys = layer.heights if isinstance(layer, Bars) else layer.y
            values = getattr(layer, "values", None)
            return zip(layer.x, ys, [None] * len(ys) if values is None else values, strict=True)
        return ()

    rows = (
        (panel.title.replace("\n", ": "), getattr(layer, "label", ""), *cell)
        for panel in panels
        for layer in panel.layers
        for cell in cells(layer)
    )
    return Table(("panel", "series", "x", "y", "value"), rows)


def empty_chart(name: str, title: str = "", why: str = "No run has finished yet.") -> Chart:
    return Chart(name, title, why, ())
