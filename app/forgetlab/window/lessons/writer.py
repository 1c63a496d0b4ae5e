"""Writing a lesson, and saving it as a lab."""

import hashlib
from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtGui import QTextCursor
from PySide6.QtWidgets import (
    QDialog,
    QHBoxLayout,
    QPlainTextEdit,
    QPushButton,
    QVBoxLayout,
    QWidget,
)

from forgetlab.window.widgets import dialogs
from forgetlab.window.widgets.basic import Note
from forgetlab_engine.disk import read_text, replacing, reporting, state_folder
from forgetlab_engine.errors import ForgetlabError
from forgetlab_engine.lessons.folder import LAB_SUFFIX, LAB_TEXT
from forgetlab_engine.lessons.lesson import Lesson, read_lesson

_NEW = "# The title of your lab\n\nSay here what it is about."
_HOW = (
    "Set the main window up as students should see it, and press Step. Leave an empty line "
    "between paragraphs. Your draft is kept as you type."
)


class Writer(QDialog):
    """`link_to_state` passes a link to the window's state on, and may save files in the folder."""

    tried = Signal(object)

    def __init__(
        self,
        window: QWidget,
        link_to_state: Callable[[Path, Callable[[str], None]], None],
        open_lesson: Callable[[], Lesson | None],
    ) -> None:
        super().__init__(window)
        self.setWindowTitle("Write a lesson")
        self._draft, self._open_lesson = state_folder() / "draft" / LAB_TEXT, open_lesson
        self.text = QPlainTextEdit(
            read_text(self._draft, "a lesson") if self._draft.exists() else _NEW
        )
        self.text.setAccessibleName("Text of the lesson")
        self.text.moveCursor(QTextCursor.MoveOperation.End)
        self.note, self.buttons = Note(_HOW, "muted"), dict[str, QPushButton]()
        inserts: dict[str, Callable[[], None]] = {
            "Step": lambda: link_to_state(self._folder(), self._add_step),
            "Prediction": lambda: self._add("**Predict:** ", "What will happen?"),
            "Question": lambda: self._add("**Question:** ", "What did you see?"),
            "Picture…": self._add_picture,
        }
        ends = {
            "Copy the open lesson": self._copy,
            "Try it": self._try,
            "Save as a lab…": self._save,
        }
        layout = QVBoxLayout(self)
        layout.addLayout(self._row(inserts))
        layout.addWidget(self.text, 1)
        layout.addWidget(self.note)
        layout.addLayout(self._row(ends))
        self.resize(34 * self.fontMetrics().height(), 28 * self.fontMetrics().height())
        self.text.textChanged.connect(lambda: self._attempt(self._keep))
        self.text.setFocus()

    def _row(self, slots: dict[str, Callable[[], None]]) -> QHBoxLayout:
        row = QHBoxLayout()
        for label, slot in slots.items():
            button = self.buttons[label] = QPushButton(label, autoDefault=False)
            button.clicked.connect(lambda _=False, slot=slot: self._attempt(slot))
            row.addWidget(button)
        return row

    def _attempt(self, work: Callable[[], None]) -> None:
        self._say(_HOW)
        try:
            work()
        except ForgetlabError as error:
            self._say(str(error), is_problem=True)

    def _say(self, text: str, *, is_problem: bool = False) -> None:
        self.note.setText(text)
        self.note.set_tone("alert" if is_problem else "muted")

    def _folder(self, inner: Path = Path()) -> Path:
        with reporting("write to", folder := self._draft.parent / inner):
            folder.mkdir(parents=True, exist_ok=True)
        return folder

    def _put(self, name: Path, content: bytes) -> None:
        with replacing(self._folder(name.parent) / name.name) as file:
            file.write(content)

    def _keep(self) -> None:
        self._put(Path(LAB_TEXT), self.text.toPlainText().encode(errors="replace"))

    def _add(self, before: str, words: str, after: str = "") -> None:
        """As a new paragraph, with `words` selected so that typing replaces them."""
        cursor = self.text.textCursor()
        cursor.movePosition(QTextCursor.MoveOperation.EndOfBlock)
        cursor.insertText(f"\n\n{before}")
        start = cursor.position()
        cursor.insertText(words + after)
        cursor.setPosition(start)
        cursor.setPosition(start + len(words), QTextCursor.MoveMode.KeepAnchor)
        self.text.setTextCursor(cursor)
        self.text.setFocus()

    def _add_step(self, address: str) -> None:
        self._add("[", "Say what to do", f"]({address})")

    def _add_picture(self) -> None:
        if path := dialogs.ask_file_to_open(self, "Picture", "Pictures (*.png *.jpg *.jpeg *.gif)"):
            with reporting("read", path):
                content = path.read_bytes()
            name = Path(f"picture-{hashlib.sha256(content).hexdigest()[:8]}{path.suffix.lower()}")
            self._put(name, content)
            self._add("![", "Describe the picture", f"]({name})")

    def _copy(self) -> None:
        if (lesson := self._open_lesson()) is None:
            raise ForgetlabError("Open a lesson or lab in the main window first.")
        question = f"Replace this draft with a copy of “{lesson.title}”?"
        if dialogs.choose(self, question, {dialogs.Button.Yes: "Replace"}) == dialogs.Button.Yes:
            for path in lesson.folder.used:
                with reporting("read", path):
                    self._put(path.relative_to(lesson.folder.path), path.read_bytes())
            self.text.selectAll()
            self.text.insertPlainText(lesson.markdown)

    def _try(self) -> None:
        self._keep()
        self.tried.emit(self._draft)

    def _save(self) -> None:
        self._keep()
        lesson, kinds = read_lesson(self._draft), {LAB_SUFFIX: "Forgetlab lab"}
        if lesson.problems:
            raise ForgetlabError("\n".join(lesson.problems))
        if path := dialogs.ask_file_to_save(
            self, "Save as a lab", dialogs.file_stem(lesson.title), kinds
        ):
            lesson.folder.pack(lesson.markdown, path)
            self._say(f"Saved {path}. That one file is all that students need.")
