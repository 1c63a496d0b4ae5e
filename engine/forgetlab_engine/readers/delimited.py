"""CSV, TSV and pasted cells."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, islice

from forgetlab_engine.readers.bounds import Reading
from forgetlab_engine.readers.cells import Row
from forgetlab_engine.readers.grid import HEAD_ROWS, read_grid, stated_headings
from forgetlab_engine.readers.spelling import looks_numeric
from forgetlab_engine.readers.table import SourceTable

_MOST_REMARKS = 100_000
_SEPARATORS = "\t;,| "
_EXCEL_HINT = re.compile(r'"?sep=(.)"?\s*', re.IGNORECASE)
_REMARK = re.compile(r"#++(?: |(?!\d)[^,;\t]*$)")
_PAIR = re.compile(r"([^\t,;|]+?)(?: +(?:[-–—=→]|[-=]>) +|: +| *= *)([^\t,;|]+)")

# A heading that declares a large vocabulary is longer than the module's default allows.
csv.field_size_limit(max(csv.field_size_limit(), 2**21))


def read_delimited(lines: Iterable[str], reading: Reading, header: bool | None) -> SourceTable:
    rest, remarks = iter(lines), [""]
    head = list(islice(rest, 1))
    while head and not reading.legacy and (_REMARK.match(head[0]) or not head[0].strip()):
        reading.check_stop()
        reading.check_limit(len(remarks), _MOST_REMARKS, "lines above the table")
        remarks.append(head[0])
        head = list(islice(rest, 1))
    head += islice(rest, HEAD_ROWS - 1)
    sample = [line[:20_000] for line in head if line.strip()]
    if head and (hint := _EXCEL_HINT.fullmatch(head[0])) and hint[1] in _SEPARATORS:
        separator, head[0] = hint[1], "\n"
    elif not reading.legacy and 2 * sum(map(_is_pair, sample)) > len(sample):
        # As people type lists: New Zealand - Wellington.
        separator, head = "\t", list(map(_tabbed, head))
        rest = map(_tabbed, rest)
    else:
        # csv.Sniffer is misled by title rows and decimal commas, so each separator is tried.
        separator = max(_SEPARATORS, key=lambda one: _fit(sample, one))
    above = ["\n"] * (len(remarks) - 1)
    if _heads(last := remarks[-1].lstrip("# "), sample, separator, header):
        above[-1], header = last, True
    rows = _rows(chain(above, head, rest), separator, reading)
    if not reading.legacy:
        rows = _without_remarks(rows, sample, separator)
    return read_grid(rows, reading, header, decimal_commas=separator == ";")


def _is_pair(line: str) -> bool:
    pair = len(line) < 200 and _PAIR.fullmatch(line.strip())
    return bool(pair and not any(map(looks_numeric, pair[2].split())))


def _tabbed(line: str) -> str:
    pair = len(line) < 200 and _PAIR.fullmatch(line.strip())
    return f"{pair[1]}\t{pair[2]}\n" if pair else line


def _split(line: str, separator: str) -> list[str]:
    return next(csv.reader([line.strip("\n ")], delimiter=separator, skipinitialspace=True))


def _heads(remark: str, sample: list[str], separator: str, header: bool | None) -> bool:
    """Whether the last remark above a table is its headings, as numpy.savetxt writes them."""
    if not (remark.strip() and sample) or header is False:
        return False
    cells, below = (_split(line[:20_000], separator) for line in (remark, sample[0]))
    is_long = max(len(remark), len(sample[0])) >= 20_000
    fits = is_long or len(cells) == len(below) > 1
    is_wanted = any(map(looks_numeric, below)) or stated_headings(cells) > stated_headings(below)
    return fits and is_wanted and not any(map(looks_numeric, cells[1:]))


def _without_remarks(rows: Iterator[Row], sample: list[str], separator: str) -> Iterator[Row]:
    """A row as wide as the table is a pattern, whose name may start with #."""
    widths = {len(_split(line, separator)) for line in sample if not line.startswith("#")} - {1}
    for number, cells in rows:
        if not (cells and _REMARK.match(cells[0])) or len(cells) in widths:
            yield number, cells


def _fit(lines: list[str], separator: str) -> tuple[bool, int]:
    """Whether the separator splits most lines, and how many known headings it brings out."""
    rows = list(csv.reader(lines, delimiter=separator, skipinitialspace=True))
    splits = Counter(len(row) > 1 for row in rows)
    headings = max((stated_headings(row) for row in rows if len(row) > 1), default=0)
    is_usual = splits[True] > splits[False]
    # Spaces also part the words of a title or a heading, so they come last whatever they find.
    return is_usual or headings > 1, -1 if separator == " " else headings


def _rows(lines: Iterable[str], separator: str, reading: Reading) -> Iterator[Row]:
    number = 0
    try:
        cells = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
        for number, row in enumerate(cells, 1):
            yield number, row
    except csv.Error as error:
        problem = f"a cell's quotes do not pair up, or it is too long ({error})."
        advice = "Close the quotes, and double any quote inside them."
        raise reading.error(f"{problem} {advice}", f"row {number + 1}") from error
