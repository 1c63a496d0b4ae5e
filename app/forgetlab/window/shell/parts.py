"""The parts of the main window."""

from PySide6.QtWidgets import QMainWindow, QStackedWidget

from forgetlab.window.document import Document
from forgetlab.window.exporting.menu import ExportMenu
from forgetlab.window.home.page import HomePage
from forgetlab.window.importing.importer import Importer
from forgetlab.window.lessons.panel import LessonPanel
from forgetlab.window.panels.experiment_panel import ExperimentPanel
from forgetlab.window.shell.appearance import Appearance
from forgetlab.window.shell.files import Files
from forgetlab.window.shell.modes import Modes
from forgetlab.window.shell.recovery import Recovery
from forgetlab.window.shell.workspace import Workspace
from forgetlab.window.study.controls import StudyControls
from forgetlab.window.study.page import StudyPage
from forgetlab.window.study.replay import Replays
from forgetlab.window.study.study_list import StudyList
from forgetlab.window.watch.by_hand import ByHand
from forgetlab.window.watch.controls import WatchControls
from forgetlab.window.watch.free_play import FreePlay
from forgetlab.window.watch.inspector import Inspector
from forgetlab.window.watch.page import WatchPage
from forgetlab.window.watch.player import Player
from forgetlab.window.watch.pointer import PointerActs
from forgetlab.window.widgets.toast import Toast
from forgetlab_engine.experiment import Experiment


class Parts(QMainWindow):
    """Menus and lessons reach them through this. MainWindow connects them.

    `bench` holds the toolbar, the panels and the modes, so that Home can take the place of all.
    """

    def __init__(self, experiment: Experiment) -> None:
        super().__init__()
        self.document, self.player = Document(self, experiment), Player(self)
        self.controls = WatchControls(self, self.document, self.player)
        self.study_list, self.replays = StudyList(self), Replays(self, self.document, self.player)
        self.files = Files(self, self.document, self.player, self.study_list)
        self.recovery = Recovery(self, self.document, self.study_list, self.files)
        self.appearance, self.toast = Appearance(self), Toast(self)
        self.panel, self.watch = ExperimentPanel(experiment), WatchPage(self.player)
        self.study = StudyPage(self.document, self.study_list)
        self.study_controls = StudyControls(self, self.study.plan, self.study_list)
        self.modes = Modes(self.watch, self.study)
        self.bench = QMainWindow()
        self.bench.setCentralWidget(self.modes)
        self.inspector, self.lessons = Inspector(self.player), LessonPanel()
        self.free_play = FreePlay(self.document, self.player)
        self.by_hand = ByHand(self.document, self.player)
        self.pointer = PointerActs(self.watch, self.document, self.player)
        pages = {
            "Item": self.inspector,
            "Teach": self.by_hand,
            "Lessons": self.lessons,
            "Play": self.free_play,
        }
        self.home, self.stack = HomePage(self.lessons.course), QStackedWidget()
        self.stack.addWidget(self.bench)
        self.stack.addWidget(self.home)
        self.setCentralWidget(self.stack)
        self.workspace = Workspace(self.bench, self.panel, pages, self.lessons, self.watch)
        self.exports = ExportMenu(self, self.watch, self.study, self.player, self.study_list)
        self.importer = Importer(self, self.document, self.player)

    def edit(self, experiment: Experiment, what: str) -> None:
        self.document.edit(self.controls.keeping_run(experiment), what)
