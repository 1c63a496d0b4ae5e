"""Any table as a CSV file."""

import codecs
import math
import re
import shutil
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, repeat
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any, NamedTuple

import numpy as np

from forgetlab_engine.arrays import Indices
from forgetlab_engine.charts.chart import Table
from forgetlab_engine.disk import replacing
from forgetlab_engine.experiment.variants import describe_value
from forgetlab_engine.readers.spelling import guarded

BLOCK_ROWS = 50_000
_NEEDS_QUOTES = re.compile(r'[",;\t\r\n]')


class Coded(NamedTuple):
    """A column that holds `labels[code]` for each code."""

    labels: Sequence[Any]
    codes: Indices


class Block(NamedTuple):
    """Rows that all start with the cells in `lead`."""

    lead: Sequence[Any]
    columns: Sequence[np.ndarray | Coded]


@dataclass(frozen=True)
class BlockRows:
    """Rows made a block at a time, so that a writer can work on whole columns."""

    blocks: Callable[[], Iterator[Block]]

    def __iter__(self) -> Iterator[tuple[Any, ...]]:
        for lead, columns in self.blocks():
            cells = [
                [one.labels[code] for code in one.codes] if isinstance(one, Coded) else one.tolist()
                for one in columns
            ]
            yield from zip(*map(repeat, lead), *cells, strict=False)


def write_csv(table: Table, path: Path) -> None:
    """UTF-8 with commas. None and NaN are empty cells.

    Text that a spreadsheet would take for a formula gets an apostrophe in front. Spreadsheets
    need a byte-order mark to show letters beyond ASCII. Other files have none, as some programs
    take it for part of the first heading.
    """
    rows = table.rows
    chunks = map(_block_text, rows.blocks()) if isinstance(rows, BlockRows) else map(_line, rows)
    with replacing(path) as file, TemporaryFile(dir=path.parent) as body:
        is_ascii = True
        for chunk in chain([_line(table.columns)], chunks):
            is_ascii &= chunk.isascii()
            body.write(chunk.encode())
        file.write(b"" if is_ascii else codecs.BOM_UTF8)
        body.seek(0)
        shutil.copyfileobj(body, file)


def _cell(value: Any) -> str:
    if value is None or (isinstance(value, float | np.floating) and math.isnan(value)):
        return ""
    if isinstance(value, bool | np.bool_):
        return "TRUE" if value else "FALSE"
    if isinstance(value, int | float | np.number):
        return str(value)
    text = guarded(describe_value(value))
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text


def _line(cells: Sequence[Any]) -> str:
    # A lone empty cell is quoted, or readers would skip its row as a blank line.
    return (",".join(map(_cell, cells)) or '""' * len(cells)) + "\n"


def _block_text(block: Block) -> str:
    """Turning numbers into text is the slow part, so each distinct value is done once."""
    columns = []
    for column in block.columns:
        if isinstance(column, Coded):
            used, places = np.unique(column.codes, return_inverse=True)
            texts = np.array([_cell(column.labels[code]) for code in used], object)
        else:
            used, places = np.unique(column, return_inverse=True)
            texts = np.array(list(map(str, used)), object)
            texts[np.isnan(used)] = ""
        columns.append(texts[places].tolist())
    lead = "".join(f"{_cell(cell)}," for cell in block.lead)
    body = f"\n{lead}".join(map(",".join, zip(*columns, strict=True)))
    return f"{lead}{body}\n" if columns[0] else ""
