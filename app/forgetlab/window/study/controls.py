"""Study mode's actions and toolbar."""

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QHBoxLayout, QInputDialog, QMenu, QProgressBar, QToolBar, QWidget

from forgetlab.window.study.plan import PlanPanel
from forgetlab.window.study.study_list import ListedStudy, StudyList
from forgetlab.window.widgets import dialogs
from forgetlab.window.widgets.actions import Action
from forgetlab.window.widgets.text import plain_label
from forgetlab.window.widgets.waiting import show_share
from forgetlab_engine import limits
from forgetlab_engine.errors import ForgetlabError


class StudyControls(QObject):
    starting = Signal()
    noted = Signal(str)

    def __init__(self, window: QWidget, plan: PlanPanel, study_list: StudyList) -> None:
        super().__init__(window)
        self._window, self._plan, self._study_list = window, plan, study_list
        self.run = Action(self, "&Run study", self._run, "Ctrl+Return", "play")
        self.cancel = Action(
            self,
            "&Cancel",
            study_list.cancel,
            "Ctrl+Backspace",
            "stop",
            "Stop, and keep finished runs",
        )
        self.resume = Action(
            self, "C&ontinue", self._resume, "", "play-pause", "Do this study's missing runs"
        )
        self.more = Action(self, "&More runs…", self._more, "", "plus", "Add runs to this study")
        self._actions = [self.run, self.cancel, self.resume, self.more]
        self.bar, self.status = QProgressBar(textVisible=False), plain_label()
        self.bar.setAccessibleName("Progress of the study")
        self.bar.setFixedSize(8 * self.bar.fontMetrics().height(), 10)
        self._holder = QWidget()
        row = QHBoxLayout(self._holder)
        row.setContentsMargins(10, 0, 0, 0)
        row.addWidget(self.bar)
        row.addWidget(self.status)
        study_list.changed.connect(self._show)
        study_list.failed.connect(self._fail)
        self._show()

    def fill_menu(self, menu: QMenu) -> None:
        menu.addActions(self._actions)

    def fill_toolbar(self, bar: QToolBar) -> None:
        bar.addActions(self._actions)
        bar.addWidget(self._holder)

    def _run(self) -> None:
        self._plan.commit_typing()
        self.starting.emit()
        experiment = self._plan.experiment
        if experiment is None:
            self.noted.emit("Mend what is marked in the study's settings first.")
            return
        listed = self._study_list.begun(experiment)
        if listed is None or experiment.runs < listed.study.experiment.runs:
            self._study_list.start(experiment)
            return
        self._study_list.reword(listed, experiment)
        if listed.study.can_go_on:
            self._carry_on(listed)
        else:
            self.noted.emit("This study has been run. Change a setting or the seed, or add runs.")

    def _resume(self) -> None:
        if listed := self._study_list.current:
            self._carry_on(listed)

    def _more(self) -> None:
        if listed := self._study_list.current:
            now = listed.study.experiment.runs
            runs, agreed = QInputDialog.getInt(
                self._window, "More runs", "Runs of each, in all:", 2 * now, now, limits.MAX_RUNS
            )
            if agreed:
                self._carry_on(listed, runs)

    def _carry_on(self, listed: ListedStudy, runs: int = 0) -> None:
        try:
            self._study_list.carry_on(listed, runs)
        except ForgetlabError as error:
            self._fail(error)

    def _fail(self, error: Exception) -> None:
        dialogs.show_error(self._window, error)

    def _show(self) -> None:
        progress, listed = self._study_list.progress, self._study_list.current
        self.run.setEnabled(not progress)
        self.cancel.setEnabled(bool(progress))
        self.resume.setEnabled(bool(not progress and listed and listed.study.can_go_on))
        self.more.setEnabled(bool(not progress and listed))
        self.bar.setVisible(bool(progress))
        if progress:
            show_share(self.bar, progress)
            self.status.setText(progress.describe())
        elif listed:
            stopped = "" if listed.study.is_complete else "Stopped at "
            self.status.setText(
                f"{stopped}{listed.study.finished:,} of {listed.study.total:,} runs"
            )
        else:
            self.status.clear()
