"""A few patterns as they were understood, which every interface shows back."""

from collections.abc import Sequence

import numpy as np

from forgetlab_engine.arrays import Floats
from forgetlab_engine.patterns.coding import Slot, phrases, read_symbols
from forgetlab_engine.patterns.pattern_set import HELD_OUT, PatternSet
from forgetlab_engine.readers.spelling import number_text

_ROWS, _VALUES, _LETTERS = 4, 8, 36


def sample_rows(patterns: PatternSet) -> list[tuple[str, ...]]:
    """Headings, and then the first items of each list."""
    lists = [patterns.in_list(n) for n in (*range(len(patterns.list_names)), HELD_OUT)]
    by_turn = [(turn, n) for turn in range(_ROWS) for n, one in enumerate(lists) if turn < len(one)]
    rows = [("Name", "List", "Input", "Answer")]
    for turn, n in sorted(by_turn[:_ROWS], key=lambda one: one[::-1]):
        item = lists[n][turn]
        given = _layer(patterns.inputs[item], patterns.input_slots, patterns.input_shape)
        answer = _layer(patterns.targets[item], patterns.target_slots, patterns.target_shape)
        rows.append((patterns.names[item], patterns.list_of(item), given, answer))
    return [tuple(_short(cell) for cell in row) for row in rows]


def sample_text(patterns: PatternSet) -> str:
    rows = sample_rows(patterns)
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)


def _layer(values: Floats, slots: Sequence[Slot], shape: tuple[int, int] | None) -> str:
    is_number = np.ones(len(values), bool)
    for slot in slots:
        is_number[slot.units] = False
    numbers = values[is_number]
    parts = phrases(slots, read_symbols(slots, values[None])) if slots else []
    if len(numbers) <= _VALUES:
        return " ".join([*parts, *map(number_text, numbers)])
    size = f"{shape[0]} x {shape[1]}" if shape and not slots else f"{len(numbers):,}"
    return " ".join([*parts, f"{size} values, {numbers.min():.3g} to {numbers.max():.3g}"])


def _short(text: str) -> str:
    text = " ".join(text.split())
    return text if len(text) <= _LETTERS else f"{text[: _LETTERS - 1]}…"
