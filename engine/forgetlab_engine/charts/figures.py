"""Charts as PNG, SVG and PDF files. Any thread may call this; import it late, as it is slow to."""

import io
import math
import threading
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

import matplotlib.axis
import matplotlib.style
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.ticker import MaxNLocator, PercentFormatter
from matplotlib.transforms import ScaledTranslation

from forgetlab_engine.charts.chart import Axis, Chart, Image, Panel, grid_columns
from forgetlab_engine.charts.fallback_fonts import font_settings
from forgetlab_engine.charts.figure_layers import colormap, draw_layer, legend_keys
from forgetlab_engine.charts.figure_text import LAYOUT_DPI, fit_cell_texts, fit_text, thin, wrap
from forgetlab_engine.charts.palette import LIGHT
from forgetlab_engine.disk import replacing
from forgetlab_engine.errors import ForgetlabError
from forgetlab_engine.settings import Settings, setting

FORMATS = ("png", "svg", "pdf")
_CM_PER_INCH = 2.54
_CM_PER_POINT_OF_FONT = 0.5
_MOST_PIXELS = 150_000_000
_TOO_SMALL = "The figure is too small for its text. Make it larger, or the font smaller."
# Enlarged to a slide's 34 cm, the text is 18 points and the lines grow with it.
SLIDE = {"width": 20.32, "height": 11.43, "dpi": 240, "font_size": 11.0}
# matplotlib's settings and font caches are shared by all threads.
_DRAWING = threading.Lock()


class FigureStyle(Settings):
    slide: bool = setting(
        False,
        "Slide (16:9)",
        "Fill a slide of 1920 x 1080 pixels, with text and lines that can be read from the back "
        "of a room. It takes the place of the size, resolution and font size.",
        main=True,
    )
    width: float = setting(
        17.0,
        "Width (cm)",
        "Journals print a figure about 8.5 cm wide in one column and 17 cm wide across two.",
        main=True,
        ge=4,
        le=100,
    )
    height: float = setting(
        0.0,
        "Height (cm; 0 fits)",
        "0 makes it fit the chart's rows of panels.",
        main=True,
        ge=0,
        le=100,
    )
    dpi: int = setting(
        300,
        "Resolution (dpi)",
        "Dots per inch of a PNG, and of heat maps in an SVG or PDF.",
        main=True,
        ge=50,
        le=1200,
    )
    font_size: float = setting(
        8.0, "Font size (pt)", "The size of axis labels, as printed.", main=True, ge=4, le=36
    )
    show_title: bool = setting(True, "Title", "Write the chart's title above it.")
    show_caption: bool = setting(False, "Caption", "Write how to read the chart below it.")

    def in_effect(self) -> "FigureStyle":
        return self.model_copy(update={"slide": False, **SLIDE}) if self.slide else self


DEFAULT_STYLE = FigureStyle()


def save_figure(chart: Chart, path: Path, style: FigureStyle = DEFAULT_STYLE) -> None:
    """The name's ending picks the format."""
    save_figures(chart, [path], style)


def save_figures(chart: Chart, paths: Sequence[Path], style: FigureStyle = DEFAULT_STYLE) -> None:
    """One chart in several formats, laid out only once."""
    style = style.in_effect()
    kinds = {path: path.suffix.lower().removeprefix(".") for path in paths}
    for path, kind in kinds.items():
        if kind not in FORMATS:
            raise ForgetlabError(f"Could not write {path}: end its name in .png, .svg or .pdf.")
    with _laid_out(chart, style) as figure:
        for path, kind in kinds.items():
            with replacing(path) as file:
                _write(figure, file, kind, style.dpi)


def figure_png(chart: Chart, style: FigureStyle = DEFAULT_STYLE) -> bytes:
    picture, style = io.BytesIO(), style.in_effect()
    with _laid_out(chart, style) as figure:
        _write(figure, picture, "png", style.dpi)
    return picture.getvalue()


def editable_figure(chart: Chart, style: FigureStyle = DEFAULT_STYLE) -> Figure:
    with _laid_out(chart, style.in_effect()) as figure:
        return figure


class _InlineFigure(Figure):
    def _repr_png_(self) -> bytes:
        """A notebook shows it so even if pyplot was never imported."""
        self.savefig(picture := io.BytesIO(), format="png")
        return picture.getvalue()


@contextmanager
def _laid_out(chart: Chart, style: FigureStyle) -> Iterator[Figure]:
    with (
        _DRAWING,
        matplotlib.style.context(["default", _look(style), font_settings(chart)]),
        warnings.catch_warnings(),
    ):
        warnings.filterwarnings("error", "constrained_layout not applied")
        try:
            figure = _figure(chart, style)
        except UserWarning:
            raise ForgetlabError(_TOO_SMALL) from None
        yield figure


def _write(figure: Figure, file: BinaryIO, kind: str, dpi: int) -> None:
    if kind == "png" and math.prod(figure.get_size_inches() * dpi) > _MOST_PIXELS:
        raise ForgetlabError(
            f"The picture would have over {_MOST_PIXELS:,} pixels. Lower its size or its dpi."
        )
    # With no date in it, the same chart gives the same file.
    undated = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}.get(kind)
    figure.savefig(file, format=kind, dpi=dpi, metadata=undated)


def _look(style: FigureStyle) -> dict[str, object]:
    inked = ("text.color", "axes.labelcolor", "xtick.labelcolor", "ytick.labelcolor")
    small = ("xtick.labelsize", "ytick.labelsize", "legend.fontsize")
    return {
        **dict.fromkeys(inked, LIGHT["ink"]),
        **dict.fromkeys(("axes.edgecolor", "xtick.color", "ytick.color"), LIGHT["muted"]),
        **dict.fromkeys(("axes.linewidth", "xtick.major.width", "ytick.major.width"), 0.6),
        **dict.fromkeys(("xtick.major.size", "ytick.major.size"), 2.5),
        **dict.fromkeys(small, 0.9 * style.font_size),
        "font.size": style.font_size,
        "axes.titlesize": "medium",
        "axes.titleweight": "bold",
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.axisbelow": True,
        "axes.formatter.useoffset": False,
        "text.parse_math": False,
        "pdf.fonttype": 42,
        "svg.fonttype": "none",
        "svg.hashsalt": "forgetlab",
    }


def _figure(chart: Chart, style: FigureStyle) -> Figure:
    width = style.width / _CM_PER_INCH
    figure = _InlineFigure((width, 1), dpi=LAYOUT_DPI)
    FigureCanvasAgg(figure)
    columns = max(1, min(chart.columns, len(chart.panels)))
    if not (chart.row_heights or chart.cards) and all(one.y.label for one in chart.panels):
        # A plot with labelled axes cannot be read below a certain width, so its row wraps.
        has_bar = bool(chart.color_bars())
        fitting = int((style.width / style.font_size - 0.2 * has_bar) / _CM_PER_POINT_OF_FONT)
        columns = grid_columns(columns, max(1, fitting))
    rows = math.ceil(len(chart.panels) / columns)
    ratios = chart.row_heights if len(chart.row_heights) == rows else (1.0,) * rows
    head, foot = _add_surround(figure, chart, style)
    # In inches. However narrow the figure, its text needs the same height.
    if columns > 1:
        body = max(rows**0.8 * 0.75 * width / columns, rows * 0.22 * style.font_size)
    else:
        body = rows**0.6 * max(0.5 * width, 0.4 * style.font_size)
    height = style.height / _CM_PER_INCH or head + body + foot
    figure.set_size_inches(width, height)
    if not chart.panels:
        return figure
    if head + foot >= height:
        raise ForgetlabError(_TOO_SMALL)
    grid = figure.add_gridspec(rows, columns, height_ratios=ratios)
    drawn = [(figure.add_subplot(grid[n]), panel) for n, panel in enumerate(chart.panels)]
    for axes, panel in drawn:
        _draw_panel(axes, panel)
    bars = [_add_color_bar(figure, image, drawn) for image in chart.color_bars()]
    rect = (0, foot / height, 1, 1 - (head + foot) / height)
    layout = ConstrainedLayoutEngine(rect=rect, wspace=0.05)
    # How text must wrap depends on the panels' sizes, which depend in turn on the text.
    layout.execute(figure)
    heights = [fit_text(axes, panel) for axes, panel in drawn]
    for number, (axes, panel) in enumerate(drawn):
        # The titles of a row stand level, above the tallest of its spans' titles.
        above = max(heights[number - number % columns :][:columns])
        wrap(axes.set_title(panel.title, loc="left", y=1, pad=4 + above), axes.bbox.width)
    for bar in bars:
        wrap(bar.yaxis.label, bar.bbox.height)
    layout.execute(figure)
    for axes, panel in drawn:
        for side, axis in (axes.xaxis, panel.x), (axes.yaxis, panel.y):
            if axis.ticks and not any(label.get_rotation() % 90 for label in side.get_ticklabels()):
                thin(side)
        if any(isinstance(layer, Image) for layer in panel.layers) and panel.x.ticks:
            fit_cell_texts(axes)
    return figure


def _add_surround(figure: Figure, chart: Chart, style: FigureStyle) -> tuple[float, float]:
    """Add the title, caption and legend. Returns the inches that they take above and below."""
    inches, room, gap = figure.dpi_scale_trans, 0.96 * figure.bbox.width, 0.05
    middle, head, foot = figure.get_figwidth() / 2, 0.0, 0.0
    if style.show_title and chart.title:
        title = figure.text(
            0.5, 1, chart.full_title, ha="center", va="top", size="large", weight="bold"
        )
        title.set_transform(figure.transFigure + ScaledTranslation(0, -gap, inches))
        wrap(title, room)
        head = title.get_window_extent().height / figure.dpi + 2 * gap
    if chart.caption and (style.show_caption or not chart.panels):
        caption = figure.text(gap, gap, chart.caption, va="bottom", size="small", transform=inches)
        wrap(caption, room)
        foot = caption.get_window_extent().height / figure.dpi + 2 * gap
    if entries := chart.legend():
        for rows in range(1, len(entries) + 1):
            legend = figure.legend(
                legend_keys(chart),
                [entry.label for entry in entries],
                loc="lower center",
                bbox_to_anchor=(middle, foot),
                bbox_transform=inches,
                ncols=math.ceil(len(entries) / rows),
                frameon=False,
                borderaxespad=0,
                columnspacing=1.4,
                handletextpad=0.5,
            )
            if legend.get_window_extent().width <= room or rows == len(entries):
                break
            legend.remove()
        foot += legend.get_window_extent().height / figure.dpi + gap
    return head, foot


def _draw_panel(axes: Axes, panel: Panel) -> None:
    for number, layer in enumerate(panel.layers):
        draw_layer(axes, layer, 1 + number / len(panel.layers))
    for side, spine, axis in (axes.xaxis, "bottom", panel.x), (axes.yaxis, "left", panel.y):
        _set_ticks(side, axis)
        axes.spines[spine].set_visible(bool(axis.label) or axis.ticks != ())
    axes.set(xlim=_opened(panel.x.limits), ylim=_opened(panel.y.limits))
    if panel.keeps_shape:
        axes.set_aspect("equal")
    if panel.y.label and not any(isinstance(layer, Image) for layer in panel.layers):
        axes.grid(axis="y", color=LIGHT["grid"], linewidth=0.5)


def _opened(limits: tuple[float, float]) -> tuple[float, float]:
    return limits if limits[0] != limits[1] else (limits[0] - 0.5, limits[0] + 0.5)


def _set_ticks(side: matplotlib.axis.Axis, axis: Axis) -> None:
    side.set_label_text(axis.label)
    if axis.ticks is not None:
        inside = [tick for tick in axis.ticks if min(axis.limits) <= tick[0] <= max(axis.limits)]
        side.set_ticks([place for place, _ in inside], [text for _, text in inside])
        return
    side.set_major_locator(MaxNLocator("auto", steps=[1, 2, 5, 10], min_n_ticks=3))
    if axis.percent:
        side.set_major_formatter(PercentFormatter(1, None if _narrow(axis) else 0))


def _narrow(axis: Axis) -> bool:
    return abs(axis.limits[1] - axis.limits[0]) < 0.1


def _add_color_bar(figure: Figure, image: Image, drawn: list[tuple[Axes, Panel]]) -> Axes:
    beside = [
        axes
        for axes, panel in drawn
        if any(isinstance(one, Image) and one.label == image.label for one in panel.layers)
    ]
    scale = ScalarMappable(Normalize(*image.limits), colormap(image.colormap))
    rows = len({round(axes.bbox.y0) for axes in beside})
    shrink = min(1, 1.5 / rows)
    bar = figure.colorbar(scale, ax=beside, label=image.label, pad=0.02, aspect=28, shrink=shrink)
    bar.ax.spines["outline"].set_visible(False)
    return bar.ax
