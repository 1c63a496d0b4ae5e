"""Frame rate, the longest wait of an event, timeline jumps and memory, in the real window.

xvfb-run -s "-screen 0 1440x900x24" python -m tests.benchmarks.window [--minutes 10]
"""

import argparse
import statistics
import tempfile
import time

import numpy as np
import psutil
from PySide6.QtCore import QEventLoop, QSettings, Qt, QTimer

from forgetlab.window.main_window import MainWindow
from forgetlab.window.startup.application import create_application
from forgetlab.window.watch.player import SPEEDS
from forgetlab.window.widgets.jobs import Job
from forgetlab_engine.storage.archive import open_target


def wait_until(is_done):
    """Runs the event loop. Returns the longest that a 2 ms timer had to wait."""
    loop, beats = QEventLoop(), [time.perf_counter()]

    def beat():
        beats.append(time.perf_counter())
        if is_done():
            loop.quit()

    timer = QTimer(interval=2, timerType=Qt.TimerType.PreciseTimer)
    timer.timeout.connect(beat)
    timer.start()
    loop.exec()
    timer.stop()
    return np.diff(beats).max()


def opened(preset):
    window = MainWindow(open_target(preset), preset)
    window.show()
    wait_until(lambda: window.player.is_idle and not window.findChildren(Job))
    return window


def play(window):
    """Frames a second within phases, leaving out the rests between them, and the longest wait."""
    frames = []
    window.player.framed.connect(lambda f: frames.append((time.perf_counter(), f.moment.segment)))
    window.player.replay()
    longest = wait_until(lambda: window.player.is_idle)
    times, segments = np.array(frames).T
    resting = np.diff(segments, prepend=0)[:-1] != 0
    return 1 / np.diff(times)[~resting].mean(), longest


def jumps(window):
    """From asking for a moment to having painted it."""
    length, seconds = window.player.frame.phases[-1].stop, []
    for share in np.random.default_rng(0).random(40):
        began = time.perf_counter()
        window.player.seek(share * length)
        wait_until(lambda: window.player.is_idle)
        window.repaint()
        seconds.append(time.perf_counter() - began)
    return statistics.median(seconds), max(seconds)


def memory_flat_out(window, minutes):
    """Resident megabytes after each fifth of the time, with a new seed for every run."""
    window.controls.speed.setValue(len(SPEEDS) - 1)
    began, sizes = time.perf_counter(), []
    for fifth in range(1, 6):
        while time.perf_counter() - began < fifth * 12 * minutes:
            window.controls.new_seed.trigger()
            wait_until(lambda: window.player.is_idle)
        sizes.append(round(psutil.Process().memory_info().rss / 1e6))
    return sizes


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=0, help="of the memory check")
    parser.add_argument("--views", nargs=3, help="in place of the usual ones")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        QSettings.setDefaultFormat(QSettings.Format.IniFormat)
        QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, folder)
        application = create_application()
        for preset in "french-1991", "gray-wiles-1996":
            window = opened(preset)
            window.watch.show_views(options.views or ())
            (rate, longest), (median, worst) = play(window), jumps(window)
            print(
                f"{preset}: {rate:.0f} frames/s, longest wait {1e3 * longest:.0f} ms, "
                f"jump {1e3 * median:.0f} ms (worst {1e3 * worst:.0f})"
            )
            if options.minutes and preset == "gray-wiles-1996":
                print("MB flat out:", memory_flat_out(window, options.minutes))
            window.shut_down()
            window.hide()
        application.quit()


if __name__ == "__main__":
    main()
