"""What every reader gives: named columns, before anyone has confirmed what they are for."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import StrEnum

import numpy as np

from forgetlab_engine.arrays import Floats
from forgetlab_engine.patterns.coding import FEATURES, WHOLE
from forgetlab_engine.readers.bounds import Reading, quoted
from forgetlab_engine.readers.spelling import number_text, parse_number
from forgetlab_engine.readers.vectors import stacked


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

NUMBERS, BITS = "numbers", "bits"
AS_NUMBERS = {NUMBERS: "Numbers", BITS: "Bits, a unit each"}
"""Codings that give no words."""


@dataclass(frozen=True, eq=False)
class Column:
    """A column of words, or a column or tensor of numbers.

    `numbers` is [row, unit], and None for words. `texts` are the cells as written, where they
    were kept. `problem` says why the column cannot be units, which matters only if it is chosen.
    `vocabulary` holds the words that the heading declares. `padding` is each row's value for
    units past the last, in a layer whose size the file does not give. `stated` is false
    where its role is a guess.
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
    stated: bool = True

    @property
    def width(self) -> int:
        """Units, with a column of words counted as one."""
        return 1 if self.numbers is None else self.numbers.shape[1]

    @property
    def can_be_coded(self) -> bool:
        return self.width == 1 or self.texts is not None

    def coded(self, coding: str) -> "Column":
        """In this coding, whatever it was taken to hold. A set of features may be empty."""
        texts, vocabulary, reading = self.texts, self.vocabulary, Reading(f"column {self.name!r}")
        if self.numbers is not None and self.width == 1 and coding == WHOLE and not self.problem:
            # Classes go in the order of their numbers.
            values, places = np.unique(self.numbers[:, 0], return_inverse=True)
            texts = texts or np.array(list(map(number_text, values)), object)[places].tolist()
            vocabulary = tuple(dict.fromkeys(texts[row] for row in np.argsort(places)))
        if texts is None:
            assert self.numbers is not None
            if not self.can_be_coded:
                raise reading.error("it is a tensor, and holds no words.")
            texts = [self.cell(row) for row in range(len(self.numbers))]
        if coding not in AS_NUMBERS:
            problem = "" if coding == FEATURES or all(texts) else self.problem
            vocabulary = vocabulary if coding == WHOLE or self.numbers is None else ()
            return replace(
                self,
                numbers=None,
                texts=texts,
                coding=coding,
                problem=problem,
                vocabulary=vocabulary,
            )
        # Spreadsheets drop the zeros that bits start with.
        width = max(map(len, texts)) if coding == BITS else 0
        reading.check_size(len(texts), width)
        cells = [text.zfill(width) if text and width else text for text in texts]
        if coding == NUMBERS and None not in (parsed := list(map(parse_number, cells))):
            units: Floats | int = np.array(parsed, np.float32)[:, None]
        else:
            units = stacked(cells, as_bits=coding == BITS)
        if isinstance(units, int):
            raise reading.error(f"{quoted(texts[units])} cannot be read as {coding}.")
        return replace(self, numbers=units, texts=texts, coding=coding, problem="", vocabulary=())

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
    for rows that name no list, and `blocks` names each row's list by where it stands. `sheets`
    names the sheets of a workbook. `doubtful_row` quotes a first row that is read as a pattern but
    may be headings. `options` are those that could change this reading.
    """

    source: str
    columns: tuple[Column, ...]
    rows: Sequence[int]
    settled: bool
    notes: tuple[str, ...] = ()
    list_name: str = "A"
    sheets: tuple[str, ...] = ()
    blocks: Sequence[str] | None = None
    has_headings: bool = True
    doubtful_row: str = ""
    negative_may_be_gap: bool = False
    options: frozenset[str] = frozenset()
    legacy: bool = False

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def roles(self) -> tuple[Role, ...]:
        return tuple(column.role for column in self.columns)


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
