"""The studies that the window holds, one of which may be running."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from PySide6.QtCore import QObject, Signal

from forgetlab.window.widgets.jobs import Job
from forgetlab.window.widgets.waiting import sparingly
from forgetlab_engine import __version__
from forgetlab_engine.experiment import Experiment
from forgetlab_engine.experiment.figure_choice import FigureChoice
from forgetlab_engine.experiment.identity import identity
from forgetlab_engine.study import Study, StudyProgress, run_study
from forgetlab_engine.study.entries import LabelledStudy
from forgetlab_engine.study.labels import label_for


@dataclass(eq=False)
class ListedStudy:
    """Only the window's thread touches `study`. Other threads get copies."""

    label: str
    study: Study
    overlaid: bool = False
    saved_state: object = None

    @property
    def state(self) -> object:
        return self.label, self.study.finished, self.study.experiment.figures


class StudyList(QObject):
    """`changed` is for anything about the list or its studies, and comes a few times a second."""

    changed = Signal()
    failed = Signal(object)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.studies: list[ListedStudy] = []
        self.current: ListedStudy | None = None
        self.running: ListedStudy | None = None
        self.progress: StudyProgress | None = None
        self._job: Job | None = None

    def shown(self) -> list[ListedStudy]:
        return [listed for listed in self.studies if listed is self.current or listed.overlaid]

    def copies(self) -> list[LabelledStudy]:
        return [LabelledStudy(listed.label, listed.study.copy()) for listed in self.studies]

    def unsaved(self) -> list[ListedStudy]:
        return [one for one in self.studies if one.study.finished and one.state != one.saved_state]

    def states(self) -> dict[ListedStudy, object]:
        return {listed: listed.state for listed in self.studies}

    def mark_saved(self, states: dict[ListedStudy, object]) -> None:
        for listed, state in states.items():
            listed.saved_state = state

    def adopt(self, studies: Sequence[LabelledStudy], *, are_saved: bool = True) -> None:
        """Studies from a file join those that are here."""
        for label, study in studies:
            listed = self._add(study, label)
            listed.saved_state = listed.state if are_saved else None
        self.changed.emit()

    def begun(self, experiment: Experiment) -> ListedStudy | None:
        """The study, if any, whose runs are the first of this experiment's.

        Another version's is passed over, so that it can be run afresh as well as continued.
        """
        wanted = identity(experiment)
        usable = (
            listed for listed in reversed(self.studies) if listed.study.version == __version__
        )
        return next(
            (listed for listed in usable if identity(listed.study.experiment) == wanted), None
        )

    def reword(self, listed: ListedStudy, experiment: Experiment) -> None:
        """Choose a study, and give it the wording, figures and runs of an experiment it began."""
        is_free = all(one.label != experiment.name for one in self.studies)
        if is_free and listed.label == listed.study.experiment.name:
            listed.label = experiment.name
        listed.study = listed.study.copy(experiment)
        self.choose(listed)

    def refigure(self, listed: ListedStudy, figures: Sequence[FigureChoice]) -> None:
        listed.study = listed.study.copy(listed.study.experiment.changed({"figures": figures}))
        self.changed.emit()

    def start(self, experiment: Experiment) -> None:
        study = Study(experiment)
        namesakes = [
            listed for listed in self.studies if listed.study.experiment.name == experiment.name
        ]
        self.carry_on(self._add(study))
        # Beside a second study, the first is better known by what differs than by their name.
        if len(namesakes) == 1 and namesakes[0].label == experiment.name:
            namesakes[0].label = label_for(namesakes[0].study.experiment, [experiment])
            self.changed.emit()

    def carry_on(self, listed: ListedStudy, runs: int = 0) -> None:
        """Do the runs that are missing, up to `runs` if that is more than were asked for."""
        listed.study.extend_to(runs)
        study = listed.study.copy()
        study.reopen_failures()

        def work(job: Job) -> None:
            report = sparingly(lambda progress: job.report((study.copy(), progress)))
            run_study(study, processes=True, on_progress=report, should_stop=job.should_stop)

        def finish(error: Exception | None) -> None:
            listed.study = study.copy(listed.study.experiment)
            self._end()
            if error:
                self.failed.emit(error)

        self.current = self.running = listed
        self.progress = StudyProgress(study.finished + len(study.failures), study.total, None)
        self._job = Job(self, work, finish, finish, self._receive)
        self.changed.emit()

    def cancel(self) -> None:
        if self._job:
            self._job.cancel()

    def freeze(self) -> None:
        """Stop at the runs that the window already has, with no more to arrive."""
        if self._job:
            self._job.abandon()
            self._end()

    def choose(self, listed: ListedStudy) -> None:
        self.current = listed
        self.changed.emit()

    def remove(self, listed: ListedStudy) -> None:
        if listed is self.running:
            self.freeze()
        self.studies.remove(listed)
        if listed is self.current:
            self.current = self.studies[-1] if self.studies else None
        self.changed.emit()

    def _add(self, study: Study, label: str = "") -> ListedStudy:
        stem = label or label_for(study.experiment, [one.study.experiment for one in self.studies])
        label, number = stem, 1
        while any(one.label == label for one in self.studies):
            number += 1
            label = f"{stem} ({number})"
        self.current = ListedStudy(label, study)
        self.studies.append(self.current)
        return self.current

    def _receive(self, report: Any) -> None:
        if self.running:
            # Its figures may have been edited since it began.
            self.running.study, self.progress = (
                report[0].copy(self.running.study.experiment),
                report[1],
            )
            self.changed.emit()

    def _end(self) -> None:
        self._job = self.running = self.progress = None
        self.changed.emit()
