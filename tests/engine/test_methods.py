from forgetlab_engine import __version__
from forgetlab_engine.experiment.files import load_experiment
from forgetlab_engine.experiment.variants import REGISTRIES
from forgetlab_engine.settings import presentation
from forgetlab_engine.study import Study, run_study
from forgetlab_engine.tables.methods import methods_paragraph
from forgetlab_engine.tables.phrases import wording


def test_the_paragraph_states_what_was_run():
    changes = {
        "runs": 2,
        "seed": 7,
        "model.momentum": 0.1234567,
        "sweep.model.hidden_units": [6, 9],
    }
    experiment = load_experiment("french-1991").only(["k0", "k2"]).changed(changes)
    study = run_study(Study(experiment))
    study.extend_to(50)
    text = methods_paragraph(study)
    for words in (
        f"Forgetlab {__version__} with NumPy",
        "a momentum of 0.1234567",
        "“Sharpened, 2 nodes” used activation sharpening of 2 hidden units (French, 1991)",
        "1000 epochs of overtraining",
        "Hidden units took the values 6 and 9.",
        "2 runs at each point of the sweep, from seed 7",
        "Wilson's interval",
        "\nFrench, R. M. (1991).",
    ):
        assert words in text
    assert not any(words in text for words in ("8 hidden units", "penalty", "Kanerva", "="))


def test_every_built_in_setting_has_its_words():
    missing = {
        f"{section}.{name}"
        for section, kinds in REGISTRIES.items()
        for kind in kinds
        for name, declared in kind.model_fields.items()
        if presentation(declared)
        and name not in wording()[section]
        and kind.kind in wording()["kinds"][section]
    }
    assert missing == {"patterns.folder", "patterns.points"}
