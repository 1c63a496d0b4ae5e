"""What is set once for the whole process."""

import gc
import signal
import sys

import pyqtgraph
import qtawesome
from PySide6.QtCore import QEvent, QObject, QTimer, Signal
from PySide6.QtGui import QFileOpenEvent, QIcon
from PySide6.QtWidgets import QApplication

from forgetlab.window.shell.appearance import starts_dark
from forgetlab.window.widgets.theme import apply_theme
from forgetlab_engine import __version__
from forgetlab_resources import FOLDER

# Painting takes the GIL many times a frame, and by default waits 5 ms for a busy worker each time.
# Windows counts this wait in whole milliseconds, and at none a waiting thread would spin.
_SWITCH_SECONDS = 0.001 if sys.platform == "win32" else 0.0003
_COLLECTIONS_PER_FULL_ONE = 40


class Application(QApplication):
    file_opened = Signal(str)
    """macOS sends a file that was opened in the Finder as an event, and not as an argument."""

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QFileOpenEvent):
            self.file_opened.emit(event.file())
        return super().event(event)


class GarbageCollector(QObject):
    """Collects on the window's thread alone. On a worker, it could destroy a widget there."""

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._count = 0
        gc.disable()
        # What was imported stays for good, and would make each full collection a visible stall.
        gc.freeze()
        timer = QTimer(self, interval=250)
        timer.timeout.connect(self._collect)
        timer.start()

    def _collect(self) -> None:
        self._count += 1
        gc.collect(1 if self._count % _COLLECTIONS_PER_FULL_ONE else 2)


def _load_only_our_icon_font() -> None:
    """QtAwesome would read and check twelve fonts, of which the bundle holds only this one."""
    qtawesome._BUNDLED_FONTS = [font for font in qtawesome._BUNDLED_FONTS if font[0] == "mdi6"]


def create_application() -> Application:
    application = Application(sys.argv[:1])
    application.setOrganizationName("forgetlab")
    application.setApplicationName("Forgetlab")
    application.setApplicationVersion(__version__)
    application.setDesktopFileName("forgetlab")
    application.setWindowIcon(QIcon(str(FOLDER / "icon.svg")))
    _load_only_our_icon_font()
    application.setStyle("Fusion")
    apply_theme(dark=starts_dark())
    # Until its first chart a plot would be black, and on the very first start that is a while.
    pyqtgraph.setConfigOption("background", application.palette().base().color())
    sys.setswitchinterval(_SWITCH_SECONDS)
    GarbageCollector(application)
    signal.signal(signal.SIGINT, lambda *_: application.closeAllWindows())
    return application
