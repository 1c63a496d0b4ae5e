"""Sweeps, which all conditions share or which belong to one, and the points that they make."""

import math
from collections.abc import Mapping
from itertools import product
from typing import Any, TypeAlias

import numpy as np

from forgetlab_engine import limits
from forgetlab_engine.errors import SettingError
from forgetlab_engine.experiment.varied_patterns import OWN_SWEEP, Stimuli

Sweep: TypeAlias = Mapping[str, Any]


def own_sweep(condition: Mapping[str, Any]) -> dict[str, Any]:
    """From a condition's table of dotted keys."""
    return {k.removeprefix(OWN_SWEEP): v for k, v in condition.items() if k.startswith(OWN_SWEEP)}


def where_swept(key: str, condition: str, shared: Sweep) -> str:
    return "sweep" if key in shared else f"conditions.{condition}.sweep"


def check_sweep(sweep: Sweep, where: str, shared: Sweep) -> None:
    """`shared` is swept along with it."""
    for key, values in sweep.items():
        if key in shared:
            problem = "is already swept in all conditions. Remove one of the two sweeps."
            raise SettingError(f"{where}.{key}", problem)
        if not isinstance(values, list | tuple | range) or not values:
            raise SettingError(f"{where}.{key}", "needs a list of values, such as [1, 2, 4].")
    if (size := len(sweep) + len(shared)) > 2:
        raise SettingError(where, f"can vary one or two settings, not {size}.")


def check_size(sweeps: list[Sweep]) -> None:
    """Given the whole sweep of each condition."""
    sizes = [tuple(map(len, sweep.values())) for sweep in sweeps]
    if (total := sum(map(math.prod, sizes))) > limits.MAX_VARIANTS:
        factors = " x ".join(f"{size:,}" for size in (len(sizes), *sizes[0]))
        raise SettingError(
            "sweep",
            f"{factors if len(set(sizes)) == 1 else 'it'} makes {total:,} combinations, and the "
            f"limit is {limits.MAX_VARIANTS:,}. Use fewer values.",
        )


def points_of(sweep: Sweep) -> list[dict[str, Any]]:
    return [dict(zip(sweep, at, strict=True)) for at in product(*sweep.values())]


def plain(value: Any) -> Any:
    """A value as TOML holds it, also if it came from NumPy."""
    if isinstance(value, dict):
        return {key: plain(entry) for key, entry in value.items()}
    if isinstance(value, tuple | list) or (
        isinstance(value, range) and len(value) <= limits.MAX_VARIANTS
    ):
        return list(map(plain, value))
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else value


def by_digest(stimuli: Stimuli) -> list[dict[str, str]]:
    """For comparing. Whoever saves it must put the patterns, or their files, in its place."""
    return [{"digest": stimuli.source.digest, "label": stimuli.name}]
