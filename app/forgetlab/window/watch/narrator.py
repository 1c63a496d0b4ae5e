"""The sentences under the plots."""

from collections.abc import Callable
from functools import partial
from html import escape

from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QLabel, QSizePolicy

from forgetlab.window.widgets.basic import RESTYLING
from forgetlab.window.widgets.theme import chart_colors
from forgetlab_engine.playback.narration import Narration

_LINES = 3
_LINES_OF_REPORTS = 2


class Narrator(QLabel):
    """Its height is fixed, so that the plots do not jump as the words change."""

    def __init__(self) -> None:
        super().__init__()
        self._say_again: Callable[[], None] = self.clear
        self.setTextFormat(Qt.TextFormat.RichText)
        self.setWordWrap(True)
        self.setAlignment(Qt.AlignmentFlag.AlignTop | Qt.AlignmentFlag.AlignLeft)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.setContentsMargins(8, 2, 8, 2)
        self.setAccessibleName("What is happening")
        self._refit()

    def tell(self, narration: Narration) -> None:
        self._say_again = partial(self.tell, narration)
        reports = [f"<b>{escape(label)}</b> {escape(text)}" for label, text in narration.reports]
        separator = "<br>" if len(reports) <= _LINES_OF_REPORTS else " &nbsp; "
        accent = self.palette().accent().color().name()
        heading = (
            f'<b style="color: {accent}">{escape(narration.when)}.</b> {escape(narration.story)}'
        )
        self._say(f"{heading}<br>{separator.join(reports)}")

    def announce(self, message: str, *, is_problem: bool = False) -> None:
        self._say_again = partial(self.announce, message, is_problem=is_problem)
        color = chart_colors(self)["positive" if is_problem else "muted"]
        self._say(f'<span style="color: {color}">{escape(message)}</span>')

    def resizeEvent(self, event: QResizeEvent) -> None:
        if event.size().width() != event.oldSize().width():
            self._refit()

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() in RESTYLING:
            self._refit()

    def _say(self, html: str) -> None:
        """Grows for words that would not fit, and stays so."""
        self.setText(html)
        if self.isVisible() and (needed := self.heightForWidth(self.width())) > self.height():
            self.setFixedHeight(needed)

    def _refit(self) -> None:
        self.setFixedHeight(_LINES * (self.fontMetrics().lineSpacing() + 1) + 6)
        self._say_again()
