"""Making and changing the figures that an experiment declares."""

from collections.abc import Iterable, Mapping
from itertools import count
from typing import Any

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import (
    QCheckBox,
    QFormLayout,
    QLineEdit,
    QListWidgetItem,
    QPushButton,
    QSizePolicy,
    QWidget,
)

from forgetlab.window.panels.editors import ChoiceEditor
from forgetlab.window.widgets.basic import Note, TickList
from forgetlab_engine.errors import ForgetlabError
from forgetlab_engine.experiment.figure_choice import BY_CONDITION, FigureChoice
from forgetlab_engine.experiment.variants import label_of
from forgetlab_engine.study import Study

_KINDS = {"lines": "Lines", "heatmap": "Heat map", "grouped": "Side by side"}
_TEXTS = {"title": "Title", "x_label": "Label of x", "y_label": "Label of y"}
_SWITCHES = {
    "letters": "Panel letters",
    "only_learned": "Only runs that learned",
    "counts": "Counts of capped runs in the plot",
}


def first_figure(study: Study, measure: str) -> FigureChoice:
    """Lines along the first swept setting, in a panel for each condition if two are swept."""
    experiment = study.experiment
    taken, keys = {figure.name for figure in experiment.figures}, experiment.swept_keys
    name = next(name for n in count(1) if (name := f"figure-{n}") not in taken)
    panels = BY_CONDITION if keys[1:] and experiment.condition_names[1:] else ""
    layout = {"kind": "lines", "across": keys[0], "panels": panels} if keys else {"kind": "grouped"}
    return FigureChoice.parse(
        {"name": name, "measures": [measure], "letters": bool(panels), **layout}
    )


class FigureEditor(QWidget):
    """Each change is sent at once: `edited` carries the figure, and `removed` its name."""

    edited = Signal(object)
    removed = Signal(str)
    closed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.figure: FigureChoice | None = None
        self._form = QFormLayout(self)
        self._form.setRowWrapPolicy(QFormLayout.RowWrapPolicy.WrapLongRows)
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Maximum)
        self._form.setContentsMargins(0, 0, 0, 0)
        self._form.addRow(Note("Figure", bold=True))
        labels = {
            "kind": "Kind",
            "measure": "Measure",
            "second": "Second measure",
            "across": "On x",
        }
        labels |= {"lines": "A line for each", "panels": "A panel for each", "statistic": "Show"}
        self.boxes = {key: ChoiceEditor({}) for key in labels}
        self.texts = {key: QLineEdit(placeholderText="Automatic") for key in _TEXTS}
        self.switches = {key: QCheckBox(label) for key, label in _SWITCHES.items()}
        self.conditions, self.problem = TickList("Conditions"), Note(tone="alert")
        self.done, remove = QPushButton("Done"), QPushButton("Delete")
        for key, box in self.boxes.items():
            box.setSizeAdjustPolicy(box.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
            self._form.addRow(labels[key], box)
            box.committed.connect(lambda value, key=key: self._choose(key, value))
        self._form.addRow(self.conditions)
        for key, text in self.texts.items():
            self._form.addRow(_TEXTS[key], text)
            text.textEdited.connect(lambda typed, key=key: self._change({key: typed}))
        for key, switch in self.switches.items():
            self._form.addRow(switch)
            switch.clicked.connect(lambda on, key=key: self._change({key: on}))
        self._form.addRow(self.problem)
        self._form.addRow(remove, self.done)
        self.conditions.itemChanged.connect(self._tick)
        self.done.clicked.connect(self.closed)
        remove.clicked.connect(lambda: self.removed.emit(self.figure and self.figure.name))

    def edit(self, study: Study, figure: FigureChoice) -> None:
        self._study, self.figure, experiment = study, figure, study.experiment
        for key, text in self.texts.items():
            if text.text() != getattr(figure, key):
                text.setText(getattr(figure, key))
        for key, switch in self.switches.items():
            switch.setChecked(getattr(figure, key))
        self._show_boxes(figure)
        self.conditions.blockSignals(True)
        labels = {variant.condition: variant.label for variant in experiment.variants}
        if self.conditions.count() != len(labels):
            self.conditions.clear()
            for _ in labels:
                QListWidgetItem(self.conditions)
        for row, (name, label) in enumerate(labels.items()):
            is_shown = name in (figure.conditions or labels)
            self.conditions.item(row).setText(label)
            self.conditions.item(row).setCheckState(Qt.CheckState(2 * is_shown))
        self.conditions.blockSignals(False)
        self.conditions.setFixedHeight(self.conditions.sizeHintForRow(0) * min(len(labels), 5) + 6)
        self._form.setRowVisible(self.conditions, len(labels) > 1)
        self.problem.say("")

    def _keys(self) -> dict[str, str]:
        """The settings that differ within the study, swept ones first."""
        experiment = self._study.experiment
        setups = {key: one.setup for one in experiment.variants for key in one.swept}
        keys = dict.fromkeys([*experiment.swept_keys, *experiment.varied_keys])
        return {key: label_of(setups.get(key, experiment.variants[-1].setup), key) for key in keys}

    def _show_boxes(self, figure: FigureChoice) -> None:
        keys, swept = self._keys(), self._study.experiment.swept_keys
        others = {key: keys[key] for key in keys if key != figure.across}
        measures = {name: one.label for name, one in self._study.measures().items()}
        possible = {"lines": bool(keys), "heatmap": len(swept) == 2, "grouped": True}
        is_ours, is_map = figure.kind in _KINDS, figure.kind == "heatmap"
        first, second, *_ = *figure.measures, "", ""
        offers: dict[str, tuple[Mapping[str, str], str, object]] = {
            "kind": ({k: v for k, v in _KINDS.items() if possible[k]}, figure.kind, is_ours),
            "measure": (measures, first, is_ours),
            "second": ({"": "None"} | measures, second, is_ours and not is_map),
            "across": (
                {k: keys[k] for k in (swept if is_map else keys)},
                figure.across or next(iter(swept), ""),
                figure.kind in ("lines", "heatmap"),
            ),
            "lines": ({"": "Automatic"} | others, figure.lines, figure.kind == "lines"),
            "panels": (
                {"": "Measure", BY_CONDITION: "Condition"} | others,
                figure.panels,
                is_ours and not is_map,
            ),
            "statistic": ({"mean": "Means", "median": "Medians"}, figure.statistic, is_ours),
        }
        for key, (choices, value, applies) in offers.items():
            self.boxes[key].offer(choices)
            self.boxes[key].show_value(value)
            self._form.setRowVisible(self.boxes[key], bool(applies))

    def _choose(self, key: str, value: str) -> None:
        assert self.figure
        figure, changes = self.figure, dict[str, Any]({key: value})
        if key in ("measure", "second"):
            chosen = [self.boxes[one].currentData() for one in ("measure", "second")]
            changes = {"measures": _distinct([*chosen, *figure.measures[2:]])}
        elif key == "kind":
            across = "" if value == "grouped" else next(iter(self._keys()))
            changes |= {
                "across": across,
                "lines": "",
                "panels": "",
                "measures": figure.measures[:1],
            }
        else:
            # A setting has one place in a figure, and leaves the one that it had.
            held = (one for one in ("lines", "panels") if getattr(figure, one) == value)
            changes = dict.fromkeys(held, "") | changes
        self._change(changes)

    def _tick(self) -> None:
        names = self._study.experiment.condition_names
        states = (self.conditions.item(row).checkState() for row in range(len(names)))
        ticked = [
            name
            for name, state in zip(names, states, strict=True)
            if state == Qt.CheckState.Checked
        ]
        self._change({"conditions": ticked if len(ticked) < len(names) else []})

    def _change(self, changes: Mapping[str, Any]) -> None:
        assert self.figure
        try:
            figure = FigureChoice.parse(dict(self.figure) | dict(changes))
        except ForgetlabError as error:
            self.problem.say(str(error))
        else:
            self.edit(self._study, figure)
            self.edited.emit(figure)


def _distinct(names: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(filter(None, names)))
