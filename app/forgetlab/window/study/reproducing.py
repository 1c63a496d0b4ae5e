"""Making the report that sets our results beside the published ones."""

from pathlib import Path

from PySide6.QtCore import QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QMessageBox, QWidget

from forgetlab.window.widgets import dialogs
from forgetlab.window.widgets.jobs import Job, Writing
from forgetlab.window.widgets.waiting import Waiting, sparingly


def reproduce_papers(window: QWidget) -> None:
    folder = dialogs.ask_new_folder(window, "Choose a folder for the report", "reproduction")
    if folder is None:
        return

    def work(job: Job) -> Path | None:
        # Imported only now, as it brings in matplotlib.
        from forgetlab_engine.reproduction import reproduce

        return reproduce(
            folder, on_progress=sparingly(job.report), should_stop=job.should_stop, processes=True
        )

    def show(report: Path) -> None:
        if not QDesktopServices.openUrl(QUrl.fromLocalFile(report)):
            text = f"The report is in {report}. Open it in a web browser."
            dialogs.message(window, text, QMessageBox.Icon.Information).open()

    Writing(Waiting(window, "Reproducing the papers…", work, show), folder)
