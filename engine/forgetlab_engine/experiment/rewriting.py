"""New settings written into an experiment file's text, which keeps its comments and order."""

import re
import tomllib
from collections import Counter
from collections.abc import Collection, Mapping
from contextlib import suppress
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError
from tomlkit.items import AoT

from forgetlab_engine.errors import SettingError
from forgetlab_engine.settings import flatten, plain_key

# The only sections in which the order of the keys has a meaning.
_ORDERED = "conditions", "sweep"
# Strings are matched only so that a # within one is passed over.
_COMMENT = re.compile(
    r""""{3}(?:\\.|[^\\])*?"{3,5}|'{3}.*?'{3,5}|"(?:\\.|[^"\\\n])*"|'[^'\n]*'|"""
    r"(#[^\x00-\x08\n-\x1f\x7f]*)",
    re.DOTALL,
)


def rewritten(text: str, table: dict[str, Any]) -> str:
    """`text` changed to hold `table`. A comment whose setting has gone moves to the end."""
    # tomlkit can misplace a key among dotted ones, so each attempt keeps less of what was there.
    attempts = (_updated(text, table, afresh) for afresh in ((), ["sweep"], _ORDERED))
    new = next(filter(None, attempts), None) or tomlkit.dumps(table)
    lost = "".join(f"{comment}\n" for comment in (_comments(text) - _comments(new)).elements())
    return f"{new.rstrip()}\n\n{lost}" if lost else new


def _updated(text: str, table: dict[str, Any], afresh: Collection[str]) -> str | None:
    """With the sections `afresh` written anew. None if the text is broken or would be misread."""
    with suppress(tomllib.TOMLDecodeError, TOMLKitError, SettingError, RecursionError):
        document, meant = tomlkit.parse(text), tomllib.loads(text)
        for old in document, meant:
            for key in [key for key in old if plain_key(key) in afresh]:
                del old[key]
            _update([old], 0, table)
        read = tomllib.loads(updated := document.as_string())
        if read == meant and _order(read) == _order(table):
            return updated
    return None


def _comments(text: str) -> Counter[str]:
    return Counter(found.rstrip() for found in _COMMENT.findall(text) if found)


def _order(table: Mapping[str, Any]) -> tuple[list[str], list[str]]:
    sections = {plain_key(key): value for key, value in table.items()}
    return list(sections.get("conditions", {})), list(flatten(sections.get("sweep", {})))


def _update(parent: Any, place: str | int, new: Mapping[str, Any], within: str = "") -> None:
    """Keys keep their spelling. `within` is the dotted key of the table, and empty for the file."""
    old, missing, gone = parent[place], dict(new), []
    for typed in list(old):
        key, value = typed if within == ".conditions" else plain_key(typed), old[typed]
        # The file's `model.momentum` is two nested keys, and the table's may be a single one.
        below = {
            rest: missing.pop(f"{key}.{rest}")
            for rest in (flatten(value) if _is_table(value) and within != ".conditions" else ())
            if f"{key}.{rest}" in missing
        }
        if below:
            _update(old, typed, below, f"{within}.{key}")
        elif key in missing:
            _set(old, typed, missing.pop(key), f"{within}.{key}")
        else:
            gone.append(typed)
    for key, value in missing.items():
        old[key] = value if within in ("", ".conditions") else _inline(value)
    for typed in gone:
        # Looked up each time, as tomlkit's view of dotted keys is stale after a deletion.
        del parent[place][typed]
    if within == ".conditions" and list(old := parent[place]) != list(new):
        for name in new:
            old[name] = old.pop(name)


def _set(old: Any, key: str | int, new: Any, within: str) -> None:
    value = old[key]
    if _is_table(value) and _is_table(new):
        _update(old, key, new, within)
    elif isinstance(value, list) and isinstance(new, list) and all(map(_is_table, value + new)):
        while len(value) > len(new):
            del value[len(value) - 1]
        for number in range(len(value)):
            _set(value, number, new[number], within)
        for table in new[len(value) :]:
            value.append(table if isinstance(value, AoT) else _inline(table))
    elif value != new:
        old[key] = _inline(new)


def _is_table(value: Any) -> bool:
    return isinstance(value, Mapping)


def _inline(value: Any) -> Any:
    """With no heading of its own, which would capture the keys that follow it."""
    holder = tomlkit.array()
    holder.append(value)
    return holder[0] if isinstance(value, dict | list) else value
