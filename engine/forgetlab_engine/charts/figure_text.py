"""Making a figure's text fit: wrapping, leaning, thinning and shrinking it."""

import textwrap
from itertools import pairwise
from unicodedata import east_asian_width

import matplotlib.axis
from matplotlib.axes import Axes
from matplotlib.text import Text

from forgetlab_engine.charts.chart import Panel, Span

LAYOUT_DPI = 144
_LEAST_POINTS = 5


def fit_text(axes: Axes, panel: Panel) -> float:
    """Returns the points that the spans' titles take above the panel."""
    box, above = axes.bbox, 0.0
    for span in (layer for layer in panel.layers if isinstance(layer, Span) and layer.title):
        ends = axes.transData.transform([(span.start, 0), (span.stop, 0)])[:, 0]
        left, right = sorted(ends.clip(box.x0, box.x1))
        if right > left:
            title = axes.annotate(
                span.title,
                (((left + right) / 2 - box.x0) / box.width, 1),
                (0, 2),
                "axes fraction",
                "offset points",
                ha="center",
                va="bottom",
                size="small",
            )
            if not wrap(title, 0.95 * (right - left)):
                shrink = 0.95 * (right - left) / title.get_window_extent().width
                title.set_fontsize(float(title.get_fontsize()) * max(shrink, 0.7))
                title.set_visible(shrink >= 0.6)
            above = max(above, title.get_window_extent().height * 72 / axes.figure.dpi + 2)
    wrap(axes.xaxis.label, box.width)
    wrap(axes.yaxis.label, 1.1 * box.height)
    if panel.x.ticks:
        _fit_x_ticks(axes)
    return above


def _fit_x_ticks(axes: Axes) -> None:
    """Names wrap, or else lean. Of crowded numbers, some go unlabelled."""
    labels = axes.get_xticklabels()
    names = [label.get_text() for label in labels]
    if _crowded(labels) and any(sum(map(str.isalpha, name)) > 1 for name in names):
        for label in labels:
            label.set_text(label.get_text().replace(", ", ",\n"))
            wrap(label, 0.9 * axes.bbox.width / len(labels))
        axes.set_xticks(axes.get_xticks(), [label.get_text() for label in labels])
        if _crowded(axes.get_xticklabels()):
            axes.set_xticks(
                axes.get_xticks(), names, rotation=40, ha="right", rotation_mode="anchor"
            )
            if (
                axes.bbox.width / len(labels)
                > 1.5 * axes.figure.dpi * float(labels[0].get_fontsize()) / 72
            ):
                return
            axes.set_xticks(axes.get_xticks(), names, rotation=90, va="center")


def _crowded(labels: list[Text]) -> bool:
    return any(_touch(one, other) for one, other in pairwise(labels))


def _touch(one: Text, other: Text) -> bool:
    # Level labels any closer than a space and a half read as one.
    gap = 3 if one.get_rotation() else float(one.get_fontsize()) * LAYOUT_DPI / 72 / 2
    return one.get_window_extent().padded(gap, 0).overlaps(other.get_window_extent())


def thin(side: matplotlib.axis.Axis) -> None:
    last = None
    for label in (label for label in side.get_ticklabels() if label.get_text()):
        if last and _touch(last, label):
            label.set_visible(False)
        else:
            last = label


def wrap(text: Text, pixels: float) -> bool:
    """Break `text` between words until it is this long. Returns whether it then fits."""
    # Blank text is left as it is: a space holds room for a title that is still to come.
    lines = text.get_text().splitlines() if text.get_text().strip() else []
    # Chinese and Japanese have no spaces, and break between any two letters.
    anywhere = any(east_asian_width(letter) == "W" for letter in text.get_text())
    for letters in range(max(map(len, lines), default=0), 0, -1):
        parts = [textwrap.fill(line, letters, break_long_words=anywhere) for line in lines]
        text.set_text("\n".join(parts))
        box = text.get_window_extent()
        if (box.height if text.get_rotation() == 90 else box.width) <= pixels:
            return True
    return not lines


def fit_cell_texts(axes: Axes) -> None:
    """The numbers of a heat map shrink until they stand apart, or else are left out."""
    texts = [text for text in axes.texts if text.get_transform() is axes.transData]
    while any(
        a.get_window_extent().padded(1).overlaps(b.get_window_extent()) for a, b in pairwise(texts)
    ):
        size = 0.9 * float(texts[0].get_fontsize())
        for text in texts:
            text.set(fontsize=size, visible=size >= _LEAST_POINTS)
        if size < _LEAST_POINTS:
            break
