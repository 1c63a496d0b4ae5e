"""The panel that edits a whole experiment."""

from functools import partial
from typing import Any

from pydantic.fields import FieldInfo
from PySide6.QtCore import QEvent, QSize, Qt, Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QApplication, QFrame, QScrollArea, QSizePolicy, QWidget

from forgetlab.window.panels.comparing import ComparableList, ValueDialog, offer_choices
from forgetlab.window.panels.condition_edits import compared_from
from forgetlab.window.panels.conditions import ConditionsEditor
from forgetlab.window.panels.draft import Draft, Place
from forgetlab.window.panels.editors import ChoiceEditor, TextEditor
from forgetlab.window.panels.marks import LEGEND, mark_for, varied_for
from forgetlab.window.panels.pattern_buttons import PatternButtons
from forgetlab.window.panels.preset_chooser import PresetChooser
from forgetlab.window.panels.row import FieldRow, FieldState, Mark
from forgetlab.window.panels.values import choices_of
from forgetlab.window.widgets import dialogs
from forgetlab.window.widgets.basic import Fold, Note, chain_tabs, column, heading, point_at
from forgetlab.window.widgets.text import tooltip
from forgetlab_engine.errors import ForgetlabError
from forgetlab_engine.experiment import Experiment
from forgetlab_engine.experiment.published import paper_named
from forgetlab_engine.experiment.variants import SECTIONS, value_of
from forgetlab_engine.patterns import PATTERN_SOURCES
from forgetlab_engine.wording import capitalised

_CHANCE = "chance"
_LAYOUT_DEPTH = 8
_SHORT_ROWS = 5
# They follow what the conditions vary, in the short list of an experiment that names none.
_USUAL_KEYS = (
    "patterns.kind",
    "model.kind",
    "model.hidden_units",
    "model.learning_rate",
    "rehearsal.kind",
)


def _rule() -> QFrame:
    rule = QFrame()
    rule.setFixedHeight(1)
    rule.setStyleSheet("background: rgba(128, 136, 150, 0.3);")
    return rule


def _needs_files(key: str, value: Any) -> bool:
    return key == "patterns.kind" and PATTERN_SOURCES[value].from_user


class ExperimentPanel(QWidget):
    """`edited` carries a new valid Experiment and a few words for Undo.

    It shows a short list of settings until `everything` is unfolded to take its place.
    """

    edited = Signal(object, str)
    preset_chosen = Signal(str)

    def __init__(self, experiment: Experiment | None = None) -> None:
        super().__init__()
        self.setAccessibleName("Experiment")
        self._draft = Draft(experiment or Experiment())
        self._announced = self._draft.experiment
        self.presets = PresetChooser()
        self.conditions = ConditionsEditor(self._draft)
        self.short = ComparableList("", is_short=True)
        self.everything = Fold("All settings", "All settings")
        self.sections = {name: ComparableList(name) for name in (*SECTIONS, _CHANCE)}
        self.pattern_buttons = PatternButtons()
        self._are_tabs_stale = True
        self.legend = Note(LEGEND, "muted")
        self.legend.setAlignment(Qt.AlignmentFlag.AlignCenter)

        self.page = QWidget()
        self.page.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self._stack = column(self.page)
        for widget in self.presets, _rule(), self.conditions, _rule(), self.short, self.everything:
            self._stack.addWidget(widget)
        inside = self.everything.inside
        for name, section in self.sections.items():
            inside.addWidget(_rule())
            inside.addLayout(heading(name.capitalize()))
            inside.addWidget(section)
        for section in self.short, *self.sections.values():
            section.compared.connect(self._ask_comparison)
            section.edited.connect(self._edit)
            section.reverted.connect(self._revert)
            section.link_followed.connect(self._follow_link)
        self._stack.addStretch(1)
        self.scroll_area = QScrollArea()
        self.scroll_area.setWidget(self.page)
        self.scroll_area.setWidgetResizable(True)
        self.scroll_area.setFrameShape(QFrame.Shape.NoFrame)
        self.scroll_area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.scroll_area.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        layout = column(self)
        for widget in (self.scroll_area, self.legend):
            layout.addWidget(widget)

        self.everything.opened.connect(self._swap_lists)
        self.presets.chosen.connect(self._choose_preset)
        self.presets.described.connect(self._describe)
        self.conditions.touched.connect(self._settle)
        self.conditions.rearranged.connect(self._rearranged)
        self._space_out()
        self._show()

    def set_experiment(self, experiment: Experiment) -> None:
        """Show an experiment and emit nothing. Refused edits stay if it is the one on show."""
        if experiment is self._draft.experiment:
            return
        if experiment != self._draft.experiment:
            self._forget_refusals()
        self._draft.experiment = self._announced = experiment
        self._show()

    def commit_typing(self) -> bool:
        """Take a half-typed value, as before a run or a save. False if any edit is refused."""
        if isinstance(editor := self.focusWidget(), TextEditor):
            editor.commit()
        return not self._draft.pending.edits

    def reveal(self, key: str) -> bool:
        """Unfold, scroll to, focus and highlight a control. False if there is none for `key`.

        `key` is dotted, as in `model.momentum` or `conditions.k2.model.sharpened_nodes`, or is
        "preset", "conditions", "seed" or a section's name.
        """
        if key == "preset":
            return self._point_at(self.presets, self.presets.box)
        if key in ("conditions", "watch.conditions"):
            return self._point_at(self.conditions, self.conditions.list)
        row = self._unfold_to(key)
        return row is not None and self._point_at(row, row.control)

    def sizeHint(self) -> QSize:
        return QSize(self.fontMetrics().height() * 19, self.fontMetrics().height() * 40)

    def minimumSizeHint(self) -> QSize:
        return QSize(self.fontMetrics().height() * 12, self.fontMetrics().height() * 8)

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.FontChange:
            self._space_out()

    def showEvent(self, event: QShowEvent) -> None:
        self._chain_tabs()

    def _space_out(self) -> None:
        unit = self.fontMetrics().height()
        self._stack.setContentsMargins(*[unit * 2 // 3] * 4)
        self._stack.setSpacing(unit * 2 // 3)
        self.everything.inside.setSpacing(unit // 3)
        self.legend.setMargin(unit // 4)

    def _unfold_to(self, key: str) -> FieldRow | None:
        if key in SECTIONS:
            key = next(iter(self.sections[key].rows))
        for name in self._draft.experiment.conditions:
            inside = key.removeprefix(f"conditions.{name}.")
            if inside != key and (row := self.conditions.unfold_to(inside, name)):
                return row
        if not self.short.isHidden() and (row := self.short.unfold_to(key)):
            return row
        for section in self.sections.values():
            if row := section.unfold_to(key):
                self.everything.set_open(True)
                return row
        return self.conditions.unfold_to(key)

    def _point_at(self, area: QWidget, control: QWidget) -> bool:
        control.setFocus()
        # What has just been unfolded has no position until each level of layout has run.
        for _ in range(_LAYOUT_DEPTH):
            QApplication.sendPostedEvents(None, QEvent.Type.LayoutRequest)
        centre = area.mapTo(self.page, area.rect().center())
        margin = area.height() // 2 + 3 * self.fontMetrics().height()
        self.scroll_area.ensureVisible(0, centre.y(), 0, margin)
        point_at(area)
        return True

    def _follow_link(self, key: str) -> None:
        if row := self.conditions.unfold_to(key):
            self._point_at(row, row.control)

    def _ask_comparison(self, row: FieldRow) -> None:
        now = value_of(compared_from(self._draft.experiment, row.key).setup, row.key)
        compare = partial(self.conditions.compare, row.key, row.declared)
        is_switch = row.declared.annotation is bool
        choices = {True: "On", False: "Off"} if is_switch else choices_of(row.declared)
        if not choices:
            ValueDialog(self, row, now, compare).open()
            return

        def pick(value: Any) -> None:
            if problem := compare(value):
                dialogs.show_error(self, ForgetlabError(capitalised(problem)))

        others = {
            value: label
            for value, label in choices.items()
            if value != now and not _needs_files(row.key, value)
        }
        offer_choices(row.compare or row, others, pick)

    def _choose_preset(self, name: str) -> None:
        self._forget_refusals()
        self._show()
        self.preset_chosen.emit(name)

    def _describe(self, name: str, description: str) -> None:
        draft = self._draft
        draft.experiment = draft.experiment.changed({"name": name, "description": description})
        self._settle("Name and description")

    def _forget_refusals(self) -> None:
        self._draft.pending.clear()
        self.conditions.forget_refusals()

    def _edit(self, key: str, value: Any) -> None:
        if _needs_files(key, value):
            # The kind changes only once there are patterns to show for it.
            box = (
                (self.sections["patterns"] if self.short.isHidden() else self.short)
                .rows[key]
                .control
            )
            self._show()
            if isinstance(box, ChoiceEditor):
                box.show_value(self._draft.state(Place(key)).value)
            self.pattern_buttons.menu.popup(box.mapToGlobal(box.rect().bottomLeft()))
            return
        self._draft.pending.put(Place(key), value)
        self._settle("")

    def _revert(self, key: str) -> None:
        self._draft.pending.drop(Place(key))
        self._settle("")

    def _settle(self, words: str) -> None:
        taken = self._draft.settle()
        self._show()
        before, self._announced = self._announced, self._draft.experiment
        if self._announced != before:
            self.edited.emit(self._announced, words or self._draft.words_for(taken))

    def _swap_lists(self, is_unfolded: bool) -> None:
        self.short.setHidden(is_unfolded)
        self._place_pattern_buttons()

    def _place_pattern_buttons(self) -> None:
        """Under Patterns or, while the patterns are the user's own, above the short list."""
        is_above = self._draft.experiment.patterns.from_user and not self.short.isHidden()
        if self.pattern_buttons.parent() is (self.page if is_above else self.everything.body):
            return
        if is_above:
            self._stack.insertWidget(self._stack.indexOf(self.short), self.pattern_buttons)
        else:
            inside = self.everything.inside
            inside.insertWidget(inside.indexOf(self.sections["patterns"]) + 1, self.pattern_buttons)
        self._rearranged()

    def _rearranged(self) -> None:
        self._are_tabs_stale = True
        self._chain_tabs()

    def _chain_tabs(self) -> None:
        """Walking every control is slow, so it waits until the panel can take the focus."""
        if self._are_tabs_stale and self.isVisible():
            self._are_tabs_stale = False
            chain_tabs(self.page)

    def _show(self) -> None:
        draft = self._draft
        self.presets.show_experiment(draft.experiment)
        self.conditions.refresh()
        self.pattern_buttons.show_source(draft.experiment.patterns)
        self._place_pattern_buttons()
        has_new_rows, states = False, dict[str, FieldState]()
        for name, section in self.sections.items():
            seed = {"seed": Experiment.model_fields["seed"]}
            fields = seed if name == _CHANCE else draft.fields(name)
            has_new_rows |= section.set_fields(fields)
            states |= {key: self._state(key, field) for key, field in fields.items()}
            section.show_states(states)
        rows = {key: row for part in self.sections.values() for key, row in part.rows.items()}
        keys = self._short_keys(states)
        has_new_rows |= self.short.set_fields({key: rows[key].declared for key in keys})
        self.short.show_states(states)
        if any(state.problem for key, state in states.items() if key not in keys):
            self.everything.set_open(True)
        if has_new_rows:
            self._rearranged()
        paper = paper_named(draft.experiment.paper)
        self.legend.setVisible(bool(paper.short))
        self.legend.setToolTip(tooltip(paper.source, "F1 explains the setting that has the focus."))

    def _short_keys(self, states: dict[str, FieldState]) -> list[str]:
        """Those that the experiment names, or else what it varies and the usual few."""
        experiment = self._draft.experiment
        if named := [key for key in experiment.watch.settings if key in states]:
            return named
        wanted = dict.fromkeys([*experiment.varied_keys[:2], *_USUAL_KEYS])
        if experiment.patterns.from_user:
            del wanted["patterns.kind"]
        keys = [key for key in wanted if key in states and states[key].applies][:_SHORT_ROWS]
        return [key for key in states if key in keys]

    def _state(self, key: str, declared: FieldInfo) -> FieldState:
        experiment, state = self._draft.experiment, self._draft.state(Place(key))
        mark = mark_for(experiment, key, declared)
        if state.pending and mark.sign:
            mark = Mark("!", "Not in effect yet. Escape takes it back.", "alert")
        # A refusal may be mended by a setting that only the refused edit would bring out.
        section = key.partition(".")[0]
        waits = any(place.key.startswith(f"{section}.") for place in self._draft.pending.errors)
        applies = section not in SECTIONS or waits or self._draft.applies(Place(key))
        return state._replace(
            mark=mark, varied=varied_for(experiment, key, declared), applies=applies
        )
