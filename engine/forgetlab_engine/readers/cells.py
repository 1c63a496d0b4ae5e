"""Rows of text cells, from any kind of table, sorted into columns of numbers and of words."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from operator import itemgetter
from typing import TypeAlias

import numpy as np

from forgetlab_engine.arrays import Floats
from forgetlab_engine.patterns.coding import FEATURES
from forgetlab_engine.readers.bounds import Reading, block_rows, quoted
from forgetlab_engine.readers.headings import Heading, stated_roles
from forgetlab_engine.readers.spelling import (
    ERROR_VALUES,
    LARGEST,
    looks_numeric,
    parse_number,
    tidy,
)
from forgetlab_engine.readers.table import LABELS, Column, Role
from forgetlab_engine.readers.vectors import are_bits, are_vectors, may_be_bits, stacked

Row: TypeAlias = tuple[int, list[str]]

# Any unheaded column may turn out to hold names, so the first few keep their spelling (007).
_SPARE_TEXT_COLUMNS = 4
_SAMPLE_ROWS = 50
_TRUTH = {"true": 1, "false": 0}
_THOUSANDS = {
    mark: re.compile(rf"(?<!\S)[+-]?[1-9]\d{{0,2}}[{mark}]\d{{3}}(?!\S)") for mark in ",."
}


def filled(rows: Iterable[Row], reading: Reading) -> Iterator[Row]:
    """Without empty rows, or the fences round a table copied from a web page."""
    for number, cells in rows:
        if number % 64 == 0:
            reading.check_stop()
        if any(map(str.strip, cells)) and not (len(cells) == 1 and cells[0].startswith("```")):
            yield number, cells


def _holds_numbers(cells: Iterable[str]) -> bool:
    kinds = [looks_numeric(cell) for cell in set(map(str.strip, cells)) if cell]
    return bool(kinds) and 2 * sum(kinds) >= len(kinds)


def _error_value(cell: str) -> str:
    return f"{cell} is a spreadsheet's error value. Mend its formula or remove the row."


class ColumnSorter:
    """Takes rows a block at a time. The first rows decide which columns hold numbers."""

    def __init__(
        self, headings: Sequence[Heading], reading: Reading, *, decimal_commas: bool = False
    ) -> None:
        self.rows: list[int] = []
        self._headings, self._reading = headings, reading
        self._roles = stated_roles([heading.name for heading in headings], reading.legacy)
        self._vectors: set[int] = set()
        self._numeric: list[int] = []
        self._blocks: list[Floats] = []
        self._texts: dict[int, list[str]] = {}
        self._problems: dict[int, str] = {}
        self._commas_are_decimal = decimal_commas
        self._doubts: dict[str, dict[int, str]] = {",": {}, ".": {}}
        self._saw_comma = False

    def sort(self, rows: Iterator[Row]) -> list[Column]:
        width = len(self._headings)
        fitted = map(self._fitted, rows)
        sample = list(islice(fitted, min(_SAMPLE_ROWS, 4 * block_rows(width))))
        if not sample:
            raise self._reading.error("there are headings but no patterns. Add one to a row.")
        self._choose_kinds(sample)
        remaining = chain(sample, fitted)
        while block := list(islice(remaining, block_rows(width))):
            self._reading.check_stop()
            self.rows += [number for number, _ in block]
            self._reading.check_size(len(self.rows), width)
            for n, texts in self._texts.items():
                tidied = {cell: tidy(cell) for cell in {cells[n] for _, cells in block}}
                texts += [tidied[cells[n]] for _, cells in block]
            if self._numeric:
                self._blocks.append(self._parse(block))
        return self._columns()

    def _fitted(self, row: Row) -> Row:
        number, cells = row
        width = len(self._headings)
        if any(map(str.strip, cells[width:])):
            raise self._reading.error(
                f"there are more cells than the table's {width} columns. Remove the extra ones, "
                "or put quotes round a cell that holds the separator.",
                f"row {number}",
            )
        return row if len(cells) >= width else (number, cells + [""] * (width - len(cells)))

    def _choose_kinds(self, sample: list[Row]) -> None:
        spare, is_plain = _SPARE_TEXT_COLUMNS, self._reading.legacy
        found = [{cells[n].strip() for _, cells in sample} for n in range(len(self._headings))]
        if not is_plain and any(map(are_vectors, found)):
            # Beside other vectors, 0,1 is no decimal.
            pairs = {"0,0", "0,1", "1,0", "1,1"}
            self._vectors = {n for n, one in enumerate(found) if are_vectors(one) or one <= pairs}
        for n, (heading, role) in enumerate(zip(self._headings, self._roles, strict=True)):
            self._reading.check_stop()
            is_text = role in LABELS or heading.vocabulary is not None
            if is_text:
                self._vectors.discard(n)
            if is_text or n in self._vectors or not _holds_numbers(found[n]):
                self._texts[n] = []
                # Words such as high and low are a grouping, and no frequencies.
                self._roles[n] = Role.IGNORE if role == Role.FREQUENCY else role
                continue
            self._numeric.append(n)
            if may_be_bits(found[n]) and not is_plain:
                self._texts[n] = []
            elif role == Role.IGNORE and spare:
                self._texts[n], spare = [], spare - 1

    def _parse(self, block: list[Row]) -> Floats:
        pick = itemgetter(*self._numeric)
        if len(self._numeric) == 1:
            lines = [pick(cells) for _, cells in block]
        else:
            lines = ["\t".join(pick(cells)) for _, cells in block]
        text = "\n".join(lines)
        if "," in text or self._saw_comma:
            self._weigh_commas(text, block)
            lines = [line.replace(",", ".") for line in lines]
        shape = (len(block), len(self._numeric))
        if len(text) == 2 * shape[0] * shape[1] - 1 and text.isascii():
            # Tables of 0 and 1 have the most cells to the megabyte, and need no parsing.
            digits = np.frombuffer(text.encode(), np.uint8)[::2] - np.uint8(ord("0"))
            if (digits <= 9).all():
                return digits.reshape(shape).astype(np.float32)
        try:
            if text.strip():
                values = np.loadtxt(lines, delimiter="\t", comments=None, ndmin=2)
                if values.shape == shape and (np.abs(values) <= LARGEST).all():
                    return values.astype(np.float32)
        except ValueError:
            pass
        return self._parse_by_cell(block)

    def _parse_by_cell(self, block: list[Row]) -> Floats:
        """Slower, but it takes typeset numbers and finds the cells that are not numbers."""
        values = np.empty((len(block), len(self._numeric)), np.float32)
        known: dict[str, float | None] = {}
        for place, n in enumerate(self._numeric):
            cells = [row[n] for _, row in block]
            known.update({cell: parse_number(cell) for cell in set(cells) if cell not in known})
            parsed = [known[cell] for cell in cells]
            values[:, place] = parsed
            if None in parsed and n not in self._problems:
                row = parsed.index(None)
                cell = cells[row].strip()
                fault = f"{quoted(cell)} is not a number" if cell else "the cell is empty"
                self._problems[n] = self._at(block[row][0], n) + (
                    _error_value(cell)
                    if cell in ERROR_VALUES
                    else f"{fault}, in a column of numbers. Put a plain number there or remove "
                    "the row. If the column holds words, give it the coding 'whole'."
                )
        return values

    def _weigh_commas(self, text: str, block: list[Row]) -> None:
        """1,234 is a decimal only if the file shows it elsewhere, and 1.234 is then in doubt."""
        self._saw_comma = True
        if not self._commas_are_decimal:
            self._commas_are_decimal = "," in _THOUSANDS[","].sub("", text)
        mark = "." if self._commas_are_decimal else ","
        if mark not in text or not _THOUSANDS[mark].search(text):
            return
        for n in set(self._numeric) - set(self._doubts[mark]):
            for number, cells in block:
                if _THOUSANDS[mark].search(cells[n]):
                    self._doubts[mark][n] = self._at(number, n) + (
                        f"{quoted(cells[n])} could be a decimal or thousands. Write numbers "
                        "with one kind of decimal mark and no thousands separator."
                    )
                    break

    def _at(self, row: int, n: int) -> str:
        return f"{self._reading.source}, row {row}, column {quoted(self._headings[n].name)}: "

    def _units(self, n: int, texts: list[str], as_bits: bool) -> tuple[Floats, str]:
        """Of a column whose cells each hold several, and any problem."""
        units = stacked(texts[:1], as_bits=as_bits)
        if not isinstance(units, int):
            self._reading.check_size(len(texts), units.shape[1])
            units = stacked(texts, as_bits=as_bits)
        if not isinstance(units, int):
            return units, ""
        kind = "bits" if as_bits else "numbers"
        problem = f"{quoted(texts[units])} is not a row of {kind} as long as the others. Mend it."
        return np.zeros((len(texts), 1), np.float32), self._at(self.rows[units], n) + problem

    def _columns(self) -> list[Column]:
        values = np.concatenate(self._blocks) if self._blocks else np.empty((0, 0))
        self._blocks.clear()
        numbers = {n: values[:, place : place + 1] for place, n in enumerate(self._numeric)}
        problems = self._doubts["." if self._commas_are_decimal else ","] | self._problems
        columns = []
        for n, (heading, role) in enumerate(zip(self._headings, self._roles, strict=True)):
            self._reading.check_stop()
            texts = self._texts.get(n)
            is_bits = (
                bool(texts) and n in numbers and not self._reading.legacy and are_bits(texts or ())
            )
            if texts and (is_bits or n in self._vectors):
                numbers[n], problems[n] = self._units(n, texts, is_bits)
            elif texts and n not in numbers:
                if "" in texts and heading.coding != FEATURES:
                    problems[n] = self._at(self.rows[texts.index("")], n) + (
                        "the cell is empty. Fill it in (a word such as 'none' will do, among "
                        "words) or remove the row."
                    )
                elif heading.vocabulary is None and all(t.lower() in _TRUTH for t in texts):
                    numbers[n] = np.array([[_TRUTH[t.lower()]] for t in texts], np.float32)
            if texts and not (heading.vocabulary or self._reading.legacy):
                for row in sorted(map(texts.index, ERROR_VALUES.intersection(texts)))[:1]:
                    problems[n] = self._at(self.rows[row], n) + _error_value(texts[row])
            columns.append(
                Column(
                    heading.name,
                    role,
                    numbers.get(n),
                    texts,
                    heading.shape,
                    problems.get(n, ""),
                    heading.vocabulary or (),
                    coding=heading.coding,
                )
            )
        return columns
