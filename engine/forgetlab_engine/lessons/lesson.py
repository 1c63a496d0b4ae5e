"""Lessons: Markdown with questions, and with `forgetlab:` links that set the window up."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Literal, NamedTuple
from urllib.parse import quote, unquote

from markdown_it import MarkdownIt
from markdown_it.token import Token

from forgetlab_engine.disk import read_text
from forgetlab_engine.errors import ForgetlabError
from forgetlab_engine.experiment import Experiment
from forgetlab_engine.lessons import glossary
from forgetlab_engine.lessons.folder import LAB_SUFFIX, LessonFolder, unpack
from forgetlab_engine.lessons.links import SCHEME, Cue, Stage
from forgetlab_resources import FOLDER

# Markdown ends an address at a space, and names on screen have spaces.
_ADDRESS = re.compile(
    rf"(?<=\]\()((?:{SCHEME}|{glossary.SCHEME}):(?:[^()\n]|\([^()\n]*\))*+)(?=\))", re.IGNORECASE
)
_ASKS = re.compile(r"(predict|question)\s*:\s*", re.IGNORECASE)
_MOST_PARTS = 500


class Link(NamedTuple):
    """A broken one has a `problem`. One before any `load` has no `stage` until it is clicked."""

    text: str
    address: str
    is_step: bool
    stage: Stage | None
    folder: LessonFolder
    problem: str = ""

    def stage_from(self, current: Experiment) -> Stage:
        if self.problem:
            raise ForgetlabError(self.problem)
        start = Stage(current, to="", is_readers=True)
        return self.stage or start.followed_by(Cue.from_link(self.address), self.folder)


class Part(NamedTuple):
    """A paragraph, an item of a list or another block. `question` is plain text."""

    markdown: str
    links: tuple[Link, ...]
    asks: Literal["", "predict", "question"] = ""
    question: str = ""

    @property
    def step(self) -> Link | None:
        return next((link for link in self.links if link.is_step), None)


class Lesson(NamedTuple):
    """Each of `problems` names its line."""

    title: str
    markdown: str
    parts: tuple[Part, ...]
    folder: LessonFolder
    problems: tuple[str, ...]


def built_in_lessons() -> dict[Path, str]:
    """The title of each, in the order of the course."""
    paths = sorted((FOLDER / "lessons").glob("*.md"))
    return {path: _title(path.read_text("utf-8"), path) for path in paths}


def read_lesson(path: Path) -> Lesson:
    """Of a lab or a Markdown file."""
    source = unpack(path) if path.suffix.lower() == LAB_SUFFIX else path
    markdown = read_text(source, "a lesson")
    reader = _Reader(LessonFolder(source.parent))
    parts = tuple(reader.parts(markdown))
    return Lesson(_title(markdown, path), markdown, parts, reader.folder, tuple(reader.problems))


def _title(markdown: str, path: Path) -> str:
    heading = re.search(r"^#+ +(.+)", markdown, re.MULTILINE)
    return heading[1].strip() if heading else path.stem


class _Reader:
    def __init__(self, folder: LessonFolder) -> None:
        self.folder, self.problems = folder, list[str]()
        self._stage: Stage | None = None
        self._asked = set[str]()

    def parts(self, markdown: str) -> Iterator[Part]:
        text = _ADDRESS.sub(lambda found: quote(found[0], safe="%&=:,"), markdown)
        lines, found = re.split(r"\r\n?|\n", text), dict[str, dict[str, dict[str, str]]]()
        blocks: list[list[Token]] = []
        for token in MarkdownIt("js-default").parse(text, found):
            is_block = token.level == (token.type == "list_item_open") and token.map
            if is_block and not token.type.endswith("list_open"):
                blocks.append([])
            if blocks and not token.type.endswith("list_open"):
                blocks[-1].append(token)
        if len(blocks) > _MOST_PARTS:
            raise ForgetlabError(f"A lesson can have at most {_MOST_PARTS} paragraphs.")
        references = found.get("references", {})
        defined = "".join(f"\n[{name}]: {one['href']}" for name, one in references.items())
        for block in blocks:
            source = "\n".join(lines[slice(*block[0].map or ())])
            yield self._part(f"{source}\n{defined}".strip(), block)

    def _part(self, markdown: str, block: list[Token]) -> Part:
        links, words = [], ""
        for inline in (token for token in block if token.children):
            line, address, start = (inline.map or block[0].map or [0])[0] + 1, "", 0
            for token in inline.children or ():
                if token.type in ("softbreak", "hardbreak"):
                    line, words = line + 1, f"{words} "
                elif token.type == "image":
                    self._check_image(unquote(str(token.attrs["src"])), line)
                elif token.type == "link_open":
                    address, start, first_line = str(token.attrs["href"]), len(words), line
                elif token.type == "link_close":
                    links += self._link(words[start:], address, first_line)
                else:
                    words += token.content
            words += " "
        if not (asks := _ASKS.match(words)):
            return Part(markdown, tuple(links))
        question = words[asks.end() :].strip()
        # Answers are kept by their question's words.
        while question in self._asked:
            question += " "
        self._asked.add(question)
        kind: Literal["predict", "question"] = "predict" if words[0] in "Pp" else "question"
        return Part(markdown, tuple(links), kind, question)

    def _check_image(self, name: str, line: int) -> None:
        try:
            self.folder.file(name)
        except ForgetlabError as error:
            self.problems.append(f"Line {line}, in an image: {error}")

    def _link(self, text: str, address: str, line: int) -> list[Link]:
        scheme, _, rest = address.partition(":")
        try:
            if scheme.lower() == glossary.SCHEME:
                glossary.term_named(unquote(rest))
            if scheme.lower() != SCHEME:
                return []
            cue = Cue.from_link(rest)
            before = Stage(Experiment()) if cue.load else self._stage
            stage = before.followed_by(cue, self.folder) if before else None
        except ForgetlabError as error:
            self.problems.append(f"Line {line}, in the link “{text}”: {error}")
            return [Link(text, rest, False, None, self.folder, self.problems[-1])]
        if cue.is_step:
            self._stage = stage
        return [Link(text, rest, cue.is_step, stage, self.folder)]
