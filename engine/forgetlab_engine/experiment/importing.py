"""An experiment for users' own patterns.

In place of a ready-made one comes a plain comparison. One of the user's own making is kept, with as
little changed as lets it run.
"""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import combinations
from typing import Any, NamedTuple

from forgetlab_engine.errors import SettingError
from forgetlab_engine.experiment import Experiment
from forgetlab_engine.experiment.defaults import FORMAT
from forgetlab_engine.experiment.files import load_experiment
from forgetlab_engine.experiment.own_patterns import OwnPatterns
from forgetlab_engine.experiment.presets import preset_summaries
from forgetlab_engine.experiment.variants import describe_value, label_of, setting_keys, value_of
from forgetlab_engine.experiment.varied_patterns import FILES, OWN_SWEEP
from forgetlab_engine.readers.bounds import listed

_NAME = "Own patterns"
# In the order in which they are given up.
_PARTS = "scoring", "protocol", "rehearsal", "model"

_PLAIN_AGAINST_REHEARSAL = {
    "plain": {"label": "No rehearsal"},
    "rehearsal": {"label": "With rehearsal", "rehearsal.kind": "joint"},
}
_COMPARED = "Two networks learn the lists in turn. Only one rehearses the earlier ones as it goes."
_ALONE = "A network learns the list. With a second list, you could watch it forget."
_RIVALS = " Some cues have two answers, and not even rehearsal can keep both."
# A pair of whole words has units to itself, so lists meet only in the hidden layer. One that is
# sized to them gives each item room of its own, and little is forgotten.
_HIDDEN_UNITS_FOR_PAIRS, _PAIRS_PER_FURTHER_UNIT = 8, 100


class Fitted(NamedTuple):
    """`changes` are sentences on all that differs but the patterns."""

    experiment: Experiment
    changes: list[str]
    is_fresh: bool = False


def fit(before: Experiment, source: OwnPatterns, origin: str = "", *, keep: bool = False) -> Fitted:
    """`origin` names the files, and is empty for patterns that were edited.

    With `keep`, even a ready-made experiment is kept.
    """
    is_edit = not origin and before.base.sample.list_names == source.patterns.list_names
    if keep or is_edit or not _is_ready_made(before):
        return _moved(before, source, origin)
    after = _fresh(source).changed({"name": _wording(before, origin).get("name", before.name)})
    size = f"There are {value_of(after.base, 'model.hidden_units')} hidden units."
    scoring = f"An answer is correct when {after.scoring.describe()}."
    return Fitted(after, [after.description, size, scoring, *after.notes], is_fresh=True)


def _fresh(source: OwnPatterns) -> Experiment:
    patterns, shape = source.patterns, source.shape()
    slots = patterns.input_slots, patterns.target_slots
    are_pairs = shape.inputs_are_slots and all(len(s) == 1 and s[0].is_one_of for s in slots)
    is_compared = len(shape.lists) > 1
    has_meaning = any(slots) or patterns.input_shape
    units = _HIDDEN_UNITS_FOR_PAIRS + shape.items // _PAIRS_PER_FURTHER_UNIT
    description = _COMPARED if is_compared else _ALONE
    if are_pairs:
        pairs = set(zip(patterns.inputs.argmax(1), patterns.targets.argmax(1), strict=True))
        description += _RIVALS * (len(dict(pairs)) < len(pairs))
    fresh = Experiment.parse(
        {
            "name": _NAME,
            "description": description,
            "patterns": source,
            "model": {"hidden_units": units} if are_pairs and is_compared else {},
            "protocol": {"kind": "sequence"},
            "conditions": _PLAIN_AGAINST_REHEARSAL if is_compared else {},
            "watch": {"views": ["answers", "accuracy"] if has_meaning else [], "bands": False},
        }
    )
    # Matching is refused where there are too many answers to compare.
    rule = "slots" if shape.has_target_slots else "best-match"
    return _tried(fresh, {"scoring.rule": rule}) or fresh


def _is_ready_made(experiment: Experiment) -> bool:
    """Whether it is a preset, a new experiment or a fresh import, with no setting changed."""
    if isinstance(experiment.patterns, OwnPatterns):
        made = [_fresh(experiment.patterns)]
    else:
        named = (one.key for one in preset_summaries() if one.name == experiment.name)
        made = [Experiment(), *map(load_experiment, named)]
    how_seen: dict[str, Any] = {
        "watch": experiment.watch,
        "seed": experiment.seed,
        "runs": experiment.runs,
    }
    if experiment.name.startswith(_NAME):
        how_seen["name"] = experiment.name
    return any(_tried(one, how_seen) == experiment for one in made)


def _moved(before: Experiment, source: OwnPatterns, origin: str) -> Fitted:
    plain = {"patterns": source, "paper": "", "conditions": {}, "sweep": {}, "watch": {}}
    plain |= {"format": FORMAT, "figures": (), "interventions": ()} | _wording(before, origin)
    after = next(_fitting(before, plain))
    changes = [
        f"The {part} is now “{_label(after, part)}”, with its usual settings: “"
        f"{_label(before, part)}” as it was set does not fit these patterns."
        for part in _PARTS
        if getattr(after, part) != getattr(before, part)
    ]
    after = _with_extras(before, after)
    for key, value in _sizes(before, after).items():
        if value != value_of(after.base, key):
            after = _tried(after, {key: value}) or after
    for key in setting_keys(after.base):
        old, new = (describe_value(value_of(one.base, key)) for one in (before, after))
        part = key.partition(".")[0]
        if old != new and type(getattr(before, part)) is type(getattr(after, part)):
            changes.append(f"{label_of(after.base, key)}: {new} (was {old}).")
    return Fitted(after, changes + after.notes + _losses(before, after))


def fit_condition(before: Experiment, source: OwnPatterns, condition: str) -> Fitted:
    """One condition gets the patterns. Nothing else changes, or the comparison would."""
    keys = before.conditions[condition].items()
    kept = {k: v for k, v in keys if not k.removeprefix(OWN_SWEEP).startswith("patterns.")}
    after = before.changed({"conditions": before.conditions | {condition: kept | {FILES: source}}})
    label = after.by_condition()[condition][0].label
    return Fitted(after, [f"Only “{label}” gets these patterns.", *after.notes])


def _tried(experiment: Experiment, changes: Mapping[str, Any]) -> Experiment | None:
    with suppress(SettingError):
        return experiment.changed(changes)
    return None


def _label(experiment: Experiment, part: str) -> str:
    scoring = experiment.scoring
    return scoring.describe() if part == "scoring" else str(getattr(experiment, part).label)


def _wording(before: Experiment, origin: str) -> dict[str, str]:
    """What the user wrote stays."""
    presets, wording = preset_summaries(), {}
    is_ours = before.name in ("Untitled", *(one.name for one in presets))
    if is_ours or (origin and before.name.startswith(_NAME)):
        wording["name"] = f"{_NAME}: {origin}" if origin else _NAME
    if any(one.description == before.description for one in presets):
        wording["description"] = ""
    return wording


def _fitting(before: Experiment, plain: dict[str, Any]) -> Iterator[Experiment]:
    """Valid experiments, from the one that resets fewest parts to the one that resets all."""
    for count in range(len(_PARTS)):
        for parts in combinations(_PARTS, count):
            changes: dict[str, Any] = plain | {part: {} for part in parts}
            conditions = {
                name: values
                for name, values in before.conditions.items()
                if not any(key.removeprefix(OWN_SWEEP).startswith("patterns.") for key in values)
                and _tried(before, changes | {"conditions": {name: values}})
            }
            # One that overrides nothing was only there to be compared with the others.
            if conditions != before.conditions and not any(
                one.keys() - {"label"} for one in conditions.values()
            ):
                conditions = {}
            if found := _tried(before, changes | {"conditions": conditions}):
                yield found
    yield before.changed(plain | {part: {} for part in _PARTS})


def _with_extras(before: Experiment, after: Experiment) -> Experiment:
    watched = [name for name in before.watch.conditions if name in after.conditions]
    extras: list[dict[str, Any]] = [
        {"watch.conditions": watched if len(watched) == len(before.watch.conditions) else []},
        {"sweep": {k: v for k, v in before.sweep.items() if not k.startswith("patterns.")}},
    ]
    # These name items, lists and measures, which mean the same only in a like experiment.
    if after.protocol.kind == before.protocol.kind:
        # The measure that the experiment is about, which a study opens on.
        extras.append({"watch.typical_by": before.watch.typical_by})
    if _has_same_design(before, after):
        extras += [{"watch": before.watch}, {"interventions": before.interventions}]
        extras.append({"figures": before.figures})
    for extra in extras:
        after = _tried(after, extra) or after
    return after


def _has_same_design(before: Experiment, after: Experiment) -> bool:
    return (
        before.patterns.from_user
        and before.base.sample.list_names == after.base.sample.list_names
        and (before.protocol, before.conditions) == (after.protocol, after.conditions)
    )


def _sizes(before: Experiment, after: Experiment) -> dict[str, Any]:
    """The engine's own choices, in place of values that were meant for other patterns."""
    shape, old = after.patterns.shape(), before.patterns.shape()
    if (old.inputs, old.outputs) == (shape.inputs, shape.outputs) and shape.items <= 2 * old.items:
        return {}
    sizes: dict[str, Any] = {}
    for section in "model", "protocol":
        part = getattr(after, section)
        as_left_out = part.model_construct(set(), **dict(part))
        sizes |= {
            f"{section}.{key}": to for key, to in as_left_out.defaults_for(after.base).items()
        }
    return sizes


def _losses(before: Experiment, after: Experiment) -> list[str]:
    gone = [
        str(values.get("label", name))
        for name, values in before.conditions.items()
        if name not in after.conditions
    ]
    lost = [
        words
        for key, words in [
            ("conditions", f"the conditions {listed(gone)}"),
            ("sweep", "the sweep"),
            ("interventions", "what was done by hand"),
            ("figures", "the ready-made figures"),
            ("paper", "the published values"),
            ("description", "the preset's description"),
        ]
        if getattr(before, key) != getattr(after, key)
    ]
    sentences = [f"Dropped: {'; '.join(lost)}."] if lost else []
    return sentences + [f"The name becomes “{after.name}”."] * (after.name != before.name)
