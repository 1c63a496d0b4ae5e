"""Cards that open something, and a grid of them that follows its width."""

from collections.abc import Sequence
from string import Template

from PySide6.QtCore import QBuffer, QByteArray, QEvent, QRectF, QSize, Qt
from PySide6.QtGui import (
    QColor,
    QImage,
    QImageReader,
    QKeyEvent,
    QPainter,
    QPaintEvent,
    QPen,
    QResizeEvent,
)
from PySide6.QtWidgets import QAbstractButton, QGridLayout, QSizePolicy, QVBoxLayout, QWidget

from forgetlab.window.widgets.basic import Note
from forgetlab.window.widgets.text import tooltip
from forgetlab.window.widgets.theme import chart_colors, scaled
from forgetlab_resources import FOLDER

_RADIUS = 8
_PICTURE = QSize(300, 170)


class Picture(QWidget):
    """An SVG of the resources, in which `$old` and the like stand for the theme's colours."""

    def __init__(self, name: str) -> None:
        super().__init__()
        self._drawing = Template((FOLDER / "pictures" / f"{name}.svg").read_text("utf-8"))
        self._drawn_for: object = None
        self._image = QImage()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.setFixedHeight(self.width() * _PICTURE.height() // _PICTURE.width())

    def paintEvent(self, event: QPaintEvent) -> None:
        colors, size = chart_colors(self), self.size() * self.devicePixelRatio()
        if (colors, size) != self._drawn_for:
            source = QBuffer()
            words = self._drawing.substitute(colors.colors, font=self.font().family())
            source.setData(QByteArray(words.encode()))
            reader = QImageReader(source)
            reader.setScaledSize(size)
            self._drawn_for, self._image = (colors, size), reader.read()
        with QPainter(self) as painter:
            painter.drawImage(self.rect(), self._image)


class Card(QAbstractButton):
    """`about` is read on pointing, and searched. A card with a picture is a large one."""

    def __init__(self, title: str, sentence: str = "", about: str = "", picture: str = "") -> None:
        super().__init__()
        self.words = f"{title} {sentence} {about}".casefold()
        self.setAccessibleName(title)
        self.setAccessibleDescription(about or sentence)
        self.setToolTip(tooltip(about))
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setAttribute(Qt.WidgetAttribute.WA_Hover)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        em, layout, name = self.fontMetrics().height(), QVBoxLayout(self), Note(title)
        layout.setContentsMargins(*(em * 3 // 4, em * (3 if picture else 1) // 4) * 2)
        layout.setSpacing(em // 3)
        if picture:
            layout.addWidget(Picture(picture))
            layout.addSpacing(em // 4)
            name.setFont(scaled(self.font(), 1.25, bold=True))
        else:
            name.setMinimumHeight(2 * em)
        layout.addWidget(name)
        if sentence:
            layout.addWidget(Note(sentence, "muted"))
            layout.addStretch()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.click()
        else:
            super().keyPressEvent(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        is_lit, palette = self.hasFocus() or self.underMouse(), self.palette()
        edge = palette.accent().color() if is_lit else QColor(chart_colors(self)["grid"])
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(QPen(edge, 2 if self.hasFocus() else 1))
            painter.setBrush(palette.alternateBase() if self.isDown() else palette.base())
            painter.drawRoundedRect(QRectF(self.rect()).adjusted(1, 1, -1, -1), _RADIUS, _RADIUS)


class CardGrid(QWidget):
    """Four across, or two where those would be narrow."""

    def __init__(self, cards: Sequence[Card]) -> None:
        super().__init__()
        self.cards, self._shown = cards, list(cards)
        self._grid = QGridLayout(self)
        self._grid.setContentsMargins(0, 0, 0, 0)
        self._grid.setHorizontalSpacing(self.fontMetrics().height() * 2 // 3)
        self._columns = 4
        self._lay_out()

    def keep(self, words: Sequence[str]) -> int:
        """Show the cards that have all these words, and count them."""
        self._shown = [card for card in self.cards if all(word in card.words for word in words)]
        self._lay_out()
        return len(self._shown)

    def event(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Resize:
            columns = 4 if self.width() > 46 * self.fontMetrics().height() else 2
            if columns != self._columns:
                self._columns = columns
                self._lay_out()
        return super().event(event)

    def _lay_out(self) -> None:
        for card in self.cards:
            self._grid.removeWidget(card)
        for at, card in enumerate(self._shown):
            self._grid.addWidget(card, *divmod(at, self._columns))
        for card in self.cards:
            card.setVisible(card in self._shown)
        for at in range(4):
            self._grid.setColumnStretch(at, at < self._columns)
