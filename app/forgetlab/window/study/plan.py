"""What the next study will run: the conditions, the sweep and the number of runs."""

from typing import Any

from pydantic.fields import FieldInfo
from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtWidgets import (
    QHBoxLayout,
    QLineEdit,
    QListWidget,
    QListWidgetItem,
    QPushButton,
    QWidget,
)

from forgetlab.window.document import Document
from forgetlab.window.panels import condition_edits
from forgetlab.window.panels.draft import Draft
from forgetlab.window.panels.editors import ChoiceEditor, TextEditor
from forgetlab.window.panels.values import Unreadable, describe_range
from forgetlab.window.study.sweeps import (
    Swept,
    first_values,
    read_values,
    sweepable,
    sweeping,
    swept_in,
    write_values,
)
from forgetlab.window.widgets import dialogs
from forgetlab.window.widgets.basic import IconButton, Note, TickList, column, heading
from forgetlab.window.widgets.text import tooltip
from forgetlab_engine.errors import ForgetlabError, SettingError
from forgetlab_engine.experiment import Experiment
from forgetlab_engine.experiment.varied_patterns import FILES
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
        self.condition = ChoiceEditor({})
        self.condition.setAccessibleName(f"Conditions of the {name.lower()} swept setting")
        self.condition.setToolTip(tooltip("Any others are run once, and drawn as level lines."))
        self.files = QPushButton("Choose files…")
        self.offered: dict[str, FieldInfo | None] = {}
        layout = column(self, 3)
        for widget in self.condition, self.setting, self.values, self.files, self.problem:
            layout.addWidget(widget)

    @property
    def key(self) -> str:
        return str(self.setting.currentData() or "")

    @property
    def owner(self) -> str:
        return str(self.condition.currentData() or "")

    def show_sweep(self, experiment: Experiment, swept: Swept, others: list[Swept]) -> None:
        key, values, owner = swept
        self.condition.clear()
        self.condition.addItem("In all conditions", "")
        for name, label in condition_edits.labels(experiment).items():
            self.condition.addItem(f"Only in {label}", name)
        self.condition.show_value(owner)
        self.condition.setVisible(len(experiment.conditions) > 1 or bool(owner))
        taken = {one.key for one in others if not owner or one.condition in ("", owner)} - {key}
        offered = {k: field for k, field in sweepable(experiment, owner).items() if k not in taken}
        self.offered = offered
        self.setting.clear()
        self.setting.addItem("Choose a setting…" if not key else "Do not sweep", "")
        for one, declared in offered.items():
            section = one.partition(".")[0].capitalize()
            title = declared.title if declared else "Your own files" * (one == FILES)
            self.setting.addItem(f"{section}: {title}" if title else section, one)
        self.setting.show_value(key)
        self.values.setVisible(bool(key))
        self.values.setReadOnly(key == FILES)
        self.files.setVisible(key == FILES)
        self.values.setText("; ".join(map(str, values)) if key == FILES else write_values(values))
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
            row.condition.committed.connect(lambda _, row=row: self._choose_condition(row))
            row.files.clicked.connect(lambda _=False, row=row: self._choose_files(row))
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
        swept = swept_in(experiment)
        for at, row in enumerate(self.sweeps):
            shown = swept[at] if at < len(swept) else Swept()
            row.show_sweep(experiment, shown, swept[:at] + swept[at + 1 :])
        self.sweeps[1].setVisible(bool(swept))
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

    def _choose_condition(self, row: SweepRow) -> None:
        """The sweep moves there if it can. Otherwise the row offers what can be swept there."""
        experiment, at = self._document.experiment, self.sweeps.index(row)
        swept, owner = swept_in(experiment), row.owner
        if at < len(swept) and swept[at].key in sweepable(experiment, owner):
            self._sweep(row, swept[at].values)
        elif at < len(swept):
            row.show_sweep(experiment, Swept(condition=owner), swept[:at] + swept[at + 1 :])
            self._refuse(row.problem, "That setting cannot be swept there. Choose another.")
        else:
            row.show_sweep(experiment, Swept(condition=owner), swept)

    def _choose_files(self, row: SweepRow) -> None:
        # Imported here, as most experiments need neither the readers nor their libraries.
        from forgetlab_engine.readers import SUFFIXES

        kinds = f"Patterns ({' '.join(f'*{suffix}' for suffix in SUFFIXES)})"
        if paths := dialogs.ask_files_to_open(self, "Sweep over pattern files", kinds):
            self._sweep(row, list(paths))
        else:
            self._show(self._document.experiment)

    def _choose_setting(self, row: SweepRow) -> None:
        key, experiment = row.key, self._document.experiment
        if any((one.key, one.condition) == (key, row.owner) for one in swept_in(experiment)):
            return
        if key == FILES:
            self._choose_files(row)
            return
        declared = row.offered.get(key)
        row.values.setVisible(bool(key))
        for values in first_values(experiment, key, declared, row.owner) if declared else [[]]:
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
                self._sweep(row, read_values(row.values.text(), row.offered.get(row.key)))
            except ForgetlabError as error:
                self._refuse(row.problem, str(error))

    def _sweep(self, row: SweepRow, values: list[Any]) -> bool:
        experiment, at = self._document.experiment, self.sweeps.index(row)
        swept = swept_in(experiment)
        swept[at : at + 1] = [Swept(row.key, values, row.owner)] if row.key else []
        return self._edit(sweeping(experiment, swept), "Sweep", row.problem)

    def _take_runs(self, runs: Any) -> None:
        if isinstance(runs, Unreadable):
            self._refuse(self.runs_problem, runs.problem)
        else:
            self._edit({"runs": runs}, "Runs", self.runs_problem)

    def _edit(self, changes: dict[str, Any], what: str, note: Note) -> bool:
        try:
            experiment = self._document.experiment.changed(changes)
        except SettingError as error:
            is_own = error.key == "runs" or "sweep" in error.key.split(".")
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
                if chosen.swept_keys != list(chosen.sweep):
                    parts = f"{counted(len(chosen.variants), 'combination')} × {chosen.runs:,}"
                text = f"{parts} = {counted(total, 'run')}"
            except SettingError as error:
                text = capitalised(error.problem)
        self.size_note.set_tone("muted" if self.experiment else "alert")
        self.size_note.say(text)
        self.changed.emit()
