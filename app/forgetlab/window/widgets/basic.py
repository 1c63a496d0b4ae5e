"""Small widgets that follow the palette and the font."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Literal

import qtawesome
from PySide6.QtCore import QEvent, QModelIndex, QPersistentModelIndex, QSize, Qt, QTimer, Signal
from PySide6.QtGui import QColor, QFont, QPalette
from PySide6.QtWidgets import (
    QFrame,
    QHBoxLayout,
    QLabel,
    QLayout,
    QListWidget,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

from forgetlab.window.widgets.text import tooltip
from forgetlab.window.widgets.theme import is_dark
from forgetlab_engine.charts.palette import DARK, LIGHT

Index = QModelIndex | QPersistentModelIndex
ROOT = QModelIndex()
Tone = Literal["plain", "muted", "alert"]
_POINTING_MILLISECONDS = 2500
RESTYLING = (QEvent.Type.PaletteChange, QEvent.Type.FontChange)


def tone_color(palette: QPalette, tone: Tone) -> QColor:
    ink = palette.text().color()
    if tone == "alert":
        return QColor((DARK if is_dark(palette) else LIGHT)["positive"])
    if tone == "muted":
        ink.setAlphaF(0.7)
    return ink


def column(owner: QWidget, spacing: int = 0) -> QVBoxLayout:
    layout = QVBoxLayout(owner)
    layout.setContentsMargins(0, 0, 0, 0)
    layout.setSpacing(spacing)
    return layout


def discard(widget: QWidget) -> None:
    """Remove a widget, safely even from within one of its own signals."""
    widget.blockSignals(True)
    widget.hide()
    widget.deleteLater()


def chain_tabs(root: QWidget) -> None:
    """Make Tab follow the layout, and not the order in which the controls were made."""
    for first, second in pairwise(_controls(root, root.layout())):
        QWidget.setTabOrder(first, second)


def _controls(owner: QWidget, layout: QLayout | None) -> Iterator[QWidget]:
    # Not by `itemAt`: PySide keeps its wrappers after Qt frees the items, and corrupts the heap.
    if layout is None:
        return
    parts: list[QWidget | QLayout] = [w for w in owner.children() if isinstance(w, QWidget)]
    parts += [inner for inner in layout.children() if isinstance(inner, QLayout)]
    placed = {layout.indexOf(part): part for part in parts}
    for part in (placed[at] for at in sorted(placed) if at >= 0):
        if isinstance(part, QLayout):
            yield from _controls(owner, part)
        elif part.focusPolicy() & Qt.FocusPolicy.TabFocus:
            yield part
        else:
            yield from _controls(part, part.layout())


class Note(QLabel):
    """Plain text that wraps."""

    def __init__(self, text: str = "", tone: Tone = "plain", *, bold: bool = False) -> None:
        super().__init__()
        self._tone = tone
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setWordWrap(True)
        self.setMinimumWidth(1)
        self.setText(text)
        self.set_tone(tone)
        if bold:
            font = QFont()
            font.setBold(True)
            self.setFont(font)

    def say(self, text: str) -> None:
        """Show `text`, or take no room if there is none."""
        self.setText(text)
        self.setVisible(bool(text))

    def set_tone(self, tone: Tone) -> None:
        self._tone = tone
        color = tone_color(self.palette(), tone)
        if self.palette().windowText().color() != color:
            palette = QPalette()
            palette.setColor(QPalette.ColorRole.WindowText, color)
            self.setPalette(palette)

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.PaletteChange:
            self.set_tone(self._tone)


class IconButton(QToolButton):
    """A flat button with a Material Design icon, and `text` beside it if there is any."""

    def __init__(self, icon: str, name: str, text: str = "") -> None:
        super().__init__()
        self.setAutoRaise(True)
        # Taking the focus on a click commits whatever was being typed.
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setAccessibleName(name)
        self.setToolTip(tooltip(name))
        if text:
            self.setText(text)
            self.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        self.set_icon(icon)

    def set_icon(self, icon: str) -> None:
        self._icon = icon
        color = tone_color(self.palette(), "muted")
        faint = QColor(color)
        faint.setAlphaF(0.25)
        self.setIcon(qtawesome.icon(f"mdi6.{icon}", color=color, color_disabled=faint))
        side = self.fontMetrics().height() + 2
        self.setIconSize(QSize(side, side))
        # A fold is squeezed for a moment as it opens, and an icon of no height cannot be drawn.
        self.setMinimumHeight(side + 6)

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() in RESTYLING:
            self.set_icon(self._icon)


class LinkButton(IconButton):
    """Words alone, in the colour of a link."""

    def set_icon(self, icon: str) -> None:
        self._icon = icon
        self.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextOnly)
        if self.palette().buttonText().color() != (color := self.palette().link().color()):
            palette = QPalette()
            palette.setColor(QPalette.ColorRole.ButtonText, color)
            self.setPalette(palette)


class Fold(QWidget):
    """A button that shows and hides `body`."""

    opened = Signal(bool)

    def __init__(self, text: str, name: str) -> None:
        super().__init__()
        self.button = IconButton("chevron-right", name, text)
        self.body = QWidget()
        self.inside = column(self.body)
        layout = column(self)
        layout.addWidget(self.button)
        layout.addWidget(self.body)
        self.body.hide()
        self.button.clicked.connect(self._toggle)

    def set_open(self, is_open: bool) -> None:
        self.body.setVisible(is_open)
        self.button.set_icon("chevron-down" if is_open else "chevron-right")
        self.button.setAccessibleDescription("Unfolded" if is_open else "Folded")
        self.opened.emit(is_open)

    def _toggle(self) -> None:
        self.set_open(self.body.isHidden())


def heading(title: str, *buttons: QWidget) -> QHBoxLayout:
    layout = QHBoxLayout()
    layout.setSpacing(0)
    layout.addWidget(Note(title, bold=True), 1)
    for button in buttons:
        layout.addWidget(button)
    return layout


def point_at(widget: QWidget) -> None:
    frame = QFrame(widget)
    frame.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
    frame.setStyleSheet("border: 3px solid palette(highlight); border-radius: 4px;")
    frame.setGeometry(widget.rect())
    frame.show()
    QTimer.singleShot(_POINTING_MILLISECONDS, frame, frame.deleteLater)


class TickList(QListWidget):
    def __init__(self, name: str) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
