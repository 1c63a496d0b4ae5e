"""The thin renderer that draws any Chart on screen."""

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QEvent, QPoint, QRectF, Qt, Signal
from PySide6.QtGui import QHelpEvent, QMouseEvent, QPainter, QResizeEvent
from PySide6.QtWidgets import QGraphicsScene, QWidget

from forgetlab.window.plots.layers import Look
from forgetlab.window.plots.panel import PanelItems
from forgetlab.window.widgets.theme import chart_colors, scaled
from forgetlab_engine.arrays import Floats
from forgetlab_engine.charts.chart import Chart
from forgetlab_engine.charts.picking import Pick, pick

_TEXT_SCALE = 0.92


def look_of(widget: QWidget) -> Look:
    return Look(chart_colors(widget), scaled(widget.font(), _TEXT_SCALE), widget.devicePixelRatio())


class ChartCanvas(pg.GraphicsView):
    """`picked` carries a Pick or None. `hovered` carries the same, with where to put a tooltip."""

    picked = Signal(object)
    hovered = Signal(object, QPoint)

    chart: Chart | None = None

    def __init__(self) -> None:
        self._panels: list[PanelItems] = []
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
        where = self.mapToScene(position)
        for items in self._panels:
            if items.shown and items.area.sceneBoundingRect().contains(where):
                point = items.area.mapSceneToView(where)
                return pick(items.shown, point.x(), point.y(), items.area.viewPixelSize())
        return None

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            self.picked.emit(self.pick_at(event.position().toPoint()))

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        found = self.pick_at(event.position().toPoint())
        clickable = found and (found.item, found.run) != (None, None)
        self.viewport().setCursor(
            Qt.CursorShape.PointingHandCursor if clickable else Qt.CursorShape.ArrowCursor
        )

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        """pyqtgraph's own mouse handling, with its menus, is not wanted."""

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
