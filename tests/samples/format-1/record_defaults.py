"""Adds new settings' defaults to defaults.json. Those already there are never changed."""

import json
from pathlib import Path

from forgetlab_engine.experiment import Experiment
from forgetlab_engine.experiment.experiment import WatchChoice
from forgetlab_engine.experiment.figure_choice import FigureChoice
from forgetlab_engine.experiment.pattern_files import PatternFiles
from forgetlab_engine.experiment.variants import REGISTRIES
from forgetlab_engine.measures.scoring import Scoring
from forgetlab_engine.simulation import Intervention

PATH = Path(__file__).with_name("defaults.json")


def defaults():
    classes = {
        "experiment": Experiment,
        "scoring": Scoring,
        "watch": WatchChoice,
        "figures": FigureChoice,
        "interventions": Intervention,
        **{f"{name}.{kind.kind}": kind for name, kinds in REGISTRIES.items() for kind in kinds},
        "patterns.own": PatternFiles,
    }
    found = {f"{name}.kind": next(iter(kinds)).kind for name, kinds in REGISTRIES.items()}
    for prefix, settings in classes.items():
        for key, declared in settings.model_fields.items():
            if not (declared.is_required() or declared.default_factory):
                found[f"{prefix}.{key}"] = declared.default
    return json.loads(json.dumps(found, default=dict))


if __name__ == "__main__":
    recorded = json.loads(PATH.read_text()) if PATH.exists() else {}
    lines = [f"{json.dumps(k)}: {json.dumps(v)}" for k, v in (defaults() | recorded).items()]
    PATH.write_text("{\n" + ",\n".join(lines) + "\n}\n")
