"""What every reader gives: named columns, before anyone has confirmed what they are for."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import StrEnum

from forgetlab_engine.arrays import Floats
from forgetlab_engine.patterns.coding import FEATURES, WHOLE
from forgetlab_engine.readers.spelling import number_text


class Role(StrEnum):
    NAME = "name"
    SET = "set"
    GROUP = "group"
    FREQUENCY = "frequency"
    INPUT = "input"
    TARGET = "target"
    IGNORE = "ignore"


LABELS = (Role.NAME, Role.SET, Role.GROUP)
LAYERS = (Role.INPUT, Role.TARGET)
SINGLE_COLUMNS = (*LABELS, Role.FREQUENCY)


@dataclass(frozen=True, eq=False)
class Column:
    """A column of words, or a column or tensor of numbers.

    `numbers` is [row, unit], and None for words. `texts` are the cells as written, where they
    were kept. `problem` says why the column cannot be units, which matters only if it is chosen.
    `vocabulary` holds the words that the heading declares. `padding` is each row's value for
    units past the last, in a layer whose size the file does not give.
    """

    name: str
    role: Role
    numbers: Floats | None = None
    texts: Sequence[str] | None = None
    shape: tuple[int, int] | None = None
    problem: str = ""
    vocabulary: tuple[str, ...] = ()
    padding: Floats | None = None
    coding: str = WHOLE

    @property
    def width(self) -> int:
        """Units, with a column of words counted as one."""
        return 1 if self.numbers is None else self.numbers.shape[1]

    def coded(self, coding: str) -> "Column":
        """As words in this coding, even if it holds numbers. A set of features may be empty."""
        texts = self.texts or [self.cell(row) for row in range(len(self.numbers))]  # type: ignore[arg-type]
        problem = "" if coding == FEATURES or all(texts) else self.problem
        return replace(self, numbers=None, texts=texts, coding=coding, problem=problem)

    def cell(self, row: int, most: int = 12) -> str:
        """A row as text, with at most so many of a tensor's values."""
        if self.texts is not None:
            return self.texts[row]
        assert self.numbers is not None
        shown = " ".join(map(number_text, self.numbers[row, :most]))
        return f"{shown} …" if self.width > most else shown


@dataclass(frozen=True, eq=False)
class SourceTable:
    """`settled` is whether the file itself says which columns are inputs and which targets.

    `rows` holds each pattern's row or line in the file, counted from 1. `list_name` is proposed
    for rows that name no list. `sheets` names all the sheets of a workbook.
    """

    source: str
    columns: tuple[Column, ...]
    rows: Sequence[int]
    settled: bool
    notes: tuple[str, ...] = ()
    list_name: str = "A"
    sheets: tuple[str, ...] = ()

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def roles(self) -> tuple[Role, ...]:
        return tuple(column.role for column in self.columns)
