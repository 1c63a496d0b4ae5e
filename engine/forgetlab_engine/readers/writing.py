"""A PatternSet as a table. Text comes piece by piece, so size is no concern."""

import csv
import io
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from forgetlab_engine.arrays import Floats
from forgetlab_engine.patterns.coding import CODINGS, Slot, columns_of, read_symbols, spell
from forgetlab_engine.patterns.pattern_set import PatternSet
from forgetlab_engine.readers.bounds import block_rows
from forgetlab_engine.readers.headings import Heading
from forgetlab_engine.readers.spelling import guarded, number_text
from forgetlab_engine.readers.table import Role


class WrittenColumn(NamedTuple):
    """`cells` are numbers, or objects that are text."""

    heading: Heading
    role: Role
    cells: NDArray[Any]


def numeric_csv(patterns: PatternSet) -> Iterator[str]:
    """name, set, group, in_1.., out_1.., with words spelt out as units."""
    labels = [one._replace(heading=Heading(one.heading.name)) for one in _labels(patterns)]
    inputs, targets = _layer(Role.INPUT, patterns.inputs), _layer(Role.TARGET, patterns.targets)
    return _csv([*labels, *inputs, *targets])


def exact_columns(patterns: PatternSet) -> list[WrittenColumn]:
    """They read back with the same slots, shapes, lists, groups and frequencies."""
    return [
        *_labels(patterns),
        *_layer(Role.INPUT, patterns.inputs, patterns.input_slots, patterns.input_shape),
        *_layer(Role.TARGET, patterns.targets, patterns.target_slots, patterns.target_shape),
    ]


def exact_csv(patterns: PatternSet) -> Iterator[str]:
    return _csv(exact_columns(patterns))


def _labels(patterns: PatternSet) -> list[WrittenColumn]:
    lists, groups = patterns.list_names, patterns.group_names
    # Items held out or in no group have the code -1, which picks the last label.
    labels = [
        (Role.NAME, None, np.array(patterns.names, object)),
        (Role.SET, lists, np.array([*lists, "unseen"], object)[patterns.lists]),
        (Role.GROUP, groups or None, np.array([*groups, ""], object)[patterns.groups]),
    ]
    if patterns.frequencies is not None:
        labels.append((Role.FREQUENCY, None, patterns.frequencies))
    return [WrittenColumn(Heading(role.value, words), role, cells) for role, words, cells in labels]


def _layer(
    role: Role, values: Floats, slots: Sequence[Slot] = (), shape: tuple[int, int] | None = None
) -> list[WrittenColumn]:
    """Slots are written as words only if words say all that their units hold."""
    prefix = "in" if role == Role.INPUT else "out"
    columns = {
        unit: WrittenColumn(Heading(f"{prefix}_{unit + 1}"), role, values[:, unit])
        for unit in range(values.shape[1])
    }
    for column in columns_of(slots):
        if all((slot.clean(values) == values[:, slot.units]).all() for slot in column):
            name, start, words, coding = column[0]
            for unit in range(start + 1, column[-1].units.stop):
                del columns[unit]
            declared = words[1:] if CODINGS[coding].alphabet else words if len(column) == 1 else ()
            texts = [spell(coding, symbols) for symbols in read_symbols(column, values)]
            heading = Heading(f"{prefix}_{name}", declared, coding=coding)
            columns[start] = WrittenColumn(heading, role, np.array(texts, object))
    columns[0] = columns[0]._replace(heading=columns[0].heading._replace(shape=shape))
    return list(columns.values())


def _csv(columns: Sequence[WrittenColumn]) -> Iterator[str]:
    yield _lines([[str(column.heading) for column in columns]])
    numeric = [n for n, column in enumerate(columns) if column.cells.dtype != object]
    step = block_rows(len(columns))
    for start in range(0, len(columns[0].cells), step):
        block = [column.cells[start : start + step] for column in columns]
        cells = np.empty((len(block), len(block[0])), object)
        for n in set(range(len(block))) - set(numeric):
            cells[n] = list(map(guarded, block[n]))
        if numeric:
            # Turning numbers into text is the slow part, so each distinct value is done once.
            distinct, codes = np.unique([block[n] for n in numeric], return_inverse=True)
            texts = np.array(list(map(number_text, distinct)), object)
            cells[numeric] = texts[codes.reshape(len(numeric), -1)]
        yield _lines(cells.T.tolist())


def _lines(rows: list[list[str]]) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(rows)
    return text.getvalue()
