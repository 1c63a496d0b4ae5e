"""A chart of cards: a column for each panel, with cards as large as fit, which scroll together."""

from PySide6.QtCore import QEvent, QPoint, QRectF, Qt, Signal
from PySide6.QtGui import (
    QFont,
    QFontMetricsF,
    QImage,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QResizeEvent,
)
from PySide6.QtWidgets import QAbstractScrollArea, QFrame

from forgetlab.window.plots.canvas import look_of
from forgetlab.window.plots.layers import Look, colored
from forgetlab.window.widgets.theme import scaled
from forgetlab_engine.charts.cards import HEADING_HEIGHT, Card, Grid, grid_for
from forgetlab_engine.charts.chart import Chart
from forgetlab_engine.charts.picking import Pick

# In lines of text.
_TITLE_HEIGHT, _MARGIN = 1.9, 0.9
_SMALLEST_TEXT = 0.75
_Align = Qt.AlignmentFlag


class CardBoard(QAbstractScrollArea):
    picked = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self.chart: Chart | None = None
        self._grid = Grid(1, 1, 1)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setMinimumSize(160, 90)
        self.viewport().setCursor(Qt.CursorShape.PointingHandCursor)

    def show_chart(self, chart: Chart) -> None:
        self.chart = chart
        self._lay_out()

    def cards_in_view(self) -> list[tuple[Card, QRectF]]:
        em, found = look_of(self).em, []
        top = self.verticalScrollBar().value() / em
        for number, cards in enumerate(self.chart.cards if self.chart else ()):
            for card, box in self._grid.boxes(cards, top, top + self.viewport().height() / em):
                left, y = (
                    self._left_of(number) + box.left * em,
                    (_TITLE_HEIGHT + box.top - top) * em,
                )
                found.append((card, QRectF(left, y, box.width * em, box.height * em)))
        return found

    def pick_at(self, position: QPoint) -> Pick | None:
        under = (card for card, box in self.cards_in_view() if box.contains(position))
        return next((Pick(item=card.item) for card in under), None)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.picked.emit(self.pick_at(event.position().toPoint()))

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._lay_out()

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.FontChange:
            self._lay_out()

    def paintEvent(self, event: QPaintEvent) -> None:
        look, chart = look_of(self), self.chart
        with QPainter(self.viewport()) as painter:
            painter.fillRect(event.rect(), look.color("paper"))
            if not (chart and chart.cards):
                return
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            em, width = look.em, self._grid.columns * self._grid.width * look.em
            for number, panel in enumerate(chart.panels):
                box = QRectF(self._left_of(number), 0, width, _TITLE_HEIGHT * em)
                _write(painter, box, panel.title, look, "ink", 1.35, _Align.AlignLeft, bold=True)
            painter.setClipRect(
                QRectF(self.viewport().rect()).adjusted(0, _TITLE_HEIGHT * em, 0, 0)
            )
            for number, cards in enumerate(chart.cards):
                for section, top in zip(cards.sections, self._grid.tops(cards), strict=False):
                    y = (_TITLE_HEIGHT + top) * em - self.verticalScrollBar().value()
                    box = QRectF(self._left_of(number), y, width, HEADING_HEIGHT * em)
                    _write(
                        painter,
                        box,
                        section.heading,
                        look,
                        section.color,
                        1.15,
                        _Align.AlignLeft,
                        bold=True,
                    )
            for card, box in self.cards_in_view():
                _draw_card(
                    painter, box, card, look, is_selected=card.item == chart.cards[0].selected
                )

    def _left_of(self, panel: int) -> float:
        return (_MARGIN + panel * (self._grid.columns * self._grid.width + 2 * _MARGIN)) * look_of(
            self
        ).em

    def _lay_out(self) -> None:
        if not (self.chart and (boards := self.chart.cards)):
            return
        em, bar = look_of(self).em, self.verticalScrollBar()
        # Room is always left for the scroll bar, or its coming and going would change the layout.
        width = (self.width() - bar.sizeHint().width()) / em / len(boards) - 2 * _MARGIN
        height = self.height() / em - _TITLE_HEIGHT
        self._grid = min(
            (grid_for(one, max(width, 1), height) for one in boards), key=lambda g: g.height
        )
        bottom = max(self._grid.tops(one)[-1] for one in boards)
        bar.setRange(0, max(0, int((bottom - height) * em)))
        bar.setPageStep(round(height * em))
        bar.setSingleStep(round(em))
        self.viewport().update()


def _draw_card(
    painter: QPainter, box: QRectF, card: Card, look: Look, *, is_selected: bool
) -> None:
    painter.setBrush(look.color(card.color, 0.15) if card.is_tinted else look.color("shade"))
    painter.setPen(look.pen("selected", 1.2) if is_selected else Qt.PenStyle.NoPen)
    painter.drawRoundedRect(box, look.em / 3, look.em / 3)
    box = box.adjusted(4, 2, -4, -2)
    if card.picture is not None:
        pixels = colored(card.picture, look.colors.colormaps["activation"], (0, 1))
        rows, columns = card.picture.shape
        image = QImage(pixels.data, columns, rows, QImage.Format.Format_RGBA8888)
        side = min((box.height() - 4) / rows, 0.45 * box.width() / columns)
        place = QRectF(box.left(), box.center().y() - side * rows / 2, side * columns, side * rows)
        painter.drawImage(place, image)
        box.setLeft(place.right())
    size = box.height() / look.em
    lines = [
        (card.cue, "ink", 0.3, 0.25),
        (card.answer, card.ink, 0.42, 0.37),
        (card.note, "muted", 0.28, 0.22),
    ]
    top = box.top()
    for text, color, share, scale in lines:
        line = QRectF(box.left(), top, box.width(), share * box.height())
        color = "muted" if card.color == "muted" else color
        _write(
            painter, line, text, look, color, max(scale * size, _SMALLEST_TEXT), bold=share > 0.4
        )
        top = line.bottom()


def _write(
    painter: QPainter,
    box: QRectF,
    text: str,
    look: Look,
    color: str,
    scale: float,
    across: Qt.AlignmentFlag = _Align.AlignHCenter,
    *,
    bold: bool = False,
) -> None:
    """On one line: smaller if that makes it fit, and otherwise cut short."""
    font: QFont = scaled(look.font, scale, bold=bold)
    share = box.width() / (QFontMetricsF(font).horizontalAdvance(text) + 2)
    if share < 1:
        font = scaled(look.font, max(_SMALLEST_TEXT, int(scale * share * 20) / 20), bold=bold)
    painter.setFont(font)
    painter.setPen(look.color(color))
    text = QFontMetricsF(font).elidedText(text, Qt.TextElideMode.ElideRight, box.width())
    painter.drawText(box, across | _Align.AlignVCenter | Qt.TextFlag.TextDontClip, text)
