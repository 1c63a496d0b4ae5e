"""A passing note over the window, which takes no room from the plots."""

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QPalette
from PySide6.QtWidgets import QLabel, QWidget

_MILLISECONDS = 4000


class Toast(QLabel):
    def __init__(self, window: QWidget) -> None:
        super().__init__(window)
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setBackgroundRole(QPalette.ColorRole.Highlight)
        self.setForegroundRole(QPalette.ColorRole.HighlightedText)
        self.setAutoFillBackground(True)
        self.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self.setMargin(8)
        self._timer = QTimer(self, singleShot=True, interval=_MILLISECONDS)
        self._timer.timeout.connect(self.hide)
        self.hide()

    def say(self, text: str) -> None:
        window = self.window()
        self.setText(
            self.fontMetrics().elidedText(text, Qt.TextElideMode.ElideMiddle, window.width() - 60)
        )
        self.adjustSize()
        self.move(window.width() - self.width() - 12, window.height() - self.height() - 12)
        self.raise_()
        self.show()
        self._timer.start()
