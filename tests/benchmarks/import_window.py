"""The window's longest stalls while a 100 MB table is imported and edited.

Run from tests/ as: python -m benchmarks.import_window
"""

import tempfile
import time
from itertools import pairwise
from pathlib import Path

from PySide6.QtCore import QEventLoop, QTimer

from benchmarks.reading import write_table
from forgetlab.window.importing.grid import TableDialog
from forgetlab.window.main_window import MainWindow
from forgetlab.window.startup.application import create_application
from forgetlab_engine.storage.archive import open_target


def measure(what, act, is_done):
    """CPU time is given too, as other programs lengthen a stall on the clock."""
    loop, timer = QEventLoop(), QTimer(interval=10)
    ticks = [(time.perf_counter(), time.process_time())]

    def tick():
        ticks.append((time.perf_counter(), time.process_time()))
        if len(ticks) > 5 and is_done():
            loop.quit()

    timer.timeout.connect(tick)
    timer.start()
    QTimer.singleShot(0, act)
    loop.exec()
    timer.stop()
    clock, cpu = ([b - a for a, b in pairwise(times)] for times in zip(*ticks, strict=True))
    print(
        f"{what}: {sum(clock):.1f} s ({sum(cpu):.1f} s of CPU); longest stall "
        f"{1000 * max(clock):.0f} ms ({1000 * max(cpu):.0f} ms of CPU)",
        flush=True,
    )


def main():
    application = create_application()
    window = MainWindow(open_target("french-1991"), "french-1991")
    window.show()

    def dialog():
        return next((one for one in window.findChildren(TableDialog) if one.isVisible()), None)

    def is_checked():
        return dialog() and dialog().verdict.progress.isHidden()

    def command(name):
        measure(name, dialog().commands[name].trigger, is_checked)

    measure("Start", application.processEvents, lambda: window.player.is_idle)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "table.csv"
        write_table(path, 60_000)
        measure("Read and check", lambda: window.importer.take_files([path]), is_checked)
    measure("Select a column", lambda: dialog().preview.grid.selectColumn(2), is_checked)
    measure("Import", dialog().verdict.go.click, lambda: window.player.is_idle)
    measure("Open the editor", window.importer.edit_action.trigger, is_checked)
    model = dialog().model
    measure("Type in a cell", lambda: model.setData(model.index(5, 9), "0.5"), is_checked)
    command("Add row")
    measure("Select all", dialog().grid.selectAll, is_checked)
    window.shut_down()


if __name__ == "__main__":
    main()
