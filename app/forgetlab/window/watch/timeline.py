"""The run's phases as a slider."""

from collections.abc import Sequence

from PySide6.QtCore import QPointF, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QAbstractSlider, QSizePolicy

from forgetlab.window.plots.canvas import look_of
from forgetlab.window.plots.panel import draw_fitted
from forgetlab_engine.charts.chart import Span

_NOTCHES = 1000
_MARGIN = 8


class Timeline(QAbstractSlider):
    """`sought` carries a place on the run's time axis."""

    sought = Signal(float)

    def __init__(self) -> None:
        super().__init__()
        self._phases: Sequence[Span] = ()
        self._x = 0.0
        self._mark: float | None = None
        self.setOrientation(Qt.Orientation.Horizontal)
        self.setRange(0, _NOTCHES)
        self.setSingleStep(_NOTCHES // 100)
        self.setPageStep(_NOTCHES // 10)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        self.setAccessibleName("Timeline")
        self.setToolTip("Drag to any moment of the run")
        self.actionTriggered.connect(self._seek)

    @property
    def _length(self) -> float:
        return self._phases[-1].stop if self._phases else 1.0

    def show_moment(self, phases: Sequence[Span], x: float, mark: float | None) -> None:
        self._phases, self._x, self._mark = phases, x, mark
        if not self.isSliderDown():
            self.setValue(round(_NOTCHES * x / self._length))
        self.update()

    def sizeHint(self) -> QSize:
        return QSize(200, self.fontMetrics().height() + 14)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.setSliderDown(True)
        self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        share = (event.position().x() - _MARGIN) / (self.width() - 2 * _MARGIN)
        self.setSliderPosition(round(_NOTCHES * share))

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self.setSliderDown(False)

    def paintEvent(self, event: QPaintEvent) -> None:
        look, accent = look_of(self), self.palette().accent().color()
        middle, now = self.height() - 7.0, self._pixel(self._x)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for phase in self._phases:
                left, right = self._pixel(phase.start) + 1, self._pixel(phase.stop) - 1
                painter.fillRect(
                    QRectF(left, middle - 2.5, right - left, 5), look.color("muted", 0.3)
                )
                painter.fillRect(
                    QRectF(left, middle - 2.5, max(0, min(right, now) - left), 5), accent
                )
                painter.setPen(
                    look.color("ink" if phase.start < self._x <= phase.stop else "muted")
                )
                draw_fitted(
                    painter, QRectF(left, 0, right - left, middle - 5), phase.title, look.font
                )
            if self._mark is not None:
                painter.fillRect(
                    QRectF(self._pixel(self._mark) - 1.5, middle - 7, 3, 14), look.color("ink")
                )
            painter.setPen(look.pen("ink" if self.hasFocus() else "paper", 0.8))
            painter.setBrush(accent)
            painter.drawEllipse(QPointF(now, middle), 6, 6)

    def _pixel(self, x: float) -> float:
        return _MARGIN + x / self._length * (self.width() - 2 * _MARGIN)

    def _seek(self) -> None:
        self.sought.emit(self.sliderPosition() / _NOTCHES * self._length)
