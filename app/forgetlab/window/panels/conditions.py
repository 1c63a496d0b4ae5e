"""The list of conditions, and the editor for the selected one."""

from collections.abc import Callable
from typing import Any

from pydantic.fields import FieldInfo
from PySide6.QtCore import QEvent, Qt, Signal
from PySide6.QtGui import QAction, QResizeEvent
from PySide6.QtWidgets import QHBoxLayout, QListWidgetItem, QMenu, QWidget

from forgetlab.window.panels import condition_edits as edits
from forgetlab.window.panels.draft import INHERIT, Draft, Place
from forgetlab.window.panels.form import FieldList, form_fields
from forgetlab.window.panels.row import FieldRow, FieldState
from forgetlab.window.widgets.basic import Fold, IconButton, Note, TickList, column, heading
from forgetlab.window.widgets.text import menu_text, tooltip
from forgetlab_engine.errors import SettingError
from forgetlab_engine.experiment import Experiment
from forgetlab_engine.experiment.variants import SECTIONS
from forgetlab_engine.experiment.varied_patterns import FILES
from forgetlab_engine.patterns import PATTERN_SOURCES
from forgetlab_engine.settings import Settings, setting

_MOST_ROWS = 9
_NAME = Qt.ItemDataRole.UserRole


class _Naming(Settings):
    label: str = setting("", "Label", "What charts and sentences call this condition.")
    name: str = setting(..., "Name", "What files and the command line call this condition.")


class _ConditionList(TickList):
    """As tall as its items, so that the panel is usually the only thing that scrolls."""

    def __init__(self) -> None:
        super().__init__("Conditions. Watch shows the ticked ones")
        self.setWordWrap(True)
        self.setTextElideMode(Qt.TextElideMode.ElideNone)
        self.setSpacing(1)

    def fit(self) -> None:
        self.doItemsLayout()
        if last := self.item(min(self.count(), _MOST_ROWS) - 1):
            span = self.visualItemRect(last).bottom() - self.visualItemRect(self.item(0)).top()
            self.setFixedHeight(span + 2 * (self.frameWidth() + self.spacing()) + 2)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        if event.size().width() != event.oldSize().width():
            self.fit()

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.FontChange:
            self.fit()


class _OverrideList(FieldList):
    def make_row(self, key: str, declared: FieldInfo) -> FieldRow:
        row = FieldRow(key, declared, self.make_editor(declared), labelled=True)
        remove = IconButton("close", f"Stop overriding {row.title}")
        remove.setProperty("key", key)
        remove.clicked.connect(self._remove)
        row.add_button(remove)
        return row

    def _remove(self) -> None:
        self.edited.emit(self.sender().property("key"), INHERIT)


class ConditionsEditor(QWidget):
    """Edits a Draft, and then emits `touched` for its owner to settle and show it.

    The signal carries a few words for Undo if the list itself was changed. `rearranged` says that
    controls have come or gone, and `patterns_wanted` names a condition to import patterns for.
    """

    touched = Signal(str)
    rearranged = Signal()
    patterns_wanted = Signal(str)

    def __init__(self, draft: Draft) -> None:
        super().__init__()
        self._draft = draft
        self.selected = ""
        self._listed: dict[str, str] = {}
        self._refused: dict[str, FieldState] = {}

        self.add_button = IconButton("plus", "Add a condition")
        self.duplicate_button = IconButton("content-copy", "Duplicate the selected condition")
        self.remove_button = IconButton("trash-can-outline", "Remove the selected condition")
        self.list = _ConditionList()
        self.message = Note(tone="alert")
        self.fold = Fold("Edit the selected one", "Edit the selected condition")
        self.naming = FieldList(folded=False)
        self.naming.set_fields(form_fields(_Naming))
        self.overrides = _OverrideList(folded=False)
        self.override_button = IconButton("plus", "Override a setting", "Override a setting")
        self.override_menu = QMenu(self)
        self.patterns, self.patterns_note = QWidget(), Note()
        self.drop_patterns = IconButton("close", "Use the experiment's patterns again")
        line = QHBoxLayout(self.patterns)
        line.setContentsMargins(0, 0, 0, 0)
        line.addWidget(self.patterns_note, 1)
        line.addWidget(self.drop_patterns)
        self.patterns_button = IconButton(
            "file-outline", "Import patterns for this condition alone", "Its own patterns…"
        )
        buttons = self.override_button, self.patterns_button
        for widget in (self.naming, self.patterns, self.overrides, *buttons):
            self.fold.inside.addWidget(widget)
        layout = column(self, 2)
        tools = (self.add_button, self.duplicate_button, self.remove_button)
        layout.addLayout(heading("Conditions", *tools))
        for part in self.list, self.message, self.fold:
            layout.addWidget(part)
        self.message.hide()

        self.add_button.clicked.connect(self._add)
        self.duplicate_button.clicked.connect(self._duplicate)
        self.remove_button.clicked.connect(self._remove)
        self.list.itemChanged.connect(self._tick)
        self.list.currentItemChanged.connect(self._select)
        self.list.itemActivated.connect(self._open)
        self.naming.edited.connect(self._rename)
        self.naming.reverted.connect(self._keep_name)
        self.overrides.edited.connect(self._override)
        self.overrides.reverted.connect(self._revert)
        self.override_button.clicked.connect(self._offer_overrides)
        self.patterns_button.clicked.connect(lambda: self.patterns_wanted.emit(self.selected))
        self.drop_patterns.clicked.connect(lambda: self._override(FILES, INHERIT))
        self.override_menu.triggered.connect(self._add_override)

    def forget_refusals(self) -> None:
        self._refused = {}
        self.message.say("")

    def refresh(self) -> None:
        experiment = self._draft.experiment
        labels, watched = edits.labels(experiment), edits.watched(experiment)
        if self.selected not in labels:
            self.selected = watched[0]
        self._show_list(labels, watched)
        editable = self.selected in experiment.conditions
        self.fold.setVisible(editable)
        self.remove_button.setEnabled(editable)
        self.duplicate_button.setEnabled(editable)
        if editable:
            self._show_selected(labels[self.selected])

    def unfold_to(self, key: str, condition: str = "") -> FieldRow | None:
        """The row of a condition that overrides a key: by default the selected one, if it does."""
        experiment = self._draft.experiment
        wanted = [condition] if condition else [self.selected, *experiment.conditions]
        name = next((name for name in wanted if key in experiment.overrides(name)), None)
        if name is None:
            return None
        self.selected, self._refused = name, {}
        self.refresh()
        self.fold.set_open(True)
        return self.overrides.unfold_to(key)

    def compare(self, key: str, declared: FieldInfo, value: Any) -> str:
        """Add a condition with this value, or else return why not."""
        return self._change(f"Compare {declared.title}", edits.with_compared, key, value, declared)

    def _show_list(self, labels: dict[str, str], watched: list[str]) -> None:
        waiting = {place.condition for place in self._draft.pending.edits}
        texts = {
            name: f"{label} (has a refused edit)" if name in waiting else label
            for name, label in labels.items()
        }
        self.list.blockSignals(True)
        while self.list.count() > len(texts):
            self.list.takeItem(self.list.count() - 1)
        for at, (name, text) in enumerate(texts.items()):
            item = self.list.item(at) or QListWidgetItem(self.list)
            item.setText(text)
            item.setData(_NAME, name)
            item.setToolTip(tooltip(f"{labels[name]} ({name})", "Watch shows the ticked ones."))
            item.setCheckState(Qt.CheckState(2 * (name in watched)))
            if name == self.selected:
                self.list.setCurrentItem(item)
        self.list.blockSignals(False)
        if texts != self._listed:
            self._listed = texts
            self.list.fit()

    def _show_selected(self, label: str) -> None:
        draft, name = self._draft, self.selected
        self.naming.show_states(
            {"label": FieldState(label), "name": FieldState(name)} | self._refused
        )
        stimuli = draft.experiment.overrides(name).get(FILES)
        self.patterns.setVisible(bool(stimuli))
        self.patterns_note.say(stimuli.part.describe() if stimuli else "")
        fields = draft.override_rows(name)
        if self.overrides.set_fields(fields):
            self.rearranged.emit()
        self.overrides.show_states({key: draft.state(Place(key, name)) for key in fields})

    def _change(self, words: str, change: Callable[..., Experiment], *arguments: Any) -> str:
        """Change the draft's list of conditions, or else return why not."""
        self.forget_refusals()
        try:
            changed = change(self._draft.experiment, *arguments)
        except SettingError as error:
            self.refresh()
            # The error may lie in a condition that was refused, and so has no label.
            known = error.key.split(".")[1:2] and error.key.split(".")[1] in self._listed
            is_new = error.key.startswith("conditions.") and not known
            return self._draft.explain(error) if error.key and not is_new else error.problem
        if new := [name for name in changed.conditions if name not in self._listed]:
            self.selected = new[-1]
        self._draft.adopt(changed)
        self.touched.emit(words)
        return ""

    def _add(self) -> None:
        self._grow("Add condition", None)

    def _duplicate(self) -> None:
        self._grow("Duplicate condition", self.selected)

    def _grow(self, words: str, copy_of: str | None) -> None:
        problem = self._change(words, edits.with_added, copy_of)
        self.message.say(problem)
        if not problem:
            self._open()

    def _remove(self) -> None:
        self.message.say(self._change("Remove condition", edits.without, self.selected))

    def _tick(self, item: QListWidgetItem) -> None:
        names = set(edits.watched(self._draft.experiment)) ^ {item.data(_NAME)}
        self.message.say(self._change("Watched conditions", edits.with_watched, names))

    def _select(self, item: QListWidgetItem | None) -> None:
        if item:
            self.selected, self._refused = item.data(_NAME), {}
            if self.selected in self._draft.experiment.conditions:
                self._show_selected(self._draft.condition_label(self.selected))

    def _open(self) -> None:
        self.fold.set_open(True)

    def _rename(self, key: str, typed: str) -> None:
        change = edits.with_label if key == "label" else edits.with_name
        if problem := self._change(f"Condition {key}", change, self.selected, typed):
            self._refused = {key: FieldState(typed, problem, pending=True)}
            self.refresh()

    def _keep_name(self) -> None:
        self.forget_refusals()
        self.refresh()

    def _override(self, key: str, value: Any) -> None:
        if key == "patterns.kind" and value is not INHERIT and PATTERN_SOURCES[value].from_user:
            # The kind changes only once there are patterns to show for it.
            self.refresh()
            self.patterns_wanted.emit(self.selected)
            return
        self._draft.pending.put(Place(key, self.selected), value)
        self.touched.emit("")

    def _revert(self, key: str) -> None:
        self._draft.pending.drop(Place(key, self.selected))
        self.touched.emit("")

    def _offer_overrides(self) -> None:
        menu, draft = self.override_menu, self._draft
        for old in menu.findChildren(QMenu):
            old.deleteLater()
        menu.clear()
        taken = {*draft.overrides(self.selected), *draft.experiment.sweep_of(self.selected)}
        for section in SECTIONS:
            submenu = menu.addMenu(section.capitalize())
            for key, declared in draft.fields(section, self.selected).items():
                if not draft.applies(Place(key, self.selected)):
                    continue
                title = "Kind" if key.endswith(".kind") else declared.title or key
                action = submenu.addAction(menu_text(title))
                action.setData(key)
                action.setEnabled(key not in taken)
        menu.popup(self.override_button.mapToGlobal(self.override_button.rect().bottomLeft()))

    def _add_override(self, action: QAction) -> None:
        key = action.data()
        place = Place(key, self.selected)
        self._draft.pending.put(place, self._draft.state(place).value)
        self.touched.emit("")
        if row := self.overrides.unfold_to(key):
            row.control.setFocus()
