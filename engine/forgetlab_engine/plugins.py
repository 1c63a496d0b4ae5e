"""Scripts that register parts of their own. One is run only when the user names it."""

import sys
import traceback
from importlib.machinery import SourceFileLoader
from importlib.util import module_from_spec, spec_from_loader
from pathlib import Path

from forgetlab_engine.errors import ForgetlabError

LOADED: dict[Path, str] = {}
"""Each script's module name. Worker processes load the same ones."""


def load(path: Path) -> None:
    if (path := path.absolute()) in LOADED:
        return
    loader = SourceFileLoader(name := f"forgetlab_plugin_{len(LOADED)}", str(path))
    spec = spec_from_loader(name, loader)
    assert spec
    sys.modules[name] = module_from_spec(spec)
    # As for any script, so that it can import the modules beside it.
    sys.path.append(str(path.parent))
    try:
        loader.exec_module(sys.modules[name])
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)
        lines = [f", line {one.lineno}" for one in frames if one.filename == str(path)]
        where = f"The plugin {path}{''.join(lines[-1:])}"
        raise ForgetlabError(f"{where}: {type(error).__name__}: {error}") from None
    LOADED[path] = name


def send_by_value() -> None:
    """A cluster's workers do not have the files."""
    import cloudpickle

    for name in LOADED.values():
        cloudpickle.register_pickle_by_value(sys.modules[name])
