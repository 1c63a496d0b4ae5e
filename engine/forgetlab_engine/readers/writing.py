"""A PatternSet as a table. Rows and text come piece by piece, so size is no concern."""

import csv
import io
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice

import numpy as np

from forgetlab_engine.arrays import Floats
from forgetlab_engine.patterns.pattern_set import PatternSet, Slot
from forgetlab_engine.readers.bounds import block_rows
from forgetlab_engine.readers.headings import Heading
from forgetlab_engine.readers.spelling import guarded, number_text


def numeric_csv(patterns: PatternSet) -> Iterator[str]:
    """name, set, group, in_1.., out_1.., with words spelt out as units."""
    labels = [Heading("name"), Heading("set"), Heading("group")]
    layers = [_WrittenLayer("in", patterns.inputs), _WrittenLayer("out", patterns.targets)]
    return _csv(_rows(patterns, labels, layers))


def exact_rows(patterns: PatternSet) -> Iterator[list[str]]:
    """Headings and then items, which read back with the same slots, shapes, lists and groups."""
    groups = patterns.group_names or None
    labels = [Heading("name"), Heading("set", patterns.list_names), Heading("group", groups)]
    layers = [
        _WrittenLayer("in", patterns.inputs, patterns.input_slots, patterns.input_shape),
        _WrittenLayer("out", patterns.targets, patterns.target_slots, patterns.target_shape),
    ]
    return _rows(patterns, labels, layers)


def exact_csv(patterns: PatternSet) -> Iterator[str]:
    return _csv(exact_rows(patterns))


class _WrittenLayer:
    """A slot is written as words only if every item has exactly one of its units on."""

    def __init__(
        self,
        prefix: str,
        values: Floats,
        slots: Sequence[Slot] = (),
        shape: tuple[int, int] | None = None,
    ) -> None:
        self._values = values
        self._slots = [slot for slot in slots if _is_one_word(values[:, slot.units])]
        headings = {unit: Heading(f"{prefix}_{unit + 1}") for unit in range(values.shape[1])}
        for slot in self._slots:
            for unit in range(slot.start + 1, slot.units.stop):
                del headings[unit]
            headings[slot.start] = Heading(f"{prefix}_{slot.name}", slot.words)
        headings[0] = headings[0]._replace(shape=shape)
        self._units, self.headings = list(headings), list(headings.values())
        self._words = [np.array(list(map(guarded, slot.words)), object) for slot in self._slots]

    def cells(self, rows: slice) -> list[list[str]]:
        block = self._values[rows]
        # Turning numbers into text is the slow part, so each distinct value is done once.
        distinct, codes = np.unique(block[:, self._units], return_inverse=True)
        cells = np.array(list(map(number_text, distinct)), object)[codes.reshape(len(block), -1)]
        for slot, words in zip(self._slots, self._words, strict=True):
            cells[:, self._units.index(slot.start)] = words[block[:, slot.units].argmax(axis=1)]
        return list(cells.tolist())


def _is_one_word(units: Floats) -> bool:
    return bool((np.count_nonzero(units, axis=1) == 1).all() and (units.max(axis=1) == 1).all())


def _rows(
    patterns: PatternSet, labels: list[Heading], layers: list[_WrittenLayer]
) -> Iterator[list[str]]:
    headings = [str(one) for one in chain(labels, *(layer.headings for layer in layers))]
    yield headings
    step = block_rows(len(headings))
    for start in range(0, len(patterns), step):
        blocks = [layer.cells(slice(start, start + step)) for layer in layers]
        for item, (inputs, targets) in enumerate(zip(*blocks, strict=True), start):
            texts = patterns.names[item], patterns.list_of(item), patterns.group_of(item)
            yield [*map(guarded, texts), *inputs, *targets]


def _csv(rows: Iterable[list[str]]) -> Iterator[str]:
    remaining = iter(rows)
    while block := list(islice(remaining, 100)):
        text = io.StringIO()
        csv.writer(text, lineterminator="\n").writerows(block)
        yield text.getvalue()
