"""Saying which curve a table of points belongs on."""

from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QFormLayout, QWidget

from forgetlab.window.panels.editors import ChoiceEditor
from forgetlab.window.widgets.basic import Note
from forgetlab_engine.errors import ForgetlabError
from forgetlab_engine.experiment import Experiment
from forgetlab_engine.experiment.reference_points import read_points
from forgetlab_engine.fitting.data import with_data
from forgetlab_engine.measures.scoring import CURVE_LABELS
from forgetlab_engine.wording import counted

_Button = QDialogButtonBox.StandardButton


class DataDialog(QDialog):
    """`placed` carries the experiment with the points."""

    placed = Signal(object)
    are_patterns = Signal()

    def __init__(self, window: QWidget, experiment: Experiment, path: Path, quantity: str) -> None:
        self._experiment, self._points, self._name = experiment, read_points(path), path.stem
        plan = experiment.watched()[0].setup.sample_plan()
        super().__init__(window)
        self.setWindowTitle("Data to compare with")
        self.boxes = {
            "phase": ChoiceEditor(
                {one.name: f"{one.title}, in {one.unit}s" for one in plan.phases}
            ),
            "track": ChoiceEditor({one.name: one.label for one in plan.tracks}),
        }
        self.quantity, self.problem = ChoiceEditor(CURVE_LABELS), Note(tone="alert")
        self.boxes["phase"].show_value(plan.phases[-1].name)
        self.boxes["track"].show_value(plan.phases[-1].at_stake or plan.tracks[0].name)
        self.quantity.show_value(quantity)
        form, buttons = QFormLayout(self), QDialogButtonBox(_Button.Ok | _Button.Cancel)
        form.addRow(Note(f"{path.name} has {counted(len(self._points), 'point')}."))
        for (key, box), label in zip(self.boxes.items(), ("x counts", "Items"), strict=True):
            form.addRow(label, box)
            form.setRowVisible(
                box, not all(getattr(one, key) or one.measure for one in self._points)
            )
        form.addRow("y is", self.quantity)
        form.addRow(self.problem)
        form.addRow(buttons)
        self.problem.hide()
        other = buttons.addButton("They are patterns", QDialogButtonBox.ButtonRole.ResetRole)
        other.clicked.connect(self.reject)
        other.clicked.connect(self.are_patterns)
        buttons.accepted.connect(self.accept)
        buttons.rejected.connect(self.reject)

    def accept(self) -> None:
        chosen = {key: box.currentData() for key, box in self.boxes.items()} | {"label": self._name}
        points = [
            point.model_copy(
                update={key: chosen[key] for key in chosen.keys() - point.model_fields_set}
            )
            for point in self._points
        ]
        try:
            experiment = with_data(self._experiment, points, self.quantity.currentData())
        except ForgetlabError as error:
            self.problem.say(str(error))
        else:
            super().accept()
            self.placed.emit(experiment)
