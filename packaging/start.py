"""Set Forgetlab up in .venv and start it, with nothing but Python installed.

    python3 packaging/start.py [ARGUMENTS]         run `forgetlab ARGUMENTS`
    python3 packaging/start.py test [ARGUMENTS]    run `pytest ARGUMENTS`
    python3 packaging/start.py dask [ARGUMENTS]    run `dask ARGUMENTS`, to start a cluster
    python3 packaging/start.py bundle              build the standalone program in dist/

The syntax here stays within Python 3.6's, so that an old Python gets as far as the version check.
"""

import contextlib
import ctypes
import hashlib
import importlib.util
import json
import os
import platform
import shlex
import shutil
import subprocess
import sys
import venv
from collections.abc import Iterator
from pathlib import Path

OLDEST_PYTHON = (3, 11)

if sys.version_info < OLDEST_PYTHON:
    print(
        "Forgetlab needs Python {}.{} or later, and this is {}.{}. Install a newer Python and run "
        "this script with it.".format(*OLDEST_PYTHON, *sys.version_info[:2]),
        file=sys.stderr,
    )
    sys.exit(2)

ROOT = Path(__file__).resolve().parent.parent
CONSTRAINTS = ROOT / "packaging" / "constraints.txt"
VENV = ROOT / ".venv"
PROGRAMS = VENV / ("Scripts" if sys.platform == "win32" else "bin")
PYTHON = str(PROGRAMS / "python")
RECORD = VENV / "forgetlab-setup.json"
# These two lie beside the environment, as they must outlast its removal.
LOCK = ROOT / ".venv.lock"
UNFINISHED = ROOT / ".venv.unfinished"
BUNDLE_VENV = ROOT / "build" / "venv"

# What Qt's wheels expect of the system, and the Debian package that holds each.
QT_LIBRARIES = {
    "libEGL.so.1": "libegl1",
    "libGL.so.1": "libgl1",
    "libX11-xcb.so.1": "libx11-xcb1",
    "libdbus-1.so.3": "libdbus-1-3",
    "libfontconfig.so.1": "libfontconfig1",
    "libglib-2.0.so.0": "libglib2.0-0",
    "libxcb-cursor.so.0": "libxcb-cursor0",
    "libxcb-icccm.so.4": "libxcb-icccm4",
    "libxcb-image.so.0": "libxcb-image0",
    "libxcb-keysyms.so.1": "libxcb-keysyms1",
    "libxcb-randr.so.0": "libxcb-randr0",
    "libxcb-render-util.so.0": "libxcb-render-util0",
    "libxcb-shape.so.0": "libxcb-shape0",
    "libxcb-shm.so.0": "libxcb-shm0",
    "libxcb-sync.so.1": "libxcb-sync1",
    "libxcb-xfixes.so.0": "libxcb-xfixes0",
    "libxcb-xkb.so.1": "libxcb-xkb1",
    "libxkbcommon-x11.so.0": "libxkbcommon-x11-0",
}
FONTS = Path("/usr/share/fonts")
# PyInstaller needs it, and Debian's own Python comes without.
LIBPYTHON = "libpython{}.{}".format(*sys.version_info[:2])


class SetupError(Exception):
    """The message names the cause and the mend."""


def say(message: str) -> None:
    """Standard output is left to Forgetlab, whose output may be going to a file."""
    print(message, file=sys.stderr, flush=True)


def succeeds(command: list[str]) -> bool:
    return subprocess.call(command, cwd=ROOT, stdout=sys.__stderr__) == 0


def has_apt() -> bool:
    return sys.platform == "linux" and shutil.which("apt-get") is not None


def loads(library: str) -> bool:
    try:
        ctypes.CDLL(library)
    except OSError:
        return False
    return True


def missing_qt_packages() -> list[str]:
    missing = [package for library, package in QT_LIBRARIES.items() if not loads(library)]
    if not any(FONTS.rglob("*.[ot]t[fc]")):
        missing.append("fonts-dejavu-core")
    return missing


def may_use_sudo() -> bool:
    if not (shutil.which("sudo") and sys.stdin.isatty()):
        return False
    print("Install them now, with sudo? [y/N] ", end="", file=sys.stderr, flush=True)
    return sys.stdin.readline().strip().lower() in ("y", "yes")


def install_system_packages(packages: list[str]) -> None:
    """Install them if allowed, or else print the command. The caller carries on either way."""
    if sys.platform == "win32" or not packages:
        return
    say(f"Forgetlab needs these system packages: {', '.join(packages)}.")
    sudo = [] if os.geteuid() == 0 else ["sudo"]
    update = ["apt-get", "update"]
    install = ["apt-get", "install", "-y", "--no-install-recommends", *packages]
    if not sudo or may_use_sudo():
        unattended = [*sudo, "env", "DEBIAN_FRONTEND=noninteractive"]
        # One unreachable source fails the update, yet the others may hold all that is needed.
        succeeds([*unattended, *update, "-qq"])
        if succeeds([*unattended, *install, "-qq"]):
            return
    command = " && ".join(shlex.join(sudo + step) for step in (update, install))
    say(f"They were not installed. To install them, run:\n    {command}")


def has_ensurepip() -> bool:
    importlib.invalidate_caches()
    return importlib.util.find_spec("ensurepip") is not None


def create_environment(folder: Path) -> None:
    if not has_ensurepip() and has_apt():
        install_system_packages(["python{}.{}-venv".format(*sys.version_info[:2])])
    if not has_ensurepip():
        raise SetupError(
            "This Python cannot make a virtual environment, as it lacks the ensurepip module. "
            "Install your system's venv package for it, then start again."
        )
    venv.create(folder, clear=True, symlinks=sys.platform != "win32", with_pip=True)


def read_record() -> dict[str, str]:
    """What the last finished set-up installed, and where."""
    try:
        return dict(json.loads(RECORD.read_bytes()))
    except (OSError, ValueError):
        return {}


def environment_is_sound() -> bool:
    """False if it is absent, half made, moved, or its Python was removed or upgraded."""
    if UNFINISHED.exists() or read_record().get("folder", str(ROOT)) != str(ROOT):
        return False
    probe = f"import pip, sys; sys.exit(sys.version_info < {OLDEST_PYTHON})"
    try:
        return subprocess.run([PYTHON, "-I", "-c", probe], capture_output=True).returncode == 0
    except OSError:
        return False


def fingerprint() -> str:
    requirements = (ROOT / "pyproject.toml").read_bytes() + CONSTRAINTS.read_bytes()
    return hashlib.sha256(requirements).hexdigest()


def is_ready(target: str) -> bool:
    return read_record().get(target) == fingerprint() and environment_is_sound()


@contextlib.contextmanager
def setup_lock() -> Iterator[None]:
    """Keep a second start from clearing the environment that the first is filling."""
    with LOCK.open("w") as lock:
        try:
            if sys.platform == "win32":
                import msvcrt

                msvcrt.locking(lock.fileno(), msvcrt.LK_NBLCK, 1)
            else:
                import fcntl

                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except (BlockingIOError, PermissionError):
            raise SetupError(
                "Forgetlab is being set up in another terminal. Start again when that has ended."
            ) from None
        yield


def pip_install(python: str, *arguments: str) -> list[str]:
    """Wheels only, as building Numba or Qt needs tools that a laptop does not have."""
    pip = [python, "-I", "-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
    return [*pip, "--only-binary=:all:", "--constraint", str(CONSTRAINTS), *arguments]


def would_install(python: str, *arguments: str) -> bool:
    command = pip_install(python, "--dry-run", "--retries=1", *arguments)
    return subprocess.run(command, cwd=ROOT, capture_output=True).returncode == 0


def why_pip_failed(python: str, target: str) -> SetupError:
    """Pip ends in the same way whatever the cause, so ask it for less until it succeeds."""
    say("The Python packages could not be installed. Looking for the cause.")
    # This small package has one wheel for every system.
    if not would_install(python, "--ignore-installed", "mdurl"):
        return SetupError("The package index cannot be reached. Check the network connection.")
    if would_install(python, target):
        return SetupError("The packages exist. Check the free disk space, then start again.")
    return SetupError(
        f"The package that pip names above has no ready-made version (wheel) for Python "
        f"{platform.python_version()} on {platform.platform(terse=True)}, {platform.machine()}. "
        f"Delete {VENV}, and start again with a Python that docs/installing.md lists for your "
        "system."
    )


def set_up(target: str) -> None:
    """Install pip's `target`, which is the project with or without its extras."""
    say(f"Setting Forgetlab up in {VENV}. The first time, this takes a minute or two.")
    sound = environment_is_sound()
    UNFINISHED.touch()
    if not sound:
        create_environment(VENV)
    installed = succeeds(pip_install(PYTHON, "--editable", target))
    record = {**read_record(), "folder": str(ROOT)}
    if installed:
        current = [".", target, *(name for name in record if record[name] == fingerprint())]
        record = {"folder": str(ROOT), **dict.fromkeys(current, fingerprint())}
    RECORD.write_text(json.dumps(record), encoding="utf-8")
    UNFINISHED.unlink()
    if not installed:
        raise why_pip_failed(PYTHON, target)


def build_bundle() -> int:
    """In an environment of its own, made afresh, as whatever is installed may end up inside."""
    if has_apt():
        tools = [] if shutil.which("objdump") else ["binutils"]
        if Path(sys.base_prefix) == Path("/usr") and not loads(LIBPYTHON + ".so.1.0"):
            tools.append(LIBPYTHON)
        install_system_packages(missing_qt_packages() + tools)
        if missing_qt_packages():
            raise SetupError("A bundle built without Qt's system libraries could open no window.")
    say(f"Building the bundle in {BUNDLE_VENV.parent}. This takes a few minutes.")
    create_environment(BUNDLE_VENV)
    python = str(BUNDLE_VENV / PROGRAMS.name / "python")
    if not succeeds(pip_install(python, "--no-compile", ".[bundle]")):
        raise why_pip_failed(python, ".[bundle]")
    if not succeeds([python, "-E", str(ROOT / "packaging" / "bundle" / "build.py")]):
        raise SetupError("The bundle could not be built; the reason is above.")
    return 0


def opens_window(arguments: list[str]) -> bool:
    return arguments[:1] in ([], ["open"]) and not {"-h", "--help"} & set(arguments)


def needs_dask(arguments: list[str]) -> bool:
    return arguments[:1] == ["dask"] or "--scheduler" in (one.split("=")[0] for one in arguments)


def hand_over(command: list[str]) -> int:
    """Become the command where the system allows it, so that signals reach it directly."""
    if sys.platform != "win32":
        os.execv(command[0], command)
    return subprocess.call(command)


def main(arguments: list[str]) -> int:
    testing = arguments[:1] == ["test"]
    target = ".[test]" if testing else ".[dask]" if needs_dask(arguments) else "."
    try:
        if arguments == ["bundle"]:
            return build_bundle()
        if (testing or opens_window(arguments)) and has_apt():
            install_system_packages(missing_qt_packages())
        if not is_ready(target):
            with setup_lock():
                set_up(target)
            if opens_window(arguments):
                # Or the first click would wait for it. A failure here is met again in the window.
                say("Compiling the learning rule.")
                succeeds([PYTHON, "-c", "import forgetlab; forgetlab.run('first-look', runs=1)"])
        if arguments[:1] == ["dask"]:
            return hand_over([str(PROGRAMS / "dask"), *arguments[1:]])
        if not testing:
            return hand_over([str(PROGRAMS / "forgetlab"), *arguments])
        os.chdir(ROOT)
        in_parallel = ["--numprocesses=auto", "--maxprocesses=4"]
        return hand_over([str(PROGRAMS / "pytest"), *(arguments[1:] or in_parallel)])
    except SetupError as error:
        say(str(error))
    except (OSError, subprocess.CalledProcessError) as error:
        say(
            f"Forgetlab could not be set up: {error}\nCheck that you can write to {ROOT}. "
            f"To set up afresh, delete {VENV}."
        )
    except KeyboardInterrupt:
        say("\nStopped. The next start finishes the set-up.")
        return 130
    return 2


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
