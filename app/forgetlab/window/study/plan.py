"""What the next study will run: the conditions, the sweep and the number of runs."""

from typing import Any

from pydantic.fields import FieldInfo
from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtWidgets import QHBoxLayout, QLineEdit, QListWidget, QListWidgetItem, QWidget

from forgetlab.window.document import Document
from forgetlab.window.panels import condition_edits
from forgetlab.window.panels.draft import Draft
from forgetlab.window.panels.editors import ChoiceEditor, TextEditor
from forgetlab.window.panels.values import Unreadable, describe_range
from forgetlab.window.study.sweeps import first_values, read_values, sweepable, write_values
from forgetlab.window.widgets.basic import IconButton, Note, TickList, column, heading
from forgetlab.window.widgets.text import tooltip
from forgetlab_engine.errors import ForgetlabError, SettingError
from forgetlab_engine.experiment import Experiment
from forgetlab_engine.study import Study
from forgetlab_engine.wording import capitalised, counted

_MOST_CONDITION_ROWS = 8
_HOW_TO_TYPE = "A list, as in 4, 8, 16, or a range, as in 1 to 8 or 0.1 to 0.5 by 0.1."


class SweepRow(QWidget):
    def __init__(self, name: str) -> None:
        super().__init__()
        self.setting, self.values, self.problem = ChoiceEditor({}), QLineEdit(), Note(tone="alert")
        self.setting.setAccessibleName(f"{name} swept setting")
        self.setting.setMaxVisibleItems(30)
        self.values.setAccessibleName(f"Values of the {name.lower()} swept setting")
        self.values.setPlaceholderText("4, 8, 16  or  1 to 8")
        layout = column(self, 3)
        for widget in self.setting, self.values, self.problem:
            layout.addWidget(widget)

    @property
    def key(self) -> str:
        return str(self.setting.currentData() or "")

    def show_sweep(self, offered: dict[str, FieldInfo | None], key: str, values: Any) -> None:
        self.setting.clear()
        self.setting.addItem("Choose a setting…" if not key else "Do not sweep", "")
        for one, declared in offered.items():
            section = one.partition(".")[0].capitalize()
            self.setting.addItem(f"{section}: {declared.title}" if declared else section, one)
        self.setting.show_value(key)
        self.values.setVisible(bool(key))
        self.values.setText(write_values(values))
        self.values.setCursorPosition(0)
        declared = offered.get(key)
        about = [declared.description or "", describe_range(declared)] if declared else []
        self.values.setToolTip(tooltip(_HOW_TO_TYPE, *about))
        self.problem.say("")


class PlanPanel(QWidget):
    """The sweep and the runs are the document's. `experiment` is None while something is amiss."""

    changed = Signal()

    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document = document
        self._left_out: set[str] = set()
        self._offered: dict[str, FieldInfo | None] = {}
        self.experiment: Experiment | None = None
        self.conditions = TickList("Conditions to run")
        self.conditions.setSelectionMode(QListWidget.SelectionMode.NoSelection)
        self.all = IconButton("checkbox-multiple-marked-outline", "Tick all conditions, or none")
        self.sweeps = SweepRow("First"), SweepRow("Second")
        declared = Experiment.model_fields["runs"]
        self.runs, self.runs_problem, self.size_note = (
            TextEditor(declared),
            Note(tone="alert"),
            Note(),
        )
        self.runs.setAccessibleName("Runs of each")
        self.runs.setToolTip(tooltip(declared.description or ""))
        runs_row = QHBoxLayout()
        runs_row.addWidget(Note("Runs of each", bold=True), 1)
        runs_row.addWidget(self.runs, 1)
        layout = column(self, 5)
        layout.addLayout(heading("Conditions to run", self.all))
        layout.addWidget(self.conditions)
        layout.addLayout(heading("Sweep"))
        for row in self.sweeps:
            layout.addWidget(row)
            row.setting.committed.connect(lambda _, row=row: self._choose_setting(row))
            row.values.editingFinished.connect(lambda row=row: self._take_values(row))
        layout.addLayout(runs_row)
        layout.addWidget(self.runs_problem)
        layout.addWidget(self.size_note)
        self.all.clicked.connect(self._tick_all)
        self.conditions.itemChanged.connect(self._tick)
        self.runs.committed.connect(self._take_runs)
        document.changed.connect(self._show)
        self._show(None)

    def commit_typing(self) -> None:
        for row in self.sweeps:
            self._take_values(row)
        self.runs.commit()

    def _show(self, before: Experiment | None) -> None:
        experiment = self._document.experiment
        if before is None:
            self._left_out.clear()
        self._show_conditions()
        self._offered, swept = sweepable(experiment), [*experiment.sweep, "", ""]
        for row, key, other in zip(self.sweeps, swept, (swept[1], swept[0]), strict=False):
            offered = {one: field for one, field in self._offered.items() if one != other}
            row.show_sweep(offered, key, experiment.sweep.get(key, ()))
        self.sweeps[1].setVisible(bool(experiment.sweep))
        self.runs.show_value(experiment.runs)
        self.runs_problem.say("")
        self._weigh()

    def _show_conditions(self) -> None:
        labels = condition_edits.labels(self._document.experiment)
        with QSignalBlocker(self.conditions):
            self.conditions.clear()
            for name, label in labels.items():
                item = QListWidgetItem(label, self.conditions)
                item.setData(Qt.ItemDataRole.UserRole, name)
                runs = name not in self._left_out
                item.setCheckState(Qt.CheckState.Checked if runs else Qt.CheckState.Unchecked)
        rows = min(len(labels), _MOST_CONDITION_ROWS)
        self.conditions.setFixedHeight(rows * self.conditions.sizeHintForRow(0) + 6)

    def _tick(self, item: QListWidgetItem) -> None:
        name = item.data(Qt.ItemDataRole.UserRole)
        self._left_out.discard(name)
        if item.checkState() == Qt.CheckState.Unchecked:
            self._left_out.add(name)
        self._weigh()

    def _tick_all(self) -> None:
        names = set(self._document.experiment.condition_names)
        self._left_out = set() if self._left_out & names else names
        self._show_conditions()
        self._weigh()

    def _choose_setting(self, row: SweepRow) -> None:
        key, experiment = row.key, self._document.experiment
        if key and key in experiment.sweep:
            return
        declared = self._offered.get(key)
        row.values.setVisible(bool(key))
        for values in first_values(experiment, key, declared) if declared else [[]]:
            row.values.setText(write_values(values))
            if self._sweep(row, values):
                break
        if key:
            row.values.setFocus()
            row.values.selectAll()

    def _take_values(self, row: SweepRow) -> None:
        if row.values.isModified():
            row.values.setModified(False)
            try:
                self._sweep(row, read_values(row.values.text(), self._offered.get(row.key)))
            except ForgetlabError as error:
                self._refuse(row.problem, str(error))

    def _sweep(self, row: SweepRow, values: list[Any]) -> bool:
        pairs, at = list(self._document.experiment.sweep.items()), self.sweeps.index(row)
        pairs[at : at + 1] = [(row.key, values)] if row.key else []
        return self._edit({"sweep": dict(pairs)}, "Sweep", row.problem)

    def _take_runs(self, runs: Any) -> None:
        if isinstance(runs, Unreadable):
            self._refuse(self.runs_problem, runs.problem)
        else:
            self._edit({"runs": runs}, "Runs", self.runs_problem)

    def _edit(self, changes: dict[str, Any], what: str, note: Note) -> bool:
        try:
            experiment = self._document.experiment.changed(changes)
        except SettingError as error:
            is_own = error.key.startswith(("sweep", "runs"))
            explain = Draft(self._document.experiment).explain
            self._refuse(note, error.problem if is_own else explain(error))
            return False
        note.say("")
        self._document.edit(experiment, what)
        self._weigh()
        return True

    def _refuse(self, note: Note, problem: str) -> None:
        note.say(capitalised(problem))
        self._weigh()

    def _weigh(self) -> None:
        whole = self._document.experiment
        names = [name for name in whole.condition_names if name not in self._left_out]
        notes = [self.runs_problem, *(row.problem for row in self.sweeps)]
        self.experiment, text = None, "" if names else "Tick at least one condition."
        if names and not any(note.text() for note in notes):
            try:
                chosen = whole if len(names) == len(whole.condition_names) else whole.only(names)
                total, self.experiment = Study(chosen).total, chosen
                sizes = [counted(len(values), "value") for values in chosen.sweep.values()]
                parts = " × ".join([counted(len(names), "condition"), *sizes, f"{chosen.runs:,}"])
                text = f"{parts} = {counted(total, 'run')}"
            except SettingError as error:
                text = capitalised(error.problem)
        self.size_note.set_tone("muted" if self.experiment else "alert")
        self.size_note.say(text)
        self.changed.emit()
