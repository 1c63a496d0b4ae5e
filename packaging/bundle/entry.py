"""Where the bundle's programs start. `forgetlab-window [FILE]` is the one for desktops."""

import multiprocessing
import os
import sys
from contextlib import suppress
from pathlib import Path

import stand_ins
from platformdirs import user_cache_path

from forgetlab import cli

WINDOW_PROGRAM = "forgetlab-window"


def restore_library_path() -> None:
    """A browser that we start must load the system's libraries, and not the bundle's."""
    if sys.platform == "linux":
        # The loader has read the variable already, so this process keeps the bundle's.
        os.environ.pop("LD_LIBRARY_PATH", None)
        if theirs := os.environ.pop("LD_LIBRARY_PATH_ORIG", None):
            os.environ["LD_LIBRARY_PATH"] = theirs
        # Worker processes must then set it up for themselves.
        os.environ["PYINSTALLER_RESET_ENVIRONMENT"] = "1"


def choose_caches() -> None:
    os.environ["NUMBA_CACHE_LOCATOR_CLASSES"] = "kernel_cache.Lasting,kernel_cache.Temporary"
    # Without a folder that lasts, matplotlib would list the system's fonts at every start.
    root = os.environ.get("FORGETLAB_CACHE") or user_cache_path("forgetlab", appauthor=False)
    with suppress(OSError):
        Path(root, "matplotlib").mkdir(parents=True, exist_ok=True)
        os.environ["MPLCONFIGDIR"] = str(Path(root, "matplotlib"))


def main() -> None:
    restore_library_path()
    choose_caches()
    stand_ins.install()
    # A windowed program has no streams on Windows, and libraries write to them regardless.
    for stream in "stdout", "stderr":
        if getattr(sys, stream) is None:
            setattr(sys, stream, Path(os.devnull).open("w", encoding="utf-8"))  # noqa: SIM115
    multiprocessing.freeze_support()
    if Path(sys.argv[0]).stem == WINDOW_PROGRAM:
        os.environ["FORGETLAB_NO_TERMINAL"] = "1"
        sys.argv[1:] = ["open", "--", sys.argv[1]] if sys.argv[1:] else []
    if any(argument.split("=")[0] == "--scheduler" for argument in sys.argv):
        print(
            "Error: --scheduler needs Dask, which the standalone program does not hold. Leave it "
            "out to use this machine's cores, or install Forgetlab from its source with: "
            "pip install '.[dask]'",
            file=sys.stderr,
        )
        sys.exit(cli.BAD_INPUT)
    cli.main()


if __name__ == "__main__":
    main()
