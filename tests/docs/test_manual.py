"""The manual's examples run, its links lead somewhere, and its lists match the code."""

import re
import runpy
import shlex
import shutil
from pathlib import Path

import click
import pytest
from click.testing import CliRunner

import forgetlab
from forgetlab.cli import commands
from forgetlab_engine.experiment.files import from_toml, parse_assignment
from forgetlab_engine.lessons import glossary
from forgetlab_engine.lessons.lesson import read_lesson
from forgetlab_engine.views import VIEWS
from oracles.small import finished

ROOT = Path(__file__).parents[2]
PAGES = {
    path.relative_to(ROOT).as_posix(): path.read_text(encoding="utf-8")
    for path in sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])
}
FENCE = re.compile(r"^```(\w*)\n(.*?)^```", re.DOTALL | re.MULTILINE)
COMMAND = re.compile(r"(?:forgetlab|python3 packaging/start\.py(?! (?:test|bundle|dask)\b)) (.+)")
PLACEHOLDERS = {"TARGET": "french-1991", "PRESET": "french-1991", "N": "2"}
PLACEHOLDERS |= dict.fromkeys(["NAME", "[NAME]"], "french-1991") | {"FILE": "ab.csv"}
# The studies on other pages take minutes or need a cluster, so they are only validated.
QUICK_PAGES = ["README.md", "docs/command-line.md", "docs/pattern-files.md"]
FEW_RUNS = ["--runs", "2", "--no-figures", "--workers", "1"]
FILES = {
    "ab.csv": "in_cue,in_context,out_response\ndog,first,cat\nsun,first,hat\n",
    "ac.csv": "in_cue,in_context,out_response\ndog,second,pen\nsun,second,cup\n",
    "ab_pats.tsv": "_H:\t$Name\t%Input[2:0,0]<2:1,1>\t%Context[2:0,0]<2:1,1>\t"
    "%Output[2:0,0]<2:1,1>\n_D:\tone\t1\t0\t1\n_D:\ttwo\t0\t1\t0\n",
}


def blocks(text, language):
    return [code for kind, code in FENCE.findall(text) if kind == language]


def examples(language):
    return [
        pytest.param(code, id=f"{page}-{number}")
        for page, text in PAGES.items()
        for number, code in enumerate(blocks(text, language), 1)
    ]


def command_lines(text):
    """Each command's arguments, in order, and whether it stands in a block of shell code."""
    prose = FENCE.sub("", text)
    shell = "".join(blocks(text, "sh")).replace("\\\n", "").splitlines()
    others = re.findall(r"^    (.+)", prose, re.MULTILINE) + re.findall(r"`([^`]+)`", prose)
    for line, is_shell in [*((one, True) for one in shell), *((one, False) for one in others)]:
        found = COMMAND.fullmatch(" ".join(line.split()))
        if found and (words := shlex.split(found[1], comments=True)):
            yield [PLACEHOLDERS.get(word, word) for word in words], is_shell


def validate(name, *arguments):
    if name.startswith("-"):
        assert CliRunner().invoke(commands, [name]).exit_code == 0
        return
    command = commands.commands[name]
    if not arguments:
        return
    given = command.make_context(name, list(arguments)).params
    if "target" in given:
        settings = dict(map(parse_assignment, given.get("assignments", ())))
        forgetlab.load(
            given["target"], settings, runs=given.get("runs"), only=given.get("only", ())
        )


def execute(words):
    words, kept_in = (words[:-2], words[-1]) if ">" in words else (words, "printed.txt")
    done = CliRunner().invoke(commands, words + FEW_RUNS * (words[0] == "run"))
    assert (done.exit_code, bool(done.stdout)) == (0, True), f"{words}: {done.output}"
    Path(kept_in).write_text(done.stdout, encoding="utf-8")


def anchors(text):
    headings = re.findall(r"^#+ (.+)", FENCE.sub("", text), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.fixture(autouse=True)
def among_the_files_that_examples_name(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(ROOT / "tests" / "samples" / "xor.pat", tmp_path)
    for name, text in FILES.items():
        Path(name).write_text(text, encoding="utf-8")
    Path("experiment.toml").write_text("runs = 2", encoding="utf-8")


# tests/app/test_extending.py runs that page's script, which opens the window.
@pytest.mark.parametrize(
    "page", [p for p, text in PAGES.items() if blocks(text, "python") and "extending" not in p]
)
def test_python_examples_run(page, capsys):
    exec(compile("\n".join(blocks(PAGES[page], "python")), page, "exec"), {})
    assert capsys.readouterr().out


@pytest.mark.parametrize("example", examples("toml"))
def test_experiment_files_run(example, tmp_path):
    for name in ("ab.csv", "ac.csv"):
        Path(name).write_text(re.sub("in_|out_", "", FILES[name]), encoding="utf-8")
    assert finished(from_toml(example, tmp_path)).state.updates > 0


@pytest.mark.parametrize("example", examples("csv"))
def test_pattern_tables_are_read(example):
    Path("table.csv").write_text(example, encoding="utf-8")
    execute(["patterns", "table.csv"])
    assert Path("printed.txt").read_text(encoding="utf-8").count("\n") == example.count("\n")


@pytest.mark.parametrize("example", examples("markdown"))
def test_lesson_links_are_followed(example, tmp_path):
    (tmp_path / "lesson.md").write_text(example, encoding="utf-8")
    lesson = read_lesson(tmp_path / "lesson.md")
    assert not lesson.problems and any(part.step for part in lesson.parts)


@pytest.mark.parametrize("page", [page for page, text in PAGES.items() if any(command_lines(text))])
def test_commands_run_or_are_valid(page):
    for words, is_shell in command_lines(PAGES[page]):
        if is_shell and page in QUICK_PAGES and words[0] not in ("open", "reproduce"):
            execute(words)
        else:
            validate(*words)


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_somewhere(page):
    broken = []
    prose = re.sub(r"`[^`]*`", "", FENCE.sub("", PAGES[page]))
    for link in re.findall(r"\]\((?!\w+:)([^)\s]+)\)", prose):
        name, _, anchor = link.partition("#")
        path = (ROOT / page).parent / name if name else ROOT / page
        if not path.exists() or (anchor and anchor not in anchors(path.read_text("utf-8"))):
            broken.append(link)
    assert not broken


def test_the_readme_links_to_every_page():
    assert [p for p in PAGES if p.startswith("docs/") and f"]({p})" not in PAGES["README.md"]] == []


def test_every_view_and_option_is_described():
    assert [view for view in VIEWS if f"`{view}`" not in PAGES["docs/tour.md"]] == []
    described = PAGES["docs/command-line.md"] + PAGES["docs/pattern-files.md"]
    for command in commands.commands.values():
        options = [one.opts[0] for one in command.params if isinstance(one, click.Option)]
        assert [option for option in options if f"`{option}" not in described] == []


def test_the_settings_page_is_up_to_date():
    page = runpy.run_path(str(ROOT / "docs" / "make_settings.py"))["page"]()
    assert page == PAGES["docs/settings.md"], "run: python docs/make_settings.py"
    assert glossary.PAGE.read_text("utf-8") == PAGES["docs/glossary.md"]
