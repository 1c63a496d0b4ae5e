"""Memory and responsiveness of the window in a 10,000-run study. Needs Linux and a display."""

import multiprocessing
import os
import re
import time
from itertools import pairwise
from pathlib import Path


def resident_bytes():
    """Of this process and its workers. Shared libraries count once for each."""
    numbers = [os.getpid(), *(child.pid for child in multiprocessing.active_children())]
    statuses = "".join(Path(f"/proc/{number}/status").read_text() for number in numbers)
    return 1024 * sum(map(int, re.findall(r"VmHWM:\s+(\d+)", statuses)))


def main():
    from PySide6.QtCore import QTimer

    from forgetlab.window.main_window import MainWindow
    from forgetlab.window.startup.application import create_application
    from forgetlab_engine.storage.archive import open_target

    application, saved = create_application(), open_target("french-1991")
    experiment = saved.experiment.changed({"runs": 1250})
    window = MainWindow(saved._replace(experiment=experiment), "french-1991")
    window.show()
    window.modes.study_action.trigger()
    ticks, sizes = [], []

    def tick():
        ticks.append(time.perf_counter())
        if len(ticks) % 25 == 1:
            sizes.append(resident_bytes())
        if not window.study_list.running and not (
            window.study.results._is_stale or window.study.results._is_building
        ):
            application.exit()

    timer = QTimer(interval=10)
    timer.timeout.connect(tick)
    QTimer.singleShot(2000, lambda: (window.study_controls.run.trigger(), timer.start()))
    application.exec()
    window.shut_down()
    gaps = sorted(after - before for before, after in pairwise(ticks))
    print(f"{window.study_list.current.study.finished:,} runs in {ticks[-1] - ticks[0]:.0f} s")
    print(f"Peak memory: {max(sizes) / 1e6:.0f} MB")
    print(f"Longest stall: {1000 * gaps[-1]:.0f} ms")
    print(f"99% of stalls: under {1000 * gaps[-len(gaps) // 100]:.0f} ms")


if __name__ == "__main__":
    main()
