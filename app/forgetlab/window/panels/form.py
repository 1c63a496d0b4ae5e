"""Forms generated from settings classes."""

from collections.abc import Mapping
from functools import partial
from typing import Any, Generic, TypeVar

from pydantic.fields import FieldInfo
from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from forgetlab.window.panels.editors import Editor, editor_for
from forgetlab.window.panels.entries_editor import EntriesEditor, entry_class
from forgetlab.window.panels.row import FieldRow, FieldState
from forgetlab.window.panels.values import Unreadable
from forgetlab.window.widgets.basic import Fold, chain_tabs, column, discard
from forgetlab_engine.errors import SettingError
from forgetlab_engine.settings import Presentation, Settings, presentation
from forgetlab_engine.wording import capitalised

S = TypeVar("S", bound=Settings)


def form_fields(settings: type[Settings]) -> dict[str, FieldInfo]:
    """The fields of a class that belong in a form."""
    return {name: field for name, field in settings.model_fields.items() if presentation(field)}


class FieldList(QWidget):
    """Rows for some fields, with all but the main ones folded away. It validates nothing.

    Keys are the fields' names, after a dotted section if there is one.
    """

    edited = Signal(str, object)
    reverted = Signal(str)
    link_followed = Signal(str)

    def __init__(self, name: str = "", *, folded: bool = True) -> None:
        super().__init__()
        self.rows: dict[str, FieldRow] = {}
        self._folded = folded
        self.fold = Fold("More settings", " ".join(f"More {name.lower()} settings".split()))
        self._layout = column(self)
        self._layout.addWidget(self.fold)
        self.fold.hide()

    def set_fields(self, fields: Mapping[str, FieldInfo]) -> bool:
        """Keep the rows that are still right and make the rest. True if anything changed."""
        reused = {
            key: row
            for key, row in self.rows.items()
            if key in fields and row.declared is fields[key]
        }
        if list(reused) == list(self.rows) == list(fields):
            return False
        for key in self.rows.keys() - reused.keys():
            discard(self.rows[key])
        self.rows = {key: reused.get(key) or self._row(key, field) for key, field in fields.items()}
        main = [row for row in self.rows.values() if not self._is_folded(row)]
        for at, row in enumerate(main):
            self._layout.insertWidget(at, row)
        for at, row in enumerate(filter(self._is_folded, self.rows.values())):
            self.fold.inside.insertWidget(at, row)
        return True

    def show_states(self, states: Mapping[str, FieldState]) -> None:
        for key, row in self.rows.items():
            state = states[key]
            newly_refused = state.problem and not (row.state and row.state.problem)
            row.show_state(state)
            row.setVisible(state.pending or state.applies)
            if newly_refused and self._is_folded(row):
                self.fold.set_open(True)
        folded = filter(self._is_folded, self.rows.values())
        self.fold.setVisible(any(not row.isHidden() for row in folded))

    def unfold_to(self, key: str) -> FieldRow | None:
        """The row for a key, brought out even if it has no effect at present."""
        row = self.rows.get(key)
        if row:
            row.show()
            if self._is_folded(row):
                self.fold.show()
                self.fold.set_open(True)
        return row

    def make_row(self, key: str, declared: FieldInfo) -> FieldRow:
        # A section's heading is its kind's label.
        return FieldRow(
            key, declared, self.make_editor(declared), labelled=not key.endswith(".kind")
        )

    def make_editor(self, declared: FieldInfo) -> Editor:
        if entry_class(declared):
            return EntriesEditor(declared, partial(SettingsForm, folded=False))
        return editor_for(declared)

    def _row(self, key: str, declared: FieldInfo) -> FieldRow:
        row = self.make_row(key, declared)
        row.edited.connect(self.edited)
        row.reverted.connect(self.reverted)
        row.link_followed.connect(self.link_followed)
        return row

    def _is_folded(self, row: FieldRow) -> bool:
        return self._folded and not _shown(row).main


def _shown(row: FieldRow) -> Presentation:
    return presentation(row.declared) or Presentation()


class SettingsForm(QWidget, Generic[S]):
    """A form for one Settings value, with inline validation.

    `settings` is always valid. `edited` carries each new value and the label of what changed.
    `validity_changed` tells a dialog whether all that is typed has been taken.
    """

    edited = Signal(object, str)
    validity_changed = Signal(bool)

    def __init__(self, settings: S, *, folded: bool = True) -> None:
        super().__init__()
        self.settings = settings
        self.fields = FieldList(folded=folded)
        self._refused: dict[str, FieldState] = {}
        self.fields.set_fields(form_fields(type(settings)))
        column(self).addWidget(self.fields)
        chain_tabs(self)
        self.fields.edited.connect(self._edit)
        self.fields.reverted.connect(self._show)
        self._show()

    def _edit(self, key: str, value: Any) -> None:
        before = self.settings
        try:
            if isinstance(value, Unreadable):
                raise SettingError(key, value.problem)
            self.settings = before.parse({**dict(before), key: value})
        except SettingError as error:
            self._refused[key], key = FieldState(value, capitalised(error.problem), True), ""
        self._show(key)
        if self.settings != before:
            self.edited.emit(self.settings, self.fields.rows[key].title)

    def _show(self, settled: str = "") -> None:
        self._refused.pop(settled, None)
        self.fields.show_states({key: FieldState(to) for key, to in self.settings} | self._refused)
        self.is_valid = not self._refused
        self.validity_changed.emit(self.is_valid)
