"""The switch between Watch and Study."""

from collections.abc import Callable
from typing import TypeVar

from PySide6.QtCore import Signal
from PySide6.QtGui import QAction, QActionGroup
from PySide6.QtWidgets import QStackedWidget, QToolBar, QWidget

from forgetlab.window.study.page import StudyPage
from forgetlab.window.watch.page import WatchPage
from forgetlab.window.widgets.actions import Action

W = TypeVar("W", bound=QWidget)


class Modes(QStackedWidget):
    study_shown = Signal()
    watch_shown = Signal()

    def __init__(self, watch: WatchPage, study: StudyPage) -> None:
        super().__init__()
        self.watch, self.study = watch, study
        self.addWidget(watch)
        self.addWidget(study)
        self.watch_action = Action(
            self, "&Watch", self._follow, "Ctrl+1", "eye-outline", "Watch one run unfold"
        )
        self.study_action = Action(
            self, "&Study", self._follow, "Ctrl+2", "chart-scatter-plot", "Compare many runs"
        )
        self.switch = QActionGroup(self)
        for action in self.watch_action, self.study_action:
            action.setCheckable(True)
            self.switch.addAction(action)
        self.watch_action.setChecked(True)
        self._owners: dict[QAction, QWidget] = {}

    @property
    def is_study(self) -> bool:
        return self.currentWidget() is self.study

    def share(self, holder: W, watch: Callable[[W], None], study: Callable[[W], None]) -> None:
        """Each mode fills a menu or toolbar, and its actions are there only while it is shown."""
        for page, fill in (self.watch, watch), (self.study, study):
            before = len(holder.actions())
            fill(holder)
            self._owners |= dict.fromkeys(holder.actions()[before:], page)
        self._show_actions()

    def fill_toolbar(self, bar: QToolBar) -> None:
        bar.addActions(self.switch.actions())
        bar.addSeparator()

    def _follow(self) -> None:
        was_study = self.is_study
        self.setCurrentWidget(self.study if self.study_action.isChecked() else self.watch)
        self._show_actions()
        if self.is_study != was_study:
            (self.study_shown if self.is_study else self.watch_shown).emit()

    def _show_actions(self) -> None:
        for action, page in self._owners.items():
            action.setVisible(page is self.currentWidget())
