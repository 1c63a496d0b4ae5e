"""Watch neural networks forget and relearn.

import forgetlab

results = forgetlab.run("french-1991", runs=100)
print(results.mean("relearn_cycles", "k2"))
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from forgetlab_engine import __version__

if TYPE_CHECKING:
    from forgetlab.api import *  # noqa: F403


def __getattr__(name: str) -> Any:
    """The engine loads on first use, so that `forgetlab --help` need not wait for it."""
    if name == "__all__":
        return __dir__()
    if name in ("api", "cli", "window") or name.startswith("_"):
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module("forgetlab.api"), name)


def __dir__() -> list[str]:
    return [name for name, value in vars(import_module("forgetlab.api")).items() if callable(value)]
