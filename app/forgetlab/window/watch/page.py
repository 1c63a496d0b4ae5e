"""Watch mode's page: panes of views over the timeline and the narration."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from PySide6.QtCore import QEvent, Qt, QTimer, Signal
from PySide6.QtWidgets import QComboBox, QSplitter, QVBoxLayout, QWidget

from forgetlab.window.plots.pane import ChartPane
from forgetlab.window.watch.narrator import Narrator
from forgetlab.window.watch.player import Player
from forgetlab.window.watch.timeline import Timeline
from forgetlab.window.widgets.basic import IconButton
from forgetlab_engine.charts.chart import Chart
from forgetlab_engine.charts.picking import Pick
from forgetlab_engine.errors import ForgetlabError
from forgetlab_engine.views import VIEWS
from forgetlab_engine.views.watcher import Frame

ITEM_VIEW = "item"
USUAL_VIEWS = ("accuracy", "items")
_PANES_PRESENTED = 2
_MILLISECONDS_UNANNOUNCED = 400


class ViewPane(ChartPane):
    def __init__(self, name: str) -> None:
        self.chooser = QComboBox()
        for key, view in VIEWS.items():
            self.chooser.addItem(view.label, key)
        self.chooser.setAccessibleName(f"View in the {name} pane")
        self.chooser.setMaxVisibleItems(len(VIEWS))
        super().__init__(self.chooser)
        self.add, self.shut = (
            IconButton("plus", "Add a pane"),
            IconButton("close", "Close this pane"),
        )
        self.maximise = IconButton("arrow-expand", "Show only this pane")
        self.maximise.setCheckable(True)
        self.add_buttons(self.add, self.maximise, self.shut)

    @property
    def view(self) -> str:
        return str(self.chooser.currentData())


class WatchPage(QWidget):
    """`views_chosen` carries the views that the user wants, for the experiment to keep."""

    export_asked = Signal(object)
    item_clicked = Signal()
    views_chosen = Signal(list)

    def __init__(self, player: Player) -> None:
        super().__init__()
        self._player = player
        self._problem_at: object = None
        self.views: list[str] = []
        self._is_presenting = False
        self._slow_load = QTimer(self, singleShot=True, interval=_MILLISECONDS_UNANNOUNCED)
        self.panes = [ViewPane(name) for name in ("top", "left", "right")]
        self.timeline, self.narrator = Timeline(), Narrator()
        self._lower, self._rows = QSplitter(), QSplitter(Qt.Orientation.Vertical)
        self._rows.addWidget(self.panes[0])
        self._rows.addWidget(self._lower)
        for pane in self.panes[1:]:
            self._lower.addWidget(pane)

        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(2)
        layout.addWidget(self._rows, 1)
        layout.addWidget(self.timeline)
        layout.addWidget(self.narrator)
        self.show_views(USUAL_VIEWS)
        self.reset_layout()

        for number, pane in enumerate(self.panes):
            pane.chooser.activated.connect(self._keep_choices)
            pane.add.clicked.connect(self._add_pane)
            pane.shut.clicked.connect(partial(self._close_pane, number))
            pane.maximise.clicked.connect(self._arrange)
            pane.canvas.picked.connect(self._select)
            pane.board.picked.connect(self._select)
            pane.export_asked.connect(self.export_asked)
        for splitter in self._rows, self._lower:
            splitter.setChildrenCollapsible(False)
        self.timeline.sliderPressed.connect(player.pause)
        self.timeline.sought.connect(player.seek)
        self._slow_load.timeout.connect(lambda: self.narrator.announce("Getting the run ready…"))
        player.framed.connect(self._show_frame)
        player.loading.connect(self._show_loading)
        player.failed.connect(self._show_problem)

    def charts(self) -> list[Chart]:
        return [pane.chart for pane in self._panes_in_view() if pane.chart and pane.chart.panels]

    def layout_state(self) -> list[object]:
        return [self._rows.saveState(), self._lower.saveState()]

    def restore_layout(self, state: list[Any]) -> None:
        self._rows.restoreState(state[-2])
        self._lower.restoreState(state[-1])

    def follow_experiment(self, views: Sequence[str]) -> None:
        for pane in self.panes:
            pane.maximise.setChecked(False)
        self.show_views(views or USUAL_VIEWS)
        self._arrange()

    def show_views(self, views: Sequence[str]) -> None:
        """A pane for each: on top, then below, where a third goes on the right."""
        if (known := [view for view in views if view in VIEWS]) and known != self.views:
            self.views = known[: len(self.panes)]
            for pane, view in zip(self.panes, self.views, strict=False):
                pane.chooser.setCurrentIndex(pane.chooser.findData(view))
                pane.maximise.setChecked(pane.maximise.isChecked() and len(self.views) > 1)
            self._arrange()

    def set_presenting(self, presenting: bool) -> None:
        """At most two panes, with no controls."""
        self._is_presenting = presenting
        self._arrange()

    def reset_layout(self) -> None:
        self._rows.setSizes([1250, 1000])
        self._lower.setSizes([1000, 1000])

    def event(self, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.Show, QEvent.Type.Hide):
            self._ask_for_views()
        return super().event(event)

    def _shown_panes(self) -> list[ViewPane]:
        panes = self.panes[: len(self.views)]
        alone = [pane for pane in panes if pane.maximise.isChecked()]
        return alone or panes[: _PANES_PRESENTED if self._is_presenting else None]

    def _panes_in_view(self) -> list[ViewPane]:
        return self._shown_panes() if self.isVisible() else []

    def _arrange(self) -> None:
        shown, count = self._shown_panes(), len(self.views)
        self._lower.setVisible(shown != self.panes[:1])
        for pane in self.panes:
            pane.setVisible(pane in shown)
            for control in (pane.chooser, *pane.findChildren(IconButton)):
                control.setVisible(not self._is_presenting)
            if not self._is_presenting:
                pane.add.setVisible(pane is self.panes[count - 1] and count < len(self.panes))
                pane.shut.setVisible(count > 1)
                pane.maximise.setVisible(count > 1)
        self._ask_for_views()

    def _choose(self, views: list[str]) -> None:
        self.show_views(views)
        self.views_chosen.emit(views)

    def _keep_choices(self) -> None:
        self._choose([pane.view for pane in self.panes[: len(self.views)]])

    def _add_pane(self) -> None:
        for pane in self.panes:
            pane.maximise.setChecked(False)
        self._choose(
            [*self.views, next(one for one in (*USUAL_VIEWS, *VIEWS) if one not in self.views)]
        )

    def _close_pane(self, number: int) -> None:
        self.panes[number].maximise.setChecked(False)
        self._choose(self.views[:number] + self.views[number + 1 :])

    def _ask_for_views(self) -> None:
        self._player.show_views(self, [pane.view for pane in self._panes_in_view()])

    def _select(self, found: Pick | None) -> None:
        self._player.select(found.item if found else None)
        if self._player.selected is not None:
            self.item_clicked.emit()

    def _show_frame(self, frame: Frame) -> None:
        self._slow_load.stop()
        for pane in self._shown_panes():
            if pane.view in frame.charts:
                pane.item_names = frame.patterns.names
                pane.show_chart(frame.charts[pane.view])
        self.timeline.show_moment(frame.phases, frame.x, frame.mark)
        if self._problem_at != (frame.moment, id(frame.experiment)):
            self._problem_at = None
            self.narrator.tell(frame.narration)

    def _show_loading(self) -> None:
        if self._player.frame is None:
            self.narrator.announce(
                "Getting ready. The very first start also compiles the learning rule."
            )
        else:
            # Until then the plots are still those of the run before.
            self._slow_load.start()

    def _show_problem(self, error: Exception) -> None:
        self._slow_load.stop()
        if not isinstance(error, ForgetlabError):
            raise error
        self.narrator.announce(str(error), is_problem=True)
        if frame := self._player.frame:
            self._problem_at = frame.moment, id(frame.experiment)
        else:
            for pane in self.panes:
                pane.show_chart(Chart("", "", "These settings cannot be run.", ()))
