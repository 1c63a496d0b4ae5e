"""Decorators for compiled code, and the folder in which it is cached."""

import hashlib
import os
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from platformdirs import user_cache_path

from forgetlab_engine.disk import try_writing_in

F = TypeVar("F", bound=Callable[..., Any])

_HELPER_OPTIONS = {"error_model": "numpy", "no_cpython_wrapper": True, "no_cfunc_wrapper": True}


@cache
def cache_folder() -> Path:
    """Named by the kernels' sources, as Numba's own check misses an edit to another file."""
    engine = Path(__file__).parent.parent
    digest = hashlib.sha256(numba.__version__.encode())
    for source in sorted([*engine.glob("kernels/*.py"), *engine.rglob("*_kernel.py")]):
        digest.update(source.read_bytes())
    root = os.environ.get("FORGETLAB_CACHE") or user_cache_path("forgetlab", appauthor=False)
    return Path(root, "kernels", digest.hexdigest()[:16])


@cache
def _can_cache() -> bool:
    """Numba would otherwise fall back on a folder of its own, and there miss edits."""
    try:
        cache_folder().mkdir(parents=True, exist_ok=True)
        try_writing_in(cache_folder())
    except OSError:
        return False
    return True


def kernel(function: F) -> F:
    """Compile an entry point: cached on disk, and run without the GIL.

    Kernels live in files named `*_kernel.py`, so that the cache sees their edits.
    """
    # Numba reads the folder when it decorates; restoring it leaves the user's own code alone.
    theirs, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(cache_folder())
    try:
        return cast(F, numba.njit(nogil=True, cache=_can_cache(), error_model="numpy")(function))
    finally:
        numba.config.CACHE_DIR = theirs


def inlined(function: F) -> F:
    """Compile a helper into each place that calls it."""
    return cast(F, numba.njit(forceinline=True, **_HELPER_OPTIONS)(function))


def called(function: F) -> F:
    """Compile a helper once for each kernel, where copies would cost more than they gain."""
    return cast(F, numba.njit(**_HELPER_OPTIONS)(function))
