"""From a file or pasted text to a SourceTable."""

import gzip
import io
import zlib
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path, PurePath

import chardet
import numpy as np

from forgetlab_engine.readers import array_files, bounds
from forgetlab_engine.readers.bounds import Reading, never
from forgetlab_engine.readers.delimited import read_delimited
from forgetlab_engine.readers.foreign import refuse_foreign
from forgetlab_engine.readers.lens import read_lens
from forgetlab_engine.readers.pdp import read_pdp
from forgetlab_engine.readers.spelling import tidy
from forgetlab_engine.readers.table import SourceTable
from forgetlab_engine.readers.workbook import is_workbook, read_workbook

SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx", ".xlsm", ".ex", ".pat", ".npy", ".npz", ".gz", "ubyte")

# With every code page to choose from, a few Western accents are mostly taken for something else.
_ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("cp1252", "cp1251", "cp932", "cp949", "gb18030"),
)
_CHUNK = 2**20


def read_file(
    path: Path,
    *,
    sheet: str | None = None,
    header: bool | None = None,
    encoding: str | None = None,
    legacy: bool = False,
    should_stop: Callable[[], bool] = never,
) -> SourceTable:
    """`header` (whether a table starts with headings) and `encoding` are worked out if None."""
    reading = Reading(path.name, should_stop, legacy=legacy)
    data, name = _unpacked(path, reading), _unpacked_name(path.name)
    if is_workbook(data, name):
        table = read_workbook(data, reading, sheet, header)
    elif array_files.holds_arrays(data):
        table = array_files.read_array_file(data, reading)
    else:
        table = _read_text_file(data, reading, header, encoding)
    list_name = tidy(table.list_name if len(table.sheets) > 1 else name.stem)
    return replace(table, notes=tuple(reading.notes), list_name=list_name, legacy=legacy)


def read_idx(path: Path) -> np.ndarray:
    """The array in an IDX file such as MNIST's, gzipped or not, in its own type and read-only."""
    reading = Reading(path.name)
    return array_files.idx_array(_unpacked(path, reading), reading)


def read_text(
    text: str,
    source: str = "Pasted cells",
    *,
    header: bool | None = None,
    should_stop: Callable[[], bool] = never,
) -> SourceTable:
    """Cells from the clipboard. A `source` that ends in .ex or .pat chooses that format."""
    reading = Reading(source, should_stop)
    reading.check_bytes(len(text))
    refuse_foreign(text[:_CHUNK].encode(errors="replace"), reading)
    table = _read_lines(io.StringIO(text.removeprefix("\ufeff"), newline=None), reading, header)
    return replace(table, notes=tuple(reading.notes))


def _unpacked_name(name: str) -> PurePath:
    return PurePath(name[:-3] if name.lower().endswith(".gz") else name)


def _unpacked(path: Path, reading: Reading) -> bytes:
    try:
        reading.check_bytes(path.stat().st_size)
        if not path.is_file():
            raise reading.error("this is not a file. Choose a file that holds patterns.")
        data = path.read_bytes()
        if not data.startswith(b"\x1f\x8b"):
            return data
        with gzip.open(io.BytesIO(data)) as packed, io.BytesIO() as whole:
            while chunk := packed.read(_CHUNK):
                reading.check_stop()
                reading.check_bytes(whole.tell() + len(chunk), "unpacks to at least")
                whole.write(chunk)
            return whole.getvalue()
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise reading.error("this gzip file is damaged or cut short. Fetch it again.") from error
    except OSError as error:
        problem = f"it cannot be read ({error.strerror or error}). Check the path: {path}"
        raise reading.error(problem) from error


def _read_text_file(
    data: bytes, reading: Reading, header: bool | None, encoding: str | None
) -> SourceTable:
    if not reading.legacy:
        refuse_foreign(data, reading)
    if not encoding:
        found = chardet.detect(data, max_bytes=len(data) + 1, include_encodings=_ENCODINGS)
        if not (encoding := found["encoding"]):
            raise reading.error("it is not text, a workbook or an array. Save it as CSV or XLSX.")
        if not encoding.lower().startswith(("utf", "ascii")):
            reading.note(f"it is read as {encoding}. If letters look wrong, save it as UTF-8.")
    try:
        file = io.TextIOWrapper(io.BytesIO(data), encoding)
    except LookupError as error:
        raise reading.error(f"'{encoding}' is not an encoding. Try utf-8 or cp1252.") from error
    try:
        table = _read_lines(file, reading, header)
    except UnicodeError as error:
        problem = "its text is damaged, or in another or a mixed encoding. Save it as UTF-8."
        raise reading.error(problem) from error
    return replace(table, options=table.options | {"encoding"})


def _read_lines(file: io.TextIOBase, reading: Reading, header: bool | None) -> SourceTable:
    suffix = _unpacked_name(reading.source).suffix.lower()
    if suffix == ".ex":
        return read_lens("".join(iter(lambda: file.read(_CHUNK), "")), reading)
    lines = iter(lambda: _line(file, reading), "")
    return read_pdp(lines, reading) if suffix == ".pat" else read_delimited(lines, reading, header)


def _line(file: io.TextIOBase, reading: Reading) -> str:
    line = file.readline(bounds.MAX_LINE_LENGTH + 1)
    reading.check_limit(len(line), bounds.MAX_LINE_LENGTH, "characters on a line")
    return line.removesuffix("\x1a")  # DOS programs end their files with it.
