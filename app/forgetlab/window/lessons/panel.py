"""The panel in which a lesson is read, followed and answered."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from urllib.parse import unquote

from PySide6.QtCore import QSettings, Qt, QTimer, QUrl, Signal
from PySide6.QtGui import QDesktopServices, QPalette, QShowEvent
from PySide6.QtWidgets import (
    QComboBox,
    QHBoxLayout,
    QInputDialog,
    QMenu,
    QPushButton,
    QScrollArea,
    QVBoxLayout,
    QWidget,
)

from forgetlab.window.lessons.page import WEB_SCHEMES, Images, address_of
from forgetlab.window.lessons.parts import PartView
from forgetlab.window.widgets import dialogs
from forgetlab.window.widgets.actions import Action
from forgetlab.window.widgets.basic import IconButton, Note, column
from forgetlab.window.widgets.dialogs import Button
from forgetlab.window.widgets.waiting import wait_for
from forgetlab_engine.errors import ForgetlabError
from forgetlab_engine.lessons import glossary
from forgetlab_engine.lessons.answers import Work, Workbook
from forgetlab_engine.lessons.folder import LAB_SUFFIX
from forgetlab_engine.lessons.lesson import Lesson, Link, built_in_lessons, read_lesson
from forgetlab_engine.lessons.links import SCHEME

_MOST_PROBLEMS_SHOWN = 12


class LessonPanel(QWidget):
    """`follow` obeys a link, and returns whether it did. `figure_wanted` carries a PartView."""

    figure_wanted = Signal(object)
    term_wanted = Signal(str)
    chosen = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self._path, self._was_asked = Path(), False
        self.follow: Callable[[Link], bool] = lambda link: False
        self.lesson: Lesson | None = None
        self.views: list[PartView] = []
        self._at, self._may_skip, self._typed = -1, False, dict[str, str]()
        self.course, self.chooser = built_in_lessons(), QComboBox()
        for number, (path, title) in enumerate(self.course.items(), 1):
            self.chooser.addItem(f"{number}. {title}", str(path))
        self.chooser.setAccessibleName("Lesson")
        self.chooser.setSizeAdjustPolicy(
            QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon
        )
        self.open_action = Action(self, "&Open a lesson or lab…", self.ask_and_open)
        more, self.menu = IconButton("dots-vertical", "More about lessons"), QMenu(self)
        self.menu.addActions([Action(self, "Clear my answers…", self._clear), self.open_action])
        more.clicked.connect(lambda: self.menu.popup(more.mapToGlobal(more.rect().bottomLeft())))
        self.scroller = QScrollArea(widgetResizable=True)
        self.scroller.setFrameShape(QScrollArea.Shape.NoFrame)
        self.scroller.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.scroller.setBackgroundRole(QPalette.ColorRole.Base)
        self.hand_in, self.next = QPushButton("Hand in…"), QPushButton("Next")
        self.next.setDefault(True)
        self._progress, self.note = Note(tone="muted"), Note(tone="alert")
        self._progress.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.note.setContentsMargins(6, 0, 6, 0)
        self.note.hide()
        layout = column(self, 4)
        layout.addLayout(_row(self.chooser, more, stretched=0))
        layout.addWidget(self.scroller, 1)
        layout.addWidget(self.note)
        layout.addLayout(_row(self.hand_in, self._progress, self.next, stretched=1))
        self.chooser.activated.connect(lambda at: self.open(Path(self.chooser.itemData(at))))
        self.next.clicked.connect(self._go_on)
        self.hand_in.clicked.connect(self._hand_in)
        self.next.setEnabled(False)
        self.hand_in.hide()

    def showEvent(self, event: QShowEvent) -> None:
        # Reading one loads its experiments, which a launch should not wait for.
        QTimer.singleShot(0, self, self._open_last)

    def ask_and_open(self) -> None:
        kinds = f"Labs and lessons (*{LAB_SUFFIX} *.md *.markdown *.txt)"
        if path := dialogs.ask_file_to_open(self, "Open a lesson or lab", kinds):
            self.chosen.emit(path)

    def open(self, path: Path) -> None:
        self.save_answers()
        read, self._was_asked = list[Lesson](), True
        try:
            wait_for(self, "Opening…", lambda: read.append(read_lesson(path)))
            self.workbook = Workbook(read[0].title)
        except ForgetlabError as error:
            dialogs.show_error(self, error)
        else:
            self.lesson, self._path = read[0], path.absolute()
            QSettings().setValue("lesson", str(self._path))
            if self.chooser.findData(str(self._path)) < 0:
                self.chooser.addItem(self.lesson.title, str(self._path))
            self._lay_out(self.lesson)
            if problems := self.lesson.problems[:_MOST_PROBLEMS_SHOWN]:
                dialogs.show_error(self, ForgetlabError("\n\n".join([str(path), *problems])))
        self.chooser.setCurrentIndex(max(0, self.chooser.findData(str(self._path))))

    def save_answers(self) -> None:
        typed = {view.part.question: view.box.toPlainText() for view in self.views if view.box}
        if typed != self._typed:
            with self._changing() as work:
                for question, text in typed.items() - self._typed.items():
                    work.answer(question).text = text
            if not self.note.text():
                self._typed = typed

    def add_figure(self, view: PartView, png: bytes, title: str, caption: str, source: str) -> None:
        self.save_answers()
        self.workbook.add_figure(view.part.question, png, title, caption, source)
        view.show_answer(self.workbook)

    def _open_last(self) -> None:
        if not self._was_asked and self.isVisible():
            last = Path(str(QSettings().value("lesson", "")))
            self.open(last if last.is_file() else next(iter(self.course)))

    @contextmanager
    def _changing(self) -> Iterator[Work]:
        self.note.say("")
        try:
            with self.workbook.changing() as work:
                yield work
        except ForgetlabError as error:
            self.note.say(f"Your answers are not being kept. {error}")

    def _lay_out(self, lesson: Lesson) -> None:
        page, images, em = QWidget(), Images(lesson.folder), self.fontMetrics().height()
        layout = QVBoxLayout(page)
        layout.setSpacing(2 * em // 3)
        self.views = [PartView(part, images) for part in lesson.parts]
        for number, view in enumerate(self.views):
            layout.addWidget(view)
            view.text.anchorClicked.connect(partial(self._click, number))
            view.tick.clicked.connect(
                lambda _=False, at=number: self._do(at, self.views[at].part.step)
            )
            view.typed.connect(self.save_answers)
            view.add_figure.clicked.connect(
                lambda _=False, view=view: self.figure_wanted.emit(view)
            )
            view.figure_dropped.connect(partial(self._drop_figure, view))
            if view.box:
                view.show_answer(self.workbook)
        layout.addStretch(1)
        self.scroller.setWidget(page)
        self._typed = {
            view.part.question: view.box.toPlainText() for view in self.views if view.box
        }
        self._at = max(self.workbook.work.steps_done, default=-1)
        self.hand_in.setVisible(bool(self._typed))
        self._show_progress()

    def _ahead(self) -> int | None:
        """The next step, or a prediction that comes before it."""
        work = self.workbook.work
        for number, view in enumerate(self.views):
            is_open = view.part.asks == "predict" and not work.answer(view.part.question).is_passed
            if is_open or (view.part.step and not view.part.asks and number > self._at):
                return number
        return None

    def _show_progress(self) -> None:
        """What follows a prediction stays hidden until it is made."""
        work, is_hidden, done = self.workbook.work, False, []
        for number, view in enumerate(self.views):
            view.setHidden(is_hidden)
            view.show_done(number in work.steps_done)
            done += [number in work.steps_done] * bool(view.part.step and not view.part.asks)
            if view.part.asks == "predict":
                is_hidden |= not work.answer(view.part.question).is_passed
        self._progress.setText(f"{sum(done)} of {len(done)} steps" if done else "")
        self._may_skip, is_over = False, self._ahead() is None
        self.next.setText("Next lesson" if is_over else "Next")
        self.next.setEnabled(not is_over or self._path in list(self.course)[:-1])

    def _go_on(self) -> None:
        self.save_answers()
        if (number := self._ahead()) is None:
            self.open(list(self.course)[list(self.course).index(self._path) + 1])
            return
        view = self.views[number]
        if view.box:
            if not (view.box.toPlainText().strip() or self._may_skip):
                self._may_skip = True
                self.note.say("Write your prediction first, or press Next again to skip it.")
                self.scroller.ensureWidgetVisible(view.box)
                view.box.setFocus()
                return
            with self._changing() as work:
                work.answer(view.part.question).is_passed = True
            view.show_answer(self.workbook)
            self._show_progress()
            if (number := self._ahead()) is None or self.views[number].box:
                return
        self._do(number, self.views[number].part.step)
        QTimer.singleShot(50, self, partial(self._scroll_to, self.views[number]))

    def _scroll_to(self, view: PartView) -> None:
        if view in self.views:
            self.scroller.verticalScrollBar().setValue(view.y() - self.fontMetrics().height())

    def _do(self, number: int, link: Link | None) -> None:
        if link and self.follow(link) and link.is_step:
            self._at = number
            with self._changing() as work:
                work.steps_done = sorted({*work.steps_done, number})
            self._show_progress()

    def _click(self, number: int, link: QUrl) -> None:
        if link.scheme() in WEB_SCHEMES:
            question = f"Open this address in your web browser?\n\n{address_of(link)}"
            if dialogs.choose(self, question, {Button.Open: "Open"}) == Button.Open:
                QDesktopServices.openUrl(link)
        elif link.scheme() == glossary.SCHEME:
            self.term_wanted.emit(glossary.term_named(link.path()))
        elif link.scheme() == SCHEME:
            address = unquote(bytes(link.toEncoded().data()).decode().partition(":")[2])
            links = self.views[number].part.links
            self._do(number, next((one for one in links if unquote(one.address) == address), None))

    def _drop_figure(self, view: PartView, place: int) -> None:
        if dialogs.choose(self, "Remove this figure?", {Button.Yes: "Remove"}) == Button.Yes:
            self.save_answers()
            with self._changing() as work:
                del work.answer(view.part.question).figures[place : place + 1]
            view.show_answer(self.workbook)

    def _clear(self) -> None:
        question = "Delete your answers, figures and ticks in this lesson?"
        if (
            self.lesson
            and dialogs.choose(self, question, {Button.Cancel: "Keep", Button.Discard: "Delete"})
            == Button.Discard
        ):
            with self._changing() as work:
                work.answers, work.steps_done = {}, []
            self._lay_out(self.lesson)

    def _hand_in(self) -> None:
        assert self.lesson
        self.save_answers()
        known = str(QSettings().value("student", ""))
        student, is_given = QInputDialog.getText(self, "Hand in", "Your name", text=known)
        name = dialogs.file_stem(f"{student} {self.lesson.title}")
        if is_given and (
            path := dialogs.ask_file_to_save(self, "Hand in", name, {".html": "Web page"})
        ):
            QSettings().setValue("student", student)
            for question, text in (
                (v.part.question, v.box.toPlainText()) for v in self.views if v.box
            ):
                self.workbook.work.answer(question).text = text
            try:
                self.workbook.hand_in(self.lesson, student, path)
                self._progress.setText("Saved")
            except ForgetlabError as error:
                dialogs.show_error(self, error)


def _row(*widgets: QWidget, stretched: int) -> QHBoxLayout:
    row = QHBoxLayout()
    row.setContentsMargins(4, 3, 4, 3)
    for number, widget in enumerate(widgets):
        row.addWidget(widget, int(number == stretched))
    return row
