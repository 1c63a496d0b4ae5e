"""NumPy's .npy and .npz, and IDX, the format of MNIST. An array of objects is never loaded."""

import io
import math
import re
import zipfile
import zlib
from dataclasses import replace
from tokenize import TokenError

import numpy as np
from numpy.lib import format as npy

from forgetlab_engine import limits
from forgetlab_engine.readers.bounds import MAX_COLUMNS, Reading, listed, quoted
from forgetlab_engine.readers.from_arrays import array_column, table_of
from forgetlab_engine.readers.grid import read_grid
from forgetlab_engine.readers.headings import propose_roles
from forgetlab_engine.readers.proposal import with_classes
from forgetlab_engine.readers.table import LAYERS, Column, Role, SourceTable

# IDX: two zero bytes, the type, the number of axes, each one's size, then the values, big-endian.
_IDX = re.compile(rb"\0\0[\x08\x09\x0b-\x0e][\x01-\x04]")
_IDX_TYPES = {8: "u1", 9: "i1", 11: ">i2", 12: ">i4", 13: ">f4", 14: ">f8"}
_NPZ = re.compile(rb"PK\x03\x04.{26}[^\0]{1,255}?\.npy", re.DOTALL)
_PART = re.compile(r"^(train|test|val)(?:ing|id|idation)?_|_(train|test|val)(?:ing|id|idation)?$")
_KEYS = {
    Role.INPUT: "x|inputs?|images?|data|features",
    Role.TARGET: "y|targets?|labels?|outputs?",
    Role.NAME: "names?",
    Role.SET: "lists?|sets?",
    Role.GROUP: "groups?",
    Role.FREQUENCY: "frequency|frequencies",
}
_PARTS = {"": "A", "train": "train", "val": "validation", "test": "test"}
_DAMAGED = "it is damaged or cut short. Save or fetch it again."


def holds_arrays(data: bytes) -> bool:
    return data.startswith(npy.MAGIC_PREFIX) or bool(_IDX.match(data) or _NPZ.match(data))


def read_array_file(data: bytes, reading: Reading) -> SourceTable:
    if _NPZ.match(data):
        return _read_npz(data, reading)
    array = idx_array(data, reading) if _IDX.match(data) else _npy_array(data, reading)
    if array.dtype.names or (array.dtype.kind == "U" and array.ndim == 2):
        reading.check_size(array.size, 1)
        rows = [array.dtype.names, *array] if array.dtype.names else array
        cells = ([str(cell) for cell in row] for row in rows)
        return read_grid(enumerate(cells, 1), reading, True if array.dtype.names else None)
    whole = array_column(array, Role.INPUT, reading)
    if array.ndim != 2 or whole.numbers is None:
        return table_of([whole], reading)
    # A matrix may hold both inputs and targets, as a table with no headings does.
    reading.check_limit(whole.width, MAX_COLUMNS, "columns")
    units = enumerate(np.hsplit(whole.numbers, whole.width), 1)
    columns = propose_roles([Column(f"column {n}", Role.IGNORE, unit) for n, unit in units])
    return replace(table_of(columns, reading), settled=False)


def idx_array(data: bytes, reading: Reading) -> np.ndarray:
    if not _IDX.match(data):
        raise reading.error("this is not an IDX file, such as train-images-idx3-ubyte.")
    kind, start = np.dtype(_IDX_TYPES[data[2]]), 4 + 4 * data[3]
    shape = [int.from_bytes(data[at : at + 4]) for at in range(4, start, 4)]
    if len(data) != start + math.prod(shape) * kind.itemsize:
        raise reading.error(_DAMAGED)
    _check_shape(shape, reading)
    return np.frombuffer(data, kind, offset=start).reshape(shape)


def _check_shape(shape: list[int] | tuple[int, ...], reading: Reading) -> None:
    if not shape or min(shape) < 1:
        raise reading.error(f"an array needs a row for each pattern, not shape {tuple(shape)}.")
    reading.check_size(shape[0], math.prod(shape[1:]))


def _npy_array(data: bytes, reading: Reading) -> np.ndarray:
    """Its header is read first, as NumPy would set aside whatever memory that asks for."""
    file = io.BytesIO(data)
    try:
        is_short = npy.read_magic(file) == (1, 0)
        shape, _, kind = (npy.read_array_header_1_0 if is_short else npy.read_array_header_2_0)(
            file
        )
        if kind.hasobject:
            raise reading.error(
                "it holds Python objects as a pickle, which could run code. Save the array with "
                ".astype(float), or .astype(str) for words."
            )
        _check_shape(shape, reading)
        if math.prod(shape) * kind.itemsize > len(data):
            raise reading.error(_DAMAGED)
        return np.asarray(np.load(io.BytesIO(data), allow_pickle=False))
    except (ValueError, TypeError, SyntaxError, TokenError) as error:
        raise reading.error(_DAMAGED) from error


def _meaning(key: str) -> tuple[Role, str]:
    """The input and "train" for x_train."""
    part, bare = _PART.search(key.lower()), _PART.sub("", key.lower())
    role = next((role for role, keys in _KEYS.items() if re.fullmatch(keys, bare)), Role.IGNORE)
    return role, (part[1] or part[2]) if part else ""


def _read_npz(data: bytes, reading: Reading) -> SourceTable:
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            reading.check_bytes(sum(one.file_size for one in archive.infolist()), "unpacks to")
            keys = {one.removesuffix(".npy"): one for one in archive.namelist()}
            reading.check_limit(len(keys), limits.MAX_LISTS, "arrays")
            known = [key for key in keys if _meaning(key)[0] != Role.IGNORE]
            is_named = any(_meaning(key)[0] == Role.INPUT for key in known)
            arrays = {}
            for key in known if is_named else keys:
                reading.check_stop()
                of_array = Reading(f"{reading.source}, array {quoted(key)}")
                arrays[key] = _npy_array(archive.read(keys[key]), of_array)
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError) as error:
        raise reading.error(_DAMAGED) from error
    if others := [key for key in keys if key not in arrays]:
        reading.note(f"arrays left out: {listed(others)}.")
    if is_named:
        return with_classes(table_of(_joined(arrays, reading), reading), reading)
    columns = [
        replace(array_column(array, LAYERS[0 < n == len(arrays) - 1], reading), name=key)
        for n, (key, array) in enumerate(arrays.items())
    ]
    return replace(table_of(columns, reading), settled=False)


def _joined(arrays: dict[str, np.ndarray], reading: Reading) -> list[Column]:
    """A column for each role, with the rows of x_train and then those of x_test."""
    by_meaning = {_meaning(key): array for key, array in arrays.items()}
    parts = [part for part in _PARTS if (Role.INPUT, part) in by_meaning]
    sizes = [len(by_meaning[Role.INPUT, part]) for part in parts]
    columns = []
    for role in dict.fromkeys(role for role in _KEYS for given, _ in by_meaning if given == role):
        found = [by_meaning[role, part] for part in parts if (role, part) in by_meaning]
        kinds = {(one.shape[1:], one.dtype.kind in "biuf") for one in found}
        if list(map(len, found)) != sizes or len(kinds) > 1 or len(by_meaning) < len(arrays):
            shapes = ", ".join(f"{key} {array.shape}" for key, array in arrays.items())
            raise reading.error(f"its arrays do not pair up: {shapes}. Give one {role} a pattern.")
        columns.append(array_column(np.concatenate(found), role, reading))
    if any(parts) and all(column.role != Role.SET for column in columns):
        lists = np.repeat([_PARTS[part] for part in parts], sizes)
        columns.append(array_column(lists, Role.SET, reading))
    return columns
