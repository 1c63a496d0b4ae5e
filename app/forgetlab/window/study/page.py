"""Study mode's page: the results, beside the plan and the list of studies."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QScrollArea, QSizePolicy, QSplitter, QVBoxLayout, QWidget

from forgetlab.window.document import Document
from forgetlab.window.study.figure_editor import FigureEditor, first_figure
from forgetlab.window.study.listing import Listing
from forgetlab.window.study.plan import PlanPanel
from forgetlab.window.study.results import ResultsPanel
from forgetlab.window.study.study_list import ListedStudy, StudyList
from forgetlab_engine.experiment import Experiment
from forgetlab_engine.experiment.figure_choice import FigureChoice
from forgetlab_engine.results.study_views import FIGURE

_SIDE_EMS, _EDITOR_EMS = 15, 20


class StudyPage(QSplitter):
    def __init__(self, document: Document, study_list: StudyList) -> None:
        super().__init__()
        self.results = ResultsPanel(document, study_list)
        self.plan, self.listing = PlanPanel(document), Listing(study_list)
        self._document, self._study_list, self.editor = document, study_list, FigureEditor()
        side = QWidget()
        side.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        layout = QVBoxLayout(side)
        layout.setAlignment(Qt.AlignmentFlag.AlignTop)
        layout.addWidget(self.editor)
        layout.addWidget(self.plan)
        layout.addWidget(self.listing, 1)
        scroller = QScrollArea(widgetResizable=True)
        scroller.setWidget(side)
        scroller.setFrameShape(QFrame.Shape.NoFrame)
        scroller.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        scroller.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        scroller.setMinimumWidth(_SIDE_EMS * self.fontMetrics().height())
        self.addWidget(self.results)
        self.addWidget(scroller)
        self.setCollapsible(0, False)
        self.setStretchFactor(0, 1)
        self._edited: ListedStudy | None = None
        self._show_editor(None)
        self.results.edit_figure.clicked.connect(self._edit_figure)
        self.editor.edited.connect(lambda figure: self._put(figure.name, figure))
        self.editor.removed.connect(lambda name: self._put(name, None))
        self.editor.closed.connect(lambda: self._show_editor(None))
        study_list.changed.connect(self._follow_list)

    def _follow_list(self) -> None:
        if self._edited and self._edited is not self._study_list.current:
            self._show_editor(None)

    def _show_editor(self, listed: ListedStudy | None) -> None:
        self._edited = listed
        self.editor.setVisible(listed is not None)
        side = (_EDITOR_EMS if listed else _SIDE_EMS) * self.fontMetrics().height()
        self.setSizes([max(self.width(), 1000) - side, side])
        for widget in self.plan, self.listing:
            widget.setVisible(listed is None)

    def _edit_figure(self) -> None:
        listed, shown = self._study_list.current, self.results.shown
        if not (listed and shown):
            return
        figures = {FIGURE + figure.name: figure for figure in listed.study.experiment.figures}
        measure = shown.chart.name if shown.chart.name in shown.measures else shown.choice.measure
        figure = figures.get(shown.choice.view) or first_figure(listed.study, measure)
        self.editor.edit(listed.study, figure)
        self._show_editor(listed)
        self._put(figure.name, figure)

    def _put(self, name: str, figure: FigureChoice | None) -> None:
        """In the study's experiment, and in the open one if it has that name."""

        def changed(experiment: Experiment) -> Experiment:
            figures = {one.name: one for one in experiment.figures} | {name: figure}
            return experiment.changed({"figures": list(filter(None, figures.values()))})

        assert self._edited
        studied = self._edited.study.experiment
        if self._document.experiment.name == studied.name:
            self._document.edit(changed(self._document.experiment), "Edit the figure")
        self._study_list.refigure(self._edited, changed(studied).figures)
        self.results.choose(view=FIGURE + name if figure else "")
        if figure is None:
            self._show_editor(None)
