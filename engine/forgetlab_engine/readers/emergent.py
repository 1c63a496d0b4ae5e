"""emergent's tables, whose headings carry a type and gather cells into tensors."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from forgetlab_engine import limits
from forgetlab_engine.readers.bounds import Reading, quoted
from forgetlab_engine.readers.cells import ColumnSorter, Row
from forgetlab_engine.readers.headings import Heading, stated_role
from forgetlab_engine.readers.table import LAYERS, Column, Role, SourceTable

_SIZES = r"\d:(\d{1,12}(?:,\d{1,12})*)"
_HEADING = re.compile(rf"([$%#|@^&])([^\[\]]+)(?:\[{_SIZES}\])?(?:<{_SIZES}>)?")
_MARK = re.compile(r"\s*_?[HD]:\s*", re.IGNORECASE)


def is_header(cells: Sequence[str]) -> bool:
    typed = [_HEADING.fullmatch(cell.strip()) for cell in cells if cell.strip()]
    has_tensor = any(match and match[4] for match in typed)
    return cells[0].strip() == "_H:" or has_tensor or (len(typed) > 1 and all(typed))


def _unmarked(cells: list[str]) -> list[str]:
    return cells[1:] if _MARK.fullmatch(cells[0]) else cells


def read_emergent(header: list[str], rows: Iterator[Row], reading: Reading) -> SourceTable:
    cells = [cell.strip() for cell in _unmarked(header)]
    while cells and not cells[-1]:
        cells.pop()
    matches = [_HEADING.fullmatch(cell) or _HEADING.fullmatch(f"%{cell}") for cell in cells]
    typed = [match for match in matches if match]
    if len(typed) < len(cells) or not cells:
        place = f"column {matches.index(None) + 1}" if cells else ""
        raise reading.error("emergent needs a heading such as $Name or %Input[2:0,0].", place)
    spans = list(_spans(typed, reading))
    headings = [
        Heading(cell if match[3] else match[2], () if match[1] == "$" else None)
        for cell, match in zip(cells, typed, strict=True)
    ]
    sorter = ColumnSorter(headings, reading)
    units = sorter.sort((number, _unmarked(row)) for number, row in rows)
    columns = []
    for span, shape in spans:
        reading.check_stop()
        name, parts = typed[span.start][2], units[span]
        columns.append(_tensor(name, parts, shape, reading) if shape else parts[0])
    tensors = [n for n, (_, shape) in enumerate(spans) if shape]
    tensors = tensors or [n for n, one in enumerate(columns) if one.numbers is not None]
    # A tensor holds units, even if it is called Name or Group.
    unstated = [n for n in tensors if columns[n].role not in LAYERS]
    if reading.legacy:
        unstated = [n for n in unstated if columns[n].role == Role.IGNORE]
    lacks_target = len(tensors) > 1 and all(columns[n].role != Role.TARGET for n in tensors)
    for n, column in enumerate(columns):
        if n in unstated:
            columns[n] = replace(
                column, role=LAYERS[lacks_target and n == unstated[-1]], stated=False
            )
        elif n not in tensors and column.role in LAYERS:
            columns[n] = replace(column, role=Role.IGNORE)
    texts = [n for n, one in enumerate(columns) if one.role == Role.IGNORE and one.numbers is None]
    if texts and not reading.legacy and all(one.role != Role.NAME for one in columns):
        columns[texts[0]] = replace(columns[texts[0]], role=Role.NAME, stated=False)
    settled = not unstated and any(column.role == Role.INPUT for column in columns)
    return SourceTable(reading.source, tuple(columns), sorter.rows, settled)


def _spans(
    typed: list[re.Match[str]], reading: Reading
) -> Iterator[tuple[slice, tuple[int, int] | None]]:
    """The cells of each column, with a shape if it is a tensor."""
    start = 0
    while start < len(typed):
        first = typed[start]
        place = f"column {quoted(first[0])}"
        if first[3] and not first[4]:
            raise reading.error("this cell is in no tensor. Give the size, as in <2:5,5>.", place)
        sizes = [int(size) for size in (first[4] or "1").split(",")]
        count = math.prod(sizes)
        reading.check_limit(count, limits.MAX_UNITS, "units in a layer", place)
        cells = typed[start : start + count]
        if not count or sum(cell[2] == first[2] for cell in cells) < count:
            problem = f"{count:,} cells of {first[2]} should stand together here."
            raise reading.error(f"{problem} Restore them, or correct the size.", place)
        # Older files count across before down, and give their sizes in that order.
        if count > 1 and not (cells[1][3] or "0").startswith("0"):
            sizes = sizes[::-1] if sizes[-1] > 1 else sizes
        yield slice(start, start + count), (count // sizes[-1], sizes[-1]) if first[4] else None
        start += count


def _tensor(name: str, parts: list[Column], shape: tuple[int, int], reading: Reading) -> Column:
    values = [part.numbers for part in parts if part.numbers is not None]
    problem = next((part.problem for part in parts if part.problem), "")
    if len(values) < len(parts):
        words = next(part for part in parts if part.numbers is None)
        error = reading.error("a tensor must hold numbers only.", f"column {quoted(words.name)}")
        return Column(name, stated_role(name), texts=words.texts, problem=problem or str(error))
    return Column(name, stated_role(name), np.hstack(values), shape=shape, problem=problem)
