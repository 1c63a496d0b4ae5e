"""The settings that a fit may move, each on a scale from 0 to 1."""

import math
import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from forgetlab_engine.errors import ForgetlabError, SettingError
from forgetlab_engine.experiment import Experiment
from forgetlab_engine.experiment.variants import declaration_of, label_of
from forgetlab_engine.settings import plain_key

MOST_FREE = 4


class Free(NamedTuple):
    """A range above 0 is searched by ratios, as rates and sizes act by them."""

    key: str
    label: str
    low: float
    high: float
    is_whole: bool

    def at(self, place: float) -> float:
        if self.low > 0:
            value = self.low * (self.high / self.low) ** place
        else:
            value = self.low + place * (self.high - self.low)
        return (
            round(value) if self.is_whole else min(max(float(f"{value:.6g}"), self.low), self.high)
        )

    def place_of(self, value: float) -> float:
        if self.low > 0:
            return math.log(value / self.low) / math.log(self.high / self.low)
        return (value - self.low) / (self.high - self.low)

    def around(self, place: float, step: float) -> tuple[float, float]:
        """Places on either side that give different values."""
        below, above = self.at(max(place - step, 0)), self.at(min(place + step, 1))
        if self.is_whole:
            below = max(min(below, self.at(place) - 1), self.low)
            above = min(max(above, self.at(place) + 1), self.high)
        return self.place_of(below), self.place_of(above)


def parse_range(text: str) -> tuple[str, list[str]]:
    key, _, span = text.partition("=")
    return key, re.split(r":|\.\.", span)


def free_settings(experiment: Experiment, ranges: Mapping[str, Any]) -> list[Free]:
    if not 1 <= len(ranges) <= MOST_FREE:
        problem = f"A fit takes 1 to {MOST_FREE} free settings, not {len(ranges)}."
        raise ForgetlabError(f"{problem} Give each a range, as in model.learning_rate=0.01:1.")
    return [_free(experiment, plain_key(key), span) for key, span in ranges.items()]


def _free(experiment: Experiment, key: str, span: Any) -> Free:
    try:
        low, high = map(float, span)
    except (TypeError, ValueError):
        raise SettingError(key, "needs a lowest and a highest value, as in 0.01:1.") from None
    if not low < high:
        raise SettingError(key, f"needs a range that goes upwards, not {low:g} to {high:g}.")
    for end in low, high:
        setup = experiment.changed({key: end}).variants[0].setup
    declared = declaration_of(setup, key) if "." in key else None
    if declared is None or declared.annotation not in (int, float):
        raise SettingError(
            key, "cannot be fitted, as it is not one number of the model or its task."
        )
    if not any(experiment.changed({key: end}).applies(key) for end in (low, high)):
        raise SettingError(key, "has no effect in this experiment, so it cannot be fitted.")
    return Free(key, label_of(setup, key), low, high, declared.annotation is int)
