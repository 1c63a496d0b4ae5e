"""The presets' names and descriptions, in families."""

import tomllib
from functools import cache
from typing import NamedTuple

from forgetlab_engine.wording import capitalised
from forgetlab_resources import presets


class PresetSummary(NamedTuple):
    """A name reads "Family: topic"."""

    key: str
    name: str
    description: str

    @property
    def family(self) -> str:
        return self.name.partition(": ")[0]

    @property
    def topic(self) -> str:
        return capitalised(self.name.partition(": ")[2] or self.name)


@cache
def preset_summaries() -> tuple[PresetSummary, ...]:
    """Read without the cost of validating them."""
    tables = {key: tomllib.loads(path.read_text("utf-8")) for key, path in presets().items()}
    return tuple(
        PresetSummary(key, table.get("name", key), table.get("description", ""))
        for key, table in tables.items()
    )


def preset_families() -> list[list[PresetSummary]]:
    """The largest first. A family takes in any whose name holds its own, as with a year added."""
    presets = preset_summaries()
    stems = sorted({preset.family.lower() for preset in presets}, key=len)
    families: dict[str, list[PresetSummary]] = {}
    for preset in presets:
        stem = next(stem for stem in stems if stem in preset.family.lower())
        families.setdefault(stem, []).append(preset)
    for members in families.values():
        # The fullest form of the family's name marks its main experiment.
        members.sort(key=lambda preset: (-len(preset.family), len(preset.key.split("-"))))
    return sorted(families.values(), key=len, reverse=True)
