"""The presets' names and descriptions, in groups."""

import tomllib
from functools import cache
from typing import NamedTuple

from forgetlab_resources import FOLDER, presets


class PresetSummary(NamedTuple):
    key: str
    name: str
    description: str
    group: str


@cache
def preset_summaries() -> tuple[PresetSummary, ...]:
    """In the catalogue's order, and read without the cost of validating them."""
    files = presets()
    return tuple(
        PresetSummary(key, table["name"], table["description"], group)
        for group, keys in tomllib.loads((FOLDER / "catalogue.toml").read_text("utf-8")).items()
        for key in keys
        for table in [tomllib.loads(files[key].read_text("utf-8"))]
    )
