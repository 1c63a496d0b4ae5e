"""Watch neural networks forget and relearn.

import forgetlab

results = forgetlab.run("french-1991", runs=100)
print(results.mean("relearn_cycles", "k2"))
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from forgetlab_engine import __version__
from forgetlab_engine.errors import ForgetlabError, SettingError

if TYPE_CHECKING:
    from forgetlab.api.extending import (
        BatchRehearsal,
        Bout,
        Learner,
        Memory,
        Model,
        ModelSettings,
        PatternSet,
        Purpose,
        Rehearsal,
        Shape,
        register,
        setting,
    )
    from forgetlab.api.functions import (
        Experiment,
        load,
        open_results,
        open_window,
        patterns_from_arrays,
        presets,
        read_patterns,
        reproduce,
        run,
        save,
    )
    from forgetlab.api.results import Results

__all__ = [
    "BatchRehearsal",
    "Bout",
    "Experiment",
    "ForgetlabError",
    "Learner",
    "Memory",
    "Model",
    "ModelSettings",
    "PatternSet",
    "Purpose",
    "Rehearsal",
    "Results",
    "SettingError",
    "Shape",
    "__version__",
    "load",
    "open_results",
    "open_window",
    "patterns_from_arrays",
    "presets",
    "read_patterns",
    "register",
    "reproduce",
    "run",
    "save",
    "setting",
]


def __getattr__(name: str) -> Any:
    """The engine loads on first use, so that `forgetlab --help` need not wait for it."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    extending = import_module("forgetlab.api.extending")
    return getattr(
        extending if name in extending.__all__ else import_module("forgetlab.api.functions"), name
    )


def __dir__() -> list[str]:
    return __all__
