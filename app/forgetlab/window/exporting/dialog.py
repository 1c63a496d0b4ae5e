"""Exporting a chart as a figure or as its numbers, with a preview of the figure."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QSettings, Qt, Signal
from PySide6.QtGui import QGuiApplication, QImage, QPixmap
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QGridLayout, QPushButton, QWidget

from forgetlab.window.panels.form import SettingsForm
from forgetlab.window.widgets import dialogs
from forgetlab.window.widgets.jobs import Job, end_jobs
from forgetlab.window.widgets.text import plain_label
from forgetlab_engine.charts.chart import Chart
from forgetlab_engine.charts.figures import SLIDE, FigureStyle, figure_png, save_figure
from forgetlab_engine.errors import ForgetlabError
from forgetlab_engine.tables.writing import write_csv

_FORMATS = {".png": "PNG image", ".svg": "SVG drawing", ".pdf": "PDF document", ".csv": "CSV table"}
_PREVIEW_PIXELS = 640, 440


def remembered_style() -> FigureStyle:
    try:
        return FigureStyle.parse(QSettings().value("figure", {}))
    except ForgetlabError:
        return FigureStyle()


class ExportDialog(QDialog):
    """The chart is the one that was on screen when the dialog opened."""

    exported = Signal(str)

    def __init__(self, parent: QWidget, chart: Chart) -> None:
        super().__init__(parent)
        self._chart = chart
        self._previewing: Job | None = None
        self._is_working = False
        self.setWindowTitle(f"Export: {chart.title}")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.form = SettingsForm(remembered_style(), folded=False)
        self.form.setFixedWidth(17 * self.fontMetrics().height())
        self.preview = plain_label("Drawing…", wrap=True)
        self.preview.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.preview.setMinimumSize(*_PREVIEW_PIXELS)
        self.preview.setAccessibleName("Preview of the figure")
        self._buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Close)
        self._buttons.rejected.connect(self.reject)
        # Enter takes a typed size, and must not also close the dialog.
        self._buttons.button(QDialogButtonBox.StandardButton.Close).setAutoDefault(False)
        self.buttons = {
            suffix: self._button(f"{suffix[1:].upper()}…", lambda suffix=suffix: self._save(suffix))  # type: ignore[misc]
            for suffix in _FORMATS
        }
        self.buttons[".csv"].setText("Numbers as CSV…")
        self.buttons["copy"] = self._button("Copy image", self._copy)
        layout = QGridLayout(self)
        layout.addWidget(self.form, 0, 0, Qt.AlignmentFlag.AlignTop)
        layout.addWidget(self.preview, 0, 1)
        layout.addWidget(self._buttons, 1, 0, 1, 2)
        self.form.edited.connect(self._draw_preview)
        self.form.validity_changed.connect(self._enable)
        self._draw_preview()

    def reject(self) -> None:
        """An export under way closes the dialog itself, or else has a failure to show."""
        if not self._is_working:
            super().reject()

    def done(self, result: int) -> None:
        QSettings().setValue("figure", self.form.settings.model_dump())
        end_jobs(self)
        super().done(result)

    def _button(self, text: str, slot: Callable[[], None]) -> QPushButton:
        button = self._buttons.addButton(text, QDialogButtonBox.ButtonRole.ActionRole)
        button.setAutoDefault(False)
        button.clicked.connect(lambda: slot())
        return button

    def _enable(self, enabled: bool) -> None:
        for button in self.buttons.values():
            button.setEnabled(enabled)

    def _draw_preview(self) -> None:
        if self._previewing:
            self._previewing.abandon()
        for key in SLIDE:
            self.form.fields.rows[key].setVisible(not self.form.settings.slide)
        style = self.form.settings.in_effect()
        dpi = round(self.devicePixelRatio() * 1.5 * _PREVIEW_PIXELS[0] / (style.width / 2.54))
        draft = style.model_copy(update={"dpi": min(dpi, style.dpi)})
        self._previewing = Job(
            self,
            lambda job: figure_png(self._chart, draft),
            self._show_preview,
            lambda error: self.preview.setText(str(error)),
        )

    def _show_preview(self, png: bytes) -> None:
        ratio = self.devicePixelRatio()
        picture = QPixmap.fromImage(QImage.fromData(png)).scaled(
            self.preview.size() * ratio,
            Qt.AspectRatioMode.KeepAspectRatio,
            Qt.TransformationMode.SmoothTransformation,
        )
        picture.setDevicePixelRatio(ratio)
        self.preview.setPixmap(picture)

    def _save(self, suffix: str) -> None:
        path = dialogs.ask_file_to_save(
            self, "Export", self._chart.name, {suffix: _FORMATS[suffix]}
        )
        if path:
            style = self.form.settings
            self._work(lambda job: _export(self._chart, path, style), lambda _: f"Exported {path}")

    def _copy(self) -> None:
        def to_clipboard(png: bytes) -> str:
            QGuiApplication.clipboard().setImage(QImage.fromData(png))
            return "Copied the figure"

        style = self.form.settings
        self._work(lambda job: figure_png(self._chart, style), to_clipboard)

    def _work(self, work: Callable[[Job], object], finish: Callable[..., str]) -> None:
        def succeed(result: object) -> None:
            self.exported.emit(finish(result))
            self.accept()

        def fail(error: Exception) -> None:
            self._is_working = False
            self._enable(True)
            dialogs.show_error(self, error)

        self._is_working = True
        self._enable(False)
        Job(self, work, succeed, fail)


def _export(chart: Chart, path: Path, style: FigureStyle) -> None:
    if path.suffix.lower() == ".csv":
        write_csv(chart.table(), path)
    else:
        save_figure(chart, path, style)
