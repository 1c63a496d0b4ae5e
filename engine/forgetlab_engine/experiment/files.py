"""Experiment files, and the presets, which are only such files."""

import re
import tomllib
from contextlib import suppress
from pathlib import Path
from typing import Any
from zipfile import is_zipfile

import tomlkit

from forgetlab_engine.disk import read_text, replacing, reporting
from forgetlab_engine.errors import ForgetlabError, SettingError, suggest
from forgetlab_engine.experiment.defaults import keeps_its_format
from forgetlab_engine.experiment.experiment import Experiment
from forgetlab_engine.experiment.pattern_files import file_entries, place_pattern_files
from forgetlab_engine.experiment.reference_points import points_files, read_points
from forgetlab_engine.experiment.repairs import NO_REPAIRS, Repairs
from forgetlab_engine.experiment.rewriting import rewritten
from forgetlab_engine.experiment.saved_patterns import (
    only_names_files,
    saved_table,
    with_tables_read,
)
from forgetlab_engine.experiment.variants import is_path_key
from forgetlab_engine.experiment.varied_patterns import with_each_files
from forgetlab_engine.settings import plain_key
from forgetlab_resources import presets

RESULT_SUFFIX = ".forgetlab"
_TOML_HINT = 'Give each key once, numbers as in momentum = 0.9, and text as in kind = "random".'

# Strings and comments are matched only to be kept as they are.
_ODD_SPACE = re.compile(
    r"""("{3}(?:\\.|[^\\])*?(?:"{3,5}|\\?\Z)|'{3}.*?(?:'{3,5}|\Z)"""
    r"""|"(?:\\.|[^"\\\n])*"?|'[^'\n]*'?|#[^\n]*)|[^\S \t\n]|[\u200b\ufeff\x1a]""",
    re.DOTALL,
)


def load_experiment(target: str | Path, repairs: Repairs = NO_REPAIRS) -> Experiment:
    """The experiment in a file or, if there is no such file, the preset of that name.

    `repairs` are made only in a file that is refused without them.
    """
    path, known = Path(target), presets()
    if not path.is_file() and str(target).lower() in known:
        path = known[str(target).lower()]
    elif not path.exists() and not path.suffix:
        advice = suggest(str(target), known)
        raise ForgetlabError(f"There is no preset or file named '{target}'. {advice}")
    text = read_text(path, "an experiment file")
    try:
        return from_toml(text, path.parent, repairs)
    except ForgetlabError as error:
        raise ForgetlabError(f"{path}: {error}") from None


def from_toml(text: str, folder: Path | None = None, repairs: Repairs = NO_REPAIRS) -> Experiment:
    """Files are found from `folder`. Only with one can the text name files of reference points."""
    text = plain_text(text)
    try:
        table = tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        problem = f"this is not a valid experiment file in TOML: {error}."
        if at := re.search(r"at line (\d+)", str(error)):
            line = text.split("\n")[int(at[1]) - 1].strip()
            problem += f" The line is {line[:80]!r}. {_TOML_HINT}"
        raise ForgetlabError(problem) from None
    if not table:
        raise ForgetlabError(
            "the file is empty. 'forgetlab presets NAME' prints one to start from."
        )
    if folder:
        table = _with_paths_from(folder, table)
        for figure, key in points_files(table):
            figure[key] = read_points(folder / figure[key])
        place_pattern_files(
            table, folder, is_old=table.get("format") == 1 and keeps_its_format(table)
        )
        table = with_each_files(table, lambda files: file_entries(files, folder))
    table = with_tables_read(table)
    try:
        return Experiment.parse(table)
    except SettingError:
        if not any(repairs):
            raise
    return Experiment.parse(repairs.made_in(table))


def _with_paths_from(folder: Path, value: Any, key: str = "") -> Any:
    if isinstance(value, dict):
        return {
            name: _with_paths_from(folder, one, f"{key}.{plain_key(name)}")
            for name, one in value.items()
        }
    if isinstance(value, list):
        return [_with_paths_from(folder, one, key) for one in value]
    is_path = isinstance(value, str) and value.strip() and is_path_key(key)
    return str(folder / Path(value.strip()).expanduser()) if is_path else value


def save_experiment(experiment: Experiment, path: Path, *, standalone: bool = False) -> None:
    """It holds small sets of own patterns. Others go into a table beside it, if no file has them.

    `standalone` writes that table for every set. A file that is there keeps its comments and order.
    """
    if is_result(path):
        problem = f"{path} is a saved result's name, and an experiment is not saved under it."
        raise ForgetlabError(f"{problem} Choose a name that ends in .toml.")
    old = _text_in(path)
    with replacing(path) as file:
        table = saved_table(
            experiment, path, standalone=standalone, copies=not only_names_files(table_in(path))
        )
        text = rewritten(plain_text(old), table) if old else tomlkit.dumps(table)
        file.write((text.replace("\n", "\r\n") if "\r\n" in old else text).encode())


def is_result(path: Path) -> bool:
    """By its name, or by what it holds."""
    with reporting("use", path):
        return path.suffix.lower() == RESULT_SUFFIX or (path.is_file() and is_zipfile(path))


def check_result_path(path: Path) -> None:
    """Refuse to let a result take the place of an experiment file."""
    if path.suffix.lower() == ".toml" or table_in(path):
        problem = f"{path} is an experiment file's name, and a result is not saved under it."
        raise ForgetlabError(f"{problem} Choose a new name that ends in {RESULT_SUFFIX}.")


def table_in(path: Path) -> dict[str, Any]:
    """A file's TOML as it was typed, and nothing if it holds none. No other file is read."""
    with suppress(tomllib.TOMLDecodeError, RecursionError):
        return tomllib.loads(plain_text(_text_in(path)))
    return {}


def plain_text(text: str) -> str:
    """With only the spaces and line ends that TOML allows."""
    return _ODD_SPACE.sub(lambda found: found[1] or " ", re.sub(r"\r+\n|\r", "\n", text))


def _text_in(path: Path) -> str:
    with suppress(ForgetlabError, OSError):
        return read_text(path, "an experiment file") if path.is_file() else ""
    return ""


def parse_value(text: str) -> Any:
    """A value as typed: TOML if it is that, and otherwise text."""
    try:
        return tomllib.loads(f"value = {text}")["value"]
    except tomllib.TOMLDecodeError:
        return text.strip()


def parse_assignment(text: str) -> tuple[str, Any]:
    key, equals, value = text.partition("=")
    if not equals:
        raise SettingError(text, "needs a value, as in model.learning_rate=0.1.")
    return key.strip(), parse_value(value)
