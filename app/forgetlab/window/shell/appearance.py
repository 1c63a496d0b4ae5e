"""The View menu's choices, remembered from one launch to the next."""

from PySide6.QtCore import QObject, QSettings, Qt
from PySide6.QtWidgets import QApplication, QMainWindow, QMenu

from forgetlab.window.widgets.actions import Action, toggle
from forgetlab.window.widgets.theme import apply_text_size, apply_theme


def starts_dark() -> bool:
    system = QApplication.styleHints().colorScheme() == Qt.ColorScheme.Dark
    return bool(QSettings().value("dark", system, bool))


class Appearance(QObject):
    def __init__(self, window: QMainWindow) -> None:
        super().__init__(window)
        self._window, self._usual_font = window, QApplication.font()
        self.dark = toggle(self, "&Dark theme", self._set_dark, "Ctrl+D")
        self.dark.blockSignals(True)
        self.dark.setChecked(starts_dark())
        self.dark.blockSignals(False)
        self.presenting = toggle(self, "&Presentation mode", self._set_presenting, "F5")
        self.presenting.setIconText("Present")
        self.presenting.setToolTip("Large text, and no menus (F5)")
        self.presenting.set_picture("presentation")
        self.full_screen = toggle(self, "&Full screen", self._set_full_screen, "F11")

    def fill_menu(self, menu: QMenu) -> None:
        menu.addActions([self.dark, self.presenting, self.full_screen])

    def _set_dark(self, dark: bool) -> None:
        QSettings().setValue("dark", dark)
        apply_theme(dark=dark)
        for action in self._window.findChildren(Action):
            action.repaint()

    def _set_presenting(self, presenting: bool) -> None:
        apply_text_size(self._usual_font, large=presenting)

    def _set_full_screen(self, full: bool) -> None:
        self._window.setWindowState(self._window.windowState() ^ Qt.WindowState.WindowFullScreen)
