"""A run as an animated GIF for slides, filmed on a copy of the page that is never shown."""

from pathlib import Path

import numpy as np
from PIL import Image
from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QProgressDialog, QWidget

from forgetlab.window.plots.layers import shades
from forgetlab.window.watch.page import WatchPage
from forgetlab.window.watch.player import Player
from forgetlab.window.widgets import dialogs
from forgetlab.window.widgets.jobs import Job, Writing, end_jobs
from forgetlab.window.widgets.theme import chart_colors
from forgetlab_engine.charts import chart
from forgetlab_engine.disk import replacing
from forgetlab_engine.playback.spread import is_affordable
from forgetlab_engine.views.watcher import Frame

SIZE = 1280, 720
_FRAMES_PER_PHASE = 36
_MOST_FRAMES = 240
_RAMP_ROWS = 120
_MILLISECONDS, _REST_MILLISECONDS, _LAST_MILLISECONDS = 80, 1200, 4000


class Filming(QProgressDialog):
    """Films the run that `shown` shows, with its views, theme and selection."""

    exported = Signal(str)

    def __init__(self, parent: QWidget, shown: WatchPage, frame: Frame, path: Path) -> None:
        super().__init__(
            "Filming the run…", "Cancel", 0, 0, parent, autoClose=False, autoReset=False
        )
        self.setWindowTitle("Export animation")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        Writing(self, path)
        self._path, self._player = path, Player(self)
        self._page = WatchPage(self._player)
        self._page.setParent(self, Qt.WindowType.Window)
        self._page.setAttribute(Qt.WidgetAttribute.WA_DontShowOnScreen)
        self._page.restore_layout(shown.layout_state())
        self._page.show_views(shown.views)
        self._page.setFixedSize(*SIZE)
        self._page.set_presenting(True)
        self._page.show()
        length = frame.phases[-1].stop
        count = min(round(length * _FRAMES_PER_PHASE), _MOST_FRAMES)
        self._places = np.linspace(0, length, count + 1).tolist()
        self._pictures: list[Image.Image] = []
        self._durations: list[int] = []
        self._colors: Image.Image | None = None
        self._segment = 0
        self.setMaximum(count + 1)
        self.canceled.connect(self.reject)
        self._player.framed.connect(self._film)
        self._player.failed.connect(self._fail)
        self._player.selected = frame.selected
        self._player.load(frame.experiment.changed({"watch.run": frame.run}))
        # The end comes first, as it has every line whose colour the one palette must hold.
        self._player.seek(length)

    def done(self, result: int) -> None:
        self._player.close()
        end_jobs(self)
        super().done(result)

    def _film(self, frame: Frame) -> None:
        if not self._player.is_idle or (not frame.has_spread and is_affordable(frame.experiment)):
            return
        picture = self._picture()
        if self._colors is None:
            self._colors = self._palette_for(picture, frame)
        else:
            self._pictures.append(picture.quantize(palette=self._colors, dither=Image.Dither.NONE))
            ended = frame.moment.segment > self._segment or len(self._pictures) == 1
            self._durations.append(_REST_MILLISECONDS if ended else _MILLISECONDS)
            self._segment = frame.moment.segment
            self._places = [x for x in self._places[1:] if x > frame.x]
        if self._places:
            self._player.seek(self._places[0])
        else:
            self._player.framed.disconnect(self._film)
            self.setLabelText("Writing the file…")
            Job(self, lambda job: self._write(), lambda _: self._succeed(), self._fail)
        self.setValue(self.maximum() - len(self._places))

    def _picture(self) -> Image.Image:
        # Taken in the screen's own pixels, by which the widths of lines are set.
        shot = self._page.grab().toImage().convertToFormat(QImage.Format.Format_RGB888)
        size, data = (shot.width(), shot.height()), bytes(shot.constBits())
        picture = Image.frombytes("RGB", size, data, "raw", "RGB", shot.bytesPerLine())
        return picture.resize(SIZE, Image.Resampling.BOX)

    def _palette_for(self, picture: Image.Image, frame: Frame) -> Image.Image:
        """With the whole of each colour map, as earlier frames have shades that this one lacks."""
        panels = (panel for view in frame.charts.values() for panel in view.panels)
        names = {one.colormap for p in panels for one in p.layers if isinstance(one, chart.Image)}
        colormaps, ramps = chart_colors(self).colormaps, []
        for name in sorted(names):
            ramp = Image.fromarray(shades(colormaps[name])[None, :-1, :3])
            ramps.append(ramp.resize((SIZE[0], _RAMP_ROWS), Image.Resampling.NEAREST))
        return Image.fromarray(np.vstack([np.asarray(one) for one in (picture, *ramps)])).quantize()

    def _write(self) -> None:
        first, *rest = self._pictures
        durations = [*self._durations[:-1], _LAST_MILLISECONDS]
        with replacing(self._path) as file:
            first.save(
                file,
                "GIF",
                save_all=True,
                append_images=rest,
                duration=durations,
                loop=0,
                optimize=False,
            )

    def _succeed(self) -> None:
        self.exported.emit(f"Exported {self._path}")
        self.accept()

    def _fail(self, error: Exception) -> None:
        parent = self.parentWidget()
        self.reject()
        assert parent
        dialogs.show_error(parent, error)
