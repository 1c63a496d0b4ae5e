import pytest

from forgetlab.window.study.sweeps import read_values, sweepable, write_values
from forgetlab_engine.errors import ForgetlabError
from forgetlab_engine.experiment.files import load_experiment
from forgetlab_engine.experiment.variants import value_of
from forgetlab_engine.playback.replays import watching

FRENCH = load_experiment("french-1991")
RATE = sweepable(FRENCH)["model.learning_rate"]


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("4, 8, 16", [4, 8, 16]),
        ("4,8,16", [4, 8, 16]),
        ("4,8, 16", [4, 8, 16]),
        (" [4 8 16] ", [4, 8, 16]),
        ("0,1; 0,2", [0.1, 0.2]),
        ("0,1 0,2", [0.1, 0.2]),
        ("1e-3 1/4", [0.001, 0.25]),
        ("1e-3", [0.001]),
        ("1-3", [1, 2, 3]),
        ("1..3", [1, 2, 3]),
        ("0.1 TO 0.3 by 0.1", [0.1, 0.2, 0.3]),
    ],
)
def test_values_are_read_as_typed(text, values):
    assert read_values(text, RATE) == values


@pytest.mark.parametrize("text", ["", "x", "1,000", "0.1 to 0.5", "3 to 1", "1 to 1e12", "1:2:9"])
def test_unclear_or_huge_values_are_refused(text):
    with pytest.raises(ForgetlabError):
        read_values(text, RATE)


@pytest.mark.parametrize("preset", ["french-1991", "gray-wiles-1996"])
def test_every_setting_reads_back_and_replays(preset):
    experiment = load_experiment(preset)
    for key, declared in sweepable(experiment).items():
        if declared is None:
            continue
        value = value_of(experiment.variants[0].setup, key)
        swept = experiment.changed({"sweep": {key: read_values(write_values([value]), declared)}})
        variant = swept.variants[-1]
        assert variant.swept == {key: value}
        assert watching(swept, variant, 2).watched()[1].setup == variant.setup
