import math

import pytest

from forgetlab_engine.charts.chart import Points
from forgetlab_engine.errors import ForgetlabError
from forgetlab_engine.experiment.files import from_toml, load_experiment
from forgetlab_engine.results.study_charts import declared_charts, measure_chart, standard_charts
from forgetlab_engine.study import Study, run_study
from forgetlab_engine.study.entries import LabelledStudy
from forgetlab_engine.tables.summary import describe_study
from oracles.small import to_toml

ABAC = load_experiment("mccloskey-cohen-abac").changed({"runs": 2})


def with_points(folder, text):
    (folder / "people.csv").write_bytes(text.encode())
    path = folder / "mine.toml"
    path.write_text('[[figures]]\nname = "a"\nkind = "curves"\npoints = "people.csv"')
    return load_experiment(path)


def test_peoples_recall_lies_at_its_trials_in_its_own_panel():
    (chart,) = declared_charts(run_study(Study(ABAC)))
    for panel, recall in zip(chart.panels, [[0.83, 0.67, 0.52], [0.43, 0.786, 0.92]], strict=True):
        (people,) = (layer for layer in panel.layers if isinstance(layer, Points))
        place = {label: x for x, label in panel.x.ticks}
        assert people.x == pytest.approx([place["1"], place["5"], place["20"]])
        assert people.y.tolist() == recall


def test_peoples_recall_is_as_printed(reference_data):
    rows = (reference_data / "reference" / "barnes_underwood1959.csv").read_text().splitlines()
    printed = {row.split(",")[0]: row.split(",")[1:3] for row in rows}
    for point in ABAC.figures[0].points:
        assert math.isclose(100 * point.y, float(printed[f"{point.x:g}"][point.track == "ac"]))


@pytest.mark.parametrize(
    "text",
    [
        "x,y,label\n1,0.8,=1+1\n5,.6,\n",
        '\ufeffLabel, X ,Y,n\r\n"=1+1", 1,0.8,9\r\n\r\n,5,0.6\r\n,,\r\n',
    ],
)
def test_a_file_of_points_becomes_part_of_the_experiment(tmp_path, text):
    points = from_toml(to_toml(with_points(tmp_path, text))).figures[0].points
    assert [(p.x, p.y, p.label) for p in points] == [(1, 0.8, "=1+1"), (5, 0.6, "Reference")]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a,y\n1,0.5", "name the columns x and y"),
        ("x,y\n1,half", "line 2, column y"),
        ("x,y\n1,0,5\n2,0,4", "decimals with a point"),
        ("x,y\n1,52", "Write 52% as 0.52"),
    ],
)
def test_bad_points_are_refused(tmp_path, text, message):
    with pytest.raises(ForgetlabError, match=message):
        with_points(tmp_path, text)


@pytest.mark.parametrize(
    ("keys", "named", "drawn"),
    [
        ({"measures": ["retension"]}, "measure 'retension'", False),
        ({"measures": ["retention", "retension"]}, "measure 'retension'", True),
        ({"measures": ["retention"], "conditions": ["stict"]}, "condition 'stict'", False),
        ({"kind": "curves", "tracks": ["abb"]}, "track 'abb'", False),
        ({"kind": "curves", "phases": ["learn_ad"]}, "phase 'learn_ad'", False),
    ],
)
def test_a_mistyped_name_is_reported(keys, named, drawn):
    study = run_study(Study(ABAC.changed({"figures": [{"name": "a", "kind": "grouped"} | keys]})))
    (chart,) = (chart for chart in standard_charts(study) if chart.name == "a")
    assert (named in chart.caption, bool(chart.panels)) == (True, drawn)
    assert f"Figure 'a': There is no {named}. Did you mean" in describe_study(study)


def test_leaving_conditions_out_is_no_fault():
    figure = {"name": "a", "kind": "curves", "conditions": ["strict", "side"]}
    experiment = ABAC.changed({"figures": [figure]})
    assert experiment.only(["side"]).figures[0].conditions == ("side",)
    assert not experiment.only(["best-match"]).figures


def test_overlaid_studies_share_a_place_for_each_condition():
    studies = [LabelledStudy(f"{n}", run_study(Study(ABAC.changed({"seed": n})))) for n in (1, 2)]
    (panel,) = measure_chart(studies, "ab_epochs").panels
    assert [label for _, label in panel.x.ticks] == [one.label for one in ABAC.variants]
    for label, study in studies:
        means = [one for one in panel.layers if getattr(one, "label", "") == label]
        assert [round(one.x[0]) for one in means] == [0, 1, 2]
        assert means[0].y[0] == pytest.approx(study.values(0, "ab_epochs").mean())
