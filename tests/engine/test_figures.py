import io
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from xml.etree import ElementTree

import numpy as np
import pytest
from matplotlib.colors import to_hex
from matplotlib.image import imread

from forgetlab_engine.charts import chart as c
from forgetlab_engine.charts.figure_layers import legend_keys
from forgetlab_engine.charts.figures import FigureStyle, figure_png, save_figure, save_figures
from forgetlab_engine.charts.palette import LIGHT
from forgetlab_engine.errors import ForgetlabError

SMALL = FigureStyle(width=12.7, height=10.16, dpi=50)
X = np.array([0.0, 1.0, 2.0])
LAYERS = [
    c.Span(0, 2, "<b>x</b>"),
    c.Image(np.array([[0, np.nan]]), (0, 2), (0, 1), "error", label="Colour bar"),
    c.Band(X, X - 0.1, X + 0.1, "old", "_band"),
    c.Line(X, np.array([0, np.nan, 1]), "old", "$x_{$", "dashed"),
    c.Points(X, X, "new", "=1+1", "diamond", hollow=True, low=X - 0.1, high=X + 0.1),
    c.Points(X, X, "error", "Shaded", values=X / 2),
    c.Bars(X, X, "list3", "Bars"),
    c.Links(np.array([[0, 1.0]]), np.array([[1, 0.0]]), "muted", "Links"),
    c.Rule(1, "ink", "Rule", vertical=True),
    c.Text(1, 1, "$a$"),
]
AXES = c.Axis("Across", (0, 2), ((1, "One"), (5, "Outside"))), c.Axis("Up", (1, 0), percent=True)
EVERYTHING = c.Chart("all", "Title", "Caption", [c.Panel("Panel", *AXES, LAYERS)])


def pixels(chart, style=SMALL):
    return imread(io.BytesIO(figure_png(chart, style)))


def texts(path):
    return {text.text for text in ElementTree.parse(path).findall(".//{*}text")}


def test_a_slide_is_16_by_9_whatever_the_other_settings():
    chart = c.Chart("one", "One", "", [c.Panel("", *AXES, [])])
    png = figure_png(chart, FigureStyle(slide=True, width=5, dpi=50))
    assert imread(io.BytesIO(png)).shape[:2] == (1080, 1920)


def test_all_text_is_plain_vector_text(tmp_path):
    save_figures(EVERYTHING, [tmp_path / "a.svg", tmp_path / "a.PDF"])
    labels = {"<b>x</b>", "Colour bar", "_band", "$x_{$", "=1+1", "Bars", "Links", "Rule", "$a$"}
    found = texts(tmp_path / "a.svg")
    assert found >= labels | {"Title", "Panel", "Across", "Up", "One", "100%"}
    assert not found & {"Caption", "Outside"}
    assert b"/FontFile2" in (tmp_path / "a.PDF").read_bytes()


def test_a_picture_has_the_size_asked_for_and_is_on_white():
    picture = pixels(EVERYTHING)
    assert picture.shape[:2] == (200, 250)
    assert (picture[0, 0] == 1).all()


@pytest.mark.parametrize(("limits", "first_row"), [((0, 2), 0.7), ((2, 0), 0.3)])
def test_an_image_follows_its_axis_and_leaves_gaps(limits, first_row):
    image = c.Image(np.array([[1, np.nan], [0, 0]]), (0, 2), (0, 2), "error")
    panel = c.Panel("", c.Axis("", (0, 2), ()), c.Axis("", limits, ()), [image])
    picture = pixels(c.Chart("a", "", "", [panel]))
    row, other = int(200 * first_row), int(200 * (1 - first_row))
    low, *_, high = LIGHT.colormaps["error"]
    found = [picture[row, 60], picture[row, 190], picture[other, 60]]
    assert list(map(to_hex, found)) == [high, "#ffffff", low]


def test_the_height_follows_the_grid():
    panels, style = [c.Panel("", *AXES, [])] * 4, FigureStyle(dpi=50)
    one_row, two_rows = (pixels(c.Chart("a", "", "", panels[:n], columns=2), style) for n in (2, 4))
    assert 1.5 * len(one_row) < len(two_rows) <= 2 * len(one_row)


def test_a_chart_with_no_panels_says_why(tmp_path):
    save_figure(c.Chart("a", "", "Nothing yet.", []), tmp_path / "a.svg")
    assert texts(tmp_path / "a.svg") == {"Nothing yet."}


def test_threads_draw_the_same_picture():
    with ThreadPoolExecutor(2) as pool:
        first, second = pool.map(figure_png, [EVERYTHING] * 2, [SMALL] * 2)
    assert first == second


@pytest.mark.parametrize(
    ("name", "style", "message"),
    [
        ("a.jpg", SMALL, r"\.png, \.svg or \.pdf"),
        ("a.png", FigureStyle(width=4, height=1), "too small for its text"),
        ("a.png", FigureStyle(width=100, height=100, dpi=1200), "pixels"),
    ],
)
def test_a_refusal_leaves_the_earlier_file(tmp_path, name, style, message):
    (tmp_path / name).write_text("earlier")
    with pytest.raises(ForgetlabError, match=message):
        save_figure(EVERYTHING, tmp_path / name, style)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier"]


def test_bands_of_several_colours_share_a_grey_key():
    def key_color(*colors):
        panel = c.Panel("", *AXES, [c.Band(X, X, X, color, "Spread") for color in colors])
        (key,) = legend_keys(c.Chart("a", "", "", [panel]))
        return to_hex(key.get_facecolor())

    assert key_color("old", "old") == LIGHT["old"].lower()
    assert key_color("old", "new") == LIGHT["muted"].lower()


@pytest.mark.parametrize("blank_span", [False, True])
def test_a_title_of_one_space_holds_room(blank_span):
    def top_of_image(title):
        layers = [c.Image(np.ones((1, 1)), (0, 2), (0, 1), "error")]
        layers += [c.Span(0, 2, title)] if blank_span else []
        picture = pixels(
            c.Chart("a", "", "", [c.Panel("" if blank_span else title, *AXES, layers)])
        )
        return (picture[:, 230, 1] < 0.5).argmax()

    assert top_of_image(" ") == pytest.approx(top_of_image("Title"), abs=1)
    assert top_of_image(" ") > top_of_image("") + 2


@pytest.mark.skipif(not shutil.which("pdftotext"), reason="needs poppler-utils")
def test_a_pdf_keeps_usual_and_unusual_letters_and_changes_no_other_format(tmp_path):
    chart = c.Chart("a", "The first fit", "", [c.Panel("Забывание η", *AXES, [])])
    save_figures(chart, [tmp_path / "a.pdf", tmp_path / "a.png"], SMALL)
    text = subprocess.check_output(["pdftotext", tmp_path / "a.pdf", "-"], encoding="utf-8")
    assert {"The first fit", "Забывание η", "Across", "100%"} <= set(text.splitlines())
    assert (tmp_path / "a.png").read_bytes() == figure_png(chart, SMALL)
