"""The likeliest reading of a table. The dialog opens on it, and a refusal offers it."""

from dataclasses import replace
from itertools import groupby
from typing import Any

import numpy as np

from forgetlab_engine.patterns.coding import WHOLE
from forgetlab_engine.readers.bounds import Reading, quoted
from forgetlab_engine.readers.table import LAYERS, Choice, Column, Role, SourceTable

_MOST_CLASSES = 1000
_ROWS_COMPARED = 200


def proposed(table: SourceTable) -> Choice:
    """Where the file does not say, this improves on the split by position that counts follow."""
    roles, reading = list(table.roles), Reading(table.source, notes=list(table.notes))
    free = [n for n, one in enumerate(table.columns) if one.role in LAYERS and not one.stated]
    if (label := _beside_pairs(table, free)) is not None:
        at, roles[at] = label
        free.remove(at)
        roles[free[0]], roles[free[1]] = LAYERS
    elif (found := class_column(table)) is not None:
        for n in free:
            roles[n] = LAYERS[n == found]
    if table.doubtful_row:
        reading.note(f"its first row ({table.doubtful_row}) is taken as a pattern, not headings.")
    columns = tuple(replace(one, role=role) for one, role in zip(table.columns, roles, strict=True))
    table = with_classes(replace(table, columns=columns), reading)
    table = replace(table, notes=tuple(reading.notes))
    return Choice(table, table.roles, None if Role.SET in roles else table.blocks)


def options_for(table: SourceTable) -> dict[str, Any]:
    """The options that ask for the proposed reading."""
    choice, options = proposed(table), dict[str, Any]()
    for role in LAYERS:
        columns = choice.columns(role)
        names = ",".join(column.name for column in columns)
        if 0 < len(columns) < 6 and " " not in names and not names.isdecimal():
            options[f"{role}s"] = names
        elif choice.roles == table.roles:
            options[f"{role}s"] = sum(one.width for one in columns)
        else:
            options[f"{role}s"] = _ranges([n for n, one in enumerate(choice.roles) if one == role])
    for n, (old, new) in enumerate(zip(table.columns, choice.table.columns, strict=True)):
        if old.numbers is not None and new.numbers is None:
            options["coding"] = f"{n + 1 if ' ' in new.name else new.name}:{WHOLE}"
    return options | ({"header": False} if table.doubtful_row else {})


def _ranges(places: list[int]) -> str:
    """Even one column is a range, as a lone number would be a count."""
    runs = (list(run) for _, run in groupby(enumerate(places, 1), lambda one: one[1] - one[0]))
    return ",".join(f"{run[0][1] + 1}-{run[-1][1] + 1}" for run in runs)


def _classes(column: Column) -> np.ndarray | None:
    """How many rows each value has, if the values count from about 0 with few gaps."""
    if column.numbers is None or column.width > 1 or column.problem:
        return None
    values, counts = np.unique(column.numbers, return_counts=True)
    is_whole = not (values % 1).any() and values[0] >= 0
    is_dense = values[-1] < max(10, 2 * len(values))
    return counts if is_whole and is_dense and 1 < len(values) <= _MOST_CLASSES else None


def has_classes(columns: list[Column]) -> bool:
    """Whether these targets are one column of whole numbers, which one unit could not reach."""
    if len(columns) != 1 or columns[0].numbers is None:
        return False
    return bool(columns[0].numbers.max() > 1) and _classes(columns[0]) is not None


def with_classes(table: SourceTable, reading: Reading) -> SourceTable:
    targets = [column for column in table.columns if column.role == Role.TARGET]
    if not has_classes(targets):
        return table
    coded = targets[0].coded(WHOLE)
    reading.note(f"{quoted(coded.name)} is taken as {len(coded.vocabulary)} classes, a unit each.")
    return replace(table, columns=tuple(coded if c is targets[0] else c for c in table.columns))


def class_column(table: SourceTable) -> int | None:
    """The column headed as a class, or the first or last if only it looks like one."""
    free = [n for n, one in enumerate(table.columns) if one.role in LAYERS]
    if len(free) < 3 or any(table.columns[n].stated for n in free):
        return None
    for n in free:
        if table.columns[n].name.lower() in ("label", "class", "category", "digit"):
            return n
    for n in free[-1], free[0]:
        column = table.columns[n]
        others = [table.columns[other].numbers for other in free if other != n]
        if any(one is None for one in others):
            continue
        if column.numbers is None:
            return n
        rest = np.hstack([one[:_ROWS_COMPARED] for one in others if one is not None])
        most, counts = float(column.numbers.max()), _classes(column)
        is_unlike = rest.max() > 3 * most or (most > 1 and (rest.max() <= 1 or (rest % 1).any()))
        # A pixel at a picture's edge also holds few values, but nearly always the same one.
        if counts is not None and counts.max() <= 0.9 * len(table) and is_unlike:
            return n
    return None


def _beside_pairs(table: SourceTable, free: list[int]) -> tuple[int, Role] | None:
    """Of three columns, one that only labels the pairs of words in the other two."""
    if len(free) != 3 or sum(table.columns[n].numbers is None for n in free) < 2:
        return None
    cells = {n: [table.columns[n].cell(row) for row in range(len(table))] for n in free}
    label, *pair = sorted(free, key=lambda n: len(set(cells[n])))
    kinds = set(cells[label])
    if 2 * len(kinds) > len(table) or any(
        table.columns[n].numbers is not None or len(set(cells[n])) < len(table) / 2 for n in pair
    ):
        return None
    if len(kinds) == 1:
        return label, Role.IGNORE
    runs = [len(list(run)) for _, run in groupby(cells[label])]
    role = Role.SET if len(runs) == len(kinds) and min(runs) > 1 else Role.GROUP
    return None if role in table.roles or kinds == {"0", "1"} else (label, role)
