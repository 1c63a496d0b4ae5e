"""The columns and codings that the text of a SPEC asks for."""

import re
from dataclasses import replace
from fnmatch import fnmatchcase

import numpy as np

from forgetlab_engine import limits
from forgetlab_engine.errors import suggest
from forgetlab_engine.patterns.coding import CODINGS
from forgetlab_engine.readers.bounds import PatternFileError, Reading, listed, quoted
from forgetlab_engine.readers.headings import INDEX
from forgetlab_engine.readers.proposal import options_for, proposed
from forgetlab_engine.readers.spelling import tidy
from forgetlab_engine.readers.table import AS_NUMBERS, LAYERS, Choice, Column, Role, SourceTable

_RANGE = re.compile(r"(\d{1,9})(?:\s*[-–]\s*(\d{0,9}))?")
_BY_PLACE = re.compile(r"[\d\s,–*-]*|column [\d*].*", re.IGNORECASE)


def is_count(spec: str | None) -> bool:
    return spec is not None and spec.strip().isdecimal() and len(spec) < 20


def names_headings(spec: str | None) -> bool:
    return spec is not None and not _BY_PLACE.fullmatch(spec)


def choose(
    table: SourceTable, inputs: str | int | None = None, targets: str | int | None = None
) -> Choice:
    """Each SPEC is a unit count, or columns joined by commas. An unsettled table needs one."""
    reading = Reading(table.source)
    given = [(Role.INPUT, inputs), (Role.TARGET, targets)]
    specs = {role: str(spec).strip() for role, spec in given if spec is not None}
    if not specs and not table.settled:
        raise _unsettled(table, "it does not say which columns are inputs.")
    if table.doubtful_row:
        problem = f"its first row ({table.doubtful_row}) may be a pattern or headings. Say which."
        raise PatternFileError(f"{table.source}: {problem}", {"header": False}, {"header": True})
    if not specs:
        return Choice(table, table.roles)
    counts = {role: int(spec) for role, spec in specs.items() if is_count(spec)}
    if any(column.padding is not None for column in table.columns):
        table = _widened(table, counts, reading)
    chosen = {role: _named(table, specs[role], reading) for role in specs if role not in counts}
    taken = {n for numbers in chosen.values() for n in numbers}
    if len(taken) < sum(map(len, chosen.values())):
        raise reading.error("a column is both input and target. To copy inputs, give 0 targets.")
    free = _within_reach(table, counts, taken)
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
        stated = {n for n in free if table.columns[n].stated and table.columns[n].role == role}
        if not counts and (table.settled or (stated and role == Role.TARGET)):
            free = list(stated)
        elif role == Role.TARGET and _is_block(table, specs[Role.INPUT]):
            free = [n for n in free if n > max(taken)] or free
        chosen[role] = set(free)
    # With no headings, only the proposal can say what the other columns and blank rows mean.
    rest = Choice(table, table.roles) if table.has_headings or table.legacy else proposed(table)
    roles = [Role.IGNORE if role in LAYERS else role for role in rest.roles]
    for role, numbers in chosen.items():
        for n in numbers:
            roles[n] = role
    return Choice(table, tuple(roles), rest.lists)


def _is_block(table: SourceTable, spec: str) -> bool:
    """Whether columns are given by range or prefix. The targets are then those that follow."""
    names = {column.name.casefold() for column in table.columns}
    return not is_count(spec) and any(tidy(n).casefold() not in names for n in spec.split(","))


def _within_reach(table: SourceTable, counts: dict[Role, int], taken: set[int]) -> list[int]:
    """Inputs and then targets, with as few other columns as the counts need."""
    columns = {n: column for n, column in enumerate(table.columns) if n not in taken}
    needed = sum(counts.values())
    if len(counts) == 1 and not (taken or table.legacy):
        needed += sum(
            one.width
            for one in columns.values()
            if one.stated and one.role in {*LAYERS} - {*counts}
        )

    def remoteness(column: Column) -> int:
        if column.role in LAYERS:
            return 0
        return (
            3
            if column.name == INDEX
            else 1
            if column.role == Role.IGNORE
            else 2 + 2 * column.stated
        )

    pools = [[n for n in columns if remoteness(columns[n]) <= most] for most in range(5)]
    sizes = [sum(columns[n].width for n in pool) for pool in pools]
    # A name or a list is only given up for the counts themselves.
    fits = [size >= (needed if n < 2 else sum(counts.values())) for n, size in enumerate(sizes)]
    enough = (
        fits.index(True) if any(fits[:2]) or sizes[0] < sum(counts.values()) <= sizes[-1] else 0
    )
    return sorted(pools[enough], key=lambda n: columns[n].role == Role.TARGET)


def with_coding(choice: Choice, spec: str | None) -> Choice:
    """`spec` is one coding for all columns of words, or pairs such as 'word:letters,can:features'.

    A column of numbers that is named becomes one of words.
    """
    table, reading = choice.table, Reading(choice.table.source)
    columns, known = list(table.columns), [*CODINGS, *AS_NUMBERS]
    for pair in filter(str.strip, (spec or "").split(",")):
        name, _, typed = pair.rpartition(":")
        if (coding := typed.strip().lower()) not in known:
            raise reading.error(f"there is no coding {quoted(coding)}. {suggest(coding, known)}")
        chosen = _named(table, name, reading) if name else set()
        for n, (column, role) in enumerate(zip(columns, choice.roles, strict=True)):
            if not name and role in LAYERS and column.numbers is None:
                chosen.add(n)
        if not chosen:
            problem = f"no input or target holds words. Name a column, as in NAME:{coding}."
            raise reading.error(problem)
        for n in chosen:
            columns[n] = columns[n].coded(coding)
    return replace(choice, table=replace(table, columns=tuple(columns)))


def _unsettled(table: SourceTable, problem: str) -> PatternFileError:
    sheets = f" Or choose another sheet: {listed(table.sheets)}." if len(table.sheets) > 1 else ""
    advice = f"{problem} Give them by name, range or count.{sheets}"
    return Reading(table.source).error(advice, **options_for(table))


def _named(table: SourceTable, spec: str, reading: Reading) -> set[int]:
    """Each part is a name, or else a number or range counted from 1, or a name with * in it."""
    places: dict[str, list[int]] = {}
    for n, column in enumerate(table.columns):
        places.setdefault(column.name.casefold(), []).append(n)
    chosen, count = set(), len(table.columns)
    for name in map(tidy, spec.split(",")):
        found = places.get(name.casefold(), [])
        if not found and (span := _RANGE.fullmatch(name)):
            first, last = int(span[1]), int(span[1] if span[2] is None else span[2] or count)
            if not 1 <= first <= last <= count:
                raise reading.error(f"its columns run from 1 to {count:,}, so {name} is no range.")
            found = list(range(first - 1, last))
        elif not found and "*" in name:
            found = [n for one in places if fnmatchcase(one, name.casefold()) for n in places[one]]
        if not found:
            known = [column.name for column in table.columns[:40]]
            raise reading.error(f"there is no column {quoted(name)}. {suggest(name, known)}")
        chosen.update(found)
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
