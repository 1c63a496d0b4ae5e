"""Fitting the open experiment to its data."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import (
    QDialog,
    QGridLayout,
    QHBoxLayout,
    QLineEdit,
    QProgressBar,
    QPushButton,
    QVBoxLayout,
    QWidget,
)

from forgetlab.window.panels.editors import ChoiceEditor
from forgetlab.window.panels.values import is_number
from forgetlab.window.plots.pane import ChartPane
from forgetlab.window.study.sweeps import sweepable
from forgetlab.window.widgets import dialogs
from forgetlab.window.widgets.basic import Note
from forgetlab.window.widgets.jobs import Job
from forgetlab.window.widgets.waiting import show_share, sparingly, wait_for
from forgetlab_engine.charts.chart import empty_chart
from forgetlab_engine.errors import ForgetlabError
from forgetlab_engine.experiment import Experiment
from forgetlab_engine.experiment.variants import value_of
from forgetlab_engine.fitting import report, search
from forgetlab_engine.fitting.data import data_in
from forgetlab_engine.fitting.ranges import MOST_FREE
from forgetlab_engine.wording import counted

_HOW = "Choose the settings that may move, and press Fit."


class FitDialog(QDialog):
    """`adopted` carries the changes that put the fitted values into the open experiment."""

    adopted = Signal(object)

    def __init__(self, window: QWidget, experiment: Experiment) -> None:
        points, _ = data_in(experiment)
        super().__init__(window)
        self.setWindowTitle("Fit to the data")
        self._experiment = experiment.changed({"sweep": {}})
        self._job: Job | None = None
        self.found: search.Fit | None = None
        self.condition = ChoiceEditor({one.condition: one.label for one in experiment.variants})
        self.condition.show_value(experiment.watched()[0].condition)
        self._is_one = len(experiment.conditions) > 1 and not all(one.condition for one in points)
        self.rows = [(ChoiceEditor({}), QLineEdit(), QLineEdit()) for _ in range(MOST_FREE)]
        self.pane, self.status, self.bar = (
            ChartPane(QWidget()),
            Note(),
            QProgressBar(textVisible=False),
        )
        self.start, self.cancel = QPushButton("Fit"), QPushButton("Stop")
        self.use, self.save = QPushButton("Use these values"), QPushButton("Save…")
        layout, grid, buttons = QVBoxLayout(self), QGridLayout(), QHBoxLayout()
        about = (
            f"{counted(len(points), 'point')}. Each trial takes {counted(experiment.runs, 'run')}."
        )
        layout.addWidget(Note(about, "muted"))
        layout.addWidget(self.condition)
        self.condition.setVisible(self._is_one)
        for place, title in enumerate(("Free setting", "From", "To")):
            grid.addWidget(Note(title, bold=True), 0, place)
            for number, row in enumerate(self.rows, 1):
                grid.addWidget(row[place], number, place)
                row[place].setAccessibleName(f"{title}, row {number}")
        for button in self.start, self.cancel, self.use, self.save:
            buttons.addWidget(button)
        layout.addLayout(grid)
        layout.addWidget(self.pane, 1)
        layout.addWidget(self.bar)
        layout.addWidget(self.status)
        layout.addLayout(buttons)
        for number, (box, *_) in enumerate(self.rows):
            box.committed.connect(lambda _, number=number: self._propose(number))
        self.condition.committed.connect(self._offer_settings)
        self.start.clicked.connect(self._fit)
        self.cancel.clicked.connect(lambda: self._job and self._job.cancel())
        self.use.clicked.connect(self._use)
        self.save.clicked.connect(self._save)
        self._offer_settings()
        self._end(None)
        self.resize(42 * self.fontMetrics().height(), 38 * self.fontMetrics().height())

    def done(self, result: int) -> None:
        if self._job:
            self._job.abandon()
        super().done(result)

    def _chosen(self) -> Experiment:
        """One condition's own settings become the experiment's, so that they too can be free."""
        if not self._is_one:
            return self._experiment
        keys = self._experiment.overrides(self.condition.currentData())
        figures = [one.model_copy(update={"conditions": ()}) for one in self._experiment.figures]
        return self._experiment.changed({"conditions": {}, "watch": {}, "figures": figures, **keys})

    def _offer_settings(self) -> None:
        offered = sweepable(self._chosen()).items()
        labels = {key: one.title or key for key, one in offered if one and is_number(one)}
        ranges = [pair for pair in self._experiment.fit.items() if pair[0] in labels]
        for number, (box, *ends) in enumerate(self.rows):
            key, span = ranges[number] if number < len(ranges) else ("", ("", ""))
            box.offer({"": "None"} | labels)
            box.show_value(key)
            for field, value in zip(ends, span, strict=False):
                field.setText(str(value))

    def _propose(self, number: int) -> None:
        box, low, high = self.rows[number]
        value = value_of(self._chosen().variants[0].setup, box.currentData())
        ends = ("", "") if value is None else (value / 4, value * 4 or 1)
        if isinstance(value, int):
            ends = max(value // 4, min(value, 1)), value * 4 or 4
        low.setText(str(ends[0]))
        high.setText(str(ends[1]))

    def _fit(self) -> None:
        experiment = self._chosen().changed({"fit": {}})
        ranges = {
            box.currentData(): [end.text().replace(",", ".") for end in ends]
            for box, *ends in self.rows
            if box.currentData()
        }

        def work(job: Job) -> search.Fit | None:
            return search.fit(
                experiment,
                (),
                ranges,
                processes=True,
                on_progress=sparingly(job.report),
                should_stop=job.should_stop,
            )

        self._job = Job(self, work, self._end, self._fail, self._show_progress)
        self._show_buttons()

    def _show_progress(self, progress: search.FitProgress) -> None:
        show_share(self.bar, progress)
        self.status.set_tone("plain")
        self.status.say(progress.describe())

    def _end(self, found: search.Fit | None) -> None:
        """A fit that is stopped leaves the last one in view."""
        self._job, self.found = None, found or self.found
        self.pane.show_chart(
            report.fit_chart(self.found) if self.found else empty_chart("fit", why=_HOW)
        )
        self.status.set_tone("plain")
        self.status.say(report.describe_fit(self.found) if self.found else "")
        self._show_buttons()

    def _fail(self, error: Exception) -> None:
        self._end(None)
        if not isinstance(error, ForgetlabError):
            raise error
        self.status.set_tone("alert")
        self.status.say(str(error))

    def _show_buttons(self) -> None:
        self.bar.setVisible(bool(self._job))
        self.cancel.setEnabled(bool(self._job))
        for widget in self.start, self.condition:
            widget.setEnabled(not self._job)
        for button in self.use, self.save:
            button.setEnabled(bool(self.found and not self._job))

    def _use(self) -> None:
        assert self.found
        own = f"conditions.{self.condition.currentData()}." * self._is_one
        changes = {own + one.free.key: one.value for one in self.found.settings}
        self.adopted.emit(changes | {"fit": self.found.experiment.fit})
        self.accept()

    def _save(self) -> None:
        if (found := self.found) and (
            folder := dialogs.ask_new_folder(self, "Save the fit", "fit")
        ):
            try:
                wait_for(self, "Saving…", lambda: report.write_fit(found, folder))
            except ForgetlabError as error:
                dialogs.show_error(self, error)
