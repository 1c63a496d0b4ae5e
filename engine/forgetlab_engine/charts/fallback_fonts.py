"""Installed fonts for the letters that the figures' own font lacks."""

from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

import matplotlib
from matplotlib.font_manager import findSystemFonts, fontManager
from matplotlib.ft2font import FT2Font

from forgetlab_engine.charts.chart import Chart

_OWN_FONTS = Path(matplotlib.get_data_path(), "fonts", "ttf")


def font_settings(chart: Chart) -> dict[str, object]:
    """Matplotlib takes each letter from the first family that has it."""
    letters = frozenset(filter(str.isprintable, "".join(_texts(chart))))
    missing = letters - _letters_in(str(_OWN_FONTS / "DejaVuSans.ttf"), letters)
    if not (missing and (families := _families_with(missing))):
        return {}
    # As type 42, a font with PostScript outlines, such as Noto CJK, makes a faulty PDF.
    return {"font.family": ["sans-serif", *families], "pdf.fonttype": 3}


def _texts(chart: Chart) -> Iterator[str]:
    yield chart.full_title + chart.caption
    for panel in chart.panels:
        yield panel.title
        for axis in panel.x, panel.y:
            yield from (axis.label, *(text for _, text in axis.ticks or ()))
        for layer in panel.layers:
            yield from (getattr(layer, name, "") for name in ("label", "title", "text"))


@cache
def _families_with(letters: frozenset[str]) -> tuple[str, ...]:
    """As few as will do, so that a word is not set in a mixture."""
    offers = {family: _letters_in(file, letters) for family, file in _installed().items()}
    families = []
    while letters := letters & frozenset().union(*offers.values()):
        families.append(max(offers, key=lambda family: len(offers[family] & letters)))
        letters -= offers[families[-1]]
    return tuple(families)


@cache
def _installed() -> dict[str, str]:
    """A file of each family, with plain sans-serif ones first."""
    # Matplotlib's list is as old as its first start. It refuses fonts that it cannot draw.
    for file in sorted(set(findSystemFonts()) - {font.fname for font in fontManager.ttflist}):
        with suppress(OSError, RuntimeError, ValueError):
            fontManager.addfont(file)
    files: dict[str, str] = {}
    for font in sorted(
        fontManager.ttflist,
        key=lambda f: (f.style != "normal", f.weight != 400, "Sans" not in f.name, f.fname),
    ):
        # A Last Resort font has a box for every letter.
        if not font.name.replace(" ", "").lstrip(".").startswith("LastResort"):
            files.setdefault(font.name, font.fname)
    return files


def _letters_in(file: str, letters: frozenset[str]) -> frozenset[str]:
    try:
        font = FT2Font(file)
    except (OSError, RuntimeError):  # It has been removed or damaged since it was listed.
        return frozenset()
    return frozenset(letter for letter in letters if font.get_char_index(ord(letter)))
