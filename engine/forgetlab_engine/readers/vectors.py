"""Cells that hold several units: bit strings such as 0110, and vectors such as [0, 0.5, 1]."""

import re
from collections.abc import Collection, Sequence

import numpy as np

from forgetlab_engine.arrays import Floats
from forgetlab_engine.readers.spelling import LARGEST, NUMBER

_BITS = re.compile(r"[01]+")
_PARTED = rf"{NUMBER}(?:(?:\s*+[,;]\s*+|\s++){NUMBER})*+"
_VECTOR = re.compile(rf"(?:c?\(|\[)\s*({_PARTED})[,\s]*[)\]]|({_PARTED})")
_ONE_NUMBER = re.compile(
    r"[+-]?\d+,\d+(?:[eE][+-]?\d+)?|[+-]?[1-9]\d{0,2}(?:[,\s]\d{3})+(?:[.,]\d+)?"
)
_MOST_DIGITS = 20


def may_be_bits(cells: Collection[str]) -> bool:
    return any(len(cell) > 1 for cell in cells) and all(map(_BITS.fullmatch, filter(None, cells)))


def are_bits(cells: Collection[str]) -> bool:
    """110 may be a number, but nobody writes one as 0110."""
    is_odd = any(len(cell) > 1 and (cell[0] == "0" or len(cell) > _MOST_DIGITS) for cell in cells)
    return is_odd and may_be_bits(cells)


def are_vectors(cells: Collection[str]) -> bool:
    """Not 0,5 or 1 000, which are single numbers."""
    vectors = [
        cell for cell in cells if _VECTOR.fullmatch(cell) and not _ONE_NUMBER.fullmatch(cell)
    ]
    return 2 * sum(not re.fullmatch(NUMBER, cell) for cell in vectors) >= len(cells)


def units_in(cell: str, *, as_bits: bool) -> Floats | None:
    if as_bits:
        is_bits = _BITS.fullmatch(cell)
        return np.frombuffer(cell.encode(), np.uint8) - np.float32(ord("0")) if is_bits else None
    if not (match := _VECTOR.fullmatch(cell)):
        return None
    values = np.array(re.split(r"[,;\s]+", match[1] or match[2]), np.float64)
    return values.astype(np.float32) if (np.abs(values) <= LARGEST).all() else None


def stacked(cells: Sequence[str], *, as_bits: bool) -> Floats | int:
    """The cells' units or, if one has none or not as many as the first, its place."""
    rows: list[Floats] = []
    for place, cell in enumerate(cells):
        units = units_in(cell, as_bits=as_bits)
        if units is None or (rows and len(units) != len(rows[0])):
            return place
        rows.append(units)
    return np.array(rows, np.float32)
