import pandas as pd
import pytest

from forgetlab_engine.errors import ForgetlabError
from forgetlab_engine.experiment.files import load_experiment
from forgetlab_engine.results.study_charts import measure_chart
from forgetlab_engine.storage import folder
from forgetlab_engine.storage.folder import check_folder, write_folder
from forgetlab_engine.study import Failure, Study, run_study

EXPERIMENT = load_experiment("french-1991").only(["k0", "k2"]).changed({"runs": 2})
TABLES = {"methods.txt", "summary.csv", "differences.csv", "runs.csv", "curves.csv", "items.csv"}


@pytest.fixture(scope="module")
def study():
    return run_study(Study(EXPERIMENT))


def contents(path):
    return {one.name: one.read_bytes() for one in path.rglob("*") if one.is_file()}


def test_the_folder_holds_the_promised_files(study, tmp_path):
    out = tmp_path / "new" / "out"
    assert check_folder(out, EXPERIMENT) is None
    assert not out.parent.exists()
    write_folder(study, out, figures=False)
    assert contents(out).keys() == TABLES | {"experiment.toml", "result.forgetlab"}
    assert load_experiment(out / "experiment.toml") == EXPERIMENT
    assert check_folder(out, EXPERIMENT).finished == 4


def test_other_results_are_not_overwritten_unasked(study, tmp_path):
    write_folder(study, tmp_path, figures=False)
    before = contents(tmp_path)
    with pytest.raises(ForgetlabError, match=r"holds other results.*--overwrite"):
        write_folder(Study(EXPERIMENT.changed({"seed": 2})), tmp_path)
    with pytest.raises(ForgetlabError, match="holds more runs"):
        write_folder(Study(EXPERIMENT), tmp_path)
    assert contents(tmp_path) == before


def test_a_users_own_table_and_a_file_for_a_folder_are_refused(tmp_path):
    (tmp_path / "summary.csv").write_text("mine")
    with pytest.raises(ForgetlabError, match=r"summary\.csv, which is not its own work"):
        check_folder(tmp_path, EXPERIMENT)
    with pytest.raises(ForgetlabError, match="is a file"):
        check_folder(tmp_path / "summary.csv" / "out", EXPERIMENT, overwrite=True)


def test_overwriting_leaves_nothing_stale_and_spares_other_files(study, tmp_path, monkeypatch):
    monkeypatch.setattr(folder, "standard_charts", lambda one: [measure_chart(one, "overlap")])
    earlier = study.copy()
    earlier.extend_to(3)
    earlier.failures.append(Failure(1, 3, "It diverged."))
    write_folder(earlier, tmp_path)
    figures = tmp_path / "figures"
    assert contents(figures).keys() == {"overlap.png", "overlap.svg", "overlap.pdf", "captions.csv"}
    failed = pd.read_csv(tmp_path / "failures.csv").to_numpy().tolist()
    assert failed == [["k2", 2, 3, 1, "It diverged."]]
    (figures / "mine.png").write_text("mine")
    write_folder(study, tmp_path, figures=False, overwrite=True)
    assert contents(tmp_path).keys() == TABLES | {"experiment.toml", "result.forgetlab", "mine.png"}
