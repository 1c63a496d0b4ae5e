"""The side panel's page that shows a lesson."""

from pathlib import Path

from PySide6.QtCore import QEvent, QUrl, Signal
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QComboBox, QHBoxLayout, QTextBrowser, QVBoxLayout, QWidget

from forgetlab.window.lessons.page import WEB_SCHEMES, LessonPage, address_of
from forgetlab.window.widgets import dialogs
from forgetlab.window.widgets.basic import RESTYLING, IconButton
from forgetlab.window.widgets.dialogs import Button
from forgetlab_engine.errors import ForgetlabError
from forgetlab_engine.lessons.lesson import SCHEME, Cue, Lesson, built_in_lessons, read_lesson


class LessonPanel(QWidget):
    """`cued` carries a clicked link's Cue, and the folder of its lesson."""

    cued = Signal(object, object)

    def __init__(self) -> None:
        super().__init__()
        self.lessons: list[Lesson] = []
        self.chooser, self.text = QComboBox(), QTextBrowser(openLinks=False)
        self.chooser.setAccessibleName("Lesson")
        self.chooser.setSizeAdjustPolicy(
            QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon
        )
        self.text.setAccessibleName("Text of the lesson")
        self.text.setFrameShape(QTextBrowser.Shape.NoFrame)
        browse = IconButton("folder-open-outline", "Open a lesson of your own")
        row = QHBoxLayout()
        row.setContentsMargins(4, 3, 2, 0)
        row.addWidget(self.chooser, 1)
        row.addWidget(browse)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addLayout(row)
        layout.addWidget(self.text)
        browse.clicked.connect(self.ask_and_open)
        self.chooser.currentIndexChanged.connect(self._show_lesson)
        self.text.anchorClicked.connect(self._follow)
        for lesson in built_in_lessons():
            self._add(lesson)

    @property
    def lesson(self) -> Lesson:
        return self.lessons[self.chooser.currentIndex()]

    def ask_and_open(self) -> None:
        if path := dialogs.ask_file_to_open(
            self, "Open a lesson", "Markdown (*.md *.markdown *.txt)"
        ):
            self.open(path)

    def open(self, path: Path) -> None:
        try:
            self.chooser.setCurrentIndex(self._add(read_lesson(path)))
        except ForgetlabError as error:
            dialogs.show_error(self, error)
        self._show_lesson()

    def changeEvent(self, event: QEvent) -> None:
        if event.type() in RESTYLING and self.lessons:
            self._restyle()
        super().changeEvent(event)

    def _add(self, lesson: Lesson) -> int:
        """A file that is opened again takes its old place."""
        paths = [known.path for known in self.lessons]
        at = paths.index(lesson.path) if lesson.path in paths else len(paths)
        self.lessons[at : at + 1] = [lesson]
        if at == len(paths):
            self.chooser.addItem(lesson.title)
        self.chooser.setItemText(at, lesson.title)
        return at

    def _restyle(self) -> None:
        """Links take their colour as the text is read, so it is read again, and the place kept."""
        bar = self.text.verticalScrollBar()
        share = bar.value() / max(bar.maximum(), 1)
        self._show_lesson()
        # Asking for the size finishes the layout, and so gives the bar its new range.
        self.text.document().size()
        bar.setValue(round(share * bar.maximum()))

    def _show_lesson(self) -> None:
        for earlier in self.findChildren(LessonPage):
            earlier.deleteLater()
        self.text.setDocument(LessonPage(self, self.lesson))

    def _follow(self, link: QUrl) -> None:
        if link.scheme() in WEB_SCHEMES:
            question = f"Open this address in your web browser?\n\n{address_of(link)}"
            if dialogs.choose(self, question, {Button.Open: "Open"}) == Button.Open:
                QDesktopServices.openUrl(link)
        elif link.scheme() == SCHEME:
            try:
                cue = Cue.from_link(bytes(link.toEncoded().data()).decode().partition(":")[2])
            except ForgetlabError as error:
                dialogs.show_error(self, error)
            else:
                self.cued.emit(cue, self.lesson.path.parent)
