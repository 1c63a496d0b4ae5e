"""The editor's table as a value. An edit makes a new one that shares all that it did not touch."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import count
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from forgetlab_engine import readers
from forgetlab_engine.arrays import Indices
from forgetlab_engine.errors import ForgetlabError
from forgetlab_engine.patterns import PatternSet
from forgetlab_engine.patterns.coding import FEATURES
from forgetlab_engine.readers import Choice, Column, Role, SourceTable
from forgetlab_engine.readers.bounds import Reading, quoted
from forgetlab_engine.readers.headings import Heading
from forgetlab_engine.readers.spelling import number_text, parse_number, tidy
from forgetlab_engine.readers.table import LABELS, LAYERS

Cells = NDArray[Any]
_PREFIXES = {Role.INPUT: "in", Role.TARGET: "out"}
_FILLED_IN = Role.SET, Role.FREQUENCY
_NO_CELLS: Cells = np.zeros(0, object)


@dataclass(frozen=True, eq=False)
class SheetColumn:
    """`cells` are numbers or texts, by row id. Ids past their end hold `filler`.

    A column whose heading has a vocabulary holds words, even if they are digits.
    """

    heading: Heading
    role: Role
    cells: Cells = field(default_factory=lambda: _NO_CELLS)
    filler: str = ""

    def text(self, row_id: int) -> str:
        if row_id >= len(self.cells):
            return self.filler
        cell = self.cells[row_id]
        return cell if isinstance(cell, str) else number_text(cell)

    def texts(self, ids: Indices) -> Cells:
        texts, known = np.full(len(ids), self.filler, object), ids < len(self.cells)
        cells = self.cells[ids[known]]
        if cells.dtype != object:
            distinct, codes = np.unique(cells, return_inverse=True)
            cells = np.array(list(map(number_text, distinct)), object)[codes]
        texts[known] = cells
        return texts


@dataclass(frozen=True, eq=False)
class Sheet:
    """`ids` gives each row's place in the columns, so that adding a row copies no column."""

    columns: tuple[SheetColumn, ...]
    ids: Indices
    next_id: int
    _has_words: dict[int, bool] = field(default_factory=dict, init=False)

    @classmethod
    def blank(cls) -> Self:
        labels = [
            SheetColumn(Heading(role.value), role, filler="A" * (role == Role.SET))
            for role in LABELS
        ]
        units = [SheetColumn(Heading(f"{_PREFIXES[role]}_1"), role) for role in LAYERS]
        return cls((*labels, *units), np.arange(8), 8)

    @classmethod
    def of(cls, patterns: PatternSet) -> Self:
        fillers = {Role.SET: patterns.list_names[-1], Role.FREQUENCY: "1"}
        columns = tuple(
            SheetColumn(heading, role, cells, fillers.get(role, "0" * (cells.dtype != object)))
            for heading, role, cells in readers.exact_columns(patterns)
        )
        return cls(columns, np.arange(len(patterns)), len(patterns))

    def text(self, row: int, at: int) -> str:
        return self.columns[at].text(int(self.ids[row]))

    def holds_words(self, at: int) -> bool:
        """Unless it is declared, a column holds what most of its cells are."""
        column = self.columns[at]
        if column.role in LABELS or column.heading.vocabulary is not None:
            return True
        if column.cells.dtype == object and at not in self._has_words:
            texts = [text for text in column.texts(self.ids[:200]) if text]
            self._has_words[at] = 2 * sum(parse_number(text) is None for text in texts) > len(texts)
        return self._has_words.get(at, False)

    def fault(self, row: int, at: int) -> str:
        role, text = self.columns[at].role, self.text(row, at)
        if role in (Role.NAME, Role.GROUP) or self.columns[at].heading.coding == FEATURES:
            return ""
        if not text:
            return "" if self._is_blank(row) else "the cell is empty. Fill it in or remove the row."
        if self.holds_words(at) or parse_number(text) is not None:
            return ""
        return f"{quoted(text)} is not a number. Put one there, or choose Column > Holds words."

    def written(self, rows: Sequence[int], cells: Mapping[int, Sequence[str]]) -> "Sheet":
        """`cells` holds, for some columns, a text for each of `rows`."""
        columns = list(self.columns)
        for at, texts in cells.items():
            column = columns[at]
            all_texts = column.texts(np.arange(self.next_id))
            tidied = {text: tidy(text) for text in set(texts)}
            all_texts[self.ids[rows]] = [tidied[text] for text in texts]
            columns[at] = replace(column, cells=all_texts)
        return replace(self, columns=tuple(columns))

    def with_rows(self, at: int, number: int) -> "Sheet":
        ids = np.insert(self.ids, at, np.arange(self.next_id, self.next_id + number))
        return replace(self, ids=ids, next_id=self.next_id + number)

    def without_rows(self, rows: Iterable[int]) -> "Sheet":
        return replace(self, ids=np.delete(self.ids, list(rows)))

    def with_column(self, role: Role) -> "Sheet":
        """After the last of its role. There is one column of frequencies, after the labels."""
        if role == Role.FREQUENCY:
            others = [column for column in self.columns if column.role != role]
            held = (column for column in self.columns if column.role == role)
            others.insert(len(LABELS), next(held, SheetColumn(Heading(role), role, filler="1")))
            return replace(self, columns=tuple(others))
        taken = {column.heading.name for column in self.columns}
        of_role = [column for column in self.columns if column.role == role]
        names = (f"{_PREFIXES[role]}_{number}" for number in count(len(of_role) + 1))
        heading = Heading(next(name for name in names if name not in taken))
        at = sum(role == Role.TARGET or column.role != Role.TARGET for column in self.columns)
        added = SheetColumn(heading, role, filler=of_role[-1].filler if of_role else "")
        return replace(self, columns=(*self.columns[:at], added, *self.columns[at:]))

    def without_columns(self, gone: set[int]) -> "Sheet":
        remaining = (c for at, c in enumerate(self.columns) if at not in gone or c.role in LABELS)
        return replace(self, columns=tuple(remaining))

    def with_heading(self, at: int, heading: Heading) -> "Sheet":
        changed = replace(self.columns[at], heading=heading)
        return replace(self, columns=(*self.columns[:at], changed, *self.columns[at + 1 :]))

    def choice(self, should_stop: Callable[[], bool]) -> Choice:
        """Without the blank rows. Raises a ForgetlabError that names the first faulty cell."""
        rows = np.array([row for row in range(len(self.ids)) if not self._is_blank(row)], int)
        if not len(rows):
            raise ForgetlabError("Type or paste a pattern in each row, as numbers or as words.")
        reading, columns = Reading("Table", should_stop), []
        for at in range(len(self.columns)):
            reading.check_stop()
            columns.append(self._read(at, rows, reading))
        table = SourceTable(reading.source, tuple(columns), (rows + 1).tolist(), settled=True)
        return Choice(table, table.roles)

    def _is_blank(self, row: int) -> bool:
        row_id = int(self.ids[row])
        return not any(
            column.text(row_id) for column in self.columns if column.role not in _FILLED_IN
        )

    def _read(self, at: int, rows: Indices, reading: Reading) -> Column:
        column, ids = self.columns[at], self.ids[rows]
        name, vocabulary, shape, coding = column.heading
        read = Column(name, column.role, shape=shape, vocabulary=vocabulary or (), coding=coding)
        if column.cells.dtype != object and not self.holds_words(at):
            numbers = column.cells.take(ids, mode="clip")
            numbers[ids >= len(column.cells)] = float(column.filler)
            return replace(read, numbers=numbers[:, None])
        texts = column.texts(ids).tolist()
        if self.holds_words(at):
            faulty = [""] if "" in texts else []
            read = replace(read, texts=texts)
        else:
            values = {text: parse_number(text) for text in dict.fromkeys(texts)}
            faulty = [text for text, value in values.items() if value is None]
            read = replace(read, numbers=np.array([values[t] for t in texts], np.float32)[:, None])
        for row in (rows[texts.index(text)] for text in faulty[:1]):
            if problem := self.fault(row, at):
                raise reading.error(problem, f"row {row + 1}, column {quoted(name)}")
        return read
