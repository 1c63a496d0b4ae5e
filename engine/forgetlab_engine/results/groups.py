"""How a chart's variants are grouped, and how many of their runs are drawn."""

from typing import NamedTuple

from forgetlab_engine.study.entries import Entry

_MOST_POINTS = 3000
_MOST_POINTS_EACH = 200


class Group(NamedTuple):
    """Variants that share a colour and a name in the legend."""

    label: str
    color: str
    entries: list[Entry]


def points_each(count: int) -> int:
    """How many single runs to draw of each of `count` variants."""
    return max(1, min(_MOST_POINTS_EACH, _MOST_POINTS // count))
