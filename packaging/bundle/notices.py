"""Third-party notices, made by tracing each bundled file to the package that it came from."""

import platform
import re
import shutil
import subprocess
import sys
import sysconfig
from collections.abc import Iterable, Iterator
from importlib.metadata import Distribution, distribution, distributions
from pathlib import Path

from forgetlab_resources import FOLDER

_HERE = Path(__file__).resolve().parent
_LICENCE_FILE = re.compile(r"licen[cs]e|copying|notice", re.IGNORECASE)
_COMMON_LICENCE = re.compile(r"/usr/share/common-licenses/[\w.-]*\w")

Section = tuple[str, str]


def write_notices(sources: Iterable[str], path: Path) -> str:
    files = {Path(source).resolve() for source in sources if Path(source).is_file()}
    # The program that starts Python is PyInstaller's, though it is in no list of sources.
    packages = {"pyinstaller": distribution("pyinstaller")}
    fonts = sorted(file for file in files if _is_font_licence(file))
    for package in distributions():
        if owned := files & {Path(str(one.locate())).resolve() for one in package.files or []}:
            packages[package.name.lower()] = package
            files -= owned
    packages.pop("forgetlab", None)
    ours = _HERE, path.parent.resolve()
    others = {file for file in files if not any(map(file.is_relative_to, ours))}
    sections = [
        _python(),
        _qt(packages.pop("pyside6_essentials"), packages.pop("shiboken6")),
        ("Data", _read(FOLDER / "data" / "README.md")),
        _icon_font(),
        *((f"Fonts of figures: {file.parent.name}/{file.name}", _read(file)) for file in fonts),
        *(_package(packages[name]) for name in sorted(packages)),
        *_system_libraries(sorted(file for file in others if not _is_part_of_python(file))),
    ]
    contents = "".join(f"- {title}\n" for title, _ in sections)
    body = "".join(f"\n\n{'=' * 79}\n{title}\n{'=' * 79}\n\n{text}" for title, text in sections)
    path.write_text(f"Forgetlab holds this work by others.\n\n{contents}{body}", encoding="utf-8")
    return str(path)


def _read(path: Path) -> str:
    return path.read_text(encoding="utf-8", errors="replace")


def _kept_texts(*names: str) -> str:
    """Licences that the wheels name and do not hold."""
    return "\n\n".join(_read(_HERE / "licences" / f"{name}.txt") for name in names)


def _is_font_licence(file: Path) -> bool:
    return "fonts" in file.parts and bool(_LICENCE_FILE.match(file.name) or file.stem == "readme")


def _is_part_of_python(file: Path) -> bool:
    home = Path(sys.base_prefix if sys.platform != "linux" else sysconfig.get_path("stdlib"))
    return file.is_relative_to(home.resolve()) or file.name.startswith("libpython")


def _python() -> Section:
    folders = sysconfig.get_path("stdlib"), sys.base_prefix
    licence = next(filter(Path.exists, (Path(folder, "LICENSE.txt") for folder in folders)))
    return f"Python {platform.python_version()}", _read(licence)


def _qt(pyside: Distribution, shiboken: Distribution) -> Section:
    from PySide6.QtCore import qVersion

    return (
        f"Qt {qVersion()}, PySide6 {pyside.version} and Shiboken6 {shiboken.version}",
        "Copyright (C) The Qt Company Ltd. and other contributors. Used unchanged, under the GNU\n"
        "Lesser General Public License, version 3, which follows with the GPL that it builds on.\n"
        "The libraries are separate files in the folders PySide6 and shiboken6, and you may\n"
        "replace them with builds of your own.\n\n"
        "Source code: https://download.qt.io/official_releases/qt/ and\n"
        "https://download.qt.io/official_releases/QtForPython/\n"
        "On Linux, the data of the ICU library that comes with Qt has been cut down.\n\n"
        + _kept_texts("LGPL-3.0", "GPL-3.0", "Qt-third-party"),
    )


def _icon_font() -> Section:
    credit = "Material Design Icons, by the Pictogrammers group, as QtAwesome ships it.\n\n"
    return "Font of icons: Material Design Icons", credit + _kept_texts("Apache-2.0")


def _package(package: Distribution) -> Section:
    texts = [
        _read(Path(str(file.locate())))
        for file in package.files or []
        if file.parts[0].endswith(".dist-info") and _LICENCE_FILE.search(str(file))
    ]
    if not texts:
        raise LookupError(f"{package.name} has no licence file. Give it a section in notices.py.")
    return f"{package.name} {package.version}", "\n\n".join(texts)


def _system_libraries(files: list[Path]) -> Iterator[Section]:
    owners: dict[str | None, list[str]] = {}
    for file in files:
        owners.setdefault(_debian_package(file), []).append(file.name)
    if unknown := owners.pop(None, None):
        print(f"No licence was found for {', '.join(unknown)}.", file=sys.stderr)
        yield "Libraries whose licences were not found on the building machine", "\n".join(unknown)
    cited: set[str] = set()
    for package in sorted(filter(None, owners)):
        text = _read(Path("/usr/share/doc", package.partition(":")[0], "copyright"))
        cited.update(_COMMON_LICENCE.findall(text))
        source = _dpkg_query("--show", "--showformat=${source:Package}=${source:Version}", package)
        system = platform.freedesktop_os_release()["PRETTY_NAME"]
        yield (
            f"{package}: {', '.join(owners[package])}",
            f"From {system}, where `apt-get source {source}` gets its source code.\n\n{text}",
        )
    for licence in sorted({Path(name).resolve() for name in cited if Path(name).is_file()}):
        yield f"{licence}, which the system's libraries cite", _read(licence)


def _debian_package(file: Path) -> str | None:
    # The package may list it under /lib, which is a link to /usr/lib.
    found = shutil.which("dpkg-query") and _dpkg_query(
        "--search", f"*{str(file).removeprefix('/usr')}"
    )
    return found.partition(": ")[0] if found else None


def _dpkg_query(*arguments: str) -> str:
    return subprocess.run(["dpkg-query", *arguments], capture_output=True, text=True).stdout
