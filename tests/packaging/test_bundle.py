"""The built bundle, driven from outside. Set FORGETLAB_BUNDLE to its folder to run these."""

import csv
import os
import re
import shutil
import signal
import subprocess
import sys
import zipfile
from pathlib import Path
from xml.etree import ElementTree

import openpyxl
import psutil
import pytest
from PIL import Image

from bundle_driving import MAIN_WINDOW, User, installed, new_screen, public_folder, wait_for
from forgetlab_engine import __version__
from forgetlab_engine.experiment.files import save_experiment
from forgetlab_engine.lessons.folder import LAB_TEXT
from forgetlab_engine.storage.archive import SavedResult, load_result, save_result
from forgetlab_resources import FOLDER, presets
from oracles.small import RELEARNING

BUNDLE = os.environ.get("FORGETLAB_BUNDLE")
pytestmark = pytest.mark.skipif(
    not BUNDLE or sys.platform != "linux", reason="set FORGETLAB_BUNDLE to a bundle for Linux"
)

SMALL_STUDY = "run", "french-1991", "--runs", "4", "--only", "k0", "--no-figures", "--overwrite"
# The C library, and those that display.py tells the user to install.
SYSTEM_LIBRARIES = re.compile(
    r"ld-linux|lib(c|m|dl|rt|pthread|resolv|util|mvec|EGL|GL|GLX|GLdispatch|xcb)\.so|libnss_"
)


@pytest.fixture(scope="module")
def bundle():
    with installed(BUNDLE) as folder:
        yield folder


@pytest.fixture(scope="module")
def shared_cache(bundle):
    """Saves each test from compiling the kernels again."""
    with public_folder() as home:
        yield User(home, bundle).home


@pytest.fixture
def user(bundle, shared_cache):
    with public_folder() as home:
        user = User(home, bundle)
        user.environment["XDG_CACHE_HOME"] = str(shared_cache)
        yield user


@pytest.fixture
def screen(request):
    """Tests keep pictures of it in build/screenshots."""
    with new_screen() as screen:
        screen.album = request.config.rootpath / "build" / "screenshots"
        screen.album.mkdir(parents=True, exist_ok=True)
        yield screen


@pytest.fixture
def rewrite(user):
    """Gives the user a copy of the bundle, and changes one of its kernel sources."""
    with installed(BUNDLE) as user.bundle:

        def replace(name, old, new):
            path = user.bundle / "_internal" / "forgetlab_engine" / name
            source = path.read_text(encoding="utf-8")
            assert old in source
            path.chmod(0o644)
            path.write_text(source.replace(old, new, 1), encoding="utf-8")

        yield replace


def succeed(user, *arguments, **variables):
    done = user.run(*arguments, **variables)
    assert done.returncode == 0, done.stderr
    return done.stdout


def small_study(user, **variables):
    succeed(user, *SMALL_STUDY, "--out", "small", **variables)
    return (user.home / "small" / "runs.csv").read_bytes()


def log_of(user):
    return user.home / ".local" / "state" / "forgetlab" / "forgetlab.log"


def export(screen, path, buttons_from_the_end):
    screen.wait_for_window(MAIN_WINDOW)
    screen.press("alt+f", "e", "Return")
    screen.wait_for_window("^Export: ")
    screen.press(*["shift+Tab"] * buttons_from_the_end, "space")
    screen.name_file("^Export$", path)
    wait_for(path, path.exists)


def test_a_run_is_watched_exported_saved_and_reopened(user, screen):
    saved = user.home / "my run.forgetlab"
    with user.start(**screen.variables) as program:
        screen.wait_for_window(MAIN_WINDOW)
        screen.press("space")
        screen.wait_for_moving_curves()
        screen.press("space")
        screen.picture().save(screen.album / "watching.png")
        for place, name in enumerate(["a.csv", "a.pdf", "a.svg", "a.png"], 2):
            export(screen, user.home / name, place)
        screen.wait_for_window(MAIN_WINDOW)
        screen.press("ctrl+shift+s")
        screen.name_file("^Save result$", saved)
        wait_for(saved, saved.exists)
        mapped = {Path(one.path) for one in psutil.Process(program.pid).memory_maps()}
        screen.wait_for_window(MAIN_WINDOW)
        screen.press("ctrl+q")
        assert program.wait(60) == 0

    outside = {one.name for one in mapped if not one.is_relative_to(user.bundle)}
    assert {name for name in outside if ".so" in name and not SYSTEM_LIBRARIES.match(name)} == set()
    with Image.open(user.home / "a.png") as picture:
        assert len(picture.getcolors(1 << 24)) > 100
    assert ElementTree.parse(user.home / "a.svg").findall(".//{*}text")
    assert subprocess.check_output(["pdftotext", user.home / "a.pdf", "-"]).strip()
    numbers = (user.home / "a.csv").read_text(encoding="utf-8")
    assert len(list(csv.reader(numbers.splitlines()))) > 10
    assert load_result(saved).watch

    with user.start(saved, program="forgetlab-window", **screen.variables):
        screen.wait_for_window(MAIN_WINDOW)
        wait_for("the saved curves", screen.curve_pixels)
        screen.picture().save(screen.album / "reopened.png")
        screen.press("alt+f", "e", "a")
        screen.wait_for_window("^Export animation$")
        (options,) = screen.windows("^Export animation$")
        screen.press("Return")
        wait_for("the options to close", lambda: options not in screen.windows("^Export"))
        screen.name_file("^Export animation$", user.home / "a.gif")
        wait_for("the animation", (user.home / "a.gif").exists)
    with Image.open(user.home / "a.gif") as film:
        assert film.n_frames > 1
    assert not log_of(user).exists()


def test_worker_processes_give_the_same_results(user):
    study = "run", "french-1991", "--only", "k2", "--no-figures", "--runs"
    with user.start(*study, "20000", "--workers", "2", "--out", "many") as program:

        def busy_workers():
            assert program.poll() is None, "The study ended before processes joined in."
            return sum(one.cpu_times().user > 4 for one in psutil.Process(program.pid).children())

        wait_for("two worker processes", lambda: busy_workers() == 2)
        program.send_signal(signal.SIGINT)
        assert program.wait(60) == 130
    rows = (user.home / "many" / "runs.csv").read_text(encoding="utf-8").splitlines()
    runs = 1 + max(int(row["run"]) for row in csv.DictReader(rows))
    succeed(user, *study, str(runs), "--workers", "1", "--out", "one")
    alone = (user.home / "one" / "runs.csv").read_text(encoding="utf-8").splitlines()
    assert set(rows) <= set(alone)


def test_the_report_opens_in_a_browser_with_the_users_own_libraries(user, screen):
    browser = user.home / "bin" / "xdg-open"
    browser.parent.mkdir()
    browser.write_text(
        '#!/bin/sh\necho "$1 [$LD_LIBRARY_PATH] [$QT_PLUGIN_PATH]" >"$HOME/opened"\n'
    )
    browser.chmod(0o755)
    opened = user.home / "opened"
    with user.start(LD_LIBRARY_PATH="/their/own", **screen.variables):
        screen.wait_for_window(MAIN_WINDOW)
        screen.press("alt+r", "Up", "Up", "Return")
        screen.name_file("^Choose a folder", user.home)
        line = wait_for("the browser", lambda: opened.exists() and opened.read_text(), 900)
    address, *variables = line.split()
    assert variables == ["[/their/own]", "[]"]
    assert "<img" in Path(address.removeprefix("file://")).read_text(encoding="utf-8")


def test_the_command_line(user):
    assert __version__ in succeed(user, "--version")
    assert [line.split()[0] for line in succeed(user, "presets").splitlines()] == list(presets())
    succeed(user, "run", "french-1991", "--runs", "4", "--out", "results")
    assert {".png", ".svg", ".pdf"} <= {one.suffix for one in (user.home / "results").rglob("*")}
    for arguments, advice in [
        ((*SMALL_STUDY, "--out", "x", "--scheduler=tcp://127.0.0.1:1"), "standalone program"),
        (("open", "french-1991"), "DISPLAY is not set"),
    ]:
        refused = user.run(*arguments)
        assert (refused.returncode, advice in refused.stderr) == (2, True)


def test_workbooks_and_old_encodings_are_read(user):
    rows = [["name", "in_1", "out_1"], ["café crème", 0, 1], ["déjà été", 1, 0]]
    text = "".join(",".join(map(str, row)) + "\n" for row in rows)
    (user.home / "a.csv").write_text(text, encoding="cp1252")
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    book.save(user.home / "a.xlsx")
    for name in "a.csv", "a.xlsx":
        assert "café crème" in succeed(user, "patterns", name)


def test_an_upgrade_in_place_loads_no_stale_kernel(user, rewrite):
    before = small_study(user)
    # A helper in another file than the kernels, which Numba's own check would miss.
    rewrite("kernels/mixing.py", "np.uint64(31)", "np.uint64(29)")
    after = small_study(user)
    assert after != before
    unwritable = str(user.bundle / "missing")
    assert small_study(user, HOME=unwritable, XDG_CACHE_HOME=unwritable) == after


def test_a_second_start_compiles_nothing(user):
    small_study(user)
    report = succeed(user, *SMALL_STUDY, "--out", "again", NUMBA_DEBUG_CACHE="1")
    assert ("data loaded" in report, "data saved" in report) == (True, False)


@pytest.mark.parametrize(
    ("old", "new", "exit_code"),
    [
        ("import math", "raise ValueError('planted')", 1),
        ("    items, units =", "    raise ValueError('planted')\n    items, units =", None),
    ],
    ids=["before the window", "in the window"],
)
def test_a_fault_is_logged_and_shown(user, screen, rewrite, old, new, exit_code):
    rewrite("measures/scoring_kernel.py", old, new)
    with user.start(**screen.variables) as program:
        screen.wait_for_window("^Forgetlab$")
        assert "planted" in log_of(user).read_text(encoding="utf-8")
        screen.picture().save(screen.album / f"fault-{exit_code}.png")
        screen.press("Escape")
        if exit_code:
            assert program.wait(60) == exit_code
        else:
            screen.wait_for_window(MAIN_WINDOW)


def test_the_menu_entry_starts_it_and_a_bad_file_is_explained(user, screen):
    succeed(user, program="add-to-menu.sh", PATH=os.defpath)
    entry = user.home / ".local" / "share" / "applications" / "forgetlab.desktop"
    subprocess.run([shutil.which("desktop-file-validate"), entry], check=True)
    command = re.search(r'^Exec="(.*)" %f$', entry.read_text(encoding="utf-8"), re.MULTILINE)
    with user.start("absent.toml", program=command[1], **screen.variables) as program:
        screen.wait_for_window("^Forgetlab$")
        screen.press("Escape")
        assert program.wait(60) == 2


def test_the_desktop_opens_experiments_results_and_labs(user, screen):
    succeed(user, program="add-to-menu.sh", PATH=os.defpath)
    experiment = RELEARNING.changed({"name": "Kept"})
    save_experiment(experiment, user.home / "my own.toml")
    save_result(SavedResult(experiment), user.home / "a.forgetlab")
    with zipfile.ZipFile(user.home / "a.forgetlab-lab", "w") as lab:
        lab.writestr(LAB_TEXT, "# A lab\n\nRead this.\n")
    for name, title in ("my own.toml", "my own"), ("a.forgetlab", "Kept"), ("a.forgetlab-lab", "."):
        with user.start("open", name, program=shutil.which("gio"), **screen.variables):
            screen.wait_for_window(f"^{title}.*{MAIN_WINDOW}")
            if name.endswith("-lab"):
                wait_for("the lab", lambda: list(user.home.glob(f".local/**/labs/*/{LAB_TEXT}")))
            screen.press("ctrl+q")
            wait_for("it to close", lambda: not screen.windows(MAIN_WINDOW))
    assert not log_of(user).exists()


def test_it_fits_and_holds_every_resource(user):
    (user.home / "points.csv").write_text("x,y\n1,0.2\n3,0.4\n", encoding="utf-8")
    fit = "fit", "french-1991", "--only", "k0", "--runs", "1", "--data", "points.csv"
    succeed(user, *fit, "--free", "model.learning_rate=0.1:0.5", "--out", "fit")
    assert list((user.home / "fit").glob("*.toml"))
    for file in FOLDER.rglob("*.*"):
        if file.suffix not in (".py", ".pyc"):
            assert (user.bundle / "_internal" / file.relative_to(FOLDER.parent)).exists()


def test_a_missing_library_is_named(user, screen):
    with installed(BUNDLE) as user.bundle:
        library = user.bundle / "_internal" / "PySide6" / "Qt" / "lib" / "libQt6XcbQpa.so.6"
        library.parent.chmod(0o755)
        library.unlink()
        refused = user.run(**screen.variables)
    assert (refused.returncode, f"system library {library.name}" in refused.stderr) == (2, True)


def test_the_notices_cover_what_is_bundled(bundle):
    notices = (bundle / "THIRD-PARTY-NOTICES.txt").read_text(encoding="utf-8")
    contents = notices.partition("=====")[0]
    for name in "Python", "Qt", "numba", "llvmlite", "numpy", "matplotlib", "DEJAVU", "Material":
        assert name in contents
    for library in (bundle / "_internal").glob("lib*.so*"):
        assert library.is_symlink() or library.name.split(".")[0] in f"{contents} libpython3"
    assert "GNU LESSER GENERAL PUBLIC LICENSE" in notices
    assert "Alpaydin" in notices
    assert all(name in notices for name in ("HarfBuzz", "PCRE2", "Unicode, Inc.", "SciPy"))
    assert not re.search("dask|pandas|pytest|readline|not found", contents, re.IGNORECASE)
