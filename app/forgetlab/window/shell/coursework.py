"""What lessons take from the window: the chart in view, and a link to its state."""

import hashlib
from collections.abc import Callable
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import QObject
from PySide6.QtGui import QCursor, QGuiApplication
from PySide6.QtWidgets import QMenu

from forgetlab.window.lessons.glossary import Glossary
from forgetlab.window.lessons.parts import PartView
from forgetlab.window.lessons.writer import Writer
from forgetlab.window.shell.parts import Parts
from forgetlab.window.watch.worker import Command
from forgetlab.window.widgets import dialogs
from forgetlab.window.widgets.actions import Action
from forgetlab.window.widgets.text import menu_text
from forgetlab.window.widgets.waiting import wait_for
from forgetlab_engine.charts.chart import Chart
from forgetlab_engine.errors import ForgetlabError
from forgetlab_engine.experiment.files import save_experiment
from forgetlab_engine.lessons.links import Cue, cue_for
from forgetlab_engine.simulation import Moment
from forgetlab_engine.tables.methods import describe_watched, methods_paragraph
from forgetlab_engine.views.watcher import Watcher


class Coursework(QObject):
    def __init__(self, window: Parts, show_lesson: Callable[[Path], None]) -> None:
        super().__init__(window)
        self._window, self._show_lesson = window, show_lesson
        self.writer: Writer | None = None
        self.actions = [
            Action(self, "&Write a lesson…", self._write),
            Action(self, "Copy a &link to this state", partial(self._link, None, self._copy)),
            Action(self, "&Glossary", lambda: self.glossary.look_up(), "Shift+F1"),
        ]
        window.lessons.menu.addActions(self.actions)
        window.lessons.term_wanted.connect(lambda term: self.glossary.look_up(term))
        window.lessons.figure_wanted.connect(self._choose_chart)

    @cached_property
    def glossary(self) -> Glossary:
        return Glossary(self._window)

    def _write(self) -> None:
        if self.writer is None:
            self.writer = Writer(self._window, self._link, lambda: self._window.lessons.lesson)
            self.writer.tried.connect(self._show_lesson)
        self.writer.show()
        self.writer.raise_()

    def _copy(self, address: str) -> None:
        QGuiApplication.clipboard().setText(f"[Say what to do]({address})")
        self._window.toast.say("Copied a link for a lesson")

    def _link(self, folder: Path | None, then: Callable[[str], None]) -> None:
        """An experiment that no preset leads to is saved in `folder`."""
        window = self._window
        window.files.leaving.emit()
        window.player.pause()
        experiment = window.document.experiment.changed({"watch.views": window.watch.views})
        cue = cue_for(experiment, None if folder else window.document.path)
        if cue is None and folder:
            digest = hashlib.sha256(repr(experiment.as_table()).encode()).hexdigest()[:8]
            cue = Cue(load=f"{dialogs.file_stem(experiment.name)}-{digest}.toml")
            save_experiment(experiment, folder / cue.load, standalone=True)
        if cue is None:
            self._fail(
                ForgetlabError("Save this experiment beside the lesson, and then copy the link.")
            )
            return

        def finish(place: dict[str, Any]) -> None:
            frame, where = window.player.frame, {}
            if frame and frame.moment > Moment(0):
                where = {"to": place["phase"], "step": place["step"]}
            if frame and frame.selected is not None:
                where["select"] = frame.patterns.names[frame.selected]
            then(cue.model_copy(update=where).address)

        if window.modes.is_study:
            then(cue.model_copy(update={"play": "study"}).address)
        else:
            window.player.do(Command(Watcher.place), finish, self._fail)

    def _choose_chart(self, view: PartView) -> None:
        window = self._window
        window.player.pause()
        frame, current = window.player.frame, window.study_list.current
        charts, source = list[Chart](), ""
        if window.modes.is_study and current:
            charts = window.study.results.charts()
            listed = (window.study.results.as_shown(one.study) for one in window.study_list.shown())
            source = " ".join(map(methods_paragraph, listed))
        elif frame and not window.modes.is_study:
            charts = window.watch.charts()
            source = f"{frame.narration.when}. {describe_watched(frame.experiment, frame.run)}"
        if len(charts) > 1:
            menu = QMenu(view)
            for chart in charts:
                menu.addAction(menu_text(chart.title), partial(self._add, view, chart, source))
            menu.popup(QCursor.pos())
        elif charts:
            self._add(view, charts[0], source)
        else:
            self._fail(ForgetlabError("There is no chart in view to add."))

    def _add(self, view: PartView, chart: Chart, source: str) -> None:
        drawn = list[bytes]()

        def draw() -> None:
            from forgetlab_engine.charts.figures import FigureStyle, figure_png

            drawn.append(figure_png(chart, FigureStyle(dpi=200, show_title=False)))

        try:
            wait_for(self._window, "Drawing the figure…", draw)
            self._window.lessons.add_figure(view, drawn[0], chart.full_title, chart.caption, source)
        except ForgetlabError as error:
            self._fail(error)

    def _fail(self, error: Exception) -> None:
        dialogs.show_error(self._window, error)
