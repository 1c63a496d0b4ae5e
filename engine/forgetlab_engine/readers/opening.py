"""From a file or pasted text to a SourceTable."""

import io
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import chardet

from forgetlab_engine.limits import describe_bytes
from forgetlab_engine.readers import bounds
from forgetlab_engine.readers.bounds import Reading, never
from forgetlab_engine.readers.delimited import read_delimited
from forgetlab_engine.readers.lens import read_lens
from forgetlab_engine.readers.pdp import read_pdp
from forgetlab_engine.readers.spelling import tidy
from forgetlab_engine.readers.table import SourceTable
from forgetlab_engine.readers.workbook import read_workbook

SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx", ".xlsm", ".ex", ".pat")

# With every code page to choose from, a few Western accents are mostly taken for something else.
_ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("cp1252", "cp1251", "cp932", "cp949", "gb18030"),
)
_CHUNK = 2**16


def read_file(
    path: Path,
    *,
    sheet: str | None = None,
    header: bool | None = None,
    encoding: str | None = None,
    should_stop: Callable[[], bool] = never,
) -> SourceTable:
    """`header` (whether a table starts with headings) and `encoding` are worked out if None."""
    reading = Reading(path.name, should_stop)
    try:
        _check_bytes(path.stat().st_size, reading)
        if not path.is_file():
            raise reading.error("this is not a file. Choose a file that holds patterns.")
        if path.suffix.lower() in (".xlsx", ".xlsm"):
            table = read_workbook(path, reading, sheet, header)
        else:
            table = replace(_read_text_file(path, reading, header, encoding), list_name=path.stem)
    except OSError as error:
        problem = f"it cannot be read ({error.strerror or error}). Check the path: {path}"
        raise reading.error(problem) from error
    except UnicodeError as error:
        problem = "its text is damaged, or in another or a mixed encoding. Save it as UTF-8."
        raise reading.error(problem) from error
    return replace(table, notes=tuple(reading.notes), list_name=tidy(table.list_name))


def read_text(
    text: str,
    source: str = "Pasted cells",
    *,
    header: bool | None = None,
    should_stop: Callable[[], bool] = never,
) -> SourceTable:
    """Cells from the clipboard. A `source` that ends in .ex or .pat chooses that format."""
    reading = Reading(source, should_stop)
    _check_bytes(len(text), reading)
    table = _read_lines(io.StringIO(text.removeprefix("\ufeff"), newline=None), reading, header)
    return replace(table, notes=tuple(reading.notes))


def _check_bytes(size: int, reading: Reading) -> None:
    if size > bounds.MAX_FILE_BYTES:
        limit = describe_bytes(bounds.MAX_FILE_BYTES)
        raise reading.error(f"it is {describe_bytes(size)}, and the limit is {limit}. Split it.")


def _read_text_file(
    path: Path, reading: Reading, header: bool | None, encoding: str | None
) -> SourceTable:
    encoding = encoding or _encoding_of(path, reading)
    try:
        file = path.open(encoding=encoding)
    except LookupError as error:
        raise reading.error(f"'{encoding}' is not an encoding. Try utf-8 or cp1252.") from error
    with file:
        return _read_lines(file, reading, header)


def _encoding_of(path: Path, reading: Reading) -> str:
    """Judged where the file first leaves ASCII, which may be far down."""
    with path.open("rb") as file:
        sample = chunk = file.read(_CHUNK)
        while chunk and chunk.isascii():
            reading.check_stop()
            chunk = file.read(_CHUNK)
        sample = (chunk or sample) + file.readline(_CHUNK)
    encoding = chardet.detect(sample, include_encodings=_ENCODINGS)["encoding"]
    if encoding is None:
        raise reading.error("this is neither text nor an .xlsx workbook. Save it as CSV or XLSX.")
    if not encoding.lower().startswith(("utf", "ascii")):
        reading.note(f"it is read as {encoding}. If letters look wrong, save it as UTF-8.")
    return encoding


def _read_lines(file: io.TextIOBase, reading: Reading, header: bool | None) -> SourceTable:
    suffix = Path(reading.source).suffix.lower()
    if suffix == ".ex":
        return read_lens("".join(iter(lambda: file.read(_CHUNK), "")), reading)
    lines = iter(lambda: _line(file, reading), "")
    return read_pdp(lines, reading) if suffix == ".pat" else read_delimited(lines, reading, header)


def _line(file: io.TextIOBase, reading: Reading) -> str:
    line = file.readline(bounds.MAX_LINE_LENGTH + 1)
    reading.check_limit(len(line), bounds.MAX_LINE_LENGTH, "characters on a line")
    return line.removesuffix("\x1a")  # DOS programs end their files with it.
