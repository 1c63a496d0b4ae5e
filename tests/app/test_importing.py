import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PySide6.QtCore import Qt
from PySide6.QtGui import QTextDocumentFragment
from PySide6.QtWidgets import QApplication, QLabel, QWidget

from app.panel_driving import choose
from forgetlab.window.importing.sources import describe_spans, parse_spans
from forgetlab_engine import readers
from forgetlab_engine.experiment.files import load_experiment, save_experiment
from forgetlab_engine.experiment.importing import fit
from forgetlab_engine.experiment.own_patterns import OwnPatterns
from forgetlab_engine.readers import Role
from forgetlab_engine.simulation import END, Moment, Simulation
from forgetlab_resources import presets
from import_driving import BRIEF, LEFT, confirm, drop, ready, remarks, retype, written
from window_driving import messages, play_to_the_end, settle

WORDS = "name,set,in_cue,out_answer\nb1,B,dog,cat\nb2,B,sun,moon\nc1,C,dog,bone\nc2,C,sun,hat\n"


def own(*tables):
    choices = [readers.Choice(table, table.roles) for table in tables]
    return OwnPatterns.of(readers.assemble(choices).patterns)


def test_dropped_files_become_lists_in_the_chosen_order_and_one_undo_takes_it_back(
    qtbot, open_window, tmp_path
):
    window = open_window(**BRIEF)
    before = window.document.experiment
    paths = [
        written(tmp_path, f"l{n}.csv", f"in_1,in_2,out_1\n{n},0,1\n0,{n},0\n") for n in (10, 2)
    ]
    drop(window, *paths, written(tmp_path, "test.csv", "in_1,in_2,out_1\n1,1,1\n"))
    verdict = ready(qtbot, window).verdict
    assert verdict.counts.text() == "5 items, 2 input units, 1 output unit"
    assert verdict.proposal.patterns.list_names == ("l2", "l10")
    assert "published values" in remarks(qtbot, window)
    qtbot.mouseClick(verdict.later, LEFT)
    patterns = confirm(qtbot, window)
    assert [patterns.list_of(n) for n in range(5)] == ["l2", "l2", "l10", "l10", "unseen"]
    assert patterns.list_names == ("l10", "l2")
    after = window.document.experiment
    assert (after.paper, after.description, after.figures) == ("", "", ())
    assert after.conditions == before.conditions
    assert "5 patterns" in window.panel.pattern_buttons.loaded.text()
    play_to_the_end(qtbot, window)
    window.document.origin = window.document.origin._replace(path=tmp_path / "saved.toml")
    assert window.files.save_experiment()
    assert load_experiment(tmp_path / "saved.toml") == after
    window.document.history.undo()
    settle(qtbot, window)
    assert window.document.experiment == before
    assert len(window.player.frame.patterns) == 12


def test_ranges_set_the_roles_of_800_columns_and_the_lists_of_rows(qtbot, open_window):
    window, values = open_window(**BRIEF), np.random.default_rng(0).integers(0, 2, (6, 800))
    QApplication.clipboard().setText("\n".join("\t".join(map(str, row)) for row in values))
    window.importer.paste_action.trigger()
    preview = ready(qtbot, window).preview
    for text, role in ("2-790", Role.INPUT), ("791-", Role.TARGET), ("1", Role.IGNORE):
        retype(qtbot, preview.columns, text)
        qtbot.mouseClick(preview.roles[role], LEFT)
    retype(qtbot, preview.columns, "801")
    assert "1 to 800" in preview.hint.text()
    assert not preview.roles[Role.INPUT].isEnabled()
    for rows, name in ("3-4", "second"), ("6", "unseen"):
        retype(qtbot, preview.rows, rows)
        retype(qtbot, preview.list_name.lineEdit(), name)
    patterns = confirm(qtbot, window)
    assert (patterns.inputs == values[:, 1:790]).all()
    assert (patterns.targets == values[:, 790:]).all()
    assert patterns.lists.tolist() == [0, 0, 1, 1, 0, -1]


def test_conflicts_and_targets_out_of_reach_are_pointed_out(qtbot, open_window, tmp_path):
    window = open_window(**BRIEF)
    drop(window, written(tmp_path, "a.csv", "name,in_1,out_1\np,1,10\nq,1,20\nr,0,30\n"))
    assert "'p', 'q' have the same input" in remarks(qtbot, window)
    assert "from 10 to 30" in remarks(qtbot, window)
    ready(qtbot, window).verdict.rescale.click()
    assert confirm(qtbot, window).targets.ravel().tolist() == [0, 0.5, 1]


def test_errors_are_inline_and_mended_in_the_dialog(qtbot, open_window, tmp_path):
    window = open_window(**BRIEF)
    drop(window, written(tmp_path, "a.ex", "i: 0 T: 1 -;\ni: 1 T: 0 1;\n"), tmp_path / "gone.csv")
    dialog = ready(qtbot, window)
    assert "gone.csv: it cannot be read" in remarks(qtbot, window)
    assert not dialog.verdict.go.isEnabled()
    dialog.tabs.tabCloseRequested.emit(1)
    assert "no target" in remarks(qtbot, window)
    assert "--" not in remarks(qtbot, window)
    choose(dialog.options.no_target, 0.5)
    dialog.options.units[Role.INPUT].setValue(4)
    patterns = confirm(qtbot, window)
    assert patterns.inputs.tolist() == [[1, 0, 0, 0], [0, 1, 0, 0]]
    assert patterns.targets.tolist() == [[1, 0.5], [0, 1]]
    assert not messages(window)


def test_pasted_pairs_need_no_clicks(qtbot, open_window):
    window = open_window(**BRIEF)
    QApplication.clipboard().setText("owl\thibou\ncow\tvache\n\nowl\tEule\ncow\tKuh\n")
    window.importer.paste_action.trigger()
    assert "hibou" in remarks(qtbot, window)
    patterns = confirm(qtbot, window)
    assert (patterns.names[:2], patterns.lists.tolist()) == (("owl", "cow"), [0, 0, 1, 1])


def test_dropped_pictures_and_labels_pair_up_as_tasks(qtbot, open_window, tmp_path):
    window, classes = open_window(**BRIEF), np.arange(60) % 6
    np.save(tmp_path / "x_train.npy", np.random.default_rng(0).random((60, 4, 4)))
    np.save(tmp_path / "y_train.npy", classes)
    drop(window, tmp_path / "y_train.npy")
    dialog = ready(qtbot, window)
    dialog.add_files([tmp_path / "x_train.npy"])
    assert (dialog.tabs.count(), ready(qtbot, window).verdict.tasks.value()) == (1, 2)
    dialog.grab()
    dialog.verdict.tasks.stepUp()
    assert (confirm(qtbot, window).lists == classes // 2).all()


def test_a_class_can_be_made_a_number_and_a_word_cannot(qtbot, open_window, tmp_path):
    window = open_window(**BRIEF)
    drop(window, written(tmp_path, "a.csv", "in_w,out_1\np,1\nq,2\nr,3\n"))
    dialog = ready(qtbot, window)
    assert "3 output units" in dialog.verdict.counts.text()
    for column in "2", "1":
        retype(qtbot, dialog.preview.columns, column)
        choose(dialog.preview.coding, "numbers")
    assert "'p' cannot be read as numbers" in dialog.preview.hint.text()
    ready(qtbot, window).verdict.rescale.click()
    assert confirm(qtbot, window).targets.ravel().tolist() == [0, 0.5, 1]


def test_cancelling_while_reading_changes_nothing(qtbot, open_window, tmp_path):
    window = open_window(**BRIEF)
    window.importer.take_files([written(tmp_path, "a.csv", "in_1,out_1\n" + "1,0\n" * 500_000)])
    qtbot.keyClick(QApplication.activeModalWidget(), Qt.Key.Key_Escape)
    settle(qtbot, window)
    assert not window.document.history.canUndo()


def test_dropped_experiments_and_lessons_open(qtbot, open_window, tmp_path):
    window = open_window(**BRIEF)
    save_experiment(window.document.experiment.changed({"name": "Mine"}), tmp_path / "e.toml")
    drop(window, tmp_path / "e.toml", written(tmp_path, "l.md", "# My lesson\n\nText.\n"))
    qtbot.waitUntil(lambda: window.document.experiment.name == "Mine")
    assert window.lessons.lesson.title == "My lesson"


def test_choosing_own_patterns_offers_the_ways_to_them(qtbot, open_window):
    window = open_window(**BRIEF)
    box = window.panel.sections["patterns"].rows["patterns.kind"].control
    choose(box, "own")
    menu = window.panel.pattern_buttons.menu
    assert menu.isVisible()
    assert window.importer.new_action in menu.actions()
    assert box.currentData() == "random"
    menu.close()


@pytest.mark.parametrize("text", ["=1+1", "<b>x</b>", "$x_{"])
def test_users_names_stay_text_in_the_window(qtbot, open_window, tmp_path, text):
    conditions = {text: {}, "other": {"model.momentum": 0.5}}
    window = open_window(name=text, conditions=conditions, watch={}, figures=(), runs=2, **BRIEF)
    table = WORDS.replace("b1", text).replace(",B,", f",{text},").replace("cat", text)
    drop(window, written(tmp_path, "a.csv", table + f"b3,{text},dog,hat\n"))
    assert f"In list '{text}', '{text}', 'b3'" in remarks(qtbot, window)
    assert confirm(qtbot, window).list_names[0] == text
    window.workspace.show_page(window.inspector)
    window.player.select(0)
    play_to_the_end(qtbot, window)
    window.workspace.show_page(window.by_hand)
    window.modes.study_action.trigger()
    window.study_controls.run.trigger()
    settle(qtbot, window)
    window.importer.edit_action.trigger()
    assert ready(qtbot, window).model.index(0, 0).data() == text
    window.grab()
    assert window.windowTitle().startswith(text)
    assert not messages(window)
    labels = window.findChildren(QLabel)
    marked_up = [one.text() for one in labels if one.textFormat() != Qt.TextFormat.PlainText]
    marked_up += [one.toolTip() for one in window.findChildren(QWidget)]
    shown = [(raw, QTextDocumentFragment.fromHtml(raw).toPlainText()) for raw in marked_up]
    assert sum(text in plain for _, plain in shown) > 1
    assert all(text in plain for raw, plain in shown if text in raw)


@pytest.mark.parametrize("preset", list(presets()))
def test_every_preset_is_fitted_to_own_patterns(preset):
    before = load_experiment(preset)
    assert fit(before, own(readers.read_text(WORDS)), "words.csv").is_fresh
    after, changes, _ = fit(before, own(readers.read_text(WORDS)), "words.csv", keep=True)
    assert (after.name, after.paper, after.figures) == ("Own patterns: words.csv", "", ())
    assert all(variant.setup.patterns.shape().items == 4 for variant in after.variants)
    for part in "model", "protocol":
        is_kept = getattr(after, part).kind == getattr(before, part).kind
        assert is_kept or any(change.startswith(f"The {part} is now") for change in changes)


def test_epochs_are_cut_for_large_patterns_and_come_back_for_small_ones():
    large = readers.read_text("\n".join([",".join("1" * 400)] * 1000))
    cut = fit(load_experiment("french-1991"), own(large), keep=True).experiment
    assert cut.protocol.max_epochs == 500
    assert fit(cut, own(readers.read_text(WORDS))).experiment.protocol.max_epochs == 2000


def test_an_edit_keeps_what_the_user_has_set():
    first = fit(load_experiment("french-1991"), own(readers.read_text(WORDS))).experiment
    tuned = first.changed({"model.hidden_units": 7, "name": "Mine", "watch.run": 4})
    edited = own(readers.read_text(WORDS.replace("b1", "b9")))
    assert fit(tuned, edited) == (tuned.changed({"patterns": edited}), [], False)


@pytest.mark.parametrize("names", [["ab_pats", "ac_pats"], ["stroop_train"], ["family_trees"]])
def test_the_fitted_network_learns_the_emergent_lists(reference_data, names):
    folder = reference_data / "patterns" / "emergent"
    source = own(*(readers.read_file(folder / f"{name}.tsv") for name in names))
    experiment = fit(load_experiment("french-1991"), source, keep=True).experiment
    for variant in experiment.watched():
        run = Simulation(variant.setup, 1, 1)
        # With two lists the protocol is kept, and its fourth phase follows the second's learning.
        run.run_until(Moment(3, 0) if len(names) > 1 else END)
        assert run.scores().correct[source.patterns.in_list(len(names) - 1)].all()


@settings(derandomize=True, max_examples=50)
@given(st.lists(st.tuples(st.integers(0, 40), st.integers(1, 10)), min_size=1, max_size=4))
def test_described_spans_read_back(pairs):
    spans = [range(start, start + size) for start, size in pairs]
    assert set(parse_spans(describe_spans(spans, 50), 50)) == set(spans)
