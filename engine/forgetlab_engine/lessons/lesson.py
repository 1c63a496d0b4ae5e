"""Lessons: Markdown whose `forgetlab:` links set the window up."""

import os
import re
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple
from urllib.parse import unquote

from pydantic import AfterValidator

from forgetlab_engine.disk import read_text
from forgetlab_engine.errors import ForgetlabError, suggest
from forgetlab_engine.experiment import Experiment
from forgetlab_engine.experiment.files import load_experiment, parse_assignment, table_in
from forgetlab_engine.experiment.pattern_files import file_entries, listed_files
from forgetlab_engine.experiment.watch_choice import view_names
from forgetlab_engine.settings import Settings, plain_key
from forgetlab_engine.views import check_views
from forgetlab_resources import FOLDER, presets

SCHEME = "forgetlab"
_LINK = re.compile(rf"\[([^\]]*)\]\(<?{SCHEME}:([^)>]*)>?\)", re.IGNORECASE)
_LISTED = ("show", "views")


class Cue(Settings):
    """What one link does, in the order of these fields."""

    load: str = ""
    show: tuple[str, ...] = ()
    set: tuple[str, ...] = ()
    views: Annotated[tuple[str, ...], AfterValidator(view_names)] = ()
    to: str = ""
    select: str = ""
    play: Literal["", "phase", "run", "study"] = ""
    point: str = ""

    @classmethod
    def from_link(cls, address: str) -> "Cue":
        """`address` is what follows the scheme: `key=value` pairs joined by `&`."""
        values: dict[str, object] = {}
        pairs = [unquote(pair).partition("=")[::2] for pair in address.split("&") if pair]
        for key, value in pairs:
            values[plain_key(key)] = value.split(",") if plain_key(key) in _LISTED else value
        cue = cls.parse(
            values | {"set": [value for key, value in pairs if plain_key(key) == "set"]}
        )
        check_views("views", cue.views)
        return cue

    def experiment(self, current: Experiment, folder: Path) -> Experiment:
        """`load` names a preset, or an experiment file beside the lesson."""
        folder = folder.absolute()
        start = _load(self.load, folder) if self.load else current
        changes = _with_files_beside(dict(map(parse_assignment, self.set)), folder)
        return start.changed(changes | ({"watch.conditions": self.show} if self.show else {}))


class Lesson(NamedTuple):
    """`cues` has each link's text with what it does."""

    path: Path
    title: str
    markdown: str
    cues: tuple[tuple[str, Cue], ...]


def read_lesson(path: Path) -> Lesson:
    markdown, cues = read_text(path, "a lesson"), []
    for link in _LINK.finditer(markdown):
        text = " ".join(link[1].split())
        try:
            cues.append((text, Cue.from_link(link[2])))
        except ForgetlabError as error:
            raise ForgetlabError(f"{path}, in the link “{text}”: {error}") from None
    heading = re.search(r"^#+ +(.+)", markdown, re.MULTILINE)
    return Lesson(path, heading[1].strip() if heading else path.stem, markdown, tuple(cues))


def built_in_lessons() -> list[Lesson]:
    return [read_lesson(path) for path in sorted((FOLDER / "lessons").glob("*.md"))]


def file_beside(folder: Path, name: str | Path) -> Path:
    """A lesson may be a stranger's, so it reads only files in its own folder or below."""
    path = folder / name
    # By its spelling first, as merely following a path can reach another machine.
    for follow in os.path.abspath, os.path.realpath:
        if "\0" in str(path) or not Path(follow(path)).is_relative_to(follow(folder)):
            raise ForgetlabError(f"A lesson can use only files in its own folder, not {name}.")
    if not os.path.isfile(path):  # noqa: PTH113, as Path's raises for too long a name
        raise ForgetlabError(f"There is no file {name} beside the lesson.")
    return path


def _load(name: str, folder: Path) -> Experiment:
    if Path(name).suffix:
        path = file_beside(folder, name)
        _with_files_beside(table_in(path), folder, path.parent)
        return load_experiment(path)
    if name.lower() not in presets():
        raise ForgetlabError(f"There is no preset named '{name}'. {suggest(name, presets())}")
    return load_experiment(presets()[name.lower()])


def _with_files_beside(value: Any, folder: Path, start: Path | None = None, key: str = "") -> Any:
    """Settings, with the files that they name found from `start` and checked to be in `folder`."""
    if key.endswith(".sweep.patterns.files") and isinstance(swept := listed_files(value), list):
        return [_with_files_beside(one, folder, start, ".patterns.files") for one in swept]
    if key.endswith(".patterns.files.path"):
        return _with_files_beside(value, folder, start, ".patterns.files")[0]["path"]
    if key.endswith(".patterns.files"):
        value = file_entries(value, start or folder)
        return [_with_files_beside(one, folder, start, ".file") for one in value]
    if key in (".file.path", ".figures.points") and isinstance(value, str | Path):
        file_beside(folder, (start or folder) / value)
    if isinstance(value, list):
        return [_with_files_beside(one, folder, start, key) for one in value]
    if isinstance(value, dict):
        return {
            name: _with_files_beside(one, folder, start, f"{key}.{plain_key(name)}")
            for name, one in value.items()
        }
    return value
