import numpy as np
import pytest

from forgetlab_engine.charts.chart import Image
from forgetlab_engine.errors import SettingError
from forgetlab_engine.experiment import Experiment
from forgetlab_engine.experiment.files import load_experiment
from forgetlab_engine.measures.transfer import transfer_measures
from forgetlab_engine.patterns.digits import Digits, handwritten_digits
from forgetlab_engine.patterns.pattern_set import HELD_OUT
from forgetlab_engine.randomness import Streams
from forgetlab_engine.results.study_charts import declared_charts, standard_charts
from forgetlab_engine.simulation import Simulation
from forgetlab_engine.simulation.segments import Moment
from forgetlab_engine.study import Study, run_study
from oracles.small import all_weights

SMALL = {
    "patterns": {"kind": "digits", "tasks": "permuted", "task_count": 3, "taught": 8},
    "model": {"hidden_units": 20, "loss": "softmax", "activation": "relu", "learning_rate": 0.01},
    "protocol": {"stop_when_learned": False, "max_epochs": 4},
    "scoring": {"rule": "slots"},
    "runs": 3,
}


def simulation(experiment):
    return Simulation(experiment.variants[0].setup, seed=3, run=1)


def readings(run):
    run.run_until()
    return {measure.name: value for measure, value in run.state.readings.items()}


def test_the_measures_of_a_matrix_worked_by_hand():
    # The first task is at its best after the second, so forgetting is not minus backward transfer.
    matrix = np.array([[0.8, 0.3, 0.1], [0.9, 0.7, 0.6], [0.4, 0.5, 0.9]])
    found = transfer_measures(matrix, untrained=np.array([0.05, 0.1, 0.2]))
    assert {measure.name: value for measure, value in found.items()} == pytest.approx(
        {
            "average_accuracy": 0.6,
            "forgetting": (0.5 + 0.2) / 2,
            "backward_transfer": (-0.4 - 0.2) / 2,
            "forward_transfer": (0.2 + 0.4) / 2,
        }
    )


def test_a_run_reports_what_its_weights_give_on_held_out_images():
    run = simulation(Experiment.parse(SMALL))
    patterns, rows = run.patterns, []
    for taught in range(4):
        run.run_until(Moment(taught))
        hidden, output = (layer.astype(float) for layer in run.model.weights())
        codes = np.maximum(patterns.inputs @ hidden[:-1] + hidden[-1], 0)
        right = (codes @ output[:-1] + output[-1]).argmax(1) == patterns.targets.argmax(1)
        rows.append([right[(patterns.lists < 0) & (patterns.groups == n)].mean() for n in range(3)])
    found = readings(run)
    before, a, b, c = rows
    assert [[found[f"task_{j}_after_{i}"] for j in (1, 2, 3)] for i in (1, 2, 3)] == [a, b, c]
    expected = {
        "average_accuracy": sum(c) / 3,
        "forgetting": (max(a[0], b[0]) - c[0] + max(a[1], b[1]) - c[1]) / 2,
        "backward_transfer": (c[0] - a[0] + c[1] - b[1]) / 2,
        "forward_transfer": (a[1] - before[1] + b[2] - before[2]) / 2,
        "retention": c[0],
    }
    assert {name: found[name] for name in expected} == pytest.approx(expected)


def test_savings_come_from_copies_and_change_nothing_else():
    plain = simulation(Experiment.parse(SMALL))
    probe = {"protocol.savings_cycles": 200, "protocol.savings_criterion": 0.3}
    probed = simulation(Experiment.parse(SMALL).changed(probe))
    without, found = readings(plain), readings(probed)
    assert without.items() < found.items()
    assert np.array_equal(all_weights(plain.model), all_weights(probed.model))
    alone = {"protocol.stop_when_learned": True, "protocol.criterion": 0.3}
    first = readings(
        simulation(Experiment.parse(SMALL).changed(alone | {"protocol.max_epochs": 200}))
    )
    assert found["untrained_cycles"] == first["a_epochs"]
    assert found["savings"] == pytest.approx(1 - found["relearn_cycles"] / first["a_epochs"])


def test_a_table_ties_held_out_rows_to_a_task_by_their_group(tmp_path):
    # A look-up table knows every taught row, and so a held-out row only if it repeats one.
    (tmp_path / "tasks.csv").write_text(
        "set,group,in_1,in_2,out_1\nA,,0,0,1\nB,,1,1,0\nunseen,A,0,0,1\nunseen,A,0,1,1\n"
    )
    (tmp_path / "tasks.toml").write_text(
        '[patterns]\nkind = "own"\nfiles = ["tasks.csv"]\n[model]\nkind = "lookup"\n'
    )
    found = readings(simulation(load_experiment(tmp_path / "tasks.toml")))
    assert [found[f"task_{j}_after_{i}"] for i in (1, 2) for j in (1, 2)] == [0.5, 0, 0.5, 1]


def test_the_matrix_figure_and_its_table_hold_the_studys_means():
    study = run_study(
        Study(Experiment.parse(SMALL | {"figures": [{"name": "r", "kind": "matrix"}]}))
    )
    (chart,) = declared_charts(study)
    image = next(layer for layer in chart.panels[0].layers if isinstance(layer, Image))
    mean = study.values(0, "task_1_after_3").mean()
    assert image.values[2, 0] == pytest.approx(100 * mean)
    rows = {row[1:3]: row[3:] for row in chart.table().rows}
    assert len(rows) == 9
    assert rows["C", "A"] == pytest.approx(study.estimate(0, "task_1_after_3"))
    assert "accuracy-matrix" in [chart.name for chart in standard_charts(study)]


def test_the_bundled_images_have_the_counts_that_uci_lists():
    pixels, labels = handwritten_digits()
    assert np.bincount(labels).tolist() == [178, 182, 177, 183, 181, 182, 181, 179, 174, 180]
    assert (pixels.shape, pixels.min(), pixels.max()) == ((1797, 64), 0, 1)


@pytest.mark.parametrize("count", [1, 3, 5, 10])
def test_split_tasks_share_out_real_images_with_their_own_labels(count):
    source = Digits(task_count=count, taught=124)
    patterns, other = source.build(Streams(1, 1)), source.build(Streams(1, 2))
    label_of = {image.tobytes(): label for image, label in zip(*handwritten_digits(), strict=True)}
    images, digits = [image.tobytes() for image in patterns.inputs], patterns.targets.argmax(1)
    assert [label_of[image] for image in images] == digits.tolist()
    assert len(set(images)) == len(images) == source.shape().items
    assert tuple(len(patterns.in_list(n)) for n in range(count)) == source.shape().lists
    assert len(set(zip(digits, patterns.groups, strict=True))) == 10
    held_out = patterns.in_list(HELD_OUT)
    assert np.bincount(digits[held_out]).tolist() == [50] * 10
    assert not np.array_equal(patterns.inputs[held_out], other.inputs[held_out])


def test_a_permuted_task_moves_whole_pixels_and_holds_out_the_same_images():
    patterns = Digits(tasks="permuted", task_count=3).build(Streams(1, 1))
    first, *later = (patterns.inputs[patterns.groups == n].T.tolist() for n in range(3))
    assert first != later[0] != later[1]
    assert sorted(first) == sorted(later[0]) == sorted(later[1])
    assert len(np.unique((patterns.lists == HELD_OUT).reshape(3, -1), axis=0)) == 1


@pytest.mark.parametrize(
    ("settings", "cause"), [({"task_count": 11}, "11 tasks"), ({"taught": 125}, "rarest digit")]
)
def test_more_than_the_images_allow_is_refused(settings, cause):
    with pytest.raises(SettingError, match=cause):
        Digits(**settings).shape()


def test_an_item_drawn_by_hand_is_no_task_of_the_matrix():
    drawn = {"phase": "learn_a", "teach": "mine", "inputs": [1] * 64, "targets": [0] * 10}
    study = run_study(Study(Experiment.parse(SMALL | {"interventions": [drawn], "runs": 1})))
    chart = next(chart for chart in standard_charts(study) if chart.name == "accuracy-matrix")
    assert [row[1:3] for row in chart.table().rows] == [(i, j) for i in "ABC" for j in "ABC"]


def test_lists_and_groups_whose_names_look_alike_are_kept_apart(tmp_path):
    (tmp_path / "alike.csv").write_text(
        "set,group,in_1,in_2,out_1\nA-B,x,0,0,1\nab,X,0,1,0\n*,x,1,0,1\n/,X,1,1,0\n"
    )
    table = {"patterns": {"files": str(tmp_path / "alike.csv")}, "model": {"kind": "lookup"}}
    found = readings(simulation(Experiment.parse(table)))
    assert [found[f"{name}_epochs"] for name in ("ab", "ab_2", "no_3", "no_4")] == [1] * 4
    assert found["average_accuracy"] == found["retention_x"] == 1
    assert np.isnan(found["retention_x_2"])
