"""Answers as cards, and where each goes. The screen and figures lay them out alike."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from forgetlab_engine.arrays import Floats

# In lines of ordinary text.
HEADING_HEIGHT = 1.7
_LOWEST, _HIGHEST = 2.9, 7.5
_LEAST_WIDTH = 1.75
_GAP = 0.35


class Card(NamedTuple):
    """`note` stands small under the answer. A card is tinted in `color`, unless it is plain."""

    item: int
    cue: str
    answer: str
    note: str
    color: str
    is_tinted: bool
    picture: Floats | None = None


class Section(NamedTuple):
    """It keeps room for `places` cards, so that those below stay still as it fills."""

    heading: str
    color: str
    cards: Sequence[Card]
    places: int


@dataclass(frozen=True, eq=False)
class Cards:
    sections: Sequence[Section]
    selected: int | None = None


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
            rows = math.ceil(section.places / self.columns)
            tops.append(tops[-1] + HEADING_HEIGHT + rows * self.height)
        return tops

    def boxes(self, cards: Cards, top: float, bottom: float) -> Iterator[tuple[Card, Box]]:
        """The cards that reach between these heights."""
        for section, start in zip(cards.sections, self.tops(cards), strict=False):
            start += HEADING_HEIGHT
            first, last = (max(0, (y - start) // self.height) for y in (top, bottom))
            for place in range(int(first) * self.columns, int(last + 1) * self.columns):
                if place < len(section.cards):
                    row, column = divmod(place, self.columns)
                    corner = column * self.width, start + row * self.height
                    yield section.cards[place], Box(*corner, self.width - _GAP, self.height - _GAP)


def grid_for(cards: Cards, width: float, height: float) -> Grid:
    """The largest cards that all fit, or else the smallest that can be read."""
    most = max(1, int(width / (_LOWEST * _LEAST_WIDTH)))
    best = Grid(most, width / most, _LOWEST)
    room = height - HEADING_HEIGHT * len(cards.sections)
    for columns in range(most, 0, -1):
        rows = sum(math.ceil(section.places / columns) for section in cards.sections)
        fitting = min(room / max(rows, 1), width / columns / _LEAST_WIDTH, _HIGHEST)
        # Rows that come out even look better, and are worth a little size.
        is_even = all(section.places % columns == 0 for section in cards.sections)
        if fitting >= _LOWEST and fitting * (1.15 if is_even else 1) > best.height:
            best = Grid(columns, width / columns, fitting)
    return best
