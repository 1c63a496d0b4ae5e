"""A zip of manifest.json and the .npy arrays that it names. Reading one runs no code."""

import json
import math
import zlib
from typing import IO, Any
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile

import numpy as np
from numpy.lib import format as npy

MANIFEST = "manifest.json"
DAMAGE = (
    *(BadZipFile, zlib.error, EOFError, OSError, RuntimeError),
    *(LookupError, TypeError, ValueError, AttributeError, OverflowError),
)
_LARGE_BYTES = 10**6
_SAMPLE_VALUES = 20_000


class Bundle(ZipFile):
    @classmethod
    def writing(cls, file: IO[bytes]) -> "Bundle":
        return cls(file, "w", ZIP_DEFLATED, compresslevel=1)

    def store(self, array: np.ndarray, *, squeeze: bool = True) -> str:
        """Returns the name to `fetch` it by."""
        name = f"arrays/{len(self.filelist)}.npy"
        self.compression = ZIP_DEFLATED if squeeze and _is_worth_squeezing(array) else ZIP_STORED
        with self.open(name, "w", force_zip64=True) as member:
            npy.write_array(member, array, allow_pickle=False)
        return name

    def fetch(self, name: str) -> np.ndarray:
        with self.open(name) as member:
            is_first = npy.read_magic(member) == (1, 0)
            read_header = npy.read_array_header_1_0 if is_first else npy.read_array_header_2_0
            shape, _, dtype = read_header(member)
            # Before any memory is taken for what the header claims.
            size = member.tell() + math.prod(shape) * dtype.itemsize
            if size != self.getinfo(name).file_size or not dtype.itemsize:
                raise ValueError(f"{name} does not hold the array that its header claims")
            member.seek(0)
            return npy.read_array(member, allow_pickle=False)

    def store_manifest(self, manifest: dict[str, Any]) -> None:
        self.writestr(MANIFEST, json.dumps(manifest, allow_nan=False), ZIP_DEFLATED)

    def fetch_manifest(self) -> Any:
        with self.open(MANIFEST) as member:
            # With a size, no more is unpacked than the zip's directory admits to.
            return json.loads(member.read(self.getinfo(MANIFEST).file_size))

    def unpacked_size(self) -> int:
        return sum(member.file_size for member in self.infolist())


def _is_worth_squeezing(array: np.ndarray) -> bool:
    """Weights and errors hardly shrink, and trying takes twenty times as long as writing them."""
    if array.nbytes < _LARGE_BYTES:
        return True
    middle = array.size // 2
    sample = array.flat[middle : middle + _SAMPLE_VALUES].tobytes()
    return len(zlib.compress(sample, 1)) < 0.6 * len(sample)
