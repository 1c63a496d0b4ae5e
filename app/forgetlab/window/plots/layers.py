"""Each kind of chart layer as a graphics item that is updated in place from frame to frame."""

from dataclasses import fields
from functools import cache
from typing import Any, NamedTuple

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QLineF, QRectF, Qt
from PySide6.QtGui import QBrush, QColor, QFont, QFontMetricsF, QPen, QTransform
from PySide6.QtWidgets import (
    QGraphicsItem,
    QGraphicsLineItem,
    QGraphicsPathItem,
    QGraphicsRectItem,
    QGraphicsSimpleTextItem,
)

from forgetlab.window.widgets.theme import scaled
from forgetlab_engine.arrays import Floats
from forgetlab_engine.charts import chart
from forgetlab_engine.charts.palette import BAND_OPACITY, Palette

SYMBOLS = {"circle": "o", "square": "s", "diamond": "d", "triangle": "t1"}
_PEN_STYLES = {
    "solid": Qt.PenStyle.SolidLine,
    "dashed": Qt.PenStyle.DashLine,
    "dotted": Qt.PenStyle.DotLine,
}
_SHADES = 255
_POINT_SHADES = 32


class Look(NamedTuple):
    """Lines and points grow with the text, for presenting."""

    colors: Palette
    font: QFont
    pixel_ratio: float

    @property
    def em(self) -> float:
        return QFontMetricsF(self.font).height()

    def color(self, role: str, opacity: float = 1.0) -> QColor:
        color = QColor(self.colors[role])
        color.setAlphaF(opacity)
        return color

    def pen(
        self, role: str, width: float = 0.5, style: str = "solid", opacity: float = 1.0
    ) -> QPen:
        # A cosmetic pen's width is in the screen's own pixels.
        pixels = width * self.em / 7 * self.pixel_ratio
        pen = QPen(self.color(role, opacity), pixels, _PEN_STYLES[style])
        pen.setCosmetic(True)
        pen.setCapStyle(Qt.PenCapStyle.RoundCap if style == "solid" else Qt.PenCapStyle.FlatCap)
        return pen

    def point_size(self, layer: chart.Points) -> float:
        return layer.size * self.em / 2


@cache
def shades(stops: tuple[str, ...]) -> np.ndarray:
    """RGBA rows along a colour map, and a last, clear one for missing values."""
    table = pg.ColorMap(None, stops).getLookupTable(nPts=_SHADES, alpha=True)
    return np.vstack([table, [0, 0, 0, 0]]).astype(np.uint8)


def _levels(values: Floats, limits: tuple[float, float]) -> np.ndarray:
    low, high = limits
    levels = ((values - low) * ((_SHADES - 1) / ((high - low) or 1))).clip(0, _SHADES - 1)
    return np.asarray(np.nan_to_num(levels, nan=_SHADES), np.uint8)


def colored(values: Floats, stops: tuple[str, ...], limits: tuple[float, float]) -> np.ndarray:
    """[row, column, RGBA]"""
    return np.asarray(shades(stops)[_levels(values, limits)])


@cache
def _brushes(stops: tuple[str, ...]) -> list[QBrush]:
    """The same objects each time, as pyqtgraph keeps a picture of each brush's symbol."""
    return [pg.mkBrush(*rgba) for rgba in shades(stops)[: _SHADES : _SHADES // (_POINT_SHADES - 1)]]


def is_same(layer: chart.Layer, other: chart.Layer) -> bool:
    """Comparing is far cheaper than painting again."""
    pairs = ((getattr(layer, f.name), getattr(other, f.name)) for f in fields(layer))
    return type(layer) is type(other) and all(
        a is b or (_same_array(a, b) if isinstance(a, np.ndarray) else a == b) for a, b in pairs
    )


def _same_array(array: np.ndarray, other: Any) -> bool:
    return np.shape(other) == array.shape and array.tobytes() == other.tobytes()


def new_item(layer: chart.Layer) -> Any:
    return _KINDS[type(layer)][0]()


def update_item(item: Any, layer: chart.Layer, panel: chart.Panel, look: Look) -> None:
    _KINDS[type(layer)][1](item, layer, panel, look)


def _curve(item: Any, x: Floats, y: Floats, pen: QPen, connect: str) -> None:
    # A wide antialiased path is ten times slower than its segments, but only a path has dashes.
    item.setSegmentedLineMode("on" if pen.style() == Qt.PenStyle.SolidLine else "off")
    item.setData(
        x=np.asarray(x, float), y=np.asarray(y, float), pen=pen, connect=connect, antialias=True
    )


def _line(item: Any, layer: chart.Line, panel: chart.Panel, look: Look) -> None:
    pen = look.pen(layer.color, layer.width, layer.style, layer.opacity)
    _curve(item, layer.x, layer.y, pen, "finite")


def _links(item: Any, layer: chart.Links, panel: chart.Panel, look: Look) -> None:
    pen = look.pen(layer.color, layer.width, opacity=layer.opacity)
    _curve(item, layer.x.ravel(), layer.y.ravel(), pen, "pairs")


def _band(item: QGraphicsPathItem, layer: chart.Band, panel: chart.Panel, look: Look) -> None:
    known = np.isfinite(layer.low + layer.high)
    x, y = layer.x[known], np.r_[layer.low[known], layer.high[known][::-1]]
    item.setPath(pg.arrayToQPath(np.r_[x, x[::-1]].astype(float), y.astype(float)))
    item.setPen(Qt.PenStyle.NoPen)
    item.setBrush(look.color(layer.color, BAND_OPACITY * layer.opacity))


class _PointsItem(pg.ScatterPlotItem):
    def __init__(self) -> None:
        super().__init__(antialias=True)
        self.error_bars = pg.PlotCurveItem()
        self.error_bars.setParentItem(self)
        self.error_bars.setFlag(QGraphicsItem.GraphicsItemFlag.ItemStacksBehindParent)


def _points(item: _PointsItem, layer: chart.Points, panel: chart.Panel, look: Look) -> None:
    known = np.isfinite(layer.x + layer.y)
    # Even with no points, it would take a third of a millisecond to paint.
    item.setVisible(bool(known.any()))
    brush: Any
    if layer.values is None:
        color = look.color(layer.color, layer.opacity)
        pen = look.pen(layer.color, 0.8, opacity=layer.opacity) if layer.hollow else None
        brush = None if layer.hollow else pg.mkBrush(color)
    else:
        brushes, pen = _brushes(look.colors.colormaps[layer.color]), look.pen("muted", 0.4)
        levels = np.nan_to_num(layer.values[known]).clip(0, 1) * (_POINT_SHADES - 1)
        brush = [brushes[level] for level in levels.round().astype(int)]
    style = {"symbol": SYMBOLS[layer.marker], "size": look.point_size(layer), "pen": pen}
    item.setData(x=layer.x[known], y=layer.y[known], brush=brush if known.any() else None, **style)
    item.error_bars.setVisible(layer.low is not None)
    if layer.low is not None and layer.high is not None:
        bounded = np.isfinite(layer.low + layer.high)
        ends = np.c_[layer.low, layer.high][bounded].ravel()
        _curve(item.error_bars, layer.x[bounded].repeat(2), ends, look.pen(layer.color), "pairs")


def _bars(item: Any, layer: chart.Bars, panel: chart.Panel, look: Look) -> None:
    item.setVisible(len(layer.x) > 0)
    if len(layer.x):
        shape = {"x": layer.x, "height": np.nan_to_num(layer.heights), "width": layer.width}
        item.setOpts(**shape, brush=look.color(layer.color), pen=pg.mkPen(None))


def _image(item: Any, layer: chart.Image, panel: chart.Panel, look: Look) -> None:
    item.setVisible(layer.values.size > 0)
    if not layer.values.size:
        return
    table = shades(look.colors.colormaps[layer.colormap])
    item.setImage(_levels(layer.values, layer.limits), lut=table, levels=None, autoLevels=False)
    (left, right), (top, bottom) = layer.x, layer.y
    item.setRect(QRectF(left, top, right - left, bottom - top))


def _span(item: QGraphicsRectItem, layer: chart.Span, panel: chart.Panel, look: Look) -> None:
    low, high = sorted(panel.y.limits)
    item.setRect(layer.start, low, layer.stop - layer.start, high - low)
    item.setPen(Qt.PenStyle.NoPen)
    item.setBrush(look.color("shade"))
    item.setVisible(layer.shaded)


def _rule(item: QGraphicsLineItem, layer: chart.Rule, panel: chart.Panel, look: Look) -> None:
    at, (left, right), (bottom, top) = layer.position, panel.x.limits, panel.y.limits
    item.setLine(QLineF(at, bottom, at, top) if layer.vertical else QLineF(left, at, right, at))
    item.setPen(look.pen(layer.color, 0.4 if layer.style == "solid" else 0.7, layer.style))


def _text(item: QGraphicsSimpleTextItem, layer: chart.Text, panel: chart.Panel, look: Look) -> None:
    item.setFlag(QGraphicsItem.GraphicsItemFlag.ItemIgnoresTransformations)
    item.setFont(scaled(look.font, bold=layer.is_bold))
    item.setText(layer.text)
    item.setBrush(look.color(layer.color))
    box, (across, down) = item.boundingRect(), layer.anchor
    item.setTransform(QTransform.fromTranslate(-across * box.width(), -down * box.height()))
    item.setPos(layer.x, layer.y)


_KINDS: dict[type, tuple[Any, Any]] = {
    chart.Line: (pg.PlotCurveItem, _line),
    chart.Links: (pg.PlotCurveItem, _links),
    chart.Band: (QGraphicsPathItem, _band),
    chart.Points: (_PointsItem, _points),
    chart.Bars: (lambda: pg.BarGraphItem(x=[0], height=[0], width=1), _bars),
    chart.Image: (lambda: pg.ImageItem(axisOrder="row-major"), _image),
    chart.Span: (QGraphicsRectItem, _span),
    chart.Rule: (QGraphicsLineItem, _rule),
    chart.Text: (QGraphicsSimpleTextItem, _text),
}
