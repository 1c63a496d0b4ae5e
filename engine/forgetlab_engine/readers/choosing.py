"""What the user confirms about a table, and the same from the text of a SPEC."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from forgetlab_engine import limits
from forgetlab_engine.errors import suggest
from forgetlab_engine.patterns.coding import CODINGS
from forgetlab_engine.readers.bounds import PatternFileError, Reading, listed, quoted
from forgetlab_engine.readers.headings import stated_role
from forgetlab_engine.readers.spelling import tidy
from forgetlab_engine.readers.table import LAYERS, Column, Role, SourceTable


@dataclass(frozen=True)
class Choice:
    """A table with a role for each column.

    `lists` is one list's name for the whole table, or a name for each row. Without it, the set
    column decides, and then the table's own `list_name`.
    """

    table: SourceTable
    roles: Sequence[Role]
    lists: str | Sequence[str] | None = None

    def columns(self, role: Role) -> list[Column]:
        pairs = zip(self.table.columns, self.roles, strict=True)
        return [column for column, given in pairs if given == role]


def choose(
    table: SourceTable, inputs: str | int | None = None, targets: str | int | None = None
) -> Choice:
    """Each SPEC is a unit count, or names joined by commas. One is needed unless it is settled."""
    reading = Reading(table.source)
    given = [(Role.INPUT, inputs), (Role.TARGET, targets)]
    specs = {role: str(spec).strip() for role, spec in given if spec is not None}
    if not specs:
        if not table.settled:
            raise _unsettled(table, "it does not say which columns are inputs.")
        return Choice(table, table.roles)
    counts = {
        role: int(spec) for role, spec in specs.items() if spec.isdecimal() and len(spec) < 20
    }
    if any(column.padding is not None for column in table.columns):
        table = _widened(table, counts, reading)
    chosen = {role: _named(table, specs[role], reading) for role in specs if role not in counts}
    taken = {n for numbers in chosen.values() for n in numbers}
    if len(taken) < sum(map(len, chosen.values())):
        raise reading.error("a column is both input and target. To copy inputs, give 0 targets.")
    proposed = table.roles
    free = [
        n for role in LAYERS for n, one in enumerate(proposed) if one == role and n not in taken
    ]
    available = sum(table.columns[n].width for n in free)
    for role, count in counts.items():
        order = free if role == Role.INPUT else free[::-1]
        chosen[role] = _counted(table, order, count, role)
        free = [n for n in free if n not in chosen[role]]
    if len(counts) == 2 and free and (counts[Role.TARGET] or not table.settled):
        raise reading.error(
            f"there are {available:,} values a pattern, not {sum(counts.values()):,}. "
            "Correct the counts, or name the columns."
        )
    for role in set(LAYERS) - set(chosen):
        stated = {n for n in free if stated_role(table.columns[n].name) == role}
        by_heading = not counts and (table.settled or (stated and role == Role.TARGET))
        chosen[role] = stated if by_heading else set(free)
    roles = [Role.IGNORE if role in LAYERS else role for role in proposed]
    for role, numbers in chosen.items():
        for n in numbers:
            roles[n] = role
    return Choice(table, tuple(roles))


def with_coding(choice: Choice, spec: str | None) -> Choice:
    """`spec` is one coding for all columns of words, or pairs such as 'word:letters,can:features'.

    A column of numbers that is named becomes one of words.
    """
    table, reading = choice.table, Reading(choice.table.source)
    columns = list(table.columns)
    for pair in filter(str.strip, (spec or "").split(",")):
        name, _, typed = pair.rpartition(":")
        if (coding := typed.strip().lower()) not in CODINGS:
            raise reading.error(f"there is no coding {quoted(coding)}. {suggest(coding, CODINGS)}")
        chosen = _named(table, name, reading) if name else set()
        for n, (column, role) in enumerate(zip(columns, choice.roles, strict=True)):
            if not name and role in LAYERS and column.numbers is None:
                chosen.add(n)
        if not chosen:
            problem = f"no input or target holds words. Name a column, as in NAME:{coding}."
            raise reading.error(problem)
        for n in chosen:
            if columns[n].width > 1:
                raise reading.error(f"{quoted(columns[n].name)} is a tensor, and holds no words.")
            columns[n] = columns[n].coded(coding)
    return replace(choice, table=replace(table, columns=tuple(columns)))


def _unsettled(table: SourceTable, problem: str) -> PatternFileError:
    example: dict[str, Any] = {}
    for role in LAYERS:
        columns = [column for column in table.columns if column.role == role]
        names = ",".join(column.name for column in columns)
        by_name = 0 < len(columns) < 6 and " " not in names
        example[f"{role}s"] = names if by_name else sum(one.width for one in columns)
    sheets = f" Or choose another sheet: {listed(table.sheets)}." if len(table.sheets) > 1 else ""
    return Reading(table.source).error(f"{problem} Give them by name or count.{sheets}", **example)


def _named(table: SourceTable, spec: str, reading: Reading) -> set[int]:
    places: dict[str, list[int]] = {}
    for n, column in enumerate(table.columns):
        places.setdefault(column.name.casefold(), []).append(n)
    chosen = set()
    for name in map(tidy, spec.split(",")):
        if name.casefold() not in places:
            known = [column.name for column in table.columns[:40]]
            raise reading.error(f"there is no column {quoted(name)}. {suggest(name, known)}")
        chosen.update(places[name.casefold()])
    return chosen


def _counted(table: SourceTable, order: list[int], count: int, role: Role) -> set[int]:
    chosen, total = set(), 0
    for n in order:
        if total < count:
            chosen.add(n)
            total += table.columns[n].width
    if total != count:
        fault = f"only {total:,} are left" if total < count else "that would split a tensor"
        raise _unsettled(table, f"it cannot give {count:,} {role}s: {fault}.")
    return chosen


def _widened(table: SourceTable, counts: dict[Role, int], reading: Reading) -> SourceTable:
    """With layers of unstated size padded to the counts."""
    columns = []
    for column in table.columns:
        count = counts.get(column.role)
        if count and column.numbers is not None and column.padding is not None:
            reading.check_limit(count, limits.MAX_UNITS, "units in a layer")
            reading.check_size(len(table), count)
            if count < column.width:
                problem = f"it uses {column.width:,} {column.role}s, not {count:,}."
                raise reading.error(f"{problem} Give at least that many.")
            column = replace(column, numbers=padded(column, count))
        columns.append(column)
    return replace(table, columns=tuple(columns))


def padded(column: Column, width: int) -> np.ndarray:
    assert column.numbers is not None
    if column.padding is None or width == column.width:
        return column.numbers
    return np.hstack([column.numbers, column.padding[:, None].repeat(width - column.width, 1)])
