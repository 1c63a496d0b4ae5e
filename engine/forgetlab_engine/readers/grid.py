"""A table of cells, one pattern to a row, as spreadsheets hold it."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import chain, islice

import numpy as np

from forgetlab_engine.readers import emergent
from forgetlab_engine.readers.bounds import MAX_COLUMNS, Reading, listed
from forgetlab_engine.readers.cells import ColumnSorter, Row, filled
from forgetlab_engine.readers.headings import Heading, propose_roles, stated_role
from forgetlab_engine.readers.spelling import parse_number
from forgetlab_engine.readers.table import Column, Role, SourceTable
from forgetlab_engine.wording import counted

HEAD_ROWS = 30
_TOTALS = {"total", "totals", "sum", "grand total"}


def read_grid(
    rows: Iterable[Row], reading: Reading, header: bool | None, *, decimal_commas: bool = False
) -> SourceTable:
    """`header` says whether the table starts with headings; None works it out."""
    rest = filled(rows, reading)
    head = []
    for row in islice(rest, HEAD_ROWS):
        reading.check_limit(len(row[1]), MAX_COLUMNS, "columns", f"row {row[0]}")
        head.append(row)
    if not head:
        raise reading.error("there is nothing in it. Choose a file that holds patterns.")
    start = _first_row([cells for _, cells in head])
    if start:
        reading.note(f"the table starts at row {head[start][0]}; what is above it is left out.")
    (number, first), *below = head = head[start:]
    if emergent.is_header(first):
        return emergent.read_emergent(first, chain(below, rest), reading)
    if header is None:
        header = _is_header(first)
        if header and not stated_headings(first):
            reading.note(f"row {number} is taken as headings ({listed(first, 3)}), not a pattern.")
    cells = first if header else [""] * max(len(cells) for _, cells in head[:1] + below[:1])
    given = [Heading.parse(cell) for cell in cells]
    headings = [one._replace(name=one.name or f"column {n}") for n, one in enumerate(given, 1)]
    sorter = ColumnSorter(headings, reading, decimal_commas=decimal_commas)
    columns: Sequence[Column] = [
        column
        for column, heading in zip(sorter.sort(chain(head[header:], rest)), given, strict=True)
        if heading.name or column.texts is None or any(column.texts)
    ]
    _refuse_totals(columns, sorter.rows, reading)
    settled = any(column.role == Role.INPUT for column in columns)
    columns = tuple(columns) if settled else propose_roles(columns)
    return SourceTable(reading.source, tuple(columns), sorter.rows, settled)


def stated_headings(cells: Sequence[str]) -> int:
    """How many of a row's first cells would have a role as headings."""
    return sum(stated_role(Heading.parse(cell).name) != Role.IGNORE for cell in cells[:100])


def _first_row(head: list[list[str]]) -> int:
    """The first row that is not a title, a remark or a band of headings over the real ones."""
    counts = [sum(1 for cell in cells if cell.strip()) for cells in head]
    usual = max(Counter(counts).items(), key=lambda pair: pair[::-1])[0]
    stated = [stated_headings(cells) for cells in head]
    for n, cells in enumerate(head):
        if emergent.is_header(cells):
            return n
        numbers = sum(parse_number(cell) is not None for cell in cells[:100])
        if 2 * numbers > min(counts[n], 100):
            return stated.index(best) if (best := max(stated[:n], default=0)) else n
        is_full = counts[n] + (not cells[0].strip() and counts[n] > 1) >= usual
        if is_full or stated[n] > 1:
            # Real headings may still follow, under a band or under remarks as wide as the table.
            best = max(stated[n : n + 6])
            return stated.index(best, n) if best > 1 else n
    return 0


def _is_header(cells: list[str]) -> bool:
    numbers = [value for cell in cells if (value := parse_number(cell)) is not None]
    counts_up = len(numbers) > 2 and numbers == list(range(len(numbers)))  # As pandas writes.
    return not numbers or counts_up or stated_headings(cells) > (len(numbers) > len(cells) / 2)


def _refuse_totals(columns: Sequence[Column], rows: list[int], reading: Reading) -> None:
    labels = {one.texts[-1].lower().rstrip(":") for one in columns if one.texts}
    if len(rows) < 3 or not labels & _TOTALS:
        return
    for values in (one.numbers for one in columns if one.numbers is not None):
        if values[-1, 0] > values[:-1].max() and np.isclose(values[:-1].sum(), values[-1, 0], 0.01):
            problem = f"this is the total of the {counted(len(rows) - 1, 'row')} above."
            raise reading.error(f"{problem} Remove it.", f"row {rows[-1]}")
