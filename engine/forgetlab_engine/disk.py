"""Reading files with clear errors, and writing them so that a failure leaves what was there."""

import errno
import hashlib
import json
import os
import platform
import re
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO
from zlib import crc32

import psutil
from platformdirs import user_state_path

from forgetlab_engine import limits
from forgetlab_engine.errors import ForgetlabError

_ADVICE_FOR_WRITING = {
    **dict.fromkeys(
        (errno.ENOSPC, errno.EDQUOT, errno.EFBIG), " Free some space, or choose another disk."
    ),
    **dict.fromkeys(
        (errno.EACCES, errno.EPERM, errno.EROFS), " Choose a place that you may write to."
    ),
    errno.EBUSY: " If it is open in another program, such as Excel, close it and try again.",
}
# Windows gives this for a file that is in use, and Python files it under EACCES.
_SHARING_VIOLATION = 32
# A process number means something only on its own machine, and folders can be shared.
_PARTIAL = f".forgetlab-{crc32(os.fsencode(platform.node())):08x}"


@contextmanager
def reporting(verb: str, path: Path) -> Iterator[None]:
    """Turn the system's refusal into a message for the user."""
    try:
        yield
    except OSError as error:
        is_open = getattr(error, "winerror", None) == _SHARING_VIOLATION
        cause = errno.EBUSY if is_open else error.errno or 0
        advice = _ADVICE_FOR_WRITING.get(cause, "") if verb.startswith("write") else ""
        problem = f"Could not {verb} {path}: {str(error.strerror or error).rstrip('.')}."
        raise ForgetlabError(problem + advice) from error


def stamp(path: Path) -> str:
    """The SHA-256 of a pattern file's bytes; empty if they cannot be read."""
    with suppress(OSError):
        if path.is_file() and path.stat().st_size <= limits.MAX_PATTERN_FILE_BYTES:
            with path.open("rb") as file:
                return hashlib.file_digest(file, "sha256").hexdigest()
    return ""


def read_text(path: Path, what: str) -> str:
    """A small file that someone typed. `what` names its kind."""
    with reporting("read", path):
        if path.stat().st_size > limits.MAX_EXPERIMENT_FILE_BYTES:
            limit = limits.describe_bytes(limits.MAX_EXPERIMENT_FILE_BYTES)
            raise ForgetlabError(f"{path}: {what} can hold at most {limit}.")
        content = path.read_bytes()
    try:
        # TOML is UTF-8, and PowerShell's > writes UTF-16. Other encodings could only be guessed.
        return content.decode(json.detect_encoding(content))
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        problem = f"line {line} is not text in UTF-8. Save the file again with that encoding."
        raise ForgetlabError(f"{path}: {problem}") from None


def try_writing_in(folder: Path) -> None:
    """Not with `tempfile`, which on Windows retries a refusal for hours (CPython issue 66305)."""
    probe = _new_partial(folder)
    probe.touch(exist_ok=False)
    probe.unlink(missing_ok=True)


def check_writable_folder(folder: Path) -> None:
    """Whether it exists or is still to be made."""
    with reporting("write to", folder):
        nearest = next(path for path in (folder, *folder.absolute().parents) if path.exists())
        if not nearest.is_dir():
            raise ForgetlabError(f"{nearest} is a file. Name a folder for the results.")
        try_writing_in(nearest)


def check_writable(path: Path) -> None:
    """Raise now what `replacing` would raise once the work was done."""
    with reporting("write", path):
        try_writing_in(_replaceable(path).parent)


def _replaceable(path: Path) -> Path:
    real = Path(os.path.realpath(path))
    if real.exists() and not (real.is_file() and os.access(real, os.W_OK)):
        raise OSError(errno.EACCES, "it is read-only" if real.is_file() else "it is no file")
    return real


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` only once it is whole and on the disk."""
    with reporting("write", path):
        real = _replaceable(path)
        _clear_partials(real.parent)
        # Each save has its own, so of two at once the later one wins whole.
        partial = _new_partial(real.parent)
        try:
            with partial.open("wb") as file:
                with suppress(OSError):
                    shutil.copymode(real, partial)
                yield file
                file.flush()
                os.fsync(file.fileno())
            try:
                partial.replace(real)
            except PermissionError as error:
                # The folder took a new file, so the old one is the obstacle.
                raise OSError(errno.EBUSY, error.strerror) from error
        finally:
            with suppress(OSError):
                partial.unlink()


def _new_partial(folder: Path) -> Path:
    return folder / f"{_PARTIAL}-{os.getpid()}-{secrets.token_hex(4)}.partial"


def _clear_partials(folder: Path) -> None:
    """Remove what killed processes were writing."""
    for path in folder.glob(f"{_PARTIAL}-*.partial"):
        writer = re.fullmatch(r"-(\d{1,9})-\w{8}", path.stem.removeprefix(_PARTIAL))
        if writer and not psutil.pid_exists(int(writer[1])):
            with suppress(OSError):
                path.unlink()


def state_folder() -> Path:
    """Where the error log and the copies of unsaved work are kept."""
    return user_state_path("forgetlab", appauthor=False)
