from forgetlab_engine import __version__
from forgetlab_engine.experiment.files import load_experiment
from forgetlab_engine.study import Study, run_study
from forgetlab_engine.tables.methods import methods_paragraph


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
        "momentum = 0.1234567",
        "“Plain” (nodes sharpened = 0",
        "Hidden units took the values 6, 9.",
        "2 runs at each point of the sweep, from seed 7",
        "Wilson's interval",
    ):
        assert words in text
    assert "hidden units =" not in text
