"""An experiment as it is being edited: the last valid one, and the edits that wait."""

import inspect
import re
from collections.abc import Mapping
from functools import cache
from typing import Any, NamedTuple, cast

from pydantic.fields import FieldInfo

from forgetlab.window.panels.form import form_fields
from forgetlab.window.panels.pending import PendingEdits
from forgetlab.window.panels.row import FieldState
from forgetlab_engine.errors import SettingError, UnknownSetting
from forgetlab_engine.experiment import Experiment
from forgetlab_engine.experiment.variants import REGISTRIES, SECTIONS, value_of
from forgetlab_engine.experiment.varied_patterns import FILES, OWN_SWEEP
from forgetlab_engine.settings import Settings, setting
from forgetlab_engine.wording import capitalised

# As the value of a condition's edit: follow the experiment's own setting again.
INHERIT = object()


class Place(NamedTuple):
    """A dotted key, in a condition or else in the experiment itself."""

    key: str
    condition: str = ""

    def __str__(self) -> str:
        return f"conditions.{self.condition}.{self.key}" if self.condition else self.key


@cache
def _kind_field(section: str, kinds: tuple[tuple[str, str], ...]) -> FieldInfo:
    """Cached, because a form keeps a row for as long as its field is the same object."""
    declared: FieldInfo = setting(..., section.capitalize(), "", main=True, choices=dict(kinds))
    return declared


def _kind_place(place: Place) -> Place | None:
    section, _, name = place.key.partition(".")
    return Place(f"{section}.kind", place.condition) if name not in ("", "kind") else None


def _edited_condition(
    experiment: Experiment, name: str, edits: Mapping[Place, Any]
) -> dict[str, Any]:
    """A condition's table after edits. A new kind takes away the overrides that it lacks."""
    its_edits = _edits_in(edits, name)
    table = experiment.conditions[name] | its_edits
    for section, registry in REGISTRIES.items():
        key = f"{section}.kind"
        if key in its_edits:
            inherited = edits.get(Place(key), getattr(experiment, section).kind)
            kind = registry[inherited if its_edits[key] is INHERIT else its_edits[key]]
            known = {key, *(f"{section}.{field}" for field in kind.model_fields)}
            own = {k: k.removeprefix(OWN_SWEEP) for k in table}
            table |= {
                k: INHERIT for k in own if own[k].startswith(f"{section}.") and own[k] not in known
            }
    return {key: value for key, value in table.items() if value is not INHERIT}


def _edits_in(edits: Mapping[Place, Any], condition: str) -> dict[str, Any]:
    return {place.key: value for place, value in edits.items() if place.condition == condition}


def _apply(experiment: Experiment, edits: dict[Place, Any]) -> Experiment:
    changes = _edits_in(edits, "")
    if any(place.condition for place in edits):
        changes["conditions"] = {
            name: _edited_condition(experiment, name, edits) for name in experiment.conditions
        }
    return experiment.changed(changes)


class Draft:
    def __init__(self, experiment: Experiment) -> None:
        self.experiment = experiment
        self.pending = PendingEdits(_apply, _kind_place)

    def adopt(self, experiment: Experiment) -> None:
        """Take a changed list of conditions. Waiting edits follow a condition that is renamed."""
        before, after = self.experiment.conditions, experiment.conditions
        names = dict(zip(before if len(before) == len(after) else after, after, strict=True))
        self.pending.edits = {
            Place(place.key, names.get(place.condition, "")): value
            for place, value in self.pending.edits.items()
            if not place.condition or place.condition in names
        }
        self.experiment = experiment

    def settle(self) -> list[Place]:
        """Take every waiting edit that is now valid, and return where they were."""
        self.experiment, taken = self.pending.settle(self.experiment)
        for place in list(self.pending.edits):
            if not place.condition and self.experiment.overriding(place.key):
                self.pending.drop(place)
        return taken

    def overrides(self, condition: str) -> dict[str, Any]:
        table = _edited_condition(self.experiment, condition, self.pending.edits)
        return {key: value for key, value in table.items() if key.partition(".")[0] in SECTIONS}

    def override_rows(self, condition: str) -> dict[str, FieldInfo]:
        """What a condition's editor shows. A refused removal keeps its row, for its message."""
        refused = [place.key for place in self.pending.errors if place.condition == condition]
        keys = sorted(
            [*self.overrides(condition), *refused],
            key=lambda key: (SECTIONS.index(key.partition(".")[0]), not key.endswith(".kind")),
        )
        return {key: field for key in keys if (field := self.declaration(Place(key, condition)))}

    def part(self, section: str, condition: str = "") -> Settings:
        """A section's settings, as the kind that is chosen, even if that choice waits."""
        part: Settings = getattr(self.experiment, section)
        key = f"{section}.kind"
        if section == "patterns" and (stimuli := self._own(condition).get(FILES)):
            return cast(Settings, stimuli.part)
        for kind in (self.pending.edits.get(Place(key)), self._own(condition).get(key)):
            if kind is not None:
                try:
                    part = REGISTRIES[section].changed(part, {"kind": kind})
                except SettingError:
                    # It needs something that has yet to be typed, so it shows its defaults.
                    part = REGISTRIES[section][kind].model_construct()
        return part

    def fields(self, section: str, condition: str = "") -> dict[str, FieldInfo]:
        """A section's fields by dotted key, beginning with its kind."""
        fields = form_fields(type(self.part(section, condition)))
        if section in REGISTRIES:
            kinds = tuple((kind.kind, kind.label) for kind in REGISTRIES[section])
            fields = {"kind": _kind_field(section, kinds), **fields}
        return {f"{section}.{name}": declared for name, declared in fields.items()}

    def state(self, place: Place) -> FieldState:
        section, _, name = place.key.partition(".")
        owner = self.part(section, place.condition) if name else self.experiment
        value = getattr(owner, name or section, None)
        if name != "kind":
            value = self.pending.edits.get(Place(place.key), value)
            value = self._own(place.condition).get(place.key, value)
        about = (inspect.getdoc(owner) or "") if name == "kind" else ""
        return FieldState(
            value, self.problem(place), place in self.pending.edits, help=" ".join(about.split())
        )

    def applies(self, place: Place) -> bool:
        """A setting that no variant has yet, as its kind is waiting, is taken to apply."""
        experiment = self.experiment
        is_had = any(value_of(one.setup, place.key) is not None for one in experiment.variants)
        return not is_had or experiment.applies(*place)

    def problem(self, place: Place) -> str:
        if place not in self.pending.edits:
            return ""
        if error := self.pending.errors.get(place):
            return self.explain(error, place)
        return "Takes effect once the other marked settings are mended."

    def explain(self, error: SettingError, place: Place | None = None) -> str:
        """An error in the form's words. It names its setting unless that is the one at `place`."""
        names = [
            name
            for name in self.experiment.conditions
            if error.key.startswith(f"conditions.{name}.")
        ]
        at = Place(error.key)
        if names:
            name = max(names, key=len)
            at = Place(error.key.removeprefix(f"conditions.{name}."), name)
        problem = re.sub(r"\b[a-z]+\.[a-z_]+\b", self._quoted_label, error.problem)
        if isinstance(error, UnknownSetting):
            problem = "the chosen kind has no such setting. Remove that, or choose another kind."
        if at == place:
            return capitalised(problem)
        where = f" in “{self.condition_label(at.condition)}”" if at.condition else ""
        return f"{self.label(at) or capitalised(at.key)}{where}: {problem}"

    def declaration(self, place: Place) -> FieldInfo | None:
        """From the chosen kind or, as an override can outlast its kind, from any other."""
        section, _, name = place.key.partition(".")
        if section not in SECTIONS:
            return Experiment.model_fields.get(place.key)
        candidates = [self.fields(section, place.condition).get(place.key)]
        candidates += [kind.model_fields.get(name) for kind in REGISTRIES.get(section, ())]
        return next(filter(None, candidates), None)

    def label(self, place: Place) -> str:
        """Empty for a key that is no setting."""
        declared = self.declaration(place)
        return (declared and declared.title) or "Patterns" * (place.key == FILES)

    def words_for(self, places: list[Place]) -> str:
        """What Undo calls these edits. A new kind speaks for the edits that came with it."""
        named = [self.label(place) for place in places if _kind_place(place) not in places]
        return ", ".join(dict.fromkeys(named))

    def condition_label(self, name: str) -> str:
        return str(self.experiment.conditions[name].get("label", name))

    def _own(self, condition: str) -> dict[str, Any]:
        return self.overrides(condition) if condition else {}

    def _quoted_label(self, match: re.Match[str]) -> str:
        label = self.label(Place(match[0]))
        return f"“{label}”" if label else match[0]
