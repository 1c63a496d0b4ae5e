"""The row of choices about how a source is read. Only those that apply to it are shown."""

from functools import partial
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QHBoxLayout, QSpinBox, QWidget

from forgetlab.window.importing.sources import ImportSource, Options
from forgetlab.window.panels.editors import ChoiceEditor
from forgetlab.window.widgets.text import plain_label
from forgetlab_engine import limits
from forgetlab_engine.readers import Role

_HEADERS = {None: "Detect", True: "Headings", False: "A pattern"}
_ENCODINGS = {
    None: "Detect",
    "utf-8-sig": "UTF-8",
    "utf-16": "UTF-16",
    "cp1252": "Western",
    "mac-roman": "Western (Mac)",
    "cp1250": "Central European",
    "cp1257": "Baltic",
    "cp1251": "Cyrillic",
    "cp1253": "Greek",
    "cp1254": "Turkish",
    "cp1255": "Hebrew",
    "cp1256": "Arabic",
    "gb18030": "Chinese (simplified)",
    "cp950": "Chinese (traditional)",
    "cp932": "Japanese",
    "cp949": "Korean",
}
_NO_TARGET = {None: "An error", 0.0: "0", 0.5: "0.5", 1.0: "1"}


class OptionsRow(QWidget):
    options_chosen = Signal(object)
    units_chosen = Signal(object, int)

    def __init__(self) -> None:
        super().__init__()
        self.sheet, self.header = ChoiceEditor({}), ChoiceEditor(_HEADERS)
        self.encoding, self.no_target = ChoiceEditor(_ENCODINGS), ChoiceEditor(_NO_TARGET)
        self.units = {
            role: QSpinBox(maximum=limits.MAX_UNITS) for role in (Role.INPUT, Role.TARGET)
        }
        self._options, self._labels = Options(), {}
        line = QHBoxLayout(self)
        line.setContentsMargins(0, 0, 0, 0)
        for words, control in [
            ("Sheet", self.sheet),
            ("First row", self.header),
            ("Encoding", self.encoding),
            ("Input units", self.units[Role.INPUT]),
            ("Output units", self.units[Role.TARGET]),
            ("“No target” is", self.no_target),
        ]:
            control.setAccessibleName(words)
            self._labels[control] = plain_label(words)
            line.addWidget(self._labels[control])
            line.addWidget(control)
        line.addStretch()
        for key in Options._fields:
            getattr(self, key).committed.connect(partial(self._choose, key))
        for role, box in self.units.items():
            box.setKeyboardTracking(False)
            box.valueChanged.connect(partial(self.units_chosen.emit, role))

    def show_source(self, source: ImportSource) -> None:
        self._options = options = source.options
        self.sheet.clear()
        for name in source.sheets:
            self.sheet.addItem(name, name)
        self.sheet.setCurrentText(options.sheet or (source.table.list_name if source.table else ""))
        self.header.setCurrentText(_HEADERS[options.header])
        self.encoding.setCurrentText(_ENCODINGS[options.encoding])
        sparse = {
            one.role: one.width
            for one in (source.table.columns if source.table else ())
            if one.padding is not None
        }
        offered = source.table.options if source.table else Options._fields
        shown: dict[QWidget, bool] = {
            self.sheet: len(source.sheets) > 1,
            self.header: "header" in offered,
            self.encoding: "encoding" in offered,
            self.no_target: source.has_gaps,
        }
        for role, box in self.units.items():
            shown[box] = role in sparse
            box.blockSignals(True)
            box.setMinimum(sparse.get(role, 0))
            box.setValue(source.units.get(role, 0))
            box.blockSignals(False)
        for control, label in self._labels.items():
            control.setVisible(shown[control])
            label.setVisible(shown[control])

    def _choose(self, key: str, value: Any) -> None:
        self.options_chosen.emit(self._options._replace(**{key: value}))
