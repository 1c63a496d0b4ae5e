"""The answers that exceptions would have if they followed the rule, such as "goed".

The rule is read off the regular items. Each part of the answer is made from the part of the input
that predicts it best, by the change of ending that is commonest after the same last symbol.
"""

from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from itertools import takewhile
from operator import eq
from typing import TypeAlias

from forgetlab_engine.arrays import Floats, Indices, spread_sample
from forgetlab_engine.patterns.coding import CODINGS, Slot, Symbols, columns_of, read_symbols

# How many symbols are cut from the end, and which are then added.
Change: TypeAlias = tuple[int, Symbols]

_REGULAR_ITEMS_READ = 2000
_ITEMS_TO_CHOOSE_A_SOURCE = 100
# Arbitrary pairs, such as countries and capitals, fall far short of this.
_LEAST_EXPLAINED = 0.75


class _Rule:
    def __init__(self, sources: Sequence[Symbols], results: Sequence[Symbols]) -> None:
        changes = list(map(_change, sources, results))
        counts = Counter(zip((source[-1:] for source in sources), changes, strict=True))
        self._usual = Counter(changes).most_common(1)[0][0]
        self._after = dict(pair for pair, _ in reversed(counts.most_common()))
        # An item that is the only evidence for its own change has not been explained.
        self.explained = sum(
            count
            for (last, change), count in counts.items()
            if change == self._after[last] and (count > 1 or change == self._usual)
        ) / len(changes)

    def __call__(self, source: Symbols) -> Symbols:
        cut, added = self._after.get(source[-1:], self._usual)
        return (*source[: len(source) - cut], *added)


def rule_symbols(
    layers: tuple[Floats, Floats],
    slots: tuple[Sequence[Slot], Sequence[Slot]],
    regular: Indices,
    exceptions: Indices,
) -> list[Symbols]:
    """For each exception, a symbol for every target slot. Empty if the items follow no rule."""
    regular = regular[spread_sample(len(regular), _REGULAR_ITEMS_READ)]
    few = spread_sample(len(regular), _ITEMS_TO_CHOOSE_A_SOURCE)
    sources = {part: _words(part, layers[0][regular]) for part in _parts(slots[0])}
    answers: list[Symbols] = [()] * len(exceptions)
    for part in _parts(slots[1]):
        results = _words(part, layers[1][regular])
        explained = {
            source: _Rule([words[n] for n in few], [results[n] for n in few]).explained
            for source, words in sources.items()
        }
        source = max(explained, key=explained.__getitem__)
        rule = _Rule(sources[source], results)
        if rule.explained < _LEAST_EXPLAINED:
            return []
        made = map(rule, _words(source, layers[0][exceptions]))
        answers = [
            (*answer, *(word + ("",) * len(part))[: len(part)])
            for answer, word in zip(answers, made, strict=True)
        ]
    return answers


def _parts(slots: Sequence[Slot]) -> list[tuple[Slot, ...]]:
    """A row of letters or sounds is one part, and any other slot a part of its own."""
    parts: list[tuple[Slot, ...]] = []
    for column in columns_of(slots):
        parts += [column] if CODINGS[column[0].coding].alphabet else [(slot,) for slot in column]
    return parts


def _words(part: Sequence[Slot], layer: Floats) -> list[Symbols]:
    return [tuple(filter(None, symbols)) for symbols in read_symbols(part, layer)]


@lru_cache(maxsize=_REGULAR_ITEMS_READ)
def _change(source: Symbols, result: Symbols) -> Change:
    same = sum(takewhile(bool, map(eq, source, result)))
    return len(source) - same, result[same:]
