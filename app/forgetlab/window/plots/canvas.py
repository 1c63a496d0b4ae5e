"""The thin renderer that draws any Chart on screen."""

from dataclasses import dataclass

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QEvent, QPoint, QRectF, Qt, Signal
from PySide6.QtGui import QContextMenuEvent, QHelpEvent, QMouseEvent, QPainter, QResizeEvent
from PySide6.QtWidgets import QApplication, QGraphicsScene, QWidget

from forgetlab.window.plots.layers import Look
from forgetlab.window.plots.panel import PanelItems
from forgetlab.window.widgets.theme import chart_colors, scaled
from forgetlab_engine.arrays import Floats
from forgetlab_engine.charts.chart import Chart
from forgetlab_engine.charts.picking import Pick, pick

_TEXT_SCALE = 0.92


def look_of(widget: QWidget) -> Look:
    return Look(chart_colors(widget), scaled(widget.font(), _TEXT_SCALE), widget.devicePixelRatio())


@dataclass
class _Grip:
    """Something that can be dragged, from the press until the release."""

    found: Pick
    panel: PanelItems
    start: QPoint
    has_moved: bool = False


class ChartCanvas(pg.GraphicsView):
    """`picked` carries a Pick or None. `hovered` carries the same, with where to put a tooltip.

    `offered` carries a Pick's offers and where to list them. `dragged` carries the Offer for the
    place that a drag has reached, and whether the drag ended there.
    """

    picked = Signal(object)
    hovered = Signal(object, QPoint)
    offered = Signal(object, QPoint)
    dragged = Signal(object, bool)

    chart: Chart | None = None

    def __init__(self) -> None:
        self._panels: list[PanelItems] = []
        self._grip: _Grip | None = None
        super().__init__()
        self._shape: object = None
        self._look: Look | None = None
        # Qt's index of items goes stale while the view is hidden, and painting then crashes.
        self.scene().setItemIndexMethod(QGraphicsScene.ItemIndexMethod.NoIndex)
        self.setRenderHint(QPainter.RenderHint.Antialiasing)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setAcceptDrops(False)
        self.setMinimumSize(160, 90)

    def show_chart(self, chart: Chart) -> None:
        self.chart, look = chart, look_of(self)
        if look != self._look:
            self._look = look
            self.setBackground(look.color("paper"))
            self._keep_panels(0, look)
        self._keep_panels(len(chart.panels), look)
        for items, panel in zip(self._panels, chart.panels, strict=True):
            items.show_panel(panel)
        shape = chart.columns, chart.row_heights, [(one, one.surround) for one in self._panels]
        if shape != self._shape:
            self._shape = shape
            self._lay_out()

    def pick_at(self, position: QPoint) -> Pick | None:
        items = self._panel_at(position)
        if not (items and items.shown):
            return None
        return pick(items.shown, *self._place(items, position), items.area.viewPixelSize())

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() != Qt.MouseButton.LeftButton:
            return
        position = event.position().toPoint()
        found, panel = self.pick_at(position), self._panel_at(position)
        if found and found.drag and panel:
            # Picking opens a side panel, which would move the plot from under the pointer.
            self._grip = _Grip(found, panel, position)
            self.viewport().setCursor(Qt.CursorShape.ClosedHandCursor)
        elif found and found.offers:
            self.offered.emit(found.offers, event.globalPosition().toPoint())
        else:
            self.picked.emit(found)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        position = event.position().toPoint()
        if grip := self._grip:
            distance = (position - grip.start).manhattanLength()
            grip.has_moved |= distance >= QApplication.startDragDistance() / 2
            self._drag(grip, position, ends=False)
            return
        found, cursor = self.pick_at(position) or Pick(), Qt.CursorShape.ArrowCursor
        if found.drag:
            cursor = Qt.CursorShape.OpenHandCursor
        elif found.offers or (found.item, found.run) != (None, None):
            cursor = Qt.CursorShape.PointingHandCursor
        self.viewport().setCursor(cursor)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        """pyqtgraph's own mouse handling, with its menus, is not wanted."""
        if (grip := self._grip) and event.button() == Qt.MouseButton.LeftButton:
            self._grip = None
            self.viewport().setCursor(Qt.CursorShape.OpenHandCursor)
            self._drag(grip, event.position().toPoint(), ends=True)
            if not grip.has_moved:
                self.picked.emit(grip.found)

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        if (found := self.pick_at(event.pos())) and found.offers and not self._grip:
            self.offered.emit(found.offers, event.globalPos())

    def _drag(self, grip: _Grip, position: QPoint, *, ends: bool) -> None:
        if grip.has_moved and grip.found.drag and grip.panel in self._panels:
            self.dragged.emit(grip.found.drag(*self._place(grip.panel, position)), ends)

    def _panel_at(self, position: QPoint) -> PanelItems | None:
        where = self.mapToScene(position)
        under = (items for items in self._panels if items.area.sceneBoundingRect().contains(where))
        return next(under, None)

    def _place(self, items: PanelItems, position: QPoint) -> tuple[float, float]:
        point = items.area.mapSceneToView(self.mapToScene(position))
        return point.x(), point.y()

    def viewportEvent(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent) and event.type() == QEvent.Type.ToolTip:
            self.hovered.emit(self.pick_at(event.pos()), event.globalPos())
            return True
        return bool(super().viewportEvent(event))

    def changeEvent(self, event: QEvent) -> None:
        if self.chart and event.type() in (QEvent.Type.PaletteChange, QEvent.Type.FontChange):
            self.show_chart(self.chart)
        super().changeEvent(event)

    def resizeEvent(self, event: QResizeEvent | None) -> None:
        super().resizeEvent(event)
        self._lay_out()

    def _keep_panels(self, count: int, look: Look) -> None:
        while len(self._panels) > count:
            self._panels.pop().deleteLater()
        while len(self._panels) < count:
            self._panels.append(PanelItems(look))
            self.scene().addItem(self._panels[-1])

    def _lay_out(self) -> None:
        """Plotting areas are equal and aligned, whatever room their axes and headings need."""
        if not (self._panels and self.chart and self._look):
            return
        columns, em = min(self.chart.columns, len(self._panels)), self._look.em
        rows = -(-len(self._panels) // columns)
        lefts = [max(one.margins[0] for one in self._panels[n::columns]) for n in range(columns)]
        across = _stretches(self.width(), np.add(lefts, 4), np.full(columns, em * 0.8), ())
        margins = np.zeros((rows * columns, 3))
        for number, items in enumerate(self._panels):
            items.wrap_text(across[number % columns][1])
            margins[number] = items.margins
        _, above, below = margins.reshape(rows, columns, 3).T
        down = _stretches(
            self.height(),
            np.maximum(above.max(0), em * 0.6),
            below.max(0) + 3,
            self.chart.row_heights,
        )
        for number, items in enumerate(self._panels):
            (x, width), (y, height) = across[number % columns], down[number // columns]
            items.place(QRectF(x, y, width, height))


def _stretches(
    room: int, before: Floats, after: Floats, weights: tuple[float, ...]
) -> list[list[float]]:
    """The start and length of each, in whole pixels."""
    shares = np.array(weights or [1.0] * len(before))
    lengths = np.maximum(room - before.sum() - after.sum(), len(before)) * shares / shares.sum()
    starts = np.cumsum(before + lengths + after) - lengths - after
    return list(np.c_[starts, lengths].round().tolist())
