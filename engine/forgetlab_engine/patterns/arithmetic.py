"""Addition facts, coded as by McCloskey & Cohen (1989)."""

from typing import Annotated

import numpy as np
from pydantic import Field

from forgetlab_engine.arrays import Floats
from forgetlab_engine.errors import SettingError
from forgetlab_engine.patterns.pattern_set import PatternSet
from forgetlab_engine.patterns.source import PatternSource, Shape
from forgetlab_engine.randomness import Streams
from forgetlab_engine.settings import setting

_DIGITS = range(1, 10)
_DIGIT_UNITS = 12
_PLUS = (1, 0, 1, 0)
_TABLE_NAMES = ("ones", "twos", "threes", "fours", "fives", "sixes", "sevens", "eights", "nines")


class Arithmetic(PatternSource):
    """Sums of two digits, in a list for each table: the ones are 1 + 1 to 1 + 9 and 9 + 1.

    A digit is a bar three units wide in a row of twelve, so near numbers look alike. A fact such
    as 1 + 2 is in both of its tables, and is then in the group "shared".
    """

    kind = "arithmetic"
    label = "Addition facts"

    tables: tuple[Annotated[int, Field(ge=1, le=9)], ...] = setting(
        (1, 2),
        "Tables",
        "The digit whose 17 facts make up each list, in the order in which the lists are taught.",
        main=True,
        min_length=1,
    )

    def shape(self) -> Shape:
        if len(set(self.tables)) < len(self.tables):
            raise SettingError("patterns.tables", "has a digit twice. Remove one.")
        lists = tuple(len(_facts(table)) for table in self.tables)
        return Shape(lists, 2 * _DIGIT_UNITS + len(_PLUS), 2 * _DIGIT_UNITS)

    def build(self, streams: Streams) -> PatternSet:
        list_names = tuple(_TABLE_NAMES[table - 1] for table in self.tables)
        facts = [fact for table in self.tables for fact in _facts(table)]
        lists = np.repeat(np.arange(len(self.tables)), self.shape().lists)
        shared = [facts.count(fact) > 1 for fact in facts]
        return PatternSet(
            np.array([np.r_[_digit(a), _PLUS, _digit(b)] for a, b in facts], np.float32),
            np.array([np.r_[_digit((a + b) // 10), _digit((a + b) % 10)] for a, b in facts]),
            names=[
                f"{a}+{b} ({list_names[number]})" if twice else f"{a}+{b}"
                for (a, b), number, twice in zip(facts, lists, shared, strict=True)
            ],
            lists=lists,
            list_names=list_names,
            groups=np.array(shared, np.int64),
            group_names=("unshared", "shared"),
            unshared_group=0,
        )


def _facts(table: int) -> list[tuple[int, int]]:
    return [(a, b) for a in _DIGITS for b in _DIGITS if table in (a, b)]


def _digit(digit: int) -> Floats:
    units = np.zeros(_DIGIT_UNITS, np.float32)
    units[digit : digit + 3] = 1
    return units
