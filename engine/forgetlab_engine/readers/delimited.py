"""CSV, TSV and pasted cells."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, islice

from forgetlab_engine.readers.bounds import Reading
from forgetlab_engine.readers.cells import Row
from forgetlab_engine.readers.grid import HEAD_ROWS, read_grid, stated_headings
from forgetlab_engine.readers.table import SourceTable

_SEPARATORS = "\t;,| "
_EXCEL_HINT = re.compile(r'"?sep=(.)"?\s*', re.IGNORECASE)

# A heading that declares a large vocabulary is longer than the module's default allows.
csv.field_size_limit(max(csv.field_size_limit(), 2**21))


def read_delimited(lines: Iterable[str], reading: Reading, header: bool | None) -> SourceTable:
    rest = iter(lines)
    head = list(islice(rest, HEAD_ROWS))
    if head and (hint := _EXCEL_HINT.fullmatch(head[0])) and hint[1] in _SEPARATORS:
        separator, head[0] = hint[1], "\n"
    else:
        # csv.Sniffer is misled by title rows and decimal commas, so each separator is tried.
        sample = [line[:20_000] for line in head if line.strip()]
        separator = max(_SEPARATORS, key=lambda one: _fit(sample, one))
    rows = _rows(chain(head, rest), separator, reading)
    return read_grid(rows, reading, header, decimal_commas=separator == ";")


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
