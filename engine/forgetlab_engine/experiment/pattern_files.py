"""Pattern files as an experiment names and reads them, and the one written beside a saved one."""

import hashlib
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from itertools import count
from pathlib import Path
from typing import Any, Literal

from pydantic import Field, field_validator

from forgetlab_engine import limits
from forgetlab_engine.disk import replacing, stamp
from forgetlab_engine.errors import ForgetlabError, SettingError
from forgetlab_engine.patterns import PatternSet
from forgetlab_engine.settings import Settings, plain_key

_MOST_STEM_LETTERS = 50
# The stamp of each pattern set's table, by digest, as spelling out a large set takes seconds.
_TABLE_STAMPS: dict[str, str] = {}
_MOST_NAMED = 3
_READ: ContextVar[dict[Any, Any]] = ContextVar("files read")


class _Columns(Settings):
    inputs: str | None = Field(None, description="A unit count, or columns or their ranges.")
    targets: str | None = Field(None, description="As `inputs`. 0 copies the inputs.")
    coding: str | None = Field(
        None, description="How words become units: one coding, or pairs of column:coding."
    )
    sheet: str | None = Field(None, description="A workbook's sheet; by default the first.")
    header: bool | None = Field(None, description="Whether a table starts with headings.")
    encoding: str | None = Field(None, description="The text's encoding, such as cp1250.")

    @field_validator("inputs", "targets", "sheet", mode="before")
    @classmethod
    def _as_text(cls, given: Any) -> Any:
        if isinstance(given, list | tuple):
            return ",".join(map(str, given))
        return str(given) if type(given) is int else given


class PatternFile(_Columns):
    path: Path = Field(description="Relative to the experiment file.")
    list: str | None = Field(
        None,
        coerce_numbers_to_str=True,
        description="The list of all its rows; by default the `set` column, or the file's name.",
    )
    label: str | None = Field(None, description="What tables and figures call these patterns.")
    holds: Literal["targets"] | None = Field(
        None, description="Whether it holds the targets of the file before it."
    )
    read_as: Literal["0.1", "0.2"] | None = Field(
        None, description="The release whose guesses are followed; by default this one."
    )

    @field_validator("path")
    @classmethod
    def _whole(cls, path: Path) -> Path:
        """So that it still means this file once the working folder has changed."""
        if "\0" in str(path):
            raise SettingError("path", "is not a file's name.")
        return Path(os.path.realpath(_from_home(path)))


class PatternFiles(_Columns):
    """Each file's own keys come before those given for all."""

    files: tuple[PatternFile, ...] = Field(
        min_length=1,
        max_length=2 * limits.MAX_LISTS,
        description="A path, or a list of paths or of tables with `path` and `list`.",
    )
    rescale: bool = Field(False, description="Map targets that leave 0 to 1 onto that range.")
    no_target: float | None = Field(None, ge=0, le=1, description="What 'no target' becomes.")
    tasks: int | None = Field(None, ge=1, description="How many lists the classes are dealt into.")

    @field_validator("files", mode="before")
    @classmethod
    def _entries(cls, given: Any) -> Any:
        return [PatternFile.parse(entry, "files") for entry in file_entries(given)]

    @classmethod
    def keys_of_each_file(cls) -> set[str]:
        return cls.model_fields.keys() & PatternFile.model_fields.keys()

    def names(self) -> str:
        labels = [file.label for file in self.files if file.label]
        names = list(dict.fromkeys(labels or (file.path.name for file in self.files)))
        more = len(names) - _MOST_NAMED
        return ", ".join(names[:_MOST_NAMED]) + (f" and {more} more" if more > 0 else "")

    def stamps(self) -> tuple[str, ...]:
        """A digest of each file's bytes; empty for one that cannot be read."""
        return tuple(stamp(file.path) for file in self.files)

    def read(self) -> tuple[PatternSet, tuple[str, ...]]:
        """With notes for the user."""
        # Imported here, as most experiments need neither the readers nor their libraries.
        from forgetlab_engine import readers

        shared = self.model_dump(include=self.keys_of_each_file())
        requests = [
            readers.Request(
                **shared | file.model_dump(exclude_none=True, exclude={"label", "read_as"}),
                legacy=file.read_as == "0.1",
            )
            for file in self.files
        ]
        try:
            return readers.read_requests(
                requests,
                _as_key,
                rescale=self.rescale,
                no_target=self.no_target,
                tasks=self.tasks,
                known=_READ.get({}),
            )
        except readers.PatternFileError as error:
            raise SettingError("files", error.spelt(_as_key)) from None

    def as_table(self, folder: Path) -> dict[str, Any]:
        """As an experiment file in `folder` holds it."""
        files = [
            {"path": _relative(file.path, folder)}
            | file.model_dump(exclude_none=True, exclude={"path"})
            for file in self.files
        ]
        return {"files": files} | self.model_dump(exclude_none=True, exclude={"files"})


def _as_key(key: str, value: object) -> str:
    return f"patterns.{key}={str(value).lower() if isinstance(value, bool) else value}"


@contextmanager
def reading_once() -> Iterator[None]:
    """Meanwhile, sets of patterns that share a file share one reading of it."""
    token = _READ.set({})
    try:
        yield
    finally:
        _READ.reset(token)


def listed_files(given: Any) -> Any:
    """A shell takes the quotes out of --set patterns.files=["a.csv","b.csv"]."""
    if isinstance(given, str) and given[:1] + given[-1:] == "[]":
        return [name.strip() for name in given.strip("[] ").split(",")]
    return given


def file_entries(given: Any, folder: Path | None = None) -> list[Any]:
    """A table for each file, however they were listed, with paths taken from `folder`."""

    def placed(path: Any) -> Any:
        if folder is None or not isinstance(path, str):
            return path
        # An experiment file written on Windows must open elsewhere too.
        return folder / _from_home(Path(path.strip().replace("\\", "/")))

    given = given if folder else listed_files(given)
    listed = given if isinstance(given, list | tuple) else [given]
    tables = [{"path": one} if isinstance(one, str | os.PathLike) else one for one in listed]
    return [
        {key: placed(value) if plain_key(key) == "path" else value for key, value in one.items()}
        if isinstance(one, Mapping)
        else one
        for one in tables
    ]


def _from_home(path: Path) -> Path:
    return path.expanduser() if path.parts[:1] == ("~",) else path


def _relative(path: Path, folder: Path) -> str:
    try:
        return Path(os.path.relpath(path, folder.resolve())).as_posix()
    except ValueError:  # They are on different drives.
        return path.as_posix()


def place_pattern_files(table: dict[str, Any], folder: Path, *, is_old: bool) -> None:
    """Make the paths in an experiment file's table start from its folder.

    A file that 0.1.0 saved must get the patterns that it got then.
    """
    for section, values in table.items():
        if plain_key(section) == "patterns" and isinstance(values, dict):
            for key in values:
                if plain_key(key) == "files":
                    values[key] = [
                        one | {"read_as": one.get("read_as", "0.1")}
                        if is_old and isinstance(one, dict)
                        else one
                        for one in file_entries(values[key], folder)
                    ]


def exact_table(patterns: PatternSet, digest: str, beside: Path) -> Path:
    """An existing file is used if it is this very table, and is otherwise left alone."""
    stem = f"{beside.stem[:_MOST_STEM_LETTERS]}-patterns-{digest[:8]}"
    for number in count(1):
        path = beside.with_name(f"{stem}.csv" if number == 1 else f"{stem}-{number}.csv")
        if not (path.exists() or path.is_symlink()):
            _write_table(patterns, digest, path)
            break
        if stamp(path) == _table_stamp(patterns, digest):
            break
    return path


def _write_table(patterns: PatternSet, digest: str, path: Path) -> None:
    from forgetlab_engine.readers import exact_csv

    with replacing(path) as file:
        for text in exact_csv(patterns):
            file.write(text.encode())
            if file.tell() > limits.MAX_PATTERN_FILE_BYTES:
                limit = limits.describe_bytes(limits.MAX_PATTERN_FILE_BYTES)
                raise ForgetlabError(
                    f"As a table these patterns would pass the limit of {limit}, so {path} was "
                    "not written. A saved result (.forgetlab) holds them with the experiment."
                )
    _TABLE_STAMPS[digest] = stamp(path)


def _table_stamp(patterns: PatternSet, digest: str) -> str:
    from forgetlab_engine.readers import exact_csv

    if digest not in _TABLE_STAMPS:
        stamped = hashlib.sha256()
        for text in exact_csv(patterns):
            stamped.update(text.encode())
        _TABLE_STAMPS[digest] = stamped.hexdigest()
    return _TABLE_STAMPS[digest]
