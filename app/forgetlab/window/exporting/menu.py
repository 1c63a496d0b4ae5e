"""The Export menu, which offers whatever the mode in view shows.

The dialog and the figure writer are imported on first use, as matplotlib takes half a second.
"""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import Signal
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QMenu, QWidget

from forgetlab.window.study.page import StudyPage
from forgetlab.window.study.study_list import StudyList
from forgetlab.window.watch.page import WatchPage
from forgetlab.window.watch.player import Player
from forgetlab.window.watch.worker import Command
from forgetlab.window.widgets import dialogs
from forgetlab.window.widgets.jobs import Job, Writing
from forgetlab.window.widgets.text import menu_text
from forgetlab.window.widgets.waiting import Waiting
from forgetlab_engine.charts.chart import Chart
from forgetlab_engine.experiment import Experiment
from forgetlab_engine.playback.playback import Paused
from forgetlab_engine.simulation import Simulation
from forgetlab_engine.storage.archive import SavedResult
from forgetlab_engine.storage.folder import write_folder, write_views
from forgetlab_engine.storage.weights import export_activations, export_weights
from forgetlab_engine.tables.methods import methods_paragraph
from forgetlab_engine.views.watcher import Watcher

if TYPE_CHECKING:
    from forgetlab.window.exporting.animation import Film


class ExportMenu(QMenu):
    noted = Signal(str)

    def __init__(
        self,
        window: QWidget,
        watch: WatchPage,
        study: StudyPage,
        player: Player,
        study_list: StudyList,
    ) -> None:
        super().__init__("&Export", window)
        self._window, self._player, self._study_list = window, player, study_list
        self._watch, self._results = watch, study.results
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
        style, current, frame = remembered_style(), self._study_list.current, self._player.frame
        if self._results.isVisible() and current:
            study, charts = (self._results.as_shown(current.study), self._results.charts())
            if target := self._ask_folder(study.experiment.name):
                self._write(
                    target,
                    lambda job: write_folder(
                        study, target, style=style, more_charts=charts, should_stop=job.should_stop
                    ),
                )
        elif frame and (folder := self._ask_folder(frame.experiment.name)):

            def write(views: tuple[Experiment, Paused, list[Chart]]) -> None:
                result, charts = SavedResult(views[0], None, views[1]), views[2]
                self._write(
                    folder, lambda job: write_views(result, charts, folder, style, job.should_stop)
                )

            self._ask_worker(folder, Command(Watcher.every_view), write)

    def export_animation(self) -> None:
        from forgetlab.window.exporting.film_dialog import FilmDialog

        self._player.pause()
        dialog = FilmDialog(self._window, self._watch.views)
        dialog.accepted.connect(lambda: self._film(dialog.views, dialog.form.settings))
        dialog.open()

    def _film(self, views: list[str], settings: "Film") -> None:
        from forgetlab.window.exporting.animation import Filming

        path = dialogs.ask_file_to_save(
            self._window, "Export animation", "run", {".gif": "Animated GIF"}
        )
        if path and (frame := self._player.frame):
            experiment = frame.experiment.changed({"watch.run": frame.run})
            filming = Filming(self._window, experiment, path, views, settings, frame.selected)
            filming.failed.connect(self._fail)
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
                Command(Watcher.export, export, path),
                lambda _: self.noted.emit(f"Exported {path}"),
            )

    def copy_methods(self) -> None:
        if current := self._study_list.current:
            QGuiApplication.clipboard().setText(
                methods_paragraph(self._results.as_shown(current.study))
            )
            self.noted.emit("Copied the methods paragraph")

    def _list(self) -> None:
        self.clear()
        is_study, current = self._results.isVisible(), self._study_list.current
        for chart in (self._results if is_study else self._watch).charts():
            self.addAction(f"{menu_text(chart.title)}…", partial(self.export, chart))
        self.addSeparator()
        ready = bool(current and current.study.finished if is_study else self._player.frame)
        self.addAction("Export &everything…", self.export_everything).setEnabled(ready)
        if not is_study:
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
