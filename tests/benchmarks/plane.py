"""Frame rate, the longest wait of an event and processor time on the plane, playing and dragging.

OPENBLAS_NUM_THREADS=1 xvfb-run -s "-screen 0 1440x900x24" python -m tests.benchmarks.plane

The variable is the one that the program sets for itself.
"""

import tempfile
import time

import numpy as np
from PySide6.QtCore import QPointF, QSettings, Qt, QTimer
from PySide6.QtTest import QTest
from tests.benchmarks.window import opened, play, wait_until

from forgetlab.window.startup.application import create_application

SECONDS = 5


def drag(window):
    """Takes the first point round a circle, with 125 moves a second as from a mouse."""
    canvas, point = window.watch.panes[0].canvas, window.document.experiment.patterns.points[0]
    began, frames = time.perf_counter(), []

    def place():
        angle = 3 * (time.perf_counter() - began)
        at = QPointF(point.x + 0.4 - 0.4 * np.cos(angle), point.y + 0.4 * np.sin(angle))
        return canvas.mapFromScene(canvas._panels[0].area.mapViewToScene(at))

    window.player.framed.connect(lambda _: frames.append(time.perf_counter()))
    QTest.mousePress(canvas.viewport(), Qt.MouseButton.LeftButton, pos=place())
    timer = QTimer(interval=8, timerType=Qt.TimerType.PreciseTimer)
    timer.timeout.connect(lambda: QTest.mouseMove(canvas.viewport(), place()))
    timer.start()
    longest = wait_until(lambda: time.perf_counter() > began + SECONDS)
    timer.stop()
    rate = len(frames) / SECONDS
    QTimer.singleShot(
        0, lambda: QTest.mouseRelease(canvas.viewport(), Qt.MouseButton.LeftButton, pos=place())
    )
    return rate, max(longest, wait_until(lambda: window.player.is_idle))


def report(what, window, activity):
    frames, began = [], time.process_time()
    window.player.framed.connect(lambda _: frames.append(1))
    rate, longest = activity(window)
    each = (time.process_time() - began) / len(frames)
    print(
        f"{what}: {rate:.0f} frames/s, longest wait {1e3 * longest:.0f} ms, "
        f"{1e3 * each:.0f} ms of processor time a frame"
    )


def main():
    with tempfile.TemporaryDirectory() as folder:
        QSettings.setDefaultFormat(QSettings.Format.IniFormat)
        QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, folder)
        application = create_application()
        window = opened("plane")
        names = window.document.experiment.condition_names
        for shown in names[:2], names:
            window.edit(window.document.experiment.changed({"watch.conditions": shown}), "Show")
            wait_until(lambda: window.player.is_idle and window.player.frame.has_spread)
            report(f"{len(shown)} models, playing", window, play)
            report(f"{len(shown)} models, dragging", window, drag)
        window.shut_down()
        application.quit()


if __name__ == "__main__":
    main()
