"""Each kind of chart layer, drawn on matplotlib axes in the light palette."""

import textwrap
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import Colormap, LinearSegmentedColormap
from matplotlib.lines import Line2D
from matplotlib.patches import Patch, Rectangle

from forgetlab_engine.charts import chart
from forgetlab_engine.charts.cards import HEADING_HEIGHT, Cards, Grid
from forgetlab_engine.charts.palette import BAND_OPACITY, LIGHT

_LINE_WIDTH = 1.3
_MARKER_SIZE = 4.6
_MOST_CARDS, _CARDS_IN_A_ROW = 16, 4
_MARKERS = {"circle": "o", "square": "s", "diamond": "D", "triangle": "^"}


def colormap(role: str) -> Colormap:
    return LinearSegmentedColormap.from_list(role, LIGHT.colormaps[role])


def draw_layer(axes: Axes, layer: chart.Layer, order: float) -> None:
    """Layers of higher `order` lie on top."""
    match layer:
        case chart.Line():
            axes.plot(layer.x, layer.y, zorder=order, **_stroke(layer))
        case chart.Band():
            axes.fill_between(layer.x, layer.low, layer.high, zorder=order, **_fill(layer))
        case chart.Points():
            _draw_points(axes, layer, order)
        case chart.Bars():
            axes.bar(layer.x, layer.heights, layer.width, zorder=order, **_fill(layer))
        case chart.Links():
            ends = list(np.stack([layer.x, layer.y], axis=-1))
            axes.add_collection(LineCollection(ends, zorder=order, **_stroke(layer)))
        case chart.Image() if layer.values.size:
            axes.imshow(
                layer.values,
                colormap(layer.colormap),
                vmin=layer.limits[0],
                vmax=layer.limits[1],
                extent=(*layer.x, *layer.y),
                origin="lower",
                aspect="auto",
                interpolation="nearest",
                zorder=order,
            )
        case chart.Span() if layer.shaded:
            axes.axvspan(layer.start, layer.stop, color=LIGHT["shade"], linewidth=0, zorder=0)
        case Cards():
            _draw_cards(axes, layer)
        case chart.Rule():
            across = axes.axvline if layer.vertical else axes.axhline
            across(layer.position, zorder=order, **_stroke(layer))
        case chart.Text():
            axes.text(
                layer.x,
                layer.y,
                layer.text,
                color=LIGHT[layer.color],
                fontsize="small",
                weight="bold" if layer.is_bold else "normal",
                ha=("left", "center", "right")[_side(layer.anchor[0])],
                va=("top", "center", "bottom")[_side(layer.anchor[1])],
                zorder=order,
                in_layout=False,
            )


def _draw_cards(axes: Axes, cards: Cards) -> None:
    """As many from the top of each section as a figure has room for."""
    most = max(1, _MOST_CARDS // _CARDS_IN_A_ROW // len(cards.sections)) * _CARDS_IN_A_ROW
    sections = [one._replace(cards=one.cards[:most]) for one in cards.sections]
    shown = Cards(sections)
    grid = Grid(_CARDS_IN_A_ROW, 1 / _CARDS_IN_A_ROW, 3.2)
    tops = grid.tops(shown)

    def write(x: float, y: float, text: str, color: str, **style: Any) -> None:
        place = x, 1 - y / tops[-1]
        axes.text(*place, text, color=LIGHT[color], va="center", in_layout=False, **style)

    for section, top in zip(sections, tops, strict=False):
        write(0, top + HEADING_HEIGHT / 2, section.heading, section.color, weight="bold")
    for card, (left, top, _, height) in grid.boxes(shown, 0, tops[-1]):
        width, bottom, share = 0.95 * grid.width, 1 - (top + height) / tops[-1], height / tops[-1]
        fill = (LIGHT[card.color], 0.13) if card.is_tinted else LIGHT["shade"]
        axes.add_patch(Rectangle((left, bottom), width, share, facecolor=fill, linewidth=0))
        middle = left + width / 2
        if card.picture is not None:
            inset = axes.inset_axes((left, bottom, width / 2, share), in_layout=False)
            inset.imshow(card.picture, colormap("activation"))
            inset.set_axis_off()
            middle += width / 4
        for place, text, color, size, weight in [
            (0.2, card.cue, "ink", "x-small", "normal"),
            (0.52, card.answer, card.ink, "small", "bold"),
            (0.83, card.note, "muted", "xx-small", "normal"),
        ]:
            text = textwrap.shorten(text, 20, placeholder="…") if " " in text else text[:16]
            write(middle, top + place * height, text, color, ha="center", size=size, weight=weight)


def legend_keys(shown: chart.Chart) -> list[Artist]:
    """One for each entry of the chart's legend. Bands of several colours share a grey one."""
    bands = [one for panel in shown.panels for one in panel.layers if isinstance(one, chart.Band)]
    keys: list[Artist] = []
    for entry in shown.legend():
        colors = {band.color for band in bands if band.label == entry.label}
        if isinstance(entry, chart.Band) and len(colors) > 1:
            keys.append(Patch(facecolor=LIGHT["muted"], alpha=2 * BAND_OPACITY, linewidth=0))
        else:
            keys.append(_legend_key(entry))
    return keys


def _legend_key(layer: chart.Keyed) -> Artist:
    if isinstance(layer, chart.Band | chart.Bars):
        return Patch(**_fill(layer))
    if not isinstance(layer, chart.Points):
        return Line2D([], [], **_stroke(layer))
    color = _plain_color(layer)
    return Line2D(
        [],
        [],
        linestyle="none",
        marker=_MARKERS[layer.marker],
        markersize=_MARKER_SIZE * max(layer.size, 0.6),
        color=color,
        markerfacecolor="none" if layer.hollow else color,
        markeredgewidth=0.9 if layer.hollow else 0,
        alpha=max(layer.opacity, 0.5),
    )


def _side(anchor: float) -> int:
    return min(2, max(0, round(2 * anchor)))


def _stroke(layer: chart.Line | chart.Links | chart.Rule) -> dict[str, Any]:
    return {
        "color": LIGHT[layer.color],
        "linewidth": _LINE_WIDTH * getattr(layer, "width", 0.6),
        "linestyle": getattr(layer, "style", "solid"),
        "alpha": getattr(layer, "opacity", 1.0),
    }


def _fill(layer: chart.Band | chart.Bars) -> dict[str, Any]:
    opacity = BAND_OPACITY * layer.opacity if isinstance(layer, chart.Band) else 1.0
    return {"facecolor": LIGHT[layer.color], "alpha": opacity, "linewidth": 0}


def _plain_color(layer: chart.Points) -> str:
    return LIGHT[layer.color if layer.values is None else "muted"]


def _draw_points(axes: Axes, layer: chart.Points, order: float) -> None:
    plain = _plain_color(layer)
    if layer.low is not None and layer.high is not None:
        axes.vlines(layer.x, layer.low, layer.high, plain, linewidth=_LINE_WIDTH, zorder=order)
    colors = plain if layer.values is None else colormap(layer.color)(layer.values.astype(float))
    # A pale colour from a map needs an outline to show on white.
    outline = 0 if layer.values is None else 0.3
    axes.scatter(
        layer.x,
        layer.y,
        (_MARKER_SIZE * layer.size) ** 2,
        marker=_MARKERS[layer.marker],
        facecolors="none" if layer.hollow else colors,
        edgecolors=colors if layer.hollow else plain,
        linewidths=0.9 if layer.hollow else outline,
        alpha=layer.opacity,
        zorder=order,
    )
