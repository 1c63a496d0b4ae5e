"""Drawing a new item, unit by unit."""

import math
from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import QPointF, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QColor, QKeyEvent, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import (
    QDialog,
    QDialogButtonBox,
    QFormLayout,
    QLineEdit,
    QPushButton,
    QWidget,
)

from forgetlab.window.plots.canvas import look_of
from forgetlab.window.plots.layers import shades
from forgetlab.window.plots.panel import draw_fitted
from forgetlab.window.widgets.basic import Note
from forgetlab_engine.arrays import Floats
from forgetlab_engine.patterns import PatternSet, Slot

_PIXELS_FOR_A_WIDER_PEN = 20
_MOST_IN_A_ROW = 16
_ARROWS = {
    Qt.Key.Key_Left: (0, -1),
    Qt.Key.Key_Right: (0, 1),
    Qt.Key.Key_Up: (-1, 0),
    Qt.Key.Key_Down: (1, 0),
}


class UnitGrid(QWidget):
    """Click or drag to switch units; or move with the arrows and press Space.

    Slots get a row each, in which one word is on.
    """

    changed = Signal()

    def __init__(
        self, name: str, values: Floats, slots: Sequence[Slot], shape: tuple[int, int] | None = None
    ) -> None:
        super().__init__()
        self._shape = shape
        self.values = values.astype(float)
        units = np.arange(len(values))
        self._has_words = sum(len(slot.words) for slot in slots) == len(values)
        self._is_one_of = [slot.is_one_of for slot in slots] if self._has_words else []
        self._words = [word for slot in slots for word in slot.words] if self._has_words else []
        across = len(values) if len(values) <= _MOST_IN_A_ROW else math.ceil(math.sqrt(len(values)))
        across = shape[1] if shape else across
        starts = (
            [slot.start for slot in slots] if self._has_words else range(0, len(values), across)
        )
        self._rows = np.split(units, starts[1:])
        self._cursor, self._ink = (0, 0), 1.0
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setAccessibleName(name)
        self.setMinimumSize(self.sizeHint())

    def sizeHint(self) -> QSize:
        em, across = self.fontMetrics().height(), max(map(len, self._rows))
        width, height = (3.8 * em if self._has_words else 2 * em), 2 * em
        shrink = min(1, 640 / (across * width), 300 / (len(self._rows) * height))
        return QSize(round(across * width * shrink), round(len(self._rows) * height * shrink))

    def clear(self) -> None:
        self.values[:] = 0
        self.update()
        self.changed.emit()

    def box_of(self, row: int, column: int) -> QRectF:
        size = self.sizeHint()
        width, height = size.width() / max(map(len, self._rows)), size.height() / len(self._rows)
        return QRectF(column * width, row * height, width - 1, height - 1)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if self._point_at(event.position()):
            self._switch()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._point_at(event.position()):
            self._paint_unit()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if move := _ARROWS.get(Qt.Key(event.key())):
            row = (self._cursor[0] + move[0]) % len(self._rows)
            self._cursor = row, (self._cursor[1] + move[1]) % len(self._rows[row])
            self.update()
        elif event.key() == Qt.Key.Key_Space:
            self._switch()
        else:
            super().keyPressEvent(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        look = look_of(self)
        table = shades(look.colors.colormaps["activation"])[:-1]
        with QPainter(self) as painter:
            for row, units in enumerate(self._rows):
                for column, unit in enumerate(units):
                    level, box = min(max(self.values[unit], 0), 1), self.box_of(row, column)
                    focused = self.hasFocus() and (row, column) == self._cursor
                    painter.setPen(look.pen("selected", 1.2) if focused else look.pen("muted", 0.2))
                    painter.setBrush(QColor(*table[round(level * (len(table) - 1))].tolist()))
                    painter.drawRect(box)
                    if self._words:
                        painter.setPen(look.color("paper" if level > 0.5 else "ink"))
                        draw_fitted(painter, box, self._words[unit], look.font)

    def _point_at(self, position: QPointF) -> bool:
        cell = self.box_of(1, 1)
        row, column = int(position.y() // cell.top()), int(position.x() // cell.left())
        inside = 0 <= row < len(self._rows) and 0 <= column < len(self._rows[row])
        self._cursor = (row, column) if inside else self._cursor
        return inside

    def _switch(self) -> None:
        row, column = self._cursor
        self._ink = float(
            any(self._is_one_of[row : row + 1]) or self.values[self._rows[row][column]] < 0.5
        )
        self._paint_unit()

    def _paint_unit(self) -> None:
        row, column = self._cursor
        if any(self._is_one_of[row : row + 1]):
            self.values[self._rows[row]] = 0
        if self._shape and self._ink:
            # A pen's stroke is wider than one pixel, and a network trained on those expects it.
            reach = 1 + self._shape[1] // _PIXELS_FOR_A_WIDER_PEN
            rows, columns = np.indices(self._shape)
            ink = 1 - np.hypot(rows - row, columns - column).ravel() / (reach + 0.7)
            self.values = np.maximum(self.values, ink)
        self.values[self._rows[row][column]] = self._ink
        self.update()
        self.changed.emit()


class DrawingDialog(QDialog):
    """Starts from the item `like`."""

    def __init__(self, parent: QWidget, patterns: PatternSet, like: int) -> None:
        super().__init__(parent)
        self.setWindowTitle("Draw an item")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._taken = set(patterns.names)
        free = (
            f"drawn {n}" for n in range(1, len(patterns) + 2) if f"drawn {n}" not in self._taken
        )
        self.name = QLineEdit(next(free))
        self.inputs = UnitGrid(
            "Input", patterns.inputs[like], patterns.input_slots, patterns.input_shape
        )
        self.targets = UnitGrid("Target", patterns.targets[like], patterns.target_slots)
        self._problem = Note(tone="alert")
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel)
        self.teach = buttons.addButton("Teach it", QDialogButtonBox.ButtonRole.AcceptRole)
        clear: QPushButton = buttons.addButton("Clear", QDialogButtonBox.ButtonRole.ResetRole)
        for grid in self.inputs, self.targets:
            clear.clicked.connect(grid.clear)
        buttons.accepted.connect(self.accept)
        buttons.rejected.connect(self.reject)
        self.name.textChanged.connect(self._check_name)
        form = QFormLayout(self)
        form.addRow(
            Note(f"This starts as a copy of “{patterns.names[like]}”. Click units to switch them.")
        )
        for label, widget in (
            ("&Name", self.name),
            ("&Input", self.inputs),
            ("&Target", self.targets),
        ):
            form.addRow(label, widget)
        form.addRow(self._problem)
        form.addRow(buttons)

    def _check_name(self, text: str) -> None:
        name = text.strip()
        self._problem.say("An item has that name already." if name in self._taken else "")
        self.teach.setEnabled(bool(name) and name not in self._taken)
