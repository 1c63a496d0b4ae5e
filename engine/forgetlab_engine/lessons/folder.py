"""The files that a lesson may read, and the one file that carries them all."""

import hashlib
import os
from pathlib import Path
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile

from forgetlab_engine import limits
from forgetlab_engine.disk import replacing, reporting, state_folder
from forgetlab_engine.errors import ForgetlabError
from forgetlab_engine.experiment.pattern_files import file_entries, listed_files
from forgetlab_engine.experiment.variants import is_path_key
from forgetlab_engine.settings import plain_key
from forgetlab_engine.storage.bundle import DAMAGE

LAB_SUFFIX = ".forgetlab-lab"
LESSON_SUFFIXES = LAB_SUFFIX, ".md", ".markdown"
LAB_TEXT = "lesson.md"
_MOST_LAB_BYTES = 200 * 10**6
_MOST_LAB_FILES = 500


class LessonFolder:
    """A lesson may be a stranger's, so it reads only files in its own folder or below."""

    def __init__(self, path: Path) -> None:
        self.path, self.used = path.absolute(), set[Path]()

    def file(self, name: str | Path) -> Path:
        path = self.path / name
        # By its spelling first, as merely following a path can reach another machine.
        for follow in os.path.abspath, os.path.realpath:
            if "\0" in str(path) or not Path(follow(path)).is_relative_to(follow(self.path)):
                raise ForgetlabError(f"A lesson can use only files in its own folder, not {name}.")
        if not os.path.isfile(path):  # noqa: PTH113, as Path's raises for too long a name
            raise ForgetlabError(f"There is no file {name} beside the lesson.")
        self.used.add(Path(os.path.abspath(path)))  # noqa: PTH100, as links stay unresolved
        return path

    def checked(self, value: Any, start: Path, key: str = "") -> Any:
        """Settings, with the files that they name found from `start`, and checked to be here."""
        if key.endswith(".sweep.patterns.files") and isinstance(swept := listed_files(value), list):
            return [self.checked(one, start, ".patterns.files") for one in swept]
        if key.endswith(".patterns.files.path"):
            return self.checked(value, start, ".patterns.files")[0]["path"]
        if key.endswith(".patterns.files"):
            return [self.checked(one, start, ".file") for one in file_entries(value, start)]
        is_path = key in (".file.path", ".figures.points") or is_path_key(key)
        if is_path and isinstance(value, str | Path) and str(value).strip():
            found = self.file(start / Path(str(value).strip()).expanduser())
            return found if isinstance(value, Path) else str(found)
        if isinstance(value, list):
            return [self.checked(one, start, key) for one in value]
        if isinstance(value, dict):
            return {
                name: self.checked(one, start, f"{key}.{plain_key(name)}")
                for name, one in value.items()
            }
        return value

    def pack(self, markdown: str, path: Path) -> None:
        """A lab is a zip of the lesson's text and each file that it used."""
        files = sorted(self.used - {self.path / LAB_TEXT})
        _check_size(path, [len(markdown.encode()), *(file.stat().st_size for file in files)])
        with (
            replacing(path) as file,
            ZipFile(file, "w", ZIP_DEFLATED, strict_timestamps=False) as lab,
        ):
            lab.writestr(LAB_TEXT, markdown)
            for used in files:
                lab.write(used, used.relative_to(self.path).as_posix())


def unpack(path: Path) -> Path:
    """Returns the lab's text. Its folder lasts, as a saved experiment may name files in it."""
    with reporting("read", path), path.open("rb") as file:
        _check_size(path, [path.stat().st_size])
        folder = state_folder() / "labs" / hashlib.file_digest(file, "sha256").hexdigest()[:20]
        try:
            with ZipFile(file) as lab:
                _check_size(path, [member.file_size for member in lab.infolist()])
                for name in lab.namelist():
                    if name.startswith("/") or {"\\", ":"} & set(name) or ".." in name.split("/"):
                        raise ForgetlabError(f"{path} names a file outside itself: {name}")
                lab.getinfo(LAB_TEXT)
                # Links among its members come out as plain files.
                lab.extractall(folder)
        except (*DAMAGE, NotImplementedError) as error:
            raise ForgetlabError(f"{path} cannot be unpacked as a lab ({error}).") from None
    return folder / LAB_TEXT


def _check_size(path: Path, sizes: list[int]) -> None:
    if sum(sizes) > _MOST_LAB_BYTES or len(sizes) > _MOST_LAB_FILES:
        most = f"{_MOST_LAB_FILES} files and {limits.describe_bytes(_MOST_LAB_BYTES)}"
        raise ForgetlabError(f"{path}: a lab can hold at most {most}.")
