"""What a setting that is left out stands for: today, and in a file that format 1 saved."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from typing import Any

from forgetlab_engine.experiment.variants import REGISTRIES, SECTIONS, applies
from forgetlab_engine.settings import Part, shared_settings
from forgetlab_engine.simulation import Setup

FORMAT = 2
FORMATS = (1, FORMAT)
# Format 1 suited no default to the patterns, and behaved as these later settings say.
_FORMAT_1: dict[str, dict[str, Any]] = {
    "model": {"scale_inputs": False},
    "protocol": {"frequency": "equal"},
    "protocol.stream": {"tie_first_batch": True},
    "rehearsal.random-pseudo": {"pseudo_inputs": "bits"},
    "rehearsal.sweep-pseudo": {"pseudo_inputs": "bits"},
}


def keeps_its_format(table: Mapping[str, Any]) -> bool:
    """Whether a table is a record of a study, as Forgetlab saves it or as a paper's preset is.

    One that somebody typed asks for the defaults, and gets today's.
    """
    return bool(table.get("paper")) or all(key in table for key in (*SECTIONS, "curve_points"))


def completed(setup: Setup, format: int) -> Setup:
    """With a value for every setting that was left out."""
    parts = {section: getattr(setup, section).completed({}) for section in REGISTRIES}
    setup = replace(setup, **parts)
    for section, part in parts.items():
        defaults = part.defaults_for(setup) if format == FORMAT else _former(setup, section)
        setup = replace(setup, **{section: part.completed(defaults)})
    return setup


def _former(setup: Setup, section: str) -> dict[str, Any]:
    kind = getattr(setup, section).kind
    former = _FORMAT_1.get(section, {}) | _FORMAT_1.get(f"{section}.{kind}", {})
    return {name: value for name, value in former.items() if applies(setup, f"{section}.{name}")}


def spelt_out(setup: Setup, names: Callable[[Part], Iterable[str]] = dict) -> Setup:
    """The same values, with these settings of each part, or all, no longer counted as left out."""
    parts = {}
    for section in REGISTRIES:
        part = getattr(setup, section)
        parts[section] = part.model_copy(update={name: getattr(part, name) for name in names(part)})
    return replace(setup, **parts)


def shared_table(part: Part, varied: Iterable[Part]) -> dict[str, Any]:
    """What was left out stays so if it is suited to each variant, as no one value says that."""
    table = part.as_table()
    left_out = (type(part).model_fields.keys() - part.model_fields_set) & table.keys()
    for other in varied:
        inherited = shared_settings(part, type(other)) & left_out - other.model_fields_set
        if any(getattr(other, name) != getattr(part, name) for name in inherited):
            return {key: table[key] for key in table if key not in left_out}
    return table
