"""Changes to the list of conditions. Each returns a new experiment or raises a SettingError."""

import re
from collections.abc import Collection, Iterable
from itertools import count
from typing import Any

from pydantic.fields import FieldInfo

from forgetlab.window.panels.values import name_value
from forgetlab_engine.errors import SettingError
from forgetlab_engine.experiment import Experiment
from forgetlab_engine.experiment.variants import REGISTRIES, Variant, applies, value_of

_MOST_SIDE_BY_SIDE = 3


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
        label = _unused(known.values(), f"{known[copy_of]}, copy", " ")
    added = {**conditions, name: {"label": label, **overrides}}
    return _with(experiment, added, [*watched(experiment), name])


def compared_from(experiment: Experiment, key: str) -> Variant:
    """The first watched condition in which the setting has an effect, or else any other."""
    candidates = [*experiment.watched(), *experiment.variants]
    return next((one for one in candidates if applies(one.setup, key)), candidates[0])


def with_compared(experiment: Experiment, key: str, value: Any, declared: FieldInfo) -> Experiment:
    """With a condition beside `compared_from` that differs from it in this setting alone."""
    source = compared_from(experiment, key)
    now = value_of(source.setup, key)

    def words(value: Any) -> str:
        named = name_value(value, declared)
        return named if key.endswith(".kind") else f"{declared.title}: {named}"

    conditions = dict(experiment.conditions) or {source.condition: {"label": words(now)}}
    # Once a condition overrides a setting, it can be edited only in the conditions.
    conditions[source.condition] = conditions[source.condition] | {key: now}
    own = {k: v for k, v in conditions[source.condition].items() if k != "label"}
    if key.endswith(".kind"):
        section = key.partition(".")[0]
        known = {f"{section}.{field}" for field in REGISTRIES[section][value].model_fields}
        own = {k: v for k, v in own.items() if k in known or f"{section}." not in k}
    name = _unused(conditions, re.sub(r"\W+", "-", words(value).lower()).strip("-"), "-")
    trial = _with(experiment, conditions | {name: own | {key: value}}, [source.condition, name])
    setup = trial.watched()[1].setup
    shown = watched(experiment)
    twins = (one for one in experiment.variants if one.setup == setup and not one.swept)
    if twin := next(twins, None):
        if twin.condition in shown:
            raise SettingError("", f"“{twin.label}” has this value already. Choose another.")
        name, conditions = twin.condition, experiment.conditions
    else:
        label = " · ".join([*_lineage(experiment, source, key), words(value_of(setup, key))])
        label = _unused(labels(experiment).values(), label, " ")
        conditions[name] = {"label": label, **own, key: value}
    kept = shown if source.condition in shown and len(shown) < _MOST_SIDE_BY_SIDE else []
    return _with(experiment, conditions, [*(kept or [source.condition]), name])


def _lineage(experiment: Experiment, source: Variant, key: str) -> list[str]:
    """What else sets `source` apart. Its label will not do if that may name the old value."""
    others = {k for name in experiment.conditions for k in experiment.overrides(name)} - {key}
    if others and key not in experiment.overrides(source.condition):
        return [source.label]
    return [getattr(source.setup, part).label for part in REGISTRIES if f"{part}.kind" in others]


def _unused(taken: Collection[str], stem: str, joint: str) -> str:
    names = (f"{stem}{joint}{number}" if number > 1 else stem for number in count(1))
    return next(name for name in names if name not in taken)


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
