"""What decides an experiment's numbers. Wording, figures and the number of runs do not."""

import hashlib
import json
from dataclasses import fields
from typing import Any

from forgetlab_engine.experiment.experiment import Experiment
from forgetlab_engine.experiment.variants import Variant
from forgetlab_engine.experiment.varied_patterns import FILES
from forgetlab_engine.settings import Part, Settings
from forgetlab_engine.simulation import Setup


def identity(experiment: Experiment) -> str:
    """The same for experiments whose runs can be pooled, variant for variant."""
    return _digest(
        [
            (variant.condition, _point(variant), run_identity(experiment.seed, variant.setup))
            for variant in experiment.variants
        ]
    )


def run_identity(seed: int, setup: Setup) -> str:
    """The same for variants that give the same runs, in whichever experiment they are."""
    return _digest([seed, {field.name: getattr(setup, field.name) for field in fields(setup)}])


def _point(variant: Variant) -> dict[str, Any]:
    """Patterns count by what they hold, and not by what their files are called."""
    return {key: "" if key == FILES else value for key, value in variant.swept.items()}


def _digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True, default=_table).encode()).hexdigest()


def _table(settings: Settings) -> dict[str, Any]:
    return settings.as_table() if isinstance(settings, Part) else settings.model_dump(mode="json")
