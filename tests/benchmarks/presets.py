"""Every preset through the API and Watch, and both papers through the command line.

Each is timed at one size and at ten times that, so the last column should stay near or below 10.

xvfb-run python -m tests.benchmarks.presets [PRESET ...]
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

from PySide6.QtCore import QSettings
from tests.benchmarks.window import wait_until

import forgetlab
from forgetlab.window.main_window import MainWindow
from forgetlab.window.startup.application import create_application
from forgetlab.window.watch.player import SPEEDS
from forgetlab.window.widgets.jobs import Job
from forgetlab_engine.storage.archive import open_target


def seconds(work, *arguments, **options):
    began = time.perf_counter()
    work(*arguments, **options)
    return time.perf_counter() - began


def report(name, small, large, before=""):
    print(f"{name:32}{before:24}{small:7.2f} s {large:7.2f} s {large / small:6.1f}x", flush=True)


def watch(window, preset):
    """Seconds until it is ready, seconds to play it flat out, and the longest wait of an event."""
    began = time.perf_counter()
    window.files.show(open_target(preset), preset)
    waits = [wait_until(lambda: window.player.is_idle)]
    ready = time.perf_counter()
    window.player.play()
    waits.append(wait_until(lambda: window.player.is_idle))
    assert window.player.frame.finished
    played = time.perf_counter() - ready
    for job in window.findChildren(Job):
        job.abandon()
    wait_until(lambda: window.player.is_idle and not window.findChildren(Job))
    return f"{ready - began:5.1f} s {played:5.1f} s {1e3 * max(waits):4.0f} ms"


def through_api(preset):
    """One run and ten runs of the conditions that Watch shows."""
    whole = forgetlab.load(preset, {"sweep": {}})
    experiment = whole.only(variant.condition for variant in whole.watched())
    runs = 1 if preset == "sdm-full-size" else 10
    forgetlab.run(experiment, runs=1, workers=1)
    return [seconds(forgetlab.run, experiment, runs=n, workers=1) for n in (1, runs)]


def files(preset, folder):
    """At the paper's number of runs, and ten times that."""
    times = {}
    for factor in 1, 10:
        runs, out = factor * forgetlab.load(preset).runs, folder / f"{preset}-{factor}"
        command = [
            sys.executable,
            "-m",
            "forgetlab",
            "run",
            preset,
            f"--runs={runs}",
            f"--out={out}",
        ]
        steps = {"forgetlab run": seconds(subprocess.run, command, check=True, capture_output=True)}
        steps["open"] = seconds(forgetlab.open_results, out / "result.forgetlab")
        results = forgetlab.open_results(out / "result.forgetlab")
        steps["save"] = seconds(results.save, out / "again.forgetlab")
        steps["tables"] = seconds(results.write, out / "tables", figures=False)
        steps["one figure"] = seconds(results.figure, "overlap", out / "one.png")
        for step, taken in steps.items():
            times.setdefault(step, []).append(taken)
    for step, pair in times.items():
        report(preset, *pair, step)


def main():
    with tempfile.TemporaryDirectory() as folder:
        QSettings.setDefaultFormat(QSettings.Format.IniFormat)
        QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, folder)
        application = create_application()
        window = MainWindow(open_target("french-1991"), "french-1991")
        window.show()
        window.controls.speed.setValue(len(SPEEDS) - 1)
        print(f"{'':32}{'ready, flat out, wait':24}  1 run    10 runs")
        for preset in sys.argv[1:] or forgetlab.presets():
            shown = watch(window, preset)
            report(preset, *through_api(preset), shown)
        window.shut_down()
        application.quit()
        for preset in () if sys.argv[1:] else ("french-1991", "gray-wiles-1996"):
            files(preset, Path(folder))


if __name__ == "__main__":
    main()
