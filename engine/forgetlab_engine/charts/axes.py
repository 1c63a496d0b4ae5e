"""Axes that Watch and Study share."""

import math
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from forgetlab_engine.arrays import Floats
from forgetlab_engine.charts.chart import Axis
from forgetlab_engine.wording import plural

# More phases than this can be neither named nor told apart.
MOST_PHASES_MARKED = 40


def value_axis(label: str, values: Iterable[Floats], percent: bool) -> Axis:
    """Wide enough for all the values, with a margin, and from 0 if they come anywhere near it."""
    every = np.concatenate([np.empty(0), *values])
    every = every[np.isfinite(every)]
    low, high = (float(every.min()), float(every.max())) if len(every) else (0.0, 1.0)
    if low == high:
        low, high = min(low, 0), max(high, 0) or float(low == 0)
    if 0 < low < 0.4 * high:
        low = 0
    margin = 0.04 * (high - low)
    return Axis(label, (low - margin, high + margin), percent=percent)


def round_steps(low: float, high: float, most: int) -> list[float]:
    """Round numbers from `low` to `high`, with up to `most` gaps between them."""
    power = 10 ** math.floor(math.log10((high - low) / most))
    step = next(n * power for n in (1, 2, 5, 10) if n * power * most >= high - low)
    return [n * step for n in range(math.ceil(low / step), math.floor(high / step) + 1)]


class StepScale(NamedTuple):
    """A phase's steps, from 0 to `most`, as shares of its width.

    Unless they are `even`, they are spaced logarithmically. That stretches the first few updates,
    where forgetting happens.
    """

    most: int
    even: bool

    def share(self, steps: Any) -> Any:
        return steps / self.most if self.even else np.log1p(steps) / math.log1p(self.most)

    def steps_at(self, share: float) -> float:
        return share * self.most if self.even else (1 + self.most) ** share - 1

    def ticks(self, *, has_room: bool = False, gaps: int = 6) -> dict[int, str]:
        """By step, from 0 to short of the end, where the next phase's would be."""
        if self.even:
            steps = list(map(int, round_steps(0, self.most, min(gaps, self.most))))
        elif self.most < (10_000 if has_room else 11):
            steps = [0, *(digit * 10**power for power in range(4) for digit in (1, 2, 5))]
        else:
            steps = [0, *(10**power for power in range(self.most >= 200, 8))]
        is_short = not self.even or not any(step % 1000 for step in steps)
        return {
            step: f"{step // 1000:,}k" if is_short and step and step % 1000 == 0 else f"{step:,}"
            for step in steps
            if self.share(step) < (0.98 if has_room or self.even else 0.9)
        }


def time_label(units: Iterable[tuple[str, bool]]) -> str:
    """From each phase's unit, and whether its steps are even."""
    logarithmic, even = (
        " or ".join(dict.fromkeys(plural(unit) for unit, is_even in every if is_even == wanted))
        for every in [list(units)]
        for wanted in (False, True)
    )
    kinds = filter(None, [logarithmic and f"{logarithmic} (log scale)", even])
    return f"{' or '.join(kinds).capitalize()} into each phase"
