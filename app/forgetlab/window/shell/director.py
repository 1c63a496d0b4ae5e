"""Does in the window what a lesson's link asks for."""

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QToolButton, QWidget

from forgetlab.window.shell.parts import Parts
from forgetlab.window.watch.worker import Command
from forgetlab.window.widgets import dialogs
from forgetlab.window.widgets.basic import point_at
from forgetlab_engine.errors import ForgetlabError, suggest
from forgetlab_engine.experiment import Experiment
from forgetlab_engine.lessons.lesson import Link
from forgetlab_engine.lessons.links import Stage
from forgetlab_engine.views.watcher import Watcher


class Director(QObject):
    def __init__(self, window: Parts) -> None:
        super().__init__(window)
        self._window = window
        self._loaded: Experiment | None = None

    def follow(self, link: Link) -> bool:
        window = self._window
        try:
            if link.is_step:
                window.files.leaving.emit()
            stage = link.stage_from(window.document.experiment)
            if link.is_step:
                if self._would_lose_work(stage) and not window.files.may_replace():
                    return False
                self._set_up(stage)
                self._play(stage)
            if stage.point:
                self._point_at(stage.point)
        except ForgetlabError as error:
            self._fail(error)
        return True

    def _fail(self, error: Exception) -> None:
        dialogs.show_error(self._window, error)

    def _would_lose_work(self, stage: Stage) -> bool:
        """Playing with the settings that a lesson loaded is not work to be asked about."""
        document, experiment = self._window.document, stage.experiment
        at_risk = _work_in(document.experiment) - _work_in(experiment)
        if self._loaded is None or document.origin.experiment is not self._loaded:
            return bool(at_risk) or not stage.is_readers
        return bool(at_risk - _work_in(self._loaded))

    def _set_up(self, stage: Stage) -> None:
        window, experiment = self._window, stage.experiment
        if stage.is_readers:
            window.edit(experiment, "Lesson step")
        elif experiment != window.document.experiment:
            self._loaded = experiment
            window.document.replace(experiment)
        else:
            # The run is kept, but an act that is still on its way must not join it.
            window.document.openings += 1
        modes = window.modes
        (modes.study_action if stage.play == "study" else modes.watch_action).trigger()
        window.watch.follow_experiment(experiment.watch.views)

    def _play(self, stage: Stage) -> None:
        window, player = self._window, self._window.player
        if stage.play == "study":
            window.study_controls.run.trigger()
            return
        player.pause()
        if stage.to:
            place = Command(Watcher.go_to_end_of, stage.to, stage.step, stage.later)
            player.do(place, on_error=self._fail)
        player.select(None)
        if stage.select:
            player.select_named(stage.select, self._fail)
        if stage.play:
            player.play(one_phase=stage.play == "phase")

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
            "item": buttons[window.workspace.page_actions[window.inspector]],
            "play": buttons[window.workspace.page_actions[window.free_play]],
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
