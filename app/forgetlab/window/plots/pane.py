"""A chart with its legend, help and export button."""

import math
from collections.abc import Sequence

from PySide6.QtCore import QPoint, Qt, Signal
from PySide6.QtGui import QPalette, QResizeEvent
from PySide6.QtWidgets import QFrame, QGridLayout, QHBoxLayout, QToolTip, QVBoxLayout, QWidget

from forgetlab.window.plots.canvas import ChartCanvas
from forgetlab.window.plots.card_board import CardBoard
from forgetlab.window.plots.legend import Legend
from forgetlab.window.widgets.basic import IconButton
from forgetlab.window.widgets.text import plain_label, tooltip
from forgetlab_engine.charts.chart import Chart
from forgetlab_engine.charts.picking import Pick

_LEAST_EMS_FOR_LEGEND = 19


class ChartPane(QFrame):
    """`chooser` goes at the left of the header, to say or choose what is shown."""

    export_asked = Signal(object)

    def __init__(self, chooser: QWidget) -> None:
        super().__init__()
        self.canvas, self.board, self._legend = ChartCanvas(), CardBoard(), Legend()
        self.chart: Chart | None = None
        self.board.hide()
        self.item_names: Sequence[str] = ()
        self._nothing = plain_label(wrap=True)
        self._nothing.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._nothing.setForegroundRole(QPalette.ColorRole.PlaceholderText)
        self._nothing.hide()
        self._help = IconButton("help-circle-outline", "How to read this plot")
        self.export_button = IconButton("tray-arrow-down", "Export this plot")
        self._help.clicked.connect(self._explain)
        self.export_button.clicked.connect(self._ask_export)
        self.canvas.hovered.connect(self._describe)

        self._chooser, self._header = chooser, QGridLayout()
        self._header.setContentsMargins(4, 3, 2, 0)
        self._header.setSpacing(0)
        self._header.addWidget(chooser, 0, 0)
        self._header.setColumnMinimumWidth(1, 10)
        self._header.setColumnStretch(2, 1)
        self._header.addWidget(self._legend, 0, 2)
        self._buttons = QHBoxLayout()
        self._header.addLayout(self._buttons, 0, 3)
        self.add_buttons(self._help, self.export_button)
        self._legend_is_below = False
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(0)
        layout.addLayout(self._header)
        layout.addWidget(self.canvas, 1)
        layout.addWidget(self.board, 1)
        layout.addWidget(self._nothing, 1)
        self.setBackgroundRole(QPalette.ColorRole.Base)
        self.setAutoFillBackground(True)

    def add_buttons(self, *buttons: QWidget) -> None:
        for button in buttons:
            self._buttons.addWidget(button)

    def show_chart(self, chart: Chart) -> None:
        if self.chart is None or (chart.title, chart.caption) != (
            self.chart.title,
            self.chart.caption,
        ):
            self._help.setToolTip(tooltip(chart.caption))
            self._nothing.setText(chart.caption)
            for drawing in self.canvas, self.board:
                drawing.setAccessibleName(chart.title)
                drawing.setAccessibleDescription(chart.caption)
        self.chart, has_cards = chart, bool(chart.cards)
        self.canvas.setVisible(bool(chart.panels) and not has_cards)
        self.board.setVisible(has_cards)
        self._nothing.setVisible(not chart.panels)
        self.export_button.setEnabled(bool(chart.panels))
        self._legend.show_chart(chart)
        (self.board if has_cards else self.canvas).show_chart(chart)

    def resizeEvent(self, event: QResizeEvent) -> None:
        """The legend gets a row of its own where it would be squeezed."""
        room = self.width() - self._chooser.sizeHint().width()
        below = room < _LEAST_EMS_FOR_LEGEND * self.fontMetrics().height()
        if below != self._legend_is_below:
            self._legend_is_below = below
            self._header.removeWidget(self._legend)
            self._header.addWidget(self._legend, *((1, 0, 1, 4) if below else (0, 2, 1, 1)))

    def _ask_export(self) -> None:
        if self.chart:
            self.export_asked.emit(self.chart)

    def _explain(self) -> None:
        QToolTip.showText(
            self._help.mapToGlobal(self._help.rect().bottomLeft()), self._help.toolTip()
        )

    def _describe(self, found: Pick | None, where: QPoint) -> None:
        text = self.chart.caption if self.chart else ""
        if found:
            named = found.item is not None and found.item < len(self.item_names)
            parts = [
                self.item_names[found.item] if named and found.item is not None else "",
                "" if found.run is None else f"Run {found.run} (click to watch it)",
                "" if math.isnan(found.value) else f"{found.value:.3g}",
            ]
            text = found.note or ": ".join(filter(None, parts)) or text
        QToolTip.showText(where, tooltip(text), self.canvas)
