"""What Windows and macOS do to a program, staged so that it can be tried on any system."""

import errno
import os
import subprocess
import sys
from pathlib import Path

import pytest

from forgetlab_engine import disk
from forgetlab_engine.errors import ForgetlabError

FROM_THE_FINDER = """
import sys
from PySide6.QtGui import QFileOpenEvent
from forgetlab.window import launch, main_window
from forgetlab.window.startup.application import Application

def open_file(application):
    (window,) = [w for w in application.topLevelWidgets() if isinstance(w, main_window.MainWindow)]
    window.files.opened.connect(lambda _: (print(window.windowTitle()), window.close()))
    application.postEvent(application, QFileOpenEvent(sys.argv[1]))
    return super(Application, application).exec()

Application.exec = open_file
launch.open_window("french-1991")
"""


def test_output_redirected_in_a_windows_code_page_comes_out_whole(tmp_path):
    (tmp_path / "a.csv").write_text("name,in_1,out_1\nαβ,0,1\nb,1,0\n", encoding="utf-8")
    command = [sys.executable, "-c", "from forgetlab.cli import main; main()", "patterns", "a.csv"]
    environment = os.environ | {"PYTHONIOENCODING": "cp1252"}
    assert "αβ" in subprocess.check_output(command, cwd=tmp_path, env=environment).decode()


def test_a_file_that_is_open_elsewhere_is_not_called_a_forbidden_place(tmp_path, monkeypatch):
    def refuse(*_):
        raise PermissionError(errno.EACCES, "Access is denied")

    monkeypatch.setattr(Path, "replace", refuse)
    with pytest.raises(ForgetlabError, match="such as Excel"), disk.replacing(tmp_path / "a.csv"):
        pass
    assert not list(tmp_path.iterdir())


def test_a_file_from_the_finder_opens(tmp_path):
    (tmp_path / "mine.toml").write_text('name = "Mine"\n', encoding="utf-8")
    folders = dict.fromkeys(("XDG_CONFIG_HOME", "XDG_STATE_HOME"), str(tmp_path))
    environment = os.environ | folders | {"QT_QPA_PLATFORM": "offscreen"}
    command = [sys.executable, "-c", FROM_THE_FINDER, tmp_path / "mine.toml"]
    assert b"mine.toml" in subprocess.check_output(command, env=environment, timeout=120)
