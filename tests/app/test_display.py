import ctypes
import os
import shutil
import socket
import subprocess
import sys

import pytest

from forgetlab.window.startup.display import require_display
from forgetlab_engine.errors import ForgetlabError

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux can lack a display")

FIRST_X11_PORT = 6000
OPEN_QT = """
from forgetlab.window.startup.display import require_display
require_display()
from PySide6.QtWidgets import QApplication
print(QApplication([]).platformName())
"""


@pytest.fixture(autouse=True)
def no_desktop(monkeypatch, tmp_path):
    for name in [
        "DISPLAY",
        "WAYLAND_DISPLAY",
        "WAYLAND_SOCKET",
        "XDG_SESSION_TYPE",
        "QT_QPA_PLATFORM",
    ]:
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("XDG_RUNTIME_DIR", str(tmp_path))


@pytest.fixture
def x_server(monkeypatch):
    if not shutil.which("Xvfb"):
        pytest.skip("Xvfb is not installed")
    command = ["Xvfb", "-displayfd", "1", "-nolisten", "tcp"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        monkeypatch.setenv("DISPLAY", f":{server.stdout.readline().strip()}")
        yield
        server.terminate()


def refusal():
    with pytest.raises(ForgetlabError, match="forgetlab run") as raised:
        require_display()
    return str(raised.value)


def test_no_display():
    assert "DISPLAY is not set" in refusal()


def test_a_dead_x_display(monkeypatch):
    with socket.socket() as not_listening:
        not_listening.bind(("127.0.0.1", 0))
        name = f"127.0.0.1:{not_listening.getsockname()[1] - FIRST_X11_PORT}"
        monkeypatch.setenv("DISPLAY", name)
        assert f"'{name}', which DISPLAY names, is not running" in refusal()


def test_a_wayland_socket_counts_only_while_it_listens(monkeypatch, tmp_path):
    monkeypatch.setenv("WAYLAND_DISPLAY", "w")
    monkeypatch.setattr(ctypes, "CDLL", lambda path: None)
    with socket.socket(socket.AF_UNIX) as compositor:
        compositor.bind(str(tmp_path / "w"))
        compositor.listen()
        require_display()
    assert "Wayland display 'w' is not running" in refusal()


@pytest.mark.parametrize("platform", ["offscreen", "xcb;offscreen", "Offscreen:configfile=a"])
def test_offscreen_needs_no_display(monkeypatch, platform):
    monkeypatch.setenv("QT_QPA_PLATFORM", platform)
    assert require_display() is None


def test_a_misspelt_platform(monkeypatch):
    monkeypatch.setenv("QT_QPA_PLATFORM", "ofscreen")
    assert "no platform named 'ofscreen'" in refusal()


def test_the_missing_library_is_named(monkeypatch):
    monkeypatch.setenv("QT_QPA_PLATFORM", "offscreen")
    load = ctypes.CDLL
    monkeypatch.setattr(ctypes, "CDLL", lambda path: load("libabsent.so.4"))
    assert "system library libabsent.so.4" in refusal()


@pytest.mark.parametrize("wayland", [{}, {"WAYLAND_DISPLAY": "dead"}])
def test_qt_opens_on_a_live_x_display(x_server, wayland):
    done = subprocess.run(
        [sys.executable, "-c", OPEN_QT], env=os.environ | wayland, capture_output=True, text=True
    )
    assert (done.returncode, done.stdout) == (0, "xcb\n"), done.stderr
