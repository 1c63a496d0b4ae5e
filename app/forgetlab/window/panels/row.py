"""One setting in a form: its mark, label, editor and message."""

from typing import Any, NamedTuple

from pydantic.fields import FieldInfo
from PySide6.QtCore import QEvent, QObject, Qt, Signal
from PySide6.QtGui import QKeyEvent, QResizeEvent
from PySide6.QtWidgets import QBoxLayout, QHBoxLayout, QToolTip, QWidget

from forgetlab.window.panels.editors import Editor, SwitchEditor, TextEditor
from forgetlab.window.panels.values import describe_range
from forgetlab.window.widgets.basic import IconButton, LinkButton, Note, Tone, column
from forgetlab.window.widgets.text import menu_text, tooltip
from forgetlab_engine.lessons.glossary import terms_in


class Mark(NamedTuple):
    """A sign before a setting's label, and what it means."""

    sign: str = ""
    meaning: str = ""
    tone: Tone = "muted"


class Varied(NamedTuple):
    """The values of a setting that cannot be edited here, and a sentence on where it can."""

    values: str
    reason: str
    is_swept: bool


class FieldState(NamedTuple):
    """`help` is said beyond the declared help. `pending` values are typed but not yet taken."""

    value: Any
    problem: str = ""
    pending: bool = False
    mark: Mark = Mark()
    varied: Varied | None = None
    help: str = ""
    applies: bool = True


class FieldRow(QWidget):
    """Each signal carries the row's key. F1 shows the help, and Escape takes back a refused edit.

    The editor moves below the label where the two do not fit side by side.
    """

    edited = Signal(str, object)
    reverted = Signal(str)
    link_followed = Signal(str)
    compared = Signal(str)

    def __init__(self, key: str, declared: FieldInfo, editor: Editor, *, labelled: bool) -> None:
        super().__init__()
        self.key, self.declared, self.title = key, declared, declared.title or key
        self.state: FieldState | None = None
        self.mark, self.label, self.message = Note(), Note(self.title), Note(tone="alert")
        self.editor = editor
        self.link: IconButton | None = None
        self.compare: IconButton | None = None
        self._labelled, self._is_stacked = labelled, False
        self._extras: list[QWidget] = []

        self._controls = QHBoxLayout()
        self._controls.addWidget(self.editor, 1)
        self._pair = QBoxLayout(QBoxLayout.Direction.LeftToRight)
        self._pair.setSpacing(3)
        self._head = QHBoxLayout()
        self._head.addWidget(self.label, 1)
        self._pair.addLayout(self._head, 1)
        self._pair.addLayout(self._controls)
        line = QHBoxLayout()
        line.addWidget(self.mark)
        line.addLayout(self._pair, 1)
        layout = column(self)
        layout.setContentsMargins(0, 2, 0, 2)
        layout.addLayout(line)
        layout.addWidget(self.message)
        self.message.setContentsMargins(0, 3, 0, 3)
        self.message.hide()
        self.mark.hide()
        if not labelled:
            self.label.hide()

        self.editor.setAccessibleName(self.title)
        self.editor.installEventFilter(self)
        self.editor.committed.connect(self._commit)

    @property
    def control(self) -> QWidget:
        """What takes the focus."""
        return self.link if self.link and self.editor.isHidden() else self.editor

    def add_button(self, button: QWidget) -> None:
        self._extras.append(button)
        self._controls.addWidget(button)

    def offer_comparing(self, *, in_words: bool) -> None:
        """In words, the button shares the label's line and the editor has the next to itself."""
        name = f"{self.title}: compare with another value, side by side"
        self._is_stacked = in_words
        if in_words:
            self.compare = LinkButton("", name, "Compare with…")
            self._head.insertWidget(0, self.mark)
            self._head.addWidget(self.compare)
            self._pair.setSpacing(0)
            self.setContentsMargins(0, 0, 0, 4)
        else:
            self.compare = IconButton("compare-horizontal", name)
            self.add_button(self.compare)
        self.compare.clicked.connect(self._ask_comparison)

    def show_state(self, state: FieldState) -> None:
        self.editor.show_value(state.value)
        if state == self.state:
            return
        self.state = state
        self.message.say(state.problem)
        self.label.set_tone("alert" if state.problem else "plain")
        self.mark.say(state.mark.sign)
        self.mark.set_tone(state.mark.tone)
        self.mark.setToolTip(tooltip(state.mark.meaning))
        self._show_varied(state.varied)
        notes = [self.declared.description or "", state.help]
        notes += [state.varied.reason if state.varied else describe_range(self.declared)]
        notes += [state.mark.meaning]
        terms = ", ".join(terms_in(f"{self.title} {notes[0]}")).lower()
        for widget in (self.label, self.control):
            widget.setToolTip(tooltip(*notes, terms and f"In the glossary (Shift+F1): {terms}."))
        self.control.setAccessibleDescription(" ".join(filter(None, [state.problem, *notes])))
        self._arrange()

    def _show_varied(self, varied: Varied | None) -> None:
        if varied and not self.link:
            self.link = IconButton("call-split", self.title, " ")
            self.link.setMinimumWidth(1)
            self.link.clicked.connect(self._follow)
            self.link.installEventFilter(self)
            self._controls.insertWidget(1, self.link, 1, Qt.AlignmentFlag.AlignLeft)
            QWidget.setTabOrder(self.editor, self.link)
        if self.link:
            self.link.setText(menu_text(varied.values) if varied else "")
            self.link.setVisible(varied is not None)
        self.editor.setVisible(varied is None)
        if self.compare:
            self.compare.setHidden(bool(varied and varied.is_swept))

    def _arrange(self) -> None:
        metrics = self.fontMetrics()
        self.mark.setFixedWidth(metrics.height())
        self.editor.updateGeometry()
        word = max(map(metrics.horizontalAdvance, self.title.split()))
        # A label may take two lines, but no more.
        label = max(word, metrics.horizontalAdvance(self.title) * 2 // 3) + metrics.height() // 2
        beside = sum(widget.sizeHint().width() for widget in (self.control, *self._extras))
        mark = self.mark.width() if self.mark.text() else 0
        fits = mark + label + beside <= self.width() or isinstance(self.control, SwitchEditor)
        across, down = QBoxLayout.Direction.LeftToRight, QBoxLayout.Direction.TopToBottom
        is_across = fits and self._labelled and not self._is_stacked
        self._pair.setDirection(across if is_across else down)

    def _commit(self, value: Any) -> None:
        self.edited.emit(self.key, value)

    def _ask_comparison(self) -> None:
        self.compared.emit(self.key)

    def _follow(self) -> None:
        self.link_followed.emit(self.key)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._arrange()

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.FontChange:
            self._arrange()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if not isinstance(event, QKeyEvent) or event.type() == QEvent.Type.KeyRelease:
            return False
        typing = isinstance(self.editor, TextEditor) and self.editor.isModified()
        undoable = typing or bool(self.state and self.state.pending)
        if event.key() != Qt.Key.Key_F1 and not (event.key() == Qt.Key.Key_Escape and undoable):
            return False
        # Accepting the key ahead of its press keeps it from the window's own shortcuts.
        event.accept()
        if event.type() != QEvent.Type.KeyPress:
            return True
        if event.key() == Qt.Key.Key_F1:
            corner = self.control.mapToGlobal(self.control.rect().bottomLeft())
            QToolTip.showText(corner, self.control.toolTip(), self.control)
        else:
            if isinstance(self.editor, TextEditor):
                self.editor.abandon()
            self.reverted.emit(self.key)
        return True
