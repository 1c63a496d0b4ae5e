"""The chosen view of the chosen studies, kept up to date while they fill in."""

import time
from collections.abc import Mapping

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtWidgets import QCheckBox, QHBoxLayout, QSizePolicy, QWidget

from forgetlab.window.document import Document
from forgetlab.window.panels.editors import ChoiceEditor
from forgetlab.window.plots.pane import ChartPane
from forgetlab.window.study.study_list import StudyList
from forgetlab.window.study.table import SummaryTable
from forgetlab.window.widgets.basic import IconButton, Note, column
from forgetlab.window.widgets.jobs import Job
from forgetlab.window.widgets.text import plain_label, tooltip
from forgetlab_engine.charts.chart import Chart, Points, empty_chart
from forgetlab_engine.charts.picking import Pick
from forgetlab_engine.errors import ForgetlabError
from forgetlab_engine.results.study_views import (
    DIFFERENCE,
    MEASURE,
    OVERLAID,
    SCATTER,
    TABLE,
    Shown,
    ViewChoice,
    build,
)
from forgetlab_engine.study import Study
from forgetlab_engine.study.entries import LabelledStudy
from forgetlab_engine.tables.summary import describe_failures

_WELCOME = (
    "One run can mislead. A study runs each condition many times,\n"
    "and shows the means with their 95% intervals.\n\n"
    "Tick the conditions on the right, sweep a setting if you wish,\nand press Run study."
)
# While a study runs, it gets this much time for each second spent on drawing it.
_REST_PER_SECOND = 3


class ResultsPanel(QWidget):
    """`run_picked` carries an Entry, the run's number and the condition to show beside it."""

    run_picked = Signal(object, int, str)

    def __init__(self, document: Document, study_list: StudyList) -> None:
        super().__init__()
        self._document, self._study_list, self._choice = document, study_list, ViewChoice()
        self._is_stale = self._is_building = self._is_stopped = False
        self._began, self._overlaid = 0.0, 0
        self._rest = QTimer(self, singleShot=True)
        self._rest.timeout.connect(self._build)
        self.shown: Shown | None = None
        self.choosers = {field: ChoiceEditor({}) for field in ViewChoice._fields}
        self._joint = plain_label()
        self._header = QWidget()
        row = QHBoxLayout(self._header)
        row.setContentsMargins(4, 4, 4, 4)
        names = "View", "Measure", "Measure across", "Baseline"
        for (field, box), name in zip(self.choosers.items(), names, strict=True):
            box.setAccessibleName(name)
            box.setMaxVisibleItems(30)
            box.committed.connect(lambda value, field=field: self.choose(**{field: value}))
            row.addWidget(box)
        row.insertWidget(2, self._joint)
        row.addStretch()
        self.only_learned = QCheckBox("Only runs that learned")
        self.only_learned.setToolTip(
            tooltip("Leave out of the means any run that never learned a list.")
        )
        self.only_learned.toggled.connect(lambda: self.choose())
        row.addWidget(self.only_learned)
        self.edit_figure = IconButton(
            "pencil-outline", "Change this figure, or make one", "Edit figure"
        )
        row.addWidget(self.edit_figure)
        self.pane, self.table = ChartPane(QWidget()), SummaryTable()
        self.caption, self.failures = Note(tone="muted"), Note(tone="alert")
        self.origin = Note(bold=True)
        self.failures.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        layout = column(self)
        layout.addWidget(self._header)
        for view in self.pane, self.table:
            view.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Ignored)
            layout.addWidget(view, 1)
        for note in self.origin, self.caption, self.failures:
            note.setContentsMargins(6, 3, 6, 3)
            layout.addWidget(note)
        self.pane.canvas.picked.connect(self._pick)
        study_list.changed.connect(self._follow_list)
        study_list.changed.connect(self._show_origin)
        document.changed.connect(self._show_origin)
        self._say(_WELCOME)
        self._show_origin()

    def charts(self) -> list[Chart]:
        return [self.shown.chart] if self.shown and self.shown.chart.panels else []

    def as_shown(self, study: Study) -> Study:
        """A copy, for another thread, whose means are of the runs that are chosen here."""
        return study.of_runs_that_learned() if self.only_learned.isChecked() else study.copy()

    def choose(self, **changes: str) -> None:
        self._choice = self._choice._replace(**changes)
        self._rest.stop()
        self._refresh()

    def stop(self) -> None:
        self._is_stopped = True
        self._rest.stop()

    def _follow_list(self) -> None:
        before, self._overlaid = self._overlaid, len(self._study_list.shown())
        if self._overlaid > max(before, 1) and self._choice.view not in OVERLAID:
            self._choice = self._choice._replace(view="")
        self._refresh()

    def _show_origin(self) -> None:
        """Studies stay when another experiment is opened, and could be taken for its results."""
        current, name = self._study_list.current, self._document.experiment.name
        studied = current.study.experiment.name if current else name
        self.origin.say(f"These runs are of “{studied}”, not of “{name}”." * (studied != name))

    def _refresh(self) -> None:
        self._is_stale = True
        if not self._rest.isActive():
            self._build()

    def _build(self) -> None:
        if self._is_building or self._is_stopped or not self._is_stale:
            return
        self._is_stale, current, listed = False, self._study_list.current, self._study_list.shown()
        if current is None:
            self._say(_WELCOME)
            return
        studies = [LabelledStudy(one.label, self.as_shown(one.study)) for one in listed]
        study, choice = studies[listed.index(current)].study, self._choice
        self._is_building, self._began = True, time.perf_counter()
        Job(self, lambda job: build(study, studies, choice), self._show, self._fail)

    def _say(self, text: str) -> None:
        self.shown = None
        self.pane.show_chart(empty_chart("study", why=text))
        self.pane.show()
        for widget in self._header, self.table, self.caption, self.failures:
            widget.hide()

    def _fail(self, error: Exception) -> None:
        self._built()
        if not isinstance(error, ForgetlabError):
            raise error
        self._say(str(error))

    def _built(self) -> None:
        self._is_building = False
        seconds = time.perf_counter() - self._began if self._study_list.running else 0
        self._rest.start(round(1000 * _REST_PER_SECOND * seconds))

    def _show(self, shown: Shown) -> None:
        self.shown, view, chart = shown, shown.choice.view, shown.chart
        self._show_choosers(shown)
        self.table.setVisible(view == TABLE)
        self.pane.setVisible(view != TABLE)
        self.table.show_rows(shown.rows)
        self.pane.show_chart(chart)
        layers = (layer for panel in chart.panels for layer in panel.layers)
        clickable = any(isinstance(one, Points) and one.runs is not None for one in layers)
        notes = [chart.caption] if chart.panels else []
        notes += ["Click a run's point to watch it."] * clickable
        notes += ["This view shows one study alone."] * (
            self._overlaid > 1 and view not in OVERLAID
        )
        self.caption.say(" ".join(notes))
        current = self._study_list.current
        failed = describe_failures(current.study) if current and current.study.failures else ""
        self.failures.say("\n".join(failed.splitlines()[:2]))
        self.failures.setToolTip(tooltip(*failed.splitlines()))
        self._built()

    def _show_choosers(self, shown: Shown) -> None:
        view, labels = shown.choice.view, {key: one.label for key, one in shown.measures.items()}
        offers = shown.views, labels, labels, shown.baselines
        has_baseline = view == DIFFERENCE and len(shown.baselines) > 1
        used = True, view in (MEASURE, DIFFERENCE, SCATTER), view == SCATTER, has_baseline
        for box, offer, value, is_used in zip(
            self.choosers.values(), offers, shown.choice, used, strict=True
        ):
            box.setVisible(is_used)
            if not box.view().isVisible():
                _fill(box, offer)
                box.show_value(value)
        for field in "measure", "across":
            if measure := shown.measures.get(getattr(shown.choice, field)):
                self.choosers[field].setToolTip(tooltip(measure.label, measure.definition))
        self._joint.setText("against" if view == SCATTER else "minus")
        self._joint.setVisible(view == SCATTER or has_baseline)
        self.only_learned.setVisible(shown.has_unlearned or self.only_learned.isChecked())
        self._header.setVisible(bool(labels))

    def _pick(self, found: Pick | None) -> None:
        if self.shown and found and found.run is not None:
            choice = self.shown.choice
            partner = choice.baseline if choice.view == DIFFERENCE else ""
            self.run_picked.emit(self.shown.entries[found.variant], found.run, partner)


def _fill(box: ChoiceEditor, offer: Mapping[str, str]) -> None:
    listed = {box.itemData(at): box.itemText(at) for at in range(box.count()) if box.itemData(at)}
    if list(listed.items()) != list(offer.items()):
        box.clear()
        for key, label in offer.items():
            if key == MEASURE and box.count():
                box.insertSeparator(box.count())
            box.addItem(label, key)
