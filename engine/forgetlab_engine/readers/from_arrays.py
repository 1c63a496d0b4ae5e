"""Patterns that a program already holds as numbers."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from forgetlab_engine.readers.bounds import Reading
from forgetlab_engine.readers.spelling import tidy
from forgetlab_engine.readers.table import Column, Role, SourceTable


def read_arrays(
    inputs: ArrayLike,
    targets: ArrayLike | None = None,
    *,
    names: Iterable[Any] | None = None,
    lists: Iterable[Any] | None = None,
    groups: Iterable[Any] | None = None,
    source: str = "Arrays",
) -> SourceTable:
    """Layers are [pattern, unit] or, for pictures, [pattern, row, column]. Others are labels."""
    reading = Reading(source)
    columns = [_layer(inputs, Role.INPUT, reading)]
    if targets is not None:
        columns.append(_layer(targets, Role.TARGET, reading))
    for role, labels in ((Role.NAME, names), (Role.SET, lists), (Role.GROUP, groups)):
        if labels is not None:
            texts = [tidy("" if label is None else str(label)) for label in labels]
            columns.append(Column(role.value, role, texts=texts))
    counts = [len(one.texts or ()) if one.numbers is None else len(one.numbers) for one in columns]
    for column, count in zip(columns, counts, strict=True):
        if count != counts[0]:
            problem = f"there are {counts[0]:,} inputs but {count:,} {column.role}s."
            raise reading.error(f"{problem} Give one for each pattern.")
    return SourceTable(source, tuple(columns), range(1, counts[0] + 1), settled=True)


def _layer(given: ArrayLike, role: Role, reading: Reading) -> Column:
    try:
        with np.errstate(over="ignore"):
            values = np.asarray(given, np.float32)
    except (TypeError, ValueError):
        raise reading.error(f"the {role}s must be numbers, in rows of equal length.") from None
    if not values.size or not 1 <= values.ndim <= 3:
        raise reading.error(f"the {role}s need a row for each pattern, not shape {values.shape}.")
    numbers = values.reshape(len(values), -1)
    if not (is_whole := np.isfinite(numbers).all(axis=1)).all():
        problem = f"one of the {role}s is missing or infinite. Put a number there."
        raise reading.error(problem, f"row {is_whole.argmin() + 1}")
    shape = (values.shape[1], values.shape[2]) if values.ndim == 3 else None
    return Column(role.value, role, numbers, shape=shape)
