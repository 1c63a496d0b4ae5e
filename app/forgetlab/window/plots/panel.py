"""One panel of a chart: its heading, axes and plotting area."""

import math
from dataclasses import replace
from html import escape
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QRectF, QSizeF, Qt
from PySide6.QtGui import QFontMetricsF, QPainter
from PySide6.QtWidgets import QGraphicsItem, QGraphicsWidget

from forgetlab.window.plots.layers import Look, is_same, new_item, update_item
from forgetlab.window.widgets.theme import scaled
from forgetlab_engine.charts.chart import Axis, Layer, Panel, Span

_CENTRED = Qt.AlignmentFlag.AlignCenter
_TICK_LENGTH = 3
_TALL_PLOT = 1200
_SMALLEST = 0.78
# With less room than the first, a name is all dots. Some then give way, to leave the second.
_CRAMPED_EMS, _READABLE_EMS = 2, 5


class PanelHeading(QGraphicsWidget):
    """The title, whose first line is bold, and under it the names of the spans."""

    def __init__(self, look: Look) -> None:
        super().__init__()
        self._look = look
        self._lines: list[list[tuple[float, float, str]]] = []
        self._titled = False
        self._heights: list[float] = []
        self.setCacheMode(QGraphicsItem.CacheMode.DeviceCoordinateCache)

    @property
    def thickness(self) -> float:
        return sum(self._heights) + 2 * bool(self._lines)

    def heights_at(self, width: float) -> list[float]:
        """A row gets a second line if one of its texts would otherwise be cut short."""
        metrics, height = QFontMetricsF(self._look.font), self._look.em + 1

        def overflows(start: float, stop: float, text: str) -> bool:
            needed = _SMALLEST * (metrics.horizontalAdvance(text) + 8)
            return " " in text.strip() and needed > (stop - start) * width

        return [
            height * (1.6 if any(overflows(*one) for one in line) else 1) for line in self._lines
        ]

    def wrap_text(self, width: float) -> None:
        self._heights = self.heights_at(width)
        self.update()

    def show_panel(self, panel: Panel) -> None:
        left, right = panel.x.limits
        spans = [
            ((span.start - left) / (right - left), (span.stop - left) / (right - left), span.title)
            for span in panel.layers
            if isinstance(span, Span) and span.title
        ]
        lines = [[(0.0, 1.0, line)] for line in panel.title.splitlines()]
        for row in range(max((title.count("\n") + 1 for *_, title in spans), default=0)):
            lines.append(
                [(start, stop, f"{title}\n".split("\n")[row]) for start, stop, title in spans]
            )
        if lines != self._lines:
            self._lines, self._titled = lines, bool(panel.title)
            self.update()

    def paint(self, painter: QPainter, *_: Any) -> None:
        width, top = self.size().width(), 0.0
        for row, (line, height) in enumerate(zip(self._lines, self._heights, strict=False)):
            is_title = self._titled and row == 0
            painter.setPen(self._look.color("ink" if is_title or not self._titled else "muted"))
            for start, stop, text in line:
                box = QRectF(start * width, top, (stop - start) * width, height)
                draw_fitted(painter, box, text, scaled(self._look.font, bold=is_title))
            top += height


def draw_fitted(painter: QPainter, box: QRectF, text: str, font: Any) -> None:
    """Centred; a little smaller if that makes it fit, and otherwise wrapped or cut short."""
    share = box.width() / (QFontMetricsF(font).horizontalAdvance(text) + 4)
    painter.setFont(scaled(font, max(_SMALLEST, min(1, share)), bold=font.bold()))
    metrics = QFontMetricsF(painter.font())
    lines = _wrapped(text, metrics, box.width(), 2 if box.height() >= 1.9 * metrics.height() else 1)
    painter.drawText(box, _CENTRED, "" if lines == "…" else lines)


def _wrapped(text: str, metrics: QFontMetricsF, width: float, most_lines: int) -> str:
    first, *words = text.split(" ")
    lines = [first]
    for word in words:
        fits = metrics.horizontalAdvance(f"{lines[-1]} {word}") <= width
        if fits or len(lines) == most_lines:
            lines[-1] += f" {word}"
        else:
            lines.append(word)
    return "\n".join(metrics.elidedText(line, Qt.TextElideMode.ElideRight, width) for line in lines)


class _AxisItem(pg.AxisItem):
    def __init__(self, side: str, look: Look) -> None:
        super().__init__(
            side, pen=look.pen("muted"), textPen=look.pen("ink"), maxTickLength=_TICK_LENGTH
        )
        self._look = look
        self.shown: Axis | None = None
        self.thickness = 0.0
        self.enableAutoSIPrefix(False)
        self.setStyle(
            tickFont=look.font, maxTickLevel=0, hideOverlappingLabels=False, tickTextOffset=3
        )
        self.setTickDensity(1.6)
        self.label.setFont(look.font)
        self.label.document().setDocumentMargin(0)
        self.setCacheMode(QGraphicsItem.CacheMode.DeviceCoordinateCache)

    def wrap_text(self, width: float) -> None:
        """Names of categories are broken into lines; numbers that collide are left out."""
        axis = self.shown
        if axis and axis.ticks and any(" " in text for _, text in axis.ticks):
            gap = min(np.diff([at for at, _ in axis.ticks]), default=np.ptp(axis.limits))
            room, em = max(width * gap / np.ptp(axis.limits), 1), self._look.em
            stride = math.ceil(_READABLE_EMS * em / room) if room < _CRAMPED_EMS * em else 1
            metrics = QFontMetricsF(self._look.font)
            ticks = [
                (at, _wrapped(text.replace("\n", " "), metrics, stride * room - 6, 3))
                for at, text in axis.ticks[stride // 2 :: stride]
            ]
            self._fit(replace(axis, ticks=tuple(ticks)))

    def show_axis(self, axis: Axis) -> None:
        self.shown = axis
        self._fit(axis)

    def _fit(self, axis: Axis) -> None:
        metrics = QFontMetricsF(self._look.font)
        self.setLabel(escape(axis.label) or None, color=self._look.colors["ink"])
        self.setTicks(None if axis.ticks is None else [list(axis.ticks)])
        texts = [text for _, text in axis.ticks or ()]
        if axis.ticks is None:
            # The finest spacing that a large plot would get, as it needs the most digits.
            spacing = self.tickSpacing(*sorted(axis.limits), _TALL_PLOT)[0][0]
            texts = self.tickStrings(axis.limits, 1, spacing)
        label = (self._look.em + 3) * bool(axis.label)
        self.setVisible(bool(texts or label))
        if self.orientation == "left":
            self.thickness = label + max(
                (metrics.horizontalAdvance(t) + 8 for t in texts), default=0
            )
            self.setWidth(self.thickness)
        else:
            lines = max((text.count("\n") + 1 for text in texts), default=0)
            self.thickness = label + lines * self._look.em + 3 * bool(lines)
            self.setHeight(self.thickness)

    def resizeEvent(self, event: Any = None) -> None:
        """Keeps the label inside the axis; pyqtgraph nudges it out."""
        super().resizeEvent(event)
        if self.label is not None:
            self.label.moveBy(*((5, 0) if self.orientation == "left" else (0, -6)))

    def tickStrings(self, values: Any, scale: float, spacing: float) -> list[str]:
        if self.shown and self.shown.percent:
            return [f"{text}%" for text in super().tickStrings(values, 100, spacing)]
        return list(super().tickStrings(values, scale, spacing))

    def generateDrawSpecs(self, painter: QPainter) -> Any:
        """Leaves out a tick's text where it would run into the one before."""
        specs = super().generateDrawSpecs(painter)
        if specs:
            shown: list[Any] = []
            for spec in specs[2]:
                box = QFontMetricsF(self._look.font).boundingRect(spec[0], spec[1], spec[2])
                box.adjust(-2, 2, 2, -2)
                if not shown or not box.intersects(shown[-1][0]):
                    shown.append((box, spec))
            specs[2][:] = [spec for _, spec in shown]
        return specs

    def boundingRect(self) -> QRectF:
        reach = self._look.em
        return QRectF(super().boundingRect()).adjusted(-reach, -reach, reach, reach)


class PanelItems(QGraphicsWidget):
    def __init__(self, look: Look) -> None:
        super().__init__()
        self._look = look
        self.shown: Panel | None = None
        self.area = pg.ViewBox(self, enableMouse=False, enableMenu=False, defaultPadding=0)
        self.area.disableAutoRange()
        self._heading = PanelHeading(look)
        self._heading.setParentItem(self)
        self._axes = _AxisItem("bottom", look), _AxisItem("left", look)
        self._items: list[tuple[Layer, Any]] = []
        for axis in self._axes:
            axis.setParentItem(self)
            axis.linkToView(self.area)

    @property
    def margins(self) -> tuple[float, float, float]:
        """The room needed to the left of the plotting area, above it and below it."""
        return self._axes[1].thickness, self._heading.thickness, self._axes[0].thickness

    @property
    def surround(self) -> object:
        """While this stays the same, so does the layout."""
        heights = self._heading.heights_at(self._heading.size().width())
        shape = self.shown and self.shown.keeps_shape and self.shown.y.limits
        return heights, shape, self._axes[0].shown, self._axes[1].thickness

    def wrap_text(self, width: float) -> None:
        self._heading.wrap_text(width)
        self._axes[0].wrap_text(width)

    def place(self, area: QRectF) -> None:
        left, above, below = self.margins
        self._heading.setGeometry(area.left(), area.top() - above, area.width(), above)
        if self.shown and self.shown.keeps_shape:
            shape = QSizeF(np.ptp(self.shown.x.limits), np.ptp(self.shown.y.limits))
            size = shape.scaled(area.size(), Qt.AspectRatioMode.KeepAspectRatio)
            area = QRectF(area.topLeft(), size).translated((area.width() - size.width()) / 2, 0)
        self.area.setGeometry(area)
        self._axes[0].setGeometry(area.left(), area.bottom(), area.width(), below)
        self._axes[1].setGeometry(area.left() - left, area.top(), left, area.height())

    def show_panel(self, panel: Panel) -> None:
        self._heading.show_panel(panel)
        rescaled = (panel.x, panel.y) != (self._axes[0].shown, self._axes[1].shown)
        if rescaled:
            self.area.invertX(panel.x.limits[0] > panel.x.limits[1])
            self.area.invertY(panel.y.limits[0] > panel.y.limits[1])
            self.area.setRange(xRange=sorted(panel.x.limits), yRange=sorted(panel.y.limits))
            for item, axis in zip(self._axes, (panel.x, panel.y), strict=True):
                if axis != item.shown:
                    item.show_axis(axis)
        self._show_layers(panel, rescaled)
        self.shown = panel

    def _show_layers(self, panel: Panel, rescaled: bool) -> None:
        spare, self._items = self._items, []
        for depth, layer in enumerate(panel.layers):
            at = next((n for n, (old, _) in enumerate(spare) if type(old) is type(layer)), None)
            old, item = (None, new_item(layer)) if at is None else spare.pop(at)
            if old is None:
                self.area.addItem(item, ignoreBounds=True)
            if old is None or rescaled or not is_same(layer, old):
                update_item(item, layer, panel, self._look)
            item.setZValue(-1 if isinstance(layer, Span) else depth)
            self._items.append((layer, item))
        for _, item in spare:
            self.area.removeItem(item)
