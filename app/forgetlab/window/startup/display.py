"""Finds out whether a window can open, as Qt aborts the process when one cannot."""

import ctypes
import os
import re
import socket
import sys
from pathlib import Path

from forgetlab_engine.errors import ForgetlabError

_WITHOUT_A_WINDOW = (
    "To run an experiment without a window, use `forgetlab run`, as in\n"
    "    forgetlab run french-1991 --out results"
)
# These must match the machine's graphics driver, or are part of any desktop.
_NOT_IN_THE_BUNDLE = "libegl1 libgl1 libxcb1 libwayland-client0 libwayland-cursor0"


def require_display() -> None:
    """Raise a ForgetlabError if no window can open. Call it before importing Qt's widgets."""
    if sys.platform != "linux":
        return
    problems = []
    for platform in _platforms():
        problem = _server_problem(platform) or _library_problem(platform)
        if not problem:
            return
        problems.append(problem)
    causes = " ".join(dict.fromkeys(problems))
    raise ForgetlabError(f"The window cannot open. {causes}\n{_WITHOUT_A_WINDOW}")


def _platforms() -> list[str]:
    """The platform plugins that Qt will try, in its order."""
    chosen = os.environ.get("QT_QPA_PLATFORM", "").lower().split(";")
    if named := [entry.partition(":")[0] for entry in chosen if entry]:
        return named
    if os.environ.get("WAYLAND_DISPLAY") or os.environ.get("XDG_SESSION_TYPE") == "wayland":
        return ["wayland", "xcb"]
    return ["xcb"]


def _server_problem(platform: str) -> str | None:
    if platform == "xcb":
        return _x11_problem()
    return _wayland_problem() if platform.startswith("wayland") else None


def _x11_problem() -> str | None:
    name = os.environ.get("DISPLAY")
    if not name:
        return "There is no display: DISPLAY is not set. Start from a desktop, or with `ssh -X`."
    try:
        xcb = ctypes.CDLL("libxcb.so.1")
    except OSError as error:
        return _describe_library(error)
    xcb.xcb_connect.restype = ctypes.c_void_p
    connection = ctypes.c_void_p(xcb.xcb_connect(None, None))
    if not xcb.xcb_connection_has_error(connection):
        # Left open: a server that loses its only client resets, and may then turn Qt away.
        return None
    return (
        f"The display '{name}', which DISPLAY names, is not running or refused the connection. "
        "Start from a desktop, or connect again with `ssh -X`."
    )


def _wayland_problem() -> str | None:
    if "WAYLAND_SOCKET" in os.environ:
        return None
    name = os.environ.get("WAYLAND_DISPLAY") or "wayland-0"
    with socket.socket(socket.AF_UNIX) as connection:
        try:
            connection.connect(str(Path(os.environ.get("XDG_RUNTIME_DIR", ""), name)))
        except OSError:
            return f"The Wayland display '{name}' is not running."
    return None


def _library_problem(platform: str) -> str | None:
    """Load what Qt is about to load: its own message blames libxcb-cursor whatever is missing."""
    try:
        # QtWidgets is imported for the system libraries that it loads.
        from PySide6 import QtCore, QtWidgets  # noqa: F401

        plugins = QtCore.QLibraryInfo.path(QtCore.QLibraryInfo.LibraryPath.PluginsPath)
        # The Wayland plugin's file name varies with Qt's version.
        file = "libqwayland*.so" if platform.startswith("wayland") else f"libq{platform}.so"
        found = sorted(Path(plugins, "platforms").glob(file))
        if not found:
            return f"Qt has no platform named '{platform}'. Unset or correct QT_QPA_PLATFORM."
        ctypes.CDLL(str(found[-1]))
    except (ImportError, OSError) as error:
        return _describe_library(error)
    return None


def _describe_library(error: BaseException) -> str:
    # In the bundle, PyInstaller wraps the loader's message in one that hides the library's name.
    error = error.__cause__ or error
    if missing := re.match(r"(\S+): cannot open shared object file", str(error)):
        cause = f"Qt needs the system library {missing[1]}, which is not installed."
    else:
        cause = f"Qt could not be loaded: {error}."
    if getattr(sys, "frozen", False):
        return f"{cause} On Debian and Ubuntu, run: sudo apt-get install {_NOT_IN_THE_BUNDLE}"
    return f"{cause} On Debian and Ubuntu, `python3 packaging/start.py` installs what Qt needs."
