"""Changes to the list of conditions. Each returns a new experiment or raises a SettingError."""

from collections.abc import Collection, Iterable
from itertools import count
from typing import Any

from forgetlab_engine.errors import SettingError
from forgetlab_engine.experiment import Experiment


def labels(experiment: Experiment) -> dict[str, str]:
    return {variant.condition: variant.label for variant in experiment.variants}


def watched(experiment: Experiment) -> list[str]:
    return [variant.condition for variant in experiment.watched()]


def with_watched(experiment: Experiment, names: Collection[str]) -> Experiment:
    if not names:
        raise SettingError("", "Watch needs at least one condition. Tick another first.")
    ordered = [name for name in experiment.condition_names if name in names]
    return experiment.changed({"watch.conditions": ordered})


def with_added(experiment: Experiment, copy_of: str | None = None) -> Experiment:
    """With a new last condition, which is watched. An experiment that had none gains two."""
    known = labels(experiment)
    conditions = experiment.conditions or {name: {"label": "Baseline"} for name in known}
    number = next(n for n in count(len(known) + 1) if f"condition-{n}" not in known)
    name, label = f"condition-{number}", f"Condition {number}"
    overrides: dict[str, Any] = {}
    if copy_of in experiment.conditions:
        overrides = _unlabelled(experiment, copy_of)
        copies = (f"{known[copy_of]}, copy{f' {n}' if n > 1 else ''}" for n in count(1))
        label = next(copy for copy in copies if copy not in known.values())
    added = {**conditions, name: {"label": label, **overrides}}
    return _with(experiment, added, [*watched(experiment), name])


def without(experiment: Experiment, name: str) -> Experiment:
    remaining = {other: values for other, values in experiment.conditions.items() if other != name}
    return _with(experiment, remaining, [other for other in watched(experiment) if other != name])


def with_name(experiment: Experiment, old: str, typed: str) -> Experiment:
    new = typed.strip()
    if not new:
        raise SettingError("", "A condition needs a name.")
    if new == old:
        return experiment
    if new in experiment.conditions:
        raise SettingError("", "Another condition has this name. Choose a different one.")
    renamed = {
        new if name == old else name: overrides for name, overrides in experiment.conditions.items()
    }
    shown = [new if name == old else name for name in experiment.watch.conditions]
    return _with(experiment, renamed, shown)


def with_label(experiment: Experiment, name: str, typed: str) -> Experiment:
    """An empty label leaves the condition to go by its name."""
    label = typed.strip()
    if any(label == taken for other, taken in labels(experiment).items() if other != name):
        raise SettingError("", "Another condition has this label. Choose a different one.")
    table = ({"label": label} if label else {}) | _unlabelled(experiment, name)
    return experiment.changed({"conditions": {**experiment.conditions, name: table}})


def _unlabelled(experiment: Experiment, name: str) -> dict[str, Any]:
    return {key: value for key, value in experiment.conditions[name].items() if key != "label"}


def _with(experiment: Experiment, conditions: dict[str, Any], shown: Iterable[str]) -> Experiment:
    return experiment.changed({"conditions": conditions, "watch.conditions": list(shown)})
