"""A table of cells, one pattern to a row, as spreadsheets hold it."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice

import numpy as np

from forgetlab_engine import limits
from forgetlab_engine.readers import emergent
from forgetlab_engine.readers.bounds import MAX_COLUMNS, Reading, listed
from forgetlab_engine.readers.cells import ColumnSorter, Row, filled
from forgetlab_engine.readers.headings import (
    INDEX,
    Heading,
    are_usual_headings,
    counts_rows,
    propose_roles,
    stated_role,
    with_labels,
)
from forgetlab_engine.readers.spelling import looks_numeric, parse_number, tidy
from forgetlab_engine.readers.table import Column, Role, SourceTable
from forgetlab_engine.readers.word_lists import holds_words, word_lists
from forgetlab_engine.wording import counted

HEAD_ROWS = 30
_UNNAMED = {"", "#", "index", "unnamed: 0", "...1"}
_COUNTERS = {"", "n", "no", "no.", "nr", "number", "idx", "trial"}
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
    is_new, blocks = not reading.legacy, []
    if is_new and holds_words(head) and not any(stated_headings(row[1]) > 1 for row in head):
        head += islice(rest, limits.MAX_PATTERNS)
        reading.check_size(len(head) - 1, 1)
        blocks = word_lists(head)
    if blocks:
        head = blocks[0][1]
    else:
        head = _with_corner(head) if is_new else head
        if start := _first_row([cells for _, cells in head[:HEAD_ROWS]]):
            reading.note(f"the table starts at row {head[start][0]}; what is above it is left out.")
        head = head[start:]
    (number, first), *below = head
    if emergent.is_header(first):
        return emergent.read_emergent(first, chain(below, rest), reading)
    doubt = ""
    if header is None:
        verdict = _has_headings(first, below[:HEAD_ROWS]) if is_new else _may_be_headings(first)
        header, doubt = bool(verdict), listed(first, 3) if verdict is None else ""
        if header and not stated_headings(first):
            reading.note(f"row {number} is taken as headings ({listed(first, 3)}), not a pattern.")
    lists = [blocks[0][0]] * (len(head) - header) if blocks else None
    for name, block in blocks[1:]:
        repeats = header and (block[0][1] == first or are_usual_headings(block[0][1]))
        head = head + block[repeats:]
        lists = [*(lists or ()), *[name] * (len(block) - repeats)]
    cells = first if header else [""] * max(len(cells) for _, cells in head[:2])
    table = _table(cells, chain(head[header:], rest), reading, decimal_commas)
    options = frozenset({"header"})
    return replace(table, blocks=lists, has_headings=header, doubtful_row=doubt, options=options)


def _table(cells: list[str], rows: Iterator[Row], reading: Reading, commas: bool) -> SourceTable:
    given = [Heading.parse(cell) for cell in cells]
    headings = [one._replace(name=one.name or f"column {n}") for n, one in enumerate(given, 1)]
    is_headed = any(one.name for one in given[1:]) and not reading.legacy
    if is_headed and given[0].name.lower() in _UNNAMED:
        headings[0] = headings[0]._replace(name=INDEX)
    elif is_headed:
        headings[0] = headings[0]._replace(name=headings[0].name.lstrip("# "))
    sorter = ColumnSorter(headings, reading, decimal_commas=commas)
    columns: Sequence[Column] = [
        column
        for column, heading in zip(sorter.sort(rows), given, strict=True)
        if heading.name or column.texts is None or any(column.texts)
    ]
    if not columns:
        raise reading.error("there is nothing in it. Choose a file that holds patterns.")
    _refuse_totals(columns, sorter.rows, reading)
    if settled := any(column.role == Role.INPUT for column in columns):
        columns = columns if reading.legacy else with_labels(columns)
    else:
        may_count = len(columns) > 2 and given[0].name.lower() in _COUNTERS
        has_index = columns[0].name == INDEX or (may_count and counts_rows(columns[0]))
        columns = propose_roles(columns, has_index and not reading.legacy)
    return SourceTable(reading.source, tuple(columns), sorter.rows, settled)


def _with_corner(head: list[Row]) -> list[Row]:
    """R's write.table leaves out the cell above the row names."""
    (number, first), *below = head
    rows = [cells for _, cells in below[:HEAD_ROWS]]
    if len(rows) < 2 or len(first) < 2 or any(map(looks_numeric, first)) or not first[0].strip():
        return head
    kinds = [[looks_numeric(cell) for cell in cells[:100]] for cells in rows[:2]]
    are_wider = all(len(cells) == len(first) + 1 and cells[-1].strip() for cells in rows)
    are_named = len({cells[0] for cells in rows}) == len(rows)
    is_data = kinds[0] == kinds[1] and (any(kinds[0]) or stated_headings(first))
    return [(number, ["", *first]), *below] if are_wider and are_named and is_data else head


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


def _has_headings(first: list[str], below: list[Row]) -> bool | None:
    """None where words stand over words, and nothing tells the first from the others."""
    if first[1:] == [str(n) for n in range(len(first) - 1)] and not first[0].strip():
        return True  # pandas, with its index.
    figures = [looks_numeric(cell.strip()) for cell in first[:100]]
    if stated_headings(first) or any(figures):
        has_vector = any(map(looks_numeric, first)) and all(parse_number(c) is None for c in first)
        return _may_be_headings(first) and (stated_headings(first) > 0 or not has_vector)
    pairs = [
        (tidy(top), {tidy(cells[n]) for _, cells in below if n < len(cells)} - {""})
        for n, top in enumerate(first[:100])
    ]
    if not below or are_usual_headings(first) or (not first[0].strip() and any(pairs[0][1])):
        return True
    if any(top in cells for top, cells in pairs):
        return False
    for top, cells in (pair for pair in pairs if all(pair)):
        if any(looks_numeric(cell) or cell.lower() in ("true", "false") for cell in cells):
            return True
        # Country over france, or COUNTRY over France.
        if len(cells) > 2 and not top.islower() and _case(top) not in set(map(_case, cells)):
            return True
    return None


def _case(word: str) -> tuple[bool, bool]:
    return word.islower(), word.isupper()


def _may_be_headings(cells: list[str]) -> bool:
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
