"""Watch mode's actions and toolbar, and the link from the document to the player."""

import secrets
from collections.abc import Sequence
from typing import Any

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtGui import QAction
from PySide6.QtWidgets import (
    QHBoxLayout,
    QLabel,
    QMenu,
    QSlider,
    QSpinBox,
    QToolBar,
    QToolButton,
    QWidget,
    QWidgetAction,
)

from forgetlab.window.document import Document
from forgetlab.window.watch.player import SPEEDS, USUAL_SPEED, Player
from forgetlab.window.watch.worker import Command
from forgetlab.window.widgets.actions import Action
from forgetlab.window.widgets.text import tooltip
from forgetlab_engine import limits
from forgetlab_engine.experiment import Experiment
from forgetlab_engine.playback.spread import TYPICAL_RULE
from forgetlab_engine.views.watcher import Frame, Watcher


class WatchControls(QObject):
    wanted = Signal()
    """The run is about to move, so whatever is half typed should take effect."""

    def __init__(self, parent: QWidget, document: Document, player: Player) -> None:
        super().__init__(parent)
        self._document, self._player = document, player
        self.run = Action(self, "&Run", self._play_or_pause, "Space", "play", "Run or pause")
        self.steps = [
            Action(self, "Step one &pattern", lambda: player.step("pattern"), "Ctrl+,"),
            Action(self, "Step one &epoch", lambda: player.step("epoch"), "Ctrl+.", "step-forward"),
            Action(self, "Step to the phase's e&nd", lambda: player.step("phase"), "Ctrl+/"),
        ]
        self.steps[1].setIconText("Step")
        # A slide clicker sends these keys.
        self.slides = [
            Action(self, "Play the ne&xt phase", self._next_phase, "PgDown"),
            Action(self, "Go &back a phase", self._previous_phase, "PgUp"),
        ]
        self.replay = Action(
            self, "Rep&lay", player.replay, "Ctrl+R", "replay", "Play this run from its start"
        )
        self.new_seed = Action(
            self,
            "New &seed",
            self._reseed,
            "Ctrl+N",
            "dice-5-outline",
            "Draw new patterns and weights",
        )
        self.new_seed.setPriority(Action.Priority.LowPriority)
        self.mark = Action(
            self,
            "&Mark this moment",
            lambda: player.do(Command(Watcher.toggle_mark)),
            "Ctrl+M",
            tip="Measure weight changes from here. Marking the same moment again removes the mark.",
        )
        self.bands = Action(
            self,
            "Bands of &other runs",
            lambda: self._change({"watch.bands": self.bands.isChecked()}, "Bands"),
            tip="Shade the middle half of 25 runs behind each curve",
        )
        self.bands.setCheckable(True)
        self.typical = Action(self, "Watch the &typical run", self._watch_typical, tip=TYPICAL_RULE)
        self.speed = QSlider(Qt.Orientation.Horizontal)
        self.speed.setMaximum(len(SPEEDS) - 1)
        self.speed.setPageStep(1)
        self.speed.setAccessibleName("Speed")
        self._speed_label = QLabel()
        self.speed.valueChanged.connect(self._set_speed)
        self.speed.setValue(USUAL_SPEED)
        self.paces = [
            Action(self, "&Faster", lambda: self.speed.setValue(self.speed.value() + 1), "Ctrl+]"),
            Action(self, "Slo&wer", lambda: self.speed.setValue(self.speed.value() - 1), "Ctrl+["),
        ]
        self.run_number = QSpinBox(minimum=1, maximum=limits.MAX_RUNS)
        self.run_number.setKeyboardTracking(False)
        self.run_number.setPrefix("Run ")
        self.run_number.setAccessibleName("Run number")
        self.run_number.valueChanged.connect(self._watch_run)
        for action in self.run, self.replay, self.new_seed, self.typical, *self.steps, *self.slides:
            action.triggered.connect(self.wanted)
        document.changed.connect(self._follow_document)
        player.playing_changed.connect(self._show_playing)
        player.framed.connect(self._show_run)

    def fill_menu(self, menu: QMenu) -> None:
        for group in (
            [self.run, self.replay, self.mark],
            self.slides,
            self.steps,
            self.paces,
            [self.new_seed, self.typical, self.bands],
        ):
            menu.addActions(group)
            menu.addSeparator()
        menu.setToolTipsVisible(True)

    def fill_toolbar(self, bar: QToolBar) -> None:
        bar.addActions([self.run, self.steps[1], self.replay])
        self._run_button = bar.widgetForAction(self.run)
        _add_menu(bar, self.steps[1], self.steps)
        holder = QWidget()
        row = QHBoxLayout(holder)
        row.setContentsMargins(6, 0, 10, 0)
        row.addWidget(self.speed)
        row.addWidget(self._speed_label)
        self.speed.setFixedWidth(80)
        widths = map(bar.fontMetrics().horizontalAdvance, (speed.label for speed in SPEEDS))
        self._speed_label.setFixedWidth(max(widths))
        bar.addWidget(holder)
        bar.addAction(self.new_seed)
        number = QWidgetAction(self)
        number.setDefaultWidget(self.run_number)
        _add_menu(bar, self.new_seed, [self.new_seed, self.typical, number])

    def keep_views(self, views: list[str]) -> None:
        self._change({"watch.views": views}, "Views")

    def keeping_run(self, experiment: Experiment) -> Experiment:
        """An edit is compared on the run in view, though another might now be the typical one."""
        frame = self._player.frame
        if (
            experiment.watch.run != "typical"
            or frame is None
            or frame.experiment.watch.run != "typical"
        ):
            return experiment
        return experiment.changed({"watch.run": frame.run})

    def _follow_document(self, before: Experiment | None) -> None:
        experiment = self._document.experiment
        self.bands.setChecked(experiment.watch.bands)
        if before is None:
            self._player.pause()
            self._player.selected = None
        if before is None or _watched(before) != _watched(experiment):
            self._player.load(experiment, keep_place=before is not None)

    def _play_or_pause(self) -> None:
        if self._player.playing:
            self._player.pause()
        else:
            self._player.play()

    def _next_phase(self) -> None:
        """A second press does not wait for the phase to play out."""
        if self._player.playing:
            self._player.step("phase")
        else:
            self._player.play(one_phase=True)

    def _previous_phase(self) -> None:
        self._player.pause()
        if frame := self._player.frame:
            starts = [phase.start for phase in frame.phases if phase.start < frame.x]
            self._player.seek(max(starts, default=0))

    def _show_playing(self, playing: bool) -> None:
        # The same width for both words, so that the buttons beside it stay under the pointer.
        self._run_button.setMinimumWidth(5 * self._run_button.fontMetrics().height())
        self.run.setText("Pa&use" if playing else "&Run")
        self.run.set_picture("pause" if playing else "play")

    def _set_speed(self, level: int) -> None:
        self._player.speed = SPEEDS[level]
        self._speed_label.setText(SPEEDS[level].label)

    def _change(self, changes: dict[str, Any], what: str) -> None:
        self._document.edit(self._document.experiment.changed(changes), what)

    def _reseed(self) -> None:
        self._change({"seed": secrets.randbelow(10**6), "watch.run": 1}, "New seed")
        self._player.replay()

    def _watch_typical(self) -> None:
        self._change({"watch.run": "typical"}, "Watch the typical run")

    def _watch_run(self, run: int) -> None:
        self._change({"watch.run": run}, f"Watch run {run}")

    def _show_run(self, frame: Frame) -> None:
        is_typical = frame.experiment.watch.run == "typical"
        shown = frame.run, " (typical)" if is_typical else ""
        if (
            shown != (self.run_number.value(), self.run_number.suffix())
            or not self.run_number.toolTip()
        ):
            self.run_number.blockSignals(True)
            self.run_number.setValue(shown[0])
            self.run_number.setSuffix(shown[1])
            self.run_number.blockSignals(False)
            usual = (
                "Each run has its own patterns and initial weights, the same in every condition."
            )
            self.run_number.setToolTip(tooltip(TYPICAL_RULE if is_typical else usual))


def _add_menu(bar: QToolBar, action: QAction, entries: Sequence[QAction]) -> None:
    button = bar.widgetForAction(action)
    assert isinstance(button, QToolButton)
    button.setMenu(QMenu(button))
    button.menu().addActions(entries)
    button.setPopupMode(QToolButton.ToolButtonPopupMode.MenuButtonPopup)


def _watched(experiment: Experiment) -> object:
    """All that decides what Watch shows."""
    choice = experiment.watch.model_dump(exclude={"views", "settings"})
    return experiment.seed, choice, [(v.title, v.setup) for v in experiment.watched()]
