"""Which versions of the software made a study's runs."""

from typing import TYPE_CHECKING, NamedTuple

import numba
import numpy as np

from forgetlab_engine import __version__
from forgetlab_engine.arrays import Indices
from forgetlab_engine.wording import counted

if TYPE_CHECKING:
    from forgetlab_engine.study.study import Study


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


def describe_versions(study: "Study") -> str:
    """The first sentence of the methods paragraph."""
    counts: dict[Versions, int] = {}
    for versions, _, runs in study.made_by():
        counts[versions] = counts.get(versions, 0) + len(runs)
    if len(counts) < 2:
        return f"Simulations were run in {next(iter(counts), Versions(study.version)).describe()}."
    shares = [f"{one.describe()} ({counted(count, 'run')})" for one, count in counts.items()]
    return f"Simulations were run in {' and in '.join(shares)}."
