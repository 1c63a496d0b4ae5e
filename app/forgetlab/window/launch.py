"""Opening the window."""

import os

from forgetlab.window.startup.display import require_display
from forgetlab_engine.errors import ForgetlabError

FIRST_PRESET = "french-1991"


def open_window(target: str | None) -> int:
    """Returns the exit code. A bad target or a missing display raises a ForgetlabError."""
    require_display()
    # Imported only now, as Qt aborts where there is no display.
    from forgetlab.window.startup.faults import report_failed_start, show_refusal

    try:
        return _run_window(target or FIRST_PRESET)
    except ForgetlabError as error:
        # Set by the bundle's program for desktops, where nobody would see a printed message.
        if os.environ.get("FORGETLAB_NO_TERMINAL"):
            show_refusal(error)
        raise
    except Exception as error:
        report_failed_start(error)
        raise


def _run_window(target: str) -> int:
    from forgetlab.window.main_window import MainWindow
    from forgetlab.window.startup.application import create_application
    from forgetlab.window.startup.faults import FaultReporter
    from forgetlab_engine.storage.archive import open_target

    saved = open_target(target)
    application = create_application()
    window = MainWindow(saved, target)
    FaultReporter(window, window.recovery.copy_now).install()
    window.show()
    window.recovery.offer()
    return application.exec()
