"""Files as pandas, NumPy, openpyxl, R and people write them."""

import gzip
import io
import pickle
import re
import shlex
import struct
import zipfile
from contextlib import chdir
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as drawn

import forgetlab
from forgetlab.cli import commands
from forgetlab_engine import limits, readers
from forgetlab_engine.charts.chart import Table
from forgetlab_engine.readers import PatternFileError, bounds
from forgetlab_engine.storage.ownership import is_our_result
from forgetlab_engine.tables.writing import write_csv

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

RANDOM = np.random.default_rng(5)
BITS = RANDOM.integers(0, 2, (12, 6))
CLASSES = np.arange(40) * 3 % 4
PIXELS = RANDOM.integers(0, 256, (40, 3, 3), np.uint8)
PIXELS[:, -1, -1] = 0
FLAT = PIXELS.reshape(40, -1)
TREES = [f"tree {letter}" for letter in "abcdefghijkl"]
HEADINGS = ["in_1", "in_2", "in_3", "in_4", "out_1", "out_2"]
FASHION = Path("/usr/share/datasets/fashion-mnist")


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path):
    with chdir(tmp_path):
        yield


def read(files, **options):
    return forgetlab.read_patterns(files, **options).patterns


def written(content, name="t.csv"):
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return name


def command(*words):
    return CliRunner().invoke(commands, ["patterns", *words])


def pasted(text):
    return readers.assemble([readers.proposed(readers.read_text(text))]).patterns


def units(patterns):
    return np.hstack([patterns.inputs, patterns.targets]).tolist()


def idx(array):
    code = {"uint8": 8, "int8": 9, "int16": 11, "int32": 12, "float32": 13, "float64": 14}
    head = struct.pack(f">HBB{array.ndim}I", 0, code[array.dtype.name], array.ndim, *array.shape)
    return head + array.astype(array.dtype.newbyteorder(">")).tobytes()


def saved(save, *arrays, **named):
    save(file := io.BytesIO(), *arrays, **named)
    return file.getvalue()


@pytest.mark.parametrize("name", ["t.csv", "t.csv.gz", "t.xlsx"])
@pytest.mark.parametrize("index", [None, TREES, range(70, 10, -5)])
@pytest.mark.parametrize("columns", [None, HEADINGS, list("pqrstu")])
def test_a_pandas_index_is_never_a_unit(name, index, columns):
    frame = pd.DataFrame(BITS, index, columns)
    (frame.to_excel if name.endswith("xlsx") else frame.to_csv)(name)
    patterns = read(name, inputs=4)
    assert (units(patterns), patterns.inputs.shape[1]) == (BITS.tolist(), 4)
    assert (list(patterns.names) == TREES) == (index == TREES)


@pytest.mark.parametrize("gap", [" ", "\t", ","])
@pytest.mark.parametrize("columns", [HEADINGS, [f"V{n}" for n in range(1, 7)]])
def test_headings_with_no_corner_as_r_writes_them(gap, columns):
    pd.DataFrame(BITS, TREES, columns).to_csv("t.txt", sep=gap, index_label=False, quoting=2)
    patterns = read("t.txt", inputs=4)
    assert (units(patterns), list(patterns.names)) == (BITS.tolist(), TREES)


@pytest.mark.parametrize("gap", [" ", "\t", ","])
@pytest.mark.parametrize("remarks", ["", "Made by me, today\n" * 40])
def test_savetxt_headings_and_remarks(gap, remarks):
    np.savetxt("t.txt", BITS, delimiter=gap, header=remarks + gap.join(HEADINGS), footer="The end")
    assert (units(read("t.txt")), read("t.txt").inputs.shape[1]) == (BITS.tolist(), 4)


def test_a_name_may_start_with_a_hash():
    assert read(written("name,in_1\n# a,1\n#b,0\n")).names == ("# a", "#b")


@pytest.mark.parametrize("header", [False, ["label", *(f"pixel{n}" for n in range(9))]])
@pytest.mark.parametrize("scale", [1, 255])
def test_a_class_in_front_is_refused_by_count_and_the_advice_works(header, scale):
    frame = pd.concat([pd.Series(CLASSES), pd.DataFrame(FLAT / scale)], axis=1)
    frame.to_csv("t.csv", header=header, index=False)
    refused = command("t.csv", "--inputs", "9", "--targets", "1")
    assert refused.exit_code == 2 and "no target varies" in refused.stderr
    advice = refused.stderr.partition("For example:")[2]
    assert advice == command("t.csv").stderr.partition("For example:")[2]
    printed = pd.read_csv(io.StringIO(command("t.csv", *shlex.split(advice)).stdout))
    assert (printed.filter(like="out_").to_numpy() == np.eye(4)[CLASSES]).all()
    assert np.allclose(printed.filter(like="in_"), FLAT / scale)
    assert (pasted(Path("t.csv").read_text()).targets == np.eye(4)[CLASSES]).all()


@pytest.mark.parametrize(
    ("text", "options", "expected"),
    [
        ("pet,in a cage,out of doors,furry\nrat,1,0,1\nhen,0,1,0", (3, 0), [1, 0, 1, 1, 0, 1]),
        ("In size,In hue,Out ripe\n1,0,1\n0,1,0", (None, None), [1, 0, 1]),
        ("in_1,size,hue,out_1\n1,2,3,0\n0,0,0,1", (3, None), [1, 2, 3, 0]),
        (",a,b\n7,0,1\n8,1,0", (2, 1), [7, 0, 1]),
        ("id,a,b\n7,0,1\n8,1,0", (2, 1), [7, 0, 1]),
        ("w,n,a1,a2,b1\nx,9,2,3,1\ny,9,0,0,0", ("3-4", None), [2, 3, 1]),
        ("w,n,a1,a2,b1\nx,9,2,3,1\ny,9,0,0,0", ("n,A*", "5-"), [9, 2, 3, 1]),
    ],
)
def test_counts_ranges_and_prefixes_reach_any_column(text, options, expected):
    assert units(read(written(text), inputs=options[0], targets=options[1]))[0] == expected


def test_list_and_validation():
    patterns = read(written("List,in_1,out_1\nx,0,1\ny,1,0\nValidation,1,1"))
    assert (patterns.list_names, patterns.lists.tolist()) == (("x", "y"), [0, 1, -1])


def test_words_over_words_are_not_taken_for_headings_unasked():
    written("otter,holt\nbadger,sett\nhare,lair\n")
    assert "--no-header" in command("t.csv", "--inputs", "1").stderr
    assert read("t.csv", inputs=1, header=False).names == ("otter", "badger", "hare")
    assert read("t.csv", inputs="otter").names == ("badger", "hare")


PAIRS = [("Peru", "Lima"), ("Costa Rica", "San José"), ("Mali", "Bamako"), ("Togo", "Lomé")]


@pytest.mark.parametrize(
    "form",
    [
        "{0}\t{1}\n{2}\t{3}\n\n{4}\t{5}\n{6}\t{7}",
        "{0}, {1}\r\n{2}, {3}\r\n,\r\n\r\n{4}, {5}\r\n{6}, {7}\r\n",
        "{0} - {1}\n{2} - {3}\n\n{4} - {5}\n{6} - {7}",
        "List 1\n{0}: {1}\n{2}: {3}\nList 2\n{4}: {5}\n{6}: {7}",
        "Americas\n{0}\t{1}\n{2}\t{3}\n\nAfrica\n{4}\t{5}\n{6}\t{7}",
        "Country\tCapital\n{0}\t{1}\n{2}\t{3}\n\nCountry\tCapital\n{4}\t{5}\n{6}\t{7}",
        "{0}\t{1}\t\t{4}\t{5}\n{2}\t{3}\t\t{6}\t{7}",
        "{0}\t{1}\twest\n{2}\t{3}\twest\n{4}\t{5}\teast\n{6}\t{7}\teast",
        "1\t{0}\t{1}\n1\t{2}\t{3}\n2\t{4}\t{5}\n2\t{6}\t{7}",
        "{0}\tA\t{1}\n{2}\tA\t{3}\n{4}\tB\t{5}\n{6}\tB\t{7}",
        "{0}\t=\t{1}\n{2}\t=\t{3}\n\n{4}\t=\t{5}\n{6}\t=\t{7}",
    ],
)
def test_two_pasted_lists_of_pairs(form):
    patterns = pasted(form.format(*sum(PAIRS, ())))
    assert list(zip(patterns.names, patterns.answers(patterns.targets), strict=True)) == PAIRS
    assert patterns.lists.tolist() == [0, 0, 1, 1]


CELLS = [
    "",
    "",
    "ox",
    "Ox",
    "elk",
    "0",
    "1",
    "2",
    "01",
    "[0 1]",
    "# ",
    "List 1",
    "in_1",
    "set",
    "-",
]


@settings(max_examples=300)
@given(st.lists(st.lists(st.sampled_from(CELLS), max_size=5), max_size=8), st.sampled_from(",\t "))
def test_any_table_gives_patterns_or_a_message(rows, gap):
    text = "\n".join(map(gap.join, rows))
    for choose in readers.proposed, readers.choose, lambda table: readers.choose(table, 2, 1):
        try:
            patterns = readers.assemble([choose(readers.read_text(text))]).patterns
        except PatternFileError as error:
            assert str(error).startswith("Pasted cells")
        else:
            assert len(set(patterns.names)) == len(patterns.lists) == len(patterns.inputs)
            assert np.isfinite(patterns.inputs).all() and len(readers.sample_rows(patterns)) > 1


def test_stray_blank_rows_part_no_lists():
    assert pasted("p,q\n\nr,s\n\nt,u\n\nv,w").lists.tolist() == [0] * 4
    assert pasted("p,q\n\nr,s\nt,u\n\nv,w\nm,n").lists.tolist() == [0, 0, 0, 1, 1]


@given(
    drawn.arrays(
        np.int64, st.tuples(st.integers(1, 60), st.integers(3, 30)), elements=st.integers(0, 1)
    ),
    st.sampled_from([str, lambda row: str(row.tolist()), lambda row: str(row * 1.0), "", " ", ","]),
)
def test_cells_of_several_units(bits, form):
    bits[-1, 0] = 0
    cells = [form.join(map(str, row)) if isinstance(form, str) else form(row) for row in bits]
    text = pd.DataFrame({"input": cells, "target": cells}).to_csv(index=False)
    assert units(pasted(text)) == np.hstack([bits, bits]).tolist()
    with pytest.raises(PatternFileError, match=f"row {len(bits) + 2}, column 'input'"):
        pasted(text + f'"{cells[0].strip("[]")[:-2]}",1\n')


def test_bits_whose_zeros_a_spreadsheet_dropped():
    source = forgetlab.read_patterns(written("input,out_1\n110,1\n1,0\n1001,1"))
    assert "'bits'" in source.reading_notes[0]
    assert read("t.csv", coding="input:bits").inputs[:2].tolist() == [[0, 1, 1, 0], [0, 0, 0, 1]]


def test_workbooks_with_merged_cells_hidden_sheets_and_errors():
    book = openpyxl.Workbook()
    book.active.append(["in_1"]), book.active.append([9])
    book.active.sheet_state, sheet = "hidden", book.create_sheet("Seen")
    for row in [
        [],
        ["My words"],
        ["set", "in_w"],
        ["x", "p"],
        [None, "q"],
        ["y", "r"],
        [None, "s"],
    ]:
        sheet.append([None, None, *row])
    for cells in "C2:D2", "C4:C5", "C6:C7":
        sheet.merge_cells(cells)
    book.save("t.xlsx")
    assert (read("t.xlsx").lists.tolist(), read("t.xlsx").list_names) == ([0, 0, 1, 1], ("x", "y"))
    assert read("t.xlsx", sheet="Sheet").inputs.tolist() == [[9]]
    sheet["D6"] = "#N/A"
    book.save("t.xlsx")
    assert "row 6, column 'in_w': #N/A is a spreadsheet's error" in command("t.xlsx").stderr


@given(drawn.arrays(np.int64, (3, 5), elements=st.integers(0, 1)), st.integers(1, 4))
def test_lens_groups_are_joined_in_order(bits, cut):
    def dense(row):
        return " ".join(map(str, row))

    on = [dense(np.flatnonzero(row[:cut])) for row in bits]
    lines = [f"I: (a) {dense(bits[0, :cut])} (b) {dense(bits[0, cut:])} T: 1;"]
    lines += [f"I: (b 0) {dense(bits[n, cut:])} {{a 1}} {on[n]} T: 0;" for n in (1, 2)]
    packed = gzip.compress("\n".join(["5 1", *lines]).encode())
    assert read(written(packed, "t.ex.gz")).inputs.tolist() == bits.tolist()


def test_a_negative_pdp_target_has_two_meanings():
    written("p 1 0 - 1\nq 0 1 0 1", "t.pat")
    assert re.search("don't care.*--no-target.*--rescale", command("t.pat", "--inputs", "2").stderr)
    assert read("t.pat", inputs=2, no_target=0.5).targets.tolist() == [[0.5, 1], [0, 1]]
    assert read("t.pat", inputs=2, rescale=True).targets.tolist() == [[0, 1], [0.5, 1]]


ARRAYS = drawn.arrays(
    st.sampled_from(["uint8", "int8", "int16", "int32", "float32", "float64"]),
    drawn.array_shapes(min_dims=3, max_dims=4, max_side=4),
    elements=st.integers(0, 127),
)
WRITERS = [idx, lambda a: saved(np.save, a), lambda a: saved(np.savez_compressed, inputs=a)]


@pytest.mark.parametrize("write", [*WRITERS, lambda array: gzip.compress(idx(array))])
@given(ARRAYS, st.data())
def test_arrays_read_back_and_damage_gives_a_message(write, array, data):
    whole = write(array)
    assert read(written(whole, "a")).inputs.tolist() == array.reshape(len(array), -1).tolist()
    at = data.draw(st.integers(0, len(whole) - 1))
    with pytest.raises(forgetlab.ForgetlabError):
        read(written(whole[:at], "a"))
    result = command(
        written(whole[:at] + bytes([data.draw(st.integers(0, 255))]) + whole[at + 1 :], "a")
    )
    assert result.exit_code in (0, 2)


def test_sizes_are_judged_before_and_after_unpacking(monkeypatch):
    claim = saved(np.save, np.zeros((1, 1))).replace(
        b"(1, 1), }" + b" " * 12, b"(9999999, 9999999), }"
    )
    assert "the limit is" in command(written(claim, "t.npy")).stderr
    assert "cut short" in command(written(b"\0\0\x08\x03" + b"\xff" * 20, "t")).stderr
    with monkeypatch.context() as patch:
        patch.setattr(limits, "MAX_PATTERN_VALUES", 100)
        for content in idx(PIXELS), "input\n" + ("01" * 30 + "\n") * 2, "I: (a 60) 1 (b 60) 1;":
            name = "t.ex" if content[:2] == "I:" else "t"
            assert "the limit is 100" in command(written(content, name)).stderr
    monkeypatch.setattr(bounds, "MAX_FILE_BYTES", 10**6)
    for content in gzip.compress(bytes(10**7)), saved(np.savez_compressed, x=np.zeros(10**6)):
        assert "it unpacks to" in command(written(content, "t")).stderr


def test_a_pickle_is_never_loaded():
    class Marking:
        def __reduce__(self):
            return Path.touch, (Path("loaded"),)

    objects = np.array([Marking()])
    for content in saved(np.save, objects), saved(np.savez, x=objects), pickle.dumps(Marking()):
        assert "pickle" in command(written(content, "t.npy")).stderr
    assert not Path("loaded").exists()


def test_classes_in_arrays_are_dealt_into_tasks_and_saved_so():
    np.savez(
        "k.npz", x_train=PIXELS[:32], y_train=CLASSES[:32], x_test=PIXELS[32:], y_test=CLASSES[32:]
    )
    for part, rows in ("train", slice(32)), ("t10k", slice(32, None)):
        written(gzip.compress(idx(PIXELS[rows])), f"{part}-images-idx3-ubyte.gz")
        written(idx(CLASSES[rows].astype(np.uint8)), f"{part}-labels-idx1-ubyte")
    source = forgetlab.read_patterns("k.npz", tasks=2)
    assert source == forgetlab.read_patterns(sorted(Path().glob("t*"), reverse=True), tasks=2)
    patterns = source.patterns
    assert (patterns.list_names, patterns.input_shape) == (("A (0, 1)", "B (2, 3)"), (3, 3))
    assert patterns.lists.tolist() == [*CLASSES[:32] // 2, *[-1] * 8]
    assert patterns.groups.tolist() == list(CLASSES // 2)
    assert units(patterns) == np.hstack([FLAT, np.eye(4)[CLASSES]]).tolist()
    assert source.preview() in command("k.npz", "--tasks", "2").stderr
    forgetlab.save(
        forgetlab.load(
            "first-look", {"patterns": source, "protocol": {}, "watch": {}, "figures": ()}
        ),
        "e.toml",
    )
    assert forgetlab.load("e.toml").patterns == source
    assert "1 to 4 tasks" in command("k.npz", "--tasks", "5").stderr


def test_targets_from_a_file_of_any_name():
    np.save("a.npy", FLAT)
    pd.Series(CLASSES).to_csv("b.csv")
    assert (read("a.npy", targets="b.csv").targets == np.eye(4)[CLASSES]).all()
    written('[patterns]\nfiles = ["a.npy", {path = "b.csv", holds = "targets"}]', "e.toml")
    assert forgetlab.load("e.toml").patterns == forgetlab.read_patterns("a.npy", targets="b.csv")
    assert "40 inputs but 2 targets" in command("a.npy", "--targets", written("1\n0")).stderr
    written("name,a\np,1\nq,0", "c.csv"), written("name,b\nq,1\np,0", "d.csv")
    assert "Sort them alike" in command("c.csv", "--targets", "d.csv").stderr


@pytest.mark.skipif(not FASHION.exists(), reason="needs Debian's dataset-fashion-mnist")
def test_fashion_mnist():
    labels = readers.read_idx(FASHION / "t10k-labels-idx1-ubyte.gz")
    assert np.bincount(labels).tolist() == [1000] * 10
    patterns = read(sorted(FASHION.glob("t10k*")), tasks=5)
    assert (patterns.lists == labels // 2).all() and patterns.input_shape == (28, 28)


def zipped(file):
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr("a.csv", "1,0")


@pytest.mark.parametrize(
    ("content", "name"),
    [
        ("% birds\n@RELATION birds\n@attribute a numeric\n@data\n1", "ARFF"),
        ("localist\n2\n1,2\n3\n", "tlearn"),
        ("1 0 0 1,\n0 1;\n", "Xerion"),
        ("1 1:0.5 7:1\n", "LIBSVM"),
        (pd.DataFrame(BITS).to_json(), "JSON"),
        (saved(zipped), "zip archive"),
        (b"MATLAB 5.0 MAT-file\0", "MATLAB"),
        (gzip.compress(b"X\n\0\0\0\3", mtime=0), "R data"),
    ],
)
def test_other_formats_are_refused_by_name(content, name):
    assert name in command(written(content), "--inputs", "1").stderr


@pytest.mark.parametrize(
    ("text", "digest"),
    [
        ("in_w,out_w,list,frequency\nsun,day,A,3\nmoon,night,B,1\n", "bd138b77d85b"),
        (",set,in_1,out_1\nash,train,01,1\nelm,validation,10,0\n", "99ecc2f87f80"),
        ("# in_1,in_2,in a box,out_1,x\n1,0,1,1,a\n0,1,1,0,b\n", "4a99b67d9e37"),
    ],
)
def test_an_experiment_saved_by_the_first_release_keeps_its_patterns(text, digest):
    """The digests are those that 0.1.0 gives."""
    sections = "[model]\n[rehearsal]\n[protocol]\n[scoring]\n"
    head = 'format = 1\ncurve_points = 4\n[patterns]\nkind = "own"\nfiles = [{path = "t.csv"}]\n'
    written(text)
    old = forgetlab.load(written(head + sections, "old.toml"))
    forgetlab.save(old, "again.toml")
    assert old.patterns.digest[:12] == forgetlab.load("again.toml").patterns.digest[:12] == digest
    assert forgetlab.read_patterns("t.csv").digest[:12] != digest


def test_results_are_marked_as_unicode_only_if_they_need_it():
    for name, start in ("Zoe", b"figure"), ("Zoë", b"\xef\xbb\xbffigure"):
        write_csv(
            Table(["figure", "title", "caption"], [[name, 1, 2]]), path := Path("captions.csv")
        )
        assert path.read_bytes().startswith(start) and is_our_result(path)
        assert pd.read_csv(path)["figure"].tolist() == [name]


@pytest.mark.parametrize(
    ("words", "shown"),
    [
        ("pandas-index.csv --inputs 3", "in_3,out_1,out_2\n"),
        ("r-write-table.txt", "\nelm,"),
        ("layer-called-name.tsv --targets Use", "\npan,layer-called-name,,0,1,0,1,1,0"),
        ("headless-words.tsv --inputs 1 --targets 2", "\nglim,"),
        ("integer-class.csv", "--coding out_class:whole"),
        ("error-cell.xlsx", "#DIV/0!"),
        ("both.ex", ",0,1,0,1\n"),
        ("comment-lines.csv --targets 0", "\nno. 4,comment-lines,,1,1\n"),
        ("vector-cells.csv", "in_3,out_1,out_2\n"),
        ("xerion.ex", "Xerion"),
    ],
)
def test_files_that_once_went_wrong(reference_data, words, shown):
    name, *options = words.split()
    assert shown in command(str(reference_data / "cases" / "files" / name), *options).output
