"""What a paper states and reports, read from resources/published."""

import math
import tomllib
from functools import cache
from typing import Any, NamedTuple

from forgetlab_engine.experiment.variants import value_of
from forgetlab_engine.settings import flatten
from forgetlab_engine.simulation import Setup
from forgetlab_resources import FOLDER


class PublishedValue(NamedTuple):
    """`when` holds the settings that this value was measured at, beyond the paper's usual ones."""

    measure: str
    value: float
    when: dict[str, Any]


class Paper(NamedTuple):
    """`stated` holds the settings that the paper gives; all others are our choices."""

    short: str
    source: str
    stated: dict[str, Any]
    values: tuple[PublishedValue, ...]

    def states(self, key: str) -> bool:
        return key in self.stated or any(key in value.when for value in self.values)

    def values_for(self, setup: Setup) -> dict[str, float]:
        """The published values by measure, while the settings that the paper states hold."""
        if setup.interventions or setup.patterns.from_user:
            return {}
        return {
            published.measure: published.value
            for published in self.values
            if all(
                same_value(value_of(setup, key), value)
                for key, value in (self.stated | published.when).items()
            )
        }


NO_PAPER = Paper("", "", {}, ())


@cache
def paper_names() -> tuple[str, ...]:
    return tuple(sorted(path.stem for path in (FOLDER / "published").glob("*.toml")))


@cache
def paper_named(name: str) -> Paper:
    if name not in paper_names():
        return NO_PAPER
    path = FOLDER / "published" / f"{name}.toml"
    table = tomllib.loads(path.read_text(encoding="utf-8"))
    values = tuple(
        PublishedValue(measure, value, flatten(group.get("when", {})))
        for group in table.get("results", [])
        for measure, value in group["values"].items()
    )
    return Paper(table["short"], table["source"], flatten(table["stated"]), values)


def same_value(ours: Any, stated: Any) -> bool:
    if isinstance(stated, float) and isinstance(ours, float):
        return math.isclose(ours, stated, rel_tol=1e-3)
    return bool(ours == (tuple(stated) if isinstance(stated, list) else stated))
