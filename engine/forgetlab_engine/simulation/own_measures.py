"""Measures that a user's script adds to every run."""

import inspect
from collections.abc import Callable, Sequence
from dataclasses import replace

from forgetlab_engine.errors import ForgetlabError
from forgetlab_engine.measures.measure import Measure
from forgetlab_engine.models import Model
from forgetlab_engine.patterns import PatternSet
from forgetlab_engine.protocols.phases import Phase
from forgetlab_engine.rehearsal.scheme import Learner
from forgetlab_engine.wording import capitalised

OwnMeasure = Callable[[Model, PatternSet], float]
OWN_MEASURES: dict[str, OwnMeasure] = {}


class MeasureError(ForgetlabError):
    """The cause lies in a script and not in the experiment, so the run can be tried again."""


def registered() -> tuple[OwnMeasure, ...]:
    return tuple(OWN_MEASURES.values())


def own_readings(
    functions: Sequence[OwnMeasure], learner: Learner, phase: Phase, is_last: bool
) -> dict[Measure, float]:
    """Each is named after the phase, and after the last phase also stands by its own name."""
    model, before, readings = learner.model, learner.model.snapshot(), {}
    inputs, targets = learner.inputs.view(), learner.patterns.targets.view()
    inputs.flags.writeable = targets.flags.writeable = False
    patterns = replace(learner.patterns, inputs=inputs, targets=targets)
    for function in functions:
        name = function.__name__
        try:
            value = float(function(model, patterns))
        except Exception as error:
            problem = f"Your measure '{name}' failed after the phase '{phase.name}'"
            raise MeasureError(f"{problem}: {type(error).__name__}: {error}") from error
        finally:
            # So that it may probe the model by teaching it.
            model.restore(before)
        label, definition = capitalised(name.replace("_", " ")), inspect.getdoc(function) or ""
        whole = Measure(name, label, definition, "unbounded", main=True, named_by_user=True)
        titled = f"{label} after “{phase.title}”"
        readings[whole._replace(name=f"{name}_{phase.name}", label=titled, main=False)] = value
        if is_last:
            readings[whole] = value
    return readings
