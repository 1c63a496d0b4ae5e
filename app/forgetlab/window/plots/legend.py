"""A chart's legend and colour bars, in rows that wrap, outside the plotting area."""

from collections.abc import Iterator
from dataclasses import fields

import pyqtgraph as pg
from PySide6.QtCore import QLineF, QPointF, QRectF, QSize, Qt
from PySide6.QtGui import QColor, QFontMetricsF, QLinearGradient, QPainter, QPaintEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from forgetlab.window.plots.canvas import look_of
from forgetlab.window.plots.layers import SYMBOLS, Look
from forgetlab_engine.charts.chart import Band, Bars, Chart, Image, Keyed, Links, Points, Rule
from forgetlab_engine.charts.palette import BAND_OPACITY

_LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
_KEY_EMS, _BAR_EMS, _GAP_EMS = 1.2, 4.0, 0.9


class Legend(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self._entries: list[Keyed | Image] = []
        self._looks: list[object] = []
        policy = QSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Preferred)
        policy.setHeightForWidth(True)
        self.setSizePolicy(policy)
        self.setAccessibleName("Legend")

    def show_chart(self, chart: Chart) -> None:
        entries: list[Keyed | Image] = [*chart.legend(), *chart.color_bars()]
        looks: list[object] = [
            getattr(entry, field.name)
            for entry in entries
            for field in fields(entry)
            if field.name in ("label", "color", "colormap", "limits", "style", "marker")
        ]
        if looks != self._looks:
            self._entries, self._looks = entries, looks
            self.setAccessibleDescription(", ".join(entry.label for entry in entries))
            self.updateGeometry()
            self.update()

    def sizeHint(self) -> QSize:
        return QSize(0, self.heightForWidth(self.width()))

    def heightForWidth(self, width: int) -> int:
        return round(max((box.bottom() for _, box in self._flow(width)), default=0))

    def paintEvent(self, event: QPaintEvent) -> None:
        look = look_of(self)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setFont(look.font)
            painter.translate(0, max(0, (self.height() - self.heightForWidth(self.width())) / 2))
            for entry, box in self._flow(self.width()):
                if isinstance(entry, Image):
                    _draw_color_bar(painter, box, entry, look)
                else:
                    _draw_key(painter, box, entry, look)

    def _flow(self, width: int) -> Iterator[tuple[Keyed | Image, QRectF]]:
        look = look_of(self)
        metrics, left, top = QFontMetricsF(look.font), 0.0, 0.0
        for entry in self._entries:
            is_bar = isinstance(entry, Image)
            text = "".join(_bar_texts(entry)) if isinstance(entry, Image) else f" {entry.label}"
            needed = metrics.horizontalAdvance(text) + look.em * (_BAR_EMS if is_bar else _KEY_EMS)
            if left and left + needed > width:
                left, top = 0, top + look.em + 1
            yield entry, QRectF(left, top, needed + 2, look.em + 1)
            left += needed + look.em * _GAP_EMS


def _bar_texts(image: Image) -> tuple[str, str]:
    low, high = (f"{limit:,.0f}" if abs(limit) >= 100 else f"{limit:.2g}" for limit in image.limits)
    return f"{image.label}  {low} ", f" {high}"


def _draw_color_bar(painter: QPainter, box: QRectF, image: Image, look: Look) -> None:
    before, after = _bar_texts(image)
    left = box.left() + QFontMetricsF(look.font).horizontalAdvance(before)
    bar = QRectF(left, box.center().y() - look.em / 3, look.em * _BAR_EMS, look.em / 1.5)
    gradient, stops = (
        QLinearGradient(bar.topLeft(), bar.topRight()),
        look.colors.colormaps[image.colormap],
    )
    for number, color in enumerate(stops):
        gradient.setColorAt(number / (len(stops) - 1), QColor(color))
    painter.setPen(look.pen("grid"))
    painter.setBrush(gradient)
    painter.drawRect(bar)
    painter.setPen(look.color("ink"))
    painter.drawText(box, _LEFT, before)
    painter.drawText(box.adjusted(bar.right() - box.left(), 0, 0, 0), _LEFT, after)


def _draw_key(painter: QPainter, box: QRectF, layer: Keyed, look: Look) -> None:
    key = QRectF(box.left() + 1, box.top(), look.em * _KEY_EMS - 2, box.height())
    if isinstance(layer, Band | Bars):
        # Bands of every colour share one entry.
        color = (
            look.color("muted", 2 * BAND_OPACITY)
            if isinstance(layer, Band)
            else look.color(layer.color)
        )
        painter.fillRect(key.adjusted(0, look.em / 5, 0, -look.em / 5), color)
    elif isinstance(layer, Points):
        role = layer.color if layer.values is None else "muted"
        size = min(look.point_size(layer), look.em * 0.7)
        painter.save()
        painter.translate(key.center())
        painter.scale(max(size, look.em / 3), max(size, look.em / 3))
        painter.setPen(look.pen(role, 0.8) if layer.hollow else Qt.PenStyle.NoPen)
        painter.setBrush(
            Qt.BrushStyle.NoBrush if layer.hollow else look.color(role, max(layer.opacity, 0.6))
        )
        painter.drawPath(pg.graphicsItems.ScatterPlotItem.Symbols[SYMBOLS[layer.marker]])
        painter.restore()
    else:
        width = 0.7 if isinstance(layer, Rule) else max(layer.width, 0.6) * 1.2
        painter.setPen(
            look.pen(layer.color, width, "solid" if isinstance(layer, Links) else layer.style)
        )
        middle = key.center().y()
        painter.drawLine(QLineF(QPointF(key.left(), middle), QPointF(key.right(), middle)))
    painter.setPen(look.color("ink"))
    painter.drawText(box.adjusted(look.em * _KEY_EMS, 0, 0, 0), _LEFT, f" {layer.label}")
