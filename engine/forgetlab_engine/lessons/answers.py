"""A student's work on one lesson, kept on disk as it changes, and the page that is handed in."""

import base64
import hashlib
import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import date
from html import escape
from pathlib import Path

from pydantic import BaseModel, ValidationError

from forgetlab_engine import __version__
from forgetlab_engine.disk import replacing, reporting, state_folder
from forgetlab_engine.lessons.lesson import Lesson

_STYLE = """
body { font: 16px/1.5 sans-serif; max-width: 46em; margin: 2em auto; padding: 0 1em; color: #1c2330 }
h2 { font-size: 1em; margin: 2em 0 .4em } img { width: 100% } figure { margin: 1em 0 }
.answer { white-space: pre-wrap; overflow-wrap: anywhere; border-left: 3px solid #0b6bb0; padding: 0 .8em }
figcaption, .note { font-size: .85em; color: #566074 } figure { break-inside: avoid }
"""  # noqa: E501


class AddedFigure(BaseModel):
    """`source` gives the seed, the runs and the settings behind it."""

    title: str
    caption: str
    source: str
    file: str


class Answer(BaseModel):
    """A prediction is fixed once the lesson has gone on past it."""

    text: str = ""
    figures: list[AddedFigure] = []
    is_passed: bool = False


class Work(BaseModel):
    answers: dict[str, Answer] = {}
    steps_done: list[int] = []

    def answer(self, question: str) -> Answer:
        return self.answers.setdefault(question, Answer())


class Workbook:
    """Found by the lesson's title, so that it survives a moved file or a corrected one."""

    def __init__(self, title: str) -> None:
        self.folder = state_folder() / "answers" / hashlib.sha256(title.encode()).hexdigest()[:20]
        self._path = self.folder / "answers.json"
        self.work = self._read()

    @contextmanager
    def changing(self) -> Iterator[Work]:
        """It starts from what is on disk, where another window may have written."""
        self.work = self._read()
        yield self.work
        self._write(self._path, json.dumps(self.work.model_dump()).encode())

    def add_figure(self, question: str, png: bytes, title: str, caption: str, source: str) -> None:
        name = f"{hashlib.sha256(png).hexdigest()[:20]}.png"
        self._write(self.folder / name, png)
        with self.changing() as work:
            figure = AddedFigure(title=title, caption=caption, source=source, file=name)
            work.answer(question).figures.append(figure)

    def hand_in(self, lesson: Lesson, student: str, path: Path) -> None:
        title, made = escape(lesson.title), f"{date.today():%d %B %Y}, Forgetlab {__version__}"
        page = [
            '<!doctype html><html lang="en"><meta charset="utf-8">',
            f"<title>{title}: {escape(student)}</title><style>{_STYLE}</style>",
            f'<h1>{title}</h1><p><b>{escape(student)}</b><br><span class="note">{made}</span></p>',
        ]
        figures = 0
        for number, part in enumerate((part for part in lesson.parts if part.asks), 1):
            answer, label = (
                self.work.answer(part.question),
                "Prediction: " * (part.asks == "predict"),
            )
            page.append(f"<h2>{number}. {label}{escape(part.question)}</h2>")
            if answer.text.strip():
                page.append(f'<p class="answer">{escape(answer.text)}</p>')
            elif not answer.figures:
                page.append('<p class="note">Not answered.</p>')
            for figure in answer.figures:
                figures += 1
                page.append(self._figure(figure, figures))
        with replacing(path) as file:
            file.write("\n".join(page).encode(errors="replace"))

    def _figure(self, figure: AddedFigure, number: int) -> str:
        with reporting("read", self.folder / figure.file):
            picture = base64.b64encode((self.folder / figure.file).read_bytes()).decode()
        return (
            f'<figure><img alt="{escape(figure.title)}" src="data:image/png;base64,{picture}">'
            f"<figcaption><b>Figure {number}. {escape(figure.title)}.</b> {escape(figure.caption)}"
            f"<p>{escape(figure.source)}</p></figcaption></figure>"
        )

    def _read(self) -> Work:
        with reporting("read", self._path), suppress(FileNotFoundError):
            try:
                return Work.model_validate(json.loads(self._path.read_bytes()))
            except (ValidationError, ValueError):
                # Kept, as its words may still be rescued.
                self._path.replace(self._path.with_suffix(".damaged"))
        return Work()

    def _write(self, path: Path, content: bytes) -> None:
        with reporting("write to", self.folder):
            self.folder.mkdir(parents=True, exist_ok=True)
        with replacing(path) as file:
            file.write(content)
