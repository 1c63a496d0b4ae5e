"""Builds the bundle and its archive in dist/. start.py runs this in a clean environment."""

import filecmp
import platform
import shutil
import subprocess
import sys
from pathlib import Path

import PyInstaller.__main__
from entry import WINDOW_PROGRAM
from unicode_data import trim_icu

from forgetlab_engine import __version__
from forgetlab_resources import FOLDER

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
DIST = ROOT / "dist"
MOST_MEGABYTES = 400
# Not all of them: stripping breaks libraries that their wheels have patched, such as OpenBLAS.
_WORTH_STRIPPING = [
    *("libpython*", "PySide6/Qt/lib/libicu*", "PIL/_imaging.*", "scipy/sparse/*.so"),
    *(f"{name}/**/*.so" for name in ("python3*", "llvmlite", "kiwisolver", "fontTools", "chardet")),
    *(f"{name}/**/*.so" for name in ("numba", "matplotlib", "contourpy", "python_calamine")),
]


def finish_for_linux(folder: Path) -> None:
    (folder / WINDOW_PROGRAM).symlink_to("forgetlab")
    shutil.copy(FOLDER / "icon.svg", folder / "forgetlab.svg")
    for name in "forgetlab.desktop", "forgetlab-files.xml", "add-to-menu.sh":
        shutil.copy(HERE / name, folder)
    inner = folder / "_internal"
    trim_icu(next(inner.glob("PySide6/Qt/lib/libicudata.so.*")), ROOT / "build")
    for library in inner.glob("scipy.libs/*"):
        twin = Path("numpy.libs", library.name)
        if (inner / twin).exists() and filecmp.cmp(library, inner / twin, shallow=False):
            library.unlink()
            library.symlink_to(".." / twin)
    libraries = [file for pattern in _WORTH_STRIPPING for file in inner.glob(pattern)]
    subprocess.run(["strip", "--strip-unneeded", *libraries], check=True)


def megabytes(folder: Path) -> float:
    return sum(path.lstat().st_size for path in folder.rglob("*")) / 1e6


def archive(folder: Path) -> str:
    system = {"darwin": "macos", "win32": "windows"}.get(sys.platform, sys.platform)
    name = f"forgetlab-{__version__}-{system}-{platform.machine().lower()}"
    # Zip files would lose the links and the right to execute.
    kind = "zip" if sys.platform == "win32" else "gztar"
    return shutil.make_archive(str(DIST / name), kind, DIST, folder.name)


def main() -> None:
    places = [f"--distpath={DIST}", f"--workpath={ROOT / 'build'}"]
    PyInstaller.__main__.run(
        [str(HERE / "forgetlab.spec"), *places, "--clean", "--noconfirm", "--log-level=WARN"]
    )
    folder = DIST / ("Forgetlab.app" if sys.platform == "darwin" else "forgetlab")
    if sys.platform != "darwin":
        (folder / "_internal" / "THIRD-PARTY-NOTICES.txt").replace(
            folder / "THIRD-PARTY-NOTICES.txt"
        )
    if sys.platform == "linux":
        finish_for_linux(folder)
    if sys.platform == "win32":
        shutil.copy(HERE / "open-files-with-forgetlab.cmd", folder)
    size = megabytes(folder)
    print(f"{folder} holds {size:.0f} MB.", flush=True)
    if size >= MOST_MEGABYTES:
        sys.exit(f"The limit is {MOST_MEGABYTES} MB. Add what is not used to trimming.py.")
    print(f"The archive to hand out is {archive(folder)}")


if __name__ == "__main__":
    main()
