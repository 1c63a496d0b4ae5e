"""Dotted keys put into an experiment's table."""

from collections.abc import Mapping
from difflib import get_close_matches
from typing import Any

from forgetlab_engine.errors import SettingError, UnknownSetting, suggest
from forgetlab_engine.settings import plain_key


def put_changes(table: dict[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    """Returns those that are settings of a part, which only the part can take."""
    settings, names = {}, list(table["conditions"])
    for typed, value in changes.items():
        section, _, rest = typed.strip().partition(".")
        section = plain_key(section)
        if section in ("sweep", "watch") and rest:
            table[section] = {**dict(table[section]), plain_key(rest): value}
        elif section == "conditions" and "." in rest:
            name, _, key = rest.partition(".")
            if names and name not in names and "conditions" not in changes:
                raise SettingError(typed, f"there is no condition '{name}'. {suggest(name, names)}")
            key, keys = plain_key(key), table[section].get(name, {})
            kept = {old: keys[old] for old in keys if not old.startswith(f"{key}.")}
            table[section] = {**table[section], name: {**kept, key: value}}
        elif section in table and not rest:
            table[section] = value
        elif not rest and get_close_matches(section, table, cutoff=0.8):
            raise UnknownSetting(typed, f"no such setting. {suggest(section, table)}")
        else:
            settings[plain_key(typed)] = value
    return settings
