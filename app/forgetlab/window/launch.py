"""Opening the window."""

import os
from contextlib import suppress
from pathlib import Path

from forgetlab.window.startup.display import require_display
from forgetlab_engine.errors import ForgetlabError


def open_window(target: str | None) -> int:
    """Returns the exit code. A bad target or a missing display raises a ForgetlabError."""
    require_display()
    # Imported only now, as Qt aborts where there is no display.
    from forgetlab.window.startup.faults import report_failed_start, show_refusal

    try:
        return _run_window(target)
    except ForgetlabError as error:
        # Set by the bundle's program for desktops, where nobody would see a printed message.
        if os.environ.get("FORGETLAB_NO_TERMINAL"):
            show_refusal(error)
        raise
    except Exception as error:
        report_failed_start(error)
        raise


def _run_window(target: str | None) -> int:
    from forgetlab.window.main_window import MainWindow
    from forgetlab.window.shell.screens import target_to_resume
    from forgetlab.window.startup.application import create_application
    from forgetlab.window.startup.faults import FaultReporter
    from forgetlab_engine.experiment.presets import FIRST_PRESET
    from forgetlab_engine.lessons.folder import LESSON_SUFFIXES
    from forgetlab_engine.storage.archive import open_target

    lesson = Path(target) if target and Path(target).suffix.lower() in LESSON_SUFFIXES else None
    target = None if lesson else target
    saved = open_target(target or FIRST_PRESET)
    application = create_application()
    if not (target or lesson) and (last := target_to_resume()):
        # A file that has gone is no reason not to start.
        with suppress(ForgetlabError):
            saved, target = open_target(last), last
    window = MainWindow(saved, target or "")
    if not target:
        window.screens.show_home(at_launch=True)
    FaultReporter(window, window.recovery.copy_now).install()
    application.file_opened.connect(window.files.open)
    window.show()
    if lesson:
        window.screens.show_lesson(lesson)
    window.recovery.offer()
    return application.exec()
