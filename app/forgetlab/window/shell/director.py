"""Does in the window what a lesson's link asks for."""

from pathlib import Path

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QToolButton, QWidget

from forgetlab.window.shell.parts import Parts
from forgetlab.window.watch.worker import Command
from forgetlab.window.widgets import dialogs
from forgetlab.window.widgets.basic import point_at
from forgetlab_engine.errors import ForgetlabError, suggest
from forgetlab_engine.experiment import Experiment
from forgetlab_engine.lessons.lesson import Cue
from forgetlab_engine.views.watcher import Watcher


class Director(QObject):
    def __init__(self, window: Parts) -> None:
        super().__init__(window)
        self._window = window
        self._loaded: Experiment | None = None
        self._given: set[str] = set()

    def follow(self, cue: Cue, folder: Path) -> None:
        window = self._window
        try:
            if cue.load:
                window.files.leaving.emit()
            experiment = cue.experiment(window.document.experiment, folder)
            if self._would_lose_work(cue, experiment) and not window.files.may_replace():
                return
            self._set_up(cue, experiment)
            self._play(cue)
            if cue.point:
                self._point_at(cue.point)
        except ForgetlabError as error:
            self._fail(error)

    def _fail(self, error: Exception) -> None:
        dialogs.show_error(self._window, error)

    def _would_lose_work(self, cue: Cue, experiment: Experiment) -> bool:
        """Playing with the settings that a lesson loaded is not work to be asked about."""
        document = self._window.document
        is_lessons = self._loaded is not None and document.origin.experiment is self._loaded
        at_risk = _work_in(document.experiment) - (self._given if is_lessons else set())
        return bool(at_risk - _work_in(experiment)) or bool(cue.load and not is_lessons)

    def _set_up(self, cue: Cue, experiment: Experiment) -> None:
        window = self._window
        if cue.load:
            self._loaded, self._given, views = experiment, _work_in(experiment), window.watch.views
            window.document.replace(experiment)
            # The lesson's text goes on speaking of the views that it chose earlier.
            window.watch.show_views(experiment.watch.views or views)
        else:
            self._given |= _work_in(experiment) - _work_in(window.document.experiment)
            window.edit(experiment, "Lesson step")
        (window.modes.study_action if cue.play == "study" else window.modes.watch_action).trigger()
        window.watch.show_views(cue.views)

    def _play(self, cue: Cue) -> None:
        window, player = self._window, self._window.player
        if cue.to:
            player.pause()
            player.do(Command(Watcher.go_to_end_of, cue.to), on_error=self._fail)
        if cue.select:
            player.select_named(cue.select, self._fail)
        if cue.play == "study":
            window.study_controls.run.trigger()
        elif cue.play:
            player.play(one_phase=cue.play == "phase")

    def _point_at(self, name: str) -> None:
        window, controls = self._window, self._window.controls
        buttons = {button.defaultAction(): button for button in window.findChildren(QToolButton)}
        targets: dict[str, QWidget] = {
            "run": buttons[controls.run],
            "step": buttons[controls.steps[1]],
            "new_seed": buttons[controls.new_seed],
            "speed": controls.speed,
            "timeline": window.watch.timeline,
            "study": buttons[window.modes.study_action],
            "teach": buttons[window.workspace.page_actions[window.by_hand]],
        }
        if name in targets:
            point_at(targets[name])
            return
        window.workspace.panel_action.setChecked(True)
        if not window.panel.reveal(name):
            advice = suggest(name, targets)
            raise ForgetlabError(f"This experiment has no setting or control '{name}'. {advice}")


def _work_in(experiment: Experiment) -> set[str]:
    """What someone made, as against the values that they gave to settings."""
    made = [
        *experiment.interventions,
        *experiment.figures,
        *experiment.conditions,
        *(
            pair
            for name in experiment.condition_names
            for pair in experiment.sweep_of(name).items()
        ),
        *(source.digest for source in experiment.sources),
    ]
    return {repr(one) for one in made if one}
