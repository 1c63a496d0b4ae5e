"""Light and dark, and large text for presenting."""

import qtawesome
from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QFont, QIcon, QPalette
from PySide6.QtWidgets import QApplication, QWidget

from forgetlab_engine.charts.palette import DARK, LIGHT, Palette

_Role = QPalette.ColorRole
_WIDGET_COLORS = {
    LIGHT: {"window": "#f1f3f6", "button": "#fbfcfd", "accent": "#0b6bb0", "on accent": "#ffffff"},
    DARK: {"window": "#242933", "button": "#323946", "accent": "#62b5f0", "on accent": "#10141a"},
}
_LARGE_TEXT = 1.4


def apply_theme(*, dark: bool) -> None:
    """Qt's own colour scheme can do nothing on some platforms, so every role is set here."""
    colors = DARK if dark else LIGHT
    widget_colors = _WIDGET_COLORS[colors]
    palette = QPalette(QColor(widget_colors["button"]), QColor(widget_colors["window"]))
    texts = _Role.WindowText, _Role.Text, _Role.ButtonText
    for roles, color in [
        ((*texts, _Role.ToolTipText), colors["ink"]),
        ((_Role.Base, _Role.ToolTipBase), colors["paper"]),
        ((_Role.AlternateBase,), colors["shade"]),
        ((_Role.PlaceholderText,), colors["muted"]),
        ((_Role.Highlight, _Role.Accent, _Role.Link, _Role.LinkVisited), widget_colors["accent"]),
        ((_Role.HighlightedText,), widget_colors["on accent"]),
    ]:
        for role in roles:
            palette.setColor(role, QColor(color))
    for role in texts:
        palette.setColor(QPalette.ColorGroup.Disabled, role, QColor("#858e9e"))
    QApplication.styleHints().setColorScheme(Qt.ColorScheme.Dark if dark else Qt.ColorScheme.Light)
    QApplication.setPalette(palette)
    # Fusion outlines a tick box in a darkened window colour, which would hide it in the dark.
    outline = palette.text().color().darker(150) if dark else palette.button().color()
    palette.setColor(_Role.Window, outline)
    for kind in "QCheckBox", "QListWidget":
        QApplication.setPalette(palette, kind)  # type: ignore[arg-type]


def apply_text_size(usual: QFont, *, large: bool) -> None:
    QApplication.setFont(scaled(usual, _LARGE_TEXT if large else 1))


def is_dark(palette: QPalette) -> bool:
    return palette.text().color().lightness() > palette.base().color().lightness()


def chart_colors(widget: QWidget) -> Palette:
    return DARK if is_dark(widget.palette()) else LIGHT


def scaled(font: QFont, factor: float = 1.0, *, bold: bool = False) -> QFont:
    other = QFont(font)
    other.setPointSizeF(font.pointSizeF() * factor)
    other.setBold(bold)
    return other


def icon(name: str) -> QIcon:
    """In the colours of the theme at the time of the call."""
    palette = QApplication.palette()
    disabled = palette.color(QPalette.ColorGroup.Disabled, _Role.Text)
    made: QIcon = qtawesome.icon(
        f"mdi6.{name}", color=palette.color(_Role.Text), color_disabled=disabled
    )
    return made
