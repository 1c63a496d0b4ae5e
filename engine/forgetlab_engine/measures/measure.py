"""What a number means, kept beside the number."""

import math
import re
from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple, TypeAlias

from forgetlab_engine.arrays import Floats

Scale: TypeAlias = Literal[
    "proportion", "flag", "count", "level", "amount", "ratio", "signed", "unbounded"
]

_RANGES: dict[Scale, tuple[float, float]] = {
    "proportion": (0, 1),
    "flag": (0, 1),
    "level": (0, 1),
    "count": (0, math.inf),
    "amount": (0, math.inf),
    "ratio": (-math.inf, 1),
    "signed": (-1, 1),
    "unbounded": (-math.inf, math.inf),
}


class Measure(NamedTuple):
    """One number that each run yields.

    A proportion is shown as a percentage; a level also runs from 0 to 1, but is shown as it is.
    A flag is 0 or 1 in each run. `main` measures are shown first, and `cap` is the most that a
    count can reach.

    A `premise` is a flag that is raised when something was never learned, and it bears on every
    measure taken in its `phase` or a later one. `capped_by` names the measure that tells when this
    one rests on training that was cut off, and `predicts` the one of which this is the theory.
    """

    name: str
    label: str
    definition: str
    scale: Scale
    main: bool = False
    cap: float | None = None
    phase: int = 0
    premise: bool = False
    capped_by: str = ""
    predicts: str = ""
    named_by_user: bool = False

    @property
    def bounds(self) -> tuple[float, float]:
        low, high = _RANGES[self.scale]
        return low, high if self.cap is None else self.cap

    @property
    def is_percentage(self) -> bool:
        return self.scale in ("proportion", "flag")

    @property
    def is_capped_count(self) -> bool:
        """Such counts are skewed, so they are also shown by their medians and survival curves."""
        return self.cap is not None

    def format(self, value: float) -> str:
        if math.isnan(value):
            return "–"
        if self.is_percentage:
            return f"{100 * value:.1f}%"
        if self.scale == "count" or abs(value) >= 10:
            return f"{value:,.0f}" if abs(value) >= 100 or value == round(value) else f"{value:.1f}"
        return f"{value:.3f}"


def slugs(names: Iterable[str]) -> dict[str, str]:
    """Lists' or groups' names as they appear in those of measures and phases: 'A-B' is 'ab'.

    Names that would come out the same, or empty, are numbered.
    """
    found: dict[str, str] = {}
    taken = {""}
    for number, name in enumerate(names, 1):
        slug = re.sub(r"\W", "", re.sub(r"\s+", "_", name.strip().lower()))
        while slug in taken:
            slug = f"{slug or 'no'}_{number}"
        taken.add(slug)
        found[name] = slug
    return found


def named_apart(measures: Sequence[Measure]) -> list[Measure]:
    """A measure named after a user's list or group is numbered if another has its name."""
    taken = {measure.name for measure in measures if not measure.named_by_user}
    names, renamed = [], {}
    for measure in measures:
        name, number = measure.name, 1
        while measure.named_by_user and name in taken:
            number += 1
            name = renamed[measure.name, measure.phase] = f"{measure.name}_{number}"
        taken.add(name)
        names.append(name)
    if not renamed:
        return list(measures)
    return [
        one._replace(name=name, capped_by=renamed.get((one.capped_by, one.phase), one.capped_by))
        if one.named_by_user
        else one
        for one, name in zip(measures, names, strict=True)
    ]


def mean_or_missing(values: Floats) -> float:
    """NaN for no values, as 0 would pull a study's mean down."""
    return float(values.mean(dtype=float)) if len(values) else math.nan


def savings(relearning_cycles: float, first_learning_cycles: float) -> float:
    """The share of the first learning's effort that relearning did not need."""
    return 1 - relearning_cycles / first_learning_cycles if first_learning_cycles else math.nan
