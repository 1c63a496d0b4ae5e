"""What goes where in the menus and the toolbar. The parts make their own actions."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QMenu, QMessageBox, QSizePolicy, QToolButton, QWidget

from forgetlab.window.shell.comparing_data import DataTools
from forgetlab.window.shell.coursework import Coursework
from forgetlab.window.shell.parts import Parts
from forgetlab.window.shell.screens import Screens
from forgetlab.window.study.reproducing import reproduce_papers
from forgetlab.window.widgets import dialogs
from forgetlab.window.widgets.actions import Action
from forgetlab_engine import __version__

_ABOUT = (
    f"Forgetlab {__version__}\n\nWatch neural networks forget and relearn. It implements "
    "activation sharpening (French 1991) and error rehearsal (Gray & Wiles 1996), with the "
    "systems that those papers discuss."
)


def build_menus(window: Parts, screens: Screens, coursework: Coursework, data: DataTools) -> None:
    menus = {}
    fills: list[tuple[str, Callable[[QMenu, Parts], None]]] = [
        ("&File", _fill_file),
        ("&Edit", _fill_edit),
        ("&Run", _fill_run),
        ("&View", _fill_view),
        ("&Help", partial(_fill_help, coursework=coursework)),
    ]
    for title, fill in fills:
        menus[fill] = window.menuBar().addMenu(title)
        fill(menus[fill], window)
    menus[_fill_file].insertAction(window.exports.menuAction(), data.add)
    menus[_fill_run].addAction(data.fit)
    menus[_fill_view].insertAction(window.modes.watch_action, screens.home_action)
    # What these do is out of sight at Home.
    menus[_fill_run].triggered.connect(screens.show_experiment)
    window.modes.switch.triggered.connect(screens.show_experiment)
    for action in window.workspace.panel_action, *window.workspace.page_actions.values():
        action.triggered.connect(screens.show_experiment)


def build_toolbar(window: Parts, screens: Screens) -> None:
    bar = window.bench.addToolBar("Controls")
    bar.setObjectName("Controls")
    bar.setMovable(False)
    bar.setIconSize(QSize(1, 1) * (bar.fontMetrics().height() + 6))
    bar.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
    bar.toggleViewAction().setVisible(False)
    bar.addActions([screens.home_action, window.workspace.panel_action])
    bar.addSeparator()
    window.modes.share(bar, window.controls.fill_toolbar, window.study_controls.fill_toolbar)
    gap = QWidget()
    gap.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Preferred)
    bar.addWidget(gap)
    window.modes.fill_toolbar(bar)
    window.workspace.fill_toolbar(bar)
    bar.addSeparator()
    bar.addAction(window.appearance.presenting)
    export = QToolButton(popupMode=QToolButton.ToolButtonPopupMode.InstantPopup)
    export.setDefaultAction(Action(window, "Export ", picture="tray-arrow-down"))
    export.setToolButtonStyle(bar.toolButtonStyle())
    export.setMenu(window.exports)
    bar.addWidget(export)


def _fill_file(menu: QMenu, window: Parts) -> None:
    window.files.fill_menu(menu)
    menu.addSeparator()
    menu.addActions([window.importer.words_action, window.importer.import_action])
    menu.addMenu(window.exports)
    menu.addSeparator()
    menu.addAction(Action(window, "&Quit", window.close, "Ctrl+Q"))


def _fill_edit(menu: QMenu, window: Parts) -> None:
    history, importer = window.document.history, window.importer
    undo, redo = history.createUndoAction(window), history.createRedoAction(window)
    undo.setShortcuts(QKeySequence.StandardKey.Undo)
    redo.setShortcuts(QKeySequence.StandardKey.Redo)
    menu.addActions([undo, redo])
    menu.addSeparator()
    menu.addActions([importer.edit_action, importer.new_action, importer.paste_action])


def _fill_run(menu: QMenu, window: Parts) -> None:
    window.modes.share(menu, window.controls.fill_menu, window.study_controls.fill_menu)
    menu.addSeparator()
    menu.addAction(Action(window, "Reproduce the &papers…", lambda: reproduce_papers(window)))


def _fill_view(menu: QMenu, window: Parts) -> None:
    menu.addActions(window.modes.switch.actions())
    menu.addSeparator()
    window.workspace.fill_menu(menu)
    menu.addSeparator()
    window.appearance.fill_menu(menu)


def _fill_help(menu: QMenu, window: Parts, coursework: Coursework) -> None:
    def about() -> None:
        dialogs.message(window, _ABOUT, QMessageBox.Icon.Information).open()

    menu.addAction(window.workspace.page_actions[window.lessons])
    menu.addActions([window.lessons.open_action, *coursework.actions])
    menu.addSeparator()
    menu.addAction(Action(window, "&About Forgetlab", about))
