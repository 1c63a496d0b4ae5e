"""What each colour means, in both themes.

Items take Okabe & Ito's colours and conditions Paul Tol's, both safe for colour-blind readers.
"""

import re
from dataclasses import dataclass

import numpy as np

from forgetlab_engine.arrays import Floats, Indices

# Numbered roles, such as "condition3", cycle through their series.
_LIGHT_SERIES = {
    "class": (
        *("#8440a8", "#1b8a4b", "#c98a00", "#1f78b4"),
        *("#c8402f", "#12a5a5", "#d667a8", "#7a6a55"),
    ),
    "group": ("#3d9bd1", "#b8367f", "#009e73", "#8a6d00"),
    "list": ("#0072b2", "#d98a00", "#b8367f", "#009e73", "#d55e00", "#56b4e9", "#6b4c9a"),
    "condition": (
        *("#332288", "#cc6677", "#117733", "#b39b1e", "#44aa99"),
        *("#882255", "#5aa7d4", "#aa4499", "#777777"),
    ),
}
_DARK_SERIES = {
    "class": (
        *("#c792ea", "#5fd38d", "#f2c14e", "#6cb8f0"),
        *("#ff8a70", "#5fdcdc", "#f5a3d0", "#c4b49c"),
    ),
    "group": ("#8fd0f5", "#f08bc3", "#2fc79b", "#f0e442"),
    "list": ("#56b4e9", "#f2b134", "#f08bc3", "#2fc79b", "#ff8247", "#b5e0fa", "#b79ce8"),
    "condition": (
        *("#9d92f0", "#ee8899", "#4fc274", "#ddcc77", "#5fd0bd"),
        *("#d870a4", "#88ccee", "#d98ad0", "#bbbbbb"),
    ),
}
BAND_OPACITY = 0.16
_CLASS_TINT = 0.38
CLASS_COLORS = len(_LIGHT_SERIES["class"])


def _class_tints(paper: str, series: dict[str, tuple[str, ...]]) -> tuple[str, ...]:
    """One colour map for all classes. Each pair's tints lie on either side of the paper."""

    def tint(color: str) -> str:
        channels = zip(bytes.fromhex(paper[1:]), bytes.fromhex(color[1:]), strict=True)
        return "#" + bytes(round(a + _CLASS_TINT * (b - a)) for a, b in channels).hex()

    pairs = zip(series["class"][::2], series["class"][1::2], strict=True)
    return tuple(stop for one, other in pairs for stop in (tint(one), paper, tint(other)))


def class_shades(classes: Indices, strengths: Floats) -> Floats:
    """Where classes lie on the colour map "classes", at strengths from 0 to 1."""
    pairs = np.arange(CLASS_COLORS) // 2
    middles, sides = 3 * pairs + 1, np.resize([-1, 1], CLASS_COLORS)
    return np.asarray((middles[classes] + 0.95 * sides[classes] * strengths) / (3 * pairs[-1] + 2))


@dataclass(frozen=True, eq=False)
class Palette:
    """A colour map is evenly spaced colours, from its lowest value to its highest."""

    colors: dict[str, str]
    series: dict[str, tuple[str, ...]]
    colormaps: dict[str, tuple[str, ...]]

    def __getitem__(self, role: str) -> str:
        if numbered := re.fullmatch(r"([a-z]+)(\d+)", role):
            series = self.series[numbered[1]]
            return series[int(numbered[2]) % len(series)]
        return self.colors[role]


LIGHT = Palette(
    {
        "paper": "#ffffff",
        "ink": "#1d2430",
        "muted": "#667085",
        "grid": "#e3e6eb",
        "shade": "#f2f4f7",
        "old": "#0072b2",
        "new": "#d98a00",
        "probed": "#6b4c9a",
        "all": "#475062",
        "unseen": "#009e73",
        "published": "#000000",
        "selected": "#00a88f",
        "wrong": "#c62f22",
        "positive": "#b2452b",
        "negative": "#2166ac",
    },
    _LIGHT_SERIES,
    {
        "grey": ("#f6f7f9", "#c3c9d3"),
        "error": ("#f4f1ea", "#f7cf9a", "#ee8a54", "#c43d35", "#6b0f2b"),
        "activation": ("#f3f5f9", "#b7c8e6", "#6f8fcb", "#3b4fa0", "#1b1a55"),
        "overlap": ("#faf7fb", "#e0c9e6", "#b58ac8", "#7f449e", "#3d0f5c"),
        "signed": ("#2166ac", "#92c5de", "#f7f7f7", "#f4a582", "#b2452b"),
        "classes": _class_tints("#ffffff", _LIGHT_SERIES),
    },
)
DARK = Palette(
    {
        "paper": "#1a1e26",
        "ink": "#e8ebf0",
        "muted": "#9aa4b5",
        "grid": "#333a47",
        "shade": "#232833",
        "old": "#56b4e9",
        "new": "#f2b134",
        "probed": "#c3a9f5",
        "all": "#c3cad6",
        "unseen": "#2fc79b",
        "published": "#ffffff",
        "selected": "#3df0d2",
        "wrong": "#ff7a6b",
        "positive": "#ff8a66",
        "negative": "#5aa9f0",
    },
    _DARK_SERIES,
    {
        "grey": ("#20252e", "#4a5261"),
        "error": ("#2a2f3a", "#6b2f45", "#b8423f", "#f08a4b", "#ffe0a3"),
        "activation": ("#242936", "#34467f", "#5677c4", "#9bb7ee", "#eef3ff"),
        "overlap": ("#262631", "#4b3269", "#8552a6", "#c493d6", "#f8eafc"),
        "signed": ("#7dbfff", "#3a6c9e", "#2a2f3a", "#a3553f", "#ff9d7a"),
        "classes": _class_tints("#1a1e26", _DARK_SERIES),
    },
)
