"""Patterns that a program already holds as numbers."""

from collections.abc import Iterable, Mapping, Sequence
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from forgetlab_engine.arrays import Floats
from forgetlab_engine.patterns.coding import Slot, slots_for
from forgetlab_engine.readers.bounds import Reading, quoted
from forgetlab_engine.readers.spelling import parse_number, tidy
from forgetlab_engine.readers.table import LABELS, LAYERS, Column, Role, SourceTable


def read_arrays(
    inputs: ArrayLike,
    targets: ArrayLike | None = None,
    *,
    names: Iterable[Any] | None = None,
    lists: Iterable[Any] | None = None,
    groups: Iterable[Any] | None = None,
    frequencies: ArrayLike | None = None,
    source: str = "Arrays",
) -> SourceTable:
    """A layer is [pattern, unit], [pattern, row, column] for pictures, or a word for each."""
    reading = Reading(source)
    given: dict[Role, Any] = {Role.INPUT: inputs, Role.TARGET: targets, Role.FREQUENCY: frequencies}
    given |= {Role.NAME: names, Role.SET: lists, Role.GROUP: groups}
    columns = [array_column(one, role, reading) for role, one in given.items() if one is not None]
    return table_of(columns, reading)


def table_of(columns: Sequence[Column], reading: Reading) -> SourceTable:
    counts = [len(one.texts or ()) if one.numbers is None else len(one.numbers) for one in columns]
    for column, rows in zip(columns, counts, strict=True):
        if rows != counts[0]:
            problem = f"there are {counts[0]:,} inputs but {rows:,} {_plural(column.role)}."
            raise reading.error(f"{problem} Give one for each pattern.")
    return SourceTable(reading.source, tuple(columns), range(1, counts[0] + 1), settled=True)


def array_column(given: Any, role: Role, reading: Reading) -> Column:
    if isinstance(given, np.ndarray) and given.dtype.kind == "S":
        given = np.char.decode(given, errors="replace")
    if role in LABELS:
        labels = ["" if label is None else str(label) for label in given]
        tidied = {label: tidy(label) for label in set(labels)}
        return Column(role.value, role, texts=[tidied[label] for label in labels])
    is_listed = role in LAYERS and isinstance(given, list | tuple | np.ndarray) and len(given)
    if is_listed and all(isinstance(one, str) and parse_number(one) is None for one in given):
        texts = [tidy(str(word)) for word in given]
        empty = "" if all(texts) else f"{reading.source}: one of the {role}s is empty. Fill it in."
        return Column(role.value, role, texts=texts, problem=empty)
    try:
        if np.iscomplexobj(given):
            raise TypeError
        with np.errstate(over="ignore", invalid="ignore"):
            # Pixels stay bytes until they are assembled, which saves a large copy.
            is_bytes = isinstance(given, np.ndarray) and given.dtype == np.uint8
            values = given if is_bytes else np.asarray(given, np.float32)
    except (TypeError, ValueError):
        raise reading.error(
            f"the {_plural(role)} must be numbers, in rows of equal length."
        ) from None
    if not values.size or not 1 <= values.ndim <= 4:
        raise reading.error(
            f"the {_plural(role)} need a row for each pattern, not shape {values.shape}."
        )
    numbers = values.reshape(len(values), -1)
    if not is_bytes and not (is_whole := np.isfinite(numbers).all(axis=1)).all():
        problem = f"one of the {_plural(role)} is missing or infinite. Put a number there."
        raise reading.error(problem, f"row {is_whole.argmin() + 1}")
    sides = values.shape[1:] if values.ndim < 4 else [side for side in values.shape[1:] if side > 1]
    shape = (sides[0], sides[1]) if len(sides) == 2 else None
    return Column(role.value, role, numbers, shape=shape)


def _plural(role: Role) -> str:
    return "frequencies" if role == Role.FREQUENCY else f"{role}s"


def declared_slots(layer: Floats, slots: Mapping[str, Any] | Iterable[Any]) -> tuple[Slot, ...]:
    """Each slot is a number of units or a list of their words, with or without a name."""
    reading = Reading("Arrays")
    named = slots.items() if isinstance(slots, Mapping) else enumerate(slots, 1)
    words = {}
    for name, given in named:
        is_count = isinstance(given, Integral)
        listed = range(1, min(int(given), layer.shape[1] + 1) + 1) if is_count else given
        words[str(name) if isinstance(slots, Mapping) else f"slot {name}"] = tuple(map(str, listed))
    laid = slots_for(words)
    if sum(len(slot.words) for slot in laid) != layer.shape[1]:
        raise reading.error(f"the slots must together have the layer's {layer.shape[1]:,} units.")
    for slot in laid:
        if not slot.words or len(set(slot.words)) < len(slot.words) or not all(slot.words):
            raise reading.error(
                f"the slot {quoted(slot.name)} needs a different word for each unit."
            )
        if len(rows := np.flatnonzero((slot.clean(layer) != layer[:, slot.units]).any(axis=1))):
            problem = f"the slot {quoted(slot.name)} must have one unit at 1, and the others at 0."
            raise reading.error(problem, f"row {rows[0] + 1}")
    return laid
