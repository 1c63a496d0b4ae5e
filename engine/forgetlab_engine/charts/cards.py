"""Answers as cards, and where each goes. The screen and figures lay them out alike."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from forgetlab_engine.arrays import Floats

# In lines of ordinary text.
HEADING_HEIGHT = 1.7
_LOWEST, _USUAL, _HIGHEST = 2.9, 3.3, 7.5
_LETTER_WIDTH = 0.55
_LEAST_ASPECT = 1.75
_GAP = 0.35


class Card(NamedTuple):
    """`note` stands small under the answer. A card is tinted in `color`, unless it is plain."""

    item: int
    cue: str
    answer: str
    note: str
    color: str
    is_tinted: bool
    is_lost: bool
    picture: Floats | None = None

    @property
    def ink(self) -> str:
        """Of the answer. A list's colour may be too pale to read."""
        return "ink" if self.is_tinted and not self.is_lost else self.color


class Section(NamedTuple):
    """A `sample` takes one row however few it has, so that the sections below stay still."""

    heading: str
    color: str
    cards: Sequence[Card]
    is_sample: bool = False

    def rows(self, columns: int) -> int:
        return 1 if self.is_sample else math.ceil(len(self.cards) / columns)


@dataclass(frozen=True, eq=False)
class Cards:
    """A card needs room for about so many `letters`."""

    sections: Sequence[Section]
    selected: int | None = None
    letters: int = 8


class Box(NamedTuple):
    left: float
    top: float
    width: float
    height: float


class Grid(NamedTuple):
    """All lengths are in lines of text. Each section has a heading and rows of `columns` cards."""

    columns: int
    width: float
    height: float

    def tops(self, cards: Cards) -> list[float]:
        """Of each section, and then the bottom of the last."""
        tops = [0.0]
        for section in cards.sections:
            tops.append(tops[-1] + HEADING_HEIGHT + section.rows(self.columns) * self.height)
        return tops

    def boxes(self, cards: Cards, top: float, bottom: float) -> Iterator[tuple[Card, Box]]:
        """The cards that reach between these heights."""
        for section, start in zip(cards.sections, self.tops(cards), strict=False):
            start += HEADING_HEIGHT
            first, last = (max(0, (y - start) // self.height) for y in (top, bottom))
            stop = min(int(last + 1), section.rows(self.columns))
            for place in range(int(first) * self.columns, stop * self.columns):
                if place < len(section.cards):
                    row, column = divmod(place, self.columns)
                    corner = column * self.width, start + row * self.height
                    yield section.cards[place], Box(*corner, self.width - _GAP, self.height - _GAP)


def grid_for(cards: Cards, width: float, height: float) -> Grid:
    """The largest cards that all fit, or else the smallest that can be read."""
    least = max(_LOWEST * _LEAST_ASPECT, _LETTER_WIDTH * cards.letters + 1)
    room, fitting = height - HEADING_HEIGHT * len(cards.sections), {}
    for columns in range(1, int(width / least) + 1):
        rows = sum(section.rows(columns) for section in cards.sections)
        size = min(room / max(rows, 1), width / columns / _LEAST_ASPECT, _HIGHEST)
        # Rows that come out even look better, and are worth a little size.
        is_even = all(one.is_sample or len(one.cards) % columns == 0 for one in cards.sections)
        if size >= _LOWEST:
            fitting[Grid(columns, width / columns, size)] = size * (1.15 if is_even else 1)
    columns = max(1, int(width / max(least, _USUAL * _LEAST_ASPECT)))
    return max(fitting, key=fitting.__getitem__, default=Grid(columns, width / columns, _USUAL))
