"""The side panel's page for stepping in: teaching one item, or changing a setting in mid-run."""

from collections.abc import Iterable, Mapping
from typing import Any

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import (
    QComboBox,
    QHBoxLayout,
    QLineEdit,
    QListWidget,
    QPushButton,
    QSpinBox,
    QVBoxLayout,
    QWidget,
)

from forgetlab.window.document import Document
from forgetlab.window.panels.values import Unreadable, read_value
from forgetlab.window.watch.drawing import DrawingDialog
from forgetlab.window.watch.inspector import ItemChooser
from forgetlab.window.watch.player import Player
from forgetlab.window.watch.worker import Command
from forgetlab.window.widgets.basic import Note
from forgetlab.window.widgets.text import tooltip
from forgetlab_engine import limits
from forgetlab_engine.errors import SettingError
from forgetlab_engine.experiment import Experiment
from forgetlab_engine.models import MODELS
from forgetlab_engine.models.model import ModelSettings, Shortcut
from forgetlab_engine.protocols import Phase
from forgetlab_engine.randomness import ANY_RUN
from forgetlab_engine.simulation import Intervention
from forgetlab_engine.views.watcher import Frame, Watcher
from forgetlab_engine.wording import capitalised

_HOW = "Pause at any moment and step in. Each act is kept with the experiment, and can be undone."
_USUAL_CYCLES = 100
_MOST_CYCLES_TO_RELEARN = 2000


class ByHand(QWidget):
    """Each act happens at the moment shown, in every condition, and joins the experiment."""

    edited = Signal(object, str)

    def __init__(self, document: Document, player: Player) -> None:
        super().__init__()
        self._document, self._player = document, player
        self.item = ItemChooser(player)
        self.cycles = QSpinBox(
            minimum=1, maximum=limits.MAX_EPOCHS, value=_USUAL_CYCLES, suffix=" cycles"
        )
        self.teach = _button("Teach it for", "Train this item alone, and watch the others")
        self.relearn = _button(
            "Relearn it", "Train this item until it is learned, and see the savings"
        )
        self.draw = _button("Draw a new item…", "Make up an item and teach it")
        self.shortcuts = {one.label: self._shortcut(one) for one in _shortcuts(MODELS)}
        self.setting, self.value = QComboBox(), QLineEdit()
        self.apply = _button("Set", "Use this value from now on, in every condition")
        self.acts, self.problem = QListWidget(), Note(tone="alert")
        self.acts.setWordWrap(True)
        self.remove = _button("Remove", "Take back the chosen act")
        for widget, name in [
            (self.cycles, "Cycles to teach"),
            (self.setting, "Setting to change"),
            (self.value, "New value"),
            (self.acts, "Acts so far"),
        ]:
            widget.setAccessibleName(name)
        self.value.setPlaceholderText("value")
        self.value.setMaximumWidth(4 * self.fontMetrics().height())
        self.setting.setSizeAdjustPolicy(self.item.sizeAdjustPolicy())
        self._lay_out()

        self.teach.clicked.connect(lambda: self._teach_selected(cycles=self.cycles.value()))
        self.relearn.clicked.connect(
            lambda: self._teach_selected(cycles=_MOST_CYCLES_TO_RELEARN, until_learned=True)
        )
        self.draw.clicked.connect(self._draw)
        self.apply.clicked.connect(self._change_setting)
        self.value.returnPressed.connect(self._change_setting)
        self.remove.clicked.connect(self._remove)
        self.acts.itemDoubleClicked.connect(lambda: player.play_act(self.acts.currentRow()))
        document.changed.connect(self._show_experiment)
        player.framed.connect(self._show_frame)
        self._show_experiment()

    def act(self, **fields: Any) -> None:
        """Add an Intervention with these fields at the present moment, and play it."""
        self._player.pause()
        opened = self._document.openings

        def add(place: dict[str, Any]) -> None:
            # An act is not carried over to an experiment that was opened meanwhile.
            if opened == self._document.openings:
                self._add(place | fields)

        self._player.do(Command(Watcher.place), add)

    def _shortcut(self, shortcut: Shortcut) -> QPushButton:
        button = _button(shortcut.label, shortcut.help)
        change = {f"model.{name}": value for name, value in shortcut.change.items()}
        button.clicked.connect(lambda: self.act(change=change))
        return button

    def _lay_out(self) -> None:
        layout = QVBoxLayout(self)
        rows: list[list[QWidget]] = [
            [Note(_HOW, "muted")],
            [*self.shortcuts.values()],
            [Note("Teach one item", bold=True)],
            [self.item],
            [self.teach, self.cycles],
            [self.relearn, self.draw],
            [Note("Change a setting from now on", bold=True)],
            [self.setting, self.value, self.apply],
            [self.problem],
            [Note("Acts so far", bold=True)],
            [self.acts],
        ]
        for row in rows:
            line = QHBoxLayout()
            for widget in row:
                line.addWidget(widget, widget is self.setting)
            layout.addLayout(line)
        layout.addWidget(self.remove, 0, Qt.AlignmentFlag.AlignRight)

    def _add(self, fields: dict[str, Any]) -> None:
        acts = self._document.experiment.interventions
        if self._set_acts([*acts, fields]):
            self._player.play_act(len(acts), then_on="change" in fields)

    def _set_acts(self, acts: list[Any], what: str = "") -> bool:
        try:
            experiment = self._document.experiment.changed({"interventions": acts})
        except SettingError as error:
            self.problem.say(capitalised(error.problem))
            return False
        self.edited.emit(experiment, what or experiment.interventions[-1].describe())
        return True

    def _teach_selected(self, **how: Any) -> None:
        self.act(teach=self.item.itemText(self.item.currentIndex()), **how)

    def _draw(self) -> None:
        if frame := self._player.frame:
            self._player.pause()
            dialog = DrawingDialog(self, frame.patterns, frame.selected or 0)
            dialog.accepted.connect(lambda: self._teach_drawn(dialog, len(frame.patterns)))
            dialog.open()

    def _teach_drawn(self, dialog: DrawingDialog, number: int) -> None:
        self._player.selected = number
        inputs, targets = dialog.inputs.values.tolist(), dialog.targets.values.tolist()
        self.act(
            teach=dialog.name.text().strip(),
            inputs=inputs,
            targets=targets,
            cycles=self.cycles.value(),
        )

    def _change_setting(self) -> None:
        name, declared = self.setting.currentData()
        value = read_value(self.value.text(), declared)
        if isinstance(value, Unreadable):
            self.problem.say(capitalised(value.problem))
        else:
            self.act(change={f"model.{name}": value})

    def _remove(self) -> None:
        acts = list(self._document.experiment.interventions)
        gone = acts.pop(self.acts.currentRow())
        # Acts on a drawn item go with it.
        remaining = [act for act in acts if not (gone.inputs and act.teach == gone.teach)]
        self._set_acts(remaining, f"Remove “{gone.describe()}”")

    def _show_experiment(self) -> None:
        experiment = self._document.experiment
        self.problem.say("")
        self.acts.clear()
        if experiment.interventions:
            setup = experiment.variants[0].setup
            plan = setup.protocol.plan(setup.sample, setup.rehearsal, ANY_RUN)
            phases = {phase.name: phase for phase in plan.phases}
            self.acts.addItems(
                [act.describe() + _when(act, phases) for act in experiment.interventions]
            )
        self.acts.setCurrentRow(self.acts.count() - 1)
        self.remove.setEnabled(bool(experiment.interventions))
        chosen = self.setting.currentText()
        self.setting.clear()
        live = _live_settings(experiment)
        offered = _shortcuts(type(variant.setup.model) for variant in experiment.variants)
        usable = {one.label: one.change for one in offered if one.change.keys() <= live.keys()}
        for label, button in self.shortcuts.items():
            button.setVisible(label in usable)
        for name, declared in live.items():
            if not any(name in change for change in usable.values()):
                self.setting.addItem(declared.title, (name, declared))
        self.setting.setCurrentText(chosen)
        for widget in self.setting, self.value, self.apply:
            widget.setEnabled(self.setting.count() > 0)

    def _show_frame(self, frame: Frame) -> None:
        for button in self.teach, self.relearn:
            button.setEnabled(frame.selected is not None)


def _button(text: str, tip: str) -> QPushButton:
    button = QPushButton(text)
    button.setToolTip(tooltip(tip))
    return button


def _shortcuts(models: Iterable[type[ModelSettings]]) -> list[Shortcut]:
    return [shortcut for model in models for shortcut in model.shortcuts]


def _live_settings(experiment: Experiment) -> dict[str, Any]:
    """Those that every condition's model can change."""
    first, *others = {type(variant.setup.model) for variant in experiment.variants}
    return {
        name: first.model_fields[name]
        for name in first.live_settings
        if all(name in other.live_settings for other in others)
    }


def _when(act: Intervention, phases: Mapping[str, Phase]) -> str:
    if (phase := phases.get(act.phase)) is None:
        return ""
    return (
        f", after “{phase.title}”"
        if act.step is None
        else f", at {phase.unit} {act.step:,} of “{phase.title}”"
    )
