"""Records and patterns as entries of a manifest, with their arrays stored beside it."""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np

from forgetlab_engine.measures.scoring import CURVE_KINDS
from forgetlab_engine.patterns import PatternSet
from forgetlab_engine.storage.fields import (
    MEASURE,
    PATTERN_ARRAYS,
    PATTERN_LABELS,
    PHASE,
    RECORD_ARRAYS,
    SLOT,
    TRACK,
)
from forgetlab_engine.study import Layout, Records

Store: TypeAlias = Callable[[np.ndarray], str]
Fetch: TypeAlias = Callable[[str], np.ndarray]

_SLOTS = "input_slots", "target_slots"


def patterns_entry(patterns: PatternSet, store: Callable[[np.ndarray], Any]) -> dict[str, Any]:
    arrays = PATTERN_ARRAYS.entry(patterns)
    return PATTERN_LABELS.entry(patterns) | {
        "names": tuple(patterns.names),
        "arrays": {key: store(array) for key, array in arrays.items() if array is not None},
        **{key: [[*SLOT.entry(one).values()] for one in getattr(patterns, key)] for key in _SLOTS},
    }


def patterns_from(entry: dict[str, Any], fetch: Callable[[Any], np.ndarray]) -> PatternSet:
    given: dict[str, Any] = {
        name: fetch(entry["arrays"][key])
        for key, name in PATTERN_ARRAYS.attributes.items()
        if key in entry["arrays"]
    }
    for key in _SLOTS:
        slots = (dict(zip(SLOT.attributes, slot, strict=False)) for slot in entry[key])
        given[key] = tuple(SLOT.read(slot, words=tuple(slot["words"])) for slot in slots)
    texts = {key: tuple(map(str, entry[key])) for key in ("names", "list_names", "group_names")}
    shapes = {key: entry[key] and tuple(entry[key]) for key in ("input_shape", "target_shape")}
    return PATTERN_LABELS.read(entry | texts | shapes, **given)


def records_entry(
    records: Records, item_names: dict[tuple[str, ...], int], store: Store
) -> dict[str, Any]:
    """`item_names` gathers the lists of names, which are long and mostly the same for all."""
    layout = records.layout
    return {
        "measures": list(map(MEASURE.entry, layout.measures)),
        "phases": list(map(PHASE.entry, layout.phases)),
        "tracks": list(map(TRACK.entry, layout.tracks)),
        "item_names": item_names.setdefault(tuple(layout.item_names), len(item_names)),
        "list_names": layout.list_names,
        "group_names": layout.group_names,
        "arrays": {key: store(array) for key, array in RECORD_ARRAYS.entry(records).items()},
    }


def records_from(
    entry: dict[str, Any],
    item_names: list[tuple[str, ...]],
    fetch: Fetch,
    kinds: int = len(CURVE_KINDS),
) -> Records:
    layout = Layout(
        tuple(map(MEASURE.read, entry["measures"])),
        tuple(PHASE.read(phase, steps=tuple(phase["steps"])) for phase in entry["phases"]),
        tuple(map(TRACK.read, entry["tracks"])),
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
    arrays = {key: fetch(entry["arrays"][key]) for key in shapes}
    shapes["answers"] = shapes["correct"]
    saved = entry["arrays"].get("answers")
    arrays["answers"] = fetch(saved) if saved else np.zeros(arrays["correct"].shape, "S1")
    records = RECORD_ARRAYS.read(arrays, layout=layout)
    for name, array in arrays.items():
        kinds_allowed = "S" if name == "answers" else "biuf"
        if array.shape != (len(records), *shapes[name]) or array.dtype.kind not in kinds_allowed:
            raise ValueError(f"its {name} do not fit the rest")
    return records
