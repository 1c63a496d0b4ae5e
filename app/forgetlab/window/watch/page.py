"""Watch mode's page: panes of views over the timeline and the narration."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from PySide6.QtCore import QEvent, Qt, QTimer, Signal
from PySide6.QtWidgets import QComboBox, QSplitter, QToolButton, QVBoxLayout, QWidget

from forgetlab.window.plots.pane import ChartPane
from forgetlab.window.watch.narrator import Narrator
from forgetlab.window.watch.player import Player
from forgetlab.window.watch.timeline import Timeline
from forgetlab_engine.charts.chart import Chart
from forgetlab_engine.charts.picking import Pick
from forgetlab_engine.errors import ForgetlabError
from forgetlab_engine.views import VIEWS
from forgetlab_engine.views.watcher import Frame

ITEM_VIEW = "item"
USUAL_VIEWS = ("curves", "items", "codes")
_MILLISECONDS_UNANNOUNCED = 400


class ViewPane(ChartPane):
    def __init__(self, name: str) -> None:
        self.chooser = QComboBox()
        for key, view in VIEWS.items():
            self.chooser.addItem(view.label, key)
        self.chooser.setAccessibleName(f"View in the {name} pane")
        self.chooser.setMaxVisibleItems(len(VIEWS))
        super().__init__(self.chooser)

    @property
    def view(self) -> str:
        return str(self.chooser.currentData())

    def choose(self, view: str) -> None:
        if self.chooser.findData(view) >= 0:
            self.chooser.setCurrentIndex(self.chooser.findData(view))


class WatchPage(QWidget):
    export_asked = Signal(object)
    item_clicked = Signal()

    def __init__(self, player: Player) -> None:
        super().__init__()
        self._player = player
        self._problem_at: object = None
        self._own_views = list(USUAL_VIEWS)
        self._experiment_views: Sequence[str] = ()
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
        self.reset_layout()

        for number, pane in enumerate(self.panes):
            pane.chooser.activated.connect(partial(self._keep_choice, number))
            pane.chooser.currentIndexChanged.connect(self._ask_for_views)
            pane.canvas.picked.connect(self._select)
            pane.export_asked.connect(self.export_asked)
        for splitter in self._rows, self._lower:
            splitter.splitterMoved.connect(self._ask_for_views)
        self.timeline.sliderPressed.connect(player.pause)
        self.timeline.sought.connect(player.seek)
        self._slow_load.timeout.connect(lambda: self.narrator.announce("Getting the run ready…"))
        player.framed.connect(self._show_frame)
        player.loading.connect(self._show_loading)
        player.failed.connect(self._show_problem)

    @property
    def views(self) -> list[str]:
        return [pane.view for pane in self.panes]

    def charts(self) -> list[Chart]:
        return [pane.chart for pane in self._panes_in_view() if pane.chart and pane.chart.panels]

    def layout_state(self) -> list[object]:
        return [list(self._own_views), self._rows.saveState(), self._lower.saveState()]

    def restore_layout(self, state: list[Any]) -> None:
        views, rows, lower = state
        self._own_views = list(views)
        self.follow_experiment(self._experiment_views)
        self._rows.restoreState(rows)
        self._lower.restoreState(lower)

    def follow_experiment(self, views: Sequence[str]) -> None:
        """Panes for which the experiment names no view go back to the user's own choice."""
        self._experiment_views = views
        self.show_views([*views, *self._own_views[len(views) :]])

    def show_views(self, views: Sequence[str]) -> None:
        """For the top, left and right panes."""
        for pane, view in zip(self.panes, views, strict=False):
            pane.choose(view)

    def hide_buttons(self) -> None:
        for button in self.findChildren(QToolButton):
            button.hide()

    def reset_layout(self) -> None:
        self._own_views = list(USUAL_VIEWS)
        self.follow_experiment(self._experiment_views)
        self._rows.setSizes([1100, 1000])
        self._lower.setSizes([1000, 1000])

    def event(self, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.Show, QEvent.Type.Hide):
            self._ask_for_views()
        return super().event(event)

    def _panes_in_view(self) -> list[ViewPane]:
        (top, lower), (left, right) = self._rows.sizes(), self._lower.sizes()
        sizes = top, lower and left, lower and right
        return [
            pane for pane, size in zip(self.panes, sizes, strict=True) if size and self.isVisible()
        ]

    def _keep_choice(self, pane: int, _row: int) -> None:
        self._own_views[pane] = self.panes[pane].view

    def _ask_for_views(self) -> None:
        self._player.show_views(self, [pane.view for pane in self._panes_in_view()])

    def _select(self, found: Pick | None) -> None:
        self._player.select(found.item if found else None)
        if self._player.selected is not None:
            self.item_clicked.emit()

    def _show_frame(self, frame: Frame) -> None:
        self._slow_load.stop()
        for pane in self.panes:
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
