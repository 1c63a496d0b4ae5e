"""Words as units and back, and the answers that tables give."""

import csv

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import forgetlab
from forgetlab import Experiment, ForgetlabError
from forgetlab_engine import readers
from forgetlab_engine.experiment.own_patterns import OwnPatterns
from oracles.small import finished, readings_of

WORDS = st.lists(st.text("abeyæ", min_size=1, max_size=6), min_size=1, max_size=8)


def read(text, coding=None):
    choice = readers.with_coding(readers.choose(readers.read_text(text)), coding)
    return readers.assemble([choice])


def shared_units(patterns):
    return (patterns.inputs @ patterns.inputs.T).astype(int)


@pytest.mark.parametrize(
    ("coding", "with_talk", "with_stalk"), [("whole", 0, 0), ("letters", 4, 0), ("syllable", 2, 2)]
)
def test_words_share_what_their_coding_lets_them(coding, with_talk, with_stalk):
    patterns, _ = read("in_word\nwalk\ntalk\nstalk\n", coding)
    assert shared_units(patterns)[0, 1:].tolist() == [with_talk, with_stalk]


def test_features_are_a_set_in_any_order_and_may_be_none():
    text = 'in_it,out_can<features>\nduck,"fly, swim"\ngull,"swim;fly"\nemu,run\nrock,\n'
    patterns, _ = read(text)
    assert patterns.targets.tolist() == [[1, 1, 0], [1, 1, 0], [0, 0, 1], [0, 0, 0]]
    outputs = np.array([[0.9, 0.2, 0.6], [0.1, 0.1, 0.1], [np.nan] * 3])
    assert patterns.answers(outputs) == ["fly, run", "-", ""]


@given(WORDS, st.sampled_from(["whole", "letters", "sounds", "syllable", "features"]))
def test_every_coding_decodes_and_reads_back_from_its_table(words, coding):
    if coding == "sounds":
        words = [" ".join(word) for word in words]
    source = forgetlab.patterns_from_arrays(np.eye(len(words)), words, coding=coding)
    assert source.patterns.answers(source.patterns.targets) == words
    again, _ = read("".join(readers.exact_csv(source.patterns)))
    assert OwnPatterns.of(again).digest == source.digest


def test_a_gap_inside_an_answer_is_not_closed_up():
    patterns, _ = read("in_a,out_b<letters>\nx,goad\ny,go\n")
    gapped = np.maximum(patterns.targets[1], 0)
    last = patterns.target_slots[3].units
    gapped[last] = patterns.targets[0, last]
    assert patterns.answers(gapped[None]) == ["go_d"]


def test_a_note_offers_a_coding_where_whole_words_hide_a_likeness():
    assert "'letters'" in read("in_word,out_it\nvap,1\nvat,0\n").notes[0]
    assert read("in_word,out_it\nFrance,1\nPeru,0\n").notes == ()


@pytest.mark.parametrize(
    ("spec", "message"),
    [("leters", "Did you mean 'letters'"), ("nope:letters", "no column 'nope'")],
)
def test_a_wrong_coding_is_named(spec, message):
    with pytest.raises(ForgetlabError, match=message):
        read("in_word\nwalk\n", spec)


def test_whole_numbers_can_be_classes():
    patterns, _ = read("in_1,out_class\n0,3\n1,7\n0.5,3\n", "out_class:whole")
    assert patterns.targets.tolist() == [[1, 0], [0, 1], [1, 0]]


def test_arrays_declare_slots_which_consolidation_and_scoring_use():
    choices = np.indices((3, 4)).reshape(2, -1).T
    units = np.hstack([np.eye(3)[choices[:, 0]], np.eye(4)[choices[:, 1]]])
    slots = {"colour": ["red", "blue", "tan"], "size": 4}
    source = forgetlab.patterns_from_arrays(units, units, input_slots=[3, 4], target_slots=slots)
    assert source.patterns.answers(units)[5] == "blue 2"
    tables = {"rehearsal": {"kind": "consolidation", "size": 3}, "scoring": {"rule": "slots"}}
    run = finished(Experiment.parse({"patterns": source, "protocol": {"kind": "stream"}, **tables}))
    assert readings_of(run)["domain"] > 0.9
    with pytest.raises(ForgetlabError, match="row 4: the slot 'slot 1' must have one unit at 1"):
        forgetlab.patterns_from_arrays(units[[1, 2, 3, 0]], input_slots=[4, 3])
    with pytest.raises(ForgetlabError, match="the layer's 7 units"):
        forgetlab.patterns_from_arrays(units, input_slots=[3, 3])


REGULAR = ["walk", "talk", "jump", "bump", "echo", "veto", "bake", "love", "cry", "try"]
PASTS = [*(f"{verb}ed" for verb in REGULAR[:6]), "baked", "loved", "cried", "tried"]


def verbs(coding):
    return forgetlab.patterns_from_arrays(
        [*REGULAR, "go", "make", "fly"],
        [*PASTS, "went", "made", "flew"],
        groups=["usual"] * 10 + ["odd"] * 3,
        coding=coding,
    )


def test_the_rule_is_read_off_the_regular_items():
    assert list(verbs("letters").patterns.rule_answers.values()) == ["goed", "maked", "flied"]
    with pytest.warns(UserWarning, match="share nothing"):
        assert verbs("whole").patterns.rule_answers == {}


@pytest.mark.parametrize("coding", ["letters", "input:letters,target:features"])
def test_consolidation_keeps_coded_words(coding):
    tables = {"rehearsal": {"kind": "consolidation", "size": 2}, "scoring": {"rule": "slots"}}
    experiment = Experiment.parse(
        {"patterns": verbs(coding), "protocol": {"kind": "stream"}, **tables}
    )
    assert readings_of(finished(experiment))["domain"] > 0.8


def test_items_csv_gives_each_answer_also_from_a_saved_result(tmp_path):
    patterns = {"kind": "words", "lists": ["Europe", "Asia"], "items": 3}
    results = forgetlab.run(Experiment.parse({"patterns": patterns, "runs": 2}))
    results.save(tmp_path / "mine.forgetlab")
    forgetlab.open_results(tmp_path / "mine.forgetlab").write(tmp_path / "out")
    with (tmp_path / "out" / "items.csv").open(encoding="utf-8-sig") as file:
        said = {(row["phase"], row["item"]): row["answer"] for row in csv.DictReader(file)}
    assert (said["learn_europe", "France"], said["learn_asia", "Japan"]) == ("Paris", "Tokyo")
