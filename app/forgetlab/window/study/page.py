"""Study mode's page: the results, beside the plan and the list of studies."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QScrollArea, QSizePolicy, QSplitter, QVBoxLayout, QWidget

from forgetlab.window.document import Document
from forgetlab.window.study.listing import Listing
from forgetlab.window.study.plan import PlanPanel
from forgetlab.window.study.results import ResultsPanel
from forgetlab.window.study.study_list import StudyList

_SIDE_EMS = 15


class StudyPage(QSplitter):
    def __init__(self, document: Document, study_list: StudyList) -> None:
        super().__init__()
        self.results = ResultsPanel(document, study_list)
        self.plan, self.listing = PlanPanel(document), Listing(study_list)
        side = QWidget()
        side.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        layout = QVBoxLayout(side)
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
        self.setSizes([1000, scroller.minimumWidth()])
