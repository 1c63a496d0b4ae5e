import csv
import io
import zipfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import openpyxl
import pytest
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from forgetlab.cli import commands
from forgetlab_engine.patterns import PatternSet, Slot
from forgetlab_engine.readers import (
    Choice,
    PatternFileError,
    ReadingStopped,
    assemble,
    bounds,
    choose,
    describe_target_range,
    exact_csv,
    find_conflicts,
    numeric_csv,
    read_file,
    read_text,
)

SAMPLES = Path(__file__).parents[1] / "samples"
WORDS = (SAMPLES / "words.csv").read_text()
VALUES = st.floats(width=32, allow_nan=False, allow_infinity=False)
MATRICES = arrays(np.float32, st.tuples(st.integers(1, 5), st.integers(2, 6)), elements=VALUES)
TEXTS = st.sampled_from(["=1+1", "'=x", "<b>x</b>", "$x_{", "007", "NA", "true", "-", "a\nb"]) | (
    st.text("ab1é,;|\"'{}%=- \t", min_size=1, max_size=6).map(str.strip).filter(bool)
)


def load(text, source="t.csv", inputs=None, targets=None, **options):
    return assemble([choose(read_text(text, source), inputs, targets)], **options).patterns


def load_file(path, *specs):
    return assemble([choose(read_file(path), *specs)]).patterns


def contents(patterns):
    return {k: v.tolist() if isinstance(v, np.ndarray) else v for k, v in vars(patterns).items()}


def test_words_become_slots_and_test_items_are_held_out():
    patterns = load(WORDS)
    assert patterns.input_slots == (Slot("onset", 0, ("b", "h")), Slot("vowel", 2, ("a", "i")))
    assert patterns.inputs[1].tolist() == [0, 1, 1, 0, 1.25]
    assert patterns.targets[3].tolist() == [0, 0, 1, 0]
    assert (patterns.list_names, patterns.lists.tolist()) == (("A", "B"), [0, 0, 1, 1, -1])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252"])
@pytest.mark.parametrize("word", ["café", "Größe", "niño", "Zoë"])
def test_a_few_accents_survive(tmp_path, encoding, word):
    (path := tmp_path / "t.csv").write_text(WORDS.replace("bat", word), encoding=encoding)
    assert load_file(path).names[0] == word


def test_an_accent_far_down_is_found(tmp_path):
    (path := tmp_path / "t.csv").write_text("name,in_1\n" + "a,1\n" * 20_000 + "café,0", "cp1252")
    assert read_file(path).columns[0].texts[-1] == "café"


@pytest.mark.parametrize(
    "text",
    [
        WORDS.replace(",", ";").replace(".", ","),
        WORDS.replace(",", "\t").replace(".", ",").replace("\n", "\r"),
        "My words, 2nd try\n\n" + WORDS.replace("\n", ",\r\n,,,\r\n"),
        "sep=;\n" + WORDS.replace(",", " ; ").replace("-1", "−1"),
        ",,,Inputs,,,Outputs,\n" + WORDS,
    ],
)
def test_untidy_tables_read_as_the_clean_one(text):
    assert contents(load(text)) == contents(load(WORDS))


def workbook(path, cells):
    book = openpyxl.Workbook()
    for (row, column), value in cells.items():
        book.active.cell(row, column, value)
    book.save(path)
    return path


def test_workbooks_read_as_csv_and_name_the_true_row(tmp_path):
    cells = {
        (row, column): float(cell) if cell[-1].isdigit() else cell
        for row, line in enumerate(WORDS.splitlines(), 4)
        for column, cell in enumerate(line.split(","), 2)
    }
    path = tmp_path / "t.xlsx"
    assert contents(load_file(workbook(path, cells))) == contents(load(WORDS))
    with pytest.raises(PatternFileError, match="row 6, column 'in_size'"):
        load_file(workbook(path, cells | {(6, 7): "#DIV/0!"}))
    path.write_bytes(path.read_bytes()[:900])
    with pytest.raises(PatternFileError, match="not a whole XLSX"):
        read_file(path)


def test_large_files_are_refused_before_they_are_read(tmp_path, monkeypatch):
    path = workbook(tmp_path / "t.xlsx", {(1, 1): "in_1", (1_000_000, 16_000): 1})
    with pytest.raises(PatternFileError, match="far-off"):
        read_file(path)
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings.xml", bytes(2_000_000))
    monkeypatch.setattr(bounds, "MAX_UNPACKED_BYTES", 10**6)
    with pytest.raises(PatternFileError, match="unpacks to 2 MB"):
        read_file(path)
    monkeypatch.setattr(bounds, "MAX_FILE_BYTES", 10)
    with pytest.raises(PatternFileError, match="Split it"):
        read_file(path)


@pytest.mark.parametrize(
    ("source", "text", "message"),
    [
        ("t.csv", "in_1,out_1\n1,0\n\nn/a,1", "t.csv, row 4, column 'in_1': 'n/a' is not a"),
        ("t.csv", "in_1,out_1\n1,0\nnan,1", "'nan' is not a number"),
        ("t.csv", "in_1,out_1\n1,0\n1,", "row 3, column 'out_1': the cell is empty"),
        ("t.csv", "in_1,out_1\n50%,0\n20%,1", "'50%' is not a number"),
        ("t.csv", "in_1,out_1\n1,0\n0,5,1", "row 3: there are more cells"),
        ("t.csv", 'in_1,out_1\n"1,0\n0,1', "row 2: a cell's quotes"),
        ("t.csv", "in_1\tout_1\n1,234\t0", "decimal or thousands"),
        ("t.csv", "name,in_1\na,1\nb,1\nTotal,2", "row 4: this is the total"),
        ("t.csv", "0,1,1\n1,0,1", "--inputs 2 --targets 1"),
        ("t.tsv", "_H:\t%In[2:0,0]<2:9999,9999>\n_D:\t1", "the limit is 20,000"),
        ("t.ex", "i: 4000000000 t: 0;", "the limit is 20,000"),
        ("t.ex", "I: 1 T: 1;\nI: 1 T: -;", "line 2, target unit 0: '-' means no target"),
        ("t.ex", "2 I: 1 T: 0 I: 0 T: 1;", "several timed events"),
        ("t.ex", "I: 1 T: 0 I: 0 T: 1;", "several timed events"),
        ("t.ex", "I: 1 T: 0", "the file's end"),
        ("t.pat", "SNNS pattern definition file V3.2", "SNNS"),
        ("t.pat", "a 1 0\nb 1 1\nc 1", "line 3: pattern 'c' has 1 values"),
    ],
)
def test_faults_are_named(source, text, message):
    with pytest.raises(PatternFileError, match=message):
        load(text, source)


@pytest.mark.parametrize(
    ("name", "inputs", "targets", "sizes", "shape"),
    [
        ("ab_pats", "Input,Context", "Output", (10, 50, 25), (10, 5)),
        ("ac_pats", 50, 25, (10, 50, 25), (10, 5)),
        ("stroop_train", "Colors,Words,PFC", None, (4, 6, 2), (3, 2)),
        ("family_trees", None, "patient", (104, 36, 24), (6, 6)),
    ],
)
def test_emergent_files(reference_data, name, inputs, targets, sizes, shape):
    table = read_file(reference_data / "patterns" / "emergent" / f"{name}.tsv")
    choice = choose(table, inputs, targets)
    patterns = assemble([choice]).patterns
    assert (*patterns.inputs.shape, patterns.targets.shape[1]) == sizes
    assert (patterns.input_shape, choice.roles, table.settled) == (shape, table.roles, False)


def test_a_retyped_emergent_mark_shifts_no_column():
    patterns = load("_h:\t$NAME\t%INPUT[1:0]<1:2>\t%INPUT[1:1]\n_D:\ta\t0\t1")
    assert (patterns.names, patterns.inputs.tolist()) == (("a",), [[0, 1]])


def test_the_xor_samples_agree():
    for patterns in load_file(SAMPLES / "xor.ex"), load_file(SAMPLES / "xor.pat", 2):
        rows = sorted(np.hstack([patterns.inputs, patterns.targets]).tolist())
        assert rows == [[0, 0, 0], [0, 1, 1], [1, 0, 1], [1, 1, 0]]


def test_lens_defaults_sizes_and_missing_targets():
    text = "proc: {if {1} {exit;}} defI: -1 ; ; b: {0.5} 1; i: * T: - 1;"
    patterns = load(text, "t.ex", inputs=3, no_target=0.25)
    assert patterns.inputs.tolist() == [[-1, -1, -1], [-1, 0.5, -1], [1, 1, 1]]
    assert patterns.targets.tolist() == [[0, 0], [0, 0.5], [0.25, 1]]


def test_files_share_slots_whatever_their_column_order():
    first = read_text("name,in_cue,in_x,out_w\nd,dog,1,bone\nc,cat,0,NA")
    second = read_text("out_w,in_x,in_cue,name\nnull,1,dog,d\nNA,1,dog,e")
    choices = [Choice(first, first.roles, "AB"), Choice(second, second.roles, "AC")]
    patterns = assemble(choices).patterns
    assert patterns.names == ("d", "c", "d (2)", "e")
    assert patterns.target_slots[0].words == ("bone", "NA", "null")
    assert patterns.inputs[[0, 2]].tolist() == [[1, 0, 1]] * 2
    assert find_conflicts(patterns) == [[2, 3]]


def test_rescaling_leaves_inputs_and_words_alone():
    text = "in_1,in_w\n-1,a\n0,b\n3,a"
    assert "-1 to 3" in describe_target_range(load(text))
    patterns = load(text, rescale=True)
    assert patterns.targets.tolist() == [[0, 1, 0], [0.25, 0, 1], [1, 1, 0]]
    assert patterns.inputs[:, 0].tolist() == [-1, 0, 3]


@pytest.mark.parametrize("name", ["words.csv", "xor.ex", "xor.pat"])
def test_reading_can_be_stopped(name):
    with pytest.raises(ReadingStopped):
        read_file(SAMPLES / name, should_stop=lambda: True)


@given(MATRICES, st.data())
def test_exact_tables_read_back(values, data):
    count = len(values)
    names = data.draw(st.lists(TEXTS, min_size=count, max_size=count, unique=True))
    words = tuple(data.draw(st.lists(TEXTS, min_size=2, max_size=4, unique=True)))
    picks = data.draw(arrays(np.int64, count, elements=st.integers(0, 1)))
    targets = np.hstack([np.eye(len(words), dtype=np.float32)[picks], values])
    lists = np.array([0, *-picks[1:]])
    slots = (Slot("word", 0, words),)
    shape = (1, values.shape[1])
    patterns = PatternSet(
        values, targets, tuple(names), lists, words[:1], picks - 1, words, (), slots, shape
    )
    assert contents(load("".join(exact_csv(patterns)))) == contents(patterns)
    plain = load("".join(numeric_csv(patterns)))
    assert (plain.names, plain.targets.tolist()) == (patterns.names, targets.tolist())


@given(MATRICES, st.sampled_from([" ", "\n", " \t"]))
def test_every_parser_returns_the_values_written(values, gap):
    rows = [[str(value) for value in row] for row in values]
    width = values.shape[1] - 1
    tensor = [f"%Input[2:0,{n}]" + (f"<2:1,{width}>" if n == 0 else "") for n in range(width)]
    header = ["_H:", *tensor, "%Output[1:0]<1:1>"]
    sparse = [gap.join(f"{{{cell}}} {n}" for n, cell in enumerate(row[:-1])) for row in rows]
    for source, text in [
        ("t.pat", gap.join(gap.join(["p", *row]) for row in rows)),
        ("t.ex", gap.join(f"I: {gap.join(row[:-1])} T:{row[-1]};" for row in rows)),
        ("t.ex", gap.join(f"i: {s} T: {row[-1]} ;" for s, row in zip(sparse, rows, strict=True))),
        ("t.tsv", "\n".join(map("\t".join, [header, *(["_D:", *row] for row in rows)]))),
    ]:
        table = replace(read_text(text, source), negative_may_be_gap=False)
        patterns = assemble([choose(table, width)]).patterns
        assert np.array_equal(np.hstack([patterns.inputs, patterns.targets]), values)


@pytest.mark.parametrize("source", ["t.csv", "t.ex", "t.pat"])
@given(st.lists(st.sampled_from([*'\n\t ,;"{}()[]*-.01a', "#", "I:", "t:", "in_1", "_H:", "1e99"])))
def test_any_text_gives_patterns_or_a_message(source, pieces):
    try:
        assert np.isfinite(load("".join(pieces), source, 1).inputs).all()
    except PatternFileError as error:
        assert str(error).startswith(source)


def test_the_command_prints_numbers_and_keeps_formulas_as_text(tmp_path):
    (path := tmp_path / "mine.csv").write_text("name,a,b\n=1+1,0.1,2\nx,0.1,0\n")
    assert CliRunner().invoke(commands, ["patterns", str(path)]).exit_code == 2
    result = CliRunner().invoke(commands, ["patterns", str(path), "--inputs", "a"])
    assert list(csv.reader(io.StringIO(result.stdout)))[:2] == [
        ["name", "set", "group", "in_1", "out_1"],
        ["'=1+1", "mine", "", "0.1", "2"],
    ]
    assert "--rescale" in result.stderr
    assert "same input" in result.stderr
