"""Several lists of words in one table: parted by blank rows, or side by side."""

import re
from itertools import groupby

from forgetlab_engine.patterns.source import lettered
from forgetlab_engine.readers.cells import Row
from forgetlab_engine.readers.spelling import looks_numeric, tidy

_WIDEST = 30
_TITLE = re.compile(r"(?:list|task) \w+:?", re.IGNORECASE)


def holds_words(head: list[Row]) -> bool:
    filled = [cell for _, cells in head for cell in cells[:_WIDEST] if cell.strip()]
    is_narrow = all(len(cells) <= _WIDEST for _, cells in head)
    return is_narrow and 2 * sum(map(looks_numeric, filled)) < len(filled)


def word_lists(rows: list[Row]) -> list[tuple[str, list[Row]]]:
    """Each list's name and rows, if there are several. A lone row joins its neighbours."""
    found: list[tuple[str, list[Row]]] = []
    for pane in _side_by_side(rows):
        has_pairs = any(sum(map(bool, map(str.strip, cells))) > 1 for _, cells in pane)
        title, last = "", -1
        for number, cells in pane:
            words = [tidy(cell) for cell in cells if cell.strip()]
            text, starts = " ".join(words), number > last + 1
            if _TITLE.fullmatch(text) or (starts and has_pairs and len(words) == 1):
                title, last = text.rstrip(":"), -1
                continue
            if starts:
                found.append((title, []))
            found[-1][1].append((number, cells))
            title, last = "", number
    if 2 * sum(len(block) == 1 for _, block in found) > len(found):
        return []  # It is double-spaced.
    for n in reversed(range(len(found))):
        if len(found[n][1]) == 1 and len(found) > 1:
            at = max(n, 1)
            found[at - 1][1].extend(found.pop(at)[1])
    if len(found) < 2:
        return []
    titles, blocks = zip(*found, strict=True)
    return list(zip(titles if all(titles) else lettered(len(found)), blocks, strict=True))


def _side_by_side(rows: list[Row]) -> list[list[Row]]:
    """Tables of one width, with empty columns between them."""
    used = sorted({n for _, cells in rows for n, cell in enumerate(cells) if cell.strip()})
    runs = [[n for _, n in run] for _, run in groupby(enumerate(used), lambda at: at[1] - at[0])]
    if len(runs) == 1 or {len(run) for run in runs} not in ({2}, {3}):
        return [rows]
    panes = [[(number, cells[run[0] : run[-1] + 1]) for number, cells in rows] for run in runs]
    return [[row for row in pane if any(map(str.strip, row[1]))] for pane in panes]
