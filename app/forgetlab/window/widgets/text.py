"""Text that may come from users, kept from being read as markup."""

from html import escape

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLabel


def tooltip(*paragraphs: str) -> str:
    """Plain paragraphs as a tooltip that wraps and shows any markup as text."""
    return "".join(f"<p>{escape(paragraph)}</p>" for paragraph in paragraphs if paragraph)


def plain_label(text: str = "", *, wrap: bool = False) -> QLabel:
    label = QLabel(text)
    label.setTextFormat(Qt.TextFormat.PlainText)
    label.setWordWrap(wrap)
    return label


def menu_text(text: str) -> str:
    return text.replace("&", "&&")
