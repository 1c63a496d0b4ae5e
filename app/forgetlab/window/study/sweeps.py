"""The settings that can be swept, and their values as people type them."""

import re
from fractions import Fraction
from typing import Any, NamedTuple, get_origin

from pydantic.fields import FieldInfo

from forgetlab.window.panels.entries_editor import entry_class
from forgetlab.window.panels.values import (
    Unreadable,
    choices_of,
    is_number,
    read_value,
    write_value,
)
from forgetlab_engine import limits
from forgetlab_engine.errors import ForgetlabError
from forgetlab_engine.experiment import Experiment
from forgetlab_engine.experiment.sweeps import own_sweep
from forgetlab_engine.experiment.variants import (
    declaration_of,
    describe_value,
    setting_keys,
    value_of,
)
from forgetlab_engine.experiment.varied_patterns import FILES, OWN_SWEEP
from forgetlab_engine.settings import presentation

_RANGE = re.compile(
    r"(.+?)\s*(?:\bto\b|\.{2,3}|…|–|:|(?<=\d)\s*-(?=\d)(?<!\s-))\s*(.+?)(?:\s*(?:by|step)\s*(.+))?"
)


class Swept(NamedTuple):
    """One swept setting. With no `condition`, all conditions share it."""

    key: str = ""
    values: Any = ()
    condition: str = ""


def swept_in(experiment: Experiment) -> list[Swept]:
    sweeps = {"": experiment.sweep} | {n: own_sweep(k) for n, k in experiment.conditions.items()}
    return [Swept(*pair, name) for name, sweep in sweeps.items() for pair in sweep.items()]


def sweeping(experiment: Experiment, swept: list[Swept]) -> dict[str, Any]:
    """The changes that make these the experiment's sweeps."""
    conditions = {
        name: {key: value for key, value in keys.items() if not key.startswith(OWN_SWEEP)}
        | {OWN_SWEEP + one.key: one.values for one in swept if one.condition == name}
        for name, keys in experiment.conditions.items()
    }
    shared = {one.key: one.values for one in swept if not one.condition}
    return {"sweep": shared, "conditions": conditions}


def sweepable(experiment: Experiment, condition: str = "") -> dict[str, FieldInfo | None]:
    """Settings that every condition has, none overrides and some uses, and any already swept.

    For one condition, they are all that it uses.
    """
    by_condition = experiment.by_condition().items()
    setups = [first.setup for name, (first, *_) in by_condition if condition in ("", name)]
    shared = set.intersection(*(set(setting_keys(setup)) for setup in setups))
    keys = [
        key
        for key in [FILES, *setting_keys(setups[0])]
        if key in shared | {FILES}
        and (condition or not experiment.overriding(key))
        and experiment.applies(key, condition)
        and not ((declared := declaration_of(setups[0], key)) and _is_more_than_a_value(declared))
    ]
    return {key: declaration_of(setups[0], key) for key in [*keys, *experiment.sweep_of(condition)]}


def _is_more_than_a_value(declared: FieldInfo) -> bool:
    """A table or a path cannot be typed in a list of values."""
    return bool(entry_class(declared) or ((shown := presentation(declared)) and shown.path))


def first_values(
    experiment: Experiment, key: str, declared: FieldInfo, condition: str = ""
) -> list[list[Any]]:
    """Values to start from, the most interesting first. The last is always allowed."""
    first = next(one for one in experiment.variants if condition in ("", one.condition))
    value = value_of(first.setup, key)
    if declared.annotation is bool:
        return [[False, True], [value]]
    if not is_number(declared):
        return [list(choices_of(declared)) or [value], [value]]
    half = value // 2 if declared.annotation is int else value / 2
    offers = [half, value, 2 * value or 1], [half, value], [value, 2 * value], [value]
    return [list(dict.fromkeys(offer)) for offer in offers]


def write_values(values: Any) -> str:
    texts = [describe_value(v) if isinstance(v, bool) else write_value(v) or "none" for v in values]
    if any(isinstance(value, list | tuple) for value in values):
        return "; ".join(texts) + ";" * (len(texts) == 1)
    return ", ".join(texts)


def read_values(text: str, declared: FieldInfo | None) -> list[Any]:
    """A list, as in "4, 8, 16", or a range, as in "0.1 to 0.5 by 0.1"."""
    text = text.strip().strip("[]").strip().lower()
    if not text:
        raise ForgetlabError("Type some values, as in 4, 8, 16 or 1 to 8.")
    if declared and is_number(declared):
        span = None if re.search(r";|,\s", text) else _RANGE.fullmatch(text)
        if span:
            return _read_range(span[1], span[2], span[3], declared)
        return [_read_number(part, declared) for part in _numbers_in(text)]
    parts = [part.strip() for part in text.split(";" if ";" in text else ",") if part.strip()]
    return [_read_word(part, declared) if declared else part for part in parts]


def _numbers_in(text: str) -> list[str]:
    """A comma inside a number is read as a part of it only where something else separates them."""
    if ";" in text:
        return [part for part in text.split(";") if part.strip()]
    if re.search(r"(?<![\d.])[1-9]\d{0,2}[, ]0\d\d\b", text) and ", " not in text:
        raise ForgetlabError("Write thousands without a separator, as in 1000.")
    has_inner_commas = re.search(r"\s", text) and not re.search(r"\.|,\s", text)
    return text.split() if has_inner_commas else text.replace(",", " ").split()


def _read_number(text: str, declared: FieldInfo) -> Any:
    value = read_value(text, declared)
    if isinstance(value, Unreadable):
        raise ForgetlabError(f"“{text.strip()}” {value.problem}")
    return value


def _read_range(first: str, last: str, by: str | None, declared: FieldInfo) -> list[Any]:
    start, stop, step = (Fraction(str(_read_number(t, declared))) for t in (first, last, by or "1"))
    if not by and (start.denominator, stop.denominator) != (1, 1):
        raise ForgetlabError(f"Give a step, as in {first} to {last} by 0.1.")
    if step <= 0 or stop < start:
        raise ForgetlabError("A range goes upwards, by a step above 0.")
    count = (stop - start) // step + 1
    if count > limits.MAX_VARIANTS:
        raise ForgetlabError(
            f"That makes {count:,} values, and the limit is {limits.MAX_VARIANTS:,}. "
            "Use a larger step."
        )
    values = (start + n * step for n in range(count))
    return [int(value) if value.denominator == 1 else float(value) for value in values]


def _read_word(text: str, declared: FieldInfo) -> Any:
    if declared.annotation is bool:
        return {"on": True, "off": False}.get(text, text)
    if get_origin(declared.annotation) is tuple:
        parts = text.replace(",", " ").removeprefix("none").split()
        return [int(part) if part.isdecimal() else part for part in parts]
    return {label.lower(): value for value, label in choices_of(declared).items()}.get(text, text)
