"""Records and patterns as entries of a manifest, with their arrays stored beside it."""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np

from forgetlab_engine.experiment.own_patterns import OwnPatterns, labels_of
from forgetlab_engine.measures.measure import Measure
from forgetlab_engine.measures.scoring import CURVE_KINDS
from forgetlab_engine.patterns import PatternSet, Slot
from forgetlab_engine.study import Layout, Records
from forgetlab_engine.study.records import PhaseLayout, TrackLayout

Store: TypeAlias = Callable[[np.ndarray], str]
Fetch: TypeAlias = Callable[[str], np.ndarray]

_PATTERN_ARRAYS = ("inputs", "targets", "lists", "groups")


def patterns_entry(source: OwnPatterns, store: Store) -> dict[str, Any]:
    patterns = source.patterns
    arrays = {name: store(getattr(patterns, name)) for name in _PATTERN_ARRAYS}
    return {"origin": source.origin, "names": patterns.names, "arrays": arrays} | labels_of(
        patterns
    )


def patterns_from(entry: dict[str, Any], fetch: Fetch) -> OwnPatterns:
    labels: dict[str, Any] = {
        name: tuple(map(str, entry[name])) for name in ("names", "list_names", "group_names")
    }
    for layer in ("input", "target"):
        slots, shape = entry[f"{layer}_slots"], entry[f"{layer}_shape"]
        labels[f"{layer}_slots"] = tuple(Slot(name, at, tuple(words)) for name, at, words in slots)
        labels[f"{layer}_shape"] = shape and tuple(shape)
    arrays: dict[str, Any] = {name: fetch(entry["arrays"][name]) for name in _PATTERN_ARRAYS}
    return OwnPatterns.of(PatternSet(**labels | arrays), str(entry["origin"]))


def records_entry(
    records: Records, item_names: dict[tuple[str, ...], int], store: Store
) -> dict[str, Any]:
    """`item_names` gathers the lists of names, which are long and mostly the same for all."""
    layout = records.layout
    return {
        "measures": [measure._asdict() for measure in layout.measures],
        "phases": [phase._asdict() for phase in layout.phases],
        "tracks": [track._asdict() for track in layout.tracks],
        "item_names": item_names.setdefault(tuple(layout.item_names), len(item_names)),
        "list_names": layout.list_names,
        "group_names": layout.group_names,
        "arrays": {name: store(array) for name, array in records.arrays().items()},
    }


def records_from(
    entry: dict[str, Any],
    item_names: list[tuple[str, ...]],
    fetch: Fetch,
    kinds: int = len(CURVE_KINDS),
) -> Records:
    phases = (phase | {"steps": tuple(phase["steps"])} for phase in entry["phases"])
    layout = Layout(
        tuple(_built(Measure, measure) for measure in entry["measures"]),
        tuple(_built(PhaseLayout, phase) for phase in phases),
        tuple(_built(TrackLayout, track) for track in entry["tracks"]),
        item_names[entry["item_names"]],
        tuple(entry["list_names"]),
        tuple(entry["group_names"]),
    )
    items, points = len(layout.item_names), sum(len(phase.steps) for phase in layout.phases)
    shapes = {
        "runs": (),
        "values": (len(layout.measures),),
        "ends": (len(layout.phases),),
        "curves": (points, kinds, len(layout.tracks)),
        "errors": (len(layout.phases), items),
        "correct": (len(layout.phases), items),
        "lists": (items,),
        "groups": (items,),
    }
    records = Records(layout, **{name: fetch(entry["arrays"][name]) for name in shapes})
    for name, array in records.arrays().items():
        if array.shape != (len(records), *shapes[name]) or array.dtype.kind not in "biuf":
            raise ValueError(f"its {name} do not fit the rest")
    return records


def _built(kind: Any, values: dict[str, Any]) -> Any:
    """Without the keys that a later version added."""
    return kind(**{key: value for key, value in values.items() if key in kind._fields})
