"""A setting's value as people type and read it."""

import math
import operator
import re
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from typing import Any, Literal, get_args, get_origin

from pydantic.fields import FieldInfo

from forgetlab_engine.experiment.variants import describe_value
from forgetlab_engine.settings import presentation

_BOUNDS = {"ge": "at least", "gt": "above", "le": "at most", "lt": "below"}


@dataclass(frozen=True)
class Unreadable:
    """Typed text that is no value, and why."""

    text: str
    problem: str


def is_number(declared: FieldInfo) -> bool:
    return declared.annotation in (int, float)


def choices_of(declared: FieldInfo) -> dict[Any, str]:
    shown = presentation(declared)
    if shown and shown.choices:
        return dict(shown.choices)
    if get_origin(declared.annotation) is Literal:
        return {value: str(value) for value in get_args(declared.annotation)}
    return {}


def read_value(text: str, declared: FieldInfo) -> Any:
    """Numbers are read here. Lists and words are left for the settings class to read."""
    if not is_number(declared):
        return text
    typed, whole = text.strip().replace("−", "-"), declared.annotation is int
    if whole and re.fullmatch(r"[1-9]\d{0,2}([,\s]\d{3})+", typed):
        typed = re.sub(r"\D", "", typed)
    elif re.fullmatch(r"[1-9]\d{0,2}\.\d{3}" if whole else r"[1-9]\d{0,2},\d{3}", typed):
        thousands, decimal = re.sub(r"\D", "", typed), float(typed.replace(",", "."))
        return Unreadable(text, f"could mean {thousands} or {decimal:g}. Type one of those.")
    above, slash, below = typed.replace(",", ".").partition("/")
    try:
        if whole and typed.isdecimal():
            return int(typed)
        value = float(above) / (float(below) if slash else 1)
    except (ValueError, ZeroDivisionError):
        value = math.nan
    if not math.isfinite(value):
        wanted = "a whole number" if whole else "a number, such as 0.25, 1/4 or 1e-4"
        return Unreadable(text, f"must be {wanted}.")
    return int(value) if whole and value.is_integer() and abs(value) < 2**53 else value


def write_value(value: Any) -> str:
    """Text that reads back as exactly this value."""
    if isinstance(value, Unreadable):
        return value.text
    if isinstance(value, tuple | list):
        return ", ".join(map(str, value))
    if not isinstance(value, float):
        return "" if value is None else str(value)
    decimal, fraction = repr(value).removesuffix(".0"), Fraction(value).limit_denominator(10_000)
    endless = len(decimal) > 12 and fraction.denominator > 1 and float(fraction) == value
    return str(fraction) if endless else decimal


def stepped(text: str, steps: int, declared: FieldInfo) -> str:
    """`text` moved in its last digit, or unchanged if that would leave the setting's range."""
    value = read_value(text, declared)
    if not isinstance(value, int | float):
        return text
    if declared.annotation is int:
        moved = str(math.floor(value) + steps)
    elif fraction := re.fullmatch(r"\s*(\d+)\s*(/.*)", text):
        moved = f"{int(fraction[1]) + steps}{fraction[2]}"
    else:
        typed = repr(value) if "/" in text else text.replace(",", ".").replace("−", "-")
        number = Decimal(typed)
        digit = Decimal(1).scaleb(max(-20, min(int(number.as_tuple().exponent), -1)))
        moved = f"{number + steps * digit:f}"
    result = read_value(moved, declared)
    fits = isinstance(result, int | float) and all(
        getattr(operator, rule)(result, bound) for rule, bound in _bounds(declared).items()
    )
    return moved if fits else text


def name_value(value: Any, declared: FieldInfo) -> str:
    """A value for reading, not for typing."""
    named = [label for choice, label in choices_of(declared).items() if choice == value]
    return named[0] if named else describe_value(value) or "empty"


def describe_range(declared: FieldInfo) -> str:
    """The setting's range and default, in sentences."""
    limits = " and ".join(
        f"{_BOUNDS[rule]} {bound:,}".removesuffix(".0") for rule, bound in _bounds(declared).items()
    )
    sentences = [f"{limits.capitalize()}."] if limits else []
    if not declared.is_required():
        sentences.append(f"Default: {name_value(declared.default, declared)}.")
    return " ".join(sentences)


def _bounds(declared: FieldInfo) -> dict[str, float]:
    notes = declared.metadata
    return {rule: getattr(note, rule) for rule in _BOUNDS for note in notes if hasattr(note, rule)}
