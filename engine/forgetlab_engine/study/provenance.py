"""Which versions of the software made a study's runs."""

from typing import NamedTuple

import numba
import numpy as np

from forgetlab_engine import __version__
from forgetlab_engine.arrays import Indices


class Versions(NamedTuple):
    """Forgetlab 0.1.0 did not record those of the libraries."""

    forgetlab: str
    numpy: str = ""
    numba: str = ""

    def describe(self) -> str:
        libraries = f" with NumPy {self.numpy} and Numba {self.numba}" if self.numpy else ""
        return f"Forgetlab {self.forgetlab}{libraries}"


INSTALLED = Versions(__version__, np.__version__, numba.__version__)


class Credit(NamedTuple):
    versions: Versions
    variant: int
    runs: Indices
