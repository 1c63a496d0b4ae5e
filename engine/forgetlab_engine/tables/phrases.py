"""Settings in the words of a paper, with their citations."""

import re
import tomllib
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Any

from forgetlab_engine.experiment.variants import declaration_of, describe_value, label_of, value_of
from forgetlab_engine.experiment.varied_patterns import FILES
from forgetlab_engine.settings import Settings, presentation
from forgetlab_engine.simulation import Setup
from forgetlab_engine.wording import uncapitalised
from forgetlab_resources import FOLDER


@cache
def wording() -> dict[str, Any]:
    return tomllib.loads((FOLDER / "methods.toml").read_text("utf-8"))


def listed(phrases: Iterable[str]) -> str:
    *others, last = [phrase for phrase in phrases if phrase] or [""]
    return f"{', '.join(others)} and {last}" if others else last


def phrase(setup: Setup, key: str) -> str:
    """Empty for a setting whose value means that nothing is done."""
    section, _, name = key.partition(".")
    kind, value = value_of(setup, f"{section}.kind"), value_text(setup, key)
    if name == "kind":
        return _cited(wording()["kinds"][section].get(kind, "")) or value
    words = wording()[section]
    found = words.get(f"{kind}.{name}", words.get(name))
    if isinstance(found, dict):
        found = found.get(_exact(value_of(setup, key)), found.get("other"))
    # A user's own kind may give a known name another meaning.
    if found is None or (kind and kind not in wording()["kinds"][section]):
        return f"{uncapitalised(label_of(setup, key))} set to {value}"
    if value == "1":
        found = re.sub(r"(\{\} (?:\w+ )??\w+)s\b", r"\1", found, count=1)
    return _cited(found).format(value)


def value_text(setup: Setup, key: str) -> str:
    if key == FILES:
        return f"“{setup.patterns.describe()}”"
    if key.endswith(".kind"):
        return str(getattr(setup, key.removesuffix(".kind")).describe())
    declared, value = declaration_of(setup, key), value_of(setup, key)
    shown = presentation(declared) if declared else None
    if shown and shown.path:
        return Path(value).name or "none"
    return shown.choices[value] if shown and value in shown.choices else _exact(value)


def references_in(text: str) -> list[str]:
    return [entry for cited, entry in wording()["references"].values() if cited in text]


def _cited(words: str) -> str:
    found = re.sub(r"\[(\w+)\]", lambda name: f"({wording()['references'][name[1]][0]})", words)
    return found.replace(") (", "; ")


def _exact(value: Any) -> str:
    if value in ("", (), []):
        return "none"
    if isinstance(value, tuple | list) and not isinstance(value[0], Settings):
        return listed(map(_exact, value))
    return repr(value).removesuffix(".0") if isinstance(value, float) else describe_value(value)
