"""The side panel's page on the selected item."""

from collections.abc import Sequence
from typing import cast

from PySide6.QtCore import QEvent, QStringListModel, Qt
from PySide6.QtWidgets import QComboBox, QLineEdit, QListView

from forgetlab.window.plots.pane import ChartPane
from forgetlab.window.watch.page import ITEM_VIEW
from forgetlab.window.watch.player import Player
from forgetlab_engine.charts.picking import Pick
from forgetlab_engine.views.watcher import Frame


class ItemChooser(QComboBox):
    """Shows and sets the one selection that all views share. Typing a name jumps to it."""

    def __init__(self, player: Player) -> None:
        super().__init__()
        self._player, self._list = player, QStringListModel(self)
        self._names: Sequence[str] = ()
        self._selected: int | None = None
        view = QListView()
        view.setUniformItemSizes(True)
        self.setView(view)
        self.setModel(self._list)
        # Editable, it drops down a list; Fusion's own menu would measure every one of 60,000 names.
        self.setEditable(True)
        self.setInsertPolicy(QComboBox.InsertPolicy.NoInsert)
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.setMinimumContentsLength(12)
        cast(QLineEdit, self.lineEdit()).setPlaceholderText("Choose an item")
        self.setAccessibleName("Selected item")
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.activated.connect(player.select)
        player.framed.connect(self._show_frame)

    def _show_frame(self, frame: Frame) -> None:
        renamed = frame.patterns.names is not self._names
        if renamed:
            self._names = frame.patterns.names
            self._list.setStringList(list(self._names))
        if renamed or frame.selected != self._selected:
            self._selected = frame.selected
            self.setCurrentIndex(-1 if frame.selected is None else frame.selected)


class Inspector(ChartPane):
    def __init__(self, player: Player) -> None:
        self.chooser = ItemChooser(player)
        super().__init__(self.chooser)
        self._player = player
        self.canvas.picked.connect(self._select)
        player.framed.connect(self._show_frame)

    def event(self, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.Show, QEvent.Type.Hide):
            self._player.show_views(self, [ITEM_VIEW] if self.isVisible() else [])
        return super().event(event)

    def _select(self, found: Pick | None) -> None:
        if found and found.item is not None:
            self._player.select(found.item)

    def _show_frame(self, frame: Frame) -> None:
        if ITEM_VIEW in frame.charts:
            self.item_names = frame.patterns.names
            self.show_chart(frame.charts[ITEM_VIEW])
