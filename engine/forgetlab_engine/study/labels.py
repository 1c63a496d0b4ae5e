"""Naming a study by what sets it apart."""

from collections.abc import Sequence

from forgetlab_engine.experiment import Experiment
from forgetlab_engine.experiment.identity import identity
from forgetlab_engine.experiment.sweeps import own_sweep
from forgetlab_engine.experiment.variants import SECTIONS, describe_value, label_of
from forgetlab_engine.wording import capitalised, first_few


def label_for(experiment: Experiment, earlier: Sequence[Experiment]) -> str:
    """How it differs from the first study of its name, or else that name."""
    first = next((one for one in earlier if one.name == experiment.name), None)
    found = (
        _differences(experiment, first) if first and identity(first) != identity(experiment) else []
    )
    if not found:
        return experiment.name
    return capitalised(first_few(found))


def _sweeps(experiment: Experiment) -> list[object]:
    own = {name: own_sweep(keys) for name, keys in experiment.conditions.items()}
    return [experiment.sweep, {name: sweep for name, sweep in own.items() if sweep}]


def _differences(ours: Experiment, theirs: Experiment) -> list[str]:
    found, setup = [], ours.variants[0].setup
    for section in SECTIONS:
        part, other = getattr(ours, section), getattr(theirs, section)
        if type(part) is not type(other):
            found.append(part.label)
            continue
        found += [
            f"{label_of(ours.base, f'{section}.{name}').lower()} {describe_value(value)}"
            for name, value in part
            if value != getattr(other, name) and f"{section}.{name}" not in ours.sweep
        ]
    if _sweeps(ours) != _sweeps(theirs):
        swept = " and ".join(label_of(setup, key).lower() for key in ours.swept_keys)
        found.append(f"{swept} swept" if swept else "no sweep")
    if ours.seed != theirs.seed:
        found.append(f"seed {ours.seed}")
    if ours.condition_names != theirs.condition_names:
        names = ours.condition_names
        found.append(" + ".join(names) if len(names) <= 2 else f"{len(names)} conditions")
    elif any(ours.overrides(name) != theirs.overrides(name) for name in ours.conditions):
        found.append("conditions edited")
    if ours.interventions != theirs.interventions:
        found.append("other interventions")
    return found
