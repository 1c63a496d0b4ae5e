"""The kinds of array that the engine passes around, and small helpers for sequences."""

from collections.abc import Iterable, Sequence
from typing import Any, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.floating[Any]]
Indices: TypeAlias = NDArray[np.integer[Any]]
Mask: TypeAlias = NDArray[np.bool_]
State: TypeAlias = dict[str, NDArray[Any]]
T = TypeVar("T")

NO_ITEMS: Indices = np.empty(0, np.int64)


def copy_state(state: State) -> State:
    return {name: array.copy() for name, array in state.items()}


def spread_sample(count: int, most: int) -> Indices:
    """Up to `most` indices, evenly spread over range(count)."""
    return np.linspace(0, count - 1, min(count, most)).round().astype(np.int64)


def by_name(array: Floats, names: Sequence[str], wanted: Sequence[str]) -> Floats:
    """`array`, whose last axis has these `names`, with the `wanted` ones; NaN for any it lacks."""
    places = {name: place for place, name in enumerate(names)}
    padded = np.concatenate([array, np.full_like(array, np.nan, shape=(*array.shape[:-1], 1))], -1)
    return padded[..., [places.get(name, -1) for name in wanted]]


def merged_order(orders: Iterable[Iterable[T]]) -> list[T]:
    """Every entry once. One that earlier orders lack goes after its forerunner in its own."""
    merged: list[T] = []
    for order in orders:
        place = 0
        for entry in order:
            if entry not in merged:
                merged.insert(place, entry)
            place = merged.index(entry) + 1
    return merged
