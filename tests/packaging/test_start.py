"""The set-up script's decisions, with pip and apt replaced by recorders. CI runs the real ones."""

import ast
import importlib.util
import io
import os
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).parents[2]
posix_only = pytest.mark.skipif(sys.platform == "win32", reason="uses POSIX users and programs")


def load_script(root):
    spec = importlib.util.spec_from_file_location("start", root / "packaging" / "start.py")
    script = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(script)
    return script


class Machine:
    """A copy of the script, and what it did."""

    def __init__(self, root):
        self.script = script = load_script(root)
        self.commands, self.created, self.outcome = [], 0, lambda: True
        script.PYTHON = sys.executable
        script.create_environment = self._create
        script.succeeds = lambda command: self.commands.append(command) or self.outcome()
        script.hand_over = self._hand_over
        script.has_apt = lambda: True
        script.missing_qt_packages = list

    def _create(self, folder):
        self.created += 1
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)

    def _hand_over(self, command):
        self.launched = [Path(command[0]).name, *command[1:]]
        return 0

    def start(self, *arguments):
        self.commands, self.created, self.launched = [], 0, None
        return self.script.main(list(arguments))


@pytest.fixture
def root(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    root = tmp_path / "my checkout"
    shutil.copytree(ROOT / "packaging", root / "packaging")
    shutil.copy(ROOT / "pyproject.toml", root)
    (root / ".venv").mkdir()
    return root


@pytest.fixture
def machine(root):
    machine = Machine(root)
    assert machine.start() == 0
    return machine


def test_dask_is_installed_when_first_needed(machine):
    machine.start("run", "a.toml", "--scheduler=tcp://127.0.0.1:1")
    assert (machine.commands[0][-1], machine.launched[0]) == (".[dask]", "forgetlab")
    machine.start("test")
    machine.start("dask", "worker")
    assert (machine.commands, machine.launched) == ([], ["dask", "worker"])


def test_the_bundle_is_built_afresh_from_the_pins_and_without_test_tools(machine):
    assert (machine.start("bundle"), machine.created) == (0, 1)
    install, build = machine.commands[-2:]
    assert (install[-1], Path(build[-1]).name) == (".[bundle]", "build.py")
    assert str(machine.script.CONSTRAINTS) in install
    assert Path(install[0]).is_relative_to(machine.script.BUNDLE_VENV)


def test_no_bundle_is_built_without_qts_libraries(machine, capsys):
    machine.script.missing_qt_packages = lambda: ["libegl1"]
    machine.script.may_use_sudo = lambda: False
    assert (machine.start("bundle"), machine.created) == (2, 0)
    assert "libegl1" in capsys.readouterr().err


def test_a_second_start_installs_nothing(machine):
    assert {str(machine.script.CONSTRAINTS), "--only-binary=:all:"} <= set(machine.commands[0])
    machine.start("run", "a file.toml")
    assert (machine.commands, machine.launched) == ([], ["forgetlab", "run", "a file.toml"])


def test_test_tools_are_added_once_and_serve_the_app_too(machine):
    machine.start("test", "-k", "x")
    assert (machine.commands[0][-1], machine.launched) == (".[test]", ["pytest", "-k", "x"])
    for arguments in (["test"], []):
        machine.start(*arguments)
        assert machine.commands == []


@pytest.mark.parametrize("file", ["pyproject.toml", "packaging/constraints.txt"])
def test_changed_requirements_are_installed_in_place(machine, root, file):
    (root / file).write_text("# changed")
    machine.start()
    install, compiling = machine.commands
    assert (install[-1], machine.created) == (".", 0) and "forgetlab.run" in compiling[-1]


def test_a_moved_checkout_is_set_up_afresh(machine, root):
    moved = Machine(root.rename(root.with_name("moved")))
    moved.start()
    assert (moved.commands[0][-1], moved.created) == (".", 1)


def test_an_environment_that_lost_its_python_is_made_again(machine, root):
    machine.script.PYTHON = str(root / "gone")
    machine.start()
    assert machine.created == 1


def test_an_interrupted_set_up_is_done_again(machine):
    def interrupt():
        raise KeyboardInterrupt

    machine.outcome = interrupt
    assert machine.start("test") == 130
    machine.outcome = lambda: True
    assert (machine.start(), machine.created) == (0, 1)


@pytest.mark.parametrize(
    ("found", "cause"), [([], "network"), (["mdurl"], "(wheel)"), (["mdurl", ".[test]"], "disk")]
)
def test_failing_to_fetch_test_tools_is_explained_and_harmless(machine, capsys, found, cause):
    machine.outcome = lambda: False
    machine.script.would_install = lambda *arguments: arguments[-1] in found
    assert (machine.start("test"), machine.launched) == (2, None)
    assert cause in capsys.readouterr().err
    assert (machine.start(), machine.commands) == (0, [])


def test_two_set_ups_do_not_run_at_once(machine, capsys):
    with machine.script.setup_lock():
        assert (machine.start("test"), machine.commands) == (2, [])
    assert "another terminal" in capsys.readouterr().err


@pytest.mark.parametrize("arguments", [["run", "x"], ["presets"], ["--help"], ["open", "--help"]])
def test_commands_without_a_window_do_not_wait_for_qt(machine, arguments):
    machine.script.missing_qt_packages = lambda: ["libegl1"]
    machine.start(*arguments)
    assert machine.commands == []


@posix_only
@pytest.mark.parametrize(
    ("user", "terminal", "answer", "installer"),
    [
        (0, False, "", "env"),
        (1000, True, "y\n", "sudo"),
        (1000, True, "n\n", None),
        (1000, True, "", None),
        (1000, False, "y\n", None),
    ],
)
def test_sudo_is_used_only_with_consent(
    machine, monkeypatch, capsys, user, terminal, answer, installer
):
    keyboard = io.StringIO(answer)
    keyboard.isatty = lambda: terminal
    monkeypatch.setattr(sys, "stdin", keyboard)
    monkeypatch.setattr(os, "geteuid", lambda: user)
    monkeypatch.setattr(shutil, "which", lambda name: name)
    machine.script.missing_qt_packages = lambda: ["libegl1"]
    machine.start("open", "french-1991")
    printed = capsys.readouterr()
    if installer:
        assert machine.commands[-1][0] == installer
        assert {"install", "libegl1"} <= set(machine.commands[-1])
    else:
        assert machine.commands == []
        assert "sudo apt-get install -y --no-install-recommends libegl1" in printed.err
    assert (printed.out, machine.launched) == ("", ["forgetlab", "open", "french-1991"])


def test_missing_libraries_and_fonts_are_named_by_package(root):
    script = load_script(root)
    script.QT_LIBRARIES, script.FONTS = {"libabsent.so.1": "libabsent1"}, root
    assert script.missing_qt_packages() == ["libabsent1", "fonts-dejavu-core"]
    (root / "any.ttf").touch()
    assert script.missing_qt_packages() == ["libabsent1"]


@posix_only
def test_arguments_output_and_exit_code_pass_through(machine):
    programs = machine.script.PROGRAMS
    programs.mkdir()
    for name, body in {"python": "exit 0", "forgetlab": 'echo "$2"; exit 7'}.items():
        (programs / name).write_text(f"#!/bin/sh\n{body}\n")
        (programs / name).chmod(0o755)
    command = [sys.executable, machine.script.__file__, "run", "a b"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert (done.returncode, done.stdout, done.stderr) == (7, "a b\n", "")


def test_an_old_python_is_told_so(root, monkeypatch, capsys):
    source = (root / "packaging" / "start.py").read_text(encoding="utf-8")
    ast.parse(source, feature_version=(3, 7))
    with monkeypatch.context() as patch, pytest.raises(SystemExit, match="2"):
        patch.setattr(sys, "version_info", (3, 10, 0))
        load_script(root)
    assert "3.11 or later, and this is 3.10" in capsys.readouterr().err


@pytest.mark.parametrize("python", ["3.11", "3.15"])
@pytest.mark.parametrize(("system", "processor"), [("darwin", "x86_64"), ("win32", "AMD64")])
def test_every_requirement_has_one_pin_that_satisfies_it(python, system, processor):
    where = {"python_full_version": python, "sys_platform": system, "platform_machine": processor}
    lines = (ROOT / "packaging" / "constraints.txt").read_text(encoding="utf-8").splitlines()
    listed = [Requirement(line) for line in lines if not line.startswith("#")]
    applying = [pin for pin in listed if not pin.marker or pin.marker.evaluate(where)]
    pins = {pin.name: next(iter(pin.specifier)).version for pin in applying}
    assert len(pins) == len(applying)
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    for group in [project["dependencies"], *project["optional-dependencies"].values()]:
        for requirement in map(Requirement, group):
            assert pins[canonicalize_name(requirement.name)] in requirement.specifier
