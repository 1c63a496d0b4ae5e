"""Dotted keys, and the setups that conditions and sweeps make with them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from pydantic.fields import FieldInfo

from forgetlab_engine.errors import SettingError, UnknownSetting, suggest
from forgetlab_engine.experiment.mnist import Mnist
from forgetlab_engine.experiment.own_patterns import OwnPatterns, implying_own
from forgetlab_engine.experiment.varied_patterns import FILES, Stimuli
from forgetlab_engine.experiment.word_tables import WordTable
from forgetlab_engine.measures.scoring import Scoring
from forgetlab_engine.models import MODELS
from forgetlab_engine.patterns import PATTERN_SOURCES
from forgetlab_engine.protocols import PROTOCOLS
from forgetlab_engine.rehearsal import REHEARSALS
from forgetlab_engine.settings import Registry, Settings, presentation
from forgetlab_engine.simulation import Setup
from forgetlab_engine.wording import uncapitalised

PATTERN_SOURCES.register(WordTable)
PATTERN_SOURCES.register(Mnist)
PATTERN_SOURCES.register(OwnPatterns)
REGISTRIES: dict[str, Registry[Any]] = {
    registry.section: registry for registry in (PATTERN_SOURCES, MODELS, REHEARSALS, PROTOCOLS)
}
SECTIONS = (*REGISTRIES, "scoring")


@dataclass(frozen=True, eq=False)
class Variant:
    """One condition at one point of the sweep. `label` names the condition for readers."""

    condition: str
    label: str
    swept: Mapping[str, Any]
    setup: Setup

    @property
    def name(self) -> str:
        """For tables and files, where `title` is for readers."""
        swept = [f"{key}={describe_value(value)}" for key, value in self.swept.items()]
        return " ".join([self.condition, *swept])

    @property
    def title(self) -> str:
        values = [
            f"{label_of(self.setup, key).lower()} " * (key != FILES) + describe_value(value)
            for key, value in self.swept.items()
        ]
        return ", ".join([self.label, *values])

    def is_at(self, point: Mapping[str, Any]) -> bool:
        """A condition that does not sweep a setting stands at all of its values."""
        return all(key in point and point[key] == value for key, value in self.swept.items())


def notes_on(variants: Sequence[Variant]) -> list[str]:
    """What the settings come to where that is not plain, by condition where they differ."""
    found: dict[str, dict[str, None]] = {}
    for variant in variants:
        for section in REGISTRIES:
            for note in getattr(variant.setup, section).notes(variant.setup):
                found.setdefault(note, {})[variant.title] = None
    everywhere = len({variant.title for variant in variants})
    return [
        note if len(titles) == everywhere else f"{'; '.join(titles)}: {uncapitalised(note)}"
        for note, titles in found.items()
    ]


def changed_setup(setup: Setup, changes: Mapping[str, Any]) -> Setup:
    by_section: dict[str, dict[str, Any]] = {}
    if isinstance(stimuli := changes.get(FILES), Stimuli):
        for key in changes:
            if key.startswith("patterns.") and key != FILES:
                raise SettingError(key, f"cannot go with the patterns of {stimuli}. Remove it.")
        setup = replace(setup, patterns=stimuli.part)
        changes = {key: value for key, value in changes.items() if key != FILES}
    for key, value in changes.items():
        section, _, name = key.partition(".")
        if section not in SECTIONS or not name:
            known = setting_keys(setup)
            inside = [full for full in known if full.endswith(f".{key}")]
            advice = f"Did you mean '{inside[0]}'?" if inside else suggest(key, known)
            raise UnknownSetting(key, f"no such setting. {advice}")
        by_section.setdefault(section, {})[name] = value
    if "patterns" in by_section:
        by_section["patterns"] = implying_own(by_section["patterns"])
    parts: dict[str, Any] = {
        section: REGISTRIES[section].changed(getattr(setup, section), values)
        if section in REGISTRIES
        else Scoring.parse(setup.scoring.model_dump() | values, section)
        for section, values in by_section.items()
    }
    return replace(setup, **parts)


def is_path_key(key: str) -> bool:
    """Whether a dotted key, in any table, ends in a setting that names a file or folder."""
    section, name = f".{key}".split(".")[-2:]
    declared = (kind.model_fields.get(name) for kind in REGISTRIES.get(section, ()))
    return any(one and (shown := presentation(one)) and shown.path for one in declared)


def setting_keys(setup: Setup) -> list[str]:
    """The dotted key of every setting that this setup's parts have."""
    return [
        f"{section}.{name}"
        for section in SECTIONS
        for name, declared in type(getattr(setup, section)).model_fields.items()
        if presentation(declared)
    ]


def applies(setup: Setup, key: str) -> bool:
    """Whether the setting has an effect at some stage of a run."""
    declared = declaration_of(setup, key)
    if declared is None or (shown := presentation(declared)) is None:
        # A kind and files always do, and any other setting that is in no form never.
        return key.endswith(".kind") or key == FILES
    return any(map(shown.applies_when.holds, setup.stages()))


def idle_error(setup: Setup, key: str, where: str) -> SettingError:
    """For a setting that is varied, at `where`, although it does not apply."""
    declared = declaration_of(setup, key)
    shown = declared and presentation(declared)
    why = f"it applies only when {shown.applies_when.words}" if shown else "this kind ignores it"
    return SettingError(f"{where}.{key}", f"would change nothing, as {why}. Remove it.")


def value_of(setup: Setup, key: str) -> Any:
    """None if this setup's parts have no such setting. Own patterns go by their files' names."""
    if key == FILES and isinstance(setup.patterns, OwnPatterns):
        return str(setup.patterns.content)
    section, _, name = key.partition(".")
    return getattr(getattr(setup, section, None), name, None)


def declaration_of(setup: Setup, key: str) -> FieldInfo | None:
    section, _, name = key.partition(".")
    declared: FieldInfo | None = type(getattr(setup, section)).model_fields.get(name)
    return declared


def label_of(setup: Setup, key: str) -> str:
    if key == FILES:
        return "Patterns"
    declared = declaration_of(setup, key)
    return (declared and declared.title) or key.removesuffix(".kind").capitalize()


def describe_value(value: Any) -> str:
    if isinstance(value, tuple | list):
        between = ", then " if any(isinstance(entry, Settings) for entry in value) else " "
        return between.join(map(describe_value, value))
    if isinstance(value, bool):
        return "on" if value else "off"
    return f"{value:g}" if isinstance(value, float) else str(value)
