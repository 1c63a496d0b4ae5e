"""People's data in the window: putting them on a curve, and fitting to them."""

from pathlib import Path
from typing import Any

from PySide6.QtCore import QObject

from forgetlab.window.shell.parts import Parts
from forgetlab.window.study.data_dialog import DataDialog
from forgetlab.window.study.fit_dialog import FitDialog
from forgetlab.window.widgets import dialogs
from forgetlab.window.widgets.actions import Action
from forgetlab_engine.errors import ForgetlabError
from forgetlab_engine.experiment import Experiment
from forgetlab_engine.fitting.data import DATA_FIGURE
from forgetlab_engine.measures.scoring import CURVE_LABELS
from forgetlab_engine.results.study_views import FIGURE


class DataTools(QObject):
    def __init__(self, window: Parts) -> None:
        super().__init__(window)
        self._window = window
        self.add = Action(self, "Add &data to compare with…", self._ask)
        self.fit = Action(self, "F&it to the data…", self._fit)
        window.importer.points_dropped.connect(self.take)

    def take(self, path: Path) -> None:
        window = self._window
        window.files.leaving.emit()
        shown = window.study.results.shown
        views = [shown.choice.view] if window.modes.is_study and shown else window.watch.views
        quantity = next((view for view in views if view in CURVE_LABELS), "accuracy")
        try:
            dialog = DataDialog(window, window.document.experiment, path, quantity)
        except ForgetlabError as error:
            question = f"As data on a curve: {error}\n\nDoes it hold patterns to learn?"
            if (
                dialogs.choose(window, question, {dialogs.Button.Open: "Import as patterns"})
                == dialogs.Button.Open
            ):
                window.importer.import_files([path])
            return
        dialog.placed.connect(self._show)
        dialog.are_patterns.connect(lambda: window.importer.import_files([path]))
        dialog.open()

    def _ask(self) -> None:
        if path := dialogs.ask_file_to_open(
            self._window, "Data", "Tables (*.csv *.tsv *.txt *.xlsx)"
        ):
            self.take(path)

    def _show(self, experiment: Experiment) -> None:
        window, quantity = self._window, experiment.figures[0].quantity
        if not {quantity, "curves"} & set(window.watch.views):
            experiment = experiment.changed({"watch.views": [*window.watch.views[:1], quantity]})
        window.edit(experiment, "Add data")
        if window.modes.is_study:
            # The runs so far may not have recorded the steps that the data need.
            window.study_controls.run.trigger()
            window.study.results.choose(view=FIGURE + DATA_FIGURE)
        else:
            window.toast.say("The points appear as the run reaches them.")

    def _fit(self) -> None:
        window = self._window
        window.files.leaving.emit()
        window.player.pause()
        if not any(figure.points for figure in window.document.experiment.figures):
            window.toast.say("A fit needs data. Add some, and then choose this again.")
            self._ask()
            return
        dialog = FitDialog(window, window.document.experiment)
        dialog.adopted.connect(self._adopt)
        dialog.pane.export_asked.connect(window.exports.export)
        dialog.open()

    def _adopt(self, changes: dict[str, Any]) -> None:
        try:
            self._window.edit(self._window.document.experiment.changed(changes), "Use the fit")
        except ForgetlabError as error:
            dialogs.show_error(self._window, error)
