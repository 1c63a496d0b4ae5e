"""The chosen columns of one or more tables, as one layer's units."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import accumulate, chain
from typing import NamedTuple

import numpy as np

from forgetlab_engine import limits
from forgetlab_engine.arrays import Floats
from forgetlab_engine.patterns.coding import WHOLE, Slot, Symbols, switch_on, vocabularies
from forgetlab_engine.readers.bounds import PatternFileError, Reading, listed, quoted
from forgetlab_engine.readers.choosing import padded
from forgetlab_engine.readers.headings import bare_name
from forgetlab_engine.readers.spelling import looks_numeric
from forgetlab_engine.readers.table import Choice, Column, Role
from forgetlab_engine.readers.vectors import may_be_bits

_WORDS_COMPARED = 1000
_NUMBERED = re.compile(r"(\D*)(\d{1,9})")


class CodedLayer(NamedTuple):
    values: Floats
    slots: tuple[Slot, ...]
    shape: tuple[int, int] | None


def build_layer(
    choices: Sequence[Choice], role: Role, other_units: int, reading: Reading
) -> CodedLayer:
    parts = list(zip(*_aligned(choices, role, reading), strict=True))
    words = [_vocabularies(part, role, reading) for part in parts]
    widths = [
        max(column.width for column in part) if part[0].numbers is not None else sum(map(len, one))
        for part, one in zip(parts, words, strict=True)
    ]
    ends = np.cumsum([len(choice.table) for choice in choices])
    if not sum(widths):
        raise reading.error(f"it does not show how many {role}s there are. Give their count.")
    reading.check_limit(sum(widths), limits.MAX_UNITS, f"{role} units (a word takes one)")
    reading.check_size(int(ends[-1]), sum(widths) + other_units)
    values = np.zeros((ends[-1], sum(widths)), np.float32)
    starts = np.cumsum([0, *widths[:-1]]).tolist()
    columns = [
        [
            Slot(bare_name(part[0].name), first, one, part[0].coding)
            for first, one in zip(
                accumulate(map(len, of_part), initial=start), of_part, strict=False
            )
        ]
        for part, of_part, start in zip(parts, words, starts, strict=True)
    ]
    for n, (choice, end) in enumerate(zip(choices, ends, strict=True)):
        rows = values[end - len(choice.table) : end]
        numeric = []
        for part, slots, start, width in zip(parts, columns, starts, widths, strict=True):
            if slots:
                reading.check_stop()
                switch_on(slots, part[n].texts or (), rows)
            else:
                numeric.append((slice(start, start + width), padded(part[n], width)))
        # Bands of rows stay in the cache; whole columns would each sweep the memory.
        for top in range(0, len(rows), 512):
            reading.check_stop()
            for units, numbers in numeric:
                rows[top : top + 512, units] = numbers[top : top + 512]
    shape = _shape([part[0] for part in parts], sum(widths))
    return CodedLayer(values, tuple(chain.from_iterable(columns)), shape)


def _aligned(choices: Sequence[Choice], role: Role, reading: Reading) -> list[list[Column]]:
    """Each table's columns in the first table's order: by name if the names agree."""
    tables = [_in_order(choice.columns(role)) for choice in choices]
    first, source = tables[0], choices[0].table.source
    for choice, columns in zip(choices, tables, strict=True):
        if problem := next((column.problem for column in columns if column.problem), ""):
            raise PatternFileError(problem)
        keys, wanted = _keys(columns), _keys(first)
        if set(keys) == set(wanted):
            by_key = dict(zip(keys, columns, strict=True))
            columns[:] = [by_key[key] for key in wanted]
        elif len(columns) == len(first):
            reading.notes.append(
                f"{choice.table.source}: its {role} columns are named otherwise than in "
                f"{source}, and are matched by position."
            )
        if len(columns) != len(first) or not all(map(_match, first, columns)):
            raise Reading(choice.table.source).error(
                f"its {role}s ({_describe(columns)}) do not match those of {source} "
                f"({_describe(first)}). Choose the same columns and codings in both."
            )
    return tables


def _in_order(columns: list[Column]) -> list[Column]:
    """in_1, in_2, ... go by their numbers, wherever they stand."""
    found = [_NUMBERED.fullmatch(one.name) for one in columns if one.numbers is not None]
    numbered = [match for match in found if match]
    if len(numbered) < len(columns) or len({match[1].lower() for match in numbered}) > 1:
        return columns
    return [columns[n] for n in np.argsort([int(match[2]) for match in numbered], kind="stable")]


def _keys(columns: list[Column]) -> list[tuple[str, int]]:
    seen: Counter[str] = Counter()
    keys = []
    for name in (bare_name(column.name).casefold() for column in columns):
        seen[name] += 1
        keys.append((name, seen[name]))
    return keys


def _match(one: Column, other: Column) -> bool:
    narrower = min(one, other, key=lambda column: column.width)
    fits = one.width == other.width or narrower.padding is not None
    return fits and len({c.numbers is None and c.coding for c in (one, other)}) == 1


def _describe(columns: list[Column]) -> str:
    numbers = sum(column.width for column in columns if column.numbers is not None)
    return f"numbers: {numbers:,}, word columns: {sum(one.numbers is None for one in columns)}"


def _vocabularies(part: Sequence[Column], role: Role, reading: Reading) -> list[Symbols]:
    """The words of each slot. Empty for numbers."""
    coding, place = part[0].coding, f"column {quoted(part[0].name)}"
    if (numbers := part[0].numbers) is not None:
        if part[0].width == 1 and may_be_bits(part[0].texts or ()) and numbers.max() > 100:
            reading.note(f"{place} is one number. The coding 'bits' gives each digit a unit.")
        return []
    declared = dict.fromkeys(chain.from_iterable(column.vocabulary for column in part))
    cells = chain.from_iterable(one.texts or () for one in part)
    slots = vocabularies(coding, cells, list(declared))
    reading.check_limit(sum(map(len, slots)), limits.MAX_UNITS, "units (a word takes one)", place)
    if not slots or not slots[0]:
        raise reading.error("every cell is empty. Fill some in, or leave the column out.", place)
    words = slots[0]
    note_lookalikes(words, f"words in {place}", reading)
    if coding == WHOLE:
        figures = [word for word in words if word not in declared and looks_numeric(word)]
        if 0 < len(figures) < len(words):
            reading.note(f"{place} holds words, so these are words too: {listed(figures)}.")
        if not declared:
            _offer_coding(words, role, place, reading)
    return slots


def _offer_coding(words: Symbols, role: Role, place: str, reading: Reading) -> None:
    """Where whole words hide what they have in common."""
    words = words[:_WORDS_COMPARED]
    if 2 * sum("," in word for word in words) >= len(words):
        reading.note(
            f"each cell of {place} is one unit. The coding 'features' splits it at commas."
        )
        return
    seen: dict[tuple[str, str], str] = {}
    for word in (word for word in words if role == Role.INPUT and len(word) > 2 and word.isalpha()):
        for shared in (word[:-1], ""), ("", word[1:]):
            if (other := seen.setdefault(shared, word)) != word:
                reading.note(
                    f"each word of {place} is one unit, so {quoted(other)} and {quoted(word)} "
                    "share nothing. The codings 'letters' and 'syllable' let them."
                )
                return


def note_lookalikes(words: Iterable[str], what: str, reading: Reading) -> None:
    seen: dict[str, str] = {}
    for word in words:
        first = seen.setdefault(unicodedata.normalize("NFKC", word).casefold().rstrip("."), word)
        if first != word:
            pair = f"{quoted(first)} and {quoted(word)}"
            reading.note(f"{pair} count as different {what}. If they are one, spell them alike.")
            return


def _shape(columns: list[Column], units: int) -> tuple[int, int] | None:
    """Tensors of one width are stacked."""
    shapes = [column.shape for column in columns if column.shape]
    if len({across for _, across in shapes}) != 1:
        return None
    down, across = sum(down for down, _ in shapes), shapes[0][1]
    return (down, across) if down * across == units else None
