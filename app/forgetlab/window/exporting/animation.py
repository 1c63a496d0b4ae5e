"""A run as an animated GIF for slides, filmed on a copy of the page that is never shown."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from PIL import Image
from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QProgressDialog, QWidget

from forgetlab.window.plots.layers import shades
from forgetlab.window.watch.page import WatchPage
from forgetlab.window.watch.player import Player
from forgetlab.window.widgets.jobs import Job, Writing, end_jobs
from forgetlab.window.widgets.theme import chart_colors
from forgetlab_engine.charts import chart
from forgetlab_engine.disk import replacing
from forgetlab_engine.experiment import Experiment
from forgetlab_engine.playback.spread import is_affordable
from forgetlab_engine.settings import Settings, setting
from forgetlab_engine.views import check_views
from forgetlab_engine.views.watcher import Frame

_PIXELS_PER_POINT = 100
_MOST_FRAMES = 240
_SAMPLES = 7
_RAMP_ROWS = 800
_MILLISECONDS, _REST_MILLISECONDS, _LAST_MILLISECONDS = 80, 1200, 3000
# One of a GIF's 256 is left free, to mark the pixels that a frame leaves as they were.
_COLORS = 255
_EXACT_COLORS = 24
_SHIFTS = np.array([0, 8, 16])


class Film(Settings):
    seconds: float = setting(
        15.0, "Length (seconds)", "Of the whole run, before it rests and repeats.", ge=2, le=120
    )
    width: int = setting(
        1280, "Width (pixels)", "The shape is 16:9, and the text is in proportion.", ge=640, le=1920
    )


def film(experiment: Experiment, path: Path, views: Sequence[str] = (), **settings: float) -> None:
    """For scripts, once there is an application. `settings` are Film's."""
    check_views("views", views)
    views = views or experiment.watch.views
    filming = Filming(None, experiment, path, views, Film.parse(settings))
    errors: list[Exception] = []
    filming.failed.connect(errors.append)
    filming.exec()
    if errors:
        raise errors[0]


class _NearestColors:
    """Pillow rounds colours before it matches them, which tints the page's pale greys."""

    def __init__(self, colors: np.ndarray) -> None:
        self._colors = colors
        self._nearest = np.full(2**24, _COLORS, np.uint8)

    def index(self, picture: Image.Image) -> Image.Image:
        codes = np.asarray(picture.convert("RGBX")).view("<u4")[..., 0] & 0xFFFFFF
        new = np.unique(codes[self._nearest[codes] == _COLORS])
        parts = (new[:, None] >> _SHIFTS) & 0xFF
        distances = (self._colors**2).sum(axis=1) - 2.0 * parts @ self._colors.T
        self._nearest[new] = distances.argmin(axis=1)
        indexed = Image.fromarray(self._nearest[codes])
        indexed.putpalette(self._colors.ravel().tolist())
        return indexed


class Filming(QProgressDialog):
    """Films one or two views of the experiment's watched run, in the application's theme."""

    exported = Signal(str)
    failed = Signal(object)

    def __init__(
        self,
        parent: QWidget | None,
        experiment: Experiment,
        path: Path,
        views: Sequence[str],
        settings: Film,
        selected: int | None = None,
    ) -> None:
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
        self._size, self._seconds = (settings.width, settings.width * 9 // 16), settings.seconds
        font = self.font()
        font.setPointSizeF(settings.width / _PIXELS_PER_POINT * 96 / self.logicalDpiY())
        self._page.setFont(font)
        self._page.follow_experiment(views)
        self._page.setFixedSize(*self._size)
        self._page.timeline.hide()
        self._page.set_presenting(True)
        self._page.show()
        self._steps = self._shoot()
        self._pictures: list[Image.Image] = []
        self._durations: list[int] = []
        self.canceled.connect(self.reject)
        self._player.framed.connect(self._film)
        self._player.failed.connect(self._fail)
        self._player.selected = selected
        self._player.load(experiment)

    def done(self, result: int) -> None:
        self._player.close()
        end_jobs(self)
        super().done(result)

    def _film(self, frame: Frame) -> None:
        if not self._player.is_idle or (not frame.has_spread and is_affordable(frame.experiment)):
            return
        if (x := next(self._steps, None)) is not None:
            self._player.seek(x)
        else:
            self._player.framed.disconnect(self._film)
            self.setLabelText("Writing the file…")
            Job(self, lambda job: self._write(), lambda _: self._succeed(), self._fail)

    @property
    def _frame(self) -> Frame:
        assert self._player.frame
        return self._player.frame

    def _shoot(self) -> Iterator[float]:
        """Yields places on the time axis, and goes on once the page shows each."""
        ends, samples = [phase.stop for phase in self._frame.phases], []
        # One palette serves all frames, so it is taken from moments across the run.
        for x in np.linspace(0, ends[-1], _SAMPLES).tolist():
            yield x
            samples.append(self._picture())
        colors = _NearestColors(self._palette_for(samples))
        # It rests at the start and after each phase, for at most a third of its length.
        rest = min(_REST_MILLISECONDS, 1000 * self._seconds / 3 / len(ends))
        moving = 1000 * self._seconds - rest * len(ends)
        count = min(round(moving / _MILLISECONDS), _MOST_FRAMES)
        places = np.linspace(0, ends[-1], count + 1)
        stops = np.abs(places[:, None] - [0, *ends]).argmin(axis=0)
        places[stops] = [0, *ends]
        times = np.full(len(places), moving / count)
        times[stops] += rest
        # A GIF counts in hundredths of a second.
        self._durations = np.diff(times.cumsum().round(-1), prepend=0).astype(int).tolist()
        self.setMaximum(len(places))
        for x in places.tolist():
            yield x
            self._pictures.append(colors.index(self._picture()))
            self.setValue(len(self._pictures))

    def _picture(self) -> Image.Image:
        # Taken in the screen's own pixels, by which the widths of lines are set.
        shot = self._page.grab().toImage().convertToFormat(QImage.Format.Format_RGB888)
        size, data = (shot.width(), shot.height()), bytes(shot.constBits())
        picture = Image.frombytes("RGB", size, data, "raw", "RGB", shot.bytesPerLine())
        return picture.resize(self._size, Image.Resampling.BOX)

    def _palette_for(self, samples: list[Image.Image]) -> np.ndarray:
        """With the whole of each colour map, as other frames have shades that these lack."""
        panels = (panel for view in self._frame.charts.values() for panel in view.panels)
        names = {one.colormap for p in panels for one in p.layers if isinstance(one, chart.Image)}
        colormaps, ramps = chart_colors(self).colormaps, []
        for name in sorted(names):
            ramp = Image.fromarray(shades(colormaps[name])[None, :-1, :3])
            ramps.append(ramp.resize((self._size[0], _RAMP_ROWS), Image.Resampling.NEAREST))
        stacked = np.vstack([np.asarray(one) for one in (*samples, *ramps)])
        blended = Image.fromarray(stacked).quantize(_COLORS - _EXACT_COLORS).getpalette() or []
        # Quantising averages, which would tint the paper and the cards.
        codes, counts = np.unique(stacked[::3, ::3] @ (1 << _SHIFTS), return_counts=True)
        commonest = codes[counts.argsort()[-_EXACT_COLORS:]]
        return np.vstack([(commonest[:, None] >> _SHIFTS) & 0xFF, np.reshape(blended, (-1, 3))])

    def _write(self) -> None:
        first, *rest = self._pictures
        durations = [*self._durations[:-1], _LAST_MILLISECONDS]
        with replacing(self._path) as file:
            first.save(file, "GIF", save_all=True, append_images=rest, duration=durations, loop=0)

    def _succeed(self) -> None:
        self.exported.emit(f"Exported {self._path}")
        self.accept()

    def _fail(self, error: Exception) -> None:
        self.reject()
        self.failed.emit(error)
