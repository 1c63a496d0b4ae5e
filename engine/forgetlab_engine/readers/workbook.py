"""Excel workbooks. Formulas give the values last saved with them; nothing is calculated."""

import io
import re
import zipfile
import zlib
from collections.abc import Iterator
from dataclasses import replace
from pathlib import PurePath
from typing import IO, Any

from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    CellError,
    SheetVisibleEnum,
)

from forgetlab_engine.errors import suggest
from forgetlab_engine.limits import describe_bytes
from forgetlab_engine.readers import bounds
from forgetlab_engine.readers.bounds import Reading, listed, quoted
from forgetlab_engine.readers.cells import Row
from forgetlab_engine.readers.grid import read_grid
from forgetlab_engine.readers.table import SourceTable

_FILLED_CELL = re.compile(rb'<c r="([A-Z]{1,3})(\d{1,10})"[^>/]*>')
_DAMAGE = (CalamineError, zipfile.BadZipFile, zlib.error, EOFError, RuntimeError)


def is_workbook(data: bytes, name: PurePath) -> bool:
    """The list of a zip's members stands at its end."""
    is_named = name.suffix.lower() in (".xlsx", ".xlsm")
    return data.startswith(b"PK\x03\x04") and (is_named or b"xl/workbook.xml" in data[-(2**16) :])


def read_workbook(
    data: bytes, reading: Reading, sheet: str | None, header: bool | None
) -> SourceTable:
    try:
        _check_size(data, reading)
        with CalamineWorkbook.from_filelike(io.BytesIO(data)) as book:
            names = tuple(
                one.name
                for one in book.sheets_metadata
                if one.visible == SheetVisibleEnum.Visible or one.name == sheet or reading.legacy
            )
            if sheet is not None and sheet not in names:
                raise reading.error(f"there is no sheet {quoted(sheet)}. {suggest(sheet, names)}")
            wanted = names if sheet is None else [sheet]
            sheets = (book.get_sheet_by_name(name, load_merged_cells=True) for name in wanted)
            chosen = next((one for one in sheets if one.start is not None), None)
    except _DAMAGE as error:
        problem = "this is not a whole XLSX workbook, or it has a password."
        raise reading.error(f"{problem} Save it again as XLSX or CSV.") from error
    if chosen is None:
        raise reading.error("no cell is filled. Choose a sheet that holds patterns.")
    if len(names) > 1:
        if sheet is None:
            reading.note(f"of the sheets {listed(names)}, only {quoted(chosen.name)} is read.")
        reading.source += f", sheet {quoted(chosen.name)}"
    table = read_grid(_rows(chosen, reading.legacy), reading, header)
    return replace(table, sheets=names, list_name=chosen.name)


def _check_size(data: bytes, reading: Reading) -> None:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        size = sum(member.file_size for member in archive.infolist())
        if size > bounds.MAX_UNPACKED_BYTES:
            raise reading.error(
                f"it unpacks to {describe_bytes(size)}, and the limit is "
                f"{describe_bytes(bounds.MAX_UNPACKED_BYTES)}. Save the sheet as CSV."
            )
        for name in archive.namelist():
            if "worksheets/" in name and name.endswith(".xml"):
                with archive.open(name) as sheet:
                    _check_extent(sheet, reading)


def _check_extent(sheet: IO[bytes], reading: Reading) -> None:
    """A sheet is loaded as a full rectangle, so one far-off cell could exhaust the memory."""
    rows, columns, tail = 0, 0, b""
    while chunk := sheet.read(2**18):
        reading.check_stop()
        if cells := _FILLED_CELL.findall(tail + chunk):
            letters = max({column for column, _ in cells}, key=lambda one: (len(one), one))
            last = sum((code - 64) * 26**power for power, code in enumerate(letters[::-1]))
            rows, columns = max(rows, int(cells[-1][1])), max(columns, last)
        if rows * columns > bounds.MAX_SHEET_CELLS:
            raise reading.error(
                f"a sheet spans {rows:,} rows and {columns:,} columns, and the limit is "
                f"{bounds.MAX_SHEET_CELLS:,} cells. Clear far-off cells, or save it as CSV."
            )
        tail = chunk[-200:]


def _rows(sheet: CalamineSheet, legacy: bool) -> Iterator[Row]:
    """A cell that is merged downwards holds for each of its rows. Across, it is a title."""
    left = sheet.start[1] if sheet.start else 0
    merged: dict[int, list[tuple[int, int]]] = {}
    for (top, column), (bottom, _) in [] if legacy else sheet.merged_cell_ranges:
        merged.setdefault(top, []).append((column - left, bottom))
    held: dict[int, tuple[int, str]] = {}
    rows: Iterator[Any] = sheet.iter_rows(preserve_errors=not legacy)
    for row, values in enumerate(rows):
        cells = list(map(_text, values))
        held = {n: one for n, one in held.items() if one[0] >= row}
        held |= {n: (end, cells[n]) for n, end in merged.get(row, ()) if 0 <= n < len(cells)}
        for n, (_, text) in held.items():
            cells[n] = text
        yield row + 1, cells


def _text(value: Any) -> str:
    if isinstance(value, float):
        return repr(value).removesuffix(".0")
    return value.value if isinstance(value, CellError) else str(value)
