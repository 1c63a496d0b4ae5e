"""One paragraph of a lesson on screen, with its tick or its answer box."""

import math

from PySide6.QtCore import QEvent, QSize, Qt, QTimer, Signal
from PySide6.QtGui import QIcon, QPalette, QPixmap, QResizeEvent
from PySide6.QtWidgets import (
    QHBoxLayout,
    QSizePolicy,
    QTextBrowser,
    QTextEdit,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

from forgetlab.window.lessons.page import Images, LessonPage
from forgetlab.window.widgets.basic import RESTYLING, IconButton, column, discard
from forgetlab.window.widgets.text import tooltip
from forgetlab_engine.lessons.answers import Workbook
from forgetlab_engine.lessons.lesson import Part

_MILLISECONDS_TO_SAVE = 400
_ANSWER_LINES = 3


def _fit_height(text: QTextEdit, least: int = 0) -> None:
    """It grows with its words, so that only the lesson as a whole scrolls."""
    text.document().setTextWidth(text.viewport().width())
    needed = math.ceil(text.document().size().height()) + 2 * text.frameWidth()
    text.setFixedHeight(max(least, needed))


class PartText(QTextBrowser):
    def __init__(self, markdown: str, images: Images) -> None:
        super().__init__(openLinks=False)
        self._markdown, self._images = markdown, images
        self.setFrameShape(QTextBrowser.Shape.NoFrame)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.viewport().setAutoFillBackground(False)
        self._read()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        page = self.document()
        if isinstance(page, LessonPage):
            page.fit_images(self.viewport().width(), self.devicePixelRatioF())
        _fit_height(self)

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() in RESTYLING:
            self._read()

    def _read(self) -> None:
        """Links take their colour as the text is read."""
        for earlier in self.findChildren(LessonPage):
            earlier.deleteLater()
        self.setDocument(page := LessonPage(self, self._markdown, self._images))
        page.fit_images(self.viewport().width(), self.devicePixelRatioF())
        _fit_height(self)


class AnswerBox(QTextEdit):
    def __init__(self, part: Part) -> None:
        super().__init__(acceptRichText=False, tabChangesFocus=True)
        self.setPlaceholderText("Your prediction" if part.asks == "predict" else "Your answer")
        self.setAccessibleName(part.question)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.viewport().setBackgroundRole(QPalette.ColorRole.AlternateBase)
        self.textChanged.connect(self._fit)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._fit()

    def _fit(self) -> None:
        _fit_height(self, _ANSWER_LINES * self.fontMetrics().height())


class PartView(QWidget):
    """`typed` comes shortly after a key, and `figure_dropped` carries the figure's place."""

    typed = Signal()
    figure_dropped = Signal(int)

    def __init__(self, part: Part, images: Images) -> None:
        super().__init__()
        self.part, self.text = part, PartText(part.markdown, images)
        self.tick = IconButton("play-circle-outline", "Do this step")
        self.box = AnswerBox(part) if part.asks else None
        self.add_figure = IconButton("image-plus", "Add the chart in view", "Add this figure")
        self._figures, self._saving = QWidget(), QTimer(self, singleShot=True)
        self._saving.timeout.connect(self.typed)
        row, body = QHBoxLayout(self), QVBoxLayout()
        row.setContentsMargins(0, 0, 0, 0)
        row.setSpacing(2)
        row.addWidget(self.tick, 0, Qt.AlignmentFlag.AlignTop)
        row.addLayout(body, 1)
        body.setSpacing(4)
        for widget in filter(None, [self.text, self.box, self._figures]):
            body.addWidget(widget)
        body.addWidget(self.add_figure, 0, Qt.AlignmentFlag.AlignLeft)
        column(self._figures, 2)
        self._figures.hide()
        self.tick.setVisible(bool(part.step))
        self.add_figure.setVisible(part.asks == "question")
        if self.box:
            self.box.textChanged.connect(self._save_soon)

    def show_done(self, is_done: bool) -> None:
        self.tick.set_icon("check-circle" if is_done else "play-circle-outline")
        self.tick.setAccessibleDescription("Done" if is_done else "")

    def show_answer(self, workbook: Workbook) -> None:
        assert self.box
        answer = workbook.work.answer(self.part.question)
        if self.box.toPlainText() != answer.text:
            self.box.setPlainText(answer.text)
        self.box.setReadOnly(answer.is_passed and bool(answer.text.strip()))
        for earlier in self._figures.findChildren(QToolButton):
            discard(earlier)
        side, layout = 11 * self.fontMetrics().height(), self._figures.layout()
        assert layout
        for place, figure in enumerate(answer.figures):
            picture, button = QPixmap(workbook.folder / figure.file), QToolButton(autoRaise=True)
            button.setIcon(QIcon(picture))
            button.setIconSize(
                picture.size().scaled(QSize(side, side), Qt.AspectRatioMode.KeepAspectRatio)
            )
            button.setAccessibleName(f"Remove the figure {figure.title}")
            button.setToolTip(tooltip(figure.title, "Click to remove it."))
            button.clicked.connect(lambda _=False, place=place: self.figure_dropped.emit(place))
            layout.addWidget(button)
        self._figures.setVisible(bool(answer.figures))

    def _save_soon(self) -> None:
        if not self._saving.isActive():
            self._saving.start(_MILLISECONDS_TO_SAVE)
