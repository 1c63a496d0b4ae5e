"""What a stranger's lesson may read and open."""

from zipfile import ZipFile

import pytest
from PIL import Image
from PySide6.QtCore import QUrl
from PySide6.QtGui import QDesktopServices, QTextCharFormat, QTextDocument
from PySide6.QtWidgets import QMessageBox

from forgetlab.window.lessons.panel import LessonPanel
from forgetlab.window.widgets import dialogs
from forgetlab_engine.errors import ForgetlabError
from forgetlab_engine.experiment import Experiment
from forgetlab_engine.lessons.folder import LessonFolder
from forgetlab_engine.lessons.lesson import read_lesson
from forgetlab_engine.lessons.links import Cue, Stage

Button = QMessageBox.StandardButton
OUTSIDE = "only files in its own folder"


@pytest.fixture
def folder(tmp_path):
    (inner := tmp_path / "lesson" / "more").mkdir(parents=True)
    for place in tmp_path, inner:
        Image.new("RGB", (30, 20), "red").save(place / "a b.png")
        (place / "e.toml").write_text("[patterns]\nFiles = 'p.csv'")
        (place / "p.csv").write_text("in1,in2,out1\n0,1,1\n1,0,0\n")
    (inner.parent / "out").symlink_to(tmp_path)
    return inner.parent


@pytest.fixture
def show(open_window, qtbot, folder, monkeypatch):
    monkeypatch.setattr(dialogs, "show_error", lambda *_: None)

    def show_one(markdown):
        (folder / "lesson.md").write_text(markdown)
        qtbot.addWidget(panel := LessonPanel())
        panel.open(folder / "lesson.md")
        return panel.views[0]

    return show_one


def experiment_of(link, folder):
    return Stage(Experiment()).followed_by(Cue.from_link(link), LessonFolder(folder)).experiment


def looks(panel):
    block = panel.text.document().firstBlock()
    return [QTextCharFormat(piece.format) for piece in block.textFormats()]


def pictures(panel):
    names = [QUrl(look.toImageFormat().name()) for look in looks(panel) if look.isImageFormat()]
    kind = QTextDocument.ResourceType.ImageResource
    return [panel.text.document().resource(kind, name).size().toTuple() for name in names]


def test_images_beside_a_lesson_are_shown(show):
    panel = show(
        "![x](more/a%20b.png) ![x](more/a%20b.png) [![x](<more/a b.png>)](forgetlab:to=end)"
    )
    assert pictures(panel) == [(30, 20)] * 3


@pytest.mark.parametrize("place", ["..", "out", "{}", "file://{}", "%2E%2E"])
def test_images_elsewhere_are_not(show, tmp_path, place):
    panel = show(f"![x]({place.format(tmp_path)}/a%20b.png)" * 2)
    assert not pictures(panel) and "Image not shown" in panel.text.toPlainText()


def test_large_images_and_other_files_are_not(show, folder):
    Image.new("1", (5001, 5000)).save(folder / "wide.png")
    (folder / "heavy.png").write_bytes((folder / "more/a b.png").read_bytes() + bytes(10**7))
    (folder / "svg.png").write_text('<svg width="9" height="9"></svg>')
    panel = show("![x](wide.png) ![x](heavy.png) ![x](svg.png)")
    assert not pictures(panel)
    for reason in "25 million pixels", "larger than 10 MB", "not a PNG":
        assert reason in panel.text.toPlainText()


@pytest.mark.parametrize("link", ["load=more/e.toml", "set=patterns={files='more/p.csv'}"])
def test_a_link_reads_files_beside_the_lesson(folder, link):
    experiment = experiment_of(link, folder)
    assert len(experiment.patterns.patterns) == 2


@pytest.mark.parametrize(
    "link",
    [
        *("load=../e.toml", "load=out/e.toml", "load={}/e.toml"),
        *("load=patterns.toml", "load=points.toml", "set=Patterns.Files={}/p.csv"),
        "set=model.start_from=~/p.csv",
    ],
)
def test_a_link_reads_no_others(folder, tmp_path, link):
    (folder / "patterns.toml").write_text("Patterns.files = [{Path = '../p.csv'}]")
    (folder / "points.toml").write_text("[[figures]]\npoints = '../p.csv'")
    with pytest.raises(ForgetlabError, match=OUTSIDE):
        experiment_of(link.format(tmp_path), folder)


def test_a_name_with_no_ending_is_only_ever_a_preset(folder, tmp_path):
    (tmp_path / "bare").write_text("runs = 3")
    with pytest.raises(ForgetlabError, match="no preset named"):
        experiment_of(f"load={tmp_path}/bare", folder)


@pytest.mark.parametrize("answer", [Button.Open, Button.Cancel])
def test_a_web_link_is_marked_and_shows_its_address_first(show, monkeypatch, answer):
    asked, opened = [], []
    monkeypatch.setattr(QDesktopServices, "openUrl", opened.append)
    monkeypatch.setattr(QMessageBox, "exec", lambda box: asked.append(box.text()) or answer)
    address = "https://trusted.invalid@bücher.invalid/a"
    panel = show(f"[Step](forgetlab:to=end) [Web]({address}) [File](file:///a)")
    assert panel.text.toPlainText() == "Step Web ↗ File"
    step, web = (look for look in looks(panel) if look.isAnchor())
    assert step.foreground() != web.foreground()
    panel.text.anchorClicked.emit(QUrl(web.anchorHref()))
    assert asked[0].endswith("\nhttps://xn--bcher-kva.invalid/a")
    assert opened == [QUrl(address)] * (answer == Button.Open)


@pytest.mark.parametrize(
    ("members", "cause"),
    [
        ({"lesson.md": "# A", "../a.txt": ""}, "outside itself"),
        ({"other.md": "# A"}, "cannot be unpacked"),
        ({"lesson.md": "# A"} | dict.fromkeys(map(str, range(500)), ""), "at most 500 files"),
    ],
)
def test_a_bad_lab_is_refused_with_nothing_unpacked(open_window, tmp_path, members, cause):
    with ZipFile(path := tmp_path / "a.forgetlab-lab", "w") as lab:
        for name, text in members.items():
            lab.writestr(name, text)
    with pytest.raises(ForgetlabError, match=cause):
        read_lesson(path)
    assert not (tmp_path / "state" / "labs").exists()
