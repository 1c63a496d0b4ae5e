import shutil
import subprocess

import pytest
from matplotlib.font_manager import findSystemFonts, fontManager

from forgetlab_engine.charts import chart as c
from forgetlab_engine.charts import fallback_fonts
from forgetlab_engine.charts.figures import FORMATS, FigureStyle, figure_png, save_figures

pytestmark = [
    pytest.mark.skipif(
        not any("NotoSansCJK" in file for file in findSystemFonts()),
        reason="needs the font Noto Sans CJK (Debian's fonts-noto-cjk)",
    ),
    pytest.mark.filterwarnings("error:Glyph .* missing"),
]
SMALL = FigureStyle(width=8, dpi=72)


def chart(title):
    across, up = c.Axis("横軸", (0, 2), ((1, "고양이"),)), c.Axis("错误", (0, 1))
    layers = [c.Span(0, 2, "学习"), c.Rule(0.5, "ink", "ねこ"), c.Text(1, 0.2, "東京")]
    return c.Chart("a", title, "", [c.Panel("パネル", across, up, layers)])


def test_letters_are_drawn_with_a_font_installed_after_matplotlibs_first_start(monkeypatch):
    known = [font for font in fontManager.ttflist if "CJK" not in font.name]
    monkeypatch.setattr(fontManager, "ttflist", known)
    fallback_fonts._installed.cache_clear()
    fallback_fonts._families_with.cache_clear()
    # Two boxes would be the same picture.
    assert figure_png(chart("猫"), SMALL) != figure_png(chart("犬"), SMALL)


def test_a_long_title_wraps_and_stays_text(tmp_path):
    save_figures(chart("遗忘" * 15), [tmp_path / f"a.{kind}" for kind in FORMATS], SMALL)
    drawing = (tmp_path / "a.svg").read_text("utf-8")
    assert drawing.count("遗") == 15 and "遗忘" * 15 not in drawing
    if not shutil.which("pdftotext"):
        pytest.skip("needs pdftotext (Debian's poppler-utils)")
    read = subprocess.run(["pdftotext", tmp_path / "a.pdf", "-"], capture_output=True)
    assert "東京" in read.stdout.decode() and not read.stderr
