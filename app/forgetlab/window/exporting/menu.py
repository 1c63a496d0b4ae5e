"""The Export menu, which offers whatever the mode in view shows.

The dialog and the figure writer are imported on first use, as matplotlib takes half a second.
"""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QMenu, QWidget

from forgetlab.window.shell.modes import Modes
from forgetlab.window.study.study_list import Shelf
from forgetlab.window.watch.player import Player
from forgetlab.window.watch.worker import Command
from forgetlab.window.widgets import dialogs
from forgetlab.window.widgets.jobs import Job, Writing
from forgetlab.window.widgets.text import menu_text
from forgetlab.window.widgets.waiting import Waiting
from forgetlab_engine.charts.chart import Chart
from forgetlab_engine.simulation import Simulation
from forgetlab_engine.storage.archive import SavedResult
from forgetlab_engine.storage.folder import write_folder, write_views
from forgetlab_engine.storage.weights import export_activations, export_weights
from forgetlab_engine.tables.methods import methods_paragraph
from forgetlab_engine.views import VIEWS
from forgetlab_engine.views.watcher import Watcher


class ExportMenu(QMenu):
    noted = Signal(str)

    def __init__(self, window: QWidget, modes: Modes, player: Player, shelf: Shelf) -> None:
        super().__init__("&Export", window)
        self._window, self._modes, self._player, self._shelf = window, modes, player, shelf
        self.aboutToShow.connect(self._list)

    def export(self, chart: Chart) -> None:
        from forgetlab.window.exporting.dialog import ExportDialog

        self._player.pause()
        dialog = ExportDialog(self._window, chart)
        dialog.exported.connect(self.noted)
        dialog.open()

    def export_everything(self) -> None:
        from forgetlab.window.exporting.dialog import remembered_style

        self._player.pause()
        style, current, frame = remembered_style(), self._shelf.current, self._player.frame
        if self._modes.is_study and current:
            study, charts = (
                self._modes.study.results.as_shown(current.study),
                self._modes.study.results.charts(),
            )
            if target := self._ask_folder(study.experiment.name):
                self._write(
                    target,
                    lambda job: write_folder(
                        study, target, style=style, more_charts=charts, should_stop=job.should_stop
                    ),
                )
        elif frame and (folder := self._ask_folder(frame.experiment.name)):
            self._ask_worker(
                folder,
                _every_view,
                lambda views: self._write(
                    folder,
                    lambda job: write_views(views[0], views[1], folder, style, job.should_stop),
                ),
            )

    def export_animation(self) -> None:
        from forgetlab.window.exporting.animation import Filming

        self._player.pause()
        path = dialogs.ask_file_to_save(
            self._window, "Export animation", "run", {".gif": "Animated GIF"}
        )
        if path and self._player.frame:
            filming = Filming(self._window, self._modes.watch, self._player.frame, path)
            filming.exported.connect(self.noted)
            filming.show()

    def export_arrays(
        self, what: str, export: Callable[[dict[str, Simulation], Path], None]
    ) -> None:
        """Of every watched condition, at the moment shown."""
        self._player.pause()
        kinds = {".csv": "CSV table", ".npz": "NumPy arrays"}
        path = dialogs.ask_file_to_save(
            self._window, f"Export the {what}", dialogs.file_stem(what), kinds
        )

        if path:
            self._ask_worker(
                path,
                lambda watcher: export(
                    {one.condition: one.run for one in watcher.playback.lanes}, path
                ),
                lambda _: self.noted.emit(f"Exported {path}"),
            )

    def copy_methods(self) -> None:
        if current := self._shelf.current:
            QGuiApplication.clipboard().setText(
                methods_paragraph(self._modes.study.results.as_shown(current.study))
            )
            self.noted.emit("Copied the methods paragraph")

    def _list(self) -> None:
        self.clear()
        modes, current = self._modes, self._shelf.current
        for chart in (modes.study.results if modes.is_study else modes.watch).charts():
            self.addAction(f"{menu_text(chart.title)}…", partial(self.export, chart))
        self.addSeparator()
        ready = bool(current and current.study.finished if modes.is_study else self._player.frame)
        self.addAction("Export &everything…", self.export_everything).setEnabled(ready)
        if not modes.is_study:
            self.addAction("The run as an &animation…", self.export_animation).setEnabled(ready)
            for what, export in (
                ("weights", export_weights),
                ("hidden activations", export_activations),
            ):
                self.addAction(
                    f"The &{what}…", partial(self.export_arrays, what, export)
                ).setEnabled(ready)
        else:
            self.addAction("Copy the &methods paragraph", self.copy_methods).setEnabled(ready)

    def _fail(self, error: Exception) -> None:
        dialogs.show_error(self._window, error)

    def _ask_folder(self, name: str) -> Path | None:
        return dialogs.ask_new_folder(self._window, "Export everything to a folder", name)

    def _ask_worker(self, path: Path, command: Command, then: Callable[[Any], None]) -> None:
        writing = Writing(self, path)
        self._player.do(command, writing.ending(then), writing.ending(self._fail))

    def _write(self, folder: Path, work: Callable[[Job], None]) -> None:
        waiting = Waiting(
            self._window,
            "Writing tables and figures…",
            work,
            lambda _: self.noted.emit(f"Exported everything to {folder}"),
        )
        Writing(waiting, folder)


def _every_view(watcher: Watcher) -> tuple[SavedResult, list[Chart]]:
    drawn = watcher.frame(VIEWS, watcher.scene.selected).charts.values()
    result = SavedResult(watcher.playback.experiment, None, watcher.playback.to_plain())
    return result, list({chart.name: chart for chart in drawn if chart.panels}.values())
