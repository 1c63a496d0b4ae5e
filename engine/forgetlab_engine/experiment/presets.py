"""The presets' names and descriptions, in groups."""

import tomllib
from functools import cache
from typing import NamedTuple

from forgetlab_resources import FOLDER, presets

FIRST_PRESET = "first-look"
# Home's large cards: a title and a sentence for each. Its picture has the preset's name.
FRONT_ROW = {
    FIRST_PRESET: (
        "See a network forget",
        "It learns some capitals, then some more, and the first ones are gone. Start here.",
    ),
    "french-1991": (
        "French 1991",
        "Sharper hidden codes overlap less, so a lost memory is relearned sooner.",
    ),
    "gray-wiles-1996": (
        "Gray & Wiles 1996",
        "When only some words can be rehearsed, the hardest are the ones to keep.",
    ),
}
# The catalogue's groups from this one on are folded away at first.
_FIRST_TUCKED = "More on French"


class PresetSummary(NamedTuple):
    key: str
    name: str
    description: str
    group: str
    is_tucked: bool


@cache
def preset_summaries() -> tuple[PresetSummary, ...]:
    """In the catalogue's order, and read without the cost of validating them."""
    files = presets()
    groups = tomllib.loads((FOLDER / "catalogue.toml").read_text("utf-8"))
    tucked = list(groups)[list(groups).index(_FIRST_TUCKED) :]
    return tuple(
        PresetSummary(key, table["name"], table["description"], group, group in tucked)
        for group, keys in groups.items()
        for key in keys
        for table in [tomllib.loads(files[key].read_text("utf-8"))]
    )
