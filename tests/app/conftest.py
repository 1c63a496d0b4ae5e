import gc
import threading

import pytest
from PySide6.QtCore import QSettings, QThread
from PySide6.QtWidgets import QApplication

from forgetlab.window.main_window import MainWindow
from forgetlab.window.widgets.theme import apply_theme
from forgetlab_engine.playback import spread
from forgetlab_engine.storage.archive import open_target
from window_driving import settle

# Each load of an experiment runs this many behind its band and its typical run.
FEW_OTHER_RUNS = 2


@pytest.fixture
def open_window(qtbot, tmp_path, monkeypatch):
    """Opens main windows with settings of their own, and fails if one leaves a thread behind."""
    monkeypatch.setattr(spread, "RUNS", FEW_OTHER_RUNS)
    QApplication.setOrganizationName("forgetlab-tests")
    QSettings.setDefaultFormat(QSettings.Format.IniFormat)
    QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, str(tmp_path / "user"))
    monkeypatch.setattr(
        "forgetlab_engine.disk.user_state_path", lambda *_, **__: tmp_path / "state"
    )
    windows, threads = [], set(threading.enumerate())
    font, palette = QApplication.font(), QApplication.palette()
    apply_theme(dark=False)
    # As in the app: a collection on a worker could destroy a widget there.
    gc.disable()
    # What is here already need not be searched again by the collection below.
    gc.freeze()

    def open_one(target="french-1991", **changes):
        saved = open_target(target)
        changes = {key.replace("__", "."): value for key, value in changes.items()}
        window = MainWindow(saved._replace(experiment=saved.experiment.changed(changes)), target)
        windows.append(window)
        window.show()
        qtbot.waitExposed(window)
        window.activateWindow()
        settle(qtbot, window)
        return window

    yield open_one
    for window in windows:
        window.shut_down()
        assert not any(thread.isRunning() for thread in window.findChildren(QThread))
        window.hide()
        window.deleteLater()
    qtbot.wait(1)
    QApplication.setFont(font)
    QApplication.setPalette(palette)
    gc.collect()
    gc.unfreeze()
    gc.enable()
    assert all(thread.daemon for thread in set(threading.enumerate()) - threads)
