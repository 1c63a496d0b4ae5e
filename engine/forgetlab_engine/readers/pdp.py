"""Pattern files of the 1987 PDP package: a name and its values, then the next."""

from collections import Counter
from collections.abc import Iterable, Iterator

from forgetlab_engine.readers.bounds import MAX_COLUMNS, Reading, quoted
from forgetlab_engine.readers.cells import ColumnSorter, Row
from forgetlab_engine.readers.headings import Heading, propose_roles
from forgetlab_engine.readers.spelling import parse_number
from forgetlab_engine.readers.table import SourceTable

_SIGNS = {"+": "1", "-": "-1", ".": "0"}


def read_pdp(lines: Iterable[str], reading: Reading) -> SourceTable:
    records = list(_records(lines, reading))
    if not records:
        raise reading.error("there is nothing in it. Choose a file that holds patterns.")
    usual = Counter(len(cells) for _, cells in records).most_common(1)[0][0]
    for line, cells in records:
        if len(cells) != usual or usual == 1:
            others = f", where others have {usual - 1}" if len(cells) != usual else ""
            raise reading.error(
                f"pattern {quoted(cells[0])} has {len(cells) - 1} values{others}. Give each a "
                "one-word name, then the same number of values (numbers, +, - or .).",
                f"line {line}",
            )
    headings = [Heading("name"), *(Heading(f"unit {n}") for n in range(1, usual))]
    sorter = ColumnSorter(headings, reading)
    columns = propose_roles(sorter.sort(iter(records)))
    is_signed = any((one.numbers < 0).any() for one in columns if one.numbers is not None)
    doubt = is_signed and not reading.legacy
    return SourceTable(reading.source, columns, sorter.rows, False, negative_may_be_gap=doubt)


def _records(lines: Iterable[str], reading: Reading) -> Iterator[Row]:
    """A word starts a pattern. If the first name is a number, each line starts one instead."""
    values: dict[str, str | None] = dict(_SIGNS)
    record: Row | None = None
    by_line, count = False, 0
    for number, line in enumerate(lines, 1):
        reading.check_stop()
        if len(values) > 100_000:
            values = dict(_SIGNS)
        for place, token in enumerate(line.split()):
            if token not in values:
                values[token] = None if parse_number(token) is None else token
            value = values[token]
            if record is None and value is not None:
                by_line = True
                reading.note("the first number on each line is taken as the pattern's name.")
            if record is None or value is None or (by_line and place == 0):
                if record:
                    count += 1
                    reading.check_size(count, len(record[1]))
                    yield record
                record = (number, [token])
            else:
                record[1].append(value)
        if record:
            reading.check_limit(len(record[1]), MAX_COLUMNS, "values a pattern", f"line {number}")
    if record:
        yield record
