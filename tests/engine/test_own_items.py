"""What users' own items start in."""

import numpy as np
import pytest

from forgetlab_engine import readers
from forgetlab_engine.errors import ForgetlabError
from forgetlab_engine.experiment import Experiment
from forgetlab_engine.experiment.files import load_experiment
from forgetlab_engine.experiment.importing import fit
from forgetlab_engine.experiment.own_patterns import OwnPatterns
from forgetlab_engine.experiment.word_pairs import pairs_table
from forgetlab_engine.simulation import END, Simulation


def pairs(size):
    lists = {name: "\n".join(f"{name}{n} to{name}{n}" for n in range(size)) for name in "AB"}
    return OwnPatterns.of(readers.assemble([pairs_table(lists)]).patterns)


@pytest.mark.parametrize(
    ("line", "pair"),
    [
        ("to go\taller, partir", ("to go", "aller, partir")),
        ("New York, Albany", ("New York", "Albany")),
        ("3. rendez-vous - meeting", ("rendez-vous", "meeting")),
        ("• sun = 日", ("sun", "日")),
        (" ice-cream   glace ", ("ice-cream", "glace")),
        ("dog-chien", ("dog", "chien")),
        ("1066: Hastings", ("1066", "Hastings")),
    ],
)
def test_pairs_are_read_as_people_write_them(line, pair):
    columns = pairs_table({"A": f"\n{line}\n"}).table.columns
    assert tuple(column.texts[0] for column in columns[1:]) == pair


@pytest.mark.parametrize("line", ["dog", "a b c", "dog,", "a,b,c"])
def test_a_line_that_is_no_pair_is_named(line):
    with pytest.raises(ForgetlabError, match="Mine, line 3"):
        pairs_table({"Mine": f"a, b\n\n{line}"})


@pytest.mark.parametrize("size", [3, 8, 25])
def test_the_plain_network_forgets_word_pairs_and_the_other_does_not(size):
    kept = {}
    for variant in fit(Experiment(), pairs(size), "pairs").experiment.watched():
        runs = [Simulation(variant.setup, 1, number) for number in range(1, 7)]
        for run in runs:
            run.run_until(END)
        correct = np.array([run.scores().correct for run in runs])
        assert correct[:, size:].all()
        kept[variant.condition] = correct[:, :size].mean()
    assert kept["plain"] < 0.3 and kept["rehearsal"] == 1


def test_a_preset_gives_way_and_an_experiment_of_ones_own_does_not():
    french, source = load_experiment("french-1991"), pairs(3)
    fresh = fit(french.changed({"seed": 4, "watch.run": 2}), source, "a.csv").experiment
    assert (list(fresh.conditions), fresh.scoring.rule) == (["plain", "rehearsal"], "slots")
    assert fit(fresh, pairs(4), "b.csv").is_fresh
    assert not fit(fresh.changed({"model.momentum": 0.5}), pairs(4), "b.csv").is_fresh
    for kept in (
        fit(french.changed({"model.momentum": 0.5}), source, "a.csv"),
        fit(french, source, "a.csv", keep=True),
        fit(french, OwnPatterns.of(french.base.sample)),
    ):
        assert kept.experiment.conditions == french.conditions


def test_numbers_are_scored_by_the_best_answer():
    table = readers.read_text("set,in_1,in_2,out_1\nA,0,1,1\nA,1,0,0\nB,1,1,0\n")
    source = OwnPatterns.of(readers.assemble([readers.Choice(table, table.roles)]).patterns)
    fresh = fit(Experiment(), source, "a.csv").experiment
    assert (fresh.scoring.rule, fresh.watch.views) == ("best-match", ())
