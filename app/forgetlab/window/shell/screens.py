"""What fills the window: Home, the experiment with its bars and panels, or a presentation."""

from pathlib import Path

from PySide6.QtCore import QEvent, QObject, QSettings
from PySide6.QtWidgets import QToolBar

from forgetlab.window.shell.files import last_opened, recent_files
from forgetlab.window.shell.parts import Parts
from forgetlab.window.widgets.actions import Action
from forgetlab.window.widgets.basic import IconButton

_SKIPS_HOME = "skips_home"
_UNLIMITED = 2**24 - 1
_KEYS = "Page Down plays the next phase, Page Up goes back, and Escape leaves."


def target_to_resume() -> str:
    """Empty unless the user has asked for launches to go straight to the last experiment."""
    return last_opened()[0] if QSettings().value(_SKIPS_HOME, False, bool) else ""


class Screens(QObject):
    def __init__(self, window: Parts) -> None:
        super().__init__(window)
        self._window, home = window, window.home
        self._is_in_use = True
        self.home_action = Action(self, "&Home", self.show_home, "Ctrl+0", "home-outline")
        self._escape = Action(self, "Stop presenting", window.appearance.presenting.toggle, "Esc")
        self._escape.setEnabled(False)
        window.addAction(self._escape)
        self.leave = IconButton("close", "Stop presenting (Esc)")
        self.leave.setParent(window.modes)
        self.leave.hide()
        self.leave.clicked.connect(self._escape.trigger)
        window.modes.installEventFilter(self)
        home.skip.setChecked(bool(QSettings().value(_SKIPS_HOME, False, bool)))
        home.skip.toggled.connect(lambda on: QSettings().setValue(_SKIPS_HOME, on))
        home.chosen.connect(lambda preset: window.files.open(preset, self.play))
        home.file_chosen.connect(window.files.open)
        home.lesson_chosen.connect(self.show_lesson)
        home.own_items.clicked.connect(window.importer.words_action.trigger)
        home.back.clicked.connect(self._return)
        window.appearance.presenting.toggled.connect(self._present)
        window.document.changed.connect(self.show_experiment)

    def show_home(self, *, at_launch: bool = False) -> None:
        """At launch, the experiment behind Home is there only so that its kernels compile."""
        window = self._window
        self._is_in_use &= not at_launch
        window.appearance.presenting.setChecked(False)
        window.player.pause()
        window.stack.setCurrentWidget(window.home)
        name = window.document.experiment.name if self._is_in_use else last_opened()[1]
        window.home.refresh(name, recent_files())

    def show_experiment(self) -> None:
        window, self._is_in_use = self._window, True
        if window.stack.currentWidget() is window.home:
            window.stack.setCurrentWidget(window.bench)
            window.watch.timeline.setFocus()

    def show_lesson(self, path: Path) -> None:
        self.show_experiment()
        self._window.workspace.show_page(self._window.lessons)
        self._window.lessons.open(path)

    def play(self) -> None:
        self._window.modes.watch_action.trigger()
        self._window.player.play()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Resize:
            self._place_leave()
        return False

    def _place_leave(self) -> None:
        self.leave.adjustSize()
        self.leave.move(self._window.modes.width() - self.leave.width(), 0)
        self.leave.raise_()

    def _return(self) -> None:
        if self._is_in_use:
            self.show_experiment()
        else:
            self._window.files.open(last_opened()[0])

    def _present(self, presenting: bool) -> None:
        window = self._window
        self.show_experiment()
        # A hidden menu bar would take its shortcuts with it.
        window.menuBar().setMaximumHeight(0 if presenting else _UNLIMITED)
        for bar in window.bench.findChildren(QToolBar, "Controls"):
            bar.setVisible(not presenting)
        window.workspace.set_presenting(presenting)
        window.watch.set_presenting(presenting)
        window.watch.timeline.setFocus()
        self._escape.setEnabled(presenting)
        self.leave.setVisible(presenting)
        self._place_leave()
        if presenting:
            window.toast.say(_KEYS)
        else:
            window.toast.hide()
